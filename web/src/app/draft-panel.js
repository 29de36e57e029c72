// The panel that says how to label the slice in view, and lists the slices worked on.

import { counted, make } from "../dom.js";
import { button, element, showList, viewer } from "./shell.js";

/** @import { Job } from "../types.js" */
/** @import { Draft } from "./drafts.js" */

/**
 * @param {Job | undefined} job
 * @param {Draft[]} drafts
 * @param {{isBusy: boolean, isClicking: boolean}} work
 * @param {(draft: Draft) => void} discard
 */
export function showDrafts(job, drafts, { isBusy, isClicking }, discard) {
  const isBlank = job?.kind === "stack" && !drafts.some(({ slice }) => slice === viewer.slice);
  element("workspace").ariaBusy = String(isBusy);
  element("labeling").hidden = !job || job.kind === "evaluate";
  element("labeling-title").textContent = isBlank ? `Label slice ${viewer.slice}` : "Correct";
  element("first-labels").hidden = !isBlank;
  button("propose").disabled = isBusy;
  button("propose").textContent = isBusy && !isClicking ? "Working…" : "Find the segments";
  const next = job?.slices === 1 ? "" : ", then propagate";
  const advice = isClicking
    ? "Click every segment, since those that you click share out the rest."
    : `Fix mistakes with the tools on the left${next}.`;
  element("labeling-advice").textContent = isBlank && !isClicking ? "" : advice;
  const heads = drafts.map(({ head }) => head);
  showList("drafts", heads, () => drafts.flatMap((draft) => rowsOf(draft, () => discard(draft))));
}

/** @type {(draft: Draft, discard: () => void) => HTMLElement[]} */
function rowsOf({ slice, seeds: [first], clicks, edits, warnings }, discard) {
  const visit = () => {
    viewer.slice = slice;
  };
  const parts = [
    first?.kind === "propose" && "segments found",
    first?.kind === "file" && first.name,
    clicks.length && counted(clicks.length, "click"),
    edits.length && counted(edits.length, "correction"),
  ];
  const ariaLabel = `Discard the work on slice ${slice}`;
  const row = make(
    "li",
    {},
    make("button", { className: "chip", onclick: visit }, `Slice ${slice}`),
    make("span", {}, parts.filter(Boolean).join(", ")),
    make("button", { className: "plain", ariaLabel, title: ariaLabel, onclick: discard }, "×"),
  );
  return [row, ...warnings.map((warning) => make("li", { className: "warning" }, warning))];
}
