// One picture's objects, as the server last sent them.

import { Figures } from "../../report/static/figures.js";
import { nameOf, unitOf } from "../../report/static/filter.js";
import { formatter } from "../../report/static/table.js";

/** @import { Column } from "../../report/static/filter.js" */
/** @import { Pen } from "../../report/static/figures.js" */
/** @import { SceneHeader } from "./types.js" */

export const RED = "#f43f4f";
const DOUBT = { colour: "#ffd23f", width: 2.5, dashed: true };
const ODD = { colour: RED, width: 2.5, fill: 0.12, cased: true };

export class Scene {
  /** @param {ArrayBuffer} buffer @param {(name: string) => string} colourOf */
  constructor(buffer, colourOf) {
    const length = new DataView(buffer).getUint32(0, true);
    /** @type {SceneHeader} */
    this.header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
    const { counts, table, edited, odd } = this.header;
    const starts = new Uint32Array(buffer, 4 + length, counts[0]);
    const rings = new Uint32Array(buffer, starts.byteOffset + starts.byteLength, counts[1]);
    const points = new Float32Array(buffer, rings.byteOffset + rings.byteLength, counts[2]);
    this.colourOf = colourOf;
    this.keys = /** @type {number[]} */ (table.keys);
    this.rows = new Map(this.keys.map((key, row) => [key, row]));
    this.edited = new Set(edited);
    this.odd = new Map(odd);
    /** @type {string[]} */
    this.names = this.column("name").cells;
    this.count = this.names.length;
    const label = (/** @type {number} */ row) => (row < this.count ? String(row + 1) : "");
    this.figures = new Figures({ points, rings, starts }, { pen: (row) => this.pen(row), label });
  }

  /** @param {string} name */
  column(name) {
    return /** @type {Column} */ (this.header.table.columns.find((column) => nameOf(column) === name));
  }

  /** @param {number} row */
  nameAt(row) {
    return this.names[row] ?? this.header.doubts[row - this.count];
  }

  /** What the user has fixed is shaded. @param {number} row @returns {Pen} */
  pen(row) {
    if (row >= this.count) return DOUBT;
    if (this.odd.has(row)) return ODD;
    const colour = this.colourOf(this.names[row]);
    const cased = this.count < 2000;
    return this.edited.has(row) ? { colour, width: 2.5, fill: 0.4, cased } : { colour, width: 2, cased };
  }

  /** A measure as the table gives it, with its unit. @param {string} name @param {number} value */
  written(name, value) {
    const column = this.column(name);
    return `${formatter(column)(value)} ${unitOf(column)}`.trim();
  }

  /** @param {number} row */
  tip(row) {
    if (row >= this.count) return "Not counted";
    const [length, width] = [this.column("length"), this.column("width")];
    const size = `${formatter(length)(length.cells[row])} × ${this.written("width", width.cells[row])}`;
    const parts = [
      `${this.names[row]} ${row + 1}`,
      size,
      this.edited.has(row) && "fixed by you",
      this.odd.get(row),
    ];
    return parts.filter(Boolean).join(" · ");
  }
}
