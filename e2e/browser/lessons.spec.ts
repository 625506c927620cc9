// Plays every lesson through, as a student would: first with the other buttons on the screen, then with
// a wrong answer, and then with the right one. With SCREENSHOTS set to a folder, each page is pictured
// there before and after its exercise.

import { join } from "node:path";
import { LearnMode, lesson, LESSON_NAMES, type Placement } from "./learn-mode.js";
import { expect, test } from "./explorer.js";

test.use({ viewport: { width: 1280, height: 720 } });

type Solution = (learn: LearnMode) => Promise<unknown>;

async function expectReason({ explorer: { page } }: LearnMode, reason: string | RegExp) {
  await expect(page.locator(".feedback .outcome:has(.bad)")).toContainText(reason);
}

const answer =
  (find: (learn: LearnMode) => Promise<number>): Solution =>
  async (learn) => {
    await learn.explorer.settled();
    const [number, { page }] = [await find(learn), learn.explorer];
    for (const typed of [number + 1, number - 1, number].filter((it) => it >= 0)) {
      await page.getByLabel("Your answer").fill(String(typed));
      await page.keyboard.press("Enter");
      const side = typed > number ? /is too high\. \w/ : /is too low\. \w/;
      if (typed !== number) await expectReason(learn, side);
    }
  };

const choose =
  (right: string): Solution =>
  async (learn) => {
    const choices = learn.explorer.page.locator(".choice");
    for (const wrong of await choices.filter({ hasNotText: right }).all()) {
      await wrong.click();
      await expectReason(learn, /\w/);
    }
    await choices.filter({ hasText: right }).click();
  };

/** Does something wrong, expects the reason, and then does what is right. */
const after =
  (wrong: Solution, reason: string | RegExp, right: Solution): Solution =>
  async (learn) => {
    await wrong(learn);
    await expectReason(learn, reason);
    await right(learn);
  };

const click =
  (name: string): Solution =>
  (learn) =>
    learn.node(name).click();
const move =
  (...placement: Placement): Solution =>
  (learn) =>
    learn.tryMove(...placement);
const tick =
  (label: string): Solution =>
  (learn) =>
    learn.explorer.page.getByLabel(label, { exact: true }).click();
const fill =
  (name: string, text: string): Solution =>
  (learn) =>
    learn.explorer.page.getByRole("spinbutton", { name }).fill(text);
const heuristic =
  (name: string): Solution =>
  (learn) =>
    learn.explorer.page.getByLabel("Heuristic").selectOption(name);
const target =
  (name: string): Solution =>
  (learn) =>
    learn.explorer.setTarget(name);
const all =
  (...steps: Solution[]): Solution =>
  async (learn) => {
    for (const step of steps) await step(learn);
  };

const machine =
  (preset: string, edit?: [string, string]): Solution =>
  async ({ explorer: { page } }) => {
    await page.locator(".machine > button").click();
    await page.getByLabel("Machine", { exact: true }).selectOption(preset);
    const text = page.getByLabel("Description of the machine");
    if (edit) await text.fill((await text.inputValue()).replace(...edit));
    await page.keyboard.press("Escape");
  };

const schedule: Solution = async (learn) => {
  const placements = await learn.compilersSchedule();
  await learn.explorer.button("Compiler's").click();
  await expectReason(learn, "comes from the compiler");
  await learn.explorer.button("Clear").click();
  for (const placement of placements) await learn.move(...placement);
};

const numbers = (texts: string[]) => texts.map((text) => parseInt(text));
const highest =
  (selector: string) =>
  async ({ explorer }: LearnMode) =>
    Math.max(...numbers(await explorer.page.locator(selector).allTextContents()));
const figure =
  (unit: string) =>
  async ({ explorer }: LearnMode) =>
    parseInt(await explorer.page.locator(".figure", { hasText: unit }).innerText());
const stalls = (learn: LearnMode) => learn.grid.locator("g:has(> .slot):not(:has(.op))").count();
const serial = after(
  tick("Unoptimised"),
  "still share",
  all(tick("Unoptimised"), tick("One operation per word")),
);
const [T, VMUL, FP0] = [4, 3, 2];

