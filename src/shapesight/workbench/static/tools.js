// The tools: what a tap and a stroke on the picture do with each.

import { element, find } from "../../report/static/dom.js";
import { Figures } from "../../report/static/figures.js";
import { apart } from "../../report/static/gestures.js";
import { askScale } from "./scale.js";
import { change, on, selectRow, store } from "./store.js";
import { editPicture } from "./sync.js";
import { toast } from "./toast.js";

/** @import { Point } from "../../report/static/figures.js" */

/**
 * @typedef {object} Tool
 * @property {string} label
 * @property {string} key
 * @property {string} icon A path on a grid of 24.
 * @property {string} hint
 * @property {(point: Point, row: number | undefined, event: MouseEvent) => void} [tap] By default it selects.
 * @property {(points: Point[]) => Point[]} [shape] What a drag draws, if not its own path.
 * @property {boolean} [closed]
 * @property {(points: Point[]) => void} [stroke] Without it, a drag pans.
 */

const chosenIn = (/** @type {string} */ id) => find(id, HTMLSelectElement).value;
const isTicked = (/** @type {string} */ id) => find(id, HTMLInputElement).checked;
const keyAt = (/** @type {number} */ row) => store.scene?.keys.slice(row, row + 1) ?? [];
const ends = (/** @type {Point[]} */ points) => [points[0], points[points.length - 1]];

/** @param {Point[]} points @returns {Point[]} */
function rectangle(points) {
  const [[x0, y0], [x1, y1]] = ends(points);
  return [
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ];
}

/** The circle of which a drag is a diameter. @param {Point[]} points @returns {Point[]} */
function circle(points) {
  const [a, b] = ends(points);
  const [x, y, radius] = [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2, apart(a, b) / 2];
  const turns = Array.from({ length: 120 }, (_, at) => (at * Math.PI) / 60);
  return turns.map((turn) => [x + radius * Math.cos(turn), y + radius * Math.sin(turn)]);
}

/** The keys of the objects in sight whose middles a loop goes round. @param {Point[]} points */
function lassoed(points) {
  const { scene } = store;
  if (!scene) return [];
  const geometry = { points: Float32Array.from(points.flat()), rings: [0, points.length], starts: [0, 1] };
  const loop = new Figures(geometry, scene.figures);
  const inside = scene.figures.within(loop.box(0), (row) => {
    const [x0, y0, x1, y1] = scene.figures.box(row);
    return row < scene.count && store.passes(row) && loop.contains(0, [(x0 + x1) / 2, (y0 + y1) / 2]);
  });
  return inside.flatMap(keyAt);
}

/** A correction, which teaches unless the user has said not to. @param {string} action @param {object} details */
function correct(action, details) {
  return editPicture(action, { ...details, teach: isTicked("#teach") });
}

