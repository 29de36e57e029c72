// The slider through a stack. Behind it, each slice is a bar as tall as its quality.

import { clamp, cleared, make } from "../dom.js";

/** @import { SliceReport } from "../types.js" */

/**
 * @typedef {object} Track
 * @property {number} slices
 * @property {number} current
 * @property {Map<number, SliceReport>} reports
 * @property {number[]} worthChecking
 * @property {number[]} corrected
 */

const COLORS = {
  waiting: "#262c36",
  labeled: "#4d5b70",
  worthChecking: "#f5b031",
  template: "#38bdf8",
  corrected: "#4ade80",
};

export class Timeline {
  element = make("canvas", { className: "timeline", tabIndex: 0, role: "slider" });
  /** @type {Track} */
  #track = { slices: 1, current: 0, reports: new Map(), worthChecking: [], corrected: [] };

  /** @param {(slice: number) => void} onSeek */
  constructor(onSeek) {
    const { element } = this;
    Object.assign(element, { ariaLabel: "Slice", ariaValueMin: "0" });
    /** @param {PointerEvent} event */
    const sliceAt = ({ offsetX }) => {
      const { slices } = this.#track;
      return clamp(Math.floor((offsetX / element.clientWidth) * slices), 0, slices - 1);
    };
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      onSeek(sliceAt(event));
    };
    element.onpointermove = (event) => {
      element.title = this.#describe(sliceAt(event));
      if (element.hasPointerCapture(event.pointerId)) onSeek(sliceAt(event));
    };
    new ResizeObserver(() => this.#draw()).observe(element);
  }

  /** @param {Track} track */
  show(track) {
    this.#track = track;
    Object.assign(this.element, {
      ariaValueMax: String(track.slices - 1),
      ariaValueNow: String(track.current),
      ariaValueText: this.#describe(track.current),
    });
    this.#draw();
  }

  /** @param {number} slice */
  #describe(slice) {
    const { reports, worthChecking, corrected } = this.#track;
    const report = reports.get(slice);
    const notes = [
      report && (report.template ? "template" : `quality ${report.quality.toFixed(2)}`),
      worthChecking.includes(slice) && "worth checking",
      corrected.includes(slice) && "changed by you",
    ];
    return [`Slice ${slice}`, ...notes.filter(Boolean)].join(", ");
  }

  #draw() {
    const { slices, current, reports, worthChecking, corrected } = this.#track;
    const context = cleared(this.element);
    const [{ width, height }, unit] = [this.element, devicePixelRatio];
    const step = width / slices;
    const gap = step > 5 * unit ? unit : 0;
    const [top, room] = [5 * unit, height - 10 * unit];
    const qualities = [...reports.values()].map((report) => report.quality);
    const floor = Math.min(0.8, ...qualities);

    /** @type {(slice: number, color: string, narrowest: number) => void} */
    const bar = (slice, color, narrowest) => {
      const report = reports.get(slice);
      const share = report && !report.template ? (report.quality - floor) / (1 - floor) : 1;
      const tall = color === COLORS.waiting ? room : room * (0.3 + 0.7 * share);
      const [left, right] = [Math.floor(slice * step), Math.floor((slice + 1) * step)];
      context.fillStyle = color;
      context.fillRect(left, top + room - tall, Math.max(right - left - gap, narrowest), tall);
    };
    for (let slice = 0; slice < slices; slice++) bar(slice, COLORS.waiting, 1);
    for (const slice of reports.keys()) bar(slice, COLORS.labeled, 1);
    for (const slice of worthChecking) bar(slice, COLORS.worthChecking, 3 * unit);
    for (const { slice, template } of reports.values()) {
      if (template) bar(slice, COLORS.template, 3 * unit);
    }
    for (const slice of corrected) bar(slice, COLORS.corrected, 3 * unit);

    const wide = Math.max(step - gap, 6 * unit);
    const left = clamp((current + 0.5) * step - (wide + gap) / 2, unit, width - wide - unit);
    Object.assign(context, { strokeStyle: "white", lineWidth: 2 * unit });
    context.beginPath();
    context.roundRect(left, 2 * unit, wide, height - 4 * unit, 3 * unit);
    context.stroke();
  }
}
