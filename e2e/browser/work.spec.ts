import { exampleText, examplePath } from "./command.js";
import { expect, Explorer, test } from "./explorer.js";
import { OTHER, TWO_JOBS } from "./shaders.js";

test("the source survives a reload, even at once, and a new tab", async ({
  explorer,
  page,
  context,
}) => {
  await explorer.open(TWO_JOBS);
  await explorer.type(OTHER);
  await page.keyboard.insertText("// at the last moment");
  await page.reload();
  await expect(explorer.editor).toContainText("// edited}// at the last moment");
  await expect(explorer.pane("schedule")).toContainText("min");

  const tab = await context.newPage();
  await tab.goto(explorer.site);
  await expect(tab.locator(".cm-content")).toContainText("// at the last moment");
});

test("opening an example or a link keeps unsaved work as a draft", async ({ explorer, page }) => {
  await explorer.visit();
  await explorer.type(OTHER);
  await explorer.openExample("Ripple");
  await expect(explorer.editor).not.toContainText("// edited");
  await page.goBack();
  await expect(explorer.editor).toContainText("// edited");

  await explorer.type(OTHER.replace("edited", "edited again"));
  await explorer.open(TWO_JOBS);
  await expect(explorer.editor).toContainText("floored");
  await explorer.button("Examples").click();
  await explorer
    .button(/^Fragment shader/)
    .first()
    .click();
  await expect(explorer.editor).toContainText("// edited again");
});

test("two tabs that edit one draft do not overwrite each other", async ({
  explorer,
  page,
  context,
}) => {
  await explorer.open(TWO_JOBS);
  await explorer.type(OTHER);
  await page.reload();
  const second = new Explorer(await context.newPage(), explorer.site);
  await second.visit();
  await expect(second.editor).toContainText("// edited");
  await second.append("// second tab");
  await explorer.append("// first tab");
  await explorer.openExample("Ripple");
  await explorer.button("Examples").click();
  await expect(page.locator(".draft")).toHaveCount(2);
});

test("full storage is reported, and the address still holds the work", async ({
  explorer,
  page,
}) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await explorer.visit();
  const address = page.url();
  await explorer.type(OTHER);
  await expect(explorer.notice).toContainText("storage is full or blocked");
  await expect
    .poll(async () => page.url() !== address && page.url() === (await explorer.link()))
    .toBe(true);
  await page.reload();
  await expect(explorer.editor).toContainText("// edited");
});

test("the picker opens the stages of a program", async ({ explorer, page }) => {
  await explorer.open(OTHER);
  await page.getByLabel("Open files").setInputFiles(["fog.frag", "fog.vert"].map(examplePath));
  await expect(explorer.editor).toContainText("mix(fog");
  await explorer.button("Vertex").click();
  await expect(explorer.editor).toContainText("vertexUv");

  const picture = { name: "a.png", mimeType: "image/png", buffer: Buffer.from([137, 80, 0, 0, 0]) };
  await page.getByLabel("Open files").setInputFiles(picture);
  await expect(explorer.notice).toContainText("cannot read a.png: it holds NUL characters");
  await expect(explorer.editor).toContainText("vertexUv");
});

test("a file opens alike in each encoding that has a byte-order mark", async ({
  explorer,
  page,
}) => {
  await explorer.visit();
  const text = `\ufeff${OTHER}// Grüße`;
  const encodings = {
    utf8: Buffer.from(text),
    little: Buffer.from(text, "utf16le"),
    big: Buffer.from(text, "utf16le").swap16(),
  };
  for (const [name, buffer] of Object.entries(encodings)) {
    await page.getByLabel("Open files").setInputFiles({ name, mimeType: "text/plain", buffer });
    await expect(explorer.pane("source").locator(".caption")).toHaveText(name);
    await expect(explorer.editor).toHaveText(/^#version 100.*Grüße$/);
    await expect(explorer.status).toHaveText("checked");
  }
});

test("a dropped .shader_test opens whole", async ({ explorer, page }) => {
  await explorer.open(OTHER, "evergreen");
  const fragment = exampleText("mandelbrot.frag").replace("#version 130\n", "");
  const vertex = "in vec4 p;\nout vec2 c;\nvoid main() { c = p.xy; gl_Position = p; }";
  const text = `[require]\nGLSL >= 1.30\n[vertex shader]\n${vertex}\n[fragment shader]\n${fragment}`;
  const dataTransfer = await page.evaluateHandle(
    (contents) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([contents], "fractal.shader_test"));
      return transfer;
    },
    text.replaceAll("\n", "\r\n"),
  );
  await explorer.editor.dispatchEvent("drop", { dataTransfer });
  await expect(explorer.pane("source").locator(".caption")).toHaveText("fractal.shader_test");
  await explorer.settled();
  await expect(explorer.editor).toContainText(/^\[require\]GLSL >= 1.30/);
  await expect(explorer.pane("problems")).toContainText("None.");
});
