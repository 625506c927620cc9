// Times programs natively, as WebAssembly in Chromium, and with Mesa, and prints them side by side.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import {
  type Compiler,
  blankPage,
  percentile,
  printHeader,
  printRow,
  withBrowser,
} from "./browser.js";

/** The best time of each program that compiled, in milliseconds. */
interface Timings {
  times: Map<string, number>;
  peakKib: number;
}

/** Debian has no Lima for this machine, so Mali-400 is set against Mesa's Evergreen compiler. */
const PEER_CHIPS = { mali400: "CYPRESS", evergreen: "CYPRESS", cayman: "CAYMAN" };

function timeProgram(
  paths: string[],
  command: string,
  leading: string[],
): Timings & { version?: string } {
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

function timeWasm(paths: string[], target: string): Promise<Timings> {
  return withBrowser(async (browser) => {
    const page = await blankPage(browser);
    const programs = paths.map((path): [string, string] => [path, readFileSync(path, "utf8")]);
    const { times, peakKib } = await page.evaluate(timeInPage, { target, programs });
    return { times: new Map(times), peakKib };
  });
}

/** A row for each compiler, over the programs that all of them took. */
function report(paths: string[], target: string, compilers: [string, Timings][]): void {
  const common = paths.filter((path) => compilers.every(([, { times }]) => times.has(path)));
  let peerTotal: number | undefined;
  for (const [name, { times, peakKib }] of compilers) {
    const each = common.map((path) => times.get(path) ?? 0);
    const total = each.reduce((sum, time) => sum + time, 0);
    peerTotal ??= total;
    const figures = [percentile(each, 0.5), percentile(each, 0.95), peerTotal / total];
    printRow(
      target,
      name,
      common.length,
      total.toFixed(0),
      ...figures.map((figure) => figure.toFixed(2)),
      (peakKib / 1024).toFixed(0),
    );
  }
}

export async function speed(paths: string[]): Promise<void> {
  printHeader(
    ["Target", "Compiler"],
    ["Programs", "Total ms", "Median ms", "95% ms", "Speed-up", "Peak MiB"],
  );
  for (const [target, chip] of Object.entries(PEER_CHIPS)) {
    const native = timeProgram(paths, "cargo", [
      "bench",
      "-q",
      "--locked",
      "--bench",
      "native",
      "--",
      target,
    ]);
    const mesa = timeProgram(paths, "./x", ["mesa", "--time", "--chip", chip]);
    report(paths, target, [
      [`${mesa.version ?? "Mesa"}, ${chip}`, mesa],
      ["native", native],
      ["WebAssembly", await timeWasm(paths, target)],
    ]);
  }
}
