// The picture with its outlines, the regions, and the stroke that the user is drawing.

import { find } from "../../report/static/dom.js";
import { Viewer } from "../../report/static/viewer.js";
import { RED } from "./scene.js";
import { on, rowsOf, store } from "./store.js";
import { Tiles } from "./tiles.js";
import { TOOLS, tap } from "./tools.js";

/** @import { Point } from "../../report/static/figures.js" */
/** @import { SceneHeader } from "./types.js" */

/** @type {Point[]} */
let stroke = [];
let isSpaceDown = false;
let shownFile = "";

const tip = find("#tip", HTMLOutputElement);
const shaped = (/** @type {Point[]} */ points) => TOOLS[store.tool].shape?.(points) ?? points;

/** @type {Viewer} */
export const viewer = new Viewer(find("#canvas", HTMLCanvasElement), {
  tap: (point, event) => isSpaceDown || tap(point, rowAt(point), event),
  hover: (point) => describe(point ? rowAt(point) : undefined),
  draws: () => !isSpaceDown && Boolean(TOOLS[store.tool].stroke),
  drawing: (points) => {
    stroke = points.length ? shaped(points) : [];
    viewer.redraw();
  },
  drawn: (points) => TOOLS[store.tool].stroke?.(shaped(points)),
});

/** An example may lie right beside another object, so only the other tools reach for near outlines. @param {Point} point */
function rowAt(point) {
  const row = viewer.figureAt(point);
  return row !== undefined && store.tool === "example" && !viewer.figures.contains(row, point)
    ? undefined
    : row;
}

/** @param {number | undefined} row */
function describe(row) {
  const shown = row ?? (viewer.chosen.length === 1 ? viewer.chosen[0] : undefined);
  tip.textContent = shown === undefined ? "" : (store.scene?.tip(shown) ?? "");
  viewer.canvas.classList.toggle("over", row !== undefined);
}

/** Zoom to an object. @param {number} row */
export function approach(row) {
  viewer.camera.approach(viewer.figures.box(row));
}

/** @param {Point[][]} rings @param {boolean} closed */
function pathOf(rings, closed = true) {
  return new Path2D(rings.map((ring) => `M${ring.join(" ")}${closed ? "z" : ""}`).join(""));
}

/** @param {CanvasRenderingContext2D} context @param {Path2D} path @param {string} colour @param {number} scale @param {number[]} dashes */
function trace(context, path, colour, scale, dashes = []) {
  context.setLineDash(dashes.map((length) => length / scale));
  for (const [style, width] of /** @type {const} */ ([
    ["#0008", 3.5],
    [colour, 1.5],
  ])) {
    context.strokeStyle = style;
    context.lineWidth = width / scale;
    context.stroke(path);
  }
  context.setLineDash([]);
}

/** Shade what is not counted, and show the counter-examples. @param {CanvasRenderingContext2D} context @param {SceneHeader} header @param {number} scale */
function paintShapes(context, { shapes, size }, scale) {
  const ringsOf = (/** @type {string} */ wanted) =>
    shapes.filter(({ kind }) => kind === wanted).map(({ rings }) => rings);
  const [included, excluded] = [ringsOf("include"), ringsOf("exclude")];
  context.fillStyle = "#0b0e14a0";
  context.fill(pathOf(excluded.flat()));
  if (included.length) {
    context.save();
    for (const rings of included) {
      const outside = pathOf(rings);
      outside.rect(0, 0, ...size);
      context.clip(outside, "evenodd");
    }
    context.fillRect(0, 0, ...size);
    context.restore();
  }
  trace(context, pathOf([...included, ...excluded].flat()), "#fff", scale, [7, 6]);
  if (viewer.outlined) trace(context, pathOf(ringsOf("wrong").flat()), RED, scale, [2, 6]);
}

function showScene() {
  const { scene } = store;
  const file = scene ? `${scene.header.index} ${scene.header.file}` : "";
  if (file !== shownFile) {
    const tiles = scene && new Tiles(scene.header, () => viewer.redraw());
    viewer.open(scene?.header.size ?? [1, 1], 1, (context, view) => tiles?.paint(context, view));
    shownFile = file;
  }
  if (scene)
    viewer.update({ figures: scene.figures, shown: (row) => row < scene.count && store.passes(row) });
  showSelection();
}

function showSelection() {
  viewer.choose(rowsOf(store.selection));
  describe(undefined);
}

export function startStage() {
  viewer.numbered = false;
  viewer.bindButtons(find("#view", HTMLElement));
  viewer.overlay = (context, { scale }) => {
    if (store.scene) paintShapes(context, store.scene.header, scale);
    if (stroke.length) trace(context, pathOf([stroke], Boolean(TOOLS[store.tool].closed)), "#fff", scale);
  };
  Object.assign(viewer.canvas, { viewer, oncontextmenu: () => false });
  for (const type of /** @type {const} */ (["keydown", "keyup"])) {
    addEventListener(type, (event) => {
      if (event.key !== " " || (type === "keydown" && !viewer.canvas.matches(":hover"))) return;
      if (document.activeElement?.matches("input, dialog *")) return;
      event.preventDefault();
      isSpaceDown = type === "keydown";
    });
  }
  addEventListener("blur", () => {
    isSpaceDown = false;
  });
  let classes = "";
  on(["job"], () => {
    const colours = String(store.job.classes.map(({ name, colour }) => name + colour));
    if (colours !== classes) viewer.update({});
    classes = colours;
  });
  on(["scene"], showScene);
  on(["selection"], showSelection);
  on(["filter"], () => viewer.update({}));
  on(["display"], () => viewer.redraw());
  on(["tool"], () => viewer.gestures.abandon());
}
