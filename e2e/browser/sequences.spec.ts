// What the page shows must still be true after a second click, a second paste or a change of target.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stateOf } from "./address.js";
import { ROOT, runOffered, slotscope } from "./command.js";
import {
  faultExample,
  logOf,
  PLAIN_FRAGMENT,
  rightLog,
  wrongFirstLog,
  wrongVertexLog,
} from "./driver-logs.js";
import { expect, type Explorer, test } from "./explorer.js";
import { OTHER, TWO_JOBS } from "./shaders.js";

const slot = (explorer: Explorer, text: string) =>
  explorer.pane("schedule").locator(".word .cell", { hasText: text }).first();

test("a second click lights its own source, and not that of the first", async ({ explorer }) => {
  await explorer.visit();
  await slot(explorer, "texld").click();
  await expect.poll(() => explorer.selectedSource()).toContain("texture2D");
  await slot(explorer, "log2").click();
  await expect.poll(() => explorer.selectedSource()).toMatch(/^pow\(/);
});

test("the link to a log keeps a wrong shader, whichever stage is on show", async ({
  explorer,
  otherUser,
}) => {
  await explorer.visit();
  await explorer.paste(wrongVertexLog());
  await expect(explorer.status).toHaveText("mismatch");
  for (const stage of ["Fragment", "Vertex"]) {
    await explorer.button(stage).click();
    const reader = await otherUser();
    await reader.visit(await explorer.link());
    await expect(reader.status).toHaveText("mismatch");
  }
});

test("a pasted log starts clean, and opens on its failure", async ({ explorer, page }) => {
  await explorer.visit();
  await explorer.setMode("Debug");
  await page.getByLabel("Fault on purpose").selectOption("pp-lost-clamp");
  await explorer.paste(rightLog());
  await page.getByLabel("Shader of the log").selectOption("2");
  await explorer.button("Options").click();
  await page.getByLabel("Fixed inputs").fill("v=1,1,1,1");
  await page.keyboard.press("Escape");
  await explorer.setMode("Explore");
  await explorer.paste(wrongVertexLog());
  await expect(explorer.status).toHaveText("mismatch");
  await expect(explorer.button("Vertex")).toHaveAttribute("aria-pressed", "true");
  await expect(explorer.selected("schedule")).toHaveCount(1);
  await expect(page.locator(".planted")).toHaveCount(0);
  const { title, program } = stateOf(await explorer.link());
  expect([title, program?.options]).toEqual([undefined, undefined]);
  await explorer.setMode("Debug");
  const download = page.waitForEvent("download");
  await explorer.button("Export report").click();
  expect(readFileSync(await (await download).path(), "utf8")).not.toContain("on purpose");
});

test("a pasted log has no picture or uniforms of the shader before it", async ({ explorer }) => {
  await explorer.open("uniform float level;\nvoid main() { gl_FragColor = vec4(level); }");
  await explorer.setMode("Tune");
  await expect(explorer.pane("uniforms")).toContainText("level");
  await explorer.paste(wrongVertexLog());
  await expect(explorer.pane("preview")).toContainText("has no picture");
  await expect(explorer.pane("preview").locator("canvas")).toHaveCount(0);
  await expect(explorer.pane("uniforms")).not.toContainText("level");
});

test("a log that is pasted into a blank tab starts clean too", async ({ explorer, page }) => {
  await explorer.open(PLAIN_FRAGMENT);
  await explorer.button("Options").click();
  await page.getByLabel("Fixed inputs").fill("v=1,1,1,1");
  await page.keyboard.press("Escape");
  await explorer.button("Vertex").click();
  await explorer.paste(wrongVertexLog());
  await expect(explorer.status).toHaveText("mismatch");
  expect(stateOf(await explorer.link()).program?.options).toBeUndefined();
});

test("a log's verdict covers all its shaders, and the picker marks each", async ({
  explorer,
  page,
}) => {
  await explorer.visit();
  await explorer.paste(wrongFirstLog());
  await expect(explorer.status).toHaveText("mismatch");
  const picker = page.getByLabel("Shader of the log");
  await expect(picker).toHaveValue("1");
  await expect(picker.locator("option")).toHaveText([/Last/, /mismatch$/, /checked$/, /checked$/]);
  await picker.selectOption("3");
  await expect(explorer.pane("schedule")).toContainText("sqrt");
  await expect(explorer.status).toHaveText("mismatch");
  await explorer.button("Find the word at fault").click();
  await expect(explorer.pane("debugger").locator(".at-fault")).toBeInViewport();
  await expect(picker).toHaveValue("1");
});

test("the command's link to a log has its chip, and opens on its failure", async ({
  explorer,
  page,
}) => {
  const link = (log: string) =>
    slotscope(["link", "-", "--base", explorer.site], log).toString().trim();
  await explorer.visit(link(logOf(PLAIN_FRAGMENT, "cayman", "fs")));
  await expect(page.getByLabel("Target", { exact: true })).toHaveValue("cayman");
  await explorer.visit(link(wrongFirstLog()));
  await expect(explorer.pane("debugger").locator(".at-fault")).toBeInViewport();
});

test("Tint's text is checked on every target", async ({ explorer }) => {
  await explorer.visit();
  await explorer.paste(readFileSync(join(ROOT, "src/metal/tests/control.tint"), "utf8"));
  for (const target of ["evergreen", "cayman", "mali400", "metal"]) {
    await explorer.setTarget(target);
    await expect(explorer.status).toHaveText("checked");
  }
});

test("bare words are not run, and what cannot work on them says why", async ({ explorer }) => {
  const words = ["compile", "-", "-t", "mali400", "-s", "fs", "--emit", "hex"];
  await explorer.visit();
  await explorer.paste(slotscope(words, PLAIN_FRAGMENT).toString());
  await explorer.setMode("Debug");
  for (const pane of ["inputs", "debugger", "check"])
    await expect(explorer.pane(pane)).toContainText("there is no NIR");
  await expect(explorer.pane("check").locator(".results")).toHaveCount(0);
  await expect(explorer.pane("reduce")).toContainText("Only GLSL can be reduced");
  await expect(explorer.button("Reduce")).toBeDisabled();
});

test("a comparison says whose figures it lists, and tells two logs apart", async ({
  explorer,
  page,
}) => {
  await explorer.visit();
  await explorer.paste(rightLog());
  await explorer.setMode("Compare");
  await expect(explorer.pane("targets").locator("tr", { hasText: "Mali-400" })).toContainText(
    "logged code",
  );
  await expect(explorer.pane("targets")).not.toContainText("not a driver's");
  await explorer.button("Pin this result").click();
  await explorer.paste(wrongFirstLog());
  await expect(page.locator(".sides span")).toHaveText([/^pinned/, /^now/]);
});

test("a changed constant or sign is a difference in the schedule", async ({ explorer }) => {
  const shader = (body: string) => `varying vec4 a, b;\nvoid main() { gl_FragColor = ${body}; }`;
  await explorer.open(shader("a * 0.625 + b"), "evergreen");
  await explorer.setMode("Compare");
  await explorer.button("Pin this result").click();
  const diff = explorer.pane("differences");
  await diff.getByRole("button", { name: "Schedule", exact: true }).click();
  for (const body of ["a * 0.625 - b", "a * 0.375 + b"]) {
    await explorer.paste(shader(body));
    await expect(diff.locator(".added").first()).toBeVisible();
  }
});

test("in a .shader_test, the editor and the panes follow each other's stage", async ({
  explorer,
}) => {
  const padding = "// Nothing.\n".repeat(120);
  const vertex =
    "attribute vec4 p;\nvarying vec4 v;\nvoid main() { gl_Position = p; v = floor(p); }";
  await explorer.visit();
  await explorer.paste(
    `[vertex shader]\n${vertex}\n${padding}[fragment shader]\n${PLAIN_FRAGMENT}\n${padding}`,
  );
  const line = (text: string) => explorer.editor.locator(".cm-line", { hasText: text });
  for (const stage of ["Vertex", "Fragment", "Vertex"]) {
    await explorer.button(stage).click();
    await expect(line(`[${stage.toLowerCase()} shader]`)).toBeInViewport();
  }
  await explorer.button("Fragment").click();
  await expect(line("[fragment shader]")).toBeInViewport();
  await explorer.editor.press("ControlOrMeta+Home");
  await explorer.clickSource("floor");
  await expect(explorer.selected("schedule").first()).toContainText("floor");
  await expect(explorer.pane("reasons")).not.toContainText("optimised away");
});

test("the zero that loads and stores share lights only a zero in the source", async ({
  explorer,
}) => {
  await explorer.open("uniform vec4 u;\nvarying vec4 v;\nvoid main() { gl_FragColor = u * v; }");
  await explorer.pane("nir").locator(".opcode", { hasText: "load_const" }).first().click();
  await expect(explorer.selected("nir")).not.toHaveCount(0);
  expect(await explorer.selectedSource()).toBe("");
});

test("the offered command works after a pass or a fault is set and the target changes", async ({
  explorer,
  page,
}) => {
  await explorer.open(TWO_JOBS);
  await explorer.button("Options").click();
  for (const name of ["cse", "pp_idioms"])
    await page.getByRole("checkbox", { name, exact: true }).uncheck();
  await page.keyboard.press("Escape");
  await explorer.setMode("Debug");
  await page.getByLabel("Fault on purpose").selectOption("pp-lost-clamp");
  for (const target of ["cayman", "metal", "mali400"]) {
    await explorer.setTarget(target);
    const { command } = await explorer.shared();
    const { status, stderr } = runOffered(command, [{ stage: "fs", text: TWO_JOBS }]);
    expect(status, stderr).toBe(0);
    expect([command.includes("cse"), command.includes("pp-lost-clamp")]).toEqual([
      true,
      target === "mali400",
    ]);
  }
});

test("the offered command checks Slotscope's code for a log of another chip", async ({
  explorer,
}) => {
  const text = logOf(PLAIN_FRAGMENT, "cayman", "fs");
  await explorer.visit();
  await explorer.paste(text);
  await explorer.setTarget("evergreen");
  await explorer.setMode("Debug");
  const { command } = await explorer.shared();
  const { status, stderr } = runOffered(command.replace("compile", "check"), [
    { stage: "fs", text },
  ]);
  expect(status, stderr).toBe(0);
});

const VERTEX = `attribute vec4 place;
uniform mat4 view;
uniform float sway;
varying vec2 at;
void main() {
    vec4 moved = place;
    moved.x += -sway * moved.y;
    at = moved.xz;
    gl_Position = view * moved;
}`;
const FRAGMENT = `varying vec2 at;
uniform vec4 ink;
void main() {
    vec4 colour = ink;
    if (-at.y < -at.x) colour = colour.wzyx * 0.5;
    gl_FragColor = colour;
}`;

for (const fault of ["unturned-comparison", "gp-lost-negation", "gp-forwarding-distance"]) {
  test(`a reduced and exported test fails with ${fault}, and passes without it`, async ({
    explorer,
    page,
  }) => {
    await explorer.open(OTHER);
    const files = Object.entries({ "a.vert": VERTEX, "a.frag": FRAGMENT });
    await page
      .getByLabel("Open files")
      .setInputFiles(
        files.map(([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) })),
      );
    await expect(explorer.editor).toContainText("ink");
    await explorer.setMode("Debug");
    await page.getByLabel("Fault on purpose").selectOption(fault);
    await explorer.pane("reduce").getByRole("button", { name: "Reduce", exact: true }).click();
    await expect(explorer.pane("reduce")).toContainText("Done after", { timeout: 90_000 });
    const download = page.waitForEvent("download");
    await explorer.button("Export test").click();
    const exported = readFileSync(await (await download).path(), "utf8");
    const run = ["test", "-", "-t", "mali400"];
    expect(slotscope(run, exported).toString()).toContain("1 passed");
    expect(() => slotscope([...run, "--fault", fault], exported), exported).toThrow(
      expect.objectContaining({ status: 1 }),
    );
  });
}

test("a shader that is pasted over another leaves its fault behind, and Back returns to it", async ({
  explorer,
  page,
}) => {
  await explorer.open(faultExample("pp-lost-clamp.frag"));
  await explorer.setMode("Debug");
  await page.getByLabel("Fault on purpose").selectOption("pp-lost-clamp");
  await explorer.paste(OTHER);
  await expect(page.locator(".planted")).toHaveCount(0);
  await page.goBack();
  await expect(page.locator(".planted")).toBeVisible();
  await expect(explorer.status).toHaveText("mismatch");
});