const SOLUTIONS: Record<string, Solution[]> = {
  "what-is-vliw": [answer((learn) => learn.grid.locator(".vacancy").count()), serial, schedule],
  latency: [
    answer(stalls),
    after(move("fadd", 5, FP0 + 1), "That is legal", move("fadd", 4, FP0)),
    schedule,
  ],
  width: [
    after(machine("five-slot"), "queue for the memory slots", machine("eight-slot")),
    answer(figure("cycles")),
    choose("(v.x + v.y)"),
  ],
  unrolling: [
    answer(stalls),
    choose("multiple of four"),
    after(fill("Unroll", "16"), "remainder loop", fill("Unroll", "6")),
  ],
  "if-conversion": [
    choose("another block"),
    choose("overwrites"),
    after(tick("Pipeline"), "next lesson", all(tick("Pipeline"), tick("If-convert"))),
  ],
  pipelining: [
    answer(({ explorer }) => explorer.page.locator(".overlap .live-count").count()),
    choose("other iterations"),
    all((learn) => learn.makeRoom(), schedule),
  ],
  recurrences: [
    choose("Each addition"),
    answer(async ({ explorer }) => parseInt(await explorer.page.locator(".binding b").innerText())),
    after(machine("eight-slot"), "More slots", machine("five-slot", ["float 3", "float 2"])),
  ],
  slots: [
    answer((learn) => learn.grid.locator(".slot:not([data-column='5']) .vacancy").count()),
    serial,
    schedule,
  ],
  dependences: [
    after(move("FLOOR", 2, T), "That is legal", move("FLOOR", 0, T)),
    after(click("FLOOR"), "is on a longest chain", click("MIN")),
    schedule,
  ],
  "list-scheduling": [
    choose("need slot"),
    after(
      click("FRACT"),
      "it waits for",
      after(click("SQRT"), "its priority is", click("RECIPSQRT")),
    ),
    after(
      tick("One operation per word"),
      "against a bound",
      all(tick("One operation per word"), heuristic("critical-path")),
    ),
  ],
  "five-against-four": [
    after(target("mali400"), "not the chip", target("cayman")),
    answer((learn) => learn.grid.locator("[data-operation]").count()),
    schedule,
  ],
  ports: [
    async (learn) => {
      const [first] = (await learn.placements()).filter(([, word]) => word === 1);
      await after(move(first?.[0] ?? 0, 2, 0), "That is legal", move(first?.[0] ?? 0, 0, T))(learn);
    },
    choose("One factor"),
    schedule,
  ],
  "chained-units": [
    answer(highest(".edge .distance")),
    after(move("mul", 0, 0), "not by the rule", move("mul", 0, VMUL)),
    schedule,
  ],
  "exposed-pipeline": [answer(figure("reg")), choose("stored"), schedule],
  pressure: [
    answer(highest(".live-count + text")),
    after(
      fill("Registers", "5"),
      "nothing is spilled",
      after(fill("Registers", "2"), "a higher limit", fill("Registers", "4")),
    ),
    choose("not needed again"),
  ],
  miscompile: [
    after(
      ({ explorer }) => explorer.pass("lower_io").click(),
      "does not blame it",
      ({ explorer }) => explorer.pass("cse").click(),
    ),
    async ({ explorer }) => {
      await explorer.button("Switch it off").click();
      await expect(explorer.page.locator(".strayed")).toContainText("planted fault");
      await explorer.button("Restore it").click();
      await explorer.settled();
      await explorer.pass("cse").click();
      await explorer.button("Switch off").click();
    },
    choose("Write after read"),
  ],
};

/** The buttons of the other panes that make no attempt at an answer, and the hints. */
const OTHER_BUTTONS = [
  "Compiler's",
  "Close gaps",
  "Insert word",
  "Undo",
  "Shorter",
  "Longer",
  "Clear",
  "Compiler's",
  "Search for the best",
  "Show it",
  "Play (space)",
  "First step (Home)",
  "Step forwards (→)",
  "Step back (←)",
  "Last step (End)",
  "Live ranges",
  "Overlap",
  "Cycles",
  "Dependences",
  "Allocator",
  "Loops",
  "By hand",
  "Close gaps",
  "Scheduler",
  "Present (P)",
  "Stop presenting (P)",
  "Hint",
  "Tell me",
];

