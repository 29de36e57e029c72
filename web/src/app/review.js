// Where a propagate job is worth a look, and what happened on the slice in view.

import { counted, make } from "../dom.js";
import { EVENT_STYLES } from "../viewer/marks.js";
import { element, showFacts, showList, viewer } from "./shell.js";

/** @import { TopologyEvent } from "../types.js" */

const CLOSE_UP = 3;
const MOST_EVENTS = 100;

/** @param {TopologyEvent} event */
function sentenceOf({ kind, ids: [first, ...others] }) {
  const rest = others.join(", ");
  return {
    birth: `${first} appears`,
    death: `${first} vanishes`,
    split: `${rest} splits from ${first}`,
    merge: `${rest} merges into ${first}`,
    swap: `${first}, ${rest} change neighbors`,
  }[kind];
}

export function showReview() {
  const { job, slice, worthChecking } = viewer;
  element("review").hidden = job?.kind !== "propagate" || job.status !== "succeeded";
  showList("worth-checking", worthChecking, () => worthChecking.map(chipOf));
  worthChecking.forEach((other, index) => {
    element("worth-checking").children[index].ariaCurrent = String(other === slice);
  });

  const report = viewer.reports.get(slice);
  const isPropagated = report && !report.template;
  showFacts("slice-facts", {
    [`Slice ${slice}`]: report && counted(report.segments, "segment"),
    Quality: report && (report.template ? "template" : report.quality.toFixed(2)),
    Drift:
      isPropagated &&
      `${report.shift.map((pixels) => pixels.toFixed(1).replace("-0.0", "0.0")).join(", ")} px`,
    Image: report?.flag?.replaceAll("_", " "),
  });

  const events = (viewer.events.get(slice) ?? []).filter((event) => event.kind !== "swap");
  const shown = events.sort((a, b) => a.confidence - b.confidence).slice(0, MOST_EVENTS);
  element("events-details").hidden = events.length === 0;
  element("events-summary").textContent = `${counted(events.length, "event")}, least sure first`;
  showList("events", [job?.id, slice, shown.length], () => shown.map(rowOf));
}

/** @param {number} slice */
function chipOf(slice) {
  const onclick = () => {
    viewer.slice = slice;
  };
  return make("button", { className: "chip", ariaLabel: `Slice ${slice}`, onclick }, String(slice));
}

/** @param {TopologyEvent} event */
function rowOf(event) {
  const { sign, color } = EVENT_STYLES[event.kind];
  const badge = make("span", { className: "sign", ariaHidden: "true" }, sign);
  badge.style.background = color;
  const { view } = viewer.stage;
  const onclick = () => view.center([event.x, event.y], Math.max(view.scale, CLOSE_UP));
  const sureness = make("small", {}, `${Math.round(100 * event.confidence)}%`);
  return make("li", {}, make("button", { onclick }, badge, sentenceOf(event), sureness));
}
