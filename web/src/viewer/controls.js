// The viewer's buttons and keys.

import { make } from "../dom.js";

/** @import { RingcutViewer } from "./element.js" */
/** @typedef {keyof RingcutViewer["stage"]["layers"]} Layer */

const ZOOM_STEP = 1.5;
/** @type {[Layer, string, string][]} */
const LAYERS = [
  ["outlines", "Outlines", "o"],
  ["colors", "Colors", "f"],
  ["confidence", "Confidence", "c"],
  ["events", "Events", "e"],
];

/** @type {(text: string, title: string, onclick: () => void) => HTMLButtonElement} */
const button = (text, title, onclick) => make("button", { title, onclick }, text);

/** @type {(sign: string, name: string, key: string, onclick: () => void) => HTMLButtonElement} */
const signButton = (sign, name, key, onclick) =>
  Object.assign(button(sign, `${name} (${key})`, onclick), { ariaLabel: name, className: "sign" });

export class Controls {
  #viewer;
  #number = make("input", { type: "number", min: "0", ariaLabel: "Slice number" });
  #last = make("span");
  #toggles;
  /** @type {Record<string, () => void>} */
  #keys;

  /**
   * @param {RingcutViewer} viewer
   * @param {HTMLElement} timeline
   */
  constructor(viewer, timeline) {
    this.#viewer = viewer;
    const { view } = viewer.stage;
    /** @param {number} slices */
    const step = (slices) => () => {
      viewer.slice += slices;
    };
    this.#keys = {
      ArrowLeft: step(-1),
      ArrowRight: step(1),
      PageUp: step(-10),
      PageDown: step(10),
      Home: step(-Infinity),
      End: step(Infinity),
      n: () => viewer.nextWorthChecking(),
      "+": () => view.zoom(ZOOM_STEP),
      "=": () => view.zoom(ZOOM_STEP),
      "-": () => view.zoom(1 / ZOOM_STEP),
      0: () => view.fit(),
    };
    this.#toggles = LAYERS.map(([layer, name, key]) => {
      const toggle = button(name, `${name} (${key.toUpperCase()})`, () => viewer.toggle(layer));
      this.#keys[key] = () => toggle.hidden || toggle.click();
      return { layer, toggle };
    });
    this.#number.onchange = () => {
      viewer.slice = this.#number.valueAsNumber;
    };
    viewer.stage.element.addEventListener("wheel", (event) => {
      if (event.shiftKey) viewer.slice += Math.sign(event.deltaY || event.deltaX);
    });

    const keys = this.#keys;
    const group = (/** @type {Node[]} */ ...parts) => make("div", { className: "group" }, ...parts);
    this.top = make(
      "div",
      { className: "bar" },
      group(...this.#toggles.map(({ toggle }) => toggle)),
      make("slot"),
      group(
        signButton("−", "Zoom out", "−", keys["-"]),
        button("Fit", "Fit the window (0)", keys[0]),
        signButton("+", "Zoom in", "+", keys["+"]),
      ),
    );
    this.bottom = make(
      "div",
      { className: "bar" },
      group(
        signButton("‹", "Previous slice", "←", keys.ArrowLeft),
        signButton("›", "Next slice", "→", keys.ArrowRight),
      ),
      make("label", {}, "Slice", this.#number, this.#last),
      timeline,
    );
  }

  /** @param {Record<Layer, boolean>} offered */
  show(offered) {
    const { slice, job, stage } = this.#viewer;
    const last = (job?.slices ?? 1) - 1;
    this.bottom.hidden = last === 0;
    Object.assign(this.#number, { value: String(slice), max: String(last) });
    this.#last.textContent = `of 0–${last}`;
    for (const { layer, toggle } of this.#toggles) {
      toggle.hidden = !offered[layer];
      toggle.ariaPressed = String(stage.layers[layer]);
    }
  }

  /**
   * Says whether it took the key.
   * @param {KeyboardEvent} event
   */
  handleKey({ key }) {
    const action = this.#keys[key.length === 1 ? key.toLowerCase() : key];
    action?.();
    return action !== undefined;
  }
}
