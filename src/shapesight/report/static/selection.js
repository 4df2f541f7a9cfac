// What is selected in a report. Outlines, rows and cards with one key are selected together.

/** @typedef {(key: string | null, source: Element) => void} Listener */

/** @type {Listener[]} */
const listeners = [];

/** Tell every part of the page that `key` is selected. `source` is the element that was used. @type {Listener} */
export function select(key, source) {
  for (const node of document.querySelectorAll("[data-key]")) {
    node.classList.toggle("selected", node.getAttribute("data-key") === key);
  }
  for (const listener of listeners) listener(key, source);
}

/** @param {Listener} listener */
export function onSelection(listener) {
  listeners.push(listener);
}

/** Select the card or the dot that an event came from. Tables see to their own rows. @param {Event} event */
export function selectTarget({ target }) {
  const source = target instanceof Element && target.closest("[data-key]:not(tr)");
  if (source) select(source.getAttribute("data-key"), source);
}
