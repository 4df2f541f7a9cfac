// Starts the workbench's page.

import { startChosen } from "./chosen.js";
import { startClasses } from "./classes.js";
import { startDisplay } from "./display.js";
import { startFinish } from "./finish.js";
import { startFrame } from "./frame.js";
import { startHistogram } from "./histogram.js";
import { startKeys } from "./keys.js";
import { startListing } from "./listing.js";
import { startPictures } from "./pictures.js";
import { startQueue } from "./queue.js";
import { startScale } from "./scale.js";
import { startStage } from "./stage.js";
import { change, store } from "./store.js";
import { follow, loadState, openPicture } from "./sync.js";
import { startTools } from "./tools.js";
import { startUploads } from "./uploads.js";

await loadState();
// The parts hear of each change in this order: the table's filter must be ready before the outlines are drawn.
const parts = [
  startFrame,
  startDisplay,
  startListing,
  startStage,
  startTools,
  startScale,
  startChosen,
  startPictures,
  startClasses,
  startQueue,
  startHistogram,
  startUploads,
  startFinish,
];
for (const start of parts) start();
for (const topic of /** @type {const} */ (["tab", "job", "tool"])) change(topic);
startKeys();
const wanted = Number(location.hash.slice(1)) - 1;
if (store.pictures.length) openPicture(store.pictures[wanted] ? wanted : 0);
follow();
