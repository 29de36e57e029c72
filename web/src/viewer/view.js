// Which part of a slice is in sight.

import { clamp } from "../dom.js";

/** @import { Place } from "../types.js" */

const MARGIN = 14;
const LARGEST_SCALE = 48;

/** A pixel's corner `[x, y]` is drawn at `[left + scale * x, top + scale * y]` CSS pixels. */
export class View {
  scale = 1;
  left = 0;
  top = 0;
  width = 1;
  height = 1;
  #isFitted = true;
  #window;
  #onChange;

  /**
   * @param {HTMLElement} window
   * @param {() => void} onChange
   */
  constructor(window, onChange) {
    this.#window = window;
    this.#onChange = onChange;
    new ResizeObserver(() => (this.#isFitted ? this.fit() : this.pan(0, 0))).observe(window);
  }

  /** @type {(width: number, height: number) => void} */
  setSize(width, height) {
    if (width === this.width && height === this.height) return;
    [this.width, this.height] = [width, height];
    this.fit();
  }

  /** @returns {Place} */
  get #middle() {
    return [this.#window.clientWidth / 2, this.#window.clientHeight / 2];
  }

  get #fittingScale() {
    const [across, down] = this.#middle.map((half) => Math.max(1, 2 * (half - MARGIN)));
    return Math.min(across / this.width, down / this.height, LARGEST_SCALE);
  }

  fit() {
    this.center([(this.width - 1) / 2, (this.height - 1) / 2], this.#fittingScale);
    this.#isFitted = true;
  }

  /** @type {(place: Place, scale?: number) => void} */
  center([x, y], scale = this.scale) {
    const [middleX, middleY] = this.#middle;
    this.scale = scale;
    this.left = middleX - (x + 0.5) * scale;
    this.top = middleY - (y + 0.5) * scale;
    this.pan(0, 0);
  }

  /** @type {(factor: number, around?: Place) => void} */
  zoom(factor, [x, y] = this.#middle) {
    const scale = clamp(this.scale * factor, Math.min(this.#fittingScale / 2, 1), LARGEST_SCALE);
    const change = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((x - this.left) * change, (y - this.top) * change);
  }

  /**
   * The slice never leaves the middle of the window.
   * @type {(across: number, down: number) => void}
   */
  pan(across, down) {
    const [middleX, middleY] = this.#middle;
    this.left = clamp(this.left + across, middleX - this.width * this.scale, middleX);
    this.top = clamp(this.top + down, middleY - this.height * this.scale, middleY);
    this.#isFitted = false;
    this.#onChange();
  }

  /**
   * The pixel at a point of the window, which may lie beyond the slice.
   * @type {(point?: Place) => Place}
   */
  pixelAt([x, y] = this.#middle) {
    return [Math.floor((x - this.left) / this.scale), Math.floor((y - this.top) / this.scale)];
  }

  /** @type {(place: Place) => Place} */
  pointOf([x, y]) {
    return [this.left + (x + 0.5) * this.scale, this.top + (y + 0.5) * this.scale];
  }

  /** @param {Place} place */
  contains([x, y]) {
    return x >= 0 && y >= 0 && x < this.width && y < this.height;
  }

  /** @param {Place} place */
  isInSight(place) {
    return this.pointOf(place).every((along, axis) => along >= 0 && along < 2 * this.#middle[axis]);
  }

  /** @type {(place: Place) => Place} */
  nearest([x, y]) {
    return [clamp(x, 0, this.width - 1), clamp(y, 0, this.height - 1)];
  }

  /**
   * Makes a context draw in the slice's pixels.
   * @param {CanvasRenderingContext2D} context
   */
  transform(context) {
    const [scale, left, top] = [this.scale, this.left, this.top].map((n) => n * devicePixelRatio);
    context.setTransform(scale, 0, 0, scale, left, top);
  }
}
