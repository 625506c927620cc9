import type { Page } from "@playwright/test";
import { expect, test } from "./explorer.js";

const MAIN = `#include "lib/gain.glsl"
varying vec4 colour;
void main() { gl_FragColor = gain(colour); }`;
const LIBRARY = `#ifndef GAIN
#define GAIN 0.375
#endif
vec4 gain(vec4 c) { return sqrt(c) * GAIN; }`;

async function openFiles(page: Page, files: Record<string, string>): Promise<void> {
  await page
    .locator("input[type=file]")
    .first()
    .setInputFiles(
      Object.entries(files).map(([name, text]) => ({
        name,
        mimeType: "text/plain",
        buffer: Buffer.from(text),
      })),
    );
}

test("an included file has a tab, with its own text and its own errors", async ({
  explorer,
  page,
}) => {
  await explorer.visit();
  await openFiles(page, { "gain.glsl": LIBRARY, "a.frag": MAIN });
  await expect(explorer.pane("nir")).toContainText("0.375");
  const tab = page.locator("button.tab", { hasText: "gain.glsl" });
  await tab.click();
  await expect(explorer.pane("source")).toContainText("#ifndef GAIN");
  await explorer.type(LIBRARY.replace("sqrt", "root"));
  await expect(explorer.pane("problems")).toContainText("root");
  await expect(tab.getByLabel("has errors")).toBeVisible();
  await explorer.type(LIBRARY.replace("0.375", "0.625"));
  await expect(explorer.pane("nir")).toContainText("0.625");
  await explorer.pane("source").getByRole("button", { name: "Fragment" }).click();
  await expect(explorer.pane("source")).toContainText("gain(colour)");
});

test("a missing file can be added, and a link holds it and the defines", async ({
  explorer,
  page,
  otherUser,
}) => {
  await explorer.open(MAIN);
  await expect(explorer.pane("problems")).toContainText("cannot find the file");
  await explorer.button("Add lib/gain.glsl").click();
  await explorer.settled();
  await explorer.editor.click();
  await page.keyboard.insertText(LIBRARY);
  await expect(explorer.pane("nir")).toContainText("0.375");
  await explorer.button("Options").click();
  await page.getByLabel("Defines").fill("GAIN=0.875");
  await expect(explorer.pane("nir")).toContainText("0.875");
  await page.keyboard.press("Escape");

  const other = await otherUser();
  await other.visit(await explorer.link());
  await expect(other.pane("nir")).toContainText("0.875");
  await other.openExample("Hash noise");
  await expect(other.page.locator("button.tab", { hasText: "gain.glsl" })).toHaveCount(0);
});

test("a file that the page lacks completes the open shader", async ({ explorer, page }) => {
  await explorer.open(MAIN);
  await openFiles(page, { "gain.glsl": LIBRARY });
  await expect(explorer.pane("nir")).toContainText("0.375");
  await expect(page.locator("button.tab", { hasText: "gain.glsl" })).toBeVisible();
});
