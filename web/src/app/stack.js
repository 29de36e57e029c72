// Labeling and correcting the slices of the open job.

import { drawBadge } from "../viewer/marks.js";
import { showDrafts } from "./draft-panel.js";
import { Draft, saveDrafts, savedDrafts } from "./drafts.js";
import { labelFile } from "./label-file.js";
import { Propagation } from "./propagation.js";
import { button, notify, pointOut, report, viewer } from "./shell.js";
import { changed, MOVE } from "./toolbar.js";

/** @import { Job, Place } from "../types.js" */
/** @import { Step } from "./drafts.js" */
/** @import { Entry, Workbench } from "./toolbar.js" */

/** @implements {Workbench} */
class Stack {
  tool = MOVE.name;
  /** @type {Job | undefined} */
  #job;
  /** @type {Map<number, Draft>} */
  #drafts = new Map();
  /**
   * Clicks that were made while the service was busy. Each batch goes in one request.
   * @type {{draft: Draft, clicks: {place: Place, extendsLast: boolean}[], isOpen: boolean}[]}
   */
  #batches = [];
  /** @type {{slice: number, place: Place} | undefined} */
  #firstOfMerge;
  /** Steps run one after another, however fast the user is. */
  #queue = Promise.resolve();
  #waiting = 0;
  #propagation = new Propagation();

  constructor() {
    button("propose").onclick = () => this.#push({ kind: "propose" });
    button("start-clicking").onclick = () => {
      this.tool = "Click";
      viewer.stage.element.focus();
      changed();
    };
    button("propagate").onclick = () =>
      this.#enqueue(async () => this.#job && this.#propagation.run(this.#job, this.corrections));
    labelFile.onChosen = (step) => {
      const draft = this.#ownDraft();
      this.#enqueue(() => pointOut(labelFile.form, draft.push(step)));
    };
  }

  /** The drafts that hold labels, in slice order. */
  get #worked() {
    return [...this.#drafts.values()].filter(({ head }) => head).sort((a, b) => a.slice - b.slice);
  }

  /** For each slice that the user has worked on, the job that holds its labels. */
  get corrections() {
    return new Map(this.#worked.map(({ slice, head = "" }) => [slice, head]));
  }

  get #draft() {
    return this.#drafts.get(viewer.slice);
  }

