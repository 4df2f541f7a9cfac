// Starts a report: its viewers and tables, the links between them, and the list of sections.

import { Album } from "./album.js";
import { element, find } from "./dom.js";
import { onSelection, select, selectTarget } from "./selection.js";
import { Table } from "./table.js";

/** The outlines follow the filter of the table beside them. @param {Table} table @param {Album} album */
function followFilter(table, album) {
  table.onFilter = () =>
    album.hide(new Set(table.data.keys.filter((key, row) => key && !table.passes(row)).map(String)));
}

/** The table lists only the picture in view, until it is asked for all. @param {Table} table @param {Album} album */
function followPicture(table, album) {
  const all = element(
    "button",
    { ariaPressed: "false", title: "List the rows of every picture" },
    "All pictures",
  );
  all.onclick = () => {
    all.ariaPressed = String(all.ariaPressed === "false");
    table.relist();
  };
  table.tools.append(all);
  const homes = table.data.keys.map((key) => album.homes.get(String(key)));
  let shown = album.chooser.selectedIndex;
  table.scope = (row) => all.ariaPressed === "true" || homes[row] === shown;
  album.onTurn = () => {
    shown = album.chooser.selectedIndex;
    table.relist(all.ariaPressed === "false");
  };
  table.relist();
}

/** @type {Map<Element | null, Album>} */
const albums = new Map();
for (const root of document.querySelectorAll("div.viewer")) {
  const album = new Album(/** @type {HTMLElement} */ (root));
  albums.set(Object.assign(root, { album }), album);
}

for (const root of document.querySelectorAll("div.table")) {
  const album = albums.get(root.previousElementSibling);
  // Beside a picture, long file names must not push the numbers out of sight.
  const table = new Table(/** @type {HTMLElement} */ (root), album && 160);
  table.show(JSON.parse(find("script", HTMLScriptElement, root).text));
  table.onPick = (row, source) => select(String(table.data.keys[row]), source);
  onSelection((key) => table.mark(new Set(key ? [key] : [])));
  if (album?.drawings.length) followFilter(table, album);
  if (album && album.drawings.length > 1 && root.hasAttribute("data-follow")) followPicture(table, album);
}

document.addEventListener("click", selectTarget);
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") selectTarget(event);
  if (event.key === "Escape") select(null, document.body);
});

document.querySelectorAll("section > h2").forEach((heading, place) => {
  const section = /** @type {HTMLElement} */ (heading.parentElement);
  section.id ||= `section-${place + 1}`;
  find("nav", HTMLElement).append(
    element("a", { href: `#${section.id}` }, heading.firstChild?.textContent ?? ""),
  );
});
