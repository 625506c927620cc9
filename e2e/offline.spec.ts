// These tests have a plain static host of their own, which can be changed and switched off.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, readFile, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { type Page, test as base } from "@playwright/test";
import { ROOT } from "./command.js";
import { expect, Explorer } from "./explorer.js";
import { OTHER } from "./shaders.js";

const FOLDER = "/tools/slotscope/";
const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

interface Host {
  address: string;
  folder: string;
  requests: string[];
  stop(): void;
  /** Publishes a version whose style sheet says so. */
  publish(version: number): void;
}

const test = base.extend<{ host: Host }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from here.
  host: async ({}, use, { outputDir }) => {
    const [folder, requests] = [join(outputDir, "site"), [] as string[]];
    cpSync(join(ROOT, "dist"), folder, { recursive: true });
    const server = createServer(({ url = "" }, response) => {
      requests.push(url);
      const path = url.slice(FOLDER.length) || "index.html";
      readFile(join(folder, path), (error, bytes) => {
        const status = error || !url.startsWith(FOLDER) ? 404 : 200;
        const type = TYPES[extname(path)] ?? "text/plain";
        response.writeHead(status, { "content-type": type, "cache-control": "max-age=600" });
        response.end(bytes);
      });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const stop = () => {
      server.close().closeAllConnections();
    };
    const publish = (version: number) => {
      appendFileSync(join(folder, "style.css"), `:root{--version:${version}}`);
      execFileSync(process.execPath, [join(ROOT, "web/seal.js"), folder]);
    };
    const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}${FOLDER}`;
    await use({ address, folder, requests, stop, publish });
    stop();
    rmSync(folder, { recursive: true });
  },
});

test.use({ serviceWorkers: "allow" });

const version = (page: Page) =>
  page
    .evaluate(() => getComputedStyle(document.documentElement).getPropertyValue("--version"))
    .catch(() => "reloading");

async function firstVisit(page: Page, host: Host): Promise<Explorer> {
  const explorer = new Explorer(page, host.address);
  await explorer.visit();
  await expect.poll(() => page.evaluate(() => !!navigator.serviceWorker.controller)).toBe(true);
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
  await page.reload();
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
