import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename } from "node:path";
import { test } from "node:test";
import { generate, start } from "./support.js";

test("the example shows a job on another site", async (context) => {
  const site = createServer().listen(0, "127.0.0.1");
  await once(site, "listening");
  context.after(() => site.close());
  const origin = `http://127.0.0.1:${site.address().port}`;
  const { page, url, user } = await start(context, `--allow-origin=${origin}`);
  const example = readFileSync(new URL("../examples/embed.html", import.meta.url), "utf8");
  site.on("request", (_, reply) => reply.end(example.replaceAll("http://localhost:8080", url)));

  const { images, truths } = generate("--width=160", "--height=120", "--slices=3");
  const body = new FormData();
  const add = (name, path) => body.append(name, new File([readFileSync(path)], basename(path)));
  for (const image of images) add("images", image);
  add("template", truths[0]);
  const headers = { Prefer: "wait=120" };
  await fetch(`${url}/v1/jobs/propagate`, { method: "POST", body, headers });

  await page.goto(origin);
  await user.button("Outlines").waitFor();
  await page.getByLabel("Slice number").and(page.locator("[max='2']")).waitFor();
  await user.button("Next slice").click();
  await user.press("ArrowRight");
  assert.equal(await page.locator("output").textContent(), "slice 2");
  assert.ok((await user.labelsAt([80, 60]))[0] > 0);
  assert.ok((await user.viewer.getByRole("application").boundingBox()).height > 400);
});
