// Applying the job to all pictures, and the results.

import { counted, element, find } from "../../report/static/dom.js";
import { address, post } from "./api.js";
import { on, store } from "./store.js";
import { enqueue } from "./sync.js";

/** @import { Finishing } from "./types.js" */

/** What each result is, in the order in which they are offered. */
const RESULTS = new Map([
  ["report.html", "The report, to read or to mail"],
  ["results.xlsx", "All tables in one workbook"],
  ["summary.csv", "Counts and sizes for each picture and class"],
  ["objects.csv", "A row for each object"],
  ["images.csv", "A row for each picture"],
  ["distribution.csv", "Cumulative size curves"],
  ["objects.coco.json", "Outlines for other tools"],
  ["labels", "A label image for each picture"],
  ["taught.model", "A model that finds the same in new pictures"],
  ["marks.json", "Your examples"],
  ["edits.jsonl", "Your edits"],
]);

const dialog = find("#finish", HTMLDialogElement);
let shown = "";

/** @param {Finishing} finishing */
function showResults({ files, totals, command }) {
  const summary = `${counted(totals.objects, "object")} in ${counted(totals.pictures, "picture")}.`;
  find("[data-step=done] p", HTMLElement, dialog).textContent =
    `${summary} These files are in ${store.job.output}`;
  const items = [...RESULTS]
    .filter(([name]) => files.includes(name))
    .map(([name, meaning]) => {
      const href = address(`results/${encodeURIComponent(name)}`);
      const link = element(
        "a",
        name.endsWith(".html") ? { href, target: "_blank" } : { href, download: "" },
        name,
      );
      return element("li", {}, link, element("small", {}, meaning));
    });
  find("#results", HTMLElement).replaceChildren(...items);
  find("#command", HTMLElement).textContent = command;
}

function showFinish() {
  const { finishing, examples } = store.job;
  const state = JSON.stringify([finishing, examples, store.pictures.length]);
  if (state === shown) return;
  shown = state;
  const isFresh = finishing?.status === "done" && !finishing.outdated;
  const step = finishing?.status === "running" ? "running" : isFresh ? "done" : "choose";
  for (const node of dialog.querySelectorAll("[data-step]"))
    node.toggleAttribute("hidden", node.getAttribute("data-step") !== step);
  find("h2", HTMLElement, dialog).textContent = step === "done" ? "Your results" : "Apply to all pictures";
  const taught = examples ? ` with your ${counted(examples, "example")}` : "";
  find("[data-step=choose] p", HTMLElement, dialog).textContent =
    `${counted(store.pictures.length, "picture")} will be measured${taught}. Your corrections, and the pictures that you have looked at since the last one, are kept exactly as you saw them.`;
  Object.assign(find("#start", HTMLElement), {
    hidden: step === "running",
    textContent: isFresh ? "Run again" : "Start",
    className: isFresh ? "" : "primary",
  });
  find("#cancel", HTMLElement).hidden = step !== "running";
  const remarks =
    finishing && !finishing.outdated ? [finishing.message, ...finishing.remarks].filter(Boolean) : [];
  find("#remarks", HTMLElement).replaceChildren(
    ...remarks.map((text) => element("p", { className: "note" }, text)),
  );
  if (!finishing) return;
  const bar = find("progress", HTMLProgressElement, dialog);
  if (finishing.share === null) bar.removeAttribute("value");
  else bar.value = finishing.share;
  find("[data-step=running] p", HTMLElement, dialog).textContent = `${finishing.label}…`;
  if (step === "done") showResults(finishing);
}

export function startFinish() {
  const form = find("form", HTMLFormElement, dialog);
  const copy = find("#copy", HTMLElement);
  find("#open-finish", HTMLElement).onclick = () => {
    copy.textContent = "Copy";
    dialog.showModal();
  };
  find("#start", HTMLElement).onclick = () =>
    enqueue(() => post("finish", { formats: new FormData(form).getAll("format") }));
  find("#cancel", HTMLElement).onclick = () => enqueue(() => post("finish", { cancel: true }));
  copy.onclick = async () => {
    await navigator.clipboard.writeText(store.job.finishing?.command ?? "");
    copy.textContent = "Copied";
  };
  on(["job"], showFinish);
}
