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

/** An operation's name or its index, its word and its column. */
export type Placement = [string | number, number, number];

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

  /** An operation in the dependence graph, by its index or by the start of its name. */
  node(name: string | number): Locator {
    const graph = this.explorer.page.locator(".figure-viewer.dependences");
    if (typeof name === "number") return graph.locator(`[data-operation="${String(name)}"]`);
    return graph.locator("[data-operation]", { hasText: new RegExp(`^${name}\\b`) }).first();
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
        return [Number((tile as SVGElement).dataset.operation), Number(word), Number(column)];
      }),
    );
    // A loop's table comes before the times of its iteration, which say more.
    if (await this.grid.getByText("Reservation table").count()) all.reverse();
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
    const slot = this.slot(word, column);
    if (typeof name === "string") await expect(slot).toContainText(name);
    else await expect(slot.locator(`[data-operation="${String(name)}"]`)).toBeAttached();
  }

  /** Only the rows on screen are drawn, and a loop's board has many. */
  async makeRoom(): Promise<void> {
    await this.explorer.page.setViewportSize({ width: 1280, height: 1800 });
  }

  async finishReplay(): Promise<void> {
    await this.explorer.settled();
    await this.explorer.button("Last step (End)").click();
    await expect(this.position).toHaveText(/^step (\d+) of \1$/);
  }

  /** Looks up the compiler's schedule. Each operation is after those that it depends on. */
  async compilersSchedule(): Promise<Placement[]> {
    await this.explorer.button("Scheduler").click();
    await this.finishReplay();
    const placements = await this.placements();
    await this.explorer.button("By hand").click();
    return placements.sort(([a], [b]) => Number(a) - Number(b));
  }

  /** Makes the compiler's schedule again by hand. */
  async copyCompiler(): Promise<void> {
    for (const placement of await this.compilersSchedule()) await this.move(...placement);
  }
}
