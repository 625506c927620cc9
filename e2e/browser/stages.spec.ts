import { slotscope } from "./command.js";
import { expect, test } from "./explorer.js";
import { TWO_JOBS } from "./shaders.js";

const STAGES = {
  tcs: `layout(vertices = 3) out;
void main() {
    gl_out[gl_InvocationID].gl_Position = floor(gl_in[gl_InvocationID].gl_Position);
    gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = 2.0;
}`,
  tes: `layout(triangles) in;
void main() { gl_Position = fract(gl_in[0].gl_Position * gl_TessCoord.x); }`,
  gs: `layout(triangles) in;
layout(points, max_vertices = 1) out;
void main() { gl_Position = ceil(gl_in[2].gl_Position); EmitVertex(); }`,
};

test("tessellation and geometry stages are added, and each shows its own code", async ({
  explorer,
  page,
}) => {
  await explorer.open("#version 400\nin vec4 p;\nvoid main() { gl_Position = p; }", "cayman", "vs");
  for (const [stage, text] of Object.entries(STAGES)) {
    await explorer.pane("source").getByLabel("Add a stage").selectOption(stage);
    await explorer.editor.click();
    await page.keyboard.insertText(`#version 400\n${text}`);
    await expect(explorer.editor).toContainText("main");
  }
  await explorer.settled();
  await expect(explorer.pane("problems").locator(".problem .bad")).toHaveCount(0);
  for (const [tab, name] of Object.entries({ TCS: "floor", TES: "fract", GS: "ceil" })) {
    await explorer.button(tab).click();
    await expect(explorer.editor).toContainText(name);
    await explorer.settled();
    await explorer.clickSource(name);
    await explorer.pane("schedule").locator(".scroller").press("/");
    await page.getByLabel("Find in rows").fill(name);
    await expect(explorer.selected("schedule").filter({ hasText: name })).not.toHaveCount(0);
  }
  await explorer.setTarget("mali400");
  await expect(explorer.pane("problems")).toContainText(/Mali-400 has no \w+/);
});

const FORMS = [
  { name: "NIR", target: "mali400", view: "nir", word: "ffloor", pane: "schedule" },
  { name: "sfn", target: "evergreen", view: "ir", word: "FLOOR", pane: "schedule" },
  { name: "Metal's IR", target: "metal", view: "ir", word: "= floor", pane: "schedule" },
];

for (const { name, target, view, word, pane } of FORMS) {
  test(`${name} is compiled as pasted, and its lines lead to the code`, async ({ explorer }) => {
    const words = ["compile", "-", "-t", target, "-s", "fs", "--emit", view];
    await explorer.open(slotscope(words, TWO_JOBS).toString(), target);
    await expect(explorer.pane("problems").locator(".problem")).toHaveCount(0);
    await explorer.editor.press("ControlOrMeta+f");
    await explorer.page.keyboard.type(word);
    await explorer.page.keyboard.press("Enter");
    await explorer.page.keyboard.press("Escape");
    await explorer.clickSource(word);
    await expect(explorer.selected(pane).filter({ hasText: /floor/i })).not.toHaveCount(0);
  });
}

test("a line of Metal has the tint of the source line that it came from", async ({ explorer }) => {
  await explorer.open(TWO_JOBS, "metal");
  await explorer.clickSource("floor(a)");
  const line = explorer.editor.locator(".cm-line", { hasText: "floor(a)" });
  await expect(line).toHaveClass(/tint-\d/);
  const tint = /tint-\d/.exec((await line.getAttribute("class")) ?? "")?.[0] ?? "";
  await explorer.button("Maximise Schedule").click();
  await expect(
    explorer.pane("schedule").locator(`.line.${tint}`, { hasText: "floor(" }),
  ).toBeVisible();
});
