// What all parts of the page share: the viewer, its service, and how problems are shown.

import { byId, make } from "../dom.js";
import { isProblem } from "../service.js";
import { RingcutViewer } from "../viewer/element.js";

/** @import { Fields } from "../types.js" */

const KEY_ITEM = "ringcut.key";

export const viewer = byId("viewer", RingcutViewer);
export const { service } = viewer;
service.key = localStorage.getItem(KEY_ITEM) ?? "";

/** @param {string} id */
export const element = (id) => byId(id, HTMLElement);

/** @param {string} id */
export const button = (id) => byId(id, HTMLButtonElement);

/** @param {string} text */
export function notify(text) {
  element("notice-text").textContent = text;
  element("notice").hidden = text === "";
}

/** @param {unknown} error */
export function report(error) {
  if (!isProblem(error, "unauthorized")) {
    return notify(error instanceof Error ? error.message : String(error));
  }
  element("key-advice").textContent = service.key
    ? "That key was not accepted. Check it and try again."
    : "This service needs a key. Whoever runs it can give you one.";
  byId("key-dialog", HTMLDialogElement).showModal();
}

/**
 * Runs what the user asked for, and tells them if it fails.
 * @param {() => Promise<unknown>} action
 */
export function attempt(action) {
  notify("");
  return action().catch(report);
}

/** @param {string} key */
function useKey(key) {
  if (key) localStorage.setItem(KEY_ITEM, key);
  else localStorage.removeItem(KEY_ITEM);
  location.reload();
}

/**
 * The fields of a form that are filled in.
 * @param {HTMLFormElement} form
 * @returns {Fields}
 */
export const filledIn = (form) =>
  Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));

/**
 * If a request fails, shows the form's field that would settle the problem.
 * @template Answer
 * @param {HTMLFormElement} form
 * @param {Promise<Answer>} request
 */
export const pointOut = (form, request) =>
  request.catch((error) => {
    const field = form.elements.namedItem(error.field ?? "");
    if (field instanceof HTMLElement) {
      form.closest("details")?.setAttribute("open", "");
      field.focus();
    }
    throw error;
  });

/**
 * Fills a definition list, leaving out what is not known.
 * @param {string} id
 * @param {Record<string, string | Node | false | null | undefined>} facts
 */
export function showFacts(id, facts) {
  const rows = Object.entries(facts).flatMap(([name, value]) =>
    value ? [make("dt", {}, name), make("dd", {}, value)] : [],
  );
  element(id).replaceChildren(...rows);
}

/**
 * Rebuilds a list only when its content changes, so that what is in it keeps the focus.
 * @param {string} id
 * @param {unknown} content
 * @param {() => Node[]} build
 */
export function showList(id, content, build) {
  const [list, key] = [element(id), JSON.stringify(content)];
  if (list.dataset.content !== key) list.replaceChildren(...build());
  list.dataset.content = key;
}

element("dismiss").onclick = () => notify("");
element("key-form").onsubmit = () => useKey(byId("key", HTMLInputElement).value.trim());
Object.assign(element("forget-key"), { hidden: !service.key, onclick: () => useKey("") });
viewer.addEventListener("problem", (event) => report(/** @type {CustomEvent} */ (event).detail));
