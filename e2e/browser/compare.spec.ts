import { fragment, program } from "./address.js";
import { slotscope } from "./command.js";
import { expect, type Explorer, test } from "./explorer.js";
import { LOOP, OTHER, TWO_JOBS } from "./shaders.js";

const sizes = (explorer: Explorer) => explorer.pane("changes").locator("tbody td:first-of-type");

/** Words or ALU groups, as the command line counts them. */
function size(text: string, target: string, ...options: string[]): number {
  const words = ["compile", "-", "-t", target, "-s", "fs", "--emit", "json", ...options];
  const { stats } = JSON.parse(slotscope(words, text).toString()) as {
    stats: { words: number | null; alu_groups: number };
  };
  return stats.words ?? stats.alu_groups;
}

async function pin(explorer: Explorer, text: string, button = "Pin this result"): Promise<void> {
  await explorer.open(text);
  await explorer.button("Compare").click();
  await explorer.button(button).click();
  await expect(explorer.pane("differences")).toContainText("no differences");
}

test("an edit after pinning changes the figures, and the diff keeps the source's colours", async ({
  explorer,
  otherUser,
}) => {
  await pin(explorer, TWO_JOBS);
  const edited = TWO_JOBS.replace("floor(a)", "exp2(a)");
  await explorer.type(edited);
  const [before, after] = [size(TWO_JOBS, "mali400"), size(edited, "mali400")];
  const figures = [String(before), String(after), `+${after - before}`];
  await expect(sizes(explorer)).toHaveText(figures);

  const diff = explorer.pane("differences");
  await diff.getByRole("button", { name: "NIR", exact: true }).click();
  const line = explorer.editor.locator(".cm-line", { hasText: "exp2(a)" });
  const tint = /tint-\d/.exec((await line.getAttribute("class")) ?? "")?.[0] ?? "no tint";
  await expect(diff.locator(`.removed.${tint}`, { hasText: "ffloor" })).toHaveCount(1);
  await expect(diff.locator(`.added.${tint}`, { hasText: "fexp2" }).first()).toBeVisible();
  await diff.locator(".removed .opcode", { hasText: "ffloor" }).click();
  await expect.poll(() => explorer.selectedSource()).toContain("exp2(a)");

  const reader = await otherUser();
  await reader.visit(await explorer.link());
  await expect(sizes(reader)).toHaveText(figures);
  await expect(reader.pane("differences").locator(".removed").first()).toContainText("ffloor");
});

test("renumbering is not a difference, and each side keeps its own numbers", async ({
  explorer,
}) => {
  await pin(explorer, LOOP);
  await explorer.type(LOOP.replace("    vec4 x", "    vec4 unused = sin(a) * cos(a);\n    vec4 x"));
  const diff = explorer.pane("differences");
  await diff.getByRole("button", { name: "Source", exact: true }).click();
  await expect(diff.locator(".added")).toHaveText(/unused/);
  await diff.getByRole("button", { name: "NIR", exact: true }).click();
  await expect(diff).toContainText("no differences");
  await explorer.button("Side by side").click();
  await expect(diff.locator(".added, .removed")).toHaveCount(0);
});

test("two sets of passes follow one source", async ({ explorer, page }) => {
  const repeated = OTHER.replace("sqrt(c.x)", "sqrt(c.x) * (sin(a) + sin(a))");
  await pin(explorer, OTHER, "Pin the options");
  await explorer.button("Options").click();
  await page.getByRole("checkbox", { name: "cse", exact: true }).uncheck();
  await page.keyboard.press("Escape");
  await explorer.type(repeated);
  await expect(explorer.pane("changes").locator("tbody th").nth(1)).toContainText("cse off");
  const expected = [size(repeated, "mali400"), size(repeated, "mali400", "--disable", "cse")];
  expect(expected[1]).toBeGreaterThan(expected[0] ?? 0);
  await expect(sizes(explorer)).toContainText(expected.map(String));
});

test("the overview has every target's figures, and leads to a comparison of two", async ({
  explorer,
  page,
}) => {
  await explorer.open(LOOP, "evergreen");
  await explorer.button("Compare").click();
  for (const [target, label] of Object.entries({ mali400: "Mali-400", cayman: "Cayman" })) {
    const row = explorer.pane("targets").locator("tr", { hasText: label });
    await expect(row.locator("td").first()).toHaveText(String(size(LOOP, target)));
  }
  await explorer.button("Cayman").click();
  const names = explorer.pane("changes").locator("tbody th");
  await expect(names).toContainText(["Cayman", "Evergreen"]);
  await expect(explorer.pane("differences").locator(".added").first()).toBeVisible();
  await explorer.button("Swap").click();
  await expect(names).toContainText(["Evergreen", "Cayman"]);
  await expect(page.getByLabel("Target", { exact: true })).toHaveValue("cayman");
  await expect(explorer.editor).toContainText("fract(x * x.yzwx)");
});

test("a pinned file is compared with the next that is opened", async ({ explorer, page }) => {
  await pin(explorer, TWO_JOBS);
  const file = { name: "second.frag", mimeType: "text/plain", buffer: Buffer.from(OTHER) };
  await page.getByLabel("Open files").setInputFiles(file);
  await expect(explorer.pane("changes").locator("tbody th").nth(1)).toContainText("second.frag");
  await expect(explorer.pane("differences").locator(".added", { hasText: "min" })).toBeVisible();
});

test("a baseline that does not compile says why", async ({ explorer, site }) => {
  const compare = { baseline: program("void main() { missing; }") };
  await explorer.visit(site + fragment({ program: program(OTHER), mode: "compare", compare }));
  await expect(explorer.pane("differences")).toContainText(/A did not compile: .*missing/);
});
