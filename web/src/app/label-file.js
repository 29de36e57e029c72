// A file of labels for the slice in view, and how to read it.

import { byId } from "../dom.js";
import { acceptFiles } from "./files.js";
import { filledIn, viewer } from "./shell.js";

/** @import { Seed } from "./drafts.js" */

class LabelFile {
  form = byId("template-reading", HTMLFormElement);
  /** @type {(step: Seed) => void} */
  onChosen = () => {};

  constructor() {
    acceptFiles("template-zone", "template-file", async ([template, ...others]) => {
      if (others.length > 0) throw new Error("Drop one label file, for the slice in view.");
      const { slice } = viewer;
      const read = () => {
        viewer.slice = slice;
        const fields = { template, ...filledIn(this.form) };
        this.onChosen({ kind: "file", name: template.name, fields });
      };
      this.form.reset();
      Object.assign(this.form, { hidden: false, onchange: read });
      read();
    });
  }

  forget() {
    this.form.hidden = true;
  }
}

export const labelFile = new LabelFile();
