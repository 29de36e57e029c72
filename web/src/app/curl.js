// The curl command for what was last done to a job.

import { partsOf } from "../service.js";
import { attempt, element, service } from "./shell.js";

/** @import { Fields, FieldValue } from "../types.js" */

/** @type {Map<string | undefined, string>} */
const calls = new Map();

/** @param {string} word */
const forShell = (word) =>
  /^[\w@=:,./+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * After -F, curl gives `@`, `<`, `;`, `,` and `"` meanings of its own.
 * @param {[string, FieldValue]} part
 */
function argumentOf([name, value]) {
  if (!(value instanceof File)) {
    const flag = /^[\w./-]*$/.test(String(value)) ? "-F" : "--form-string";
    return `${flag} ${forShell(`${name}=${value}`)}`;
  }
  const isPlain = /^[\w.+-]+$/.test(value.name);
  const file = isPlain ? value.name : `"${value.name.replace(/["\\]/g, "\\$&")}"`;
  return `-F ${forShell(`${name}=@${file}`)}`;
}

/**
 * Records a call that made the job, or that was made while it was open.
 * @param {string} id
 * @param {string} route
 * @param {Fields} fields
 */
export function showCall(id, route, fields) {
  const lines = [
    "curl -H 'Prefer: wait=60'",
    ...(service.key ? ['-H "Authorization: Bearer $RINGCUT_KEY"'] : []),
    forShell(`${service.url}/v1/jobs/${route}`),
    ...partsOf(fields).map(argumentOf),
  ];
  calls.set(id, lines.join(" \\\n  "));
}

/** @param {string | undefined} id */
export function showCallOf(id) {
  const call = calls.get(id) ?? "";
  element("call").hidden = call === "";
  if (element("curl").textContent !== call) element("curl").textContent = call;
}

element("copy-call").onclick = () => {
  getSelection()?.selectAllChildren(element("curl"));
  // Over plain HTTP there is no clipboard, and the selection is left for Ctrl+C.
  attempt(async () => navigator.clipboard?.writeText(element("curl").textContent));
};
