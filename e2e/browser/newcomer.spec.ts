// The first five minutes: the introduction, the manual, and links that reach other people.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { AxeBuilder } from "@axe-core/playwright";
import { SITE } from "./command.js";
import { faultExample, wrongFirstLog } from "./driver-logs.js";
import { expect, test } from "./explorer.js";
import { OTHER, TWO_JOBS } from "./shaders.js";

test("the introduction offers three ways in, and stays away once dismissed", async ({
  explorer,
  page,
}) => {
  await explorer.visit();
  await explorer.button("Take a lesson").click();
  await expect(explorer.pane("lesson")).toContainText("Lesson 1");
  await explorer.button("Check a driver’s log").click();
  await expect(explorer.pane("check")).toContainText("LIMA_DEBUG");
  await explorer.paste(wrongFirstLog());
  await expect(explorer.pane("debugger").locator(".at-fault")).toBeVisible();
  await explorer.button("Explore a shader").click();
  await expect(page.locator(".groups .entry").first()).toBeVisible();
  await page.keyboard.press("Escape");
  await explorer.button("Hide this introduction").click();
  await page.reload();
  await explorer.settled();
  await expect(page.locator(".intro")).toHaveCount(0);
});

test("empty panes and idle passes fold away until they have something to say", async ({
  explorer,
}) => {
  await explorer.open(TWO_JOBS);
  const height = async (pane: string) => (await explorer.pane(pane).boundingBox())?.height ?? 0;
  for (const pane of ["problems", "reasons"]) expect(await height(pane)).toBeLessThan(40);
  await explorer.clickSource("floor");
  await expect.poll(() => height("reasons")).toBeGreaterThan(100);
  await explorer.append("\noops");
  await expect.poll(() => height("problems")).toBeGreaterThan(80);
  await expect(explorer.pane("passes").locator(".idle")).toHaveCount(0);
  await explorer.button(/^Show \d+ idle$/).click();
  await expect(explorer.pane("passes").locator(".idle").first()).toBeVisible();
});

test("every pane's help, and every link of the manual, leads to a place in the manual", async ({
  explorer,
  page,
  request,
}) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await explorer.visit();
  const links = new Set([
    new URL((await page.getByLabel("Manual").getAttribute("href")) ?? "", explorer.site).href,
  ]);
  for (const mode of ["Explore", "Tune", "Compare", "Debug", "Learn"]) {
    await explorer.setMode(mode);
    for (const tab of await page
      .getByRole("navigation", { name: "Panes" })
      .getByRole("button")
      .all()) {
      await tab.click();
      await explorer
        .button(/^More for/)
        .last()
        .click();
      links.add(
        await page.locator(".pane-menu .panel a").evaluate((it: HTMLAnchorElement) => it.href),
      );
      await page.keyboard.press("Escape");
    }
  }
  // A set is walked to its end even as it grows.
  for (const link of links) {
    const [address = "", anchor] = link.split("#");
    const response = await request.get(address);
    const html = await response.text();
    expect(response.status(), link).toBe(200);
    expect(!anchor || html.includes(`id="${anchor}"`), link).toBe(true);
    for (const [, href = ""] of html.matchAll(/<a [^>]*href="([^":]+)"/g))
      links.add(new URL(href, address).href);
  }
  expect(links.size).toBeGreaterThan(40);
  await page.goto(`${explorer.site}manual/miscompiles.html`);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("Debug shows the verdict, the inputs, the wrong word and the next step, all whole", async ({
  explorer,
  page,
}) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await explorer.open(faultExample("gp-forwarding-distance.vert"), "mali400", "vs");
  await explorer.setMode("Debug");
  await page.getByLabel("Fault on purpose").selectOption("gp-forwarding-distance");
  for (const part of [".culprit", ".input-row", ".at-fault", ".word .cell.selected", ".reducing"]) {
    await expect(page.locator(part).first(), part).toBeInViewport({ ratio: 0.9 });
  }
  const isCut = (all: Element[]) =>
    all
      .filter((it) => it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > it.clientHeight + 1)
      .map((it) => it.outerHTML);
  expect(
    await page
      .locator(".numbers, .sheet .reading, .results td, .input-row code")
      .evaluateAll(isCut),
  ).toEqual([]);
});

test("a phone held sideways has the phone's layout, and shows a diff inline", async ({
  explorer,
  page,
}) => {
  await explorer.open(TWO_JOBS);
  await explorer.pass("vars_to_ssa").click();
  await explorer.button("Side by side").click();
  await page.setViewportSize({ width: 844, height: 390 });
  await expect(page.locator(".pane")).toHaveCount(2);
  await expect(explorer.pane("nir").locator(".removed").first()).toBeVisible();
  await expect(page.locator(".pair")).toHaveCount(0);
  await page.getByRole("navigation", { name: "Panes" }).getByText("Assembly").click();
  await expect(explorer.pane("schedule").locator(".line").first()).toBeVisible();
});

test("a link says that it is on loopback, and opens when it is pasted into any copy", async ({
  explorer,
  page,
  otherUser,
}) => {
  await explorer.open(TWO_JOBS, "cayman");
  const link = await explorer.link();
  await explorer.button("Share").click();
  await expect(page.locator(".share .panel")).toContainText("loopback");
  const reader = await otherUser();
  await reader.visit();
  await reader.paste(OTHER);
  await reader.paste(link.slice(0, -20));
  await expect(reader.notice).toContainText("truncated");
  await reader.paste(`<${link.replace(explorer.site, "http://localhost:1/elsewhere/")}>\n`);
  await expect(reader.editor).toContainText("floored");
  await expect(reader.page.getByLabel("Target", { exact: true })).toHaveValue("cayman");
  await reader.page.goBack();
  await expect(reader.editor).toContainText("// edited");
});

test("the link to a shader of 200 bytes has at most 450 characters", async ({ explorer }) => {
  const text = `precision mediump float;
uniform sampler2D paper;
uniform float fade;
varying vec2 uv;
void main() {
    vec3 ink = texture2D(paper, uv * 1.25).rgb;
    gl_FragColor = vec4(ink * fade + 0.125, 1.0);
}`;
  expect(text.length).toBeGreaterThanOrEqual(200);
  await explorer.open(text);
  expect((await explorer.link()).length).toBeLessThanOrEqual(450);
});

test("both servers compress, and answer 304 to a file's ETag", async ({ site, request }) => {
  const script = spawn(process.execPath, ["web/serve.js", SITE, "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const [line] = (await once(createInterface(script.stdout), "line")) as [string];
    for (const server of [site, line.slice(line.indexOf("http"))]) {
      const address = `${server}pkg/app_bg.wasm`;
      const first = await request.get(address, { headers: { "accept-encoding": "gzip" } });
      const plain = await request.get(address, { headers: { "accept-encoding": "identity" } });
      expect([first, plain].map((it) => it.headers()["content-encoding"])).toEqual([
        "gzip",
        undefined,
      ]);
      expect((await first.body()).equals(await plain.body())).toBe(true);
      const again = (etag = "") => request.get(address, { headers: { "if-none-match": etag } });
      expect((await again(first.headers().etag)).status()).toBe(304);
      expect((await again('"other"')).status()).toBe(200);
    }
  } finally {
    script.kill();
  }
});
