// What is typed into a field is read as it was meant, and a key goes where the user expects.

import { expect, type Explorer, test } from "./explorer.js";
import { LearnMode } from "./learn-mode.js";
import { LOOP, OTHER, TWO_JOBS } from "./shaders.js";

const SCALED =
  "uniform float k;\nuniform vec2 pair;\nvoid main() { gl_FragColor = vec4(k, pair, 1.0); }";

async function enter(explorer: Explorer, name: string, text: string) {
  const field = explorer.page.getByRole("textbox", { name, exact: true });
  await field.fill(text);
  await field.press("Enter");
  return field;
}

for (const mode of ["Debug", "Tune"]) {
  test(`${mode}'s fields take a decimal comma, and show what they refuse`, async ({
    explorer,
    page,
  }) => {
    await explorer.open(SCALED, "evergreen");
    await explorer.setMode(mode);
    const field = await enter(explorer, "k", "0,75");
    await expect(field).toHaveValue("0.75");
    await expect(field).toBeFocused();
    for (const [text, cause] of Object.entries({ "1 2": "takes 1 value", two: "not a number" })) {
      await enter(explorer, "k", text);
      await expect(field).toHaveAttribute("aria-invalid", "true");
      await expect(page.locator(".refused")).toContainText(cause);
    }
    await field.press("Escape");
    await expect(field).toHaveValue("0.75");
    await expect(page.locator(".refused")).toHaveCount(0);
  });
}

test("fixed inputs that do not fit give no green mark", async ({ explorer, page }) => {
  await explorer.open(SCALED);
  await explorer.button("Options").click();
  for (const [text, cause] of Object.entries({
    "k=0,7": "it holds 1 value",
    "kk=1": "no such uniform",
  })) {
    await page.getByLabel("Fixed inputs").fill(text);
    await expect(page.locator(".options .panel")).toContainText(cause);
    await expect(explorer.status).toHaveText("unchecked");
  }
});

test("a presenter's keys step and play, whatever was last used", async ({ explorer, page }) => {
  const learn = new LearnMode(explorer);
  await learn.open(TWO_JOBS, "evergreen", "fs");
  const heuristic = page.getByLabel("Heuristic");
  const chosen = await heuristic.inputValue();
  await heuristic.press("PageDown");
  await expect(learn.position).toContainText("step 1 of");
  await expect(heuristic).toHaveValue(chosen);
  await explorer.button("Present (P)").click();
  await page.keyboard.press("Space");
  await expect(explorer.button("Pause (space)")).toBeVisible();
  await expect(explorer.button("Stop presenting (P)")).toBeVisible();
});

test("an arrow stays in a mode that shows no passes", async ({ explorer, page }) => {
  await explorer.open(TWO_JOBS);
  for (const mode of ["Compare", "Tune"]) {
    await explorer.setMode(mode);
    await page.keyboard.press("ArrowRight");
    await explorer.settled();
    await expect(page.locator(".modes [aria-pressed=true]")).toHaveText(mode);
  }
});

test("stepping from a diff keeps the focus in the diff, from pane to pane", async ({
  explorer,
  page,
}) => {
  await explorer.open(LOOP);
  await explorer.pass("vars_to_ssa").click();
  const diff = page.locator(".banner + .scroller");
  await diff.focus();
  const last = await explorer.pane("passes").locator(".pass").last().locator(".name").textContent();
  for (
    let name = "";
    name !== last;
    name = (await page.locator(".banner code").textContent()) ?? ""
  ) {
    await page.keyboard.press("ArrowRight");
    await explorer.settled();
    await expect(diff).toBeFocused();
  }
  await expect(explorer.pane("lowered").locator(".banner")).toBeVisible();
});

test("presses that come before the compiler's answer all count", async ({ explorer, page }) => {
  await explorer.open(TWO_JOBS, "evergreen");
  await explorer.setMode("Debug");
  // A listener that is called within one task cannot have heard from the worker.
  await explorer.button("Step forwards").evaluate(async (button: HTMLElement) => {
    for (let press = 0; press < 3; press++)
      await Promise.resolve().then(() => {
        button.click();
      });
  });
  await expect(explorer.pane("debugger").locator(".caption")).toContainText("step 4 of");

  const learn = new LearnMode(explorer);
  await learn.open(
    "attribute vec4 p;\nvoid main() { gl_Position = vec4(fract(p.x)); }",
    "evergreen",
    "vs",
  );
  await explorer.button("By hand").click();
  await learn.move("FRACT", 1, 0);
  await learn.grid.focus();
  await page.evaluate(async () => {
    for (const key of ["Enter", "ArrowDown", "Enter", "Enter", "ArrowRight", "Enter"]) {
      document.activeElement?.dispatchEvent(
        new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }),
      );
      await Promise.resolve();
    }
  });
  await expect(learn.slot(2, 1)).toContainText("FRACT");
});

test("a typo leaves a comparison standing, in grey", async ({ explorer }) => {
  await explorer.open(OTHER);
  await explorer.setMode("Compare");
  await explorer.button("Another target").click();
  const diff = explorer.pane("differences");
  await expect(diff.locator(".added").first()).toBeVisible();
  const figures = await explorer.pane("changes").locator("table").textContent();
  await explorer.append("\noops");
  await expect(diff.locator(".stale .added").first()).toBeVisible();
  await expect(explorer.pane("changes").locator(".stale table")).toHaveText(figures ?? "");
});

test("completion offers only what the assumed version has", async ({ explorer, page }) => {
  await explorer.open("void main() {\n    gl_FragColor = vec4(1.0);");
  await explorer.append("\n");
  await page.keyboard.type("smoo");
  await expect(page.locator(".cm-completionLabel")).toHaveText(["smoothstep"]);
});
