// Turns the pointer, or a crosshair moved by keys, into panning, zooming, points and strokes.

/** @import { Place } from "../types.js" */
/** @import { View } from "./view.js" */

/**
 * What a press on the slice does. A tool takes either points or strokes.
 * @typedef {object} Tool
 * @property {(place: Place, event: {shiftKey: boolean}) => void} [onPoint]
 * @property {(stroke: Place[]) => void} [onStroke]
 * @property {{color: string, radius: number}} [brush] The radius is in the slice's pixels.
 */

/** A press that moves less than this is a click. */
const STEADY = 5;
const CROSSHAIR_STEP = 6;
/** @type {Record<string, Place>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Gestures {
  /** @type {Tool} */
  tool = {};
  /** @type {Place | undefined} */
  cursor;
  /** @type {Place[] | undefined} */
  stroke;
  isCrosshair = false;
  /** @type {{last: Place, isDrag: boolean} | undefined} */
  #press;
  #view;
  #onChange;

  /**
   * @param {HTMLElement} surface
   * @param {View} view
   * @param {() => void} onChange
   */
  constructor(surface, view, onChange) {
    this.#view = view;
    this.#onChange = onChange;
    /** @type {(event: MouseEvent) => Place} */
    const pointOf = ({ clientX, clientY }) => {
      const { left, top } = surface.getBoundingClientRect();
      return [clientX - left, clientY - top];
    };
    surface.onpointerdown = (event) => {
      surface.setPointerCapture(event.pointerId);
      const draws = event.button === 0 && this.tool.onStroke;
      this.stroke = draws ? [] : undefined;
      this.#press = draws ? undefined : { last: pointOf(event), isDrag: event.button !== 0 };
      this.#pointAt(pointOf(event));
    };
    surface.onpointermove = (event) => this.#pointAt(pointOf(event));
    surface.onpointerup = (event) => {
      if (this.stroke) this.#endStroke();
      else if (this.#press?.isDrag === false && this.cursor)
        this.tool.onPoint?.(this.cursor, event);
      this.#press = undefined;
    };
    surface.onpointercancel = () => this.abandon();
    surface.onpointerleave = () => this.#moveTo([-1, -1]);
    surface.oncontextmenu = (event) => event.preventDefault();
    const zoom = (/** @type {WheelEvent} */ event) => {
      if (event.shiftKey) return;
      event.preventDefault();
      // A pinch on a trackpad arrives as small steps with Control held.
      const rate = event.ctrlKey ? 0.01 : 0.002;
      view.zoom(Math.exp(-rate * Math.max(-120, Math.min(event.deltaY, 120))), pointOf(event));
    };
    surface.addEventListener("wheel", zoom, { passive: false });
  }

  abandon() {
    this.stroke = this.#press = undefined;
    this.#onChange();
  }

  /**
   * Shift and the arrows move the crosshair, and Enter presses. Says whether it took the key.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    const arrow = event.shiftKey && ARROWS[event.key];
    if (arrow) {
      const step = Math.ceil(CROSSHAIR_STEP / this.#view.scale) * (event.repeat ? 2 : 1);
      const [x, y] = this.cursor ?? this.#view.pixelAt();
      const place = this.#view.nearest([x + step * arrow[0], y + step * arrow[1]]);
      if (!this.#view.isInSight(place)) this.#view.center(place);
      this.isCrosshair = true;
      this.#moveTo(place);
    } else if (event.key === "Enter" && this.cursor) {
      if (this.stroke) this.#endStroke();
      else if (this.tool.onStroke) this.stroke = [this.cursor];
      else this.tool.onPoint?.(this.cursor, event);
    } else if (event.key === "Escape" && this.stroke) {
      this.abandon();
    } else {
      return false;
    }
    return true;
  }

  /** @param {Place} point */
  #pointAt(point) {
    if (this.#press) {
      const [across, down] = [point[0] - this.#press.last[0], point[1] - this.#press.last[1]];
      if (this.#press.isDrag || Math.hypot(across, down) >= STEADY) {
        this.#press = { last: point, isDrag: true };
        this.#view.pan(across, down);
      }
    }
    this.isCrosshair = false;
    this.#moveTo(this.#view.pixelAt(point));
  }

  /** @param {Place} place */
  #moveTo(place) {
    this.cursor = this.#view.contains(place) ? place : undefined;
    const inside = this.#view.nearest(place);
    if (this.stroke && String(this.stroke.at(-1)) !== String(inside)) this.stroke.push(inside);
    this.#onChange();
  }

  #endStroke() {
    const stroke = this.stroke ?? [];
    this.abandon();
    this.tool.onStroke?.(stroke);
  }
}
