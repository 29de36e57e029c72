// Brush strokes as the file that a sample job takes.

import { contextOf, make } from "../dom.js";
import { drawLine } from "../viewer/marks.js";

/** @import { Place } from "../types.js" */

/**
 * @typedef {object} Scribble
 * @property {1 | 2} value 1 is the object and 2 the background.
 * @property {number} radius
 * @property {Place[]} stroke
 */

/**
 * A NumPy array of 0, 1 and 2. A canvas can only save color, which the service would not take.
 * @param {Scribble[]} scribbles
 * @param {{width: number, height: number}} size
 */
export function scribbleFile(scribbles, { width, height }) {
  const context = contextOf(make("canvas", { width, height }));
  context.translate(0.5, 0.5);
  for (const { value, radius, stroke } of scribbles) {
    drawLine(context, stroke, value === 1 ? "red" : "blue", 2 * radius);
  }
  const { data } = context.getImageData(0, 0, width, height);
  const values = new Uint8Array(width * height);
  for (let pixel = 0; pixel < values.length; pixel++) {
    if (data[4 * pixel + 3] >= 128) values[pixel] = data[4 * pixel] >= 128 ? 1 : 2;
  }
  const fields = `{'descr': '|u1', 'fortran_order': False, 'shape': (${height}, ${width})}`;
  const header = `${fields.padEnd(117)}\n`;
  const version = Uint8Array.of(1, 0, header.length, 0);
  return new File([Uint8Array.of(0x93), "NUMPY", version, header, values], "scribbles.npy");
}
