// Remakes the README's picture: `./x screenshot`.

import { join } from "node:path";
import { ROOT } from "./command.js";
import { expect, test } from "./explorer.js";

test.use({ viewport: { width: 1440, height: 860 }, deviceScaleFactor: 1.5 });

test("the README's screenshot", async ({ explorer, page }) => {
  await explorer.visit();
  await explorer.clickSource("pow");
  await expect(explorer.selected("schedule").first()).toBeVisible();
  await page.mouse.move(0, 0);
  await explorer.editor.blur();
  await expect(page.getByRole("status")).toHaveText("checked");
  await page.screenshot({ path: join(ROOT, "docs/screenshot.png") });
});
