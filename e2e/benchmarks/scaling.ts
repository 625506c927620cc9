// What a shader ten times as long costs, in three generated families, as WebAssembly in Chromium.

import { blankPage, costOf, printHeader, printRow, withBrowser } from "./browser.js";

const SHORT = 200;
const ROUNDS = 12;
/** The long shaders pass some chips' limits on length, which is found only after all the work. */
const TOO_LONG = /needs \d+ instructions|takes \d+ words/;

const repeat = (count: number, line: (n: string, index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(String(index), index)).join("\n");

/** Each makes the statements that compute `a`, from a count of them. */
const FAMILIES: Record<string, (count: number) => string> = {
  "straight-line": (count) =>
    repeat(count / 2, (n) => `a = a * b.wzyx + ${n}.5;\nb = max(b.yzwx * u, a);`),
  branchy: (count) =>
    repeat(
      count / 4,
      (n) =>
        `if (a.x > ${n}.5) {\na = sqrt(a * b) + sin(b);\nb.xy /= a.zw;\n} else a += cos(b * u);`,
    ),
  "high-pressure": (count) =>
    repeat(count / 2, (n) => `float t${n} = a.x = fract(a.x * b.y + ${n}.5);`) +
    repeat(count / 2, (_, index) => `a.x = a.x * b.z + t${String(count / 2 - 1 - index)};`),
};

const UNITS = [
  ["mali400", "fs"],
  ["mali400", "vs"],
  ["evergreen", "fs"],
  ["cayman", "fs"],
  ["metal", "fs"],
] as const;

function shader(stage: string, statements: string): string {
  const [input, output] =
    stage === "vs" ? ["attribute", "gl_Position"] : ["varying", "gl_FragColor"];
  return `${input} vec4 v; uniform vec4 u;
    void main() { vec4 a = v, b = v * u;\n${statements}\n${output} = a + b; }`;
}

export async function scaling(): Promise<void> {
  printHeader(["Target", "Family"], ["Short ms", "Long ms", "Time ratio", "Memory ratio"]);
  await withBrowser(async (browser) => {
    for (const [target, stage] of UNITS) {
      const page = await blankPage(browser);
      for (const [family, statements] of Object.entries(FAMILIES)) {
        const measure = async (count: number, rounds: number) => {
          const sources = [{ stage, text: shader(stage, statements(count)) }];
          const cost = await costOf(page, { target, sources }, rounds);
          if (cost.error && !TOO_LONG.test(cost.error)) console.error(family, cost.error);
          return cost;
        };
        // The short shader gets more rounds, so that the engine has optimised as much for both.
        const short = await measure(SHORT, 10 * ROUNDS);
        const long = await measure(10 * SHORT, ROUNDS);
        const figures = [
          short.milliseconds,
          long.milliseconds,
          long.milliseconds / short.milliseconds,
          long.bytes / short.bytes,
        ];
        printRow(`${target} ${stage}`, family, ...figures.map((figure) => figure.toFixed(1)));
      }
      await page.close();
    }
  });
}
