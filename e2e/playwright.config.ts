// Run through `./x test browser`, which builds the site and sets CHROMIUM, FIREFOX and SLOTSCOPE.

import { defineConfig } from "@playwright/test";

export default defineConfig({
  outputDir: "../test-results",
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  workers: 2,
  // Two cores run two browsers and their compilers. A test that needed its retry is listed as flaky.
  retries: 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    // Each test would fetch the whole site once more. offline.spec.ts allows it.
    serviceWorkers: "block",
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: [
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
  projects: [
    { name: "browser", testMatch: "*.spec.ts" },
    { name: "installed", testMatch: "installed.ts" },
    { name: "screenshot", testMatch: "screenshot.ts" },
  ],
});