/** @type {Record<string, Tool>} */
export const TOOLS = {
  select: {
    label: "Select",
    key: "v",
    icon: "M6 3.5l12.5 9-5.7 1.1-3.2 5.4z",
    hint: "Click an object, and Shift-click for more. Drag to move the picture.",
  },
  example: {
    label: "Example",
    key: "f",
    icon: "M12 4a8 8 0 100 16 8 8 0 000-16zM12 8.5v7M8.5 12h7",
    hint: "Click an object, or drag a box round it. The ones like it appear.",
    tap: (place, row) =>
      row === undefined ? editPicture("example", { place }) : editPicture("example", {}, keyAt(row)),
    shape: rectangle,
    closed: true,
    stroke: (corners) => editPicture("example", { place: [...corners[0], ...corners[2]] }),
  },
  wrong: {
    label: "Wrong",
    key: "x",
    icon: "M12 4a8 8 0 100 16 8 8 0 000-16zM9.2 9.2l5.6 5.6M14.8 9.2l-5.6 5.6",
    hint: "Click an outline that should not be there. It goes, and so do the ones like it.",
    tap: (_, row) =>
      row === undefined ? toast("Click on an outline.") : editPicture("wrong", {}, keyAt(row)),
  },
  draw: {
    label: "Draw",
    key: "d",
    icon: "M4.5 19.5l1-4L16 5l3 3L8.5 18.5zM14 7l3 3",
    hint: "Click a missed object, or draw round it. This replaces any outline that is there.",
    tap: (place) => correct("add", { place }),
    closed: true,
    stroke: (points) => correct("draw", { points }),
  },
  erase: {
    label: "Erase",
    key: "e",
    icon: "M9 19l-5-5 9.5-9.5 6.5 6.5-8 8zM8.5 9.5L15 16M9 19h11",
    hint: "Click an outline to delete only that one, or draw a loop round several.",
    tap: (_, row) => row === undefined || editPicture("delete", {}, keyAt(row)),
    closed: true,
    stroke: (points) => {
      const keys = lassoed(points);
      if (keys.length) editPicture("delete", {}, keys);
      else toast("There is no object inside that loop.");
    },
  },
  split: {
    label: "Split",
    key: "s",
    icon: "M9 6.5a5.5 5.5 0 000 11M15 6.5a5.5 5.5 0 010 11M12 3v18",
    hint: "Draw a line right across an outline that holds two objects.",
    stroke: (points) => correct("split", { points }),
  },
  merge: {
    label: "Merge",
    key: "m",
    icon: "M12 8.5a5.2 5.2 0 100 7 5.2 5.2 0 100-7z",
    hint: "Draw a line through the outlines that are really one object.",
    stroke: (points) => correct("merge", { points }),
  },
  edge: {
    label: "Edge",
    key: "r",
    icon: "M14 5.5H10a6.5 6.5 0 000 13h4M14 5.5c7 0 1 6.5 5.5 6.5M14 18.5c3 0 5.5-1 5.5-3.5",
    hint: "Draw the right edge, starting and ending on the old outline.",
    stroke: (points) => correct("redraw", { points }),
  },
  scale: {
    label: "Scale",
    key: "c",
    icon: "M3 8.5h18v7H3zM7.5 8.5v3M12 8.5v4M16.5 8.5v3",
    hint: "Drag along a known length, such as a ruler or a scale bar, or click a coin.",
    tap: (place, row) =>
      askScale("object", row === undefined ? { place } : {}, row === undefined ? undefined : keyAt(row)),
    shape: ends,
    stroke: (points) => askScale("line", { points }),
  },
  region: {
    label: "Region",
    key: "g",
    icon: "M4 8V5h3M10.5 5h3M17 5h3v3M20 10.5v3M20 16v3h-3M13.5 19h-3M7 19H4v-3M4 13.5v-3",
    hint: "Drag round a part of the picture.",
    shape: (points) =>
      new Map(Object.entries({ rectangle, circle })).get(chosenIn("#region-shape"))?.(points) ?? points,
    closed: true,
    stroke: (points) => {
      const include = chosenIn("#region-kind") === "include";
      editPicture("region", { points, include, everywhere: isTicked("#region-everywhere") });
    },
  },
};

/** @param {Point} point @param {number | undefined} row @param {MouseEvent} event */
export function tap(point, row, event) {
  const [width, height] = store.scene?.header.size ?? [0, 0];
  const isOutside = Math.min(...point) < 0 || point[0] >= width || point[1] >= height;
  const use = event.shiftKey || isOutside ? undefined : TOOLS[store.tool].tap;
  if (use) use(point, row, event);
  if (!use || store.selection.size) selectRow(use ? undefined : row, event.shiftKey);
}

export function startTools() {
  const buttons = Object.entries(TOOLS).map(([tool, { label, key, icon }]) => {
    const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    picture.setAttribute("viewBox", "0 0 24 24");
    picture
      .appendChild(document.createElementNS("http://www.w3.org/2000/svg", "path"))
      .setAttribute("d", icon);
    const onclick = () => change("tool", { tool });
    return element(
      "button",
      { value: tool, title: `${label} (${key.toUpperCase()})`, onclick },
      picture,
      label,
    );
  });
  find("#toolbar", HTMLElement).append(...buttons);
  find("#clear-regions", HTMLElement).onclick = () => editPicture("clear regions");
  on(["tool", "scene"], () => {
    for (const button of buttons) button.ariaPressed = String(button.value === store.tool);
    find("#hint > span", HTMLElement).textContent = TOOLS[store.tool].hint;
    for (const node of document.querySelectorAll("#hint [data-for]")) {
      node.toggleAttribute("hidden", !node.getAttribute("data-for")?.split(" ").includes(store.tool));
    }
    const shapes = store.scene?.header.shapes ?? [];
    find("#clear-regions", HTMLButtonElement).disabled = shapes.every(({ kind }) => kind === "wrong");
    find("#canvas", HTMLElement).dataset.tool = store.tool;
  });
}
