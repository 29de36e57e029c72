// A label map as runs along its rows. It is never unpacked, so a stack of them fits in memory.

export class Runs {
  /** @param {{width: number, height: number, labels: number[], lengths: number[]}} packed */
  constructor({ width, height, labels, lengths }) {
    this.width = width;
    this.height = height;
    this.labels = Uint32Array.from(labels);
    /** The column after each run. */
    this.ends = new Uint16Array(lengths.length);
    /** The first run of each row, and of the row after the last. */
    this.rows = new Uint32Array(height + 1);
    let [x, y] = [0, 0];
    lengths.forEach((length, run) => {
      x += length;
      this.ends[run] = x;
      if (x === width) {
        x = 0;
        this.rows[++y] = run + 1;
      }
    });
  }

  /**
   * Label 1 where a picture's first channel is at least one half, and 0 elsewhere.
   * @param {ImageData} picture
   */
  static above({ width, height, data }) {
    /** @type {number[][]} */
    const [labels, lengths] = [[], []];
    for (let pixel = 0; pixel < width * height; pixel++) {
      const label = data[4 * pixel] >> 7;
      if (pixel % width > 0 && labels[labels.length - 1] === label) {
        lengths[lengths.length - 1]++;
      } else {
        labels.push(label);
        lengths.push(1);
      }
    }
    return new Runs({ width, height, labels, lengths });
  }

  get bytes() {
    return this.labels.byteLength + this.ends.byteLength;
  }

  /** @type {(x: number, y: number) => number} */
  runAt(x, y) {
    let [first, last] = [this.rows[y], this.rows[y + 1] - 1];
    while (first < last) {
      const middle = (first + last) >> 1;
      if (this.ends[middle] > x) last = middle;
      else first = middle + 1;
    }
    return first;
  }

  /** @param {import("../types.js").Place} place */
  labelAt([x, y]) {
    return this.labels[this.runAt(x, y)];
  }

  /**
   * All pixels of a label.
   * @param {number} label
   */
  segment(label) {
    const shape = new Path2D();
    let area = 0;
    for (let y = 0; y < this.height; y++) {
      for (let [run, x] = [this.rows[y], 0]; run < this.rows[y + 1]; x = this.ends[run++]) {
        if (this.labels[run] !== label) continue;
        shape.rect(x, y, this.ends[run] - x, 1);
        area += this.ends[run] - x;
      }
    }
    return { label, shape, area };
  }
}
