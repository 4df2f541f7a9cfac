// A table that sorts and filters. Only the rows in view are in the page. `Table.to_json` writes its data.

import { contextOf, counted, element, swatch } from "./dom.js";
import { FilterError, parseFilter } from "./filter.js";

/** @import { Column, Test } from "./filter.js" */
/** @typedef {{ columns: Column[], keys: (string | number)[], swatches: [string, string][] }} TableData */

const ROW_HEIGHT = 30; // As in the stylesheet.
const ROWS_IN_PAGE = 80;

/** A function that writes a column's cells, which are already rounded. @param {Column} column */
export function formatter({ heading, numeric, decimals }) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const numbers = new Intl.NumberFormat("en", { ...digits, useGrouping: heading !== "id" });
  return (/** @type {any} */ cell) => (cell === null ? "" : numeric ? numbers.format(cell) : String(cell));
}

export class Table {
  /** @type {TableData} */
  data = { columns: [], keys: [], swatches: [] };
  /** The rows that are listed, in order. @type {number[]} */
  rows = [];
  /** Whether a row passes the filter. @type {Test} */
  passes = () => true;
  /** Limits the list without being a filter, as to one picture. @type {Test} */
  scope = () => true;
  /** @type {(row: number, source: Element, event: MouseEvent | KeyboardEvent) => void} */
  onPick = () => {};
  onFilter = () => {};
  /** @type {Set<string | number>} */
  #selected = new Set();
  /** @type {number[]} */
  #order = [];
  #sorted = { heading: "", sign: 1 };
  #first = -1;

  filter = element("input", {
    type: "search",
    ariaLabel: "Filter rows",
    placeholder: "Filter: words, or area > 100",
    oninput: () => this.refilter(),
  });
  #count = element("output");
  tools = element("div", { className: "tools" }, this.filter, this.#count);
  #remark = element("p", { className: "remark", role: "status" });
  #head = element("thead");
  #body = element("tbody");
  #scroller = element(
    "div",
    { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Table. Arrow keys select a row." },
    element("table", {}, this.#head, this.#body),
  );

  /** @param {HTMLElement} root @param {number} firstWidth The most room for the first column. */
  constructor(root, firstWidth = 640) {
    this.firstWidth = firstWidth;
    root.append(this.tools, this.#remark, this.#scroller);
    this.#scroller.onscroll = () => this.#paint();
    this.#scroller.onkeydown = (event) => this.#step(event);
  }

  /** Show these rows, with the present filter and order. @param {TableData} data */
  show(data) {
    this.data = data;
    this.#head.replaceChildren(element("tr", {}, ...data.columns.map((column) => this.#heading(column))));
    this.#sort();
    this.refilter(false);
  }

  refilter(toTop = true) {
    this.passes = () => true;
    this.#remark.textContent = "";
    try {
      if (this.filter.value.trim()) {
        const { test, remark } = parseFilter(this.filter.value, this.data.columns);
        const passed = Uint8Array.from(this.#order, (_, row) => Number(test(row)));
        this.passes = (row) => passed[row] === 1;
        this.#remark.textContent = remark;
      }
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      this.#remark.textContent = `Not filtered. ${error.message}`;
    }
    this.relist(toTop);
    this.onFilter();
  }

  relist(toTop = true) {
    this.rows = this.#order.filter((row) => this.passes(row) && this.scope(row));
    const some = this.rows.length < this.#order.length ? `${this.rows.length.toLocaleString("en")} of ` : "";
    this.#count.textContent = some + counted(this.#order.length, "row");
    if (toTop) this.#scroller.scrollTop = 0;
    this.#paint(true);
  }

  /** Mark the rows with these keys, and scroll to the first. @param {Set<string | number>} keys */
  mark(keys) {
    this.#selected = keys;
    const top = this.#place() * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.#scroller;
    if (top >= 0 && keys.size === 1 && (top < scrollTop || top > scrollTop + clientHeight - 2 * ROW_HEIGHT)) {
      this.#scroller.scrollTop = top - clientHeight / 2 + ROW_HEIGHT;
    }
    this.#paint(true);
  }

  /** @param {Column} column */
  #heading(column) {
    const ruler = contextOf(element("canvas"));
    ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;
    const size = (/** @type {any} */ cell) => (column.numeric ? Math.abs(cell) : cell.length);
    const longest = column.cells.reduce((a, b) => (size(b) > size(a) ? b : a), column.numeric ? null : "");
    const coloured = this.data.swatches.some(([text]) => !column.numeric && column.cells.includes(text));
    const width = Math.max(
      ruler.measureText(column.heading).width + 8,
      ruler.measureText(formatter(column)(longest)).width + (coloured ? 16 : 0),
    );
    const onclick = () => {
      const { heading, sign } = this.#sorted;
      this.#sorted = { heading: column.heading, sign: heading === column.heading ? -sign : 1 };
      this.#sort();
      this.relist();
    };
    const style = `width:${Math.min(width, column === this.data.columns[0] ? this.firstWidth : 640) + 22}px`;
    const button = element("button", { onclick }, column.heading);
    return element("th", { className: column.numeric ? "number" : "", scope: "col", style }, button);
  }

  #sort() {
    const { columns } = this.data;
    const { heading, sign } = this.#sorted;
    const place = columns.findIndex((column) => column.heading === heading);
    this.#head.querySelectorAll("th").forEach((node, at) => {
      node.ariaSort = at !== place ? null : sign > 0 ? "ascending" : "descending";
    });
    this.#order = [...(columns[0]?.cells.keys() ?? [])];
    if (place < 0) return;
    const { cells, numeric } = columns[place];
    /** @type {(a: any, b: any) => number} */
    const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const empty = (/** @type {number} */ row) => Number(cells[row] === null || cells[row] === "");
    this.#order.sort((a, b) => empty(a) - empty(b) || sign * compare(cells[a], cells[b]));
  }

