// Whatever the user has made must outlast the next click, paste and reload.

import type { Page } from "@playwright/test";
import { fragment } from "./address.js";
import { PLAIN_FRAGMENT } from "./driver-logs.js";
import { expect, type Explorer, test } from "./explorer.js";
import { LearnMode, lesson, LESSON_NAMES } from "./learn-mode.js";
import { LOOP, OTHER, TWO_JOBS } from "./shaders.js";

/** Opens each draft in turn, and gives their texts. */
async function draftTexts(explorer: Explorer): Promise<string> {
  const texts = [await explorer.editor.textContent()];
  await explorer.openExample("Ripple");
  for (const [index] of (await explorer.drafts()).entries()) {
    await explorer.button("Examples").click();
    await explorer.page.locator(".draft .entry").nth(index).click();
    await expect(explorer.pane("source").locator(".caption")).not.toHaveText("Ripple");
    texts.push(await explorer.editor.textContent());
    await explorer.openExample("Ripple");
  }
  return texts.join("\n");
}

async function pinnedSource(explorer: Explorer) {
  const diff = explorer.pane("differences");
  await diff.getByRole("button", { name: "Source", exact: true }).click();
  return diff.locator(".removed");
}

test("a pinned source outlasts a click under All targets", async ({ explorer }) => {
  await explorer.open(TWO_JOBS);
  await explorer.setMode("Compare");
  await explorer.button("Pin this result").click();
  await explorer.paste(OTHER);
  await explorer.button("Cayman").click();
  await expect(explorer.pane("changes").locator("tbody th")).toContainText(["Cayman", "Cayman"]);
  await expect(await pinnedSource(explorer)).toContainText(["floor(a)"]);
});

test("a pin outlasts the opening of a draft that had another", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  await explorer.setMode("Compare");
  await explorer.button("Pin this result").click();
  await explorer.append("\n// With a pin of its own.");
  await explorer.open(TWO_JOBS);
  await explorer.setMode("Compare");
  await explorer.button("Pin this result").click();
  await explorer.button("Examples").click();
  await page.locator(".draft .entry").click();
  await expect(explorer.editor).toContainText("a pin of its own");
  await expect(await pinnedSource(explorer)).toContainText(["floor(a)"]);
});

test("a text that was pinned and then edited is still a draft after Unpin", async ({
  explorer,
  page,
}) => {
  await explorer.open(TWO_JOBS);
  await explorer.append("\n// First try");
  await explorer.setMode("Compare");
  await explorer.button("Pin this result").click();
  await explorer.editor.press("Backspace");
  await page.keyboard.insertText("ial");
  await explorer.button("Unpin").click();
  expect(await draftTexts(explorer)).toContain("// First try");
});

test("a shader that is pasted over stays a draft, however it goes", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  await explorer.append("\n// The first.");
  await explorer.paste(`${TWO_JOBS}\n// The second.`);
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("Delete");
  await explorer.paste(`${LOOP}\n// The third.`);
  // All but the first line is replaced.
  for (const key of ["ControlOrMeta+Home", "End", "Shift+ControlOrMeta+End"])
    await page.keyboard.press(key);
  await page.keyboard.insertText("\n// The fourth.");
  const texts = await draftTexts(explorer);
  for (const ordinal of ["first", "second", "third", "fourth"])
    expect(texts).toContain(`// The ${ordinal}.`);
});

test("a draft has a telling name and a first line", async ({ explorer }) => {
  await explorer.visit();
  await explorer.paste(
    "precision mediump float;\n// Ink on paper.\nuniform vec4 ink;\nvoid main() { gl_FragColor = ink; }",
  );
  await explorer.openExample("Ripple");
  expect(await explorer.drafts()).toEqual([
    expect.stringMatching(/^Fragment shader with ink\/\/ Ink on paper\./),
  ]);
});

