// The mouse, fingers and keys on a canvas: they zoom and pan, or else draw a stroke for a tool.

/** @import { Camera } from "./camera.js" */
/** @import { Point } from "./figures.js" */

/**
 * @typedef {object} Handlers Points are in the drawing's coordinates.
 * @property {(point: Point, event: PointerEvent) => void} tap
 * @property {(point: Point | null) => void} hover
 * @property {(event: PointerEvent) => boolean} [draws] Whether a drag from here is a stroke, and not a pan.
 * @property {(points: Point[]) => void} [drawing] The stroke so far; empty once it is over.
 * @property {(points: Point[]) => void} [drawn]
 */

const STEP = 80;
const ZOOM = 1.6;

export class Gestures {
  /** Where each pointer that is down lies on the screen. @type {Map<number, Point>} */
  #pointers = new Map();
  /** @type {Point[] | null} */
  #stroke = null;
  /** @type {Point | null} Where a tap began, until it moves too far to be one. */
  #tap = null;

  /**
   * @param {HTMLCanvasElement} canvas @param {Camera} camera @param {Handlers} handlers
   * @param {() => boolean} ownsWheel If not, the wheel scrolls the page.
   */
  constructor(canvas, camera, handlers, ownsWheel) {
    this.canvas = canvas;
    this.camera = camera;
    this.handlers = handlers;
    canvas.onpointerdown = (event) => this.#down(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = (event) => this.#up(event);
    canvas.onpointercancel = (event) => {
      this.#pointers.delete(event.pointerId);
      this.abandon();
    };
    canvas.onpointerleave = () => handlers.hover(null);
    canvas.onkeydown = (event) => this.#key(event);
    const active = { passive: false };
    // One finger may scroll the page, but two always belong to the picture.
    canvas.addEventListener(
      "touchmove",
      (event) => event.touches.length > 1 && event.preventDefault(),
      active,
    );
    canvas.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey && !ownsWheel()) return;
        event.preventDefault();
        camera.zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 150), this.place(event));
      },
      active,
    );
  }

  /** Drop the stroke or the tap that is under way. */
  abandon() {
    this.#stroke = this.#tap = null;
    this.handlers.drawing?.([]);
  }

  /** @param {MouseEvent} event @returns {Point} */
  place({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const place = this.place(event);
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, place);
    this.abandon();
    if (this.#pointers.size > 1 || event.button !== 0) return;
    this.#tap = place;
    if (this.handlers.draws?.(event)) this.#stroke = [this.camera.toDrawing(place)];
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const { camera } = this;
    const [before, now] = [this.#pointers.get(event.pointerId), this.place(event)];
    if (!before) return this.handlers.hover(camera.toDrawing(now));
    const other = [...this.#pointers.values()].find((place) => place !== before);
    this.#pointers.set(event.pointerId, now);
    if (this.#tap && apart(this.#tap, now) > (event.pointerType === "touch" ? 10 : 4)) this.#tap = null;
    if (other) {
      // The finger that did not move keeps its point of the drawing, and the other keeps its own.
      camera.zoom(apart(now, other) / (apart(before, other) || 1), middle(before, other));
      camera.pan((now[0] - before[0]) / 2, (now[1] - before[1]) / 2);
    } else if (this.#stroke) {
      this.#stroke.push(camera.toDrawing(now));
      if (!this.#tap) this.handlers.drawing?.(this.#stroke);
    } else {
      camera.pan(now[0] - before[0], now[1] - before[1]);
    }
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const [tap, stroke] = [this.#tap, this.#stroke];
    this.#pointers.delete(event.pointerId);
    this.abandon();
    if (tap) this.handlers.tap(this.camera.toDrawing(tap), event);
    else if (stroke) this.handlers.drawn?.(stroke);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const { camera } = this;
    const action = new Map([
      ["+", () => camera.zoom(ZOOM)],
      ["=", () => camera.zoom(ZOOM)],
      ["-", () => camera.zoom(1 / ZOOM)],
      ["0", () => camera.fit()],
      ["ArrowLeft", () => camera.pan(STEP, 0)],
      ["ArrowRight", () => camera.pan(-STEP, 0)],
      ["ArrowUp", () => camera.pan(0, STEP)],
      ["ArrowDown", () => camera.pan(0, -STEP)],
    ]).get(event.key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

/** @param {Point} a @param {Point} b */
export function apart(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** @param {Point} a @param {Point} b @returns {Point} */
function middle(a, b) {
  return [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
}