  #paint(changed = false) {
    const top = Math.min(this.#scroller.scrollTop / ROW_HEIGHT, this.rows.length);
    const first = Math.max(0, 10 * Math.floor(top / 10) - 10);
    if (first === this.#first && !changed) return;
    this.#first = first;
    const [formats, colours] = [this.data.columns.map(formatter), new Map(this.data.swatches)];
    const rows = this.rows.slice(first, first + ROWS_IN_PAGE).map((row) => this.#row(row, formats, colours));
    const spacer = (/** @type {number} */ count) =>
      element("tr", { ariaHidden: "true", style: `height:${count * ROW_HEIGHT}px` });
    this.#body.replaceChildren(spacer(first), ...rows, spacer(this.rows.length - first - rows.length));
  }

  /** @param {number} row @param {((cell: any) => string)[]} formats @param {Map<string, string>} colours */
  #row(row, formats, colours) {
    const key = this.data.keys[row];
    const node = element("tr", { className: this.#selected.has(key) ? "selected" : "" });
    if (key) {
      node.dataset.key = String(key);
      node.onclick = (event) => this.onPick(row, this.#body, event);
    }
    this.data.columns.forEach(({ cells, numeric }, at) => {
      const cell = element(
        "td",
        numeric ? { className: "number" } : { title: cells[row] },
        formats[at](cells[row]),
      );
      const colour = colours.get(cells[row]);
      if (colour) cell.prepend(swatch(colour));
      node.append(cell);
    });
    return node;
  }

  /** @param {KeyboardEvent} event */
  #step(event) {
    const move = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : NaN;
    const row = this.rows[this.#place() + move];
    if (!this.data.keys[row]) return;
    event.preventDefault();
    this.onPick(row, this.#scroller, event);
  }

  #place() {
    return this.#selected.size ? this.rows.findIndex((row) => this.#selected.has(this.data.keys[row])) : -1;
  }
}
