import { expect, test } from "./explorer.js";
import { OTHER, TWO_JOBS } from "./shaders.js";

test("the page is used from source to comparison without a pointer", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("e");
  await expect(explorer.editor).toBeFocused();
  await press("ControlOrMeta+a");
  await page.keyboard.insertText(TWO_JOBS);
  await expect(explorer.pane("schedule")).toContainText("floor");

  const schedule = explorer.pane("schedule").locator(".scroller");
  await press("Shift+F6", "Shift+F6", "Shift+F6");
  await expect(schedule).toBeFocused();
  await press("ArrowDown");
  await expect.poll(() => explorer.selectedSource()).not.toBe("");
  await press("m");
  await expect(page.locator(".pane")).toHaveCount(1);
  await expect(schedule).toBeFocused();
  await press("m");
  await expect(explorer.pane("source")).toBeVisible();
  await expect(schedule).toBeFocused();

  await press("3");
  await expect(explorer.button("Compare")).toHaveAttribute("aria-pressed", "true");
  await explorer.settled();
  await press("e", "F6", "F6");
  await expect(explorer.button("Pin this result")).toBeFocused();
  await press("Enter");
  await expect(explorer.pane("differences")).toContainText("no differences");
});

test("Tab reaches every pane, and the editor lets it go", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  const reached = new Set<string>();
  for (let presses = 0; presses < 100 && !reached.has("hex"); presses++) {
    const { pane, isEditor } = await page.evaluate(() => ({
      pane: document.activeElement?.closest<HTMLElement>(".pane")?.dataset.pane,
      isEditor: document.activeElement?.className === "editor",
    }));
    if (pane) reached.add(pane);
    if (isEditor) await page.keyboard.press("Escape");
    await page.keyboard.press("Tab");
  }
  expect(reached.size).toBe(await page.locator(".pane").count());
  await expect(explorer.editor).toHaveText(OTHER.replaceAll("\n", ""));
});

test("a question mark lists the keys, except where it is typed", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  await page.keyboard.press("?");
  await expect(page.locator(".keys .panel")).toContainText("Maximise or restore");
  await page.keyboard.press("Escape");
  await expect(page.locator(".keys .panel")).toHaveCount(0);
  await page.keyboard.type("e?3");
  await expect(explorer.editor).toContainText("?3");
  await expect(explorer.button("Explore")).toHaveAttribute("aria-pressed", "true");
});

test("keys reach the right place when they arrive before the page's timers", async ({
  explorer,
  page,
}) => {
  await explorer.open(TWO_JOBS);
  // As on a very busy machine: every step of a render seems slow, and no timer gets its turn.
  await page.evaluate(() => {
    let now = Date.now();
    Date.now = () => (now += 100);
    Object.assign(window, { setTimeout: () => 0 });
  });
  await explorer.pane("nir").locator(".scroller").press("/");
  await page.keyboard.type("floor");
  await expect(page.getByLabel("Find in rows")).toHaveValue("floor");
});
