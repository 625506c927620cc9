// The page as the tests drive it. Every test also fails on an error in the console, which is where
// violations of the content policy are reported, and on any request to another origin.

import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { serve, slotscope } from "./command.js";

export const OUTPUT_PANES = ["nir", "lowered", "schedule", "registers", "hex"];

export class Explorer {
  constructor(
    readonly page: Page,
    readonly site: string,
  ) {}

  get editor(): Locator {
    return this.page.locator(".cm-content");
  }

  get notice(): Locator {
    return this.page.locator(".notice");
  }

  /** The verdict in the header. */
  get status(): Locator {
    return this.page.locator("header .status");
  }

  pane(name: string): Locator {
    return this.page.locator(`[data-pane=${name}]`);
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** The elements of a pane that the selection highlights. */
  selected(pane: string): Locator {
    return this.pane(pane).locator(".selected:not(path)");
  }

  /** Waits until the compiler has answered everything that the panes asked it. */
  async settled(): Promise<void> {
    await expect(this.page.locator("main")).toHaveAttribute("aria-busy", "false");
  }

  async visit(address = this.site): Promise<void> {
    const { page } = this;
    const isSameDocument =
      address !== page.url() && address.startsWith(page.url().replace(/#.*|$/, "#"));
    // When only the fragment changes, `goto` returns before the page has been told of it.
    const navigation = await page.evaluateHandle((isSameDocument) => {
      const heard = new Promise((resolve) => {
        if (isSameDocument) addEventListener("hashchange", resolve);
      });
      return { heard };
    }, isSameDocument);
    await page.goto(address);
    if (isSameDocument) await navigation.evaluate(({ heard }) => heard.then(() => undefined));
    await this.settled();
  }

  /** Opens one stage's text through a link from the command line. */
  async open(text: string, target = "mali400", stage = "fs"): Promise<void> {
    const words = ["link", "-", "-t", target, "-s", stage, "--base", this.site];
    await this.visit(slotscope(words, text).toString().trim());
  }

  async openExample(title: string): Promise<void> {
    await this.button("Examples").click();
    await this.page
      .locator(".groups .entry", { has: this.page.getByText(title, { exact: true }) })
      .click();
    await expect(this.pane("source").locator(".caption")).toHaveText(title);
    await this.settled();
  }

  /** Replaces the source, without waiting for the compiler. */
  async replaceText(text: string): Promise<void> {
    await this.editor.click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await expect(this.page.locator(".cm-selectionBackground").first()).toBeAttached();
    await this.page.keyboard.insertText(text);
    await expect(this.editor).toContainText(text.trim().split("\n").at(-1) ?? "");
  }

  async type(text: string): Promise<void> {
    await this.replaceText(text);
    await this.settled();
  }

  /** Pastes over the whole source, as the browser does for Ctrl+V. */
  async paste(text: string): Promise<void> {
    await this.editor.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.editor.evaluate((editor, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", pasted);
      const options = { clipboardData, bubbles: true, cancelable: true, composed: true };
      editor.dispatchEvent(new ClipboardEvent("paste", options));
    }, text);
    await this.settled();
  }

  /** Types at the end of the source. */
  async append(text: string): Promise<void> {
    await this.editor.focus();
    await this.page.keyboard.press("ControlOrMeta+End");
    await this.page.keyboard.insertText(text);
    await this.settled();
  }

  async setMode(mode: string): Promise<void> {
    await this.page.locator(".modes").getByRole("button", { name: mode }).click();
    await this.settled();
  }

  /** The texts of the drafts that the Examples menu lists. */
  async drafts(): Promise<string[]> {
    await this.button("Examples").click();
    await expect(this.page.locator(".groups")).toBeVisible();
    const drafts = await this.page.locator(".draft .entry").allTextContents();
    await this.page.keyboard.press("Escape");
    return drafts;
  }

  async shared(): Promise<{ link: string; command: string }> {
    await this.settled();
    await this.button("Share").click();
    const read = (name: string) => this.page.getByRole("textbox", { name }).inputValue();
    const shared = { link: await read("Link"), command: await read("Command") };
    await this.page.keyboard.press("Escape");
    return shared;
  }

  async setTarget(target: string): Promise<void> {
    await this.page.getByLabel("Target", { exact: true }).selectOption(target);
    await this.settled();
  }

  /** The middle of the first place in the source that reads `text`. */
  private async placeOf(text: string): Promise<{ x: number; y: number }> {
    const line = this.editor
      .locator(".cm-line", { hasText: text })
      .filter({ hasNotText: /^\/\// })
      .first();
    await this.settled();
    // The text moves when its font arrives, and the editor scrolls only in its next frame.
    await this.page.evaluate(() =>
      document.fonts.ready.then(() => new Promise(requestAnimationFrame)),
    );
    return line.evaluate((element, wanted) => {
      let offset = element.textContent.indexOf(wanted) + Math.floor(wanted.length / 2);
      const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      let node = nodes.nextNode() as Text;
      while (offset >= node.length) {
        offset -= node.length;
        node = nodes.nextNode() as Text;
      }
      const range = new Range();
      range.setStart(node, offset);
      range.setEnd(node, offset + 1);
      const box = range.getBoundingClientRect();
      return { x: box.x + box.width / 4, y: box.y + box.height / 2 };
    }, text);
  }

  async pointAtSource(text: string): Promise<void> {
    const { x, y } = await this.placeOf(text);
    await this.page.mouse.move(x, y);
  }

  async clickSource(text: string): Promise<void> {
    const { x, y } = await this.placeOf(text);
    await this.page.mouse.click(x, y);
  }

  /** The source text that the selection highlights. */
  async selectedSource(): Promise<string> {
    await this.settled();
    return (await this.selected("source").allTextContents()).join("");
  }

  pass(name: string | RegExp): Locator {
    return this.pane("passes").locator(".pass:not(.idle)", { hasText: name }).first();
  }

  async link(): Promise<string> {
    return (await this.shared()).link;
  }

  /** The drawn rows of each output pane. */
  async outputs(): Promise<string[]> {
    await this.settled();
    const rows = (name: string) => this.pane(name).locator(".canvas");
    return Promise.all(OUTPUT_PANES.map((name) => rows(name).innerHTML()));
  }
}

interface Fixtures {
  explorer: Explorer;
  /** Opens a page in a second browser context, which shares no storage with the first. */
  otherUser: () => Promise<Explorer>;
  /** The browser's errors so far. A test that causes one on purpose empties the list. */
  errors: string[];
}

export function watch(page: Page, site: string, errors: string[]): Explorer {
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error") errors.push(message.text());
  });
  page.context().on("request", (request) => {
    if (!request.url().startsWith(site)) errors.push(`a request for ${request.url()}`);
  });
  return new Explorer(page, site);
}

export const test = base.extend<Fixtures, { site: string }>({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from here.
    async ({}, use) => {
      const server = await serve();
      await use(server.address);
      server.stop();
    },
    { scope: "worker" },
  ],
  // eslint-disable-next-line no-empty-pattern -- As above.
  errors: async ({}, use) => {
    const errors: string[] = [];
    await use(errors);
    expect(errors).toEqual([]);
  },
  explorer: async ({ page, site, errors }, use) => {
    await use(watch(page, site, errors));
  },
  otherUser: async ({ browser, site, errors, viewport }, use) => {
    const context = await browser.newContext({ viewport });
    await use(async () => watch(await context.newPage(), site, errors));
    await context.close();
  },
});

export { expect };
