// A report's drawings, shown one at a time in a viewer. `Drawing.to_json` writes their data.

import { element, find, swatch } from "./dom.js";
import { Figures, parsePaths } from "./figures.js";
import { onSelection, select } from "./selection.js";
import { drawPicture, Viewer } from "./viewer.js";

/** @import { Pen, Point } from "./figures.js" */

/**
 * @typedef {object} Drawing
 * @property {string} title
 * @property {string} key
 * @property {Point} size
 * @property {[string, number[]][]} backdrops Each one's address and place.
 * @property {[string, string][]} legend Texts and their colours.
 * @property {Pen[]} pens
 * @property {[path: string, pen: number, key: string, label: string, tip: string][]} figures
 */

export class Album {
  /** The first drawing that holds each key. @type {Map<string, number>} */
  homes = new Map();
  /** Keys whose figures are hidden. @type {Set<string>} */
  hidden = new Set();
  /** @type {string | null} */
  key = null;
  onTurn = () => {};

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.chooser = find("select", HTMLSelectElement, root);
    this.status = find(".stage output", HTMLOutputElement, root);
    /** @type {Drawing[]} */
    this.drawings = [...root.querySelectorAll("script")].map((script) => JSON.parse(script.text));
    this.drawings.forEach(({ title, key, figures }, index) => {
      for (const each of [key, ...figures.map((figure) => figure[2])]) {
        if (each && !this.homes.has(each)) this.homes.set(each, index);
      }
      this.chooser.append(new Option(title));
    });
    const canvas = find("canvas", HTMLCanvasElement, root);
    this.viewer = new Viewer(
      canvas,
      {
        tap: (point) => select(this.#figureAt(point)?.[2] || null, canvas),
        hover: (point) => this.#describe(point && this.#figureAt(point)),
      },
      () => root.contains(document.activeElement),
    );
    root.hidden = !this.drawings.length;
    if (root.hidden) return;
    find(".stage", HTMLElement, root).style.aspectRatio = this.drawings[0].size.join("/");
    this.#listen();
    this.open(0);
  }

  get drawing() {
    return this.drawings[this.chooser.selectedIndex];
  }

  /** @param {number} index */
  open(index) {
    this.chooser.selectedIndex = index;
    const { viewer } = this;
    const { size, backdrops, figures, pens, legend } = this.drawing;
    const images = backdrops.map(([src]) => element("img", { src, onload: () => viewer.redraw() }));
    viewer.open(size, 10, (context, { scale }) => {
      for (const [at, image] of images.entries()) drawPicture(context, image, backdrops[at][1], scale);
    });
    viewer.update({
      figures: new Figures(parsePaths(figures.map(([path]) => path)), {
        pen: (at) => pens[figures[at][1]],
        label: (at) => figures[at][3],
        isLine: (at) => !figures[at][0].endsWith("z"),
      }),
      shown: (at) => !this.hidden.has(figures[at][2]),
    });
    this.#button("numbers").hidden = !figures.some((figure) => figure[3]);
    find(".legend", HTMLElement, this.root).replaceChildren(
      ...legend.map(([text, colour]) => element("li", {}, swatch(colour), text)),
    );
    this.#choose();
    this.onTurn();
  }

  /** @param {Set<string>} keys */
  hide(keys) {
    this.hidden = keys;
    this.viewer.update({});
  }

  #listen() {
    const { viewer, chooser } = this;
    const { canvas } = viewer;
    const turn = (/** @type {number} */ step) =>
      this.open((chooser.selectedIndex + step + chooser.length) % chooser.length);
    chooser.disabled = this.#button("previous").hidden = this.#button("next").hidden = chooser.length === 1;
    chooser.onchange = () => turn(0);
    this.#button("previous").onclick = () => turn(-1);
    this.#button("next").onclick = () => turn(1);
    viewer.bindButtons(this.root);
    const keys = new Map(
      Object.entries({ PageUp: "previous", PageDown: "next", o: "outlines", n: "numbers" }),
    );
    canvas.addEventListener("keydown", (event) => {
      const action = keys.get(event.key);
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#button(action).click();
    });
    canvas.ondblclick = (event) => viewer.camera.zoom(2.5, viewer.gestures.place(event));
    onSelection((key, source) => this.#reveal(key, source));
  }

  /** @param {string} action */
  #button(action) {
    return find(`[data-do=${action}]`, HTMLButtonElement, this.root);
  }

  /** @param {Point} point */
  #figureAt(point) {
    const { figures } = this.drawing;
    const index = this.viewer.figureAt(point, (at) => Boolean(figures[at][2] || figures[at][4]));
    return index === undefined ? null : figures[index];
  }

  /** @param {Drawing["figures"][number] | null} pointed */
  #describe(pointed) {
    this.viewer.canvas.style.cursor = pointed?.[2] ? "pointer" : "";
    const chosen = this.viewer.chosen.map((index) => this.drawing.figures[index][4]);
    this.status.textContent = pointed?.[4] ?? chosen.find(Boolean) ?? "";
  }

  #choose() {
    this.viewer.choose(this.drawing.figures.flatMap((figure, at) => (figure[2] === this.key ? [at] : [])));
    this.#describe(null);
  }

  /** @param {string | null} key @param {Element} source */
  #reveal(key, source) {
    const { viewer, root } = this;
    const home = this.homes.get(key ?? "");
    this.key = key;
    this.#choose();
    if (home === undefined || source === viewer.canvas) return;
    if (!viewer.chosen.length) this.open(home);
    if (viewer.chosen.length) viewer.camera.approach(viewer.figures.bounds(viewer.chosen));
    // Stepping through a table far from the picture must not scroll that table away.
    if (!source.matches(".scroll") || root.parentElement?.contains(source))
      root.scrollIntoView({ block: "nearest" });
  }
}
