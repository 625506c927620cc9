// Measures the page itself: what its first view downloads, how soon a keystroke is painted, and
// whether edits leak memory.

import { readFileSync, statSync } from "node:fs";
import { gzipSync } from "node:zlib";

import type { Browser, Page } from "@playwright/test";

import { serve, SITE, slotscope } from "../browser/command.js";
import {
  type Compiler,
  blankPage,
  costOf,
  percentile,
  printHeader,
  printRow,
  withBrowser,
} from "./browser.js";

const KEYSTROKES = 68;
/** In milliseconds. Chromium holds a worker's message back for a frame after a key goes down or up. */
const TYPIST = { held: [20, 40, 60, 80, 100], pause: 60 };
const SCRIPT = { held: [0], pause: 120 };
/** It follows the number that is edited, so that the editor's search can put the caret there. */
const MARK = "/*caret*/";
const DIGIT = "7";
const EDITS = 1000;
const SETTLED = "main[aria-busy=false] [data-pane=hex] .canvas";

async function visit(browser: Browser, address: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await page.goto(address);
  await page.waitForSelector(SETTLED);
  return page;
}

/** Adds up the files that are asked for until the panes are filled. */
async function firstView(browser: Browser, site: string): Promise<void> {
  const context = await browser.newContext({ serviceWorkers: "block" });
  const names: string[] = [];
  context.on("request", (request) => names.push(request.url().slice(site.length) || "index.html"));
  const page = await context.newPage();
  await page.goto(site);
  await page.waitForFunction((settled) => document.querySelector(settled), SETTLED);
  const size = (name: string) => gzipSync(readFileSync(`${SITE}/${name}`), { level: 9 }).length;
  const sizes = new Map(names.map((name) => [name, size(name)]));
  await context.close();
  printHeader(["First view"], ["KB, gzipped"]);
  const rows = [...sizes].sort((a, b) => b[1] - a[1]);
  rows.push(["all", rows.reduce((sum, [, size]) => sum + size, 0)]);
  for (const [name, size] of rows) if (size > 20_000) printRow(name, (size / 1000).toFixed(0));
}

/** From the key's event to the end of the first frame in which the panes are current again. */
async function keystroke(
  page: Page,
  key: string,
  heldMilliseconds: number,
): Promise<{ painted: number; echoed: number }> {
  const timing = await page.evaluateHandle(() => {
    const afterFrame = () =>
      new Promise<number>((resolve) => {
        requestAnimationFrame(() =>
          setTimeout(() => {
            resolve(performance.now());
          }),
        );
      });
    const main = document.querySelector("main") as Element;
    const current = new Promise<number>((resolve) => {
      const observer = new MutationObserver(() => {
        if (main.ariaBusy !== "false") return;
        observer.disconnect();
        resolve(afterFrame());
      });
      observer.observe(main, { attributeFilter: ["aria-busy"] });
    });
    const pressed = new Promise<[number, Promise<number>]>((resolve) => {
      const note = (event: Event) => {
        resolve([event.timeStamp, afterFrame()]);
      };
      addEventListener("keydown", note, { capture: true, once: true });
    });
    return { current, pressed };
  });
  await page.keyboard.press(key, { delay: heldMilliseconds });
  const times = await timing.evaluate(async ({ current, pressed }) => {
    const [start, echo] = await pressed;
    return { painted: (await current) - start, echoed: (await echo) - start };
  });
  await timing.dispose();
  return times;
}

/** Adds and removes a digit, so that the machine code differs each time. */
async function type(page: Page, count: number, { pause = 0, held = [0] } = {}) {
  const times = [];
  for (let index = 0; index < count; index++) {
    // A typist's keys fall anywhere within a frame.
    if (pause > 0) await page.waitForTimeout(pause + (index % 17));
    const key = index % 2 === 0 ? DIGIT : "Backspace";
    times.push(await keystroke(page, key, held[index % held.length] ?? 0));
  }
  return times;
}

/** Marks the last number in a program at which another digit changes the fragment shader's code. */
function withMark(text: string, target: string): string {
  const code = (program: string) =>
    slotscope(["compile", "-", "-t", target, "--emit", "hex"], program);
  const original = code(text);
  const start = text.indexOf("[fragment shader]");
  for (const number of [...text.slice(start).matchAll(/\d\.\d*/g)].reverse()) {
    const end = start + number.index + number[0].length;
    const insert = (addition: string) => text.slice(0, end) + addition + text.slice(end);
    if (!/\w/.test(text.charAt(end)) && !code(insert(DIGIT)).equals(original)) return insert(MARK);
  }
  throw new Error("no number in the fragment shader has an effect on its code");
}

