// Times a keystroke in the built page, and watches its memory over many edits.
// Usage: typing.ts SITE FILE..., where each file is a shader or a .shader_test.

import { basename } from "node:path";
import { chromium, type Page } from "@playwright/test";

const KEYSTROKES = 40;
const EDITS = 1000;
const FRAME_MILLISECONDS = 1000 / 60;

/** The moments that the page notes for each keystroke, in milliseconds after the key went down. */
interface Keystroke {
  asked: number;
  answered: number;
  painted: number;
}

declare global {
  var lastKeystroke: Promise<Keystroke>;
}

function instrument(): void {
  let [down, asked, answered] = [0, 0, 0];
  const Original = Worker;
  globalThis.Worker = class extends Original {
    constructor(
      address: string,
      private readonly options?: WorkerOptions,
    ) {
      super(address, options);
      this.addEventListener("message", ({ data }) => {
        if (options?.name === "compiler" && typeof data !== "string") answered = performance.now();
      });
    }
    override postMessage(message: unknown): void {
      if (this.options?.name === "compiler") asked = performance.now();
      super.postMessage(message);
    }
  };
  const watch = (event: KeyboardEvent) => {
    down = event.timeStamp;
    globalThis.lastKeystroke = new Promise((resolve) => {
      const main = document.querySelector("main") ?? document.body;
      const observer = new MutationObserver(() => {
        if (main.ariaBusy === "true") return;
        observer.disconnect();
        // A task that is queued from a frame's callback runs once the frame is drawn.
        requestAnimationFrame(() =>
          setTimeout(() => {
            resolve({
              asked: asked - down,
              answered: answered - down,
              painted: performance.now() - down,
            });
          }),
        );
      });
      observer.observe(main, { attributeFilter: ["aria-busy"] });
    });
  };
  addEventListener("keydown", watch, true);
}

async function press(page: Page, edit: number): Promise<Keystroke> {
  await page.keyboard.press(edit % 2 === 0 ? "Space" : "Backspace");
  return page.evaluate(() => lastKeystroke);
}

/** The page's JavaScript heap and WebAssembly memory, the compiler's memory, and the DOM's nodes. */
async function memory(page: Page): Promise<string> {
  const session = await page.context().newCDPSession(page);
  await session.send("HeapProfiler.collectGarbage");
  const { usedSize } = await session.send("Runtime.getHeapUsage");
  const { nodes } = await session.send("Memory.getDOMCounters");
  const bytesOf = async (path: string) => {
    const module = (await import(new URL(path, location.href).href)) as {
      default(): Promise<{ memory: WebAssembly.Memory }>;
    };
    return (await module.default()).memory.buffer.byteLength;
  };
  const app = await page.evaluate(bytesOf, "pkg/app.js");
  const compiler = (await page.workers()[0]?.evaluate(bytesOf, "pkg/worker.js")) ?? 0;
  const sizes = [usedSize, app, compiler].map((bytes) => (bytes / 2 ** 20).toFixed(1));
  return `heap, page, compiler ${sizes.join(", ")} MiB; ${nodes} nodes`;
}

const median = (numbers: number[]) => numbers.sort((a, b) => a - b)[numbers.length >> 1] ?? NaN;

async function measure(page: Page, site: string, path: string): Promise<void> {
  await page.goto(site);
  await page.locator("main[aria-busy=false]").waitFor();
  await page.getByLabel("Open files").setInputFiles(path);
  await page.locator("[data-pane=source] .caption", { hasText: basename(path) }).waitFor();
  await page.locator("main[aria-busy=false]").waitFor();
  await page.locator(".cm-content").click();
  await page.keyboard.press("ControlOrMeta+End");

  const strokes: Keystroke[] = [];
  for (let edit = 0; edit < KEYSTROKES; edit++) strokes.push(await press(page, edit));
  const time = (of: (stroke: Keystroke) => number) => median(strokes.map(of));
  const [total, worker] = [time((it) => it.painted), time((it) => it.answered - it.asked)];
  const rest = time((it) => it.painted - it.answered + it.asked);
  console.log(
    `${basename(path)}: ${total.toFixed(1)} ms from key to paint; ${worker.toFixed(1)} in the ` +
      `worker, ${rest.toFixed(1)} (${(rest / FRAME_MILLISECONDS).toFixed(1)} frames) in the page`,
  );
  console.log(`  after ${KEYSTROKES} edits: ${await memory(page)}`);
  for (let edit = KEYSTROKES; edit < EDITS; edit++) await press(page, edit);
  console.log(`  after ${EDITS} edits: ${await memory(page)}`);
}

const [site = "", ...paths] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
for (const path of paths) {
  const page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    serviceWorkers: "block",
  });
  await page.addInitScript(instrument);
  await measure(page, site, path);
  await page.close();
}
await browser.close();
