// Scribbling on a picture. Each stroke starts a sample job in place of the one before.

import { byId, clamp, make, oneAtATime } from "../dom.js";
import { drawLine } from "../viewer/marks.js";
import { showCall } from "./curl.js";
import { scribbleFile } from "./scribbles.js";
import { attempt, element, filledIn, service, showFacts, viewer } from "./shell.js";
import { changed, MOVE } from "./toolbar.js";

/** @import { Fields, Job } from "../types.js" */
/** @import { Scribble } from "./scribbles.js" */
/** @import { Entry, Workbench } from "./toolbar.js" */

const COLORS = { 1: "#4ade80", 2: "#f1f5f9" };

/** @implements {Workbench} */
class Photo {
  tool = "Object";
  /** @type {Job | undefined} */
  #job;
  /**
   * The job that this page made last, which it may delete, and the picture's fields.
   * @type {{id: string, picture: Fields} | undefined}
   */
  #own;
  /** @type {Scribble[]} */
  #scribbles = [];
  /** @type {Scribble[]} */
  #undone = [];
  #thickness = 1;
  #scribblesUrl = "";
  #form = byId("shape", HTMLFormElement);

  constructor() {
    this.#form.onchange = () => this.#form.reportValidity() && this.#change();
  }

  /**
   * Starts on a picture that was just uploaded.
   * @param {Job} job
   * @param {Fields} picture
   */
  adopt(job, picture) {
    this.#forget();
    this.#own = { id: job.id, picture };
  }

  /** @param {Job | undefined} job */
  open(job) {
    if (job && job.id !== this.#job?.id && job.id !== this.#own?.id) this.#forget();
    this.#job = job;
    element("sampling").hidden = !job;
    this.#form.hidden = !job?.input.image;
    const { area_mean: area, area_interval: interval, standard_error: error } = job?.result ?? {};
    /** @param {number} pixels */
    const whole = (pixels) => Math.round(pixels).toLocaleString("en");
    const link = { href: this.#scribblesUrl, download: "scribbles.npy" };
    showFacts("shape-facts", {
      Area: area === undefined ? "…" : `${whole(area)} pixels`,
      "Likely range": interval?.map(whole).join(" to ") ?? "…",
      "Largest error": error?.toFixed(3) ?? "…",
      Scribbles: this.#scribbles.length > 0 && make("a", link, link.download),
    });
  }

  get undo() {
    return this.#mover(this.#scribbles, this.#undone);
  }

  get redo() {
    return this.#mover(this.#undone, this.#scribbles);
  }

  /** @returns {Entry[]} */
  tools() {
    const { width = 0, height = 0, input } = this.#job ?? {};
    const radius = Math.max(1, (this.#thickness * Math.hypot(width, height)) / 160);
    /** @type {(name: string, value: 1 | 2, hint: string) => Entry} */
    const brush = (name, value, hint) => ({
      ...{ name, hint, icon: "brush", key: String(value), isOff: !input?.image },
      brush: { color: COLORS[value], radius },
      onStroke: (stroke) => {
        this.#scribbles.push({ value, radius, stroke });
        this.#undone = [];
        this.#change();
      },
    });
    return [
      MOVE,
      brush("Object", 1, "Scribble on the object. What is left dark is background."),
      brush("Background", 2, "Scribble on what is not the object."),
    ];
  }

  /** @param {string} key */
  handleKey(key) {
    const factor = { "[": 1 / 1.4, "]": 1.4 }[key];
    this.#thickness = clamp(this.#thickness * (factor ?? 1), 0.1, 10);
    return factor !== undefined;
  }

  /** @type {Workbench["decorate"]} */
  decorate = (context, view) => {
    for (const { value, radius, stroke } of this.#scribbles) {
      const points = stroke.map((place) => view.pointOf(place));
      drawLine(context, points, `${COLORS[value]}c0`, 2 * radius * view.scale);
    }
  };

  /** @type {(from: Scribble[], to: Scribble[]) => (() => void) | undefined} */
  #mover(from, to) {
    if (from.length === 0) return undefined;
    return () => {
      to.push(...from.splice(-1));
      this.#change();
    };
  }

  #forget() {
    [this.#own, this.#scribbles, this.#undone, this.tool] = [undefined, [], [], "Object"];
    this.#form.reset();
  }

  #change() {
    changed();
    attempt(this.#sample);
  }

  #sample = oneAtATime(async () => {
    const [job, before] = [this.#job, this.#own];
    if (!job) return;
    const picture = before?.picture ?? (await pictureOf(job));
    const scribbles = this.#scribbles.length > 0 ? [scribbleFile(this.#scribbles, job)] : [];
    const fields = { ...picture, scribbles, ...filledIn(this.#form) };
    const { id } = await service.submit("sample", fields);
    if (this.#own !== before || !this.#job) return;
    this.#own = { id, picture };
    URL.revokeObjectURL(this.#scribblesUrl);
    this.#scribblesUrl = scribbles.length > 0 ? URL.createObjectURL(scribbles[0]) : "";
    showCall(id, "sample", fields);
    history.replaceState(null, "", `#job=${id}`);
    viewer.setAttribute("job", id);
    if (before) await service.delete(before.id);
  });
}

/**
 * For a job that was opened from the list: its picture as the service shows it.
 * @param {Job} job
 */
async function pictureOf(job) {
  const content = await service.blob(job.links["slices/{n}/image.png"].replace("{n}", "0"));
  return { image: new File([content], "image.png") };
}

export const photo = new Photo();
