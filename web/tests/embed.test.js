import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename } from "node:path";
import { test } from "node:test";
import { generate, start } from "./support.js";

/** A service with a job of three slices, and another site that serves `html(url, job)`. */
async function visit(context, html, key) {
  const site = createServer().listen(0, "127.0.0.1");
  await once(site, "listening");
  context.after(() => site.close());
  const origin = `http://127.0.0.1:${site.address().port}`;
  const flags = [`--allow-origin=${origin}`, ...(key ? [`--api-key=${key}`] : [])];
  const { page, url, user } = await start(context, ...flags);

  const { images, truths } = generate("--width=160", "--height=120", "--slices=3");
  const body = new FormData();
  const add = (name, path) => body.append(name, new File([readFileSync(path)], basename(path)));
  for (const image of images) add("images", image);
  add("template", truths[0]);
  const headers = { Prefer: "wait=120", Authorization: `Bearer ${key}` };
  const reply = await fetch(`${url}/v1/jobs/propagate`, { method: "POST", body, headers });
  const { id } = await reply.json();
  site.on("request", (_, reply) => reply.end(html(url, id)));
  await page.goto(origin);
  await page.getByText("of 0–2").waitFor();
  await user.settled();
  return { page, user };
}

test("the example shows a job on another site", async (context) => {
  const example = readFileSync(new URL("../examples/embed.html", import.meta.url), "utf8");
  const html = (url) => example.replaceAll("http://localhost:8080", url);
  const { page, user } = await visit(context, html);
  await user.button("Next slice").click();
  await user.press("ArrowRight");
  assert.equal(await page.locator("output").textContent(), "slice 2");
  assert.ok((await user.labelsAt([80, 60]))[0] > 0);
  assert.ok((await user.viewer.getByRole("application").boundingBox()).height > 400);
});

test("attributes and a key choose what it shows", async (context) => {
  const key = "key-of-the-tests";
  const html = (url, job) => `<!doctype html>
    <ringcut-viewer service="${url}/" job="${job}" slice="1"></ringcut-viewer>
    <script type="module">
      import "${url}/web/viewer/element.js";
      document.querySelector("ringcut-viewer").apiKey = "${key}";
    </script>`;
  const { page, user } = await visit(context, html, key);
  assert.equal(await page.getByLabel("Slice number").inputValue(), "1");
  assert.ok((await user.labelsAt([80, 60]))[0] > 0);
});
