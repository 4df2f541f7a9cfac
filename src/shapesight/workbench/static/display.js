// The channel and the contrast in which the picture is shown.

import { find } from "../../report/static/dom.js";
import { change, on, store } from "./store.js";

export function startDisplay() {
  const form = find("#display", HTMLFormElement);
  const opener = find("#open-display", HTMLButtonElement);
  const channel = find("select", HTMLSelectElement, form);
  const [black, white] = form.querySelectorAll("input");
  const apply = () => {
    const top = Math.max(white.valueAsNumber, black.valueAsNumber + 0.01);
    change("display", { display: { channel: channel.value, black: black.value, white: String(top) } });
  };
  opener.onclick = () => {
    form.hidden = !form.hidden;
    opener.ariaPressed = String(!form.hidden);
  };
  form.oninput = apply;
  form.onreset = () => setTimeout(apply); // The fields are reset only after this event.
  let listed = "";
  on(["scene"], () => {
    const names = store.scene?.header.channels;
    if (!names || String(names) === listed) return;
    listed = String(names);
    channel.replaceChildren(new Option("All", ""), ...names.map((name, at) => new Option(name, String(at))));
    channel.parentElement?.toggleAttribute("hidden", names.length < 2);
    apply();
  });
}
