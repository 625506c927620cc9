import type { Page } from "@playwright/test";
import { exampleText } from "./command.js";
import { expect, test } from "./explorer.js";
import { OTHER } from "./shaders.js";

const VERTEX = "attribute vec4 corner;\nvoid main() { gl_Position = corner * 0.5; }";

const TEST = `[require]
GLSL >= 1.30
SIZE 8 8
[fragment shader]
uniform vec4 paint;
void main() { gl_FragColor = paint; }
[test]
uniform vec4 paint 0 1 0 1
draw rect -1 -1 2 2
probe all rgb 0 1 0`;

const readAs = (page: Page) => page.getByLabel("Read as").locator("option:checked");

test("a Shadertoy shader compiles as pasted, and its lines stay true", async ({
  explorer,
  page,
}) => {
  await explorer.visit();
  await explorer.openExample("Fog");
  await explorer.type(exampleText("silk.glsl"));
  await expect(readAs(page)).toHaveText("Shadertoy (recognised)");
  await expect(explorer.pane("source")).toContainText("other text set aside");
  await expect(explorer.pane("problems")).toContainText("None.");
  await expect(explorer.pane("nir")).toContainText("iResolution");
  await explorer.type(
    "void mainImage(out vec4 c, vec2 p) {\n  c = vec4(iTime);\n  c *= iNothing;\n}",
  );
  await expect(explorer.pane("problems").locator(".place")).toHaveText("3:8");

  await explorer.type(`#version 100\nvarying vec2 uv; varying float clarity;\n${VERTEX}`);
  await explorer.button("Fragment").click();
  await expect(explorer.editor).toContainText("mix(fog, texel, clarity)");
});

test("a libretro file stays one text, whose tabs choose the output", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  await explorer.type(exampleText("crt.glsl"));
  await expect(readAs(page)).toHaveText("libretro (recognised)");
  await expect(explorer.pane("nir")).toContainText("FRAG_RESULT_COLOR");
  await explorer.button("Vertex").click();
  await expect(explorer.pane("nir")).toContainText("VARYING_SLOT_POS");
  await expect(explorer.editor).toContainText("texture2D");
  await explorer.type(exampleText("crt.glsl").replace("2.0 * TexCoord", "2.0 * Unknown"));
  await expect(explorer.pane("problems").locator(".place")).toContainText("14:21");
  await explorer.button("Fragment").click();
  await expect(explorer.editor).toContainText("Unknown");
});

test("a .shader_test is drawn by its own commands", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  await explorer.type(TEST);
  await expect(readAs(page)).toHaveText(".shader_test (recognised)");
  await explorer.button("Tune").click();
  await expect(explorer.pane("uniforms")).toContainText("[test] section");
  await page.locator("[data-picture=fp16]").click();
  await expect(page.locator(".pixel")).toContainText("fp16 0 1 0 1");
});

test("a vertex shader compiles in whichever tab it is pasted", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  await explorer.type(VERTEX);
  await expect(explorer.pane("nir")).toContainText("VARYING_SLOT_POS");
  await explorer.button("Add other stages").click();
  await explorer.button("Fragment").click();
  await expect(page.locator(".cm-placeholder")).toBeVisible();
  await explorer.button("Vertex").click();
  await expect(explorer.editor).toContainText("corner * 0.5");
});

test("WebGL is recognised, and the user can overrule that", async ({
  explorer,
  page,
  otherUser,
}) => {
  await explorer.open(exampleText("maze.frag"));
  await expect(readAs(page)).toHaveText("WebGL (recognised)");
  await expect(explorer.pane("problems")).toContainText("None.");
  await page.getByLabel("Read as").selectOption("glsl");
  await expect(explorer.pane("problems").locator(".place").first()).toContainText("fs 3:");

  const other = await otherUser();
  await other.visit(await explorer.link());
  await expect(readAs(other.page)).toHaveText("GLSL");
  await other.page.getByLabel("Read as").selectOption("");
  await expect(other.pane("problems")).toContainText("None.");
});
