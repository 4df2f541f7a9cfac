// The questions worth the user's time: the odd objects, and those that the detector is least sure of.

import { element, find } from "../../report/static/dom.js";
import { approach } from "./stage.js";
import { on, selectRow, store } from "./store.js";
import { editPicture } from "./sync.js";
import { chip } from "./tiles.js";

/** @typedef {{ row: number, key: number, isOdd: boolean }} Question */

const panel = find("#queue", HTMLElement);
/** The questions that were skipped, or whose answers are on their way. @type {Set<string>} */
const passed = new Set();
/** It stays while the user thinks, though teaching may change the order. @type {Question | undefined} */
let asked;
let shown = "";

const idOf = (/** @type {Question} */ { key, isOdd }) => `${key} ${isOdd}`;

/** @returns {Question[]} */
function questions() {
  const { scene } = store;
  if (!scene) return [];
  const listed = (/** @type {number[]} */ rows, /** @type {boolean} */ isOdd) =>
    rows.map((row) => ({ row, key: scene.keys[row], isOdd }));
  const all = [...listed(scene.header.unsure, false), ...listed(scene.header.unanswered, true)];
  return all.filter((question) => !passed.has(idOf(question)));
}

/** @param {boolean | null} yes Null skips the question. */
export async function answer(yes) {
  const [question, { scene }] = [asked, store];
  if (!question || !scene || store.tab !== "queue") return;
  const { row, key, isOdd } = question;
  passed.add(idOf(question));
  showQueue();
  if (store.selection.has(key)) locate();
  if (yes === null) return;
  const name = scene.nameAt(row) === "unnamed" ? store.className : scene.nameAt(row);
  await editPicture(isOdd ? "odd" : yes ? "example" : "wrong", { odd: yes, name }, [key]);
  passed.delete(idOf(question));
}

function askAgain() {
  passed.clear();
  showQueue();
}

function locate() {
  selectRow(asked?.row);
  if (asked) approach(asked.row);
}

/** @param {string} label @param {string} key @param {boolean | null} yes */
function answerButton(label, key, yes) {
  return element(
    "button",
    { className: yes ? "primary" : "", onclick: () => answer(yes) },
    label,
    element("kbd", { ariaHidden: "true" }, key),
  );
}

function showQueue() {
  const { scene } = store;
  const all = questions();
  asked = all.find((question) => asked && idOf(question) === idOf(asked)) ?? all[0];
  find("[aria-controls=queue] small", HTMLElement).textContent = all.length ? String(all.length) : "";
  const state = JSON.stringify([
    asked && [idOf(asked), scene?.nameAt(asked.row), asked.row < (scene?.count ?? 0)],
    asked && scene?.odd.get(asked.row),
    store.display,
    scene?.header.file,
  ]);
  if (state === shown) return;
  shown = state;
  if (!scene || !asked) {
    const again = element(
      "button",
      { hidden: !passed.size, onclick: askAgain },
      "Ask the skipped ones again",
    );
    const text = "No questions about this picture. Objects that are doubtful or odd appear here.";
    return panel.replaceChildren(scene ? element("p", { className: "empty" }, text) : "", again);
  }
  const { row, isOdd } = asked;
  const name = scene.nameAt(row);
  const wording = isOdd
    ? "Is this one really odd?"
    : ["object", "unnamed"].includes(name)
      ? "Should this be counted?"
      : `Should this count as “${name}”?`;
  const detail = isOdd
    ? scene.odd.get(row)
    : `It is ${row < scene.count ? "" : "not "}counted now. Your answer teaches.`;
  panel.replaceChildren(
    element(
      "button",
      {
        className: "look",
        title: "Show it in the picture",
        ariaLabel: "Show it in the picture",
        onclick: locate,
      },
      chip(scene, row, 220, 2.4),
    ),
    element("h2", {}, wording),
    element("small", {}, detail ?? ""),
    element(
      "div",
      { className: "row" },
      answerButton("Yes", "Y", true),
      answerButton("No", "N", false),
      answerButton("Skip", "K", null),
    ),
  );
}

export function startQueue() {
  on(["picture"], () => passed.clear());
  on(["scene", "display"], showQueue);
}
