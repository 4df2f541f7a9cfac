// The counts of the picture in view, the classes, and the slider for more or fewer.

import { counted, element, find, swatch } from "../../report/static/dom.js";
import { chosenRows, editChosen } from "./chosen.js";
import { ask } from "./dialogs.js";
import { setFilter } from "./listing.js";
import { RED } from "./scene.js";
import { change, on, store } from "./store.js";
import { editJob, editPicture } from "./sync.js";

const slider = find("#more", HTMLInputElement);
const ownNames = () => store.job.classes.filter(({ own }) => own).map(({ name }) => name);
let shownRows = "";

/** Put the selected objects in a class or, if there are none, the next ones. @param {number} place */
export function chooseClass(place) {
  const name = ownNames()[place];
  if (name && chosenRows().length) editChosen("rename", { name });
  else if (name) change("tool", { className: name });
}

/** Move the slider by so many steps. @param {number} steps */
export function findMore(steps) {
  slider.stepUp(steps);
  editJob("min score", { value: Number((1 - slider.valueAsNumber).toFixed(2)) });
}

/** @param {string} [old] The class to rename; without it, one is added. */
async function askName(old) {
  const dialog = find("#name-dialog", HTMLDialogElement);
  find("h2", HTMLElement, dialog).textContent = old ? "Rename the class" : "Add a class";
  find("input", HTMLInputElement, dialog).value = old ?? "";
  find("[value=remove]", HTMLElement, dialog).hidden = !old || ownNames().length < 2;
  const { answer, form } = await ask(dialog);
  const name = String(form.get("text")).trim().replace(/\s+/g, " ");
  if (answer === "remove") await editJob("remove class", { name: old });
  if (answer !== "ok") return;
  await editJob(old ? "rename class" : "add class", { old, name });
  if (ownNames().includes(name)) change("tool", { className: name, tool: old ? store.tool : "example" });
}

function showClasses() {
  const { scene, job, pictures } = store;
  if (!ownNames().includes(store.className)) store.className = ownNames()[0];
  const counts = new Map();
  for (const name of scene?.names ?? []) counts.set(name, (counts.get(name) ?? 0) + 1);
  const rows = JSON.stringify([job.classes, [...counts], store.className, pictures.length]);
  if (rows === shownRows) return;
  shownRows = rows;
  const items = job.classes.map(({ name, colour, total, own }, place) => {
    const choose = element(
      "button",
      { ariaPressed: String(name === store.className), disabled: !own, onclick: () => chooseClass(place) },
      swatch(colour),
      element("span", {}, name),
      element("b", {}, (counts.get(name) ?? 0).toLocaleString("en")),
      pictures.length > 1 ? element("small", {}, `${total.toLocaleString("en")} in all`) : "",
    );
    choose.title = own ? `Your next examples go in this class${place < 9 ? ` (${place + 1})` : ""}` : "";
    const rename = { className: "plain", title: "Rename", ariaLabel: `Rename ${name}`, disabled: !own };
    return element("li", {}, choose, element("button", { ...rename, onclick: () => askName(name) }, "✎"));
  });
  find("#classes", HTMLElement).replaceChildren(...items);
}

function showTotals() {
  const { scene, pictures, index } = store;
  const isKnown = scene && pictures[index].count !== null;
  find("#count", HTMLElement).textContent = isKnown ? counted(scene.count, "object") : "…";
  const scale = scene?.header.scale
    ? `A pixel is ${scene.header.scale}.`
    : "No scale yet, so sizes are in pixels.";
  const size = pictures[index]?.size ? `Median length ${pictures[index].size}. ` : "";
  find("#sizes", HTMLElement).textContent = isKnown ? size + scale : "";
  const odd = find("#odd-ones", HTMLElement);
  odd.hidden = !scene?.odd.size;
  if (scene && odd.textContent !== `${scene.odd.size} odd`)
    odd.replaceChildren(swatch(RED), `${scene.odd.size} odd`);
  const complete = find("#complete", HTMLInputElement);
  complete.disabled = !isKnown;
  if (!store.pending) complete.checked = Boolean(scene?.header.complete);
  if (!store.pending && !slider.matches(":active")) slider.valueAsNumber = 1 - store.job.minScore;
}

export function startClasses() {
  const complete = find("#complete", HTMLInputElement);
  complete.onchange = () => editPicture("complete", { complete: complete.checked, teach: false });
  slider.onchange = () => findMore(0);
  find("#add-class", HTMLElement).onclick = () => askName();
  find("#odd-ones", HTMLElement).onclick = () => setFilter("odd");
  on(["job", "scene", "tool"], showClasses);
  on(["job", "scene", "busy"], showTotals);
}
