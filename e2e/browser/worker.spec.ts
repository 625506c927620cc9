import type { Page, Worker } from "@playwright/test";
import { examplePath, EXAMPLES, exampleText, slotscope } from "./command.js";
import { expect, test } from "./explorer.js";
import { OTHER, TWO_JOBS } from "./shaders.js";

/** The first worker that the page starts. The checker's comes later. */
function compiler(page: Page): Worker {
  const [worker] = page.workers();
  if (!worker) throw new Error("the page has no worker");
  return worker;
}

test("a killed worker is replaced", async ({ explorer, page }) => {
  await explorer.open(TWO_JOBS);
  const worker = compiler(page);
  const closed = worker.waitForEvent("close");
  await worker.evaluate(() => setTimeout(close));
  await closed;
  await explorer.type(OTHER);
  await expect(explorer.pane("schedule")).toContainText("min");
  await expect(explorer.pane("problems")).toContainText("None.");
});

test("a stuck worker is replaced, and typing does not wait for it", async ({ explorer, page }) => {
  await explorer.open(TWO_JOBS);
  await compiler(page).evaluate(() => {
    self.onmessage = () => {
      self.postMessage("Working");
      for (;;);
    };
  });
  await explorer.replaceText("// stuck");
  await explorer.type(OTHER);
  await expect(explorer.pane("schedule")).toContainText("min");
});

test("a crash is reported, and the text is safe", async ({ explorer, page }) => {
  await explorer.open(TWO_JOBS);
  await compiler(page).evaluate(() => {
    self.onmessage = () => {
      self.postMessage({ Crashed: "out of cheese" });
    };
  });
  await explorer.pane("schedule").locator(".canvas .cell").first().hover();
  await expect(explorer.pane("problems")).toContainText(/Internal error.*out of cheese/);
  await expect(explorer.editor).toContainText("floored");
  await explorer.button("Try again").click();
  await expect(explorer.pane("problems")).toContainText("None.");
  await expect(page.locator(".stale")).toHaveCount(0);
});

interface CompilerModule {
  default(): Promise<unknown>;
  compile(program: object): Record<string, Uint32Array>;
}

for (const target of ["mali400", "evergreen", "cayman"]) {
  test(`wasm and native emit the same bytes for ${target}`, async ({ explorer, page }) => {
    await explorer.visit();
    for (const example of EXAMPLES) {
      const sources = example.files.map(({ stage, name }) => ({ stage, text: exampleText(name) }));
      const fromWasm = await page.evaluate(
        async ({ address, program }) => {
          const module = (await import(address)) as CompilerModule;
          await module.default();
          try {
            const stages = Object.entries(module.compile(program));
            return Object.fromEntries(
              stages.map(([stage, dwords]) => [stage, [...new Uint8Array(dwords.buffer)]]),
            );
          } catch (error) {
            if (error instanceof WebAssembly.RuntimeError) throw error;
            return (error as Error).message;
          }
        },
        { address: `${explorer.site}pkg/worker.js`, program: { target, sources } },
      );
      const files = example.files.map(({ name }) => examplePath(name));
      const native = (stage: string) => [
        ...slotscope(["compile", ...files, "-t", target, "-s", stage, "--emit", "bin"]),
      ];
      for (const { stage } of sources) {
        if (typeof fromWasm === "string") {
          // Only Mali-400 lacks what some examples need, and both builds must refuse them alike.
          expect([target, example.target === target], fromWasm).toEqual(["mali400", false]);
          expect(() => native(stage)).toThrow(/^\S+: (.*)/.exec(fromWasm)?.[1] ?? fromWasm);
        } else {
          expect(fromWasm[stage]?.length, example.title).toBeGreaterThan(0);
          expect(fromWasm[stage], example.title).toEqual(native(stage));
        }
      }
    }
  });
}
