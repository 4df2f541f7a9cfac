// Pictures that are dropped on the page or chosen, and the demo's.

import { counted, find } from "../../report/static/dom.js";
import { address, post, request, ServerError } from "./api.js";
import { store } from "./store.js";
import { enqueue, loadState, openPicture } from "./sync.js";
import { toast } from "./toast.js";

/** The files of a dropped file or folder, without the hidden ones. @param {FileSystemEntry} entry @returns {Promise<File[]>} */
async function filesOf(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile)
    return [
      await new Promise((resolve, reject) =>
        /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
      ),
    ];
  const [reader, files] = [
    /** @type {FileSystemDirectoryEntry} */ (entry).createReader(),
    /** @type {File[]} */ ([]),
  ];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return files;
    for (const each of entries) files.push(...(await filesOf(each)));
  }
}

/** @param {File[]} files */
async function upload(files) {
  const [before, refusals] = [store.pictures.length, /** @type {string[]} */ ([])];
  for (const [at, file] of files.entries()) {
    toast(`Adding ${file.name} (${at + 1} of ${files.length})…`, true);
    try {
      await request(address("uploads", { name: file.name }), { method: "POST", body: file });
    } catch (error) {
      refusals.push(error instanceof ServerError ? error.message : `${file.name}: could not be sent`);
    }
  }
  const others = refusals.length > 3 ? [`and ${counted(refusals.length - 3, "more file")}`] : [];
  toast([...refusals.slice(0, 3), ...others].join("\n"));
  if (refusals.length === files.length) return;
  await post("refresh");
  await loadState();
  if (!store.job.demo && store.pictures.length > before) await openPicture(before);
}

export function startUploads() {
  const input = find("#files", HTMLInputElement);
  for (const button of document.querySelectorAll("[data-choose]"))
    button.addEventListener("click", () => input.click());
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    enqueue(() => upload(files));
  };
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", event.dataTransfer?.types.includes("Files"));
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    const found = [...(event.dataTransfer?.items ?? [])].map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? filesOf(entry) : (item.getAsFile() ?? []);
    });
    enqueue(async () => upload((await Promise.all(found)).flat()));
  };
  find("#open-demo", HTMLElement).onclick = () => {
    toast("Drawing the demo's pictures…", true);
    enqueue(() => post("demo", { open: true }));
  };
  find("#leave-demo", HTMLElement).onclick = () => enqueue(() => post("demo", { open: false }));
}
