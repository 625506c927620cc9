// A driver developer's whole job, on Mesa's code.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { exampleText, ROOT, serve } from "./command.js";
import { expect, type Explorer, test, watch } from "./explorer.js";

const SLOW = { timeout: 60_000 };
const X = join(ROOT, "x");

const culprit = (explorer: Explorer) => explorer.pane("check").locator(".culprit");
const patch = (explorer: Explorer) => explorer.page.getByRole("textbox", { name: "Assembly" });

async function openPatch(explorer: Explorer): Promise<void> {
  const tabs = explorer.page.getByRole("navigation", { name: "Panes" });
  await tabs.getByText("Patch").click();
  await expect(patch(explorer)).toHaveValue(/EXPORT/);
}

/** Stops the instruction that the check blames from writing. */
async function mend(explorer: Explorer): Promise<void> {
  await expect(culprit(explorer)).toContainText("overwrites the value", SLOW);
  const [, address = ""] = / at (\d{4})/.exec(await culprit(explorer).innerText()) ?? [];
  await openPatch(explorer);
  const line = new RegExp(`^( *${address}\\b.*?MOV +)R\\d+`, "m");
  await patch(explorer).fill((await patch(explorer).inputValue()).replace(line, "$1__"));
  await expect(explorer.status).toHaveText("checked", SLOW);
}

test("the examples show Mesa's faults, and a patch can be made, broken and discarded", async ({
  explorer,
}) => {
  await explorer.visit();
  await explorer.openExample("A loop cut short");
  await expect(culprit(explorer)).toContainText("no word computes", SLOW);
  await explorer.openExample("A lost store");
  await mend(explorer);
  await patch(explorer).fill((await patch(explorer).inputValue()).replace("FLOOR", "FLOUR"));
  await expect(explorer.pane("patch").getByRole("status")).toContainText("FLOUR");
  await expect(explorer.status).not.toHaveText("checked");
  await explorer.button("Discard patch").click();
  await expect(culprit(explorer)).toContainText("overwrites the value", SLOW);

  await explorer.button("Explore").click();
  await explorer.append("\n// The log is not about this text.");
  await expect(explorer.notice).toContainText("this is Slotscope’s code");
  await expect(explorer.status).toHaveText("checked", SLOW);
});

test("type, see the mismatch, reduce, patch, share and open elsewhere", async ({
  page,
  errors,
  otherUser,
}) => {
  test.slow();
  const probe = spawnSync(X, ["mesa", join(ROOT, "tests/shaders/basic/discard.shader_test")], {
    encoding: "utf8",
  });
  const isAbsent = probe.status === 69;
  expect(isAbsent || probe.status === 0, probe.stderr).toBe(true);
  test.skip(!probe.stdout.includes("Mesa 25.0.7"), "Debian's Mesa 25.0.7 is not to be had here");
  const server = await serve("--compiler", `'${X}' mesa {}`);
  try {
    const explorer = watch(page, new URL("/", server.address).href, errors);
    await explorer.visit(server.address);
    await expect(page.getByRole("group", { name: "Compiler" })).toContainText("Mesa");
    await expect(explorer.status).toHaveText("checked", SLOW);

    await explorer.type(exampleText("mesa-palette.frag"));
    await explorer.setMode("Debug");
    await expect(culprit(explorer)).toContainText("overwrites the value", SLOW);
    await explorer.pane("reduce").getByRole("button", { name: "Reduce", exact: true }).click();
    await expect(explorer.pane("reduce")).toContainText("Done after", SLOW);
    await explorer.button("Open it").click();
    await expect(explorer.editor).not.toContainText("/ 8.0");
    await explorer.settled();
    const wrong = await explorer.link();
    await mend(explorer);
    const mended = await explorer.link();

    const other = await otherUser();
    await other.visit(other.site + new URL(wrong).hash);
    await expect(culprit(other)).toContainText("overwrites the value", SLOW);
    await other.visit(other.site + new URL(mended).hash);
    await expect(other.status).toHaveText("checked", SLOW);
    await expect(other.page.locator(".author").first()).toContainText(/Mesa.s code, with a patch/);
  } finally {
    server.stop();
  }
});

test("a patch outlives Reset options, and says when it was made for other code", async ({
  explorer,
}) => {
  await explorer.open("uniform vec4 u;\nvoid main() {\ngl_FragColor = u * 3.0;\n}", "evergreen");
  await explorer.setMode("Debug");
  await openPatch(explorer);
  const edited = (await patch(explorer).inputValue()).replace("MUL_IEEE", "ADD");
  await patch(explorer).fill(edited);
  await expect(culprit(explorer)).toBeVisible(SLOW);
  await explorer.button("Options").click();
  await explorer.button("Reset options").click();
  await explorer.page.keyboard.press("Escape");
  await expect(patch(explorer)).toHaveValue(edited);

  await explorer.clickSource("3.0");
  await explorer.page.keyboard.type("7");
  await expect(explorer.editor).toContainText("37.0");
  await expect(explorer.pane("patch")).toContainText("made for other code");
  await expect(explorer.status).toHaveText("checked", SLOW);
  await expect(patch(explorer)).toHaveValue(edited);
});
