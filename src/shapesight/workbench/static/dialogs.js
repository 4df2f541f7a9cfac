// Asking the user something in a dialog.

import { find } from "../../report/static/dom.js";

/**
 * Show a dialog, and wait until it is closed.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<{ answer: string, form: FormData }>} The value of the button that closed it, and its fields.
 */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  dialog.querySelector("input")?.select();
  return new Promise((resolve) => {
    dialog.onclose = () =>
      resolve({ answer: dialog.returnValue, form: new FormData(find("form", HTMLFormElement, dialog)) });
  });
}