  get #hasOwnLabels() {
    const job = this.#job;
    const isFinal = job?.status === "succeeded" || viewer.reports.has(viewer.slice);
    return isFinal && "slices/{n}/runs.json" in (job?.links ?? {});
  }

  get undo() {
    const draft = this.#draft;
    return draft?.steps.length ? () => this.#enqueue(() => draft.undo()) : undefined;
  }

  get redo() {
    const draft = this.#draft;
    return draft?.undone.length ? () => this.#enqueue(() => draft.redo()) : undefined;
  }

  /** @param {Job | undefined} job */
  open(job) {
    const isOther = job?.id !== this.#job?.id;
    this.#job = job;
    if (isOther) {
      const drafts = job ? savedDrafts(job.id) : [];
      this.#drafts = new Map(drafts.map((draft) => [draft.slice, draft]));
      [this.#firstOfMerge, this.tool] = [undefined, MOVE.name];
      labelFile.forget();
      viewer.corrections = new Map();
      for (const draft of drafts) this.#enqueue(() => draft.restore());
      if (job) this.#propagation.reset(job);
    }
    const work = { isBusy: this.#waiting > 0, isClicking: this.tool === "Click" };
    showDrafts(job, this.#worked, work, (draft) => this.#enqueue(() => draft.discard()));
    this.#propagation.show(job, this.corrections.size, this.#waiting > 0);
  }

  /** @returns {Entry[]} */
  tools() {
    const draft = this.#draft;
    const isOff = !this.#hasOwnLabels && !draft?.head;
    const isClicking = this.#job?.kind === "stack" && draft?.steps.length === draft?.clicks.length;
    /** @type {(kind: "add" | "remove" | "pull") => (place: Place) => void} */
    const at = (kind) => (place) => this.#push({ kind, x: place[0], y: place[1] });
    /** @type {(name: string, key: string, hint: string, more: Partial<Entry>) => Entry} */
    const tool = (name, key, hint, more) => {
      return { name, icon: name.toLowerCase(), key, hint, isOff, ...more };
    };
    const mergeHint = this.#merging
      ? "Now click the one to join to it."
      : "Click the segment to keep.";
    return [
      MOVE,
      tool("Click", "k", "Click once in each segment. Shift-click extends the last one.", {
        isOff: !isClicking,
        onPoint: (place, { shiftKey }) => this.#click(place, shiftKey),
      }),
      tool("Add", "a", "Click inside a segment that was missed.", { onPoint: at("add") }),
      tool("Remove", "r", "Click a segment. Its neighbors fill the gap.", {
        onPoint: at("remove"),
      }),
      tool("Merge", "m", mergeHint, { onPoint: (place) => this.#merge(place) }),
      tool("Split", "s", "Drag across a segment, from one side to the other.", {
        onStroke: (stroke) => this.#push({ kind: "split", stroke }),
      }),
      tool("Pull", "p", "Click where the nearest boundary should pass.", { onPoint: at("pull") }),
    ];
  }

  /** @param {string} key */
  handleKey(key) {
    if (key !== "escape" || !this.#merging) return false;
    this.#firstOfMerge = undefined;
    return true;
  }

  /** @type {Workbench["decorate"]} */
  decorate = (context, view) => {
    /** @type {(place: Place, color: string) => void} */
    const dot = (place, color) => drawBadge(context, view.pointOf(place), { sign: "", color }, 4);
    for (const { clicks } of this.#batches.filter(({ draft }) => draft === this.#draft)) {
      for (const { place } of clicks) dot(place, "white");
    }
    for (const { x, y } of this.tool === "Click" ? (this.#draft?.clicks ?? []) : []) {
      dot([x, y], "#38bdf8");
    }
    const first = this.#merging;
    if (first) drawBadge(context, view.pointOf(first), { sign: "1", color: "#38bdf8" });
  };

  get #merging() {
    const first = this.#firstOfMerge;
    return this.tool === "Merge" && first?.slice === viewer.slice ? first.place : undefined;
  }

  /** @param {Place} place */
  #merge(place) {
    const first = this.#merging;
    this.#firstOfMerge = first ? undefined : { slice: viewer.slice, place };
    if (first) this.#push({ kind: "merge", points: [first, place] });
    else changed();
  }

  /** @type {(place: Place, extendsLast: boolean) => void} */
  #click(place, extendsLast) {
    const draft = this.#ownDraft();
    const open = this.#batches.find((batch) => batch.isOpen && batch.draft === draft);
    const batch = open ?? { draft, clicks: [], isOpen: true };
    batch.clicks.push({ place, extendsLast });
    if (open) return viewer.stage.redrawMarks();
    this.#enqueue(async () => {
      batch.isOpen = false;
      await draft.click(batch.clicks).finally(() => this.#batches.shift());
    });
    this.#batches.push(batch);
  }

  /** @param {Step} step */
  #push(step) {
    const draft = this.#ownDraft();
    this.#enqueue(() => draft.push(step));
  }

  #ownDraft() {
    const draft = this.#draft ?? new Draft(this.#job?.id ?? "", viewer.slice);
    this.#drafts.set(draft.slice, draft);
    return draft;
  }

  /** @param {() => Promise<unknown>} action */
  #enqueue(action) {
    const [id, drafts] = [this.#job?.id ?? "", this.#drafts];
    notify("");
    for (const batch of this.#batches) batch.isOpen = false;
    this.#waiting++;
    queueMicrotask(changed);
    this.#queue = this.#queue.then(async () => {
      await action()
        .finally(() => saveDrafts(id, [...drafts.values()]))
        .catch(report);
      this.#waiting--;
      viewer.corrections = this.corrections;
      changed();
    });
  }
}

export const stack = new Stack();
