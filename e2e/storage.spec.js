// Unparsable `localStorage` records, write failures, and backup and restore.
import { readFileSync } from 'node:fs';
import {
  downloadFile,
  expect,
  fillInput,
  getButton,
  getInput,
  getMetric,
  importFiles,
  listCachedFiles,
  listDrafts,
  openInNewContext,
  openPage,
  test,
} from './page.js';

const UNREADABLE_RECORDS = {
  'keyheat.scenario.truncated': '{"format":1,"text":"title = \\"half',
  'keyheat.scenario.newer': '{"format":2,"text":"","design":0,"saved_ms":1,"files":[]}',
  'keyheat.study': '{"format":1,"lessons":"hashing"}',
  'keyheat.test': '[',
  'keyheat.challenge.status-key': '{"hints":"two"}',
};
const FORMAT_1 = JSON.parse(readFileSync('e2e/stored/format-1.json', 'utf8')).storage;
const CSV = { name: '주문.csv', text: 'id,shop\n1,가\n2,나\n3,가\n' };

const readStorage = (page) => page.evaluate(() => ({ ...localStorage }));

async function seedStorage(page, records) {
  await openPage(page, '#study/claims');
  await page.evaluate((entries) => Object.assign(localStorage, entries), records);
  await page.reload();
}

async function startExam(page) {
  await openPage(page, '#study/test');
  await page.getByRole('button', { name: /^10 questions/ }).click();
}

async function restoreBackup(page, buffer) {
  await page.getByLabel('Restore a backup').setInputFiles({ name: 'copy', mimeType: '', buffer });
}

test('unparsable records are preserved, never overwritten, and offered as downloads', async ({ page }) => {
  await seedStorage(page, UNREADABLE_RECORDS);
  await expect(page.locator('.banner')).toContainText('5 saved records');
  await openPage(page, '#study/challenge/status-key');
  await fillInput(page, 'Partition key', '{order_id}');
  await getButton(page, 'Submit').click();
  await expect(page.locator('.passed')).toBeVisible();
  await startExam(page);
  await page.reload();
  await expect(page.getByRole('timer')).toBeVisible();
  await openPage(page, '#study');
  await expect(page.getByRole('img', { name: 'Done' })).toHaveCount(1);
  expect(await readStorage(page)).toMatchObject(UNREADABLE_RECORDS);

  await getButton(page, 'Show and download').click();
  for (const [key, value] of Object.entries(UNREADABLE_RECORDS)) {
    expect(String(await downloadFile(page, getButton(page.locator('dialog'), `Download ${key}.json`)))).toBe(value);
  }
});

test('a draft that is corrupted while it is open is saved under another key', async ({ page }) => {
  await openPage(page);
  await fillInput(page, 'Partition key', '{customer_id}');
  const [key] = Object.keys(await readStorage(page));
  await page.evaluate((name) => (localStorage[name] = '{'), key);
  await fillInput(page, 'Partition key', '{order_id}');
  const { [key]: corrupted, ...otherRecords } = await readStorage(page);
  expect(corrupted).toBe('{');
  expect(Object.values(otherRecords).join()).toContain('pk = \\"{order_id}\\"');
});

test('a failed write of an exam shows an error, and the backup includes the exam', async ({ page }) => {
  await page.addInitScript(() => (Storage.prototype.setItem = () => { throw new DOMException('full', 'QuotaExceededError'); }));
  await startExam(page);
  await expect(page.locator('.toast')).toContainText('storage is full');
  await openPage(page, '#study');
  expect(String(await downloadFile(page, getButton(page, 'Download a backup')))).toContain('keyheat.test');
});

test('persistent storage is requested once, on the first save', async ({ page }) => {
  await page.addInitScript(() => {
    window.persistCalls = 0;
    navigator.storage.persist = async () => ++window.persistCalls > 0;
  });
  await openPage(page);
  expect(await page.evaluate(() => window.persistCalls)).toBe(0);
  await fillInput(page, 'Partition key', '{customer_id}');
  await fillInput(page, 'Partition key', '{order_id}');
  expect(await page.evaluate(() => window.persistCalls)).toBe(1);
});

test('a backup includes every record, and restoring it merges with existing records', async ({ page, browser, site }) => {
  await seedStorage(page, { ...FORMAT_1, 'keyheat.scenario.truncated': '{' });
  await openPage(page, '#workbench');
  await importFiles(page, CSV);
  await getButton(page, 'Open').click();
  const backup = await downloadFile(page, getButton(page, 'Download a backup'));

  const otherPage = await openInNewContext(browser, site);
  const [draftKey, draft] = Object.entries(FORMAT_1).find(([key]) => key.startsWith('keyheat.scenario.'));
  const existingRecords = {
    [draftKey]: draft.replace('SAVED#', 'OTHER#'),
    'keyheat.test': JSON.stringify({ ...JSON.parse(FORMAT_1['keyheat.test']), seed: 1 }),
  };
  await seedStorage(otherPage, { ...existingRecords, 'keyheat.study': '{"format":1,"lessons":["own"],"challenges":[],"questions":{}}' });
  await openPage(otherPage, '#workbench');
  await getButton(otherPage, 'Open').click();
  await restoreBackup(otherPage, backup.subarray(0, -1));
  await expect(otherPage.locator('dialog .toast')).toContainText('not a complete keyheat backup');
  await restoreBackup(otherPage, backup);
  await expect(otherPage.locator('dialog .toast')).toContainText('added 2 scenarios');

  const restored = await readStorage(otherPage);
  expect(restored).toMatchObject({ ...existingRecords, 'keyheat.scenario.truncated': '{' });
  expect(Object.values(restored)).toEqual(expect.arrayContaining([draft, FORMAT_1['keyheat.test'], FORMAT_1['keyheat.challenge.status-key']]));
  expect(JSON.parse(restored['keyheat.study']).lessons).toEqual(['hashing', 'own']);
  expect(await listCachedFiles(otherPage)).toEqual([CSV.text]);

  await restoreBackup(otherPage, backup);
  await expect(otherPage.locator('dialog .toast')).toContainText('added 0 scenarios');
  expect(await readStorage(otherPage)).toEqual(restored);

  await getButton(otherPage, 'Use this one').click();
  expect((await readStorage(otherPage))['keyheat.test']).toBe(FORMAT_1['keyheat.test']);
  expect(Object.values(await readStorage(otherPage))).toContain(existingRecords['keyheat.test']);
  expect(await listDrafts(otherPage)).toHaveLength(3);
  await getButton(otherPage, CSV.name).click();
  await expect(getMetric(otherPage.locator('#spread'), 'Items')).toHaveText('3');
  await expect(getInput(otherPage, 'Partition key')).toHaveValue('{shop}');
});
