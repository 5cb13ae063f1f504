// Playwright fixtures that serve the built site under a sub-path, and functions that drive its UI.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test as base, expect } from '@playwright/test';
import { skipUnsupportedCommand } from './firefox.js';
import { startServer } from './serve.js';

export { expect };
export const PHONE_VIEWPORT = { width: 390, height: 844 };
export const SITE_DIRECTORY = process.env.KEYHEAT_DIST ?? 'dist';

export const test = base.extend({
  browser: [
    async ({ browser, channel }, use) => {
      if (channel === 'moz-firefox') skipUnsupportedCommand(browser);
      await use(browser);
    },
    { scope: 'worker' },
  ],
  site: [
    async ({}, use) => {
      const server = await startServer({ '/tools/keyheat/': SITE_DIRECTORY });
      await use(`${server.origin}/tools/keyheat/`);
      server.close();
    },
    { scope: 'worker' },
  ],
  baseURL: ({ site }, use) => use(site),
  // Any test fails on a script error, a Content Security Policy violation, or a cross-origin or non-GET request.
  pageErrors: ({}, use) => use([]),
  context: async ({ context, site, pageErrors }, use) => {
    context.on('weberror', (webError) => pageErrors.push(webError.error().message));
    context.on('console', (message) => message.text().includes('Content Security Policy') && pageErrors.push(message.text()));
    context.on('request', (request) => {
      const url = request.url();
      if (!url.startsWith('blob:') && (!url.startsWith(new URL(site).origin) || request.method() !== 'GET')) pageErrors.push(url);
    });
    await use(context);
    expect(pageErrors).toEqual([]);
  },
});

export const runKeyheat = (...args) => execFileSync(process.env.KEYHEAT, ['--lang', 'en', ...args], { encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 });
export const readPublicJson = (name) => JSON.parse(readFileSync(`public/${name}.json`, 'utf8'));
export const getButton = (container, name) => container.getByRole('button', { name, exact: true });
export const getInput = (page, label) => page.getByLabel(label, { exact: true });
export const getVerdict = (page) => page.locator('#verdict');

export const getTab = (page, name) => page.getByRole('tab', { name });

/** Selects the result tab whose label starts with `name`. */
export const openTab = (page, name) => getTab(page, name).click();

export async function waitUntilIdle(page) {
  await expect(page.locator('main h1')).toBeAttached();
  await expect(page.locator('[aria-busy=true], .toast progress')).toHaveCount(0, { timeout: 120_000 });
}

export async function openPage(page, url = '') {
  await page.goto(url);
  if (url.startsWith('#open/')) await expect(page).toHaveURL(/#s1=/);
  await waitUntilIdle(page);
}

export async function fillInput(page, label, text) {
  await getInput(page, label).fill(text);
  await waitUntilIdle(page);
}

/** Each of `files` is a path or `{ name, text }`. */
export async function selectFiles(page, ...files) {
  const toPayload = (file) => (file.name ? { name: file.name, mimeType: '', buffer: Buffer.from(file.text) } : file);
  await page.locator('#data input[type=file]').setInputFiles(files.map(toPayload));
}

export async function importFiles(page, ...files) {
  const previousVerdict = await page.locator('#verdict').elementHandle();
  await selectFiles(page, ...files);
  await expect.poll(() => previousVerdict.evaluate((card) => card.isConnected), { timeout: 120_000 }).toBe(false);
  await waitUntilIdle(page);
}

export const getMetric = (card, name) => card.locator('.figures > div').filter({ has: card.page().getByText(name, { exact: true }) }).locator('dd');

export async function readScenarioToml(page) {
  await getButton(page, 'TOML').click();
  const text = await getInput(page, 'The scenario as TOML').inputValue();
  await getButton(page, 'Forms').click();
  return text;
}

/** Expands every collapsed `details` element in the input forms. */
export function expandForms(page) {
  return page.evaluate(async () => {
    for (let closed; (closed = document.querySelector('.inputs details:not([open]) > summary')); ) {
      closed.click();
      await new Promise((resolve) => setTimeout(resolve));
    }
  });
}

export async function getShareLink(page) {
  await getButton(page, 'Share link').click();
  const link = await getInput(page, 'Link').inputValue();
  await page.keyboard.press('Escape');
  return link;
}

export async function downloadFile(page, control) {
  const [download] = await Promise.all([page.waitForEvent('download'), control.click()]);
  return readFileSync(await download.path());
}

/** Returns the parsed drafts in `localStorage`, skipping truncated records. */
export async function listDrafts(page) {
  const entries = await page.evaluate(() => Object.entries(localStorage));
  return entries.filter(([key, json]) => key.startsWith('keyheat.scenario.') && json.endsWith('}')).map(([, json]) => JSON.parse(json));
}

/** Returns the text of each data file in Cache Storage. */
export function listCachedFiles(page) {
  return page.evaluate(async () => Promise.all((await (await caches.open('keyheat-files')).matchAll()).map((response) => response.text())));
}

/** Opens `link` in a new browser context, which shares no storage with the test's page. */
export async function openInNewContext(browser, link) {
  const page = await (await browser.newContext()).newPage();
  await openPage(page, link);
  return page;
}
