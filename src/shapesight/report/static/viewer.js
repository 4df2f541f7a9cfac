// A canvas that shows figures over a picture, and zooms and pans. The reports and the workbench share it.

import { Camera } from "./camera.js";
import { Figures } from "./figures.js";
import { Gestures } from "./gestures.js";
import { clear, enter, Layer } from "./layer.js";

/** @import { Point } from "./figures.js" */
/** @import { Handlers } from "./gestures.js" */
/** @import { View } from "./layer.js" */
/** @typedef {(context: CanvasRenderingContext2D, view: View) => void} Painter In the drawing's coordinates. */

export class Viewer {
  figures = Figures.none();
  outlined = true;
  numbered = true;
  /** The figures that are selected. @type {number[]} */
  chosen = [];
  /** @type {Painter} */
  backdrop = () => {};
  /** Goes over all else. @type {Painter} */
  overlay = () => {};
  /** @type {(index: number) => boolean} */
  shown = () => true;
  #layer = new Layer();
  #frame = 0;

  /**
   * @param {HTMLCanvasElement} canvas @param {Handlers} handlers
   * @param {() => boolean} ownsWheel If not, the wheel scrolls the page.
   */
  constructor(canvas, handlers, ownsWheel = () => true) {
    this.canvas = canvas;
    this.camera = new Camera(canvas, () => {
      canvas.classList.toggle("fitted", this.camera.fitted);
      this.redraw();
    });
    this.gestures = new Gestures(canvas, this.camera, handlers, ownsWheel);
    new ResizeObserver(() => (this.camera.fitted ? this.camera.fit() : this.camera.pan(0, 0))).observe(
      canvas,
    );
  }

  /** Turn to another picture. @param {Point} size @param {number} pixel @param {Painter} backdrop */
  open(size, pixel, backdrop) {
    Object.assign(this.camera, { size, pixel });
    this.backdrop = backdrop;
    this.figures = Figures.none();
    this.chosen = [];
    this.#layer.reset(false);
    this.camera.fit();
  }

  /** Change what is drawn. @param {Partial<Pick<Viewer, "figures" | "shown" | "outlined" | "numbered">>} changes */
  update(changes) {
    Object.assign(this, changes);
    this.#layer.reset(true);
    this.redraw();
  }

  /** @param {number[]} indices */
  choose(indices) {
    this.chosen = indices;
    this.redraw();
  }

  /** The figure under a point or within a few screen pixels. @param {Point} point @param {(index: number) => boolean} wanted */
  figureAt(point, wanted = () => true) {
    return this.figures.at(point, 6 / this.camera.scale, (index) => this.shown(index) && wanted(index));
  }

  /** What a viewer's buttons do, by their `data-do`. @param {ParentNode} root */
  bindButtons(root) {
    const actions = {
      in: () => this.camera.zoom(1.6),
      out: () => this.camera.zoom(1 / 1.6),
      fit: () => this.camera.fit(),
      outlines: () => this.update({ outlined: !this.outlined }),
      numbers: () => this.update({ numbered: !this.numbered }),
    };
    const showPressed = () => {
      root.querySelector("[data-do=outlines]")?.setAttribute("aria-pressed", String(this.outlined));
      root.querySelector("[data-do=numbers]")?.setAttribute("aria-pressed", String(this.numbered));
    };
    for (const [name, action] of Object.entries(actions)) {
      root.querySelector(`[data-do=${name}]`)?.addEventListener("click", () => {
        action();
        showPressed();
      });
    }
    showPressed();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.paint();
    });
  }

  /** @returns {boolean} Whether every figure in view has been drawn. */
  paint() {
    const { canvas, figures } = this;
    const view = { box: this.camera.box, scale: this.camera.scale };
    clear(canvas, view);
    const context = enter(canvas, view);
    this.backdrop(context, view);
    context.imageSmoothingEnabled = true;
    const finished = !this.outlined || this.#layer.paint(context, figures, view, this.shown, this.numbered);
    for (const index of this.outlined ? this.chosen.slice(0, 2000) : []) {
      const pen = figures.pen(index);
      figures.draw(context, index, view.scale, { colour: "#fff", width: pen.width + 4 });
      figures.draw(context, index, view.scale, { ...pen, width: pen.width + 1 });
    }
    this.overlay(context, view);
    if (!finished) this.redraw();
    return finished;
  }
}

/**
 * Draw a part of a picture, with crisp pixels once they are large.
 * @param {CanvasRenderingContext2D} context @param {HTMLImageElement} image
 * @param {number[]} place x, y, width and height @param {number} scale
 */
export function drawPicture(context, image, [x, y, width, height], scale) {
  if (!image.naturalWidth) return;
  context.imageSmoothingEnabled = (width * scale) / image.naturalWidth < 6;
  context.imageSmoothingQuality = "medium";
  context.drawImage(image, x, y, width, height);
}
