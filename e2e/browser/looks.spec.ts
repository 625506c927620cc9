// Every mode in both themes: axe-core's rules, and nothing cut off at four sizes of window. The
// pictures are left in test-results/looks/.

import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { ROOT } from "./command.js";
import { expect, type Explorer, test } from "./explorer.js";

const SIZES = [
  { width: 1920, height: 1080 },
  { width: 1280, height: 720 },
  { width: 844, height: 390 },
  { width: 390, height: 844 },
];
const THEMES = ["light", "dark"] as const;

/** What fills each mode's panes, after the mode is chosen. */
const MODES: Record<string, (explorer: Explorer) => Promise<void>> = {
  Explore: (explorer) => explorer.clickSource("pow"),
  Tune: (explorer) => explorer.pane("preview").locator("canvas").first().waitFor(),
  Compare: async (explorer) => {
    await explorer.button("Pin this result").click();
    await explorer.page.getByLabel("Target", { exact: true }).selectOption("evergreen");
    await expect(explorer.pane("differences").locator(".added").first()).toBeVisible();
  },
  Debug: () => Promise.resolve(),
  Learn: ({ page }) => expect(page.locator("main")).not.toContainText("Loading the lessons"),
};

async function violations(page: Page): Promise<string[]> {
  const results = await new AxeBuilder({ page }).options({ resultTypes: ["violations"] }).analyze();
  return results.violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes
        .slice(0, 6)
        .map((node) => `${id}: ${node.html.slice(0, 120)} ${node.any[0]?.message ?? ""}`),
    );
}

/** The bars and menus that are wider than their room, or outside the window. */
function overflows(page: Page): Promise<string[]> {
  return page.evaluate(() =>
    [...document.querySelectorAll("body, body > header, .bar, .panel")]
      .filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        const hasPanel = element.querySelector(".panel") !== null;
        const isCut = !hasPanel && element.scrollWidth > element.clientWidth + 1;
        return isCut || left < 0 || right > innerWidth;
      })
      .map((element) => `${element.tagName} ${element.textContent.slice(0, 40)}`),
  );
}

async function rest(page: Page): Promise<void> {
  await page.mouse.move(0, 0);
  // The preview may go on refining its picture.
  const busy = page.locator("[aria-busy=true]:not([data-pane=preview] *)");
  await expect(busy).toHaveCount(0, { timeout: 60_000 });
}

for (const [mode, fill] of Object.entries(MODES)) {
  test(`${mode} is accessible, and fits four windows in both themes`, async ({
    explorer,
    page,
  }) => {
    test.slow();
    await explorer.visit();
    await page.locator(".modes").getByRole("button", { name: mode }).click();
    await fill(explorer);
    for (const size of SIZES) {
      await page.setViewportSize(size);
      await rest(page);
      for (const colorScheme of THEMES) {
        await page.emulateMedia({ colorScheme });
        const name = `${mode.toLowerCase()}-${size.width}-${colorScheme}`;
        await page.screenshot({ path: join(ROOT, "test-results/looks", `${name}.png`) });
        if (size.width < 1920) expect.soft(await violations(page), name).toEqual([]);
      }
      expect.soft(await overflows(page), `${size.width}`).toEqual([]);
    }
  });
}

test("menus, graphs, diffs and errors are accessible in both themes", async ({
  explorer,
  page,
}) => {
  test.slow();
  const check = async (name: string) => {
    for (const colorScheme of THEMES) {
      await page.emulateMedia({ colorScheme });
      expect.soft(await violations(page), `${name}, ${colorScheme}`).toEqual([]);
    }
  };
  await explorer.visit();
  await explorer.openExample("Mandelbrot set");
  await explorer.pass("vars_to_ssa").click();
  await explorer.pane("schedule").getByRole("button", { name: "Graph" }).click();
  await explorer.button("History").click();
  await explorer.clickSource("z * z");
  await explorer.pane("hex").locator(".scroller").press("/");
  await rest(page);
  await check("a diff, a graph, a history and a search");
  await explorer.type("void main() { missing; }");
  await check("an error");
  await explorer.button("Maximise Problems").click();
  for (const menu of ["Examples", "Options", "Panes", "Keys", "Share", "More for Problems"]) {
    await explorer.button(menu).click();
    await check(menu);
    await page.keyboard.press("Escape");
  }
});

test("the header and its menus fit at every width", async ({ explorer, page }) => {
  await explorer.visit();
  for (const width of [320, 390, 600, 820, 821, 1020, 1021, 1200, 1201, 1420, 1421]) {
    await page.setViewportSize({ width, height: 800 });
    await rest(page);
    expect.soft(await overflows(page), `${width}`).toEqual([]);
    await expect.soft(page.locator(".figure").first(), `${width}`).toBeInViewport({ ratio: 1 });
    for (const menu of ["Examples", "Options", "Share"]) {
      await explorer.button(menu).click();
      expect.soft(await overflows(page), `${menu} at ${width}`).toEqual([]);
      await page.keyboard.press("Escape");
    }
  }
});
