import { readFileSync } from "node:fs";

import { deflateSync } from "node:zlib";
import { AxeBuilder } from "@axe-core/playwright";
import { slotscope } from "./command.js";
import { faultExample as faulty } from "./driver-logs.js";
import { expect, type Explorer, test } from "./explorer.js";

interface LinkState {
  debug: { miscompile: { code: { dwords: number[] } } };
}

const SLOW = { timeout: 60_000 };

const SQUARES = `precision mediump float;
uniform float turns;
uniform sampler2D paint;
varying vec4 v;
void main() {
    vec4 x = v * texture2D(paint, v.xy);
    for (float i = 0.0; i < turns; i++) x = x * v;
    gl_FragColor = x;
}`;

async function debug(explorer: Explorer, text: string, fault?: string): Promise<void> {
  await explorer.open(text);
  await explorer.button("Debug").click();
  if (fault) await explorer.page.getByLabel("Fault on purpose").selectOption(fault);
}

async function setInput(explorer: Explorer, name: string, value: string): Promise<void> {
  const field = explorer.pane("inputs").getByRole("textbox", { name, exact: true });
  await field.fill(value);
  await field.press("Enter");
  await expect(explorer.button(`Unfix ${name}`)).toBeVisible();
  await explorer.settled();
}

async function download(explorer: Explorer, button: string): Promise<string> {
  const coming = explorer.page.waitForEvent("download", SLOW);
  await explorer.button(button).click();
  return readFileSync(await (await coming).path(), "utf8");
}

function selectedSlot(explorer: Explorer, pane: string, title: string | null) {
  return explorer
    .selected(pane)
    .and(explorer.page.locator(`[data-title=${JSON.stringify(title)}]`));
}

/** What a mismatch shows, once it is selected. */
async function mismatch(explorer: Explorer) {
  await expect(explorer.pane("debugger").locator(".at-fault")).toBeVisible(SLOW);
  await explorer.settled();
  const slot = await explorer.pane("debugger").locator(".at-fault button code").textContent();
  await expect(selectedSlot(explorer, "schedule", slot)).toBeVisible();
  const fields = explorer.pane("inputs").getByRole("textbox");
  return {
    culprit: await explorer.pane("check").locator(".culprit").textContent(),
    results: await explorer.pane("check").locator(".results").textContent(),
    inputs: await fields.evaluateAll((all) => all.map((it) => (it as HTMLInputElement).value)),
    slot,
    step: await explorer.pane("debugger").locator(".caption").textContent(),
  };
}

test("typed inputs give values beside the lines of every pane", async ({ explorer }) => {
  await debug(explorer, SQUARES);
  await setInput(explorer, "paint", "2 2 2 2");
  await setInput(explorer, "v", "3, 3, 3, 3");
  await setInput(explorer, "turns", "2");
  await expect(explorer.pane("check").locator(".results td")).toHaveText(Array(8).fill("54"));
  const tabs = explorer.page.getByRole("navigation", { name: "Panes" });
  for (const title of ["Source", "NIR", "Lowered IR", "Schedule", "Hex"]) {
    const pane = title.toLowerCase().replace(" ir", "");
    if (pane !== "source") await tabs.getByText(title).click();
    await explorer
      .button(/^Maximise/)
      .and(explorer.pane(pane).locator("button"))
      .click();
    await expect(
      explorer.pane(pane).locator(".reading", { hasText: "54 54" }).first(),
    ).toBeAttached();
    await explorer.button(/^Restore/).click();
  }
  await expect(explorer.pane("check")).toContainText(/Agrees with its source on \d+ sets/, SLOW);
});

test("the debugger steps forwards and back through a loop", async ({ explorer }) => {
  await debug(explorer, SQUARES);
  await setInput(explorer, "paint", "2 2 2 2");
  await setInput(explorer, "v", "3, 3, 3, 3");
  await setInput(explorer, "turns", "2");
  const machine = explorer.pane("debugger").locator(".holdings");
  const caption = explorer.pane("debugger").locator(".caption");
  await expect(machine).toContainText("Pipeline");
  const first = await machine.textContent();
  await explorer.button("Step forwards").click();
  await expect(caption).toContainText("step 2 of");
  await expect(explorer.selected("schedule").first()).toBeVisible();
  await explorer.button("Step back").click();
  await expect(machine).toHaveText(first ?? "");
  await expect(machine).not.toContainText("54");
  await explorer.button("Last step").click();
  await expect(machine).toContainText("54545454");
});

test("a fault on purpose is labelled, caught, blamed and shared", async ({
  explorer,
  page,
  otherUser,
}) => {
  await debug(explorer, faulty("pp-lost-clamp.frag"), "pp-lost-clamp");
  await expect(page.locator(".planted")).toContainText("Fault on purpose: pp-lost-clamp");
  const sent = await mismatch(explorer);
  await expect(explorer.pane("check")).toContainText("after the pass fold_modifiers");

  expect(sent.slot).toContain("mul");
  const link = await explorer.link();

  const reader = await otherUser();
  await reader.visit(link);
  expect(await mismatch(reader)).toEqual(sent);

  await explorer.button("Show what fold_modifiers changed").click();
  await expect(explorer.pane("lowered").locator(".banner")).toContainText("fold_modifiers");
  await explorer.button("Switch it off").click();
  await expect(explorer.pane("check")).toContainText("Agrees with its source", SLOW);
  await expect(page.locator(".planted")).toHaveCount(0);
});

