// What users stored with a release opens in the page: the fixtures of tests/promises.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT } from "./command.js";
import { expect, test } from "./explorer.js";

const fixture = (name: string): unknown =>
  JSON.parse(readFileSync(join(ROOT, "tests/promises", name), "utf8"));

interface Linked {
  title: string;
  mode?: string;
  program: { target: string };
}

for (const [link, state] of Object.entries(fixture("links.json") as Record<string, Linked>)) {
  test(`the released link "${state.title}" opens in its mode`, async ({ explorer, page }) => {
    await explorer.visit(explorer.site + link);
    await expect(page.locator(".modes [aria-pressed=true]")).toHaveText(state.mode ?? "explore", {
      ignoreCase: true,
    });
    await expect(page.getByLabel("Target", { exact: true }).first()).toHaveValue(
      state.program.target,
    );
    await expect(explorer.editor).toContainText("gl_FragColor");
  });
}

test("released saved state opens with its draft and its theme", async ({ explorer, page }) => {
  await page.addInitScript(
    (saved) => {
      for (const [key, value] of Object.entries(saved)) localStorage.setItem(key, value);
    },
    fixture("saved-state.json") as Record<string, string>,
  );
  await explorer.visit();
  await expect(explorer.editor).toContainText("// still open");
  await expect(page.locator("html")).toHaveClass(/dark/);
  await explorer.button("Examples").click();
  await page.locator(".draft .entry", { hasText: "Earlier work" }).click();
  await expect(explorer.editor).toContainText("// a draft");
});
