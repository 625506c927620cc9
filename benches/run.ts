// Times every program below a folder natively, as WebAssembly in Chromium, and with Mesa, and prints
// the three side by side. `./x bench` builds what it needs: run.ts FOLDER MESA_FOLDER

import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { chromium } from "@playwright/test";

/** The best time of each program that compiled, in milliseconds. */
interface Timings {
  times: Map<string, number>;
  peakKib: number;
}

/** The part of the worker's module that is used here. */
interface Compiler {
  default: () => Promise<{ memory: WebAssembly.Memory }>;
  compile: (program: { target: string; sources: { stage: string; text: string }[] }) => unknown;
}

/** Debian has no Lima for this machine, so Mali-400 is set against Mesa's Evergreen compiler. */
const PEER_CHIPS = { mali400: "CYPRESS", evergreen: "CYPRESS", cayman: "CAYMAN" };

const [folder = "", mesaFolder = ""] = process.argv.slice(2);
const paths = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".shader_test"))
  .map((name) => join(folder, name))
  .sort();

function timeProgram(command: string, ...leading: string[]): Timings & { version?: string } {
  const output = execFileSync(command, [...leading, ...paths], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  const rows = new Map(output.split("\n").map((line) => line.split("\t") as [string, string]));
  const compiled = paths.filter((path) => rows.has(path));
  return {
    times: new Map(compiled.map((path) => [path, Number(rows.get(path))])),
    peakKib: Number(rows.get("peak_kib")),
    version: rows.get("version"),
  };
}

async function timeInPage(job: { target: string; programs: [string, string][] }) {
  const module = "/pkg/worker.js";
  const compiler = (await import(module)) as Compiler;
  const { memory } = await compiler.default();
  const times = new Map<string, number>();
  for (let round = 0; round < 3; round++) {
    for (const [path, text] of job.programs) {
      const start = performance.now();
      try {
        compiler.compile({ target: job.target, sources: [{ stage: "fs", text }] });
      } catch {
        continue;
      }
      times.set(path, Math.min(performance.now() - start, times.get(path) ?? Infinity));
    }
  }
  return { times: [...times], peakKib: memory.buffer.byteLength / 1024 };
}

async function timeWasm(target: string): Promise<Timings> {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-background-networking", "--disable-component-update", "--disable-quic"],
  });
  try {
    const page = await browser.newPage();
    // Isolation gives the page a fine clock.
    const headers = {
      "Cross-Origin-Opener-Policy": "same-origin",
      "Cross-Origin-Embedder-Policy": "require-corp",
    };
    await page.route("**/*", (route) => {
      const { pathname } = new URL(route.request().url());
      const content = pathname === "/" ? { contentType: "text/html" } : { path: `dist${pathname}` };
      return route.fulfill({ headers, ...content });
    });
    await page.goto("http://localhost/");
    const programs = paths.map((path): [string, string] => [path, readFileSync(path, "utf8")]);
    const { times, peakKib } = await page.evaluate(timeInPage, { target, programs });
    return { times: new Map(times), peakKib };
  } finally {
    await browser.close();
  }
}

/** A row for each compiler, over the programs that all of them took. */
function report(target: string, compilers: [string, Timings][]): void {
  const common = paths.filter((path) => compilers.every(([, { times }]) => times.has(path)));
  let peerTotal: number | undefined;
  for (const [name, { times, peakKib }] of compilers) {
    const sorted = common.map((path) => times.get(path) ?? 0).sort((a, b) => a - b);
    const percentile = (share: number) => sorted[Math.floor(share * sorted.length)]?.toFixed(2);
    const total = sorted.reduce((sum, time) => sum + time, 0);
    peerTotal ??= total;
    const figures = [
      total.toFixed(0),
      percentile(0.5),
      percentile(0.95),
      (peerTotal / total).toFixed(2),
    ];
    console.log(
      `| ${[target, name, common.length, ...figures, (peakKib / 1024).toFixed(0)].join(" | ")} |`,
    );
  }
}

console.log(
  "| Target | Compiler | Programs | Total ms | Median ms | 95% ms | Speed-up | Peak MiB |",
);
console.log("| --- | --- | --: | --: | --: | --: | --: | --: |");
for (const [target, chip] of Object.entries(PEER_CHIPS)) {
  const native = timeProgram(
    "cargo",
    "bench",
    "--quiet",
    "--locked",
    "--bench",
    "native",
    "--",
    target,
  );
  const mesa = timeProgram("benches/mesa.sh", mesaFolder, chip);
  report(target, [
    [`${mesa.version ?? "Mesa"}, ${chip}`, mesa],
    ["native", native],
    ["WebAssembly", await timeWasm(target)],
  ]);
}
