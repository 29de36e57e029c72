// The page. Its address is `#job=ID&slice=N` for a job, and bare for the home page.

import { byId, isTyping } from "../dom.js";
import { showDownloads } from "./downloads.js";
import { showJobs } from "./jobs.js";
import { photo } from "./photo.js";
import { showReview } from "./review.js";
import { attempt, button, element, notify, viewer } from "./shell.js";
import { stack } from "./stack.js";
import { showSummary } from "./summary.js";
import { toolbar } from "./toolbar.js";
import "./upload.js";

const help = byId("help", HTMLDialogElement);

function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  const id = address.get("job");
  const wasHome = element("workspace").hidden;
  element("home").hidden = id !== null;
  element("workspace").hidden = id === null;
  notify("");
  if (id === null) {
    viewer.removeAttribute("job");
    render();
    return attempt(showJobs);
  }
  viewer.setAttribute("job", id);
  viewer.slice = Number(address.get("slice"));
  if (wasHome) viewer.stage.view.fit();
  viewer.stage.element.focus();
}

function render() {
  const { job } = viewer;
  if (!job && viewer.hasAttribute("job")) return;
  element("workspace").classList.remove("empty");
  const isPhoto = job?.kind === "sample";
  const workbench = isPhoto ? photo : stack;
  stack.open(isPhoto ? undefined : job);
  photo.open(isPhoto ? job : undefined);
  toolbar.show(workbench);
  showSummary();
  showReview();
  showDownloads();
}

let rememberingSlice = 0;
viewer.addEventListener("slicechange", () => {
  render();
  // Browsers limit how often the address may change.
  clearTimeout(rememberingSlice);
  rememberingSlice = setTimeout(() => {
    const id = viewer.getAttribute("job");
    if (id) history.replaceState(null, "", `#job=${id}&slice=${viewer.slice}`);
  }, 300);
});
viewer.addEventListener("jobchange", render);
// Otherwise the panels would still describe the job that was open before.
viewer.addEventListener("problem", () =>
  element("workspace").classList.toggle("empty", !viewer.job),
);
addEventListener("workchange", render);
addEventListener("hashchange", route);

addEventListener("keydown", (event) => {
  if (event.key === "Escape") notify("");
  if ((event.ctrlKey || event.metaKey) && event.key === "Enter") return button("propagate").click();
  if (event.defaultPrevented || isTyping(event)) return;
  if (event.key === "?") return help.showModal();
  if (element("workspace").hidden) return;
  viewer.handleKey(event);
  if (!event.defaultPrevented && toolbar.handleKey(event)) event.preventDefault();
});
addEventListener("keyup", viewer.handleKey);
element("show-help").onclick = () => help.showModal();

route();