async function pressOtherButtons({ explorer }: LearnMode): Promise<void> {
  for (const name of OTHER_BUTTONS) {
    const button = explorer.button(name).and(explorer.page.locator(":enabled"));
    if (!(await button.isVisible())) continue;
    await button.click();
    await explorer.settled();
    await expect(explorer.button("Stop")).toBeHidden();
    expect(await explorer.page.locator(".exercise.solved").count(), name).toBe(0);
  }
}

for (const name of LESSON_NAMES) {
  const { title, pages } = lesson(name);

  test(`the lesson “${title}” can be played through`, async ({ explorer, page }) => {
    const [learn, text] = [new LearnMode(explorer), page.locator(".lesson")];
    const picture = async (moment: string) => {
      const folder = process.env.SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${name}-${moment}.png`) });
    };
    await learn.startLesson(title);
    for (const [index, { title: heading }] of pages.entries()) {
      if (index > 0) await explorer.button("Next").click();
      await expect(text.locator("h3")).toHaveText(heading);
      await explorer.settled();
      await expect(
        page.locator(".figure-viewer :is(.slot, .vacancy, .live-count), .pass").first(),
      ).toBeVisible();
      await expect(text).not.toContainText("…");
      await expect(page.locator(".exercise:not(.solved)")).toBeVisible();
      await picture(`${String(index + 1)}-set`);
      const start = await explorer.link();
      await pressOtherButtons(learn);
      await page.goto("about:blank");
      await explorer.visit(start);
      await expect(text).not.toContainText("…");
      await explorer.settled();
      await SOLUTIONS[name]?.[index]?.(learn);
      await expect(page.locator(".exercise.solved")).toContainText("Right.");
      await picture(`${String(index + 1)}-solved`);
    }
    await explorer.button(name === LESSON_NAMES.at(-1) ? "Finish" : "All lessons").click();
    await expect(page.locator(".planted")).toHaveCount(0);
    await expect(page.locator(".entry:has(.done) b")).toHaveText([title]);
  });
}

test("a link opens a lesson's page, whose hints end with the compiler's answer", async ({
  explorer,
  otherUser,
}) => {
  await new LearnMode(explorer).startLesson("Five slots against four");
  await explorer.button("Next").click();
  await expect(explorer.pane("lesson")).toContainText("2 of 3");
  const other = await otherUser();
  await other.visit(await explorer.link());
  await other.button("Hint").click();
  await other.button("Tell me").click();
  const told = other.page.locator(".hint b");
  await expect(told).toHaveText(/^\d+$/);
  await other.page.getByLabel("Your answer").fill(await told.innerText());
  await other.button("Check").click();
  await expect(other.page.locator(".exercise.solved")).toBeVisible();
});

test("an exercise is not passed by another program", async ({ explorer, page }) => {
  const learn = new LearnMode(explorer);
  await learn.startLesson("Slots and words");
  for (const position of ["2 of 3", "3 of 3"]) {
    await explorer.button("Next").click();
    await expect(explorer.pane("lesson")).toContainText(position);
  }
  await explorer.type("attribute vec4 v; void main() { gl_Position = vec4(v.x * v.y); }");
  await expect(page.locator(".tray .chip")).toHaveCount(1);
  await learn.move("MUL", 0, 0);
  await expect(learn.why).toContainText("Legal");
  await expect(page.locator(".exercise.solved")).toHaveCount(0);
  await explorer.button("Restore it").click();
  await expect(explorer.editor).toContainText("floor(v.w)");
});

test("a lesson that was begun goes on at its first unsolved page", async ({ explorer, page }) => {
  const learn = new LearnMode(explorer);
  await learn.startLesson("Latency and stalls");
  await expect(learn.grid).toBeVisible();
  await answer(stalls)(learn);
  await expect(page.locator(".exercise.solved")).toBeVisible();
  await explorer.button("All lessons").click();
  await page.reload();
  await page.locator(".entry", { hasText: "1 of 3 solved" }).click();
  await expect(explorer.pane("lesson")).toContainText("2 of 3");
  await explorer.button("Back").click();
  await expect(page.locator(".exercise")).toContainText("Solved before");
});
