// The picture under the outlines, fetched tile by tile at the zoom in view.

import { contextOf, element } from "../../report/static/dom.js";
import { enter } from "../../report/static/layer.js";
import { drawPicture } from "../../report/static/viewer.js";
import { address } from "./api.js";
import { store } from "./store.js";

/** @import { Box } from "../../report/static/figures.js" */
/** @import { View } from "../../report/static/layer.js" */
/** @import { Scene } from "./scene.js" */
/** @import { SceneHeader } from "./types.js" */

const SIDE = 512;
const MOST_KEPT = 160;
const MOST_LOADING = 3; // A browser opens six connections, and edits must not wait for one.

/** @param {SceneHeader} header @param {Box} box @param {number} step */
function imageAddress({ index, file }, [x0, y0, x1, y1], step) {
  return address(`pictures/${index}/image`, { x0, y0, x1, y1, step, file, ...store.display });
}

/** The power of two by which a picture may be shrunk at this zoom. @param {number} scale */
function stepAt(scale) {
  return 2 ** Math.max(0, Math.floor(0.25 - Math.log2(scale * devicePixelRatio)));
}

/** The part of a box that lies on the picture, grown to multiples of `grid`. @param {Box} box @param {number} grid @param {number[]} size */
function snapped(box, grid, size) {
  const edges = box.map((edge, side) => (side < 2 ? Math.floor : Math.ceil)(edge / grid) * grid);
  return /** @type {Box} */ (edges.map((edge, side) => Math.max(0, Math.min(edge, size[side % 2]))));
}

/** @param {CanvasRenderingContext2D} context @param {HTMLImageElement} image @param {Box} box @param {number} scale */
function drawIn(context, image, [x0, y0, x1, y1], scale) {
  drawPicture(context, image, [x0, y0, x1 - x0, y1 - y0], scale);
}

export class Tiles {
  /** By step and corner. An image stays until one with the new contrast has come. @type {Map<string, { url: string, image?: HTMLImageElement }>} */
  #tiles = new Map();
  #loading = 0;

  /** @param {SceneHeader} header @param {() => void} onLoad */
  constructor(header, onLoad) {
    this.header = header;
    this.onLoad = onLoad;
  }

  /** Coarser tiles go underneath, and show until the finer ones have come. @param {CanvasRenderingContext2D} context @param {View} view */
  paint(context, view) {
    const top = 2 ** Math.max(0, Math.ceil(Math.log2(Math.max(...this.header.size) / SIDE)));
    const finest = Math.min(top, stepAt(view.scale));
    const layers = [];
    for (let step = finest; step <= top; step *= 2) {
      const tiles = this.#boxes(view, step).map((box) => ({
        box,
        image: this.#image(box, step, step === finest || step === top),
      }));
      layers.unshift(...tiles);
      if (tiles.every(({ image }) => image)) break;
    }
    // Smoothing blends each tile's rim with what lies under it, so a first pass keeps seams from showing.
    for (const nudge of [0.75 / view.scale, 0]) {
      for (const { box, image } of layers) {
        const grown = box.map((edge, side) =>
          side < 2 ? edge : Math.min(edge + nudge, this.header.size[side % 2]),
        );
        if (image) drawIn(context, image, /** @type {Box} */ (grown), view.scale);
      }
    }
  }

  /** @param {View} view @param {number} step */
  #boxes(view, step) {
    const side = SIDE * step;
    const [x0, y0, x1, y1] = snapped(view.box, side, this.header.size);
    /** @type {Box[]} */
    const boxes = [];
    for (let y = y0; y < y1; y += side) {
      for (let x = x0; x < x1; x += side) boxes.push([x, y, Math.min(x + side, x1), Math.min(y + side, y1)]);
    }
    return boxes;
  }

  /** @param {Box} box @param {number} step @param {boolean} wanted Whether to fetch it if it is not here. */
  #image(box, step, wanted) {
    const [name, url] = [`${step} ${box}`, imageAddress(this.header, box, step)];
    const tile = this.#tiles.get(name) ?? { url: "" };
    if (!wanted) return tile.url === url ? tile.image : undefined;
    this.#tiles.delete(name);
    this.#tiles.set(name, tile);
    if (this.#tiles.size > MOST_KEPT) this.#tiles.delete(String(this.#tiles.keys().next().value));
    if (tile.url !== url && this.#loading < MOST_LOADING) {
      this.#loading++;
      tile.url = url;
      const image = element("img", { src: url });
      image.onload = image.onerror = () => {
        this.#loading--;
        if (tile.url === url && image.naturalWidth) tile.image = image;
        this.onLoad();
      };
    }
    return tile.image;
  }
}

/** A small canvas that shows one object on its part of the picture. @param {Scene} scene @param {number} row @param {number} side @param {number} room Its width, in lengths of the object. */
export function chip(scene, row, side, room) {
  const [x0, y0, x1, y1] = scene.figures.box(row);
  const [x, y, reach] = [(x0 + x1) / 2, (y0 + y1) / 2, Math.max(12, room * scene.figures.extent(row)) / 2];
  /** @type {View} */
  const view = { box: [x - reach, y - reach, x + reach, y + reach], scale: side / reach / 2 };
  const pixels = Math.round(side * devicePixelRatio);
  const canvas = element("canvas", { width: pixels, height: pixels, className: "chip" });
  const step = stepAt(Math.min(view.scale, 400 / reach / 2 / devicePixelRatio));
  const box = snapped(view.box, step, scene.header.size);
  const image = element("img", { src: imageAddress(scene.header, box, step) });
  const paint = () => {
    contextOf(canvas).reset();
    const context = enter(canvas, view);
    drawIn(context, image, box, view.scale);
    scene.figures.draw(context, row, view.scale, { ...scene.pen(row), fill: 0, width: side / 100 + 0.7 });
  };
  image.onload = paint;
  paint();
  return canvas;
}