test("a link runs its own words when the compiler makes others", async ({
  explorer,
  otherUser,
}) => {
  await debug(explorer, faulty("pp-lost-clamp.frag"), "pp-lost-clamp");
  const sent = await mismatch(explorer);
  const decoded = slotscope(["link", "--decode", await explorer.link()]).toString();
  const state = JSON.parse(decoded) as LinkState;
  // A word after the one that stops changes the code, and not what it does.
  state.debug.miscompile.code.dwords.push(1);
  const reader = await otherUser();
  await reader.visit(
    `${reader.site}#v1.${deflateSync(JSON.stringify(state)).toString("base64url")}`,
  );
  await expect(reader.pane("check")).toContainText("This compiler makes other words");
  await expect(selectedSlot(reader, "kept", sent.slot)).toBeVisible();
  await expect(reader.pane("check").locator(".results")).toHaveText(sent.results ?? "");
  await reader.button("Run this compiler's").click();
  await expect(reader.pane("schedule")).toBeVisible();
});

test("a reduction stops, goes on, opens, and exports a test and a report", async ({ explorer }) => {
  test.slow();
  const terms = Array.from(
    { length: 12 },
    (_, n) => `    sum = sum.yzwx * 0.${String(n + 1)} + colour;\n`,
  );
  const text = faulty("pp-inverted-discard.frag").replace(
    "    gl_FragColor = colour;\n",
    `    vec4 sum = colour;\n${terms.join("")}    gl_FragColor = sum;\n`,
  );
  await debug(explorer, text, "pp-inverted-discard");
  await mismatch(explorer);
  const pane = explorer.pane("reduce");
  // The page itself presses Stop after the first slice. From outside, the reduction could end first.
  await pane.evaluate((element) => {
    const observer = new MutationObserver(() => {
      if (!element.textContent.includes("Trying")) return;
      observer.disconnect();
      element.querySelector<HTMLElement>(".actions button")?.click();
    });
    observer.observe(element, { subtree: true, childList: true, characterData: true });
  });
  await pane.getByRole("button", { name: "Reduce", exact: true }).click();
  await expect(pane).toContainText("Stopped after", SLOW);
  await explorer.button("Continue").click();
  await expect(pane).toContainText("Done after", SLOW);
  const reduced = (await pane.locator("pre").textContent()) ?? "";
  expect(reduced).toContain("discard");
  expect(reduced.trim().split("\n").length).toBeLessThanOrEqual(10);

  const shaderTest = await download(explorer, "Export test");
  const run = ["test", "-", "-t", "mali400"];
  expect(slotscope(run, shaderTest).toString()).toContain("1 passed");
  expect(() => slotscope([...run, "--fault", "pp-inverted-discard"], shaderTest)).toThrow(
    expect.objectContaining({ status: 1 }),
  );
  const report = await download(explorer, "Export report");
  expect(report).toContain(reduced);
  expect(report).toContain(`${explorer.site}#v1.`);

  await explorer.button("Open it").click();
  await expect(explorer.editor).not.toContainText("sum");
  await expect(explorer.pane("check")).toContainText("after the pass fuse_conditions", SLOW);
});

test("a pasted log shows its mismatch, and its link opens on the same word", async ({
  explorer,
  otherUser,
}) => {
  const words = ["compile", "-", "-s", "fs", "-t", "mali400", "--emit", "log"];
  const log = slotscope([...words, "--fault", "pp-lost-clamp"], faulty("pp-lost-clamp.frag"));
  await explorer.visit();
  await explorer.type(`Someone wrote:\n${log.toString()}\nThat is all.`);
  await explorer.button("Find the word at fault").click(SLOW);
  const sent = await mismatch(explorer);
  expect(sent.slot).toContain("mul");
  await expect(explorer.pane("check")).toContainText("in the logged words");

  const reader = await otherUser();
  await reader.visit(await explorer.link());
  expect(await mismatch(reader)).toEqual(sent);
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`a mismatch passes axe in the ${colorScheme} theme, and fits a phone`, async ({
    explorer,
    page,
  }) => {
    await page.emulateMedia({ colorScheme });
    await debug(explorer, faulty("pp-lost-clamp.frag"), "pp-lost-clamp");
    await mismatch(explorer);
    const { violations } = await new AxeBuilder({ page }).analyze();
    const grave = violations.filter((it) => it.impact === "serious" || it.impact === "critical");
    expect(grave).toEqual([]);
    await page.setViewportSize({ width: 390, height: 800 });
    for (const pane of ["Check", "Inputs", "Next step", "Debugger"]) {
      await page.getByRole("navigation", { name: "Panes" }).getByText(pane).click();
      const body = page.locator(`.pane[aria-label="${pane}"]`).locator(".prose");
      expect(await body.evaluate((it) => it.scrollWidth - it.clientWidth), pane).toBe(0);
    }
  });
}
