// Cuts the fonts down to the weights and features that the styles use, and copies their licences.
// Usage: node web/fonts.js FOLDER

import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import subsetFont from "subset-font";

const FEATURES = { inter: ["kern", "tnum"], "jetbrains-mono": [] };
/** The Latin font files have no characters beyond the mathematical operators, which end here. */
const CHARACTERS = String.fromCodePoint(...Array(0x2300).keys());

const folder = process.argv[2];
mkdirSync(folder, { recursive: true });
for (const [name, keepFeatures] of Object.entries(FEATURES)) {
  const source = join(import.meta.dirname, "../node_modules/@fontsource-variable", name);
  const font = readFileSync(join(source, `files/${name}-latin-wght-normal.woff2`));
  const options = { keepFeatures, variationAxes: { wght: { min: 400, max: 700 } } };
  writeFileSync(join(folder, `${name}.woff2`), await subsetFont(font, CHARACTERS, options));
  copyFileSync(join(source, "LICENSE"), join(folder, `${name}-licence.txt`));
}
