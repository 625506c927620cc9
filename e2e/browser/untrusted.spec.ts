// Text from a link or a file stays text. Any request to another origin, and any violation of the
// content policy, fails every test: see explorer.ts.

import { fragment, program } from "./address.js";
import { serve } from "./command.js";
import { expect, type Explorer, test } from "./explorer.js";
import { OTHER } from "./shaders.js";

const MARKUP = `"'></span><img class="planted" src="planted.png"><svg class="planted">$(touch x);`;

async function visitEveryMode({ page }: Explorer): Promise<void> {
  for (const mode of await page.locator(".modes button").all()) {
    await mode.click();
    await expect(page.locator("main")).toHaveAttribute("aria-busy", "false");
    await expect(page.locator(".planted")).toHaveCount(0);
  }
}

test("markup in every part of a link stays text, and reaches no command", async ({
  explorer,
  page,
  site,
}) => {
  const options = { disabled: [MARKUP], heuristic: MARKUP, inputs: [MARKUP], fault: MARKUP };
  const source = `${OTHER}// ${MARKUP}\n`;
  const sources = [...program(source).sources, { stage: MARKUP, text: MARKUP }];
  const baseline = { ...program(`#error ${MARKUP}`, MARKUP), options };
  const state = {
    title: MARKUP,
    program: { sources, target: MARKUP, options },
    stage: "fs",
    pass: { name: MARKUP },
    panes: { closed: [MARKUP], maximised: MARKUP, sizes: { [MARKUP]: 1, input: -1e30 } },
    build: { version: MARKUP, digest: MARKUP },
    mode: "compare",
    compare: { baseline, label: MARKUP, view: MARKUP },
  };
  await explorer.visit(site + fragment(state));
  await expect(explorer.notice).toContainText(MARKUP);
  await expect(explorer.pane("changes")).toContainText(MARKUP);
  await explorer.button("Dismiss").click();
  for (const menu of ["Share", "More for Differences"]) {
    await explorer.button(menu).click();
    const command = await page.getByRole("textbox", { name: "Command" }).inputValue();
    expect(command.replace(/^diff <\((.*)\) <\((.*)\)$/, "$1 $2")).toMatch(/^[\w .-]+$/);
    await page.keyboard.press("Escape");
  }
  await visitEveryMode(explorer);
  await expect(page).toHaveTitle("Slotscope");
});

test("markup in a file's name and in its errors stays text, also as a draft", async ({
  explorer,
  page,
}) => {
  await explorer.visit();
  const buffer = Buffer.from(`#error ${MARKUP}\nvoid main() {}`);
  const name = `${MARKUP.replaceAll("/", "")}.frag`;
  await page.getByLabel("Open files").setInputFiles({ name, mimeType: "text/html", buffer });
  await expect(explorer.pane("source").locator(".caption")).toContainText(name);
  await expect(explorer.pane("problems")).toContainText("<img");
  await explorer.editor.locator(".cm-line").first().hover();
  await visitEveryMode(explorer);
  await explorer.button("Explore").click();
  await explorer.append("// edited");
  await explorer.openExample("Ripple");
  await explorer.button("Examples").click();
  await expect(page.locator(".draft")).toContainText(name);
  await expect(page.locator(".planted")).toHaveCount(0);
});

test("the content policy refuses another origin before any request is made", async ({
  explorer,
  page,
  errors,
}) => {
  await explorer.visit();
  const second = await serve();
  const refused = await page.evaluateHandle(async (address) => {
    const directives: string[] = [];
    addEventListener("securitypolicyviolation", (it) => directives.push(it.effectiveDirective));
    await fetch(address, { mode: "no-cors" }).catch(() => undefined);
    await Object.assign(new Image(), { src: address })
      .decode()
      .catch(() => undefined);
    await import(address).catch(() => undefined);
    return directives;
  }, `${second.address}icon.svg`);
  second.stop();
  await expect
    .poll(async () => new Set(await refused.jsonValue()))
    .toEqual(new Set(["connect-src", "img-src", "script-src-elem"]));
  errors.length = 0;
});

test("blocked storage is reported, and the address and the back button keep the work", async ({
  explorer,
  page,
}) => {
  await page.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage"]) {
      Object.defineProperty(window, name, {
        get: () => {
          throw new DOMException("blocked", "SecurityError");
        },
      });
    }
  });
  await explorer.visit();
  await explorer.type(OTHER);
  await expect(explorer.notice).toContainText("storage is full or blocked");
  await explorer.openExample("Ripple");
  await page.goBack();
  await expect(explorer.editor).toContainText("// edited");
  await page.reload();
  await expect(explorer.editor).toContainText("// edited");
  await explorer.append("// again");
  await page.reload();
  await expect(explorer.editor).toContainText("// again");
});
