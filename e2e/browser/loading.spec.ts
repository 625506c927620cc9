// The page while the compiler is still being downloaded.

import { AxeBuilder } from "@axe-core/playwright";
import { fragment, program } from "./address.js";
import { expect, Explorer, OUTPUT_PANES } from "./explorer.js";
import { test } from "./host.js";
import { OTHER, TWO_JOBS } from "./shaders.js";

const COMPILER = "pkg/worker_bg.wasm";

const progressBar = (explorer: Explorer, pane: string) =>
  explorer.pane(pane).getByRole("progressbar", { name: "Loading the compiler" });

test("the editor works before the compiler arrives, and the panes show its progress", async ({
  page,
  host,
}) => {
  const [explorer, download] = [new Explorer(page, host.address), host.intercept(COMPILER)];
  const percent = async () => Number(await progressBar(explorer, "nir").getAttribute("value"));
  const layout = () =>
    page
      .locator("header > :not(.summary), .pane")
      .evaluateAll((all) => all.map((it) => JSON.stringify(it.getBoundingClientRect())));
  await page.goto(host.address);
  await expect(explorer.editor).toContainText("gl_FragColor");
  await explorer.replaceText(OTHER);
  for (const pane of OUTPUT_PANES) await expect(progressBar(explorer, pane)).toBeVisible();
  expect(await percent()).toBe(0);

  const { response, body } = await download;
  response.write(body.subarray(0, body.length >> 1));
  await expect.poll(percent).toBeGreaterThan(20);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await page.evaluate(() => document.fonts.ready.then(() => undefined));
  const before = await layout();
  // Uncompressed bytes over the compressed Content-Length would be past 100 by now.
  expect(await percent()).toBeLessThan(90);

  response.end(body.subarray(body.length >> 1));
  await expect(explorer.pane("schedule")).toContainText("min");
  await expect(explorer.editor).toContainText("// edited");
  await expect(page.getByRole("progressbar")).toHaveCount(0);
  expect(await layout()).toEqual(before);
});

test("a link that names no stage can be edited before the compiler arrives", async ({
  page,
  host,
}) => {
  const [explorer, download] = [new Explorer(page, host.address), host.intercept(COMPILER)];
  await page.goto(host.address + fragment({ program: program(TWO_JOBS) }));
  await expect(explorer.editor).toContainText("floored");
  await explorer.replaceText(OTHER);
  const { response, body } = await download;
  response.end(body);
  await expect(explorer.pane("schedule")).toContainText("min");
  await expect(explorer.editor).toContainText("// edited");
});

test("a broken download is reported, and can be tried again with the text kept", async ({
  page,
  host,
}) => {
  const [explorer, download] = [new Explorer(page, host.address), host.intercept(COMPILER)];
  await page.goto(host.address + fragment({ program: program(OTHER), stage: "fs" }));
  const { response, body } = await download;
  response.write(body.subarray(0, body.length >> 1));
  await expect(progressBar(explorer, "nir")).not.toHaveAttribute("value", "0");
  response.destroy();
  await expect(explorer.pane("problems")).toContainText("could not be loaded");
  await explorer.button("Try again").click();
  await expect(explorer.pane("schedule")).toContainText("min");
});
