// Run through `./x test browser`, which sets CHROMIUM, FIREFOX, SITE and SLOTSCOPE.

import { defineConfig } from "@playwright/test";

export const LAUNCH = {
  executablePath: process.env.CHROMIUM,
  args: [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
};

export default defineConfig({
  testDir: "browser",
  outputDir: "../test-results",
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    // A service worker would fetch the whole site again in every test. Tests that need one allow it.
    serviceWorkers: "block",
    launchOptions: LAUNCH,
  },
  projects: [
    { name: "browser", testMatch: "*.spec.ts" },
    { name: "installed", testMatch: "installed.ts" },
    { name: "screenshot", testMatch: "screenshot.ts" },
  ],
});
