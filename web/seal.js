// Writes the service worker of a built site, with a digest of each of the site's files.
// Usage: node web/seal.js FOLDER

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import process from "node:process";
import { buildSync } from "esbuild";

const OWN_NAME = "service-worker.js";
/** The page never requests licences, type declarations or hidden files. */
const UNUSED = /licen[cs]e|\.d\.ts$|(^|\/)\./i;

const folder = process.argv[2];
const digest = (bytes) => `sha256-${createHash("sha256").update(bytes).digest("base64")}`;
const paths = readdirSync(folder, { recursive: true })
  .map((path) => path.replaceAll(sep, "/"))
  .filter((path) => path !== OWN_NAME && !UNUSED.test(path))
  .filter((path) => statSync(join(folder, path)).isFile())
  .sort();
const files = Object.fromEntries(paths.map((it) => [it, digest(readFileSync(join(folder, it)))]));

buildSync({
  entryPoints: [join(import.meta.dirname, "glue/service-worker.ts")],
  outfile: join(folder, OWN_NAME),
  define: { SITE: JSON.stringify({ version: digest(JSON.stringify(files)), files }) },
  bundle: true,
  minify: true,
  logLevel: "warning",
});
