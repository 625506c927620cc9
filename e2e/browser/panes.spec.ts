import { EXAMPLES } from "./command.js";
import { expect, OUTPUT_PANES, test } from "./explorer.js";
import { LONG, OTHER, TWO_JOBS } from "./shaders.js";

test("every example fills all five panes, and passes the background check", async ({
  explorer,
}) => {
  test.slow();
  // The page would otherwise start on the first example, whose opening could not be awaited.
  await explorer.open(OTHER);
  for (const { title } of EXAMPLES.filter(({ log }) => !log)) {
    await explorer.openExample(title);
    // Some open in another mode.
    await explorer.button("Explore").click();
    for (const pane of OUTPUT_PANES) {
      await expect(
        explorer.pane(pane).locator("[data-row]").first(),
        `${title}: ${pane}`,
      ).toBeVisible();
    }
    await expect(explorer.pane("problems"), title).toContainText("None.");
    await expect(explorer.page.getByRole("status"), title).toHaveText("checked");
  }
});

test("an edit updates all panes", async ({ explorer }) => {
  await explorer.open(TWO_JOBS);
  const before = await explorer.outputs();
  await explorer.type(OTHER);
  await expect(explorer.pane("nir")).toContainText("fmin");
  await expect(explorer.pane("schedule")).toContainText("min");
  await expect(explorer.pane("schedule")).not.toContainText("floor");
  for (const [index, after] of (await explorer.outputs()).entries()) {
    expect(after, OUTPUT_PANES[index]).not.toEqual(before[index]);
  }
});

test("a selection in each pane lights the same operation in the others", async ({ explorer }) => {
  await explorer.open(TWO_JOBS);
  const cell = explorer.pane("schedule").locator(".cell", { hasText: "floor" });
  const origin = (await cell.getAttribute("data-origin")) ?? "";
  const ofOrigin = (pane: string) =>
    explorer.pane(pane).locator(`[data-origin="${origin}"]`).first();
  const opcode = (pane: string) => explorer.pane(pane).locator(".opcode", { hasText: "floor" });
  const ways = {
    source: () => explorer.clickSource("floor("),
    nir: () => opcode("nir").click(),
    lowered: () => opcode("lowered").click(),
    schedule: () => cell.click(),
    registers: () => ofOrigin("registers").click(),
    hex: () => ofOrigin("hex").click(),
  };
  for (const [way, select] of Object.entries(ways)) {
    await select();
    await expect.poll(() => explorer.selectedSource(), way).toBe("floor(a)");
    for (const pane of ["nir", "lowered", "schedule"]) {
      await expect(
        explorer.selected(pane).filter({ hasText: "floor" }),
        `${way}: ${pane}`,
      ).toHaveCount(1);
      await expect(
        explorer.selected(pane).filter({ hasText: /^(?!.*floor).*(fract|tex)/ }),
      ).toHaveCount(0);
    }
    await expect(ofOrigin("registers"), way).toHaveClass(/selected/);
    await expect(ofOrigin("hex"), way).toHaveClass(/selected/);
    await expect(explorer.pane("reasons"), way).toContainText(/Word \d+, .*floor/);
    await explorer.pane("schedule").locator(".scroller").press("Escape");
    await expect(explorer.page.locator(".selected")).toHaveCount(0);
  }
});

test("pointing lights relatives and explains, until the pointer leaves", async ({
  explorer,
  page,
}) => {
  await explorer.open(TWO_JOBS);
  await explorer.pointAtSource("fract");
  const cell = explorer.pane("schedule").locator(".cell", { hasText: "fract" });
  await expect(cell).toHaveClass(/pointed/);
  await cell.hover();
  await expect(page.getByRole("tooltip")).toContainText("fract");
  await expect(explorer.editor.locator(".pointed").first()).toContainText("fract");
  await explorer.pane("hex").locator(".field").first().hover();
  await expect(page.getByRole("tooltip")).toContainText(/Bits? \d+/);
  await page.getByRole("heading", { name: "Slotscope" }).hover();
  await expect(page.locator(".pointed")).toHaveCount(0);
});

test("a line has the tint of its code, and its cost in the gutter", async ({ explorer }) => {
  await explorer.open(TWO_JOBS);
  const cell = explorer.pane("schedule").locator(".cell", { hasText: "floor" });
  const tint = new RegExp(
    /tint-\d/.exec((await cell.getAttribute("class")) ?? "")?.[0] ?? "untinted",
  );
  await expect(explorer.editor.locator(".cm-line", { hasText: "floor(a)" })).toHaveClass(tint);
  await expect(explorer.editor.locator(".cm-line", { hasText: "max(" })).not.toHaveClass(tint);
  await expect(explorer.pane("source").locator(".cost").last()).toHaveText(/^[1-9]\d*$/);
});

