// The table and the gallery of the picture's objects, and the filter that all views follow.

import { element, find } from "../../report/static/dom.js";
import { Table } from "../../report/static/table.js";
import { approach } from "./stage.js";
import { change, on, selectRow, store } from "./store.js";
import { chip } from "./tiles.js";

const CARDS_A_PAGE = 48;

const table = new Table(find("#table", HTMLElement));
const gallery = find("#gallery", HTMLElement);
let cardCount = CARDS_A_PAGE;

/** @param {string} text */
export function setFilter(text) {
  table.filter.value = text;
  table.refilter();
}

/** @param {number} row @param {MouseEvent | KeyboardEvent} event */
function pick(row, event) {
  const toggle = event.shiftKey || event.ctrlKey || event.metaKey;
  selectRow(row, toggle);
  if (!toggle) approach(row);
}

function showTable() {
  const { scene, job } = store;
  const swatches = job.classes.map(({ name, colour }) => /** @type {[string, string]} */ ([name, colour]));
  table.show({ columns: [], keys: [], ...scene?.header.table, swatches });
}

function showGallery() {
  const { scene } = store;
  if (store.tab !== "gallery" || !scene) return gallery.replaceChildren();
  const lengths = scene.column("length").cells;
  const cards = table.rows.slice(0, cardCount).map((row) => {
    const size = element("small", {}, scene.written("length", lengths[row]));
    const properties = { className: "card", value: String(scene.keys[row]), title: scene.tip(row) };
    return element(
      "button",
      { ...properties, onclick: (event) => pick(row, event) },
      chip(scene, row, 80, 1.3),
      size,
    );
  });
  const onclick = () => {
    cardCount += 2 * CARDS_A_PAGE;
    showGallery();
  };
  gallery.replaceChildren(
    ...cards,
    element("button", { onclick, hidden: table.rows.length <= cardCount }, "Show more"),
  );
  markCards();
}

function markCards() {
  for (const card of gallery.querySelectorAll("button.card")) {
    card.classList.toggle("selected", store.selection.has(Number(card.getAttribute("value"))));
  }
}

export function startListing() {
  const notice = find("#filtered", HTMLElement);
  find("button", HTMLElement, notice).onclick = () => setFilter("");
  table.onPick = (row, _, event) => pick(row, event);
  table.onFilter = () => {
    const [some, all] = [table.rows.length, store.scene?.count ?? 0];
    notice.hidden = some === all;
    find("span", HTMLElement, notice).textContent =
      `Showing ${some.toLocaleString("en")} of ${all.toLocaleString("en")}`;
    change("filter", { passes: table.passes, listed: table.rows });
  };
  on(["picture"], () => {
    cardCount = CARDS_A_PAGE;
  });
  on(["scene"], showTable);
  on(["filter", "tab", "display"], showGallery);
  on(["selection", "tab"], () => {
    table.mark(store.selection);
    markCards();
  });
}
