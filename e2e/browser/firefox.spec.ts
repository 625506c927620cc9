// Playwright cannot drive a stock Firefox, so this test uses Puppeteer.

import { launch } from "puppeteer-core";
import { fragment, program } from "./address.js";
import { expect, test } from "./explorer.js";
import { LOOP } from "./shaders.js";

test("Firefox opens a link, compiles an edit, checks it and draws every mode", async ({ site }) => {
  test.slow();
  const browser = await launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX,
    defaultViewport: { width: 1280, height: 720 },
    extraPrefsFirefox: {
      "network.dns.disabled": true,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
    },
  });
  try {
    const [page, errors] = [await browser.newPage(), [] as string[]];
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    const shows = (selector: string, text: string) =>
      expect
        .poll(() => page.$$eval(selector, (all) => all.map((it) => it.textContent).join()), {
          timeout: 90_000,
        })
        .toContain(text);

    await page.goto(site + fragment({ program: program(LOOP) }));
    await shows("[data-pane=schedule] .cell", "floor");
    await page.click("[data-pane=schedule] .sheet .cell:not(.constant)");
    await shows("[data-pane=reasons] h3", "Word 0");

    await page.keyboard.press("e");
    await page.keyboard.press("End");
    await page.keyboard.type("\n#define floor ceil");
    await shows("[data-pane=schedule] .cell", "ceil");
    await shows("header .status", "checked");

    for (const [index, mode] of ["Tune", "Compare", "Debug", "Learn"].entries()) {
      await page.click(`.modes button:nth-child(${index + 2})`);
      await shows(".modes [aria-pressed=true]", mode);
      await page.waitForSelector("main[aria-busy=false] .pane");
    }
    const isKept = () => page.evaluate(() => navigator.serviceWorker.controller !== null);
    await expect.poll(isKept, { timeout: 90_000 }).toBe(true);
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
