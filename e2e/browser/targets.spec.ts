import { expect, test } from "./explorer.js";

const ROOT_OF_SUM = `#version 130
in vec4 v;
out vec4 colour;
void main() {
    colour = vec4(inversesqrt(v.x + v.y), v.zw * 3.0, 1.0);
}
`;

test("one expression is followed to its slot and its bits on Evergreen and on Cayman", async ({
  explorer,
}) => {
  await explorer.open(ROOT_OF_SUM, "mali400");
  await explorer.clickSource("inversesqrt");
  await expect.poll(() => explorer.selectedSource()).toBe("inversesqrt(v.x + v.y)");
  const placements = explorer
    .pane("reasons")
    .locator("h3", { hasText: /RECIPSQRT/i })
    .getByRole("button");
  const chips = [
    { target: "evergreen", units: 5, slots: [/, t$/] },
    { target: "cayman", units: 4, slots: [/, x$/, /, y$/, /, z$/] },
  ];
  for (const { target, units, slots } of chips) {
    await explorer.setTarget(target);
    const grid = explorer.pane("schedule");
    await expect(grid.locator(".units > span", { hasText: /^[xyzwt]$/ })).toHaveCount(units);
    await expect(grid.locator(".band").first()).toBeVisible();
    await expect(placements).toContainText(slots);

    const cell = grid.locator(".cell.selected[data-title*=RECIPSQRT i]").first();
    await expect(cell).toBeInViewport();
    await explorer.button("Maximise Hex").click();
    const opcode = explorer.selected("hex").and(explorer.page.locator("[data-title*=RECIPSQRT i]"));
    await expect(opcode.first()).toHaveText(/^[01]+$/);
    await explorer.button("Restore Hex").click();
  }
});

test("a forwarded value is followed from its producer, through a move, to its consumer", async ({
  explorer,
}) => {
  await explorer.visit();
  await explorer.openExample("Transform and light");
  const [grid, reasons] = [explorer.pane("schedule"), explorer.pane("reasons")];
  await expect(grid.locator(".forward").first()).toBeAttached();
  await explorer.button("Close NIR").click();
  await explorer.button("Close Lowered IR").click();

  // Any move that takes one forwarded value from real work and hands it to more.
  const chain = await grid.evaluate((pane) => {
    const arrows = [...pane.querySelectorAll<SVGElement>(".forward[data-from]")].map(
      (it) => it.dataset,
    );
    const isMove = (origin?: string) =>
      pane.querySelector(`.move[data-origin="${origin ?? ""}"]`) !== null;
    const isDrawn = (origin?: string) =>
      pane.querySelector(`.cell[data-origin="${origin ?? ""}"]`) !== null;
    const isWork = (origin?: string) => isDrawn(origin) && !isMove(origin);
    const chains = arrows.flatMap((into) =>
      arrows
        .filter(
          (onward) =>
            onward.from === into.to && isWork(into.from) && isMove(into.to) && isWork(onward.to),
        )
        .map((onward) => [into.from ?? "", into.to ?? "", onward.to ?? ""]),
    );
    return chains[0] ?? [];
  });
  expect(chain).toHaveLength(3);
  const [producer = "", ...onward] = chain;

  await grid.locator(`.cell[data-origin="${producer}"]`).first().click();
  let previous = producer;
  for (const next of onward) {
    await expect(
      grid.locator(`.forward.selected[data-from="${previous}"][data-to="${next}"]`).first(),
    ).toBeAttached();
    await reasons.locator(`.to [data-origin="${next}"]`).first().click();
    await expect(reasons.locator(`h3 [data-origin="${next}"]`).first()).toBeVisible();
    await expect(reasons.locator(`.from [data-origin="${previous}"]`).first()).toBeVisible();
    await expect(grid.locator(`.cell.selected[data-origin="${next}"]`).first()).toBeInViewport();
    previous = next;
  }
});

test("a uniform is followed from GLSL, through a diff, to Metal's entry point", async ({
  explorer,
}) => {
  await explorer.open("uniform vec4 tint;\nvoid main() {\n    gl_FragColor = tint;\n}\n");
  await explorer.setTarget("metal");
  for (const pane of ["registers", "hex"]) {
    await expect(explorer.pane(pane)).toHaveCount(0);
  }
  await explorer.clickSource("4 tint;");
  await expect.poll(() => explorer.selectedSource()).toContain("tint");

  await explorer.pass("module_scope_vars").click();
  await explorer.button("Maximise Lowered IR").click();
  const diff = explorer.pane("lowered");
  await expect(diff.locator(".removed", { hasText: /uniforms.* = var/ })).toHaveCount(1);
  await expect(diff.locator(".added", { hasText: /func\(.*uniforms/ })).toHaveCount(1);

  await explorer.button("Restore Lowered IR").click();
  await explorer.button("Maximise Schedule").click();
  const entryPoint = explorer.pane("schedule").locator(".line", { hasText: "[[buffer(0)]]" });
  const isLit = entryPoint.and(explorer.page.locator(".selected, :has(.selected)"));
  await expect(isLit).toHaveCount(1);
});
