// Tests which files the page downloads, and in which order.
import { readdirSync } from 'node:fs';
import { SITE_DIRECTORY, expect, fillInput, getButton, getInput, getVerdict, importFiles, openPage, test } from './page.js';

const SECONDARY_MODULE = /_secondary\.wasm$/;
const TOOLS_FILES = /keyheat-tools/;

test.describe('the split module', () => {
  test.skip(!readdirSync(SITE_DIRECTORY).some((name) => SECONDARY_MODULE.test(name)), 'The site was built without wasm-split.');

  test('the first verdict needs neither the secondary module nor the tools', async ({ page, context }) => {
    for (const files of [SECONDARY_MODULE, TOOLS_FILES]) await context.route(files, () => {});
    await page.goto('');
    await expect(getVerdict(page).locator('h2')).toBeVisible();
    await expect(page.locator('#load svg')).toBeVisible();
  });

  test('an edit before the secondary module arrives gets the same result as one after', async ({ page, context, browser, site }) => {
    const editKey = async (targetPage) => {
      await openPage(targetPage, site);
      await fillInput(targetPage, 'Partition key', '{uuid() | md5}');
      await getButton(targetPage, 'TOML').click();
      return getVerdict(targetPage).locator('.figures').innerText();
    };
    await context.route(SECONDARY_MODULE, (route) => (route.request().resourceType() === 'fetch' ? route.abort() : route.continue()));
    await context.route(TOOLS_FILES, (route) => route.abort());
    expect(await editKey(page)).toBe(await editKey(await browser.newPage()));
  });
});

test('a time zone is resolved by the tools module, and is not called unknown without it', async ({ page, context }) => {
  await context.route(TOOLS_FILES, (route) => route.abort());
  await openPage(page);
  await importFiles(page, { name: 'events.csv', text: 'id,at\na,2026-01-26T23:45:10Z\nb,2026-01-26T23:46:10Z\n' });
  await getInput(page, 'Partition key').fill("{at | day('Asia/Seoul')}");
  await expect(getVerdict(page)).toContainText('network');
  await context.unroute(TOOLS_FILES);
  await getInput(page, 'Partition key').fill("D#{at | day('Asia/Seoul')}");
  await expect(page.locator('main')).toContainText('D#2026-01-27');
});

test.describe('in Korean', () => {
  test.use({ locale: 'ko-KR' });

  test('a CSV file gets Korean comments without the tools module', async ({ page, context }) => {
    await context.route(TOOLS_FILES, (route) => route.abort());
    await openPage(page);
    await importFiles(page, { name: 'events.csv', text: 'id,state\na,OPEN\nb,DONE\n' });
    await getButton(page, 'TOML').click();
    await expect(page.locator('textarea').first()).toHaveValue(/# .*[가-힣]/);
  });
});
