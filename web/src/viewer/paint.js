// Paints labels in the screen's own pixels. Outlines then stay thin at any zoom, and the work
// follows the size of the window, not of the slice.

/** @import { Runs } from "./runs.js" */
/** @import { View } from "./view.js" */

/** @type {(red: number, green: number, blue: number, alpha: number) => number} */
const rgba = (red, green, blue, alpha) => red | (green << 8) | (blue << 16) | (alpha << 24);

const OUTLINE = rgba(255, 64, 112, 255);
/** The usual color would be lost in the amber of doubt. */
const OUTLINE_ON_VEIL = rgba(0, 150, 255, 255);
const TINT_OPACITY = 46;

/**
 * A hue that is the same on every slice, and far from those of the next ids.
 * @param {number} label
 */
function tint(label) {
  const hue = (6 * (Math.imul(label, 0x9e3779b9) >>> 0)) / 2 ** 32;
  /** @param {number} phase */
  const channel = (phase) => 255 * Math.min(Math.max(Math.abs(((hue + phase) % 6) - 3) - 1, 0), 1);
  return label === 0 ? 0 : rgba(channel(0), channel(4), channel(2), TINT_OPACITY);
}

/**
 * @param {ImageData} screen
 * @param {Runs} runs
 * @param {View} view
 * @param {{outlines: boolean, colors: boolean, isVeiled: boolean}} layers
 */
export function paintLabels(screen, runs, view, layers) {
  const { width, height } = screen;
  const pixels = new Uint32Array(screen.data.buffer).fill(0);
  const [scale, left, top] = [view.scale, view.left, view.top].map((n) => n * devicePixelRatio);
  /** @param {number} x */
  const column = (x) => Math.min(Math.max(Math.round(left + x * scale), 0), width);
  const firstX = Math.max(0, Math.floor(-left / scale));
  const endX = Math.min(runs.width, Math.ceil((width - left) / scale));
  if (firstX >= endX) return;

  /**
   * Each row of the slice that is in sight, with the rows of the screen that show it.
   * @type {{y: number, start: number, end: number, first: number}[]}
   */
  const bands = [];
  for (let row = 0; row < height; row++) {
    const y = Math.floor((row + 0.5 - top) / scale);
    if (y < 0 || y >= runs.height) continue;
    if (bands.at(-1)?.y === y) bands[bands.length - 1].end++;
    else bands.push({ y, start: row, end: row + 1, first: runs.runAt(firstX, y) });
  }

  /** @type {(from: number, to: number, start: number, end: number, color: number) => void} */
  const box = (from, to, start, end, color) => {
    const [inFrom, inTo] = [Math.max(from, 0), Math.min(to, width)];
    for (let row = Math.max(start, 0); row < Math.min(end, height); row++) {
      pixels.fill(color, row * width + inFrom, row * width + inTo);
    }
  };

  for (const { start, end, first } of layers.colors && !layers.isVeiled ? bands : []) {
    for (let run = first, x = firstX; x < endX; x = runs.ends[run++]) {
      box(column(x), column(runs.ends[run]), start, end, tint(runs.labels[run]));
    }
  }

  const thickness = Math.round(devicePixelRatio * (view.scale < 1.6 ? 1 : 2));
  const [before, after] = [Math.ceil(thickness / 2), Math.floor(thickness / 2)];
  const outline = layers.isVeiled ? OUTLINE_ON_VEIL : OUTLINE;
  let above;
  for (const { start, end, first } of layers.outlines ? bands : []) {
    for (let run = first; runs.ends[run] < endX; run++) {
      const border = column(runs.ends[run]);
      box(border - before, border + after, start, end, outline);
    }
    for (let upper = above ?? first, lower = first, x = firstX; x < endX;) {
      const next = Math.min(runs.ends[upper], runs.ends[lower]);
      if (runs.labels[upper] !== runs.labels[lower]) {
        box(column(x) - after, column(next) + after, start - before, start + after, outline);
      }
      if (runs.ends[upper] === next) upper++;
      if (runs.ends[lower] === next) lower++;
      x = next;
    }
    above = first;
  }
}

/**
 * Turns a grey picture into a colored veil, in place.
 * @param {ImageData} picture
 * @param {"confidence" | "marginal"} meaning
 */
export function veil(picture, meaning) {
  const colors = Uint32Array.from({ length: 256 }, (_, level) => {
    const doubt = Math.min(1, (255 - level) / 128);
    return meaning === "confidence"
      ? rgba(255, 200 - 110 * doubt, 0, 150 * Math.sqrt(doubt))
      : rgba(8, 12, 32, 0.78 * (255 - level));
  });
  const pixels = new Uint32Array(picture.data.buffer);
  for (let pixel = 0; pixel < pixels.length; pixel++) pixels[pixel] = colors[pixels[pixel] & 255];
  return picture;
}
