// Runs the benchmarks and prints their tables. `./x bench` builds what it needs:
// run.ts FOLDER [PART...]

import { readdirSync } from "node:fs";
import { join } from "node:path";

import { mutation } from "./mutation.js";
import { page } from "./page.js";
import { scaling } from "./scaling.js";
import { speed } from "./speed.js";

const [folder = "", ...wanted] = process.argv.slice(2);
const paths = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".shader_test"))
  .map((name) => join(folder, name))
  .sort();

const parts = {
  speed: () => speed(paths),
  page: () => page(paths),
  scaling,
  mutation: () => mutation(folder),
};
for (const [name, part] of Object.entries(parts)) {
  if (wanted.length === 0 || wanted.includes(name)) await part();
}
