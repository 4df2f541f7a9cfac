// A table that sorts and filters. Only the rows in view are in the page. `Table.to_json` writes its data.

const ROW_HEIGHT = 30; // As in the stylesheet.
const ROWS_IN_PAGE = 80;
const COMPARISON = /([^\s<>=]+)\s*(<=|>=|<|>|=)\s*(\S+)/g;
const RELATIONS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, "=": (a, b) => a === b, ">=": (a, b) => a >= b, ">": (a, b) => a > b,
};

class Table {
  constructor(root) {
    const { columns, keys, swatches } = JSON.parse(root.querySelector("script").textContent);
    Object.assign(this, { root, columns, keys, swatches: new Map(swatches) });
    this.scroller = root.querySelector(".scroll");
    this.filter = root.querySelector("input");
    this.ruler = element("canvas").getContext("2d");
    this.ruler.font = `600 13px ${getComputedStyle(root).fontFamily}`;
    this.order = [...(columns[0]?.cells.keys() ?? [])];
    root.querySelector("thead").append(element("tr", {}, ...columns.map((column) => this.heading(column))));
    this.filter.oninput = () => this.refresh();
    this.scroller.onscroll = () => this.paint();
    this.scroller.onkeydown = (event) => this.step(event);
    onSelection((key) => this.reveal(key));
    this.refresh();
  }

  heading(column) {
    const digits = { minimumFractionDigits: column.decimals, maximumFractionDigits: column.decimals };
    const numbers = new Intl.NumberFormat("en", { ...digits, useGrouping: "min2" });
    column.text = (cell) => (cell === null ? "" : column.numeric ? numbers.format(cell) : cell);
    const longest = column.cells.reduce((a, b) => (column.numeric ? Math.abs(b) > Math.abs(a) : b.length > a.length) ? b : a, "");
    const swatch = column.cells.some((cell) => this.swatches.has(cell)) ? 16 : 0;
    const width = Math.max(this.ruler.measureText(column.heading).width + 8, this.ruler.measureText(column.text(longest)).width + swatch);
    const button = element("button", { onclick: () => this.sort(column) }, column.heading);
    column.node = element("th", { className: column.numeric ? "number" : "", scope: "col" }, button);
    // Beside a picture, long file names must not push the numbers out of sight.
    const widest = this.root.closest(".split") && column === this.columns[0] ? 160 : 640;
    column.node.style.width = `${Math.min(width, widest) + 22}px`;
    return column.node;
  }

  sort({ node, cells, numeric }) {
    const sign = node.ariaSort === "ascending" ? -1 : 1;
    const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const empty = (row) => cells[row] === null || cells[row] === "";
    for (const column of this.columns) column.node.ariaSort = null;
    node.ariaSort = sign > 0 ? "ascending" : "descending";
    this.order.sort((a, b) => empty(a) - empty(b) || sign * compare(cells[a], cells[b]));
    this.refresh();
  }

  /** A test for each comparison in the filter, such as `area > 100`, and for each other word. */
  tests() {
    const tests = [];
    const words = this.filter.value.toLowerCase().replace(COMPARISON, (whole, name, relation, value) => {
      const column = this.columns.find(({ heading }) => heading.toLowerCase().split(" ")[0] === name);
      if (!column) return whole;
      const holds = (cell) => (column.numeric ? RELATIONS[relation](cell, +value) : RELATIONS[relation](cell.toLowerCase(), value));
      tests.push((row) => column.cells[row] !== null && holds(column.cells[row]));
      return "";
    });
    for (const word of words.match(/\S+/g) ?? []) {
      const holds = (cell, numeric) => (numeric ? cell === +word : cell.toLowerCase().includes(word));
      tests.push((row) => this.columns.some(({ cells, numeric }) => holds(cells[row], numeric)));
    }
    return tests;
  }

  refresh() {
    const tests = this.tests();
    this.rows = this.order.filter((row) => tests.every((test) => test(row)));
    const [shown, all] = [this.rows.length, this.order.length].map((count) => count.toLocaleString("en"));
    this.root.querySelector("output").textContent = `${tests.length ? `${shown} of ` : ""}${all} ${all === "1" ? "row" : "rows"}`;
    this.scroller.scrollTop = 0;
    this.first = -1;
    this.paint();
  }

  paint() {
    const first = Math.max(0, 10 * Math.floor(this.scroller.scrollTop / ROW_HEIGHT / 10) - 10);
    if (first === this.first) return;
    this.first = first;
    const rows = this.rows.slice(first, first + ROWS_IN_PAGE).map((row) => this.row(row));
    const spacer = (count) => element("tr", { ariaHidden: true, style: `height:${count * ROW_HEIGHT}px` });
    this.root.querySelector("tbody").replaceChildren(spacer(first), ...rows, spacer(this.rows.length - first - rows.length));
  }

  row(row) {
    const node = element("tr", { className: this.key && this.keys[row] === this.key ? "selected" : "" });
    if (this.keys[row]) node.dataset.key = this.keys[row];
    for (const { cells, numeric, text } of this.columns) {
      const cell = element("td", numeric ? { className: "number" } : { title: cells[row] }, text(cells[row]));
      const colour = this.swatches.get(cells[row]);
      if (colour) cell.prepend(element("i", { className: "swatch", style: `background:${colour}` }));
      node.append(cell);
    }
    return node;
  }

  step(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const row = this.rows[this.place() + move];
    if (!this.keys[row]) return;
    event.preventDefault();
    select(this.keys[row], this.scroller);
  }

  place() {
    return this.key ? this.rows.findIndex((row) => this.keys[row] === this.key) : -1;
  }

  reveal(key) {
    this.key = key;
    const top = this.place() * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;
    if (top >= 0 && (top < scrollTop || top > scrollTop + clientHeight - 2 * ROW_HEIGHT)) {
      this.scroller.scrollTop = top - clientHeight / 2 + ROW_HEIGHT;
    }
  }
}

for (const root of document.querySelectorAll(".table")) new Table(root);
