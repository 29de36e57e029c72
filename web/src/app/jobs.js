// The list of jobs on the home page.

import { counted, make } from "../dom.js";
import { hasEnded } from "../service.js";
import { forgetDrafts } from "./drafts.js";
import { attempt, element, report, service, showList } from "./shell.js";
import { nameOf, statusOf } from "./summary.js";

/** @import { Job } from "../types.js" */

const PAGE = 25;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const KINDS = {
  stack: "Uploaded images",
  propagate: "Propagation",
  segment: "Segmentation",
  edit: "Corrections",
  sample: "Shape sampling",
  evaluate: "Evaluation",
};

let pages = 1;
let refreshing = 0;

/** It refreshes itself for as long as it is in sight and a job is under way. */
export async function showJobs() {
  /** @type {Job[]} */
  const jobs = [];
  let cursor = "";
  for (let page = 0; page < pages && cursor !== null; page++) {
    const list = await service.json(`/v1/jobs?limit=${PAGE}${cursor && `&cursor=${cursor}`}`);
    jobs.push(...list.jobs);
    cursor = list.next_cursor;
  }
  const states = jobs.map((job) => [job.id, statusOf(job)]);
  showList("jobs", states, () => jobs.map(rowOf));
  element("jobs-table").hidden = jobs.length === 0;
  element("no-jobs").hidden = jobs.length > 0;
  element("more-jobs").hidden = cursor === null;
  clearTimeout(refreshing);
  if (jobs.every(hasEnded)) return;
  refreshing = setTimeout(() => element("home").hidden || showJobs().catch(report), 1000);
}

/** @param {Job} job */
function rowOf(job) {
  const { source } = job.input;
  const isRevision = job.kind === "propagate" && (job.settings.template_slice?.length ?? 0) > 1;
  const detail = source ? `, slice ${source.slice}` : isRevision ? ", corrected" : "";
  const remove = async () => {
    if (!confirm(`Delete this job of ${nameOf(job)}, with its results?`)) return;
    await service.delete(job.id);
    forgetDrafts(job.id);
    await showJobs();
  };
  const cells = [
    make("a", { href: `#job=${job.id}` }, nameOf(job)),
    KINDS[job.kind] + detail,
    `${counted(job.slices, "slice")} of ${job.width} × ${job.height}`,
    make("span", { className: `badge ${job.status}` }, statusOf(job)),
    WHEN.format(new Date(job.created_at)),
    make("button", { className: "plain", onclick: () => attempt(remove) }, "Delete"),
  ];
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

element("more-jobs").onclick = () => {
  pages++;
  attempt(showJobs);
};
