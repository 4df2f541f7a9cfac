// The spread of one measure. A drag across its bars filters the table, the gallery and the outlines.

import { element, find } from "../../report/static/dom.js";
import { setFilter } from "./listing.js";
import { colourOf, on, rowsOf, store } from "./store.js";

const BARS = 24;
const MEASURES = ["length", "width", "diameter", "area", "circularity", "score"];

const chooser = element("select", { ariaLabel: "Measure" }, ...MEASURES.map((name) => new Option(name)));
const bars = element("div", { className: "bars" });
const axis = element("div", { className: "axis" });
const remark = element("small");
/** The values at which the bars start, and the last one ends. @type {number[]} */
let edges = [];

function showHistogram() {
  const { scene } = store;
  if (store.tab !== "histogram") return;
  const { cells, decimals } = scene?.column(chooser.value) ?? { cells: [], decimals: 0 };
  const values = Float64Array.from(cells.filter((cell) => cell !== null)).sort();
  const written = (/** @type {number} */ value) => scene?.written(chooser.value, value) ?? "";
  // Bars are a whole number of the column's last digit wide, so that the filter's limits are exact.
  const digit = 10 ** -decimals;
  const width = digit * Math.ceil(((values[values.length - 1] - values[0]) / digit + 1) / BARS);
  edges = values.length
    ? Array.from({ length: BARS + 1 }, (_, at) => Number((values[0] + at * width).toFixed(decimals)))
    : [];
  const barOf = (/** @type {number} */ row) =>
    cells[row] === null ? -1 : edges.findLastIndex((edge) => edge <= cells[row]);

  const stacks = edges.slice(1).map(() => new Map());
  scene?.names.forEach((name, row) => {
    const [stack, colour] = [stacks[barOf(row)], store.passes(row) ? colourOf(name) : "var(--line)"];
    stack?.set(colour, (stack.get(colour) ?? 0) + 1);
  });
  const totals = stacks.map((stack) => [...stack.values()].reduce((a, b) => a + b, 0));
  const [tallest, chosen] = [Math.max(...totals), new Set(rowsOf(store.selection).map(barOf))];
  bars.replaceChildren(
    ...stacks.map((stack, at) => {
      const parts = [...stack]
        .sort()
        .map(([colour, count]) =>
          element("i", { style: `background:${colour};height:${(100 * count) / tallest}%` }),
        );
      const title = `${written(edges[at])} to ${written(edges[at + 1])}: ${totals[at].toLocaleString("en")}`;
      return element("div", { title, className: chosen.has(at) ? "selected" : "" }, ...parts);
    }),
  );
  axis.replaceChildren(
    ...edges.filter((_, at) => at % (BARS / 2) === 0).map((edge) => element("small", {}, written(edge))),
  );
  remark.textContent = values.length
    ? "Drag across the bars to see only those objects."
    : "There is nothing to measure yet.";
}

/** @param {PointerEvent} event */
function barAt({ clientX }) {
  const { left, width } = bars.getBoundingClientRect();
  return Math.max(0, Math.min(BARS - 1, Math.floor(((clientX - left) / width) * BARS)));
}

export function startHistogram() {
  find("#histogram", HTMLElement).append(chooser, bars, axis, remark);
  chooser.onchange = showHistogram;
  bars.onpointerdown = (down) => {
    if (!edges.length) return;
    let last = -1;
    bars.setPointerCapture(down.pointerId);
    const filterTo = (/** @type {PointerEvent} */ event) => {
      if (barAt(event) === last) return;
      last = barAt(event);
      setFilter(
        `${edges[Math.min(barAt(down), last)]} <= ${chooser.value} < ${edges[Math.max(barAt(down), last) + 1]}`,
      );
    };
    bars.onpointermove = filterTo;
    filterTo(down);
  };
  bars.onlostpointercapture = () => {
    bars.onpointermove = null;
  };
  on(["filter", "selection", "tab"], showHistogram);
}
