// A seeded random walk through the page. After each step, what the page shows is compared with what
// a fresh browser and the command line show for its link, and no text of the user's may be lost.
// SLOTSCOPE_WALKS sets the number of walks.

import type { Browser, Locator } from "@playwright/test";
import { LAUNCH } from "../playwright.config.js";
import { type State, stateOf } from "./address.js";
import { runOffered } from "./command.js";
import {
  faultExample,
  logOf,
  PLAIN_FRAGMENT,
  PLAIN_VERTEX,
  rightLog,
  wrongFirstLog,
  wrongVertexLog,
} from "./driver-logs.js";
import { expect, type Explorer, test, watch } from "./explorer.js";
import { LOOP, OTHER, TWO_JOBS } from "./shaders.js";

const WALKS = Number(process.env.SLOTSCOPE_WALKS ?? 1);
const STEPS = 40;

const TEXTS: (() => string)[] = [
  ...[TWO_JOBS, OTHER, LOOP, PLAIN_VERTEX, "void main() { missing; }"].map((text) => () => text),
  () => faultExample("pp-lost-clamp.frag"),
  () => faultExample("unturned-comparison.frag"),
  () =>
    `[vertex shader]\n${PLAIN_VERTEX}\n[fragment shader]\nuniform vec4 u;\nvoid main() { gl_FragColor = exp2(u); }`,
  () => logOf(PLAIN_FRAGMENT, "cayman", "fs"),
  rightLog,
  wrongFirstLog,
  wrongVertexLog,
];

class Walk {
  /** A comment that was part of each paste or edit. */
  readonly marks: string[] = [];

  constructor(
    readonly explorer: Explorer,
    private seed: number,
  ) {}

  /** This is the linear congruential generator of Numerical Recipes. */
  pick<T>(items: T[]): T | undefined {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((this.seed / 2 ** 32) * items.length)];
  }

  mark(): string {
    this.marks.push(`// Text ${String(this.marks.length)}.`);
    return `\n${this.marks.at(-1) ?? ""}\n`;
  }

  /** Each of these returns false if the page has no such control at present. */
  async click(candidates: Locator): Promise<boolean> {
    const chosen = this.pick(await candidates.all());
    await chosen?.click();
    return chosen !== undefined;
  }

  async choose(label: string): Promise<boolean> {
    const list = this.explorer.page.getByLabel(label, { exact: true });
    const index = this.pick([...(await list.locator("option").all()).keys()]);
    if (index !== undefined) await list.selectOption({ index });
    return index !== undefined;
  }

  async act(step: string): Promise<boolean> {
    const { explorer } = this;
    const { page } = explorer;
    switch (step) {
      case "mode":
        return this.click(page.locator(".modes .tab"));
      case "Target":
      case "Fault on purpose":
      case "Shader of the log":
        return this.choose(step);
      case "stage":
        return this.click(explorer.pane("source").locator(".bar .tab"));
      case "slot":
        return this.click(page.locator(".scroller:not(.stale) .word .cell"));
      case "source": {
        const box = await page.locator(".editor").boundingBox();
        const [x = 0, y = 0] = [
          this.pick([100, 140, 180, 220]),
          this.pick([15, 35, 55, 75, 95, 130, 150]),
        ];
        if (box) await page.mouse.click(box.x + x, box.y + y);
        return true;
      }
      case "pass":
        return this.click(page.locator(".pass:nth-child(-n + 12)"));
      case "pin":
        return this.click(page.locator("[data-pane=changes] .control, [data-pane=targets] .link"));
      case "option":
        await explorer.button("Options").click();
        await this.click(page.locator(".options .panel input[type=checkbox]"));
        await page.keyboard.press("Escape");
        return true;
      case "paste":
        await explorer.paste((this.pick(TEXTS)?.() ?? "") + this.mark());
        return true;
      case "type":
        await explorer.append(this.mark());
        return true;
      case "back":
        return page.evaluate(() => {
          if (!(window as unknown as { navigation: { canGoBack: boolean } }).navigation.canGoBack)
            return false;
          history.back();
          return new Promise<boolean>((resolve) => {
            addEventListener("hashchange", () => {
              resolve(true);
            });
            setTimeout(resolve, 2000, true);
          });
        });
      default:
        await page.reload();
        return true;
    }
  }
}

const ACTS = [
  ...["mode", "Target", "stage", "option", "type", "back", "reload", "pass", "pin"],
  ...["paste", "slot", "source", "Fault on purpose", "Shader of the log"].flatMap((it) => [it, it]),
];

/** What the page shows once it has a verdict. */
async function shown(explorer: Explorer) {
  // A verdict may move the page to a failure, and so start more work.
  await expect(explorer.page.locator("main[aria-busy=false][data-checking=false]")).toBeAttached();
  const figures = explorer.page.locator(".figures:not(.stale) .figure");
  const verdict = (await explorer.status.textContent()) ?? "";
  return {
    verdict,
    figures: await figures.allTextContents(),
    isImported: (await explorer.page.locator("header .author").count()) > 0,
    lit: await explorer.selected("source").allTextContents(),
    ...(await explorer.shared()),
  };
}

