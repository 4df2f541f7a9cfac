// Keeping the page in step with the server, and sending it edits one at a time.

import { find } from "../../report/static/dom.js";
import { address, bindTo, post, request, ServerError } from "./api.js";
import { Scene } from "./scene.js";
import { change, colourOf, rowsOf, store } from "./store.js";
import { toast } from "./toast.js";

/** @import { JobState } from "./types.js" */

/** Edits wait here for one another, so that each applies to the objects that the last one left. */
let queue = Promise.resolve();
let loading = Promise.resolve();
let isLoadDue = false;

/** @param {boolean} wait Whether to wait for a change. */
export async function loadState(wait = false) {
  const query = { since: store.job?.revision ?? 0, wait: wait ? 1 : "" };
  /** @type {JobState} */
  const job = await (await request(address("state", query))).json();
  if (store.job && job.job !== store.job.job) return location.replace(location.pathname);
  if (job.revision < (store.job?.revision ?? 0)) return;
  bindTo(job.job);
  for (const picture of job.pictures) store.pictures[picture.index] = picture;
  change("job", { job });
}

/** Follow the server for as long as the page is open. */
export async function follow() {
  const stopped = find("#stopped", HTMLDialogElement);
  for (let pause = 50; ; await new Promise((resolve) => setTimeout(resolve, pause))) {
    try {
      await loadState(true);
      stopped.close();
      loadScene();
      pause = 50;
    } catch {
      if (pause > 50 && !stopped.open) stopped.showModal();
      pause = 1000;
    }
  }
}

/** @param {number} index */
export function openPicture(index) {
  history.replaceState(null, "", `#${index + 1}`);
  change("picture", { index, scene: null, selection: new Set() });
  change("scene");
  return loadScene(true);
}

/** Fetch the objects in view if they have changed. @param {boolean} look Whether the user has just turned to them. */
function loadScene(look = false) {
  if (isLoadDue && !look) return loading;
  isLoadDue = true;
  loading = loading.then(async () => {
    isLoadDue = false;
    const { index, scene, pictures } = store;
    if (!pictures[index] || (pictures[index].error && !scene && !look)) return;
    try {
      const query = { have: scene?.header.version ?? "", look: look ? 1 : "" };
      const response = await request(address(`pictures/${index}/objects`, query));
      const buffer = await response.arrayBuffer();
      if (buffer.byteLength && index === store.index) change("scene", { scene: new Scene(buffer, colourOf) });
    } catch (error) {
      // A picture that cannot be read says so in its own state, and `follow` reports a server that has stopped.
      if (!(error instanceof ServerError || error instanceof TypeError)) reportError(error);
    }
  });
  return loading;
}

/** Run a change after the earlier ones, and tell the user if it fails. @param {() => Promise<unknown>} send */
export function enqueue(send) {
  change("busy", { pending: store.pending + 1 });
  queue = queue.then(async () => {
    try {
      await send();
    } catch (error) {
      toast(
        error instanceof ServerError ? error.message : "That was not saved: the workbench does not answer.",
      );
    }
    await Promise.allSettled([loadScene(), loadState()]);
    change("busy", { pending: store.pending - 1 });
  });
  return queue;
}

/** Edit the picture in view. @param {string} action @param {Record<string, unknown>} details @param {Iterable<number>} [keys] */
export function editPicture(action, details = {}, keys = undefined) {
  const { index, scene } = store;
  const [chosen, name] = [keys && [...keys], store.className];
  if (!scene) return queue;
  return enqueue(async () => {
    if (index !== store.index) await openPicture(index);
    const rows = chosen && rowsOf(chosen);
    await post(`pictures/${index}/edits`, {
      action,
      version: store.scene?.header.version,
      name,
      rows,
      ...details,
    });
  });
}

/** Make an edit that is about no one picture. An undo turns to the picture that it changes. @param {string} action */
export function editJob(action, details = {}) {
  return enqueue(async () => {
    const { picture } = await post("edits", { action, ...details });
    if (picture !== null && picture !== store.index) await openPicture(picture);
  });
}
