// The home page's two ways to start.

import { byId, counted } from "../dom.js";
import { showCall } from "./curl.js";
import { acceptFiles } from "./files.js";
import { photo } from "./photo.js";
import { attempt, element, filledIn, pointOut, service } from "./shell.js";

/** @import { Fields, Job } from "../types.js" */

const reading = byId("reading", HTMLFormElement);
const bar = byId("upload-bar", HTMLProgressElement);

/**
 * @param {string} route
 * @param {{images: File[]} | {image: File}} files
 * @param {(job: Job, fields: Fields) => void} [onAccepted]
 */
async function upload(route, files, onAccepted) {
  const fields = { ...files, ...filledIn(reading) };
  const count = Object.values(files).flat().length;
  element("upload-text").textContent = `Uploading ${counted(count, "file")}`;
  [element("upload").hidden, bar.value] = [false, 0];
  /** @param {number} share */
  const onProgress = (share) => {
    bar.value = share;
  };
  try {
    const job = await pointOut(reading, service.submit(route, fields, { onProgress }));
    element("read-again").hidden = true;
    // A crop or a channel is right for these files only.
    reading.reset();
    showCall(job.id, route, fields);
    onAccepted?.(job, fields);
    location.hash = `job=${job.id}`;
  } catch (error) {
    element("read-again").hidden = false;
    reading.onsubmit = () => void attempt(() => upload(route, files, onAccepted));
    throw error;
  } finally {
    element("upload").hidden = true;
  }
}

acceptFiles("stack-zone", "stack-files", (images) => upload("stack", { images }));
acceptFiles("photo-zone", "photo-file", async (files) => {
  if (files.length > 1) throw new Error("Drop one picture here, or drop them all on the stack.");
  await upload("sample", { image: files[0] }, (job, fields) => photo.adopt(job, fields));
});
addEventListener("submit", (event) => {
  if (/** @type {HTMLFormElement} */ (event.target).method !== "dialog") event.preventDefault();
});
