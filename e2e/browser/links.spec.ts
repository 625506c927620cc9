import { fragment } from "./address.js";
import { slotscope } from "./command.js";
import { expect, type Explorer, test } from "./explorer.js";
import { OTHER, TWO_JOBS } from "./shaders.js";

const decode = (link: string) =>
  JSON.parse(slotscope(["link", "--decode", link]).toString()) as object;

async function view(explorer: Explorer) {
  await explorer.page.mouse.move(0, 0);
  await explorer.settled();
  return {
    source: await explorer.editor.textContent(),
    target: await explorer.page.getByLabel("Target").inputValue(),
    figures: await explorer.page.locator(".figures").textContent(),
    panes: await explorer.page.locator(".pane .bar").allTextContents(),
    width: (await explorer.pane("source").boundingBox())?.width,
    pass: await explorer.page.locator(".banner").allTextContents(),
    columns: await explorer.page.locator(".pair").first().count(),
    switchedOff: await explorer.page.locator(".switched-off").allTextContents(),
    selectedSource: await explorer.selectedSource(),
    selectedCells: await explorer.selected("schedule").allTextContents(),
  };
}

test("a link opened in a new browser context restores the same view", async ({
  explorer,
  page,
  otherUser,
}) => {
  await explorer.visit();
  await explorer.type(TWO_JOBS);
  await explorer.setTarget("cayman");
  await explorer.button("Options").click();
  await page
    .getByRole("checkbox", { name: /cse|common/ })
    .first()
    .uncheck();
  await page.keyboard.press("Escape");
  await explorer.pass(/copy/).click();
  await explorer.button("Side by side").click();
  await explorer.button("Close Registers").click();
  await page.getByRole("separator", { name: "Resize input and passes" }).press("ArrowLeft");
  await explorer.pane("schedule").locator(".cell", { hasText: /floor/i }).last().click();
  await expect(explorer.selected("schedule")).toHaveCount(1);
  const [sent, link] = [await view(explorer), await explorer.link()];
  expect(sent).toMatchObject({
    target: "cayman",
    columns: 1,
    selectedSource: "floor(a)",
  });

  const reader = await otherUser();
  await reader.visit(link);
  await expect.poll(() => view(reader)).toEqual(sent);
  await expect(reader.notice).toHaveCount(0);
  expect(decode(link)).toMatchObject({ program: { target: "cayman" }, diff_style: "side_by_side" });
});

test("a damaged link gives a message and keeps the user's text", async ({ explorer, page }) => {
  await explorer.open(TWO_JOBS);
  const link = await explorer.link();
  await explorer.type(OTHER);
  await page.goto(link.slice(0, -20));
  await expect(explorer.notice).toContainText("truncated");
  await expect(explorer.editor).toContainText("// edited");

  await page.goto("about:blank");
  await explorer.visit(`${explorer.site}#v7.AAAA`);
  await expect(explorer.notice).toContainText("newer Slotscope");
  await expect(explorer.editor).toContainText("// edited");
});

test("a link from another compiler says so, and opens at the nearest", async ({ explorer }) => {
  await explorer.open(TWO_JOBS);
  await expect(explorer.notice).toHaveCount(0);
  const start = TWO_JOBS.indexOf("floor(a)");
  const state = {
    ...decode(await explorer.link()),
    build: { version: "0.0.1", digest: "0" },
    pass: { name: "retired", run: 0, position: 2 },
    selection: { span: { stage: "fs", start, end: start + "floor(a)".length }, origin: 1 << 30 },
    lesson: "not yet invented",
  };
  await explorer.visit(explorer.site + fragment(state));
  await expect(explorer.notice).toContainText("Slotscope 0.0.1");
  await expect(explorer.notice).toContainText("retired no longer exists");
  await expect(explorer.notice).toContainText("selection no longer exists");
  await expect(explorer.page.locator("#pass-2")).toHaveAttribute("aria-selected", "true");
  expect(await explorer.selectedSource()).toBe("floor(a)");
});

test("text in a link stays text", async ({ explorer, page }) => {
  const markup = "<b id=injected>bold</b>";
  const sources = [{ stage: "fs", text: `#error ${markup}` }];
  await explorer.visit(
    explorer.site + fragment({ title: markup, program: { target: markup, sources } }),
  );
  await expect(explorer.notice).toContainText(markup);
  await expect(explorer.pane("problems")).toContainText("injected");
  await expect(page.locator("#injected")).toHaveCount(0);
});
