import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generate, scratch, start } from "./support.js";

const { images, truths } = generate("--width=240", "--height=180", "--slices=6", "--grain=45");
const [NEAR, FAR] = [
  [20, 20],
  [220, 160],
];

test("from raw images to a corrected volume", async (context) => {
  const { page, url, user } = await start(context);
  page.on("request", (request) => assert.ok(request.url().startsWith(url), request.url()));
  await user.upload(images.toReversed());
  await user.button("Find the segments").click();
  const first = await user.propagate();
  assert.equal(first.input.images.files[0], "000.png");

  await user.press("n");
  const [slice] = first.result.worth_checking;
  assert.equal(await page.getByLabel("Slice number").inputValue(), String(slice));
  const before = await user.labelsAt(NEAR, FAR);
  assert.notEqual(before[0], before[1]);
  await user.button("Merge").click();
  await user.click(NEAR, FAR);
  assert.deepEqual(await user.labelsAt(NEAR, FAR), [before[0], before[0]]);
  await user.press("Control+z");
  assert.deepEqual(await user.labelsAt(NEAR, FAR), before);
  await user.press("Control+Shift+z");
  await page.getByText("not in the volume yet").waitFor();

  const second = await user.propagate();
  assert.deepEqual(second.settings.template_slice, [0, slice]);
  const volume = readFileSync(await user.download(/^labels.tif/));
  const served = await fetch(url + second.links["labels.tif"]);
  assert.ok(volume.equals(Buffer.from(await served.arrayBuffer())));
  const [near, far] = await user.labelsAt(NEAR, FAR);
  assert.equal(near, far);
});

test("clicks label a slice, and every tool corrects it", async (context) => {
  const { page, user } = await start(context);
  await user.upload(images);
  await user.button("Click each segment myself").click();
  const places = [NEAR, FAR, [120, 90], [20, 160]];
  await user.click(...places);
  assert.deepEqual(await user.labelsAt(...places), [1, 2, 3, 4]);

  await user.press("r");
  await user.click(...places.slice(1));
  assert.deepEqual(await user.labelsAt(...places), [1, 1, 1, 1]);
  await user.click(NEAR);
  await page.getByRole("alert").getByText("The slice has only one segment.").waitFor();
  await user.press("s");
  await user.drag([160, 0], [160, 179]);
  // In a stack of six, slice 0 has every sixth id.
  assert.deepEqual(await user.labelsAt(NEAR, FAR), [1, 6]);
  await user.press("p");
  await user.click([140, 90]);
  assert.deepEqual(await user.labelsAt([140, 90]), [6]);
  await user.press("a");
  await user.click([60, 90]);
  assert.deepEqual(await user.labelsAt([60, 90]), [12]);

  await page.reload();
  await page.getByText("4 clicks, 6 corrections").waitFor();
  await user.press("Control+z");
  assert.deepEqual(await user.labelsAt([60, 90], [140, 90]), [1, 6]);
});

test("a label file is shown at once, and the keyboard is enough", async (context) => {
  const { page, user } = await start(context);
  await user.upload(images);
  await user.press("End", "ArrowLeft");
  const bare = await user.picture();
  await page.getByLabel("Labels for this slice").setInputFiles(truths[4]);
  await page.locator("#drafts").getByText("004.png").waitFor();
  await user.settled();
  assert.ok(!bare.equals(await user.picture()));

  const crosshair = () => user.viewer.evaluate(({ stage }) => stage.gestures.cursor);
  await user.press("a", "Shift+ArrowRight", "Shift+ArrowDown");
  const [before] = await user.labelsAt(await crosshair());
  await user.press("Enter");
  const [added] = await user.labelsAt(await crosshair());
  assert.ok(added > before);
  await user.press("Control+Enter");
  await page.getByText("Done", { exact: true }).waitFor();
  const job = await user.json(`/v1/jobs/${await user.jobId()}`);
  assert.deepEqual(job.settings.template_slice, [4]);

  await user.press("Home");
  for (const layer of ["o", "f", "e", "c"]) {
    const shown = await user.picture();
    await user.press(...(layer === "e" ? ["ArrowRight", layer] : [layer]));
    assert.ok(!shown.equals(await user.picture()), layer);
  }
});

test("odd names stay text, on the page and in the curl call", async (context) => {
  const { page, url, user } = await start(context);
  const name = "<img src=x> it's $(false); a,b.png";
  copyFileSync(images[0], join(scratch, name));
  await user.upload(join(scratch, name));
  assert.equal(await page.locator("h1").textContent(), name);
  const call = await page.locator("#curl").textContent();
  const again = execFileSync("sh", ["-c", call], { cwd: scratch, stdio: "pipe" });
  assert.deepEqual(JSON.parse(again).input.images.files, [name]);

  await page.goto(url);
  page.on("dialog", (dialog) => dialog.accept());
  await page.getByRole("link", { name }).nth(1).waitFor();
  await user.button("Delete").first().click();
  await page.getByRole("link", { name }).nth(1).waitFor({ state: "detached" });
  assert.equal((await user.json("/v1/jobs")).jobs.length, 1);
});

test("errors come in plain words", async (context) => {
  const { page, url, user, stop } = await start(context);
  const alert = (text) => page.getByRole("alert").getByText(text).waitFor();
  await page.goto(`${url}/#job=gone`);
  await alert("There is no job");
  await page.goto(url);
  const notes = { name: "notes.png", mimeType: "image/png", buffer: Buffer.from("to do") };
  await page.getByLabel("Slices of a stack").setInputFiles(notes);
  await alert("notes.png");

  await user.upload(images);
  const small = generate("--width=50", "--height=40", "--slices=1");
  await page.getByLabel("Labels for this slice").setInputFiles(small.truths[0]);
  await alert("50 x 40");
  await stop();
  await user.button("Find the segments").click();
  await alert("ringcut does not answer");
});

test("a service with keys asks for one", async (context) => {
  const { page, url, user } = await start(context, "--api-key=key-of-the-tests");
  await page.goto(url);
  await page.getByLabel("API key").fill("wrong");
  await user.button("Continue").click();
  await page.getByText("That key was not accepted").waitFor();
  await page.getByLabel("API key").fill("key-of-the-tests");
  await user.button("Continue").click();
  await page.getByText("None yet").waitFor();

  await user.upload(images[0]);
  await user.button("Find the segments").click();
  assert.equal(readFileSync(await user.download(/^labels.tif/), "latin1").slice(0, 2), "II");
  assert.doesNotMatch(await page.locator("#curl").textContent(), /key-of-the-tests/);
});
