// Logs in Mesa's format, which the command makes of our own code.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, slotscope } from "./command.js";

export const PLAIN_VERTEX = "attribute vec4 p;\nvoid main() { gl_Position = p; }";
export const PLAIN_FRAGMENT = "varying vec4 v;\nvoid main() { gl_FragColor = sqrt(v) * v.wzyx; }";

export function logOf(source: string, target: string, stage: string, ...flags: string[]): string {
  const words = ["compile", "-", "-t", target, "-s", stage, "--emit", "log", ...flags];
  return slotscope(words, source).toString();
}

export const faultExample = (file: string) =>
  readFileSync(join(ROOT, "static/faults", file), "utf8");

/** The Mali-400 log of a fault's example, with that fault switched on. */
export function faultyLog(file: string): string {
  const [fault = "", extension] = file.split(".");
  return logOf(faultExample(file), "mali400", extension === "vert" ? "vs" : "fs", "--fault", fault);
}

export const rightLog = () =>
  logOf(PLAIN_VERTEX, "mali400", "vs") + logOf(PLAIN_FRAGMENT, "mali400", "fs");
export const wrongVertexLog = () =>
  faultyLog("gp-lost-negation.vert") + logOf(PLAIN_FRAGMENT, "mali400", "fs");
/** Only its first shader is wrong, and a later one of the same stage hides it. */
export const wrongFirstLog = () => faultyLog("pp-inverted-discard.frag") + rightLog();
