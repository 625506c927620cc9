// The Learn mode: replays, reasons, schedules by hand, presenting and embedding.

import { readFileSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";
import { AxeBuilder } from "@axe-core/playwright";
import { LearnMode, lesson } from "./learn-mode.js";
import { exampleText } from "./command.js";
import { expect, test, type Explorer } from "./explorer.js";

test.use({ viewport: { width: 1280, height: 720 } });

const source = (name: string, scene: string) =>
  lesson(name).scenes[scene]?.source?.join("\n") ?? "";
/** Four transcendentals compete for slot t, and a chain hangs from the last. */
const CONTENDED = source("list-scheduling", "in-order");
const [X, Y, T] = [0, 1, 4];

async function contended(explorer: Explorer): Promise<LearnMode> {
  const learn = new LearnMode(explorer);
  await learn.open(CONTENDED, "evergreen", "vs");
  return learn;
}

test("the replay steps, scrubs and plays to the emitted schedule", async ({ explorer, page }) => {
  const learn = await contended(explorer);
  expect(await learn.placements()).toEqual([]);
  await expect(learn.why.locator("tbody tr")).toHaveCount(4);
  await page.keyboard.press("ArrowRight");
  await expect(learn.slot(0, T)).toContainText("RECIPSQRT");
  await expect(learn.why.locator("tr", { hasText: "chosen" })).toContainText("RECIPSQRT");
  await page.keyboard.press("ArrowRight");
  await expect(learn.why.locator("tr .rule")).toHaveCount(3);
  await expect(page.locator(".figure-viewer.dependences .refused")).toHaveCount(3);
  await page.keyboard.press("ArrowLeft");
  await expect(learn.position).toContainText("step 1 of");

  const steps = Number(await page.getByRole("slider").getAttribute("max"));
  await page.getByRole("slider").fill(String(steps - 3));
  await page.keyboard.press("Space");
  await expect(learn.position).toHaveText(`step ${String(steps)} of ${String(steps)}`);
  await expect(explorer.button("Play (space)")).toBeVisible();
  const origins = (cells: Element[]) => cells.map((cell) => cell.getAttribute("data-origin"));
  const replayed = await learn.grid.locator("[data-operation]").evaluateAll(origins);
  expect(replayed).toHaveLength(7);
  await explorer.button("Explore").click();
  const emitted = explorer.pane("schedule").locator(".word .cell");
  await expect.poll(() => emitted.evaluateAll(origins)).toEqual(replayed);
});

test("slots and operations say why, and bounds light what sets them", async ({
  explorer,
  page,
}) => {
  const learn = await contended(explorer);
  const lit = page.locator(".figure-viewer.dependences .involved");
  await learn.finishReplay();
  await learn.slot(0, X).click();
  await expect(learn.why).toContainText("Why is slot x of word");
  await expect(learn.why.locator(".rule").first()).toBeVisible();
  await learn.node("FLOOR").click();
  await expect(learn.why).toContainText(/no earlier\?.*MUL/);
  await expect(lit.filter({ hasText: "MUL" })).toBeVisible();
  await expect.poll(() => explorer.selectedSource()).toContain("floor");
  await explorer.pane("bound").getByRole("button", { name: "critical path" }).click();
  await expect(lit).toHaveText([/RECIPSQRT/, /FRACT/, /MUL/, /FLOOR/, /export/]);
});

test("the search beats a poor heuristic, and shows its schedule", async ({ explorer, page }) => {
  const learn = await contended(explorer);
  await page.getByLabel("Heuristic").selectOption("source-order");
  await expect(page.locator(".yardstick.length")).toHaveText("Compiler7");
  await explorer.button("Search for the best").click();
  await explorer.button("Show it").click();
  await expect(page.locator(".yardstick.length")).toHaveText(["Compiler7", "By hand4", "Optimal4"]);
  await expect(learn.why.locator(".good")).toBeVisible();
});

test("the allocator's replay hands out ranges, and says why it spills", async ({
  explorer,
  page,
}) => {
  const learn = new LearnMode(explorer);
  await learn.open(source("pressure", "roomy"), "mali400", "fs");
  await page.getByRole("spinbutton", { name: "Registers" }).fill("4");
  await explorer.button("Allocator").click();
  const ranges = page.locator(".figure-viewer.live-ranges [data-step]");
  await expect(page.locator(".figure-viewer.live-ranges .spill")).toHaveCount(2);
  await expect(ranges).toHaveCount(0);
  await learn.finishReplay();
  expect(await ranges.count()).toBeGreaterThan(4);
  await page.locator(".figure-viewer.interference .spill").click();
  await expect(learn.why).toContainText("spilled");
  await expect(page.locator(".figure-viewer.interference .involved").first()).toBeVisible();
});

test("a move is refused by name, or accepted and scored", async ({ explorer, page }) => {
  const learn = await contended(explorer);
  await explorer.button("By hand").click();
  await expect(learn.why).toContainText("the compiler's schedule");
  const compilers = await learn.placements();

  await learn.tryMove("FLOOR", 0, X);
  await expect(learn.why).toContainText("Refused");
  await expect(learn.why.locator(".rule")).toHaveText("dependence");
  await learn.tryMove("SQRT", 0, Y);
  await expect(learn.why.locator(".rule")).toHaveText("wrong-unit");
  expect(await learn.placements()).toEqual(compilers);

  await learn.grid.locator("[data-operation]", { hasText: /^SQRT/ }).dragTo(learn.slot(4, T));
  await expect(learn.why).toContainText("5 words, 1 more than the compiler");
  await expect(learn.why.locator(".good")).toBeVisible();

  // The keyboard cursor is at the slot where the drag ended.
  for (const key of ["Enter", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(learn.why).toContainText("6 words, 2 more");
  await page.keyboard.press("-");
  await expect(learn.why).toContainText("5 words, 1 more");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Delete");
  await expect(page.locator(".tray .chip")).toContainText("SQRT");
  for (let edit = 0; edit < 4; edit++) await page.keyboard.press("ControlOrMeta+z");
  await expect.poll(() => learn.placements()).toEqual(compilers);
});

test("links open at a step, and on a student's schedule", async ({ explorer, page, otherUser }) => {
  const [learn, other] = [await contended(explorer), new LearnMode(await otherUser())];
  for (let step = 0; step < 4; step++) await page.keyboard.press("ArrowRight");
  await other.explorer.visit(await explorer.link());
  await expect(other.position).toContainText("step 4 of");
  expect(await other.why.innerText()).toBe(await learn.why.innerText());
  expect(await other.placements()).toEqual(await learn.placements());

  await explorer.button("By hand").click();
  await learn.move("SQRT", 4, T);
  await other.explorer.visit(await explorer.link());
  await expect(other.why).toContainText("5 words, 1 more than the compiler");
  expect(await other.placements()).toEqual(await learn.placements());

  // As if a later compiler made other operations of the same source.
  const [site = "", data = ""] = (await explorer.link()).split("#v1.");
  const json = inflateSync(Buffer.from(data, "base64url")).toString();
  const aged = deflateSync(json.replace(/"digest":\d+/, '"digest":1')).toString("base64url");
  const later = new LearnMode(await otherUser());
  await later.explorer.visit(`${site}#v1.${aged}`);
  await expect(later.why.locator(".outdated .good")).toBeVisible();
  await expect(later.why.locator("pre")).toContainText("SQRT");
});

test("a large block is drawn a stretch at a time", async ({ explorer, page }) => {
  const learn = new LearnMode(explorer);
  await learn.open(exampleText("median.frag"), "evergreen", "fs");
  const extent = explorer.pane("graph").locator(".caption > span");
  const first = await extent.innerText();
  await learn.finishReplay();
  await expect(extent).not.toHaveText(first);
  expect(await page.locator(".figure-viewer.dependences [data-operation]").count()).toBeLessThan(
    50,
  );
  await expect(learn.grid.locator("[data-operation]").last()).toBeInViewport();
});

test("each figure is saved as an SVG file that stands alone", async ({ explorer, page }) => {
  const learn = await contended(explorer);
  await learn.finishReplay();
  const viewer = await page.context().newPage();
  for (const [figure, label] of [
    ["slots", "FLOOR"],
    ["dependences", "critical path"],
    ["live ranges", "live"],
  ] as const) {
    if (figure === "live ranges") await explorer.button("Live ranges").click();
    const download = page.waitForEvent("download");
    await explorer.button(`Save the ${figure} as SVG`).click();
    const body = readFileSync(await (await download).path());
    await viewer.route("**/figure.svg", (route) =>
      route.fulfill({ body, contentType: "image/svg+xml" }),
    );
    await viewer.goto(`${explorer.site}figure.svg`);
    await expect(viewer.locator("parsererror")).toHaveCount(0);
    await expect(viewer.locator("text", { hasText: label }).first()).toBeInViewport({ ratio: 1 });
    await expect(viewer.locator(".box").first()).not.toHaveCSS("fill", "rgb(0, 0, 0)");
  }
});

test("presenting enlarges the type, and keeps the keys", async ({ explorer, page }) => {
  const learn = await contended(explorer);
  const height = async () => (await learn.position.boundingBox())?.height ?? 0;
  const usual = await height();
  await page.keyboard.press("p");
  await expect.poll(height).toBeGreaterThan(1.3 * usual);
  await page.keyboard.press("PageDown");
  await expect(learn.slot(0, T)).toContainText("RECIPSQRT");
  await page.keyboard.press("Escape");
  await expect.poll(height).toBe(usual);
});

test("an embedded view works in a frame, and saves nothing", async ({ explorer, otherUser }) => {
  await contended(explorer);
  await explorer.button("Share").click();
  const body = await explorer.page.getByRole("textbox", { name: "Embedding" }).inputValue();
  const { page, site } = await otherUser();
  await page.route("**/course.html", (route) => route.fulfill({ body, contentType: "text/html" }));
  await page.goto(`${site}course.html`);
  const frame = page.frameLocator("iframe");
  await frame.getByRole("button", { name: "Step forwards" }).click();
  await expect(frame.locator(".figure-viewer.slots")).toContainText("RECIPSQRT");
  await expect(frame.locator("header")).toBeHidden();
  await expect(frame.getByRole("link")).toHaveAttribute("href", /\/#v1\./);
  await page.reload();
  expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
});

test("every activity passes axe, and fits a phone", async ({ explorer, page }) => {
  const learn = new LearnMode(explorer);
  await learn.startLesson("List scheduling");
  await expect(learn.position).toBeVisible();
  for (const activity of ["Scheduler", "Allocator", "By hand"]) {
    await explorer.button(activity).click();
    await page.keyboard.press("ArrowRight");
    await expect(page.locator(".figure-viewer")).toHaveCount(2);
    const { violations } = await new AxeBuilder({ page })
      .include("main")
      .exclude(".editor")
      .analyze();
    expect(
      violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)),
    ).toEqual([]);
  }
  await page.setViewportSize({ width: 390, height: 780 });
  await explorer.button("Board").click();
  await expect(learn.slot(0, T)).toBeInViewport({ ratio: 1 });
  await learn.slot(0, T).click();
  await learn.slot(0, X).click();
  await expect(explorer.pane("board").getByText("Refused")).toBeInViewport();
});
