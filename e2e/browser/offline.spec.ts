// The service worker: offline use and updates.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, Explorer } from "./explorer.js";
import { FOLDER, type Host, test } from "./host.js";
import { OTHER } from "./shaders.js";

test.use({ serviceWorkers: "allow" });

const version = (page: Page) =>
  page
    .evaluate(() => getComputedStyle(document.documentElement).getPropertyValue("--version"))
    .catch(() => "reloading");

/** A call joins a check that is already under way, so only a second one is sure to start afresh. */
const checkForUpdate = (page: Page) =>
  page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    await registration.update();
  });

async function firstVisit(page: Page, host: Host): Promise<Explorer> {
  const explorer = new Explorer(page, host.address);
  await explorer.visit();
  await expect.poll(() => page.evaluate(() => !!navigator.serviceWorker.controller)).toBe(true);
  // The page's own first check must be over before a test publishes anything.
  await checkForUpdate(page);
  return explorer;
}

test("after one visit to a sub-path, everything works without the host", async ({
  page,
  context,
  host,
}) => {
  await page.addInitScript(() => {
    const register = navigator.serviceWorker.register.bind(navigator.serviceWorker);
    navigator.serviceWorker.register = (address) => {
      document.body.dataset.cellsAtRegistration = String(document.querySelectorAll(".cell").length);
      return register(address);
    };
  });
  await firstVisit(page, host);
  await expect(page.locator("body")).toHaveAttribute("data-cells-at-registration", /^[1-9]/);
  expect(host.requests.filter((path) => !path.startsWith(FOLDER))).toEqual([]);
  host.stop();
  await page.close();

  const explorer = new Explorer(await context.newPage(), host.address);
  await explorer.visit(`${host.address}index.html?from=elsewhere`);
  await explorer.openExample("Mandelbrot set");
  await expect(explorer.page.locator("header").getByRole("status")).toHaveText("checked");
  await explorer.editor.click();
  await expect(explorer.editor).toHaveAttribute("aria-autocomplete", "list");
  await expect(explorer.notice).toHaveCount(0);
  await explorer.page.goto(`${host.address}manual/glossary.html`);
  await expect(explorer.page.locator("h1")).toHaveCSS("font-size", "26px");
});

test("a new version is offered, and replaces the old one whole with the work kept", async ({
  page,
  host,
}) => {
  host.publish(1);
  const explorer = await firstVisit(page, host);
  await explorer.type(OTHER);
  host.publish(2);
  await page.reload();
  await expect(explorer.notice).toContainText("A new version");
  expect(await version(page)).toBe("1");
  await explorer.button("Reload").click();
  await expect.poll(() => version(page)).toBe("2");
  await expect(explorer.editor).toContainText("// edited");
  await expect.poll(() => page.evaluate(async () => (await caches.keys()).length)).toBe(1);

  // The browser's own reload takes a waiting version too.
  host.publish(3);
  await checkForUpdate(page);
  await expect(explorer.notice).toContainText("A new version");
  await page.reload();
  await expect.poll(() => version(page)).toBe("3");
});

test("a version that is only half uploaded is not taken", async ({ page, host }) => {
  host.publish(1);
  const explorer = await firstVisit(page, host);
  host.publish(2);
  appendFileSync(join(host.folder, "editor.js"), "throw new Error('of another version')");
  const outcome = await page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    const worker = registration.installing;
    if (worker) await new Promise((resolve) => (worker.onstatechange = resolve));
    return worker?.state;
  });
  expect(outcome).toBe("redundant");
  await page.reload();
  await explorer.settled();
  expect(await version(page)).toBe("1");
});
