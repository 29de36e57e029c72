// The tools beside the viewer, with undo and redo.

import { make } from "../dom.js";
import { element, showList, viewer } from "./shell.js";

/** @import { Tool } from "../viewer/gestures.js" */

/**
 * @typedef {Tool & {name: string, icon: string, key: string, hint: string, isOff?: boolean}} Entry
 *
 * What the user can do to the open job.
 * @typedef {object} Workbench
 * @property {() => Entry[]} tools
 * @property {string} tool The name of the one in use.
 * @property {(() => void) | undefined} undo
 * @property {(() => void) | undefined} redo
 * @property {(key: string) => boolean} handleKey
 * @property {NonNullable<typeof viewer.stage.decorate>} decorate
 */

/** @type {Entry} */
export const MOVE = { name: "Move", icon: "move", key: "v", hint: "Drag to pan, scroll to zoom." };

/** Has the whole page drawn again. */
export const changed = () => dispatchEvent(new Event("workchange"));

/** @type {(icon: string, name: string, keys: string, onclick: () => void) => HTMLButtonElement} */
function toolButton(icon, name, keys, onclick) {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  use.setAttribute("href", `web/icons.svg#${icon}`);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.append(use);
  const button = make("button", { name, title: `${name} (${keys})`, onclick }, svg, name);
  // Enter belongs to the crosshair, so a click leaves the focus on the slice.
  button.addEventListener("click", () => viewer.stage.element.focus());
  return button;
}

class Toolbar {
  /** @type {Workbench | undefined} */
  #workbench;

  /** @param {Workbench} workbench */
  show(workbench) {
    this.#workbench = workbench;
    const tools = workbench.tools();
    const names = tools.map((tool) => tool.name);
    showList("toolbar", names, () => [
      ...tools.map(({ icon, name, key }) =>
        toolButton(icon, name, key.toUpperCase(), () => this.#choose(name)),
      ),
      make("hr"),
      toolButton("undo", "Undo", "Ctrl+Z", () => this.#workbench?.undo?.()),
      toolButton("redo", "Redo", "Ctrl+Shift+Z", () => this.#workbench?.redo?.()),
    ]);
    const active = tools.find((tool) => tool.name === workbench.tool && !tool.isOff) ?? MOVE;
    for (const button of element("toolbar").querySelectorAll("button")) {
      const tool = tools.find(({ name }) => name === button.name);
      const step = button.name === "Undo" ? workbench.undo : workbench.redo;
      button.disabled = tool ? Boolean(tool.isOff) : !step;
      if (tool) button.ariaPressed = String(tool === active);
    }
    element("hint").textContent = active.hint;
    viewer.stage.gestures.tool = active;
    viewer.stage.decorate = workbench.decorate;
    viewer.stage.redrawMarks();
  }

  /**
   * Says whether it took the key.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    const [workbench, key] = [this.#workbench, event.key.toLowerCase()];
    if (event.ctrlKey || event.metaKey) {
      if (key !== "z" && key !== "y") return false;
      (key === "y" || event.shiftKey ? workbench?.redo : workbench?.undo)?.();
      return true;
    }
    if (workbench?.handleKey(key)) return changed();
    const tool = key === "escape" ? MOVE : workbench?.tools().find((tool) => tool.key === key);
    if (!tool || tool.isOff || event.altKey) return false;
    this.#choose(tool.name);
    viewer.stage.element.focus();
    return true;
  }

  /** @param {string} name */
  #choose(name) {
    if (this.#workbench) this.#workbench.tool = name;
    viewer.stage.gestures.abandon();
    changed();
  }
}

export const toolbar = new Toolbar();
