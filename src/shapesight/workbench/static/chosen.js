// The bar of things to do with the selected objects.

import { find } from "../../report/static/dom.js";
import { on, rowsOf, selectRow, store } from "./store.js";
import { editPicture } from "./sync.js";

/** The selected rows, without a doubt that the queue is asking about. */
export function chosenRows() {
  return rowsOf(store.selection).filter((row) => row < (store.scene?.count ?? 0));
}

const areOdd = () => chosenRows().every((row) => store.scene?.odd.has(row));

/** Edit the selected objects, if there are any. @param {string} action @param {object} details */
export function editChosen(action, details = {}) {
  if (!chosenRows().length) return;
  editPicture(action, { odd: !areOdd(), ...details }, store.selection);
  selectRow(undefined);
}

export function startChosen() {
  const bar = find("#chosen", HTMLElement);
  const classes = find("select", HTMLSelectElement, bar);
  for (const button of bar.querySelectorAll("button"))
    button.onclick = () => editChosen(String(button.dataset.edit));
  classes.onchange = () => editChosen("rename", { name: classes.value });
  on(["selection", "scene"], () => {
    const rows = chosenRows();
    const names = store.job.classes.filter(({ own }) => own).map(({ name }) => name);
    bar.hidden = !rows.length;
    find("b", HTMLElement, bar).textContent = `${rows.length.toLocaleString("en")} selected`;
    find("[data-edit=merge]", HTMLElement, bar).hidden = rows.length < 2;
    find("[data-edit=odd]", HTMLElement, bar).textContent = areOdd() ? "Not odd" : "Odd";
    classes.hidden = names.length < 2;
    classes.replaceChildren(
      Object.assign(new Option("Class…"), { hidden: true }),
      ...names.map((name) => new Option(name, name)),
    );
  });
}
