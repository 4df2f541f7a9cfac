// Setting the scale by hand.

import { find } from "../../report/static/dom.js";
import { ask } from "./dialogs.js";
import { change, on, store } from "./store.js";
import { editPicture } from "./sync.js";

const QUESTIONS = {
  line: "How long is this line in reality?",
  object:
    "How large is this object? Give its diameter if it is round, or else its length. It will not be counted.",
  pixel: "How wide is one pixel?",
};

/** @param {keyof typeof QUESTIONS} kind @param {object} measured What the user pointed at. @param {number[]} [keys] */
export async function askScale(kind, measured, keys) {
  const dialog = find("#scale-dialog", HTMLDialogElement);
  find("p", HTMLElement, dialog).textContent = QUESTIONS[kind];
  const { answer, form } = await ask(dialog);
  if (answer !== "ok") return;
  const length = `${String(form.get("length")).replace(",", ".")}${form.get("unit")}`;
  await editPicture("scale", { ...measured, length, everywhere: form.has("everywhere") }, keys);
  change("tool", { tool: "select" });
}

export function startScale() {
  const clear = find("#clear-scale", HTMLButtonElement);
  clear.onclick = () => editPicture("clear scale");
  find("#type-scale", HTMLElement).onclick = () => askScale("pixel", {});
  on(["scene"], () => {
    clear.disabled = !store.scene?.header.scaleByHand;
  });
}
