import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { EXAMPLES, examplePath, exampleText, slotscope } from "./command.js";
import { type Explorer, expect, test } from "./explorer.js";
import { drawWithWebGl } from "./webgl.js";

const TINTED = `precision mediump float;
uniform sampler2D image;
uniform float gain;
varying vec2 uv;
void main() { gl_FragColor = texture2D(image, uv) * gain; }`;

/** An image whose every texel differs from its neighbours. */
const IMAGE_SIDE = 16;
const IMAGE = Array.from({ length: IMAGE_SIDE ** 2 }, (_, index) => {
  const [x, y] = [index % IMAGE_SIDE, Math.floor(index / IMAGE_SIDE)];
  return [17 * x, 17 * y, 60 + 50 * ((x + y) % 3), 255];
}).flat();

async function tune(explorer: Explorer, text: string, target = "mali400", stage = "fs") {
  await explorer.open(text, target, stage);
  await explorer.button("Tune").click();
  await explorer.settled();
}

async function drawn(page: Page): Promise<void> {
  await expect(page.locator(".preview")).toHaveAttribute("aria-busy", "false", {
    timeout: 180_000,
  });
}

async function shrink(page: Page): Promise<void> {
  await page.getByLabel("Picture size").selectOption("64x64");
  await drawn(page);
}

/** RGBA bytes, from the top row down. */
function pixels(page: Page, picture: string): Promise<number[]> {
  const canvas = page.locator(`[data-picture="${picture}"] canvas`);
  return canvas.evaluate((it: HTMLCanvasElement) => [
    ...(it.getContext("2d")?.getImageData(0, 0, it.width, it.height).data ?? []),
  ]);
}

/** The share of the pixels in which some colour differs by more than `tolerance`. */
function shareOff(a: number[], b: number[], tolerance: number): number {
  expect(a.length).toBe(b.length);
  const gap = (at: number) => Math.abs((a[at] ?? 0) - (b[at] ?? 0));
  let off = 0;
  for (let at = 0; at < a.length; at += 4) {
    if (Math.max(gap(at), gap(at + 1), gap(at + 2)) > tolerance) off++;
  }
  return (4 * off) / a.length;
}

async function dropImage(page: Page): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    async ({ bytes, side }) => {
      const canvas = new OffscreenCanvas(side, side);
      canvas
        .getContext("2d")
        ?.putImageData(new ImageData(new Uint8ClampedArray(bytes), side), 0, 0);
      const transfer = new DataTransfer();
      transfer.items.add(new File([await canvas.convertToBlob()], "a.png", { type: "image/png" }));
      return transfer;
    },
    { bytes: IMAGE, side: IMAGE_SIDE },
  );
  await page.locator(".preview").dispatchEvent("drop", { dataTransfer });
  await expect(page.getByLabel("Texture", { exact: true }).first()).toContainText("a.png");
}

test("the verdict gives the figures, the paths and the names at the peak", async ({ explorer }) => {
  await tune(explorer, exampleText("cutout.frag"));
  const verdict = explorer.pane("verdict");
  await expect(verdict.locator(".headline h3")).toHaveText("Fits");
  const table = slotscope(["stats", examplePath("cutout.frag"), "-t", "mali400"]).toString();
  const words = table.split("\n")[1]?.split("\t")[5] ?? "";
  await expect(verdict.locator(".gauge").first()).toHaveText(`Words${words} of 16384`);
  await expect(verdict).toContainText(/Registers\d of 6/);
  await expect(verdict).toContainText(/EstimatesShortest path\d+ cycles?Longest path\d+ cycles/);
  await expect(verdict).toContainText("Busiest unit");
  await expect(verdict).toContainText("Slotscope’s counts");
  await verdict.locator(".live button", { hasText: "colour" }).first().click();
  await expect(explorer.selected("source").first()).toBeVisible();

  await explorer.setTarget("evergreen");
  await expect(verdict).toContainText(/Occupancy\d+ wavefronts/);
});

