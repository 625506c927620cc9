// What the benchmarks share: Chromium, the compiler's module in a blank page, and tables.

import { type Browser, type Page, chromium } from "@playwright/test";

import { SITE } from "../browser/command.js";

export interface Program {
  target: string;
  sources: { stage: string; text: string }[];
}

/** The part of the worker's module that is used here. */
export interface Compiler {
  default: () => Promise<{ memory: WebAssembly.Memory }>;
  compile: (program: Program) => unknown;
  answer: (requests: Uint8Array) => unknown;
}

export async function withBrowser<T>(work: (browser: Browser) => Promise<T>): Promise<T> {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-background-networking", "--disable-component-update", "--disable-quic"],
  });
  try {
    return await work(browser);
  } finally {
    await browser.close();
  }
}

/** An empty page from which the site's files can be imported. */
export async function blankPage(browser: Browser): Promise<Page> {
  const page = await browser.newPage();
  // Cross-origin isolation raises the resolution of `performance.now()`.
  const headers = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
  };
  await page.route("**/*", (route) => {
    const { pathname } = new URL(route.request().url());
    const content = pathname === "/" ? { contentType: "text/html" } : { path: SITE + pathname };
    return route.fulfill({ headers, ...content });
  });
  await page.goto("http://localhost/");
  return page;
}

export interface Cost {
  milliseconds: number;
  /** How far the module's memory grew. */
  bytes: number;
  error?: string;
}

/**
 * The best of several compiles, in an instance of the module that has done nothing else. The program
 * may also be given as the bytes of the page's requests.
 */
export function costOf(page: Page, program: Program | number[], rounds: number): Promise<Cost> {
  return page.evaluate(
    async ({ program, rounds }) => {
      const module = `/pkg/worker.js?${String(performance.now())}`;
      const compiler = (await import(module)) as Compiler;
      const { memory } = await compiler.default();
      const before = memory.buffer.byteLength;
      const cost: Cost = { milliseconds: Infinity, bytes: 0 };
      const input = Array.isArray(program) ? new Uint8Array(program) : program;
      for (let round = 0; round < rounds; round++) {
        const start = performance.now();
        try {
          if (input instanceof Uint8Array) compiler.answer(input);
          else compiler.compile(input);
        } catch (error) {
          cost.error = String(error);
        }
        cost.milliseconds = Math.min(cost.milliseconds, performance.now() - start);
        if (round === 0) cost.bytes = memory.buffer.byteLength - before;
        // This pause lets V8's optimising compiler finish its background work.
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      return cost;
    },
    { program, rounds },
  );
}

export function percentile(values: number[], share: number): number {
  return [...values].sort((a, b) => a - b)[Math.floor(share * values.length)] ?? NaN;
}

export function printRow(...cells: (string | number)[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

export function printHeader(labels: string[], figures: string[]): void {
  console.log();
  printRow(...labels, ...figures);
  printRow(...labels.map(() => "---"), ...figures.map(() => "--:"));
}
