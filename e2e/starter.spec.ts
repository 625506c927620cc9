// The starter fills the first view by itself, and only with what the whole compiler would.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { exampleText, ROOT } from "./command.js";
import { expect, test } from "./explorer.js";

const WHOLE = "**/pkg/worker_bg.wasm";

test.skip(!existsSync(join(ROOT, "dist/pkg/starter.js")), "a quick build has no starter");

test("the first view, and an edit to it, need nothing of the whole compiler", async ({
  explorer,
  page,
  stranger,
}) => {
  await page.context().route(WHOLE, () => undefined);
  await explorer.visit();
  await explorer.type(exampleText("blur.frag"));

  const other = await stranger();
  await other.visit();
  await other.setTarget("cayman");
  await other.setTarget("mali400");
  await other.type(exampleText("blur.frag"));
  expect(await explorer.pane("hex").locator(".digits").count()).toBeGreaterThan(5);
  const words = (of: typeof other) => of.pane("hex").locator(".digits").allTextContents();
  expect(await words(explorer)).toEqual(await words(other));
});

test("a program with a vertex shader waits for the whole compiler", async ({ explorer }) => {
  await explorer.open(exampleText("transform.vert"), "mali400", "vs");
  await expect(explorer.pane("hex").locator(".digits").first()).toBeVisible();
});
