import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'e2e',
  outputDir: 'target/e2e',
  reporter: 'list',
  fullyParallel: true,
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 20_000 },
  use: {
    actionTimeout: 20_000,
    locale: 'en-US',
    viewport: { width: 1440, height: 900 },
    serviceWorkers: 'block',
  },
  projects: [
    { name: 'chromium', use: { launchOptions: { executablePath: process.env.CHROMIUM, args: ['--disable-background-networking'] } } },
    {
      name: 'firefox',
      grep: /@firefox/,
      // An installed Firefox is driven through WebDriver BiDi. Without one, Playwright uses its own build.
      use: { browserName: 'firefox', channel: process.env.FIREFOX && 'moz-firefox', launchOptions: { executablePath: process.env.FIREFOX } },
    },
  ],
});
