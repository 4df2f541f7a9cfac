// Which part of a drawing a canvas shows.

/** @import { Box, Point } from "./figures.js" */

/** The point (x, y) of the drawing lies in the middle, at `scale` screen pixels to its unit. */
export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  fitted = true;
  /** @type {Point} */
  size = [1, 1];
  /** The drawing's units in a pixel of its picture. */
  pixel = 1;

  /** @param {HTMLElement} window @param {() => void} onMove */
  constructor(window, onMove) {
    this.window = window;
    this.onMove = onMove;
  }

  get width() {
    return this.window.clientWidth;
  }

  get height() {
    return this.window.clientHeight;
  }

  get fitScale() {
    return Math.min(this.width / this.size[0], this.height / this.size[1]) || 1;
  }

  /** The part in view. @returns {Box} */
  get box() {
    return [...this.toDrawing([0, 0]), ...this.toDrawing([this.width, this.height])];
  }

  /** @param {Point} point On the screen, from the window's corner. @returns {Point} */
  toDrawing([left, top]) {
    return [this.x + (left - this.width / 2) / this.scale, this.y + (top - this.height / 2) / this.scale];
  }

  /** @param {number} x @param {number} y @param {number} scale */
  look(x, y, scale) {
    this.scale = this.#allowed(scale);
    this.x = within(x, this.size[0], this.width / this.scale);
    this.y = within(y, this.size[1], this.height / this.scale);
    this.fitted = this.scale === this.fitScale;
    this.onMove();
  }

  fit() {
    this.look(0, 0, 0);
  }

  /** Move the drawing by so many screen pixels. @param {number} right @param {number} down */
  pan(right, down) {
    this.look(this.x - right / this.scale, this.y - down / this.scale, this.scale);
  }

  /** @param {number} factor @param {Point} pivot The point of the screen that stays still. */
  zoom(factor, pivot = [this.width / 2, this.height / 2]) {
    const [x, y] = this.toDrawing(pivot);
    const scale = this.#allowed(this.scale * factor);
    this.look(x + ((this.x - x) * this.scale) / scale, y + ((this.y - y) * this.scale) / scale, scale);
  }

  /** Show a box with its surroundings. @param {Box} box */
  approach([x0, y0, x1, y1]) {
    const side = Math.max(3.5 * (x1 - x0), 3.5 * (y1 - y0), 80 * this.pixel);
    this.look((x0 + x1) / 2, (y0 + y1) / 2, Math.min(this.width, this.height) / side);
  }

  /** @param {number} scale */
  #allowed(scale) {
    return Math.max(this.fitScale, Math.min(scale, 80 / this.pixel));
  }
}

/**
 * Along an axis that fits the window the drawing is centred; along another it covers the window.
 * @param {number} at @param {number} size @param {number} room
 */
function within(at, size, room) {
  return size <= room ? size / 2 : Math.max(room / 2, Math.min(at, size - room / 2));
}
