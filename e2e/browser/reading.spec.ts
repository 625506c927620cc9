import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { slotscope } from "./command.js";
import { expect, type Explorer, test } from "./explorer.js";
import { LONG, LOOP, TWO_JOBS } from "./shaders.js";

const tab = (explorer: Explorer, pane: string, name: string) =>
  explorer.pane(pane).getByRole("button", { name, exact: true });

test("NIR and machine code have a control-flow graph, linked to the source", async ({
  explorer,
  otherUser,
}) => {
  await explorer.open(LOOP);
  for (const pane of ["nir", "schedule"]) await tab(explorer, pane, "Graph").click();
  await explorer.clickSource("fract");
  for (const target of ["cayman", "mali400"]) {
    await explorer.setTarget(target);
    for (const pane of ["nir", "schedule"]) {
      await expect(explorer.selected(pane).filter({ hasText: /fract/i })).not.toHaveCount(0);
      await expect(explorer.selected(pane).first()).toBeInViewport();
      await expect(explorer.pane(pane).locator(".control-flow .back")).toHaveCount(1);
    }
  }
  await explorer.pass("from_glsl").click();
  await expect(explorer.pane("nir").locator(".caption")).toContainText("after from_glsl");
  await expect(explorer.pane("nir").locator(".in-block", { hasText: "deref" })).not.toHaveCount(0);

  const reader = await otherUser();
  await reader.visit(await explorer.link());
  await expect(reader.pane("schedule").locator(".basic-block").first()).toBeVisible();
});

test("a value's history names the passes that changed it, and leads to their diffs", async ({
  explorer,
}) => {
  await explorer.open(LOOP);
  await explorer.button("History").click();
  const history = explorer.pane("reasons");
  await expect(history).toContainText("Click a slot");
  await explorer.clickSource("sqrt");
  await explorer.button("Maximise Why here").click();
  await expect(history.locator(".event")).toContainText([/from_glsl/, /to_ppir/, /output/]);
  await expect(history.locator(".line").last()).toContainText("sqrt");
  await expect(history).not.toContainText("ffloor");
  await history.getByRole("button", { name: "to_ppir" }).click();
  await expect(explorer.pane("lowered").locator(".banner code")).toHaveText("to_ppir");
});

test("an opcode, a register, a modifier and a field explain themselves", async ({
  explorer,
  page,
}) => {
  await explorer.open(LOOP, "evergreen");
  await explorer.button("Assembly").click();
  await explorer.button("Maximise Schedule").click();
  const tokens = explorer.pane("schedule").locator(".line > span");
  const helps: [RegExp, RegExp][] = [
    [/^FRACT$/, /\w/],
    [/^R\d\.x$/, /general register/],
    [/^PV\.\w$/, /previous group/],
    [/^-$/, /Negates/],
  ];
  for (const [token, help] of helps) {
    await tokens.filter({ hasText: token }).first().hover();
    await expect(page.getByRole("tooltip")).toHaveText(help);
  }
  await explorer.button("Restore Schedule").click();
  await explorer.pane("hex").locator(".field").first().hover();
  await expect(page.getByRole("tooltip")).toContainText(/Bits? \d/);
});

test("a search finds rows that are not drawn, and steps through them", async ({
  explorer,
  page,
}) => {
  await explorer.open(LONG);
  const nir = explorer.pane("nir");
  await nir.locator(".scroller").press("/");
  await expect(page.getByLabel("Find in rows")).toBeFocused();
  await page.keyboard.type("FFLOOR");
  await expect(nir.locator(".find")).toContainText("1 of 1");
  await expect(nir.locator(".match.current")).toBeInViewport();
  const marked = () =>
    [...(CSS.highlights.get("found") ?? [])].map((it) => (it as Range).toString());
  await expect.poll(() => page.evaluate(marked)).toEqual(["ffloor"]);
  await page.keyboard.press("Escape");
  await expect(nir.locator(".scroller")).toBeFocused();
  await expect.poll(() => page.evaluate(marked)).toEqual([]);

  await explorer.button("More for Schedule").click();
  await explorer.button("Find").click();
  await expect(page.getByLabel("Find in rows")).toBeFocused();
  await page.keyboard.type("fract");
  const tally = explorer.pane("schedule").locator(".find > span");
  await expect(tally).toHaveText("1 of 300");
  await page.keyboard.press("Shift+Enter");
  await expect(tally).toHaveText("300 of 300");
  await expect(explorer.pane("schedule").locator(".match.current")).toBeInViewport();
});

async function download(explorer: Explorer, title: string) {
  await explorer.settled();
  await explorer.button(`More for ${title}`).click();
  const command = await explorer.page.getByRole("textbox", { name: "Command" }).inputValue();
  const downloading = explorer.page.waitForEvent("download");
  await explorer.button("Download").click();
  const file = await downloading;
  return { command, name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}

test("each pane's download is what its command prints", async ({ explorer }, { outputDir }) => {
  await explorer.open(TWO_JOBS, "evergreen");
  await explorer.button("Options").click();
  await explorer.page.getByRole("checkbox", { name: "cse", exact: true }).uncheck();
  await explorer.page.keyboard.press("Escape");
  await explorer.settled();
  const source = await download(explorer, "Source");
  expect(source.text).toBe(TWO_JOBS);
  mkdirSync(outputDir, { recursive: true });
  const path = `${outputDir}/${source.name}`;
  writeFileSync(path, source.text);
  const check = async (title: string) => {
    const { command, text } = await download(explorer, title);
    const words = command.split(" ").map((word) => (word === source.name ? path : word));
    expect(text, command).toBe(slotscope(words.slice(1)).toString());
  };
  for (const title of ["NIR", "Lowered IR", "Schedule", "Registers", "Hex"]) await check(title);
  await explorer.button("GLSL IR").click();
  await explorer.button("Assembly").click();
  await expect(explorer.pane("schedule")).toContainText("INTERP");
  for (const title of ["NIR", "Schedule"]) await check(title);

  await tab(explorer, "nir", "Graph").click();
  await expect(explorer.pane("nir").locator(".basic-block").first()).toBeVisible();
  expect((await download(explorer, "NIR")).text).toMatch(/^digraph \{[^]*0 -> 1/);
  expect((await download(explorer, "Passes")).text).toMatch(/\nfrom_glsl\ttrue\t\d+\n/);
});

test("a pane of rows and a pane of prose can be copied", async ({ explorer, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const copy = async (title: string) => {
    await explorer.button(`More for ${title}`).click();
    await explorer.button("Copy text").click();
    await expect(explorer.button("Copied")).toBeVisible();
    await page.keyboard.press("Escape");
    return page.evaluate(() => navigator.clipboard.readText());
  };
  await explorer.open(LONG);
  expect((await copy("NIR")).match(/ffract/g)).toHaveLength(300);
  await explorer.type("void main() { missing; }");
  expect(await copy("Problems")).toMatch(/1:15.*missing/);
});
