// The native command, and the shaders that it shares with the site.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

/** The checkout. `./x` runs the tests and the benchmarks from there. */
export const ROOT = process.cwd();
export const SITE = resolve(process.env.SITE ?? "package/site");
const SLOTSCOPE = resolve(process.env.SLOTSCOPE ?? "package/slotscope");

export interface Example {
  title: string;
  target: string;
  mode?: string;
  files: { stage: string; name: string }[];
  log?: string;
}

export const examplePath = (name: string) => join(ROOT, "static/examples", name);
export const exampleText = (name: string) => readFileSync(examplePath(name), "utf8");
export const EXAMPLES = JSON.parse(exampleText("index.json")) as Example[];

export function slotscope(words: string[], input = ""): Buffer {
  return execFileSync(SLOTSCOPE, words, { input, stdio: "pipe" });
}

/** Runs a command that the page offers, in a folder that holds a file for each source. */
export function runOffered(command: string, sources: { stage: string; text: string }[]) {
  const cwd = mkdtempSync(join(tmpdir(), "slotscope-"));
  for (const { stage, text } of sources) writeFileSync(join(cwd, `shader.${stage}`), text);
  const words = command
    .split(" ")
    .slice(1)
    .map((word) => word.replaceAll("'", ""));
  const result = spawnSync(SLOTSCOPE, words, { cwd, encoding: "utf8" });
  rmSync(cwd, { recursive: true });
  return result;
}

/** Serves the built site on a free port. */
export const serve = (...options: string[]) =>
  startServer(SLOTSCOPE, ["--site", SITE, ...options], ROOT);

export async function startServer(
  command: string,
  options: string[],
  cwd: string,
): Promise<{ address: string; stop(): void }> {
  const server = spawn(command, ["serve", "--port", "0", ...options], {
    cwd,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [line] = (await once(createInterface(server.stdout), "line")) as [string];
  return { address: line.slice(line.indexOf("http")), stop: () => server.kill() };
}
