// The picture: a slice's image, its labels and the marks over them, each on a canvas of its own.

import { cleared, contextOf, counted, make } from "../dom.js";
import { Gestures } from "./gestures.js";
import { drawEvents, drawLine, drawRing, scaleBar } from "./marks.js";
import { paintLabels } from "./paint.js";
import { View } from "./view.js";

/** @import { TopologyEvent } from "../types.js" */
/** @import { Runs } from "./runs.js" */

/**
 * @typedef {object} Scene
 * @property {ImageBitmap} [image]
 * @property {Runs} [runs]
 * @property {ImageBitmap} [veil] Confidence, or a marginal.
 * @property {TopologyEvent[]} [events]
 * @property {number} [pixelSize] In micrometers.
 */

export class Stage {
  layers = { outlines: true, colors: true, confidence: false, events: true };
  /** Shows the bare image, for a look underneath. */
  isBare = false;
  /**
   * Draws a page's own marks, in CSS pixels.
   * @type {((context: CanvasRenderingContext2D, view: View) => void) | undefined}
   */
  decorate;
  /** @type {Scene} */
  scene = {};

  #image = make("canvas");
  #labels = make("canvas");
  #marks = make("canvas");
  #scaleBar = make("div", { className: "scale" });
  #readout = make("div", { className: "readout" });
  note = make("div", { className: "note", role: "status" });
  element = make(
    "div",
    { className: "stage", tabIndex: 0, role: "application", ariaLabel: "The slice" },
    ...[this.#image, this.#labels, this.#marks, this.#scaleBar, this.#readout, this.note],
  );
  view = new View(this.element, () => this.redraw());
  gestures = new Gestures(this.element, this.view, () => this.redrawMarks());

  #isStale = false;
  #frame = 0;
  /** @type {ImageData | undefined} */
  #screen;
  /** @type {ReturnType<Runs["segment"]> | undefined} */
  #hovered;

  /** @param {Scene} scene */
  show(scene) {
    this.scene = scene;
    this.#hovered = undefined;
    if (scene.image) this.view.setSize(scene.image.width, scene.image.height);
    this.redraw();
  }

  redraw() {
    this.#isStale = true;
    this.redrawMarks();
  }

  redrawMarks() {
    this.#frame ||= requestAnimationFrame(() => {
      if (this.#isStale) this.#drawSlice();
      [this.#frame, this.#isStale] = [0, false];
      this.#drawMarks();
    });
  }

  #drawSlice() {
    const { image, runs, veil, pixelSize } = this.scene;
    const context = cleared(this.#image);
    this.view.transform(context);
    context.imageSmoothingEnabled = this.view.scale < 3;
    if (image) context.drawImage(image, 0, 0);
    if (veil && !this.isBare) context.drawImage(veil, 0, 0);

    const { width, height } = cleared(this.#labels).canvas;
    if (runs && !this.isBare) {
      if (this.#screen?.width !== width || this.#screen.height !== height) {
        this.#screen = new ImageData(width, height);
      }
      const layers = { ...this.layers, isVeiled: Boolean(veil) };
      paintLabels(this.#screen, runs, this.view, layers);
      contextOf(this.#labels).putImageData(this.#screen, 0, 0);
    }

    const bar = scaleBar(this.view.scale, pixelSize);
    this.#scaleBar.textContent = image ? bar.text : "";
    this.#scaleBar.style.width = `${bar.width}px`;
  }

  #drawMarks() {
    const { view, scene } = this;
    const { cursor, stroke, tool, isCrosshair } = this.gestures;
    const context = cleared(this.#marks);
    const label = cursor && !tool.brush ? scene.runs?.labelAt(cursor) : undefined;
    if (label !== this.#hovered?.label) {
      this.#hovered = label === undefined ? undefined : scene.runs?.segment(label);
    }
    this.#readout.textContent = cursor
      ? `x ${cursor[0]}  y ${cursor[1]}${this.#aboutHovered()}`
      : "";
    this.element.classList.toggle("aiming", Boolean(tool.onPoint ?? tool.onStroke));
    if (this.isBare) return;

    if (this.#hovered && !stroke) {
      view.transform(context);
      context.fillStyle = "#38bdf838";
      context.fill(this.#hovered.shape);
    }
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    if (this.layers.events) drawEvents(context, view, scene.events ?? []);
    this.decorate?.(context, view);
    const radius = tool.brush ? tool.brush.radius * view.scale : 1.25;
    if (stroke?.length) {
      const points = stroke.map((place) => view.pointOf(place));
      drawLine(context, points, tool.brush?.color ?? "#00a6ff", 2 * radius);
    }
    if (cursor && (isCrosshair || tool.brush)) {
      drawRing(context, view.pointOf(cursor), Math.max(radius, 5));
    }
  }

  #aboutHovered() {
    if (!this.#hovered) return "";
    const { label, area } = this.#hovered;
    const { pixelSize } = this.scene;
    const size = pixelSize
      ? `${Number((area * pixelSize ** 2).toPrecision(3))} µm²`
      : counted(area, "pixel");
    return `  ·  label ${label}  ·  ${size}`;
  }
}
