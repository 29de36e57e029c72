// The real service and a real browser. RINGCUT_BINARY and CHROMIUM name them.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

const binary =
  process.env.RINGCUT_BINARY ?? join(import.meta.dirname, "../../target/debug/ringcut");
const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);

export const scratch = mkdtempSync(join(tmpdir(), "ringcut-"));
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export function generate(...flags) {
  const folder = mkdtempSync(join(scratch, "stack-"));
  execFileSync(binary, ["synth", "-o", folder, ...flags], { stdio: "pipe" });
  const files = (name) => readdirSync(join(folder, name)).map((file) => join(folder, name, file));
  return { images: files("images"), truths: files("truth") };
}

/** A service and a page of its own for one test, which fails if a script on the page does. */
export async function start(context, ...flags) {
  const place = [`--data-dir=${mkdtempSync(join(scratch, "data-"))}`, "--listen=127.0.0.1:0"];
  const service = spawn(binary, ["serve", "--log=error", ...place, ...flags]);
  const exit = once(service, "exit");
  const url = String(await once(service.stdout, "data")).match(/http:\S+/)[0];
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 } });
  page.setDefaultTimeout(180_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (line) => line.text().includes("Security Policy") && faults.push(line.text()));
  const stop = async () => service.kill("SIGKILL") && (await exit);
  context.after(async () => {
    await page.close();
    await stop();
    assert.deepEqual(faults, []);
  });
  return { page, url, stop, user: new User(page, url) };
}

class User {
  constructor(page, url) {
    Object.assign(this, { page, url, viewer: page.locator("ringcut-viewer") });
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  async upload(images) {
    await this.page.goto(this.url);
    await this.page.getByLabel("Slices of a stack").setInputFiles(images);
    await this.page.getByText("Label slice 0").waitFor();
    await this.settled();
  }

  /** Until nothing is on its way, and what has come is drawn. */
  async settled() {
    await this.page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
    await this.page.evaluate(() => new Promise(requestAnimationFrame));
  }

  async propagate() {
    const before = await this.jobId();
    await this.page.getByRole("button", { name: /^Propagate/ }).click();
    await this.page.waitForFunction((before) => {
      const { job, reports } = document.querySelector("ringcut-viewer");
      return job?.id !== before && job?.status === "succeeded" && reports.size === job.slices;
    }, before);
    await this.settled();
    return this.json(`/v1/jobs/${await this.jobId()}`);
  }

  jobId() {
    return this.viewer.getAttribute("job");
  }

  async json(path) {
    return (await fetch(this.url + path)).json();
  }

  /** Where a pixel of the slice is on the screen. */
  pointOf(place) {
    return this.viewer.evaluate(({ stage }, place) => {
      const { left, top } = stage.element.getBoundingClientRect();
      const [x, y] = stage.view.pointOf(place);
      return [left + x, top + y];
    }, place);
  }

  async click(...places) {
    for (const place of places) await this.page.mouse.click(...(await this.pointOf(place)));
    await this.settled();
  }

  async drag(from, to) {
    await this.page.mouse.move(...(await this.pointOf(from)));
    await this.page.mouse.down();
    await this.page.mouse.move(...(await this.pointOf(to)), { steps: 5 });
    await this.page.mouse.up();
    await this.settled();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await this.settled();
  }

  /** The labels that the viewer shows at these pixels. */
  labelsAt(...places) {
    return this.viewer.evaluate(
      ({ stage }, places) => places.map((place) => stage.scene.runs?.labelAt(place)),
      places,
    );
  }

  picture() {
    return this.viewer.getByRole("application").screenshot();
  }

  async download(name) {
    const link = this.page.getByRole("link", { name });
    return (await Promise.all([this.page.waitForEvent("download"), link.click()]))[0].path();
  }
}
