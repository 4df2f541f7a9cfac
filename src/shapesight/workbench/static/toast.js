// A short message over the page.

import { find } from "../../report/static/dom.js";

let timer = 0;

/** @param {string} text Empty to hide the last one. @param {boolean} stay Whether it stays until the next. */
export function toast(text, stay = false) {
  const node = find("#toast", HTMLElement);
  node.textContent = text;
  node.hidden = !text;
  clearTimeout(timer);
  if (text && !stay) timer = setTimeout(() => toast(""), 4000 + 40 * text.length);
}
