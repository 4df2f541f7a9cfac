// The list of pictures, with their counts and sizes as they are done. Only those in view are in the page.

import { counted, element, find } from "../../report/static/dom.js";
import { address } from "./api.js";
import { on, picturesInOrder, store } from "./store.js";
import { openPicture } from "./sync.js";

/** @import { PictureState } from "./types.js" */

const HEIGHT = 60; // As in the stylesheet.
const IN_PAGE = 40;

/** Buttons are kept, so that a click is not lost to a change from the server. @type {Map<number, HTMLButtonElement>} */
let buttons = new Map();
const list = find("#pictures", HTMLElement);
const rows = list.appendChild(element("div"));

/** @param {PictureState} picture */
function buttonFor({ index, title, page, error, count, size, thumbnail, complete, epoch }) {
  const parts = [element("img", { alt: "" }), element("b"), element("small")];
  const button = buttons.get(index) ?? element("button", { onclick: () => openPicture(index) }, ...parts);
  const image = find("img", HTMLImageElement, button);
  const source = thumbnail && address(`pictures/${index}/thumbnail`, { file: thumbnail });
  if (source && image.getAttribute("src") !== source) image.src = source;
  const texts = {
    b: page ? `${title}, page ${page}` : title,
    small: error
      ? "Failed"
      : count === null
        ? "Waiting"
        : [counted(count, "object"), size].filter(Boolean).join(" · "),
  };
  for (const [tag, text] of Object.entries(texts)) {
    const node = find(tag, HTMLElement, button);
    if (node.textContent !== text) node.textContent = text;
  }
  button.title = error || texts.b;
  button.ariaCurrent = String(index === store.index);
  button.className = error ? "failed" : complete ? "complete" : epoch === store.job.epoch ? "" : "stale";
  return button;
}

function showList() {
  const pictures = picturesInOrder();
  const first = Math.max(0, Math.floor(list.scrollTop / HEIGHT) - 10);
  buttons = new Map(
    pictures.slice(first, first + IN_PAGE).map((picture) => [picture.index, buttonFor(picture)]),
  );
  const wanted = [...buttons.values()];
  if (wanted.some((button, at) => rows.children[at] !== button)) rows.replaceChildren(...wanted);
  rows.style.cssText = `padding-top:${first * HEIGHT}px;height:${pictures.length * HEIGHT}px`;

  const done = pictures.filter(({ epoch }) => epoch === store.job.epoch).length;
  Object.assign(find("#progress", HTMLProgressElement), { max: pictures.length, value: done });
  const total = pictures.length.toLocaleString("en");
  find("#progress-text", HTMLElement).textContent =
    done < pictures.length ? `${done.toLocaleString("en")} of ${total} counted` : total;
}

/** Go so many pictures down the list. @param {number} step */
export function turn(step) {
  const pictures = picturesInOrder();
  const next = pictures[pictures.findIndex(({ index }) => index === store.index) + step];
  if (next) openPicture(next.index);
}

export function startPictures() {
  list.onscroll = showList;
  on(["job"], showList);
  on(["picture"], () => {
    showList();
    const top = HEIGHT * picturesInOrder().findIndex(({ index }) => index === store.index);
    list.scrollTop = Math.max(Math.min(list.scrollTop, top), top + HEIGHT - list.clientHeight);
  });
}
