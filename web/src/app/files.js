// Files that are dropped or chosen.

import { byId } from "../dom.js";
import { attempt, element } from "./shell.js";

const byName = new Intl.Collator("en", { numeric: true }).compare;
/** What a file manager leaves in a folder. */
const CLUTTER = /^(\..*|thumbs\.db|desktop\.ini)$/i;

/**
 * Calls `take` with the files in order of name, since a file manager gives them in any order.
 * @param {string} zoneId
 * @param {string} inputId
 * @param {(files: File[]) => Promise<unknown>} take
 */
export function acceptFiles(zoneId, inputId, take) {
  const [zone, input] = [element(zoneId), byId(inputId, HTMLInputElement)];
  /** @param {File[]} files */
  const deliver = async (files) => {
    const wanted = files.filter((file) => !CLUTTER.test(file.name));
    if (wanted.length === 0) throw new Error("There are no files in that. Drop image files.");
    await take(wanted.sort((a, b) => byName(a.name, b.name)));
  };
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length > 0) attempt(() => deliver(files));
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    const dropped = [...(event.dataTransfer?.items ?? [])].map(filesOf);
    attempt(async () => deliver((await Promise.all(dropped)).flat()));
  };
}

/**
 * A file, or the files directly inside a folder.
 * @param {DataTransferItem} item
 * @returns {Promise<File[]>}
 */
async function filesOf(item) {
  const [file, entry] = [item.getAsFile(), item.webkitGetAsEntry()];
  if (!entry?.isDirectory) return file ? [file] : [];
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return Promise.all(files);
    for (const member of /** @type {FileSystemFileEntry[]} */ (batch)) {
      if (member.isFile) files.push(new Promise((resolve, reject) => member.file(resolve, reject)));
    }
  }
}

// A drop beside a zone would make the browser leave the page for the file.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
