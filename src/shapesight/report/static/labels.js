// Numbers and names beside figures, only where they cover no other figure. The rest appear on zooming in.

/** @import { Box, Figures, Point } from "./figures.js" */

const HEIGHT = 15;
const CELL = 2;
const MOST_FIGURES = 1500;

/** The parts of the screen that are taken. */
class Room {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.columns = Math.floor(width / CELL);
    this.rows = Math.floor(height / CELL);
    this.taken = new Uint8Array(this.columns * this.rows);
  }

  /** @param {Box} box */
  take(box) {
    for (const row of this.#rows(box)) row.fill(1);
  }

  /** @param {Box} box */
  isFree(box) {
    const fits = box[0] >= 0 && box[1] >= 0 && box[2] <= this.columns * CELL && box[3] <= this.rows * CELL;
    return fits && this.#rows(box).every((row) => !row.includes(1));
  }

  /** @param {Box} box */
  #rows(box) {
    const [x0, y0, x1, y1] = box.map((edge, side) =>
      Math.max(0, Math.min(Math.round(edge / CELL), side % 2 ? this.rows : this.columns)),
    );
    const row = (/** @type {number} */ y) =>
      this.taken.subarray(y * this.columns + x0, y * this.columns + x1);
    return Array.from({ length: y1 - y0 }, (_, y) => row(y0 + y));
  }
}

/**
 * Where each label goes, in screen pixels: outside its figure if there is room, or else inside.
 * @param {Figures} figures @param {number[]} indices Those in view.
 * @param {{ box: Box, scale: number }} view @param {(text: string) => number} measure
 */
export function placeLabels(figures, indices, { box: [left, top, right, bottom], scale }, measure) {
  if (indices.length > MOST_FIGURES) return [];
  const room = new Room((right - left) * scale, (bottom - top) * scale);
  const onScreen = (/** @type {number} */ index) =>
    /** @type {Box} */ (figures.box(index).map((edge, side) => (edge - (side % 2 ? top : left)) * scale));
  // Dashed figures are frames round others, and lines leave most of their boxes empty.
  for (const index of indices) {
    if (!figures.pen(index).dashed && !figures.isLine(index)) room.take(onScreen(index));
  }
  return indices.flatMap((index) => {
    const text = figures.label(index);
    if (!text) return [];
    const [x0, y0, x1, y1] = onScreen(index);
    const [x, y, width] = [(x0 + x1) / 2, (y0 + y1) / 2, measure(text) + 8];
    /** @type {(centre: Point) => Box} */
    const around = ([x, y]) => [x - width / 2, y - HEIGHT / 2, x + width / 2, y + HEIGHT / 2];
    const [across, down] = [width / 2 + CELL + 1, HEIGHT / 2 + CELL + 1];
    /** @type {Point[]} */
    const beside = [
      [x, y0 - down],
      [x, y1 + down],
      [x1 + across, y],
      [x0 - across, y],
    ];
    const outside = beside.map(around).find((box) => room.isFree(box));
    if (outside) room.take(outside);
    const box = outside ?? around([x, y]);
    const holds = (/** @type {number} */ x) =>
      [box[1], box[3]].every((y) => figures.contains(index, [left + x / scale, top + y / scale]));
    const fits = outside || (3 * width * HEIGHT < (x1 - x0) * (y1 - y0) && holds(box[0]) && holds(box[2]));
    return fits ? [{ index, text, box }] : [];
  });
}

/**
 * @param {CanvasRenderingContext2D} context In screen pixels.
 * @param {Figures} figures @param {number[]} indices @param {{ box: Box, scale: number }} view
 */
export function drawLabels(context, figures, indices, view) {
  context.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
  context.textAlign = "center";
  const measure = (/** @type {string} */ text) => context.measureText(text).width;
  for (const { index, text, box } of placeLabels(figures, indices, view, measure)) {
    context.fillStyle = figures.pen(index).colour;
    context.beginPath();
    context.roundRect(box[0], box[1], box[2] - box[0], HEIGHT, 4);
    context.fill();
    context.fillStyle = "#0b0e14";
    context.fillText(text, (box[0] + box[2]) / 2, box[1] + 11.5);
  }
}
