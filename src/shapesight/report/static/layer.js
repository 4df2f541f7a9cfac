// Figures as a bitmap over the picture. A crowd is drawn a share in each frame, once the view is still;
// until then the last bitmap is stretched to fit, so zooming never waits for it.

import { contextOf, element } from "./dom.js";
import { drawLabels } from "./labels.js";

/** @import { Box, Figures } from "./figures.js" */
/** @typedef {{ box: Box, scale: number }} View */
/** @typedef {{ canvas: HTMLCanvasElement, view: View, indices: number[], drawn: number }} Sheet */

const POINTS_A_FRAME = 10_000;
const STILL_MS = 90;

export class Layer {
  /** @type {Sheet | null} */
  #finished = null;
  /** @type {Sheet | null} The sheet for the present view and figures. */
  #current = null;
  #spare = element("canvas");
  #since = 0;

  /** The figures have changed. @param {boolean} keep Whether the old ones may be seen meanwhile. */
  reset(keep) {
    this.#current = null;
    if (!keep) this.#finished = null;
  }

  /**
   * @param {CanvasRenderingContext2D} context In the drawing's coordinates.
   * @param {Figures} figures @param {View} view @param {(index: number) => boolean} shown @param {boolean} labelled
   * @returns {boolean} Whether it is finished.
   */
  paint(context, figures, view, shown, labelled) {
    if (String(this.#current?.view.box) !== String(view.box)) {
      this.#since = this.#current ? performance.now() : 0;
      this.#current = { canvas: this.#spare, view, indices: figures.within(view.box, shown), drawn: 0 };
    }
    const sheet = /** @type {Sheet} */ (this.#current);
    if (sheet !== this.#finished) {
      const stop = shareEnd(figures, sheet);
      const isLast = stop === sheet.indices.length;
      if (isLast || performance.now() - this.#since > STILL_MS)
        drawShare(figures, sheet, stop, isLast && labelled);
      if (isLast) {
        this.#spare = this.#finished?.canvas ?? element("canvas");
        this.#finished = sheet;
      }
    }
    const seen = this.#finished ?? (sheet.drawn ? sheet : null);
    if (seen?.canvas.width && seen.canvas.height) {
      const [x0, y0, x1, y1] = seen.view.box;
      context.drawImage(seen.canvas, x0, y0, x1 - x0, y1 - y0);
    }
    return sheet === this.#finished;
  }
}

/** Where one frame's share of the figures ends. @param {Figures} figures @param {Sheet} sheet */
function shareEnd(figures, { indices, drawn, view }) {
  let stop = drawn;
  for (let spent = 0; stop < indices.length && spent < POINTS_A_FRAME; stop++) {
    spent += 2 + Math.min(figures.pointCount(indices[stop]), 2 * figures.extent(indices[stop]) * view.scale);
  }
  return stop;
}

/** @param {Figures} figures @param {Sheet} sheet @param {number} stop @param {boolean} labelled */
function drawShare(figures, sheet, stop, labelled) {
  const { canvas, view, indices } = sheet;
  if (!sheet.drawn) clear(canvas, view);
  const context = enter(canvas, view);
  for (; sheet.drawn < stop; sheet.drawn++) figures.draw(context, indices[sheet.drawn], view.scale);
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  if (labelled) drawLabels(context, figures, indices, view);
}

/** Empty a canvas, and give it the size of a view. @param {HTMLCanvasElement} canvas @param {View} view */
export function clear(canvas, { box, scale }) {
  const [width, height] = [box[2] - box[0], box[3] - box[1]].map((side) =>
    Math.round(side * scale * devicePixelRatio),
  );
  if (canvas.width === width && canvas.height === height) contextOf(canvas).reset();
  else Object.assign(canvas, { width, height });
}

/** A canvas's context, in the drawing's coordinates. @param {HTMLCanvasElement} canvas @param {View} view */
export function enter(canvas, { box, scale }) {
  const [context, zoom] = [contextOf(canvas), scale * devicePixelRatio];
  context.setTransform(zoom, 0, 0, zoom, -box[0] * zoom, -box[1] * zoom);
  context.lineJoin = context.lineCap = "round";
  return context;
}
