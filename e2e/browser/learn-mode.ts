// The Learn mode as the tests drive it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "@playwright/test";
import { ROOT } from "./command.js";
import { expect, type Explorer } from "./explorer.js";

export interface Lesson {
  title: string;
  scenes: Record<string, { source?: string[] }>;
  pages: { title: string; opens: string }[];
}

const read = (name: string): unknown =>
  JSON.parse(readFileSync(join(ROOT, "static/lessons", `${name}.json`), "utf8"));

export const LESSON_NAMES = read("index") as string[];
export const lesson = (name: string) => read(name) as Lesson;

/** An operation's name, word and column. */
export type Placement = [string, number, number];

export class LearnMode {
  constructor(readonly explorer: Explorer) {}

  get grid(): Locator {
    return this.explorer.page.locator(".figure-viewer.slots");
  }

  get why(): Locator {
    return this.explorer.pane("why").locator(".reasons");
  }

  get position(): Locator {
    return this.explorer.page.locator(".transport .position");
  }

  slot(word: number, column: number): Locator {
    return this.grid.locator(`[data-word="${String(word)}"][data-column="${String(column)}"]`);
  }

  /** An operation in the dependence graph, by its opcode or its whole name. */
  node(name: string): Locator {
    const nodes = this.explorer.page.locator(".figure-viewer.dependences [data-operation]");
    return nodes.filter({ hasText: new RegExp(`^${name}\\b`) }).first();
  }

  async open(text: string, target: string, stage: string): Promise<void> {
    await this.explorer.open(text, target, stage);
    await this.explorer.button("Learn").click();
    await this.explorer.settled();
    await expect(this.position).toContainText("step 0 of");
  }

  async startLesson(title: string): Promise<void> {
    await this.explorer.visit();
    await this.explorer.button("Learn").click();
    await this.explorer.page.locator(".syllabus .entry", { hasText: title }).click();
  }

  /** What the grid shows. An operation that fills several slots counts at its first. */
  async placements(): Promise<Placement[]> {
    await this.explorer.settled();
    const all = await this.grid.locator("[data-operation]").evaluateAll((tiles) =>
      tiles.map((tile): Placement => {
        const { word, column } = tile.closest<SVGElement>(".slot")?.dataset ?? {};
        return [tile.textContent, Number(word), Number(column)];
      }),
    );
    return all.filter(([name], index) => all.findIndex(([other]) => other === name) === index);
  }

  async tryMove(...[name, word, column]: Placement): Promise<void> {
    await this.node(name).click();
    await this.explorer.settled();
    await this.slot(word, column).click();
    await this.explorer.settled();
  }

  async move(...[name, word, column]: Placement): Promise<void> {
    await this.tryMove(name, word, column);
    await expect(this.slot(word, column)).toContainText(name);
  }

  async finishReplay(): Promise<void> {
    await this.explorer.settled();
    await this.explorer.button("Last step (End)").click();
    await expect(this.position).toHaveText(/^step (\d+) of \1$/);
  }

  /** Looks up the compiler's schedule, and makes it again by hand. */
  async copyCompiler(): Promise<void> {
    await this.explorer.button("Scheduler").click();
    await this.finishReplay();
    const placements = await this.placements();
    await this.explorer.button("By hand").click();
    // Operations are numbered so that each comes after those it depends on.
    const number = ([name]: Placement) => Number(name.split(" ").at(-1));
    for (const placement of placements.sort((a, b) => number(a) - number(b))) {
      await this.move(...placement);
    }
  }
}
