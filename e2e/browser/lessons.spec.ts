// Plays every lesson through, as a student would. With SCREENSHOTS set to a folder, each page is
// pictured there before and after its exercise.

import { join } from "node:path";
import { LearnMode, lesson, LESSON_NAMES } from "./learn-mode.js";
import { expect, test } from "./explorer.js";

test.use({ viewport: { width: 1280, height: 720 } });

type Solution = (learn: LearnMode) => Promise<unknown>;

const answer =
  (find: (learn: LearnMode) => Promise<number>): Solution =>
  async (learn) => {
    await learn.explorer.settled();
    const [number, { page }] = [await find(learn), learn.explorer];
    await page.getByLabel("Your answer").fill(String(number + 1));
    await page.keyboard.press("Enter");
    await expect(page.locator(".feedback")).toContainText("Not that many");
    await page.getByLabel("Your answer").fill(String(number));
    await page.keyboard.press("Enter");
  };

const choose =
  (right: string): Solution =>
  async ({ explorer: { page } }) => {
    await page.locator(".choice").filter({ hasNotText: right }).first().click();
    await expect(page.locator(".feedback .bad")).toBeVisible();
    await page.locator(".choice", { hasText: right }).click();
  };

const pick =
  (wrong: string, right: string): Solution =>
  async (learn) => {
    await learn.node(wrong).click();
    await expect(learn.explorer.page.locator(".feedback")).toHaveText("Not that one.");
    await learn.node(right).click();
  };

const numbers = (texts: string[]) => texts.map((text) => parseInt(text));
const schedule: Solution = (learn) => learn.copyCompiler();
const [T, VMUL] = [4, 3];

const SOLUTIONS: Record<string, Solution[]> = {
  slots: [
    answer((learn) => learn.grid.locator(".slot:not([data-column='5']) .vacancy").count()),
    (learn) => learn.explorer.page.getByLabel("One operation per word").check(),
    schedule,
  ],
  dependences: [(learn) => learn.tryMove("FLOOR", 0, T), pick("FLOOR", "MIN"), schedule],
  "list-scheduling": [
    choose("need slot"),
    pick("SQRT", "RECIPSQRT"),
    (learn) => learn.explorer.page.getByLabel("Heuristic").selectOption("critical-path"),
  ],
  "five-against-four": [
    (learn) => learn.explorer.setTarget("cayman"),
    answer((learn) => learn.grid.locator("[data-operation]").count()),
    schedule,
  ],
  ports: [
    async (learn) => {
      await learn.slot(1, 0).click();
      await learn.slot(0, T).click();
    },
    choose("One factor"),
    schedule,
  ],
  "chained-units": [
    answer(async ({ explorer }) =>
      Math.max(...numbers(await explorer.page.locator(".edge .distance").allTextContents())),
    ),
    (learn) => learn.tryMove("mul", 0, VMUL),
    schedule,
  ],
  "exposed-pipeline": [
    answer(async ({ explorer }) =>
      parseInt((await explorer.page.locator(".figure", { hasText: "reg" }).textContent()) ?? ""),
    ),
    choose("stored"),
    schedule,
  ],
  pressure: [
    answer(async ({ explorer }) =>
      Math.max(...numbers(await explorer.page.locator(".live-count + text").allTextContents())),
    ),
    (learn) => learn.explorer.page.getByRole("spinbutton", { name: "Registers" }).fill("4"),
    choose("not needed again"),
  ],
  miscompile: [
    async ({ explorer }) => {
      await expect(explorer.pane("problems")).toContainText("cse");
      await explorer.pass("cse").click();
    },
    async ({ explorer }) => {
      await explorer.pass("cse").click();
      await explorer.button("Switch off").click();
    },
    choose("Write after read"),
  ],
};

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
        page.locator(".figure-viewer .slot, .figure-viewer .live-count, .pass").first(),
      ).toBeVisible();
      await expect(text).not.toContainText("…");
      await expect(page.locator(".exercise:not(.solved)")).toBeVisible();
      await picture(`${String(index + 1)}-set`);
      await SOLUTIONS[name]?.[index]?.(learn);
      await expect(page.locator(".exercise.solved")).toContainText("Right.");
      await picture(`${String(index + 1)}-solved`);
    }
    await explorer.button("All lessons").click();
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
