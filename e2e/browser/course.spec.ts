// The textbook machine in the page: its editor, loops, cycles, presenting and homework.

import { readFileSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";
import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { slotscope } from "./command.js";
import { expect, OUTPUT_PANES, test } from "./explorer.js";
import { LearnMode, lesson } from "./learn-mode.js";

test.use({ viewport: { width: 1280, height: 720 } });

const source = (name: string, scene: string) =>
  lesson(name).scenes[scene]?.source?.join("\n") ?? "";
const [CHAIN, LOOP] = [source("latency", "chain"), source("pipelining", "loop")];
const cycles = (page: Page) => page.locator(".figure", { hasText: "cycles" });

test("a machine is edited in the page, and a link and the command carry it", async ({
  explorer,
  page,
  otherUser,
}) => {
  await explorer.open(CHAIN, "vliw");
  for (const pane of OUTPUT_PANES)
    await expect(explorer.pane(pane).locator("[data-origin]").first()).toBeVisible();
  await expect(cycles(page)).toHaveText("9 cycles");
  await explorer.button("five-slot").click();
  const text = page.getByLabel("Description of the machine");
  await text.fill("slot any\nlatency float 0");
  await expect(page.locator(".machine [role=alert]")).toContainText("Line 2 of the machine");
  await text.fill("slot any\nlatency float 5");
  await expect(cycles(page)).toHaveText("13 cycles");
  await expect(explorer.status).toHaveText("checked");
  const download = page.waitForEvent("download");
  await explorer.button("Download").click();
  const buffer = readFileSync(await (await download).path());
  await page.keyboard.press("Escape");

  const [{ link, command }, other] = [await explorer.shared(), await otherUser()];
  expect(command).toContain("--machine custom.machine");
  await other.visit(link);
  await expect(cycles(other.page)).toHaveText("13 cycles");
  await other.open(CHAIN, "cayman");
  await other.page
    .getByLabel("Open files")
    .setInputFiles({ name: "custom.machine", mimeType: "text/plain", buffer });
  await expect(cycles(other.page)).toHaveText("13 cycles");
});

test("a loop is replayed, drawn overlapping, charted and unrolled", async ({ explorer, page }) => {
  const learn = new LearnMode(explorer);
  await learn.open(LOOP, "vliw", "fs");
  await expect(page.locator(".dependences .edge.carried.critical")).toHaveCount(1);
  await learn.finishReplay();
  await expect(learn.why).toContainText("Interval 3 works");
  await learn.node("fadd").click();
  await expect(learn.why).toContainText("Not at time 8");
  await explorer.button("Overlap").click();
  await expect(page.locator(".overlap .strong")).toHaveText(["prologue", "kernel", "epilogue"]);
  await explorer.button("Cycles").click();
  await expect(page.locator(".cycle-bar")).toHaveCount(9);
  await page.getByLabel("Inputs").fill("n=0");
  const printed = slotscope(
    ["run", "-", "-s", "fs", "-t", "vliw", "--set", "n=0"],
    LOOP,
  ).toString();
  await expect(page.locator(".chart p")).toContainText(
    `takes ${printed.split(": ")[1]?.trim() ?? ""} cycles`,
  );

  await page.getByRole("spinbutton", { name: "Unroll" }).fill("3");
  await explorer.button("Loops").click();
  await expect(learn.why).toContainText("Line 8: unrolled by 3");
  await learn.finishReplay();
  await expect(page.locator(".transformation .op", { hasText: "ffract" })).toHaveCount(4);
  const { violations } = await new AxeBuilder({ page })
    .include("main")
    .exclude(".editor")
    .analyze();
  expect(violations.map(({ id }) => id)).toEqual([]);
});

test("a table by hand refuses a taken row, and a longer interval is scored", async ({
  explorer,
}) => {
  const learn = new LearnMode(explorer);
  await learn.open(LOOP, "vliw", "fs");
  await learn.makeRoom();
  await explorer.button("By hand").click();
  await learn.tryMove("fadd", 3 + 8, 2);
  await expect(learn.why.locator(".rule")).toHaveText("slot-reserved");
  await explorer.button("Longer").click();
  // Each is put in a row of the table, and gets its time from its inputs.
  for (const [name, row, column] of [
    ["load", 0, 0],
    ["fmul", 2, 2],
    ["ffract", 1, 2],
    ["fadd", 0, 2],
    ["iadd", 0, 4],
    ["blt", 3, 4],
  ] as const) {
    await learn.move(name, row, column);
  }
  await expect(learn.slot(0, 2)).toContainText("fadd @8");
  await expect(learn.why).toContainText("every 4 words, 1 more than the compiler");
  await expect(learn.why.locator(".good")).toBeVisible();
});

const EIGHT_LINES = `precision mediump float; varying vec4 p; uniform vec4 k; void main() {
  vec4 a = p.wxyz * p + k;
  vec4 b = fract(a - p);
  float c = sqrt(a.y);
  vec4 d = b * a;
  float e = 1.0 / (b.z + 2.0);
  vec4 f = min(vec4(c), d) * 0.75;
  vec4 g = exp2(e) - floor(f);
  gl_FragColor = g * b + a * d;
}`;

test("presenting at 1280 by 720 crops no figure of a short shader", async ({ explorer, page }) => {
  const learn = new LearnMode(explorer);
  const overflow = (name: string) =>
    page
      .locator(`.figure-viewer.${name}`)
      .evaluate((it) =>
        Math.max(it.scrollWidth - it.clientWidth, it.scrollHeight - it.clientHeight),
      );
  const vertex = EIGHT_LINES.replace("varying", "attribute").replace("FragColor", "Position");
  for (const [text, target, stage] of [
    [EIGHT_LINES, "evergreen", "fs"],
    [EIGHT_LINES, "mali400", "fs"],
    [vertex, "mali400", "vs"],
  ] as const) {
    await learn.open(text, target, stage);
    await explorer.button("Present (P)").click();
    await learn.finishReplay();
    const last = learn.grid.locator(".heading .title").last();
    await expect(last).toBeInViewport({ ratio: 1 });
    if (stage === "fs") await expect.poll(() => overflow("slots")).toBe(0);
    await explorer.button("Allocator").click();
    await learn.finishReplay();
    await expect.poll(() => overflow("interference")).toBe(0);
  }
});

test("homework is set, done, handed in and marked, and a tampered link gets nothing", async ({
  explorer,
  page,
  otherUser,
}) => {
  await new LearnMode(explorer).open(CHAIN, "vliw", "fs");
  await explorer.button("Set as exercise").click();
  await page.getByLabel("Goal").fill("3");
  await expect(explorer.pane("lesson")).toContainText("no schedule can beat 9");
  await page.getByLabel("Goal").fill("9");
  await page.getByLabel("Title").fill("<b>Week 2</b>");
  const exercise = await page.getByLabel("Exercise link").inputValue();
  const download = page.waitForEvent("download");
  await explorer.button("Save as a lesson file").click();
  const buffer = readFileSync(await (await download).path());

  const student = new LearnMode(await otherUser());
  const desk = student.explorer.page;
  await student.explorer.visit(exercise);
  await expect(desk.locator(".lesson h3")).toHaveText("<b>Week 2</b>");
  await student.copyCompiler();
  await expect(desk.locator(".exercise.solved")).toBeVisible();
  await desk.getByLabel("Your name").fill("Student 1");
  const answer = await desk.getByLabel("Your link").inputValue();
  await expect.poll(() => desk.url()).toBe(answer);
  await desk.goto("about:blank");
  await student.explorer.visit(exercise);
  await expect(desk.locator(".exercise.solved")).toBeVisible();

  const [site = "", data = ""] = answer.split("#v1.");
  const json = inflateSync(Buffer.from(data, "base64url")).toString();
  const tampered = [json.replace("[8,0]", "[6,0]"), json.replace('\\"9\\"', '\\"99\\"')].map(
    (text) => `${site}#v1.${deflateSync(text).toString("base64url")}`,
  );
  const table = slotscope(["grade", exercise, "-"], [answer, ...tampered].join("\n")).toString();
  expect(
    table
      .trim()
      .split("\n")
      .map((row) => row.split("\t").slice(1, 4).join(" ")),
  ).toEqual(["student mark words", "Student 1 1 9", "Student 1 0 -", "Student 1 0 -"]);

  await page
    .getByLabel("Open files")
    .setInputFiles({ name: "week.json", mimeType: "application/json", buffer });
  await expect(page.locator(".lesson h3")).toHaveText("<b>Week 2</b>");
  await page.getByLabel("Open files").setInputFiles({
    name: "week.json",
    mimeType: "application/json",
    buffer: buffer.subarray(0, 40),
  });
  await expect(explorer.notice).toContainText("week.json is not a lesson");
});
