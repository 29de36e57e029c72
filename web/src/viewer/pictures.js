// Fetches and decodes what a slice is drawn from, and keeps the most recently used.

import { contextOf, make } from "../dom.js";
import { veil } from "./paint.js";
import { Runs } from "./runs.js";

/** @import { Service } from "../service.js" */

const KEPT_BYTES = 400 << 20;
/** A 16-bit map must keep its values, and the service has already turned the image. */
const AS_STORED = /** @type {const} */ ({ colorSpaceConversion: "none" });

export class Pictures {
  /**
   * By path, from the least recently used.
   * @type {Map<string, {loading: Promise<unknown>, bytes: number}>}
   */
  #kept = new Map();
  #bytes = 0;
  #service;

  /** @param {Service} service */
  constructor(service) {
    this.#service = service;
  }

  /** @param {string} path */
  image(path) {
    return this.#keep(path, () => this.#bitmap(path));
  }

  /** @param {string} path */
  runs(path) {
    return this.#keep(path, async () => new Runs(await this.#service.json(path)));
  }

  /** @param {string} path */
  confidence(path) {
    return this.#keep(path, async () => {
      return createImageBitmap(veil(await this.#values(path), "confidence"));
    });
  }

  /**
   * A marginal changes while its job runs, so it is not kept.
   * @param {string} path
   */
  async marginal(path) {
    const values = await this.#values(path);
    const runs = Runs.above(values);
    return { runs, veil: await createImageBitmap(veil(values, "marginal")) };
  }

  /** @param {string} path */
  async #bitmap(path) {
    return createImageBitmap(await this.#service.blob(path), AS_STORED);
  }

  /** @param {string} path */
  async #values(path) {
    const bitmap = await this.#bitmap(path);
    const { width, height } = bitmap;
    const context = contextOf(make("canvas", { width, height }));
    context.drawImage(bitmap, 0, 0);
    return context.getImageData(0, 0, width, height);
  }

  /**
   * @template {Runs | ImageBitmap} Picture
   * @param {string} path
   * @param {() => Promise<Picture>} load
   */
  #keep(path, load) {
    const entry = this.#kept.get(path) ?? { loading: this.#admit(path, load()), bytes: 0 };
    this.#kept.delete(path);
    this.#kept.set(path, entry);
    return /** @type {Promise<Picture>} */ (entry.loading);
  }

  /**
   * @param {string} path
   * @param {Promise<Runs | ImageBitmap>} loading
   */
  async #admit(path, loading) {
    const picture = await loading.catch((error) => {
      this.#kept.delete(path);
      throw error;
    });
    const entry = this.#kept.get(path);
    if (entry?.bytes === 0) {
      entry.bytes = picture instanceof Runs ? picture.bytes : 4 * picture.width * picture.height;
      this.#bytes += entry.bytes;
    }
    for (const [oldest, { bytes }] of this.#kept) {
      if (this.#bytes <= KEPT_BYTES || oldest === path) break;
      this.#kept.delete(oldest);
      this.#bytes -= bytes;
    }
    return picture;
  }
}
