import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { start } from "./support.js";

/** A red and a blue disc on grey. */
async function twoDiscs(page) {
  const address = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 120, height: 80 });
    const context = canvas.getContext("2d");
    for (const [x, radius, color] of [
      [60, 100, "#999"],
      [32, 20, "#c33"],
      [88, 20, "#33c"],
    ]) {
      context.beginPath();
      context.arc(x, 40, radius, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: color }).fill();
    }
    return canvas.toDataURL();
  });
  const buffer = Buffer.from(address.split(",")[1], "base64");
  return { name: "discs.png", mimeType: "image/png", buffer };
}

test("scribbles pick an object", async (context) => {
  const { page, url, user } = await start(context);
  const sampled = async (action) => {
    const before = await user.jobId();
    await action();
    await page.waitForFunction((before) => {
      const { job } = document.querySelector("ringcut-viewer");
      return job?.id !== before && job?.status === "succeeded";
    }, before);
    await user.settled();
    return user.labelsAt([32, 50], [88, 50], [60, 8]);
  };
  await page.goto(url);
  const picture = await twoDiscs(page);
  await sampled(() => page.getByLabel("A picture of one object").setInputFiles(picture));
  await sampled(() => user.drag([25, 40], [40, 40]));
  await user.press("2");
  assert.deepEqual(await sampled(() => user.drag([88, 45], [70, 3])), [1, 0, 0]);
  await sampled(() => user.press("Control+z"));
  await user.press("1");
  assert.deepEqual(await sampled(() => user.drag([80, 40], [95, 40])), [1, 1, 0]);
  assert.equal(readFileSync(await user.download(/^mask.png/), "latin1").slice(1, 4), "PNG");
});