type Shown = Awaited<ReturnType<typeof shown>>;

async function shownAfresh(
  browser: Browser,
  site: string,
  link: string,
  errors: string[],
): Promise<Shown> {
  const context = await browser.newContext();
  const reader = watch(await context.newPage(), site, errors);
  await reader.visit(link);
  const result = await shown(reader);
  await context.close();
  return result;
}

function expectLitSelection({ selection, program }: State, { lit }: Shown, isWhollyDrawn: boolean) {
  const span = selection?.span;
  const text = program?.sources?.find((it) => it.stage === span?.stage)?.text ?? "";
  const selected = text.slice(span?.start, span?.end).replaceAll("\n", "");
  // A line lights the expressions in it, and an instruction may light more than its own.
  const overlaps = lit.join("").includes(selected) || lit.some((part) => selected.includes(part));
  if (!span) expect(lit).toEqual([]);
  else if (isWhollyDrawn) expect(overlaps, `${lit.join("|")} for ${selected}`).toBe(true);
}

/** Whether the command has one plain shader, whose stage it may need to be told. */
const isAlone = (command: string, sources: { stage: string; text: string }[]) =>
  sources.some(
    ({ stage, text }) =>
      command.includes(`compile shader.${stage} -t`) && !/MESA_SHADER|^\[/.test(text),
  );

function expectCommandLine({ program }: State, { verdict, figures, isImported, command }: Shown) {
  const sources = program?.sources ?? [];
  if (/^\d+ error/.test(verdict)) expect(runOffered(command, sources).status).toBe(1);
  if (figures.length > 0) {
    const { stdout, stderr } = runOffered(`${command} --emit json`, sources);
    expect(stdout, `${command}: ${stderr}`).not.toBe("");
    const { words, alu_groups, gprs } = (
      JSON.parse(stdout) as { stats: Record<string, number | null> }
    ).stats;
    const numbers = figures.filter((it) => /word|group|reg/.test(it)).map((it) => parseInt(it));
    expect(numbers).toEqual([words ?? alu_groups, gprs]);
  }
  const status = { checked: 0, mismatch: 1, unchecked: 4 }[verdict];
  if (status !== undefined) {
    // The verdict is on every stage, and on every shader of a log whose own code is on show.

    const check = command.replace("compile", "check");
    const result = runOffered(
      check
        .replace(/ --shader \d+/, isImported ? "" : "$&")
        .replace(/ -s \w+/, isAlone(command, sources) ? "$&" : ""),
      sources,
    );
    expect(result.status, result.stdout + result.stderr).toBe(status);
  }
}

async function expectNothingLost({ explorer, marks }: Walk) {
  const drafts = await explorer.page.evaluate(() =>
    Object.entries<string>(localStorage).filter(([key]) => key.startsWith("slotscope.v1.draft.")),
  );
  const kept = drafts
    .flatMap(([, link]) => stateOf(link).program?.sources ?? [])
    .map((it) => it.text)
    .join();
  expect(marks.filter((mark) => !kept.includes(mark))).toEqual([]);
}

test.describe.configure({ mode: "parallel" });
// Most of these pages live for a second, so optimising their WebAssembly would be wasted.
test.use({
  launchOptions: { ...LAUNCH, args: [...LAUNCH.args, "--js-flags=--liftoff-only"] },
});

for (let seed = 0; seed < WALKS; seed++) {
  test(`walk ${String(seed)} shows nothing false and loses nothing`, async ({
    explorer,
    browser,
    errors,
  }) => {
    test.setTimeout(STEPS * 15_000);
    const [walk, readings] = [
      new Walk(explorer, Math.imul(seed + 1, 0x9e3779b9)),
      new Map<string, Shown>(),
    ];
    await explorer.visit();
    for (let done = 0; done < STEPS;) {
      const act = walk.pick(ACTS) ?? "";
      await test.step(`${String(done)}: ${act}`, async () => {
        if (!(await walk.act(act))) return;
        done++;
        const own = await shown(explorer);
        const { link } = own;
        const state = stateOf(link);
        // The editor draws only some lines of a log, and a link may hold only some of its shaders.
        const isShort = (state.program?.sources ?? []).every(
          (it) => !it.text.includes("MESA_SHADER"),
        );
        const fresh =
          readings.get(link) ?? (await shownAfresh(browser, explorer.site, link, errors));
        readings.set(link, fresh);
        const compared = ({ verdict, figures, lit, command }: Shown) => [
          verdict,
          figures,
          isShort && [lit, command],
        ];
        expect(compared(own), link).toEqual(compared(fresh));
        expectLitSelection(state, own, isShort);
        expectCommandLine(state, fresh);
        await expectNothingLost(walk);
      });
    }
  });
}
