// Everything here goes through the generated client, with no casts, so the spec alone must suffice.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { client } from "./generated/client.gen.ts";
import * as api from "./generated/index.ts";

const binary = process.env.RINGCUT_BINARY ?? "../../target/debug/ringcut";
const directory = mkdtempSync(join(tmpdir(), "ringcut-"));
const key = "key-of-the-tests";
execFileSync(binary, ["synth", "-o", directory, "--width=160", "--height=120", "--slices=3"]);
const flags = [`--data-dir=${directory}/data`, "--listen=127.0.0.1:0", `--api-key=${key}`];
const service = spawn(binary, ["serve", "--log=error", ...flags]);
after(async () => {
  service.kill();
  await once(service, "exit");
  rmSync(directory, { recursive: true });
});
const [greeting] = await once(service.stdout, "data");
client.setConfig({
  baseUrl: String(greeting).trim().split(" ").at(-1),
  auth: ({ scheme }) => (scheme === "bearer" ? key : undefined),
});

const file = (path: string) => new File([readFileSync(join(directory, path))], path);
const images = [0, 1, 2].map((slice) => file(`images/00${slice}.png`));
const waiting = { headers: { Prefer: "wait=120" }, throwOnError: true } as const;

test("files go up, and results come down", async () => {
  const template = [file("truth/000.png")];
  const { data: job } = await api.submitPropagate({
    body: { images, template, template_slice: [0], topology: "strict", metadata: { by: "ts" } },
    ...waiting,
  });
  assert.equal(job.status, "succeeded");
  assert.deepEqual(job.metadata, { by: "ts" });

  const { data: labels } = await api.getSliceLabelsPng({ path: { id: job.id, n: 0 } });
  assert.ok(labels instanceof Blob);
  const { data: scoring } = await api.submitEvaluate({
    body: { labels: [labels], truth: template },
    ...waiting,
  });
  const { data: scores } = await api.getScoresJson({ path: { id: scoring.id } });
  assert.equal(scores?.mean.f, 1);
});

test("clicks and edits are typed objects", async () => {
  const points = [
    { x: 10, y: 10, label: 7 },
    { x: 150, y: 110, label: 9 },
  ];
  const { data: job } = await api.submitSegment({ body: { image: images[0], points }, ...waiting });
  const { data: edited } = await api.editSlice({
    path: { id: job.id },
    body: { edits: [{ kind: "remove", x: 10, y: 10 }] },
    ...waiting,
  });
  const { data: runs } = await api.getSliceRunsJson({ path: { id: edited.id, n: 0 } });
  assert.deepEqual(new Set(runs?.labels), new Set([9]));
});

test("a refusal is a typed problem", async () => {
  const { error } = await api.submitPropagate({ body: { images } });
  assert.deepEqual([error?.code, error?.field], ["missing_field", "template"]);
});
