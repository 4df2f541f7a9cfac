// What the parts of the page share, and the events by which they follow it.

/** @import { Scene } from "./scene.js" */
/** @import { JobState, PictureState } from "./types.js" */

/** @typedef {"job" | "picture" | "scene" | "selection" | "tool" | "display" | "filter" | "tab" | "busy"} Topic */

export const store = {
  /** The first state is loaded before any part starts. */
  job: /** @type {JobState} */ (/** @type {unknown} */ (null)),
  /** @type {PictureState[]} */
  pictures: [],
  /** The picture in view. */
  index: 0,
  /** @type {Scene | null} */
  scene: null,
  /** The keys of the selected objects, which outlast a change of scene. @type {Set<number>} */
  selection: new Set(),
  /** The rows that pass the filter, in the table's order. @type {number[]} */
  listed: [],
  /** @type {(row: number) => boolean} */
  passes: () => true,
  tool: "example",
  className: "",
  tab: "queue",
  display: { channel: "", black: "0", white: "1" },
  /** The edits that are on their way to the server. */
  pending: 0,
};

const events = new EventTarget();

/** @param {Topic[]} topics @param {() => void} listener */
export function on(topics, listener) {
  for (const topic of topics) events.addEventListener(topic, listener);
}

/** @param {Topic} topic @param {Partial<typeof store>} changes */
export function change(topic, changes = {}) {
  Object.assign(store, changes);
  events.dispatchEvent(new Event(topic));
}

/** The rows that these keys have now. @param {Iterable<number>} keys */
export function rowsOf(keys) {
  return [...keys].flatMap((key) => store.scene?.rows.get(key) ?? []);
}

/** Select a row alone, or else add it to the selection or take it out. @param {number | undefined} row */
export function selectRow(row, toggle = false) {
  const selection = new Set(toggle ? store.selection : []);
  const key = row === undefined ? undefined : store.scene?.keys[row];
  if (key && !selection.delete(key)) selection.add(key);
  change("selection", { selection });
}

/** @param {string} name */
export function colourOf(name) {
  return store.job.classes.find((each) => each.name === name)?.colour ?? "#98a2b3";
}

/** The pictures as they are listed: the pages of a stack stay together. */
export function picturesInOrder() {
  const firsts = new Map(store.pictures.toReversed().map(({ title, index }) => [title, index]));
  return store.pictures.toSorted(
    (a, b) => Number(firsts.get(a.title)) - Number(firsts.get(b.title)) || a.page - b.page,
  );
}
