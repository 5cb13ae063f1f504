// Sequential imports: a file merges into the open scenario or triggers a prompt, and drafts never share files.
import {
  expect,
  fillInput,
  getButton,
  getInput,
  getMetric,
  getShareLink,
  getVerdict,
  importFiles,
  listCachedFiles,
  listDrafts,
  openInNewContext,
  openPage,
  readScenarioToml,
  selectFiles,
  test,
  waitUntilIdle,
} from './page.js';

const DEFINITION = {
  name: 'table.json',
  text: JSON.stringify({
    TableName: 'pets',
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    GlobalSecondaryIndexes: [{ IndexName: 'by-kind', KeySchema: [{ AttributeName: 'kind', KeyType: 'HASH' }], Projection: { ProjectionType: 'ALL' } }],
  }),
};
const ORDERS_SCENARIO = { name: 'mine.toml', text: 'title = "mine"\n[entity.order]\nfile = "data/orders.csv"\n[[design]]\npk = "{id}"\n' };

/** One page of a scan. Every item has the same `kind`, so the index throttles. */
function createScan(name, firstId, itemCount) {
  const Items = Array.from({ length: itemCount }, (_, index) => ({ id: { S: `pet${firstId + index}` }, kind: { S: 'cat' } }));
  return { name, text: JSON.stringify({ Items }) };
}

const createOrders = (rowCount) => ({ name: 'orders.csv', text: `id,shop\n${Array.from({ length: rowCount }, (_, index) => `o${index},s${index % 2}\n`).join('')}` });
const getRowCount = (page) => getMetric(page.locator('#spread'), 'Items');

async function setInsertRate(page, rate) {
  await getButton(getVerdict(page), 'Set the real one').click();
  await page.locator('#traffic input:focus').fill(rate);
  await waitUntilIdle(page);
}

async function expectJoinedDefinition(page, rowCount) {
  await expect(page.locator('#design')).toContainText('by-kind');
  await expect(getVerdict(page)).toContainText(/Throttles.*by-kind/);
  await getButton(page.locator('#load .tabs'), 'table').click();
  await expect(getRowCount(page)).toHaveText(rowCount);
}

test('items and a second scan page merge into a definition after an edit and a reload', async ({ page }) => {
  await openPage(page);
  await importFiles(page, DEFINITION);
  await setInsertRate(page, '3000');
  await page.reload();
  await waitUntilIdle(page);
  await importFiles(page, createScan('page-1.json', 0, 300));
  await expectJoinedDefinition(page, '300');

  await page.reload();
  await waitUntilIdle(page);
  await selectFiles(page, createScan('page-2.json', 300, 250));
  await getButton(page, 'Add to this scenario').click();
  await expect(page.locator('.preview')).toContainText('page-2.json now make one scenario');
  await expectJoinedDefinition(page, '550');
  expect(await readScenarioToml(page)).toMatch(/rate = 3000\n/);
  expect(await listDrafts(page)).toHaveLength(1);
  await expect.poll(() => listCachedFiles(page)).toHaveLength(3);
});

test('a definition merges with previously imported items, and preserves the edited key', async ({ page }) => {
  await openPage(page);
  await importFiles(page, createScan('scan.json', 0, 300));
  await fillInput(page, 'Partition key', '{kind}#{id}');
  await importFiles(page, DEFINITION);
  await page.locator('.design-bar .pill').filter({ hasText: 'current' }).first().click();
  await expect(page.locator('#design')).toContainText('by-kind');
  expect(await readScenarioToml(page)).toContain('pk = "{kind}#{id}"');
  await expect(page.locator('.toast')).toHaveCount(0);
});

test('items merge into a definition that was opened from a link', async ({ page, browser }) => {
  await openPage(page);
  await importFiles(page, DEFINITION);
  await setInsertRate(page, '3000');
  const recipient = await openInNewContext(browser, await getShareLink(page));
  await importFiles(recipient, createScan('scan.json', 0, 300));
  await expectJoinedDefinition(recipient, '300');
  expect(await readScenarioToml(recipient)).toMatch(/rate = 3000\n/);
});

test('an edit that does not apply to the items is reported, and the earlier draft is kept', async ({ page }) => {
  await openPage(page);
  await importFiles(page, DEFINITION);
  await page.getByText(/^Attributes and size of/).click();
  await getButton(page, '+ Add an attribute').click();
  await fillInput(page, 'Sort key', '{field}');
  await importFiles(page, createScan('scan.json', 0, 300));
  await expect(page.locator('.toast')).toContainText('design.0.sk');
  expect((await listDrafts(page)).map(({ text }) => text.includes('sk = "{field}"')).sort()).toEqual([false, true]);
});

