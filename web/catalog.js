// Saves the whole compiler's catalog of targets and passes, for the starter to give.
// Usage: node web/catalog.js FOLDER

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

const path = (name) => join(process.argv[2], name);
// As data, since nothing in the folder tells Node.js that the script is a module.
const script = readFileSync(path("worker.js")).toString("base64");
const { initSync, catalog } = await import(`data:text/javascript;base64,${script}`);
initSync({ module: readFileSync(path("worker_bg.wasm")) });
writeFileSync(path("catalog.bin"), catalog());
