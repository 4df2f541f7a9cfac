// The keyboard, and its list in the help.

import { element, find } from "../../report/static/dom.js";
import { chosenRows, editChosen } from "./chosen.js";
import { chooseClass, findMore } from "./classes.js";
import { turn } from "./pictures.js";
import { answer } from "./queue.js";
import { approach, viewer } from "./stage.js";
import { change, selectRow, store } from "./store.js";
import { editJob } from "./sync.js";
import { TOOLS } from "./tools.js";

const press = (/** @type {string} */ selector) => find(selector, HTMLElement).click();

/** Select the next or the previous object of the table. @param {number} step */
function stepThrough(step) {
  const row = store.listed.at((store.listed.indexOf(chosenRows()[0]) + step) % store.listed.length);
  selectRow(row);
  if (row !== undefined) approach(row);
}

function dismiss() {
  viewer.gestures.abandon();
  selectRow(undefined);
}

/** With a selection, the keys of Wrong and Merge act on it at once. @param {string} tool */
function useTool(tool) {
  const least = { wrong: 1, merge: 2 }[tool] ?? Infinity;
  if (chosenRows().length >= least) editChosen(tool);
  else change("tool", { tool });
}

/** @type {[keys: string[], meaning: string, action: (place: number) => void][]} The action gets the key's place in its list. */
const SHORTCUTS = [
  [["Ctrl+Z", "Ctrl+Y", "Ctrl+Shift+Z"], "Undo, redo", (place) => editJob(place ? "redo" : "undo")],
  [["Delete", "Backspace"], "Delete the selection", () => editChosen("delete")],
  [["Enter"], "Accept the selection", () => editChosen("accept")],
  [["U"], "Odd or not odd", () => editChosen("odd")],
  [[..."123456789"], "Class", chooseClass],
  [
    ["Ctrl+A"],
    "Select all in sight",
    () =>
      change("selection", { selection: new Set(store.listed.map((row) => Number(store.scene?.keys[row]))) }),
  ],
  [[",", "."], "Previous, next object", (place) => stepThrough(place ? 1 : -1)],
  [["Escape"], "Select nothing", dismiss],
  [["Y", "N", "K"], "Yes, no, skip", (place) => answer([true, false, null][place])],
  [["[", "]"], "Fewer, more", (place) => findMore(place ? 1 : -1)],
  [["PageUp", "PageDown"], "Previous, next picture", (place) => turn(place ? 1 : -1)],
  [["Ctrl+Enter"], "This picture is done", () => press("#complete")],
  [["O", "#"], "Outlines, numbers", (place) => press(`[data-do=${place ? "numbers" : "outlines"}]`)],
  [["-", "+", "0"], "Zoom out, in, to fit", (place) => press(`[data-do=${["out", "in", "fit"][place]}]`)],
  [["?"], "This help", () => press("#open-help")],
];

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {Element} */ (event.target);
  const isTyping = target.matches("input:not([type=range], [type=checkbox]), select");
  const pressesButton = event.key === "Enter" && target.matches("button:focus-visible");
  if (event.defaultPrevented || isTyping || pressesButton || document.querySelector("dialog[open]")) return;
  // AltGr, which types brackets on many keyboards, comes as Ctrl and Alt together.
  const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const name = isCommand ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key;
  const shortcut = SHORTCUTS.find(([keys]) => keys.includes(name));
  const tool = Object.keys(TOOLS).find((each) => TOOLS[each].key.toUpperCase() === name);
  if (shortcut) shortcut[2](shortcut[0].indexOf(name));
  else if (tool) useTool(tool);
  else return;
  event.preventDefault();
}

export function startKeys() {
  document.addEventListener("keydown", onKey);
  find("#open-help", HTMLElement).onclick = () => find("#help", HTMLDialogElement).showModal();
  const tools = Object.values(TOOLS).map(
    ({ key, label }) => /** @type {const} */ ([[key.toUpperCase()], label]),
  );
  const entries = [...tools, ...SHORTCUTS].map(([keys, meaning]) => {
    const shown =
      keys.length > 3 ? [`${keys[0]} to ${keys.at(-1)}`] : keys.filter((key) => !/Shift|Backspace/.test(key));
    return element(
      "div",
      {},
      element("dt", {}, meaning),
      element("dd", {}, ...shown.map((key) => element("kbd", {}, key))),
    );
  });
  find("#keys", HTMLElement).append(...entries);
  viewer.canvas.focus();
}