async function openForTyping(browser: Browser, site: string, path: string, target: string) {
  const text = withMark(readFileSync(path, "utf8"), target);
  const link = slotscope(["link", "-", "-t", target, "--base", site], text).toString().trim();
  const page = await visit(browser, link);
  await page.waitForSelector(".status :is(:text('checked'), :text('mismatch'))", { timeout: 0 });
  await page.locator(".cm-content").focus();
  await page.keyboard.press("ControlOrMeta+f");
  await page.keyboard.type(MARK);
  for (const key of ["Enter", "Escape", "ArrowLeft"]) await page.keyboard.press(key);
  return page;
}

/** Returns a function that gives the time of each answer of the compiler since this call. */
async function timeAnswers(page: Page): Promise<() => Promise<number[]>> {
  const times = await page.workers()[0]?.evaluateHandle(() => {
    const times: number[] = [];
    const post = self.postMessage.bind(self) as (...all: unknown[]) => void;
    let start = 0;
    self.postMessage = (...all: unknown[]) => {
      if (all[0] === "Working") start = performance.now();
      else times.push(performance.now() - start);
      post(...all);
    };
    return times;
  });
  return async () => (await times?.jsonValue()) ?? [];
}

/** The requests with which the page has the compiler answer a keystroke. */
async function requestsOfKeystroke(page: Page): Promise<number[]> {
  const batches = await page.workers()[0]?.evaluateHandle(() => {
    const batches: number[][] = [];
    self.addEventListener("message", (event: MessageEvent<Uint8Array>) => {
      batches.push([...event.data]);
    });
    return batches;
  });
  await type(page, 2);
  const bySize = ((await batches?.jsonValue()) ?? []).sort((a, b) => b.length - a.length);
  return bySize[0] ?? [];
}

async function latency(browser: Browser, site: string, programs: [string, string][]) {
  printHeader(
    ["Program", "Target"],
    [
      "KB",
      "Compile ms",
      "Recorded ms",
      "Answer ms",
      "Key to text ms",
      "Key to panes ms",
      "Released at once",
    ],
  );
  for (const [name, path] of programs) {
    const sources = [{ stage: "fs", text: readFileSync(path, "utf8") }];
    for (const target of ["mali400", "evergreen"]) {
      const blank = await blankPage(browser);
      const cost = await costOf(blank, { target, sources }, 20);
      await blank.close();
      if (cost.error) continue;
      const page = await openForTyping(browser, site, path, target);
      const answers = await timeAnswers(page);
      const typed = await type(page, KEYSTROKES, TYPIST);
      const answer = percentile(await answers(), 0.5);
      const scripted = await type(page, KEYSTROKES, SCRIPT);
      // A batch starts with its number of requests, and the first of them is to compile.
      const compileAlone = [1, ...(await requestsOfKeystroke(page)).slice(1)];
      await page.close();
      const fresh = await blankPage(browser);
      const recorded = await costOf(fresh, compileAlone, 20);
      await fresh.close();
      if (recorded.error) throw new Error(recorded.error);
      const median = (times: typeof typed, key: "painted" | "echoed") =>
        percentile(
          times.map((it) => it[key]),
          0.5,
        );
      const figures = [
        statSync(path).size / 1000,
        cost.milliseconds,
        recorded.milliseconds,
        answer,
        median(typed, "echoed"),
        median(typed, "painted"),
        median(scripted, "painted"),
      ];
      printRow(name, target, ...figures.map((figure) => figure.toFixed(1)));
    }
  }
}

async function memory(browser: Browser, site: string, path: string): Promise<void> {
  printHeader(["Edits"], ["Script heap MiB", "DOM nodes", "Page wasm MiB", "Compiler wasm MiB"]);
  const page = await openForTyping(browser, site, path, "evergreen");
  const tools = await page.context().newCDPSession(page);
  const moduleBytes = async (module: string) =>
    (await ((await import(module)) as Compiler).default()).memory.buffer.byteLength;
  const mebibytes = (bytes = NaN) => (bytes / 2 ** 20).toFixed(1);
  for (let edits = EDITS / 5; edits <= EDITS; edits += EDITS / 5) {
    await type(page, EDITS / 5);
    await tools.send("HeapProfiler.collectGarbage");
    printRow(
      edits,
      mebibytes((await tools.send("Runtime.getHeapUsage")).usedSize),
      (await tools.send("Memory.getDOMCounters")).nodes,
      mebibytes(await page.evaluate(moduleBytes, `${site}pkg/app.js`)),
      mebibytes(await page.workers()[0]?.evaluate(moduleBytes, `${site}pkg/worker.js`)),
    );
  }
}

export async function page(paths: string[]): Promise<void> {
  const bySize = [...paths].sort((a, b) => statSync(a).size - statSync(b).size);
  const [median = "", largest = ""] = [bySize[bySize.length >> 1], bySize.at(-1)];
  const server = await serve();
  try {
    await withBrowser(async (browser) => {
      await firstView(browser, server.address);
      await latency(browser, server.address, Object.entries({ median, largest }));
      await memory(browser, server.address, median);
    });
  } finally {
    server.stop();
  }
}
