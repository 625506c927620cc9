import { AxeBuilder } from "@axe-core/playwright";
import { slotscope } from "./command.js";
import { faultyLog, logOf, PLAIN_FRAGMENT as PLAIN } from "./driver-logs.js";
import { expect, type Explorer, OUTPUT_PANES, test } from "./explorer.js";

const SLOW = { timeout: 60_000 };

async function paste(explorer: Explorer, text: string): Promise<void> {
  await explorer.paste(text);
  await expect(explorer.page.locator("header .author")).toBeVisible(SLOW);
  await explorer.settled();
}

async function wrongWord(explorer: Explorer) {
  await expect(explorer.pane("check").locator(".culprit")).toBeVisible(SLOW);
  await explorer.settled();
  await expect(explorer.selected("schedule")).toHaveCount(1);
  return {
    culprit: await explorer.pane("check").locator(".culprit").textContent(),
    results: await explorer.pane("check").locator(".results").textContent(),
    slot: await explorer.selected("schedule").getAttribute("data-title"),
    text: await explorer.selected("schedule").textContent(),
  };
}

test("a pasted log shows its wrong word, and so does the link to it", async ({
  explorer,
  page,
  otherUser,
}) => {
  const log = logOf("attribute vec4 p;\nvoid main() { gl_Position = p; }", "mali400", "vs");
  const faulty = faultyLog("pp-lost-clamp.frag");
  await explorer.visit();
  await explorer.setTarget("cayman");
  await paste(explorer, `Skip to content\n${log}${faulty}Sign in`.replaceAll("\n", "\r\n"));
  await expect(page.getByLabel("Target")).toHaveValue("mali400");
  await expect(page.locator("header .status")).toContainText("mismatch", SLOW);

  await explorer.button("Debug").click();
  const sent = await wrongWord(explorer);
  expect(sent.text).toContain("mul");
  expect(sent.culprit).toContain("but the NIR has");

  const link = await explorer.link();
  const held = slotscope(["link", "--decode", link]).toString();
  expect(held).toContain("ppir codegen");
  expect(held).not.toMatch(/Skip to content|shader: MESA_SHADER_VERTEX/);

  const other = await otherUser();
  await other.visit(link);
  expect(await wrongWord(other)).toEqual(sent);
  await expect(other.notice).toHaveCount(0);
});

test("a log fills the panes, which say whose code it is and light one another", async ({
  explorer,
  page,
}) => {
  await explorer.visit();
  await paste(explorer, logOf(PLAIN, "mali400", "fs"));
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await explorer.pane("schedule").getByText("sqrt").first().click();
  for (const pane of OUTPUT_PANES) {
    await expect(explorer.pane(pane).locator(".author")).toHaveText("Slotscope's logged code");
    await expect(explorer.selected(pane).first()).toBeAttached();
  }

  await explorer.button("Compare with Slotscope").click();
  await expect(page.locator(".sides")).toContainText(/Slotscope's code.*logged code/s, SLOW);
});

test("a dropped log offers its variants, and the last is shown", async ({ explorer, page }) => {
  const variants = [PLAIN, "void main() { gl_FragColor = vec4(1.0); }"];
  const text = variants.map((source) => logOf(source, "evergreen", "fs")).join("");
  await explorer.visit();
  const dataTransfer = await page.evaluateHandle((contents) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([contents], "r600.log"));
    return transfer;
  }, text);
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await expect(page.getByLabel("Target")).toHaveValue("evergreen", SLOW);
  await expect(page.locator(".figures")).toContainText("0 groups");
  const picker = page.getByLabel("Shader of the log");
  await picker.selectOption("1");
  await expect(explorer.pane("schedule")).toContainText("SQRT");
});

test("bare words load for the processor that they are for", async ({ explorer }) => {
  const source = "attribute vec4 p;\nvoid main() { gl_Position = p; }";
  await explorer.visit();
  await explorer.setTarget("mali400");
  const words = ["compile", "-", "-t", "mali400", "-s", "vs", "--emit", "hex"];
  await paste(explorer, slotscope(words, source).toString());
  await expect(explorer.pane("schedule")).toContainText("complex1");
  await expect(explorer.pane("schedule").locator(".author")).toHaveText("Pasted code");
});