test("the verdict says when a shader spills, is too long or cannot run", async ({ explorer }) => {
  const headline = explorer.pane("verdict").locator(".headline h3");
  await tune(explorer, exampleText("median.frag"));
  await expect(headline).toHaveText("Fits, but runs out of registers");
  await explorer.type(`#version 130\nflat in vec4 v;\nvoid main() { gl_FragColor = v; }`);
  await expect(headline).toHaveText("This chip cannot run it");
  await expect(explorer.pane("verdict")).toContainText(
    "Line 3: the Mali-400 pixel processor has no flat varyings; remove flat",
  );
  await explorer.type(
    `attribute vec4 p;\nvoid main() { vec4 q = p; ${"q = sqrt(q) + p; ".repeat(90)}\ngl_Position = q; }`,
  );
  await expect(headline).toHaveText(/Does not fit: \d+ words, and the chip has 512/);
  await expect(explorer.pane("preview")).toContainText("Add a fragment shader");
});

test("advice has its line and its gain, and goes once it is followed", async ({ explorer }) => {
  const text = `uniform vec3 light;\nvarying vec3 n;\nvoid main() {\n  gl_FragColor = vec4(n * normalize(light), 1.0);\n}`;
  await tune(explorer, text);
  const advice = explorer.pane("verdict").locator(".advice");
  await expect(advice.first()).toContainText(/Line 4: saves \d+ word/);
  await expect(explorer.pane("verdict")).toContainText(/Like Mesa\d+/);
  await explorer.type(text.replace("n * normalize(light)", "n"));
  await expect(advice).toHaveCount(0);
});

test("hash noise breaks in fp16, and the page names the line", async ({ explorer, page }) => {
  test.slow();
  await explorer.visit();
  await explorer.openExample("Hash noise");
  await shrink(page);
  expect(shareOff(await pixels(page, "fp16"), await pixels(page, "fp32"), 32)).toBeGreaterThan(0.2);
  const line =
    exampleText("clouds.glsl")
      .split("\n")
      .findIndex((it) => it.includes("fract(sin(")) + 1;
  await expect(page.locator(".loss")).toContainText(
    `The precision is lost on line ${String(line)}`,
  );
  await page.locator(".loss button").first().click();
  await expect.poll(() => explorer.selectedSource()).toContain("sin(mixed)");
  await explorer.button(/^Difference/).click();
  expect(
    Math.max(
      ...(await pixels(page, "difference")).slice(0, 4 * 64 * 64).filter((_, at) => at % 4 < 3),
    ),
  ).toBe(255);

  await explorer.openExample("Hash noise for fp16");
  await shrink(page);
  expect(shareOff(await pixels(page, "fp16"), await pixels(page, "fp32"), 32)).toBe(0);
});

test("uniforms, textures and images change the picture, and links keep them", async ({
  explorer,
  page,
  otherUser,
}) => {
  await tune(explorer, TINTED, "evergreen");
  await shrink(page);
  const corner = async (of = page) => {
    await drawn(of);
    return (await pixels(of, "machine code")).slice(4 * (64 * 2 + 2)).slice(0, 3);
  };
  await page.getByLabel("Texture", { exact: true }).selectOption("checker");
  await page.getByLabel("gain slider").fill("1");
  const full = await corner();
  await page.getByRole("textbox", { name: "gain" }).fill("0.25");
  await page.keyboard.press("Enter");
  const dimmed = await corner();
  dimmed.forEach((channel, at) => {
    expect(Math.abs(channel - (full[at] ?? 0) / 4)).toBeLessThanOrEqual(1);
  });
  expect(full).not.toEqual([0, 0, 0]);

  const other = await otherUser();
  await other.visit(await explorer.link());
  expect(await corner(other.page)).toEqual(dimmed);

  await page.getByLabel("gain slider").fill("1");
  await dropImage(page);
  // The filter blends in a little of the neighbouring texels.
  expect(shareOff([...(await corner()), 255], IMAGE.slice(0, 4), 16)).toBe(0);
});

