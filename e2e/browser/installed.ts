// The installed command, away from its checkout. `./x test install` sets INSTALLED to the folder.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { exampleText, startServer } from "./command.js";
import { expect, Explorer } from "./explorer.js";
import { test } from "./host.js";

const ROOT = process.env.INSTALLED ?? "";
const WAYS = { "the package": "package/slotscope", "a git URL": "bin/slotscope" };

for (const [way, path] of Object.entries(WAYS)) {
  const command = join(ROOT, path);

  test(`installed from ${way}, the command compiles`, () => {
    const words = ["compile", "-", "-s", "fs", "-t", "cayman"];
    const input = exampleText("lit-texture.frag");
    expect(execFileSync(command, words, { input, cwd: ROOT }).toString()).toContain("SAMPLE");
  });

  test(`installed from ${way}, the command serves the explorer from within itself`, async ({
    page,
  }) => {
    const server = await startServer(command, [], ROOT);
    try {
      await page.goto(server.address);
      await expect(page.locator("[data-pane=schedule]")).toContainText("texld");
      await expect(page.locator(".status")).toHaveText(/checked/);
      const compiler = await (await page.request.get(`${server.address}pkg/worker_bg.wasm`)).body();
      expect(readFileSync(command).includes(compiler)).toBe(true);
    } finally {
      server.stop();
    }
  });
}

test("the package's folder works on a host that knows nothing of it", async ({ page }) => {
  await page.route("**/*", (route) => {
    const name = route.request().url().split("/a/course/")[1] ?? "";
    return route.fulfill({ path: join(ROOT, "package/site", name || "index.html") });
  });
  await page.goto("http://localhost/a/course/");
  await expect(page.locator("[data-pane=schedule]")).toContainText("texld");
});

test.describe("a first visit to the package's site", () => {
  test.use({ published: join(ROOT, "package/site"), serviceWorkers: "allow" });

  test("downloads at most 3 MB gzipped, with all that is kept for offline use", async ({
    page,
    host,
  }) => {
    await new Explorer(page, host.address).visit();
    await expect(page.locator(".status")).toHaveText(/checked/);
    await expect.poll(() => page.evaluate(() => !!navigator.serviceWorker.controller)).toBe(true);
    const total = host.sent.reduce((sum, { bytes }) => sum + bytes, 0);
    console.log(`A first visit downloads ${total} bytes.`);
    expect(host.sent.map(({ path }) => path)).toContain("pkg/worker_bg.wasm");
    expect(
      total,
      JSON.stringify(host.sent.filter(({ bytes }) => bytes > 10_000)),
    ).toBeLessThanOrEqual(3_000_000);
  });
});

test("the package's compiler works from a script, and has types", async () => {
  const file = (name: string) => readFileSync(join(ROOT, "package/site/pkg", name));
  const module = (await import(
    `data:text/javascript;base64,${file("worker.js").toString("base64")}`
  )) as {
    initSync(input: { module: Buffer }): void;
    assembly(program: object): Record<string, string>;
  };
  module.initSync({ module: file("worker_bg.wasm") });
  const program = (text: string) => ({ target: "metal", sources: [{ stage: "fs", text }] });
  expect(module.assembly(program(exampleText("lit-texture.frag"))).fs).toContain("fragment ");
  expect(() => module.assembly(program("void main() { oops; }"))).toThrow(/:1:15: /);
  const compute = { target: "metal", sources: [{ stage: "cs", text: "void main() {}" }] };
  expect(() => module.assembly(compute)).toThrow("there is no stage `cs`");
  expect(file("worker.d.ts").toString()).toContain("export function assembly(program: Program)");
});
