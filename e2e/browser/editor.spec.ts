import { expect, type Explorer, test } from "./explorer.js";

const SHADER = `#version 100
precision mediump float;
#define GAIN 2.0
struct Lamp { vec3 tint; float falloff; };
uniform Lamp lamp;
varying vec4 glow, glare;
float shade(vec3 normal, float level) { float hidden = normal.x; return hidden * level; }
void main() {
    float glint = 1.0; // glossy
}`;

const offered = (explorer: Explorer) => explorer.page.locator(".cm-completionLabel");

/** Puts the cursor on a new line at the end of `main`, once completion has loaded. */
async function startLine(explorer: Explorer): Promise<void> {
  await explorer.open(SHADER);
  await explorer.editor.locator(".cm-line", { hasText: "glossy" }).click();
  await expect(explorer.editor).toHaveAttribute("aria-autocomplete", "list");
  await explorer.page.keyboard.press("End");
  await explorer.page.keyboard.press("Enter");
}

test("the shader's own names and the stage's built-ins are completed", async ({
  explorer,
  page,
}) => {
  await page.clock.install();
  await startLine(explorer);
  await page.keyboard.type("gl");
  await expect(offered(explorer)).toContainText(["glare", "glint", "glow", "gl_FragColor"]);
  await expect(offered(explorer).filter({ hasText: /glossy|gl_Position/ })).toHaveCount(0);
  await page.keyboard.type("_FragCol");
  await expect(offered(explorer)).toHaveText(["gl_FragColor"]);
  // A list that has only just opened ignores keys, in case they were meant for the text.
  await page.clock.fastForward(150);
  await page.keyboard.press("Tab");
  await page.keyboard.type(" = glow * lamp.fa");
  await expect(offered(explorer)).toHaveText(["falloff"]);
  await page.keyboard.type("lloff * GA");
  await expect(offered(explorer).first()).toHaveText("GAIN");
  await page.keyboard.type("IN");
  await page.keyboard.press("Enter");
  await page.keyboard.type(";");
  await expect(explorer.editor.locator(".cm-line", { hasText: /^\s*;$/ })).toHaveCount(1);
  await explorer.settled();
  await expect(explorer.pane("problems")).toContainText("None.");

  // Neither another function's local nor a function of a later version.
  await page.keyboard.type(" texture");
  await expect(offered(explorer).first()).toHaveText("texture2D");
  await page.keyboard.type("; hi");
  await expect(offered(explorer).first()).toHaveText("highp");
  await expect(offered(explorer).filter({ hasText: "hidden" })).toHaveCount(0);
});

test("a call shows its signature, with the present parameter marked", async ({
  explorer,
  page,
}) => {
  await startLine(explorer);
  const signature = page.locator(".signature");
  await page.keyboard.type("glint = smoothstep(0.0, ");
  await expect(signature.locator("b").first()).toHaveText("T high");
  await page.keyboard.type("shade(vec3(1.0, 2.0, 3.0), ");
  await expect(signature).toHaveText("float shade(vec3 normal, float level)");
  await expect(signature.locator("b")).toHaveText("float level");
  await expect(page.locator(".cm-lintRange-error, .cm-lintPoint-error")).not.toHaveCount(0);
  await page.keyboard.type("1.0), 0.5);");
  await expect(signature).toHaveCount(0);
  await expect(page.locator(".cm-lintRange-error, .cm-lintPoint-error")).toHaveCount(0);
});

test("back and forward step through what was opened, with its edits", async ({
  explorer,
  page,
}) => {
  await explorer.open(SHADER);
  await explorer.openExample("Ripple");
  await explorer.append("// vec4(0.25)");
  await page.goBack();
  await expect(explorer.editor).toContainText("glossy");
  await page.goForward();
  await expect(explorer.editor).toContainText("vec4(0.25)");
});