test("a schedule by hand outlasts one for the other stage, a reload and an example", async ({
  explorer,
  page,
}) => {
  const vertex =
    "attribute vec4 p;\nvarying vec4 v;\nvoid main() { gl_Position = p; v = vec4(fract(p.x)); }";
  const sources = [
    { stage: "vs", text: vertex },
    { stage: "fs", text: "varying vec4 v;\nvoid main() { gl_FragColor = vec4(floor(v.x)); }" },
  ];
  const state = {
    program: { sources, target: "evergreen" },
    stage: "vs",
    mode: "learn",
    learn: { activity: "by_hand" },
  };
  const learn = new LearnMode(explorer);
  await explorer.visit(explorer.site + fragment(state));
  await learn.move("FRACT", 1, 1);
  const own = await learn.placements();
  await explorer.button("Fragment").click();
  await expect(learn.node("FLOOR")).toBeVisible();
  await expect(page.locator(".outdated")).toHaveCount(0);
  await explorer.button("Clear").click();
  await explorer.append("\n// Touched.");
  await page.reload();
  await explorer.button("Vertex").click();
  await expect.poll(() => learn.placements()).toEqual(own);

  await learn.move("FRACT", 2, 1);
  const later = await learn.placements();
  await explorer.openExample("Ripple");
  await explorer.button("Examples").click();
  await page.locator(".draft .entry").click();
  await expect.poll(() => learn.placements()).toEqual(later);
});

test("a schedule by hand outlasts Back and Next in a lesson", async ({ explorer, page }) => {
  const isByHand = ({ opens }: { opens: string }) => opens === "empty_hand";
  const name = LESSON_NAMES.find((it) => lesson(it).pages.slice(1).some(isByHand)) ?? "";
  const learn = new LearnMode(explorer);
  await learn.startLesson(lesson(name).title);
  for (let turn = 0; turn < lesson(name).pages.findIndex(isByHand); turn++)
    await explorer.button("Next").click();
  await page.locator(".tray .chip").first().click();
  await learn.grid.locator(".slot:has(.legal)").first().click();
  await expect.poll(() => learn.placements()).toHaveLength(1);
  const own = await learn.placements();
  await explorer.button("Back").click();
  await explorer.button("Next").click();
  await expect(page.locator(".tray")).toBeVisible();
  await expect.poll(() => learn.placements()).toEqual(own);
});

async function dropGreen(page: Page): Promise<void> {
  const dataTransfer = await page.evaluateHandle(async () => {
    const canvas = new OffscreenCanvas(1, 1);
    canvas
      .getContext("2d")
      ?.putImageData(new ImageData(new Uint8ClampedArray([0, 200, 0, 255]), 1), 0, 0);
    const transfer = new DataTransfer();
    transfer.items.add(
      new File([await canvas.convertToBlob()], "green.png", { type: "image/png" }),
    );
    return transfer;
  });
  await page.locator(".preview").dispatchEvent("drop", { dataTransfer });
}

const corner = (page: Page) =>
  page
    .locator(".picture canvas")
    .first()
    .evaluate((it: HTMLCanvasElement) => [
      ...(it.getContext("2d")?.getImageData(9, 9, 1, 1).data ?? []),
    ]);

test("a dropped image outlasts a reload, and a link says that it lacks it", async ({
  explorer,
  page,
  otherUser,
}) => {
  const GREEN = [0, 200, 0, 255];
  await explorer.open(
    "uniform sampler2D paint;\nvarying vec2 uv;\nvoid main() { gl_FragColor = texture2D(paint, uv); }",
  );
  await explorer.setMode("Tune");
  await page.getByLabel("Picture size").selectOption("64x64");
  await dropGreen(page);
  await expect.poll(() => corner(page)).toEqual(GREEN);
  await page.reload();
  await expect.poll(() => corner(page)).toEqual(GREEN);
  await expect(explorer.notice).toHaveCount(0);

  await explorer.button("Share").click();
  await expect(page.locator(".share .panel")).toContainText("green.png, but does not hold it");
  await page.keyboard.press("Escape");
  const reader = await otherUser();
  await reader.visit(await explorer.link());
  await expect(reader.notice).toContainText("green.png");
  await expect(reader.pane("preview")).toContainText("not in this browser");
  await dropGreen(reader.page);
  await expect.poll(() => corner(reader.page)).toEqual(GREEN);
  await expect(reader.pane("preview")).not.toContainText("not in this browser");
});

test("a phone's pane on show outlasts a reload", async ({ explorer, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await explorer.open(PLAIN_FRAGMENT);
  await page.getByRole("navigation", { name: "Panes" }).getByText("Hex").click();
  await page.reload();
  await expect(explorer.pane("hex")).toBeVisible();
});
