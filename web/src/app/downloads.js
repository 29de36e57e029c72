// The files that can be taken away.

import { make } from "../dom.js";
import { pathOf } from "../service.js";
import { attempt, element, service, showList, viewer } from "./shell.js";
import { stack } from "./stack.js";

/** Each is offered if the job links to it. The first list is always in sight. */
const MAIN = {
  "labels.tif": "Labels for Fiji and napari",
  "results.zip": "Labels and all tables",
  "mask.png": "The object",
  "marginal.tif": "Each pixel's probability",
};
const OTHERS = {
  "regions.csv": "Measurements by slice",
  "grains.csv": "Measurements in 3D",
  "adjacency.csv": "Neighbors",
  "summary.json": "Sizes, ASTM grain size",
  "labels.npy": "NumPy",
  "labels.vtk": "ParaView, DREAM.3D",
  "coco.json": "CVAT",
  "events.json": "Changes of topology",
  "slices/{n}/labels.tif": "This slice's labels",
  "slices/{n}/regions.geojson": "This slice for QuPath",
  "slices/{n}/overlay.png": "This slice as a picture",
  "slices/{n}/confidence.tif": "This slice's confidence",
  "heatmap.png": "Probability as a picture",
  "boundary.tif": "Boundary probability",
  "samples.tif": "Sampled shapes",
  "area.json": "Distribution of the area",
  "scores.json": "Scores",
};
/** What a draft has, although the page holds only its id. */
const OF_A_DRAFT =
  /^(labels\.|results|regions|adjacency|summary|coco|slices.*(labels|regions|overlay))/;

export function showDownloads() {
  const { job, slice } = viewer;
  if (!job) return;
  const draft = stack.corrections.get(slice);
  /** @param {string} name */
  const linkOf = (name) => {
    const isOfTheSlice = job.slices === 1 || name.includes("{n}");
    if (draft && isOfTheSlice && OF_A_DRAFT.test(name)) {
      return `${pathOf(draft)}/${name.replace("{n}", "0")}`;
    }
    return job.status === "succeeded" ? job.links[name]?.replace("{n}", String(slice)) : undefined;
  };
  const [main, others] = [MAIN, OTHERS].map((uses) =>
    Object.entries(uses).flatMap(([name, use]) => {
      const href = linkOf(name);
      return href ? [{ href, use, download: name.replace("s/{n}/", `-${slice}-`) }] : [];
    }),
  );
  element("downloading").hidden = main.length + others.length === 0;
  element("stale").hidden = job.kind !== "propagate" || stack.corrections.size === 0;
  element("more-title").textContent = main.length > 0 ? "Other formats" : "This slice";
  showList("downloads", main, () => main.map(rowOf));
  showList("more-downloads", others, () => others.map(rowOf));
}

/** @param {{href: string, use: string, download: string}} file */
function rowOf({ href, use, download }) {
  const link = make("a", { href: service.url + href, download }, make("b", {}, download), use);
  // A link streams to the disk, but cannot carry a key.
  link.onclick = (event) => {
    if (!service.key) return;
    event.preventDefault();
    link.ariaBusy = "true";
    attempt(async () => save(await service.blob(href), download)).then(() => {
      link.ariaBusy = "false";
    });
  };
  return make("li", {}, link);
}

/** @type {(content: Blob, download: string) => void} */
function save(content, download) {
  const href = URL.createObjectURL(content);
  make("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
