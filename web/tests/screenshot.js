// Makes the README's picture, from generated data.

import { join } from "node:path";
import { test } from "node:test";
import { generate, start } from "./support.js";

test("screenshot", async (context) => {
  const { page, user } = await start(context);
  await user.upload(generate("--width=600", "--height=420", "--slices=30", "--grain=42").images);
  await user.button("Find the segments").click();
  await page.getByText("Options").click();
  await page.getByLabel("Voxel size").fill("0.5,0.5,1.25");
  await user.propagate();
  await user.press("n", "m");
  await page.mouse.move(...(await user.pointOf([330, 210])));
  await user.settled();
  await page.screenshot({
    path: join(import.meta.dirname, "../../docs/screenshot.jpg"),
    quality: 88,
  });
});
