// What surrounds the work: the header, the notes, the tabs, and what the picture in view is waiting for.

import { element, find } from "../../report/static/dom.js";
import { change, on, store } from "./store.js";
import { editJob } from "./sync.js";

/** @param {string} selector @param {string} text It is hidden without one. */
function say(selector, text) {
  Object.assign(find(selector, HTMLElement), { textContent: text, hidden: !text });
}

function showHeader() {
  const { job, pictures, pending } = store;
  document.title = job.title ? `${job.title} · shapesight` : "shapesight";
  say("#title", job.title);
  say("#saved", pending ? "Saving…" : job.undo || job.redo ? "All edits saved" : "");
  find("#saved", HTMLElement).title = `In ${job.output}`;
  find("#leave-demo", HTMLElement).hidden = !job.demo;
  find("#welcome", HTMLElement).hidden = pictures.length > 0;
  for (const node of document.querySelectorAll("main, .working"))
    node.toggleAttribute("hidden", !pictures.length);
  Object.assign(find("#undo", HTMLElement), { disabled: !job.undo, title: `Undo: ${job.undo} (Ctrl+Z)` });
  Object.assign(find("#redo", HTMLElement), { disabled: !job.redo, title: `Redo: ${job.redo} (Ctrl+Y)` });
}

function showStatus() {
  const { job, scene, pending } = store;
  const picture = store.pictures[store.index];
  if (!picture) return;
  const isWaiting = picture.epoch !== job.epoch || pending > 0 || !scene;
  const doing =
    picture.count === null ? "Finding the objects…" : picture.epoch !== job.epoch ? "Updating…" : "Working…";
  say("#busy", isWaiting && !picture.error ? doing : "");
  find("#busy", HTMLElement).classList.toggle(
    "first",
    store.pictures.every(({ count }) => count === null),
  );
  say("#failure", picture.error);
  const notes = [...job.notes.slice(0, 3), scene?.header.remark ?? ""].filter(Boolean);
  if (job.notes.length > 3) notes.push(`The same holds for ${job.notes.length - 3} more.`);
  find("#notes", HTMLElement).replaceChildren(...notes.map((text) => element("p", {}, text)));
}

export function startFrame() {
  for (const action of ["undo", "redo"]) find(`#${action}`, HTMLElement).onclick = () => editJob(action);
  const tabs = [...find("#tabs", HTMLElement).querySelectorAll("button")];
  const panelOf = (/** @type {Element} */ tab) => String(tab.getAttribute("aria-controls"));
  for (const tab of tabs) tab.onclick = () => change("tab", { tab: panelOf(tab) });
  on(["tab"], () => {
    for (const tab of tabs) {
      tab.ariaSelected = String(panelOf(tab) === store.tab);
      find(`#${panelOf(tab)}`, HTMLElement).hidden = panelOf(tab) !== store.tab;
    }
  });
  on(["job", "busy"], showHeader);
  on(["job", "busy", "scene"], showStatus);
}