test("long output is drawn a screenful at a time, and scrolls to the selection", async ({
  explorer,
  page,
}) => {
  await explorer.open(LONG);
  for (const pane of OUTPUT_PANES) {
    expect(await explorer.pane(pane).locator("[data-row]").count(), pane).toBeLessThan(50);
  }
  await expect(explorer.pane("schedule")).not.toContainText("floor");
  await explorer.editor.press("ControlOrMeta+End");
  await expect(explorer.editor).toContainText("floor");
  await explorer.clickSource("floor");
  await page.mouse.move(0, 0);
  for (const pane of ["nir", "lowered", "schedule"]) {
    await expect(explorer.selected(pane).filter({ hasText: "floor" }), pane).toBeInViewport();
  }
  await expect(explorer.selected("hex").first()).toBeAttached();
});

test("an error is shown at its line, and the last good output stays, greyed", async ({
  explorer,
  page,
}) => {
  await explorer.open(TWO_JOBS);
  await explorer.type(TWO_JOBS.replace("floor(a);", "/* 🎨 */ floor(missing);"));
  await expect(explorer.pane("problems")).toContainText(/fs 6:\d+.*missing/);
  await expect(explorer.editor.locator(".cm-lintRange-error")).toHaveText("missing");
  await expect(page.getByRole("status")).toHaveText("1 error");
  for (const pane of OUTPUT_PANES) {
    await expect(explorer.pane(pane).locator(".stale [data-row]").first(), pane).toBeVisible();
  }

  await explorer.pane("problems").getByRole("button", { name: /^fs 6/ }).click();
  await expect(explorer.editor).toBeFocused();
  await page.keyboard.press("ControlOrMeta+Delete");
  await page.keyboard.type("b");
  await expect(explorer.pane("problems")).toContainText("None.");
  await expect(page.locator(".stale")).toHaveCount(0);
});

test("the GLSL IR, the assembly and the other stage can be shown", async ({ explorer }) => {
  await explorer.visit();
  await explorer.openExample("Fog");
  await explorer.button("GLSL IR").click();
  await expect(explorer.pane("nir")).toContainText("(declare");
  await explorer.button("Assembly").click();
  await expect(explorer.pane("schedule").locator(".line").first()).toBeVisible();
  await expect(explorer.page.locator(".figures")).toContainText("of 512 words");
  await explorer.button("Fragment").click();
  await expect(explorer.editor).toContainText("gl_FragColor");
  await expect(explorer.pane("nir")).toContainText("image");
});

test("panes resize, maximise, close and reopen", async ({ explorer, page }) => {
  await explorer.visit();
  const width = async (pane: string) => (await explorer.pane(pane).boundingBox())?.width ?? 0;
  const usual = await width("nir");
  await page
    .getByRole("separator", { name: "Resize nir and lowered" })
    .dragTo(explorer.pane("lowered"));
  expect(await width("nir")).toBeGreaterThan(usual * 1.3);

  await explorer.button("Maximise Hex").click();
  await expect(page.locator(".pane")).toHaveCount(1);
  await explorer.button("Restore Hex").click();
  await expect(explorer.editor).toContainText("gl_FragColor");

  await explorer.button("Close Registers").click();
  await expect(explorer.pane("registers")).toHaveCount(0);
  await explorer.type(OTHER);
  await explorer.button("Panes").click();
  await page.getByRole("checkbox", { name: "Registers" }).check();
  await expect(explorer.pane("registers").locator(".range").first()).toBeVisible();
  await explorer.button("Reset layout").click();
  await expect.poll(() => width("nir")).toBeCloseTo(usual, 0);
});

test("arrow keys move the selection through the schedule", async ({ explorer }) => {
  await explorer.open(TWO_JOBS);
  const grid = explorer.pane("schedule").locator(".scroller");
  const heading = explorer.pane("reasons").locator("h3 button");
  await grid.press("ArrowDown");
  await expect(heading).toContainText("Word 0");
  await grid.press("ArrowDown");
  await expect(heading).not.toContainText("Word 0");
  await grid.press("ArrowUp");
  await expect(heading).toContainText("Word 0");
});

test("a phone shows the source above one other pane, and nothing spills over", async ({
  explorer,
  page,
}) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await explorer.open(TWO_JOBS);
  await expect(page.locator(".pane")).toHaveCount(2);
  await explorer.clickSource("floor(");
  await page.getByRole("navigation").getByRole("button", { name: "NIR" }).click();
  await expect(explorer.selected("nir").filter({ hasText: "ffloor" })).toBeInViewport();
  await expect(explorer.button("Share")).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.body.scrollWidth)).toBe(390);
});
