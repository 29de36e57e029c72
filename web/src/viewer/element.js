// <ringcut-viewer job="ID">: a job's slices, with their labels, confidence and events.
//
// The element follows its job and decides what to show. `Pictures` fetches it, `Stage` draws it,
// and `Controls` and `Timeline` move through it.

import { clamp, isTyping, make, oneAtATime } from "../dom.js";
import { hasEnded, isProblem, pathOf, readingOf, Service } from "../service.js";
import { Controls } from "./controls.js";
import { Pictures } from "./pictures.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

/** @import { Job, SliceReport, TopologyEvent } from "../types.js" */

const PREFETCHED_PIXELS = 4 << 20;

/** @param {unknown} error */
function unlessUnfinished(error) {
  if (!isProblem(error, "not_ready", "no_result")) throw error;
  return undefined;
}

export class RingcutViewer extends HTMLElement {
  static observedAttributes = ["service", "job", "slice"];

  service = new Service(new URL("../..", import.meta.url).href);
  /** @type {Job | undefined} */
  job;
  /** @type {Map<number, SliceReport>} */
  reports = new Map();
  /** @type {Map<number, TopologyEvent[]>} */
  events = new Map();
  stage = new Stage();

  #slice = 0;
  #direction = 1;
  /** @type {Map<number, string>} */
  #corrections = new Map();
  #pictures = new Pictures(this.service);
  #following = new AbortController();
  #timeline = new Timeline((slice) => {
    this.slice = slice;
  });
  #controls = new Controls(this, this.#timeline.element);

  constructor() {
    super();
    const href = new URL("viewer.css", import.meta.url).href;
    const style = make("link", { rel: "stylesheet", crossOrigin: "anonymous", href });
    const { top, bottom } = this.#controls;
    this.attachShadow({ mode: "open" }).append(style, top, this.stage.element, bottom);
    this.addEventListener("keydown", this.handleKey);
    this.addEventListener("keyup", this.handleKey);
  }

  connectedCallback() {
    this.#follow();
  }

  disconnectedCallback() {
    this.#following.abort();
  }

  /** @type {(name: string, old: string | null, value: string | null) => void} */
  attributeChangedCallback(name, old, value) {
    if (name === "service" && value) this.service.url = new Service(value).url;
    if (name === "slice") this.slice = Number(value);
    else if (old !== value && this.isConnected) this.#follow();
  }

  /** @param {string} key */
  set apiKey(key) {
    this.service.key = key;
    if (this.isConnected) this.#follow();
  }

  get slice() {
    return this.#slice;
  }

  set slice(wanted) {
    const slice = clamp(Math.round(wanted) || 0, 0, (this.job?.slices ?? Infinity) - 1);
    const change = slice - this.#slice;
    this.#slice = slice;
    this.#direction = Math.sign(change) || this.#direction;
    this.#refresh();
    if (change !== 0) this.#announce("slicechange");
  }

  /**
   * One-slice jobs whose labels stand in for those of these slices.
   * @param {Map<number, string>} corrections
   */
  set corrections(corrections) {
    this.#corrections = corrections;
    this.#refresh();
  }

  /** Worst first. */
  get worthChecking() {
    return this.job?.result?.worth_checking ?? [];
  }

  nextWorthChecking() {
    const slices = this.worthChecking;
    if (slices.length > 0) this.slice = slices[(slices.indexOf(this.slice) + 1) % slices.length];
  }

  /** @param {keyof Stage["layers"]} layer */
  toggle(layer) {
    this.stage.layers[layer] = !this.stage.layers[layer];
    this.#refresh();
  }

  /**
   * A page may pass on keys that were pressed outside the element.
   * @param {KeyboardEvent} event
   */
  handleKey = (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (isTyping(event)) return;
    if (event.key.toLowerCase() === "h") {
      this.stage.isBare = event.type === "keydown";
      this.stage.redraw();
    } else if (event.type === "keydown") {
      const isTaken = this.stage.gestures.handleKey(event) || this.#controls.handleKey(event);
      if (isTaken) event.preventDefault();
    }
  };

  async #follow() {
    this.#following.abort();
    this.#following = new AbortController();
    const { signal } = this.#following;
    const id = this.getAttribute("job");
    [this.job, this.reports, this.events] = [undefined, new Map(), new Map()];
    if (!id) return this.stage.show({});
    try {
      for await (const job of this.service.follow(id, signal)) {
        if (signal.aborted) return;
        this.job = job;
        this.slice = this.#slice;
        this.#loadReports();
        this.#announce("jobchange");
      }
    } catch (error) {
      this.#fail(error);
    }
  }

  #loadReports = oneAtATime(async () => {
    const { job } = this;
    if (job?.kind !== "propagate") return;
    try {
      /** @type {[SliceReport[], TopologyEvent[]]} */
      const [reports, events] = await Promise.all([
        this.service.json(job.links["slices.json"]),
        hasEnded(job) ? this.service.json(job.links["events.json"]) : [],
      ]);
      if (job.id !== this.job?.id) return;
      this.reports = new Map(reports.map((report) => [report.slice, report]));
      this.events = new Map(reports.map((report) => [report.slice, []]));
      for (const event of events) this.events.get(event.slice)?.push(event);
      this.#refresh();
      this.#announce("jobchange");
    } catch (error) {
      if (job.id === this.job?.id) this.#fail(error);
    }
  });

  #refresh() {
    const { job, reports, worthChecking } = this;
    if (!job) return;
    const corrected = [...this.#corrections.keys()];
    const hasLabels = "slices/{n}/runs.json" in job.links || corrected.length > 0;
    this.#controls.show({
      outlines: hasLabels || job.kind === "sample",
      colors: hasLabels,
      confidence: "slices/{n}/confidence.png" in job.links,
      events: job.kind === "propagate",
    });
    const current = this.#slice;
    this.#timeline.show({ slices: job.slices, current, reports, worthChecking, corrected });
    this.ariaBusy = "true";
    this.#draw();
  }

  /** A fast scrub skips the slices that it passes while one is loading. */
  #draw = oneAtATime(async () => {
    const { job, slice } = this;
    if (!job) return;
    const correction = this.#corrections.get(slice);
    const isCurrent = () => job.id === this.job?.id && correction === this.#corrections.get(slice);
    try {
      const scene = await this.#sceneOf(job, slice);
      if (!isCurrent()) return;
      this.stage.show(scene);
      const isMissing = job.kind === "propagate" && !scene.runs;
      const missing = hasEnded(job) ? "The job stopped before this slice" : "Not labeled yet";
      const legend = job.kind === "propagate" && scene.veil ? "Darker orange is less sure" : "";
      this.stage.note.textContent = isMissing ? missing : legend;
      if (slice !== this.#slice) return;
      this.ariaBusy = "false";
      this.#prefetch(job, slice);
    } catch (error) {
      if (isCurrent()) this.#fail(error);
    }
  });

  /** @type {(job: Job, slice: number) => Promise<import("./stage.js").Scene>} */
  async #sceneOf(job, slice) {
    const pictures = this.#pictures;
    /** @param {string} name */
    const link = (name) => job.links[`slices/{n}/${name}`]?.replace("{n}", String(slice));
    const correction = this.#corrections.get(slice);
    const isFinal = job.status === "succeeded" || this.reports.has(slice);
    const [ownRuns, confidence] = isFinal ? [link("runs.json"), link("confidence.png")] : [];
    const runsPath = correction ? `${pathOf(correction)}/slices/0/runs.json` : ownRuns;
    const showsConfidence = this.stage.layers.confidence && !correction;
    const [image, runs, veil, marginal] = await Promise.all([
      link("image.png") ? pictures.image(link("image.png")) : undefined,
      runsPath ? pictures.runs(runsPath) : undefined,
      confidence && showsConfidence ? pictures.confidence(confidence) : undefined,
      job.kind === "sample" ? this.#marginalOf(job) : undefined,
    ]);
    const pixelSize = Number.parseFloat(readingOf(job)?.spacing ?? "") || undefined;
    const events = correction ? [] : this.events.get(slice);
    return { image, runs, veil, events, pixelSize, ...marginal };
  }

  /**
   * Until a run has a marginal, the one before it stays, so that the picture does not flash.
   * @param {Job} job
   */
  async #marginalOf(job) {
    const loading = this.#pictures.marginal(job.links["marginal.png"]);
    const { runs, veil } = (await loading.catch(unlessUnfinished)) ?? this.stage.scene;
    return { runs, veil };
  }

  /** @type {(job: Job, slice: number) => void} */
  #prefetch(job, slice) {
    const steps = job.width * job.height > PREFETCHED_PIXELS ? [1] : [1, 2, -1];
    for (const near of steps.map((step) => slice + step * this.#direction)) {
      // A failure is reported if the slice is ever shown.
      if (near >= 0 && near < job.slices) this.#sceneOf(job, near).catch(() => {});
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    this.stage.note.textContent = error instanceof Error ? error.message : String(error);
    this.#announce("problem", error);
  }

  /** @type {(name: string, detail?: unknown) => void} */
  #announce(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}

customElements.define("ringcut-viewer", RingcutViewer);
