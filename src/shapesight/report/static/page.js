// What the parts of a page share: the selection, and the list of sections.

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Tell every part of the page that `key` is selected. `source` is the element that was used. */
function select(key, source) {
  for (const node of document.querySelectorAll("[data-key]")) {
    node.classList.toggle("selected", node.dataset.key === key);
  }
  document.dispatchEvent(new CustomEvent("selection", { detail: { key, source } }));
}

function onSelection(listener) {
  document.addEventListener("selection", ({ detail }) => listener(detail.key, detail.source));
}

function selectTarget({ target }) {
  const source = target.closest("[data-key]");
  if (source) select(source.dataset.key, source);
}

document.addEventListener("click", selectTarget);
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") selectTarget(event);
  if (event.key === "Escape") select(null, event.target);
});

document.querySelectorAll("section > h2").forEach((heading, place) => {
  const id = (heading.parentNode.id ||= `section-${place + 1}`);
  document.querySelector("nav").append(element("a", { href: `#${id}` }, heading.firstChild.textContent));
});
