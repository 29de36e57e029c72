// A slice that the user is labeling or correcting, with undo.
//
// The steps are the truth. The service holds at most two jobs for them: `base`, the labels from
// clicks or from a file, and `head`, that or the open job's slice after the edits. Others are
// deleted, so that a hundred corrections do not leave a hundred jobs.

import { isProblem } from "../service.js";
import { showCall } from "./curl.js";
import { service } from "./shell.js";

/** @import { Fields, Place } from "../types.js" */

/**
 * @typedef {{kind: "propose"} | {kind: "click", x: number, y: number, label: number}
 *   | {kind: "file", name: string, fields: Fields}} Seed
 * @typedef {{kind: "add" | "remove" | "pull", x: number, y: number}
 *   | {kind: "merge", points: Place[]} | {kind: "split", stroke: Place[]}} Edit
 * @typedef {Seed | Edit} Step
 */

/** @param {Step} step */
const isSeed = (step) => step.kind === "propose" || step.kind === "click" || step.kind === "file";

/**
 * A label file replaces whatever came before it.
 * @param {Step[]} steps
 */
function inEffect(steps) {
  const latest = steps.slice(
    Math.max(
      0,
      steps.findLastIndex((step) => step.kind === "file"),
    ),
  );
  return { seeds: latest.filter(isSeed), edits: latest.filter((step) => !isSeed(step)) };
}

export class Draft {
  /** @type {Step[]} */
  steps = [];
  /** @type {Step[]} */
  undone = [];
  /** @type {string | undefined} */
  base;
  /** @type {string | undefined} */
  head;
  /**
   * What the service said about the label file.
   * @type {string[]}
   */
  warnings = [];

  /**
   * @param {string} job
   * @param {number} slice
   */
  constructor(job, slice) {
    this.job = job;
    this.slice = slice;
  }

  get seeds() {
    return inEffect(this.steps).seeds;
  }

  get clicks() {
    return this.seeds.filter((step) => step.kind === "click");
  }

  get edits() {
    return inEffect(this.steps).edits;
  }

  /** @param {...Step} steps */
  async push(...steps) {
    await this.#become([...this.steps, ...steps]);
    this.undone = [];
  }

  /**
   * Each click starts a segment, or extends the last one. A pixel counts once.
   * @param {{place: Place, extendsLast: boolean}[]} more
   */
  click(more) {
    const { clicks } = this;
    for (const { place, extendsLast } of more) {
      const [[x, y], last] = [place, clicks.at(-1)?.label ?? 0];
      if (clicks.some((click) => click.x === x && click.y === y)) continue;
      clicks.push({ kind: "click", x, y, label: extendsLast ? last || 1 : last + 1 });
    }
    return this.push(...clicks.slice(this.clicks.length));
  }

  async undo() {
    const last = this.steps.slice(-1);
    await this.#become(this.steps.slice(0, -1));
    this.undone.push(...last);
  }

  async redo() {
    await this.#become([...this.steps, ...this.undone.slice(-1)]);
    this.undone.pop();
  }

  /** Every step can still be redone. */
  async discard() {
    const steps = this.steps.toReversed();
    await this.#become([]);
    this.undone.push(...steps);
  }

  /** Makes its jobs again if they have been deleted. */
  async restore() {
    try {
      for (const id of [this.base, this.head]) if (id) await service.job(id);
    } catch (error) {
      if (!isProblem(error, "not_found")) throw error;
      const { steps } = this;
      [this.steps, this.base, this.head] = [[], undefined, undefined];
      await this.#become(steps);
    }
  }

  /**
   * Nothing changes unless the service takes all the steps.
   * @param {Step[]} steps The present ones with some added or taken off the end.
   */
  async #become(steps) {
    if (steps.length === this.steps.length) return;
    const { seeds, edits } = inEffect(steps);
    const isSameBase = seeds.length === this.seeds.length && seeds[0] === this.seeds[0];
    const made = isSameBase ? { id: this.base, warnings: this.warnings } : await this.#seed(seeds);
    const base = made?.id;
    const head = edits.length > 0 ? await this.#edit(base, edits) : base;
    this.warnings = made?.warnings ?? [];
    for (const id of new Set([this.base, this.head])) {
      // One that cannot be deleted now only stays in the list of jobs.
      if (id && id !== base && id !== head) service.delete(id).catch(() => {});
    }
    [this.steps, this.base, this.head] = [steps, base, head];
  }

  /** @param {Seed[]} seeds */
  async #seed(seeds) {
    const [first] = seeds;
    if (!first) return undefined;
    if (first.kind === "file" && !(first.fields.template instanceof File)) {
      throw new Error(`The page no longer holds ${first.name}. Drop it again.`);
    }
    const route = `${this.job}/${first.kind === "file" ? "edit" : "segment"}`;
    /** @type {Fields} */
    const fields = { slice: this.slice, ...(first.kind === "file" && first.fields) };
    if (first.kind === "click") fields.points = JSON.stringify(seeds, ["x", "y", "label"]);
    const job = await service.run(route, fields);
    showCall(this.job, route, fields);
    return job;
  }

  /**
   * @param {string | undefined} base
   * @param {Step[]} edits
   */
  async #edit(base, edits) {
    const route = `${base ?? this.job}/edit`;
    const all = { slice: base ? 0 : this.slice, edits: JSON.stringify(edits) };
    const isOneMore = base === this.base && edits.length === this.edits.length + 1;
    const { id } = await (this.head && isOneMore
      ? service.run(`${this.head}/edit`, { edits: JSON.stringify(edits.slice(-1)) })
      : service.run(route, all));
    showCall(this.job, route, all);
    return id;
  }
}

/** @param {string} job */
const itemOf = (job) => `ringcut.drafts.${job}`;

/**
 * Drafts outlive a reload.
 * @param {string} job
 * @param {Draft[]} drafts
 */
export function saveDrafts(job, drafts) {
  if (drafts.length === 0) forgetDrafts(job);
  else localStorage.setItem(itemOf(job), JSON.stringify(drafts));
}

/**
 * @param {string} job
 * @returns {Draft[]}
 */
export function savedDrafts(job) {
  /** @type {Draft[]} */
  const saved = JSON.parse(localStorage.getItem(itemOf(job)) ?? "[]");
  return saved.map((fields) => Object.assign(new Draft(job, fields.slice), fields));
}

/** @param {string} job */
export const forgetDrafts = (job) => localStorage.removeItem(itemOf(job));
