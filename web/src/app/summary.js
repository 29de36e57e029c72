// What the open job was given, and how far it has come.

import { byId, counted, make } from "../dom.js";
import { hasEnded, readingOf } from "../service.js";
import { showCallOf } from "./curl.js";
import { attempt, element, service, showFacts, showList, viewer } from "./shell.js";

/** @import { Job } from "../types.js" */

/** @param {Job} job */
export function nameOf(job) {
  const files = readingOf(job)?.files ?? [`Job ${job.id.slice(-8)}`];
  return files.length > 1 ? `${files[0]} … ${files.at(-1)}` : files[0];
}

/** @param {Job} job */
export function statusOf({ kind, status, progress, converged }) {
  if (status === "running")
    return `Running, ${Math.floor((100 * progress.done) / progress.total)}%`;
  if (status !== "succeeded")
    return { queued: "Waiting", failed: "Failed", canceled: "Stopped" }[status];
  return converged === false ? "Not converged" : kind === "stack" ? "Stored" : "Done";
}

export function showSummary() {
  const { job } = viewer;
  element("title").textContent = job ? nameOf(job) : "";
  document.title = job ? `${nameOf(job)} · ringcut` : "ringcut";
  showCallOf(job?.id);
  if (!job) return;
  const [reading, { source }] = [readingOf(job), job.input];
  const size = `${job.width} × ${job.height}`;
  const stackLink = source && { href: `#job=${source.job}&slice=${source.slice}` };
  const seconds = (Date.parse(job.finished_at ?? "") - Date.parse(job.started_at ?? "")) / 1000;
  const isTimed = job.status === "succeeded" && ["propagate", "sample"].includes(job.kind);
  showFacts("facts", {
    Size: job.slices > 1 ? `${counted(job.slices, "slice")} of ${size}` : size,
    "Read as": reading && `${reading.sample_type}, ${reading.color.replaceAll("_", " ")}`,
    "Voxel size": reading?.spacing?.replaceAll(",", " × ").replace("um", "µm"),
    From: stackLink && make("a", stackLink, `slice ${source.slice} of a stack`),
    Took: isTimed && `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`,
  });
  Object.assign(element("status"), {
    className: `badge ${job.status}`,
    textContent: statusOf(job),
  });

  const notes = [...(job.error ? [job.error.detail] : []), ...job.warnings];
  showList("warnings", notes, () =>
    notes.map((note) => make("li", { className: "warning" }, note)),
  );
  // A sample job starts with every stroke, and a bar would make the panel jump.
  element("running").hidden = hasEnded(job) || job.kind !== "propagate";
  const { done, total } = job.progress;
  Object.assign(byId("progress", HTMLProgressElement), { max: total, value: done });
  element("progress-text").textContent = `${done} of ${total}`;
  element("cancel").onclick = () => attempt(() => service.cancel(job.id));
}
