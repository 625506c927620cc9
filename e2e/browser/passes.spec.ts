import { expect, test } from "./explorer.js";

const FOLDABLE = `#version 100
precision mediump float;
varying vec4 v;
void main() {
    float half_ = 0.5;
    gl_FragColor = v * (half_ + 2.5);
}
`;

test("choosing a pass shows its diff, inline or side by side", async ({ explorer }) => {
  await explorer.open(FOLDABLE);
  const nir = explorer.pane("nir");
  await explorer.pass(/fold/).click();
  await expect(nir.locator(".banner")).toContainText(/fold/);
  await expect(nir.locator(".removed", { hasText: "fadd" })).toHaveCount(1);
  await expect(nir.locator(".added", { hasText: "load_const" }).first()).toContainText("3.0");
  await expect(nir.locator(".added", { hasText: "fadd" })).toHaveCount(0);
  await expect(nir.locator(".added").first()).toHaveClass(/tint-\d/);

  await explorer.button("Side by side").click();
  await expect(nir.locator(".pair > :first-child", { hasText: "fadd" })).toHaveCount(1);
  await expect(nir.locator(".pair > :last-child", { hasText: "fadd" })).toHaveCount(0);
  await explorer.button("Back to the final IR").click();
  await expect(nir.locator(".banner, .removed")).toHaveCount(0);
  await expect(explorer.pane("lowered")).toBeVisible();
});

test("arrow keys step through the passes that changed something", async ({ explorer, page }) => {
  await explorer.open(FOLDABLE);
  const chosen = page.getByRole("option", { selected: true }).and(page.locator(".pass"));
  await explorer.button(/^Show \d+ idle$/).click();
  await expect(explorer.pane("passes").locator(".idle").first()).toBeVisible();
  await explorer.pass(/./).click();
  await expect(chosen).toHaveId("pass-0");
  for (const key of ["ArrowDown", "ArrowRight"]) {
    const before = (await chosen.getAttribute("id")) ?? "";
    await page.keyboard.press(key);
    await expect(chosen).not.toHaveId(before);
    await expect(chosen).not.toHaveClass(/idle/);
  }
  const third = (await chosen.getAttribute("id")) ?? "";
  await page.keyboard.press("ArrowLeft");
  await expect(chosen).not.toHaveId(third);
  await page.keyboard.press("ArrowUp");
  await expect(chosen).toHaveId("pass-0");
  await page.keyboard.press("End");
  await expect(explorer.pane("lowered").locator(".banner")).toBeVisible();
});

test("an optional pass can be switched off, and on again", async ({ explorer }) => {
  await explorer.open(FOLDABLE);
  await expect(explorer.pane("schedule").locator(".rows")).not.toContainText("add");
  await explorer.pass(/fold/).click();
  await explorer.button("Switch off").click();
  await expect(explorer.pane("schedule").locator(".rows")).toContainText("add");
  await explorer.button(/^Switch \w+ on$/).click();
  await expect(explorer.pane("schedule").locator(".rows")).not.toContainText("add");
});

test("a register limit forces spills, which the chart marks", async ({ explorer, page }) => {
  await explorer.visit();
  await explorer.openExample("Median filter");
  const spills = async () =>
    parseInt((await page.locator(".figure", { hasText: "spill" }).textContent()) ?? "");
  const unlimited = await spills();
  await explorer.button("Options").click();
  await page.getByLabel("Register limit").fill("3");
  await expect.poll(spills).toBeGreaterThan(unlimited);
  await page.keyboard.press("Escape");
  await explorer.button("Maximise Registers").click();
  await expect(explorer.pane("registers").locator(".transfer").first()).toBeVisible();
});

test("a register limit that cannot be met is reported", async ({ explorer, page }) => {
  await explorer.visit();
  await explorer.button("Options").click();
  await page.getByLabel("Register limit").fill("1");
  await expect(page.locator(".problem")).toContainText("although the limit is 1");
  await expect(page.locator(".problem")).toBeVisible();
});

test("forms that Mesa never emits are marked, until the code is like Mesa's", async ({
  explorer,
  page,
  otherUser,
}) => {
  await explorer.visit();
  const marked = ".rows .cell.rare";
  await expect(explorer.pane("schedule").locator(marked).first()).toHaveAttribute(
    "data-help",
    /Not in Mesa's code: .* notes/,
  );
  await explorer.button("Options").click();
  await page.getByLabel("Like Mesa").check();
  await expect(explorer.pane("schedule").locator(marked)).toHaveCount(0);
  await expect(page.locator(".status")).toHaveText(/checked/);
  await page.keyboard.press("Escape");

  const other = await otherUser();
  await other.visit(await explorer.link());
  await expect(other.pane("schedule")).toContainText("texld");
  await expect(other.pane("schedule").locator(marked)).toHaveCount(0);
});