test("a picked pixel shows its values, by pointer and by keyboard", async ({ explorer, page }) => {
  await tune(
    explorer,
    "void main() {\n  float third = gl_FragCoord.x / 4.0;\n  gl_FragColor = vec4(third * third);\n}",
  );
  await shrink(page);
  const picture = page.locator("[data-picture=fp16]");
  await picture.click({ position: { x: 0.5, y: 10 } });
  await expect(page.locator(".pixel")).toContainText("Pixel 0,");
  await page.keyboard.press("ArrowRight");
  await expect(page.locator(".pixel")).toContainText(/Pixel 1, \d+fp16 0.1406 /);
  await expect(explorer.pane("source")).toContainText("0.1406");
  await explorer.button("See it in every pane").click();
  for (const pane of ["nir", "lowered"]) await expect(explorer.pane(pane)).toContainText("0.1406");
});

test("run --png writes the same picture", async ({ explorer, page }) => {
  await tune(explorer, exampleText("crt.glsl"));
  await shrink(page);
  const words = ["run", examplePath("crt.glsl"), "-t", "mali400", "--size", "64x64", "--png", "-"];
  const written = await page.evaluate(
    async (bytes) => {
      const bitmap = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const context = new OffscreenCanvas(64, 64).getContext("2d");
      context?.drawImage(bitmap, 0, 0);
      return [...(context?.getImageData(0, 0, 64, 64).data ?? [])];
    },
    [...slotscope(words)],
  );
  expect(shareOff(written, await pixels(page, "fp16"), 0)).toBe(0);
});

test("a slow picture is refined without delaying the panes", async ({ explorer, page }) => {
  const slow = `uniform float time;
void main() { float x = gl_FragCoord.x; for (float i = 0.0; i < 300.0 * time; i++) x = sin(x) + 0.1;
gl_FragColor = vec4(x); }`;
  await tune(explorer, slow, "evergreen");
  await expect(page.locator(".picture")).toBeVisible();
  await explorer.type(slow.replace("vec4(x)", "vec4(x, nothing)"));
  await expect(explorer.pane("problems")).toContainText("nothing");
  await expect(explorer.pane("preview")).toContainText("once the shader compiles");
  await explorer.type(slow.replace("i < 300.0 * time", "time > 0.0"));
  await expect(explorer.pane("preview")).toContainText("endless loop", { timeout: 60_000 });
});

// These depend on what GLSL leaves unspecified: the last bits of a sine, and the pixels that a
// derivative compares.
const OPEN = ["Hash noise", "Horizon"];
const PICTURES = EXAMPLES.filter(({ mode, title }) => mode === "tune" && !OPEN.includes(title));

for (const { title, files } of PICTURES) {
  test(`${title} on Evergreen is within 3/255 of WebGL in 99% of its pixels`, async ({
    explorer,
    page,
  }) => {
    const text = exampleText(files[0]?.name ?? "");
    await tune(explorer, text, "evergreen");
    await page.getByLabel("Picture size").selectOption("64x64");
    if (/texture(2D)?\(/.test(text)) await dropImage(page);
    await drawn(page);
    const uniforms = await page.locator(".uniform:has(.numbers)").evaluateAll((rows) => {
      const fields = (row: Element) => [...row.querySelectorAll<HTMLInputElement>(".numbers")];
      const numbers = (row: Element) =>
        fields(row).flatMap((it) => it.value.split(",").map(Number));
      return Object.fromEntries(rows.map((row) => [row.ariaLabel ?? "", numbers(row)]));
    });
    const reference = await drawWithWebGl(page, { text, side: 64, uniforms, texture: IMAGE });
    expect(new Set(reference).size).toBeGreaterThan(50);
    const off = shareOff(await pixels(page, "machine code"), reference, 3);
    expect(off).toBeLessThanOrEqual(0.01);
  });
}

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds nothing serious in the ${colorScheme} theme`, async ({ explorer, page }) => {
    await page.emulateMedia({ colorScheme });
    await tune(explorer, exampleText("crt.glsl"));
    await shrink(page);
    await page.locator("[data-picture=fp16]").click();
    await expect(page.locator(".pixel")).toContainText("Pixel");
    const { violations } = await new AxeBuilder({ page }).analyze();
    expect(violations.filter((it) => it.impact === "serious" || it.impact === "critical")).toEqual(
      [],
    );
  });
}
