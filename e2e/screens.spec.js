// Checks every screen for accessibility violations and horizontal overflow, in both themes and languages.
import AxeBuilder from '@axe-core/playwright';
import { PHONE_VIEWPORT, expandForms, expect, importFiles, openPage, selectFiles, test, waitUntilIdle } from './page.js';

const SCREENS = ['', '#compare', '#present', '#embed', '#open/scenarios/athena-too-many', '#gallery', '#study', '#study/why/hot-key',
  '#study/challenge/status-key', '#study/question/keys-1', '#study/test', '#study/drill/units', '#study/claims', '#s1=damaged', '#s1=damaged&v=embed'];
const SETTINGS = {
  'desktop, light, English': {},
  'phone, dark, Korean': { viewport: PHONE_VIEWPORT, colorScheme: 'dark', locale: 'ko-KR' },
};

async function findViolations(page, selector = 'html') {
  const { violations } = await new AxeBuilder({ page }).include(selector).analyze();
  const messages = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 160)}`);
  if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) messages.push('scrollWidth exceeds innerWidth');
  return [...messages, ...((await page.locator('body').innerText()).match(/\{\s*\$\w+\s*\}|NaN|undefined/g) ?? [])];
}

for (const [name, settings] of Object.entries(SETTINGS)) {
  test.describe(name, () => {
    test.use(settings);

    test('pages have no accessibility or layout violations', async ({ page }) => {
      for (const screen of SCREENS) {
        await openPage(page, screen);
        await expect(page.locator('.working')).toHaveCount(0, { timeout: 120_000 });
        expect.soft(await findViolations(page), screen).toEqual([]);
      }
    });

    test('result tabs have no accessibility or layout violations', async ({ page }) => {
      await openPage(page, '#open/scenarios/single-table');
      for (const tab of await page.getByRole('tab').all()) {
        await tab.click();
        await expect(page.locator('.working')).toHaveCount(0, { timeout: 120_000 });
        expect.soft(await findViolations(page, '.result-pane'), await tab.innerText()).toEqual([]);
      }
    });

    test('dialogs and forms have no accessibility or layout violations', async ({ page }) => {
      await page.addInitScript(() => (localStorage['keyheat.study'] = '{'));
      await openPage(page);
      for (const index of [2, 3, 4]) {
        await page.locator('.actions button').nth(index).click();
        await expect(page.locator('dialog')).toBeVisible();
        expect(await findViolations(page)).toEqual([]);
        await page.keyboard.press('Escape');
      }
      await expandForms(page);
      expect(await findViolations(page)).toEqual([]);
      const file = { name: 'pets.csv', text: 'id,kind\n1,cat\n2,dog\n3,cat\n' };
      await importFiles(page, file);
      await selectFiles(page, file);
      await expect(page.locator('dialog .destination')).toHaveCount(3);
      expect(await findViolations(page)).toEqual([]);
    });
  });
}

test('markup in a title, note, field name or key is escaped', async ({ page }) => {
  const markup = '<img src=x id=planted></text><a id=planted>';
  const text = `format = 1
title = '${markup}'
notes = '${markup}'
[entity.row]
count = 1000
fields.'${markup}' = { kind = 'choice', weights = { '${markup}' = 1 } }
[[traffic]]
name = '${markup}'
op = 'insert'
rate = 5000
[[design]]
name = '${markup}'
pk = '<b id=planted>{\`${markup}\`}'
[[design]]
name = 'bucket'
key = '<b id=planted>/{\`${markup}\`}/{uuid}'`;
  await openPage(page);
  await importFiles(page, { name: 'markup.toml', text });
  await expect(page.locator('#load .drawing')).toContainText('<b id=');
  for (const screen of ['#workbench', '#compare', '#present']) {
    await page.goto(screen);
    await waitUntilIdle(page);
    await expect(page.locator('.working')).toHaveCount(0);
    await expect(page.locator('main')).toContainText(markup);
    await expect(page.locator('#planted')).toHaveCount(0);
  }
});