test('rows without the key attribute trigger a prompt, and cancelling leaves the scenario unchanged', async ({ page }) => {
  await openPage(page);
  await importFiles(page, DEFINITION);
  const before = await readScenarioToml(page);
  const unrelated = { name: 'shops.csv', text: createOrders(300).text.replace('id,', 'number,') };
  await selectFiles(page, unrelated);
  await expect(page.locator('dialog .problem')).toContainText('shops.csv');
  await page.keyboard.press('Escape');
  expect(await readScenarioToml(page)).toBe(before);
  await selectFiles(page, unrelated);
  await getButton(page, 'Open as a new scenario').click();
  await expect(page.locator('.preview')).toContainText('"pets" is still saved');
});

test('two drafts keep separate files with the same name', async ({ page }) => {
  await openPage(page);
  await importFiles(page, createOrders(3));
  await selectFiles(page, createOrders(5));
  await expect(getButton(page, 'Replace the file')).toBeVisible();
  await page.keyboard.press('Escape');
  await fillInput(page, 'Partition key', '{id}#{shop}');
  await expect(getRowCount(page)).toHaveText('3');

  await selectFiles(page, createOrders(5));
  await getButton(page, 'Open as a new scenario').click();
  await expect(getRowCount(page)).toHaveText('5');
  await page.goBack();
  await expect(getRowCount(page)).toHaveText('3');
  await page.goForward();
  await page.reload();
  await expect(getRowCount(page)).toHaveText('5');

  await selectFiles(page, createOrders(7));
  await getButton(page, 'Replace the file').click();
  await expect(getRowCount(page)).toHaveText('7');
});

test('a scenario file prompts for its data file, and loads it', async ({ page }) => {
  await openPage(page);
  await importFiles(page, createOrders(3));
  await importFiles(page, { ...ORDERS_SCENARIO, text: ORDERS_SCENARIO.text.replace('data/', '') });
  await expect(getVerdict(page)).toContainText('orders.csv, which has not been opened');
  await importFiles(page, ORDERS_SCENARIO);
  await selectFiles(page, createOrders(5));
  await expect(getRowCount(page)).toHaveText('5');
  // The file is cached after the result is drawn.
  await expect.poll(() => listCachedFiles(page)).toContain(createOrders(5).text);
  await expect.poll(async () => (await listCachedFiles(page)).filter((text) => text.includes('data/orders.csv'))).not.toEqual([]);
  await page.reload();
  await expect(getRowCount(page)).toHaveText('5');
  await expect(page.locator('.top')).toContainText('mine');
});

test('deleting a draft removes its cached files, including merged ones, and terminates the worker', async ({ page }) => {
  await openPage(page);
  await importFiles(page, createScan('scan.json', 0, 300));
  await importFiles(page, DEFINITION);
  await expect.poll(() => listCachedFiles(page)).toHaveLength(2);
  const [worker] = page.workers();
  await getButton(page, 'Open').click();
  await getButton(page, 'Delete pets').click();
  await getButton(page, 'Delete permanently').click();
  await expect.poll(() => listCachedFiles(page)).toEqual([]);
  await expect.poll(() => page.workers().includes(worker)).toBe(false);
  await page.keyboard.press('Escape');
  await expect(page.locator('.top')).toContainText('Orders by day');
  expect(await listDrafts(page)).toEqual([]);
});

test('deleting a draft in one tab closes it in another', async ({ page, context }) => {
  await openPage(page);
  await importFiles(page, createOrders(3));
  const otherTab = await context.newPage();
  await openPage(otherTab);
  await getButton(otherTab, 'Open').click();
  await getButton(otherTab, 'Delete orders.csv').click();
  await getButton(otherTab, 'Delete permanently').click();
  await expect(page.locator('.top')).toContainText('Orders by day');
  expect(await listDrafts(page)).toEqual([]);
});

test('an unused file is reported', async ({ page }) => {
  await openPage(page);
  await importFiles(page, DEFINITION, { name: 'objects.txt', text: '2026-01-01 10:00:00       1024 logs/a.gz\n2026-01-01 10:00:01       2048 logs/b.gz\n' });
  await expect(page.locator('.toast')).toContainText('does not use objects.txt');
});

test('a cached file that no draft uses is removed on the next visit', async ({ page }) => {
  await openPage(page);
  await importFiles(page, createOrders(3));
  await page.evaluate(async () => (await caches.open('keyheat-files')).put('files/abc/0', new Response('orphan')));
  await page.reload();
  await expect.poll(() => listCachedFiles(page)).toEqual([createOrders(3).text]);
});

test('source code is not read as data', async ({ page }) => {
  await openPage(page);
  await selectFiles(page, { name: 'stack.ts', text: "import { Table } from 'aws-cdk-lib';\nconst table = new Table(this, 'pets', {\n  partitionKey: { name: 'id' },\n});\n" });
  await expect(page.locator('.toast')).toContainText('stack.ts');
  await expect(getInput(page, 'Partition key')).toHaveValue('{created | day}');
});
