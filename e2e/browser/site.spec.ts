import { join } from "node:path";
import { SITE } from "./command.js";
import { expect, test } from "./explorer.js";

test("the site works from a sub-path, and no request leaves it", async ({
  explorer,
  context,
  page,
}) => {
  const home = `${explorer.site}tools/slotscope/`;
  const requests: string[] = [];
  context.on("request", (request) => requests.push(request.url()));
  await context.route(`${home}**`, (route) =>
    route.fulfill({
      path: join(SITE, route.request().url().slice(home.length) || "index.html"),
    }),
  );
  await explorer.visit(home);
  await explorer.openExample("Mandelbrot set");
  await expect(page.getByRole("status")).toHaveText("checked");
  expect(await explorer.link()).toContain(`${home}#v1.`);
  expect(requests).toContain(`${home}pkg/worker_bg.wasm`);
  expect(requests.filter((address) => !address.startsWith(home))).toEqual([]);
});

test("the page's content policy stops inline scripts", async ({ explorer, page, errors }) => {
  await explorer.visit();
  const policy = page.locator("meta[http-equiv=Content-Security-Policy]");
  await expect(policy).toHaveAttribute("content", /^default-src 'none'(?!.*('unsafe-|\*|https?:))/);
  await expect(page.addScriptTag({ content: "document.title = 'ran'" })).rejects.toThrow(
    /Content Security/,
  );
  await expect(page).toHaveTitle("Slotscope");
  errors.length = 0;
});

test("the server is on loopback, and serves nothing but the site", async ({ site, request }) => {
  expect(new URL(site).hostname).toBe("127.0.0.1");
  expect((await request.get(`${site}pkg/app_bg.wasm`)).headers()["content-type"]).toBe(
    "application/wasm",
  );
  for (const path of ["package.json", "..%2fpackage.json", "pkg/", "examples"]) {
    expect((await request.get(site + path)).status(), path).toBe(404);
  }
  expect((await request.post(site)).status()).toBe(405);
});

test("the theme follows the system until it is overruled", async ({ explorer, page }) => {
  const brightness = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)?.[0]));
  await page.emulateMedia({ colorScheme: "dark" });
  await explorer.visit();
  expect(await brightness()).toBeLessThan(64);
  await explorer.button("Switch between light and dark").click();
  await page.reload();
  await expect.poll(brightness).toBeGreaterThan(192);
});
