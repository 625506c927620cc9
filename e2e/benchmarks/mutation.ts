// Prints the check's mutation score on each chip, with the mutants that escape it.

import { execFileSync } from "node:child_process";

const CHIPS = ["mali400", "evergreen", "cayman"];

export function mutation(folder: string): Promise<void> {
  for (const chip of CHIPS) {
    const command = ["run", "--quiet", "--release", "--", "mutate", folder, "-t", chip];
    execFileSync("cargo", command, { stdio: "inherit" });
  }
  return Promise.resolve();
}
