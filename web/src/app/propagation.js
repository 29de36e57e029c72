// The button that propagates, and its options.

import { byId, counted } from "../dom.js";
import { readingOf } from "../service.js";
import { showCall } from "./curl.js";
import { button, element, filledIn, pointOut, service, viewer } from "./shell.js";
import { changed } from "./toolbar.js";

/** @import { Fields, Job } from "../types.js" */

/** Up to this many pixels, confidence adds only seconds, and is on unless the user turns it off. */
const QUICK_PIXELS = 8e6;

export class Propagation {
  #form = byId("options", HTMLFormElement);
  /** The options as the open job has them. */
  #before = "";

  constructor() {
    this.#form.oninput = changed;
  }

  get #options() {
    return filledIn(this.#form);
  }

  get #areOptionsChanged() {
    return JSON.stringify(this.#options) !== this.#before;
  }

  /** @param {Job} job */
  reset(job) {
    const form = this.#form;
    const isQuick = job.slices * job.width * job.height <= QUICK_PIXELS;
    form.reset();
    form.closest("details")?.removeAttribute("open");
    form.topology.value = job.settings.topology ?? "adaptive";
    // A job that learned the look of its boundaries reports the look that it started from.
    form.boundary.value = (!job.result?.learned && job.settings.boundary) || "auto";
    form.spacing.value = readingOf(job)?.spacing ?? "";
    form.uncertainty.checked = job.settings.uncertainty ?? isQuick;
    this.#before = JSON.stringify(this.#options);
  }

  /**
   * @param {Job | undefined} job
   * @param {number} templates
   * @param {boolean} isBusy
   */
  show(job, templates, isBusy) {
    const isAgain = job?.kind === "propagate";
    const isOffered = isAgain || (job?.kind === "stack" && job.slices > 1);
    const isUnfinished = job?.status === "canceled" || job?.status === "failed";
    const hasNews = templates > 0 || (isAgain && (isUnfinished || this.#areOptionsChanged));
    element("propagating").hidden = !isOffered;
    // While corrections are on their way, a press waits its turn behind them.
    button("propagate").disabled = !isOffered || !(hasNews || isBusy);
    button("propagate").textContent = isAgain
      ? "Propagate again"
      : `Propagate through ${counted(job?.slices ?? 0, "slice")}`;
  }

  /**
   * A revision recomputes only what depends on the corrections, but keeps the job's options.
   * @param {Job} job
   * @param {Map<number, string>} given
   */
  async run(job, given) {
    if (!location.hash.includes(job.id) || !this.#form.reportValidity()) return;
    const isRevision = job.kind === "propagate" && given.size > 0 && !this.#areOptionsChanged;
    const templates = new Map(given);
    if (job.kind === "propagate" && !isRevision) {
      const slices = job.settings.template_slice ?? [];
      for (const slice of slices.length > 0 ? slices : [0]) {
        if (!templates.has(slice)) templates.set(slice, `${job.id}/${slice}`);
      }
    }
    /** @type {Fields} */
    const fields = {
      template_from: [...templates.values()],
      template_slice: [...templates.keys()],
      ...(isRevision ? {} : this.#options),
    };
    const route = `${job.id}/${isRevision ? "revise" : "propagate"}`;
    const { id } = await pointOut(this.#form, service.submit(route, fields));
    showCall(id, route, fields);
    location.hash = `job=${id}&slice=${viewer.slice}`;
  }
}
