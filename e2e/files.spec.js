// File import: each format gives the same result in the page as in the CLI.
import { existsSync } from 'node:fs';
import {
  expect,
  fillInput,
  getButton,
  getInput,
  getMetric,
  getShareLink,
  getVerdict,
  importFiles,
  openInNewContext,
  openPage,
  readScenarioToml,
  runKeyheat,
  selectFiles,
  test,
  waitUntilIdle,
} from './page.js';

const SAMPLES = '../shared/samples';
const FILE_SETS = [
  ['workbench/AnOnlineShop_14.json'],
  ['iac/describe-table.json'],
  ['items/ProductCatalog.json'],
  ['s3/inventory/manifest.json', 's3/inventory/data_file.csv.gz'],
  ['s3/ls-recursive.txt'],
  ['s3/access-log-guide.log'],
  ['tabular/weblog.csv'],
  ['tabular/usgs-feed.parquet'],
];
const getRowCount = (page) => getMetric(page.locator('#spread'), 'Items');

for (const fileSet of FILE_SETS) {
  test(`opens ${fileSet[0]}`, async ({ page }) => {
    test.skip(!existsSync(SAMPLES), `${SAMPLES} does not exist`);
    const paths = fileSet.map((name) => `${SAMPLES}/${name}`);
    await openPage(page);
    await importFiles(page, ...paths);
    const [design] = JSON.parse(runKeyheat('run', ...paths, '--json')).designs;
    await expect(getVerdict(page)).toHaveClass(new RegExp(` ${design.verdict}$`));
    await expect(getRowCount(page)).toHaveText(design.stores[0].rows.toLocaleString('en'));
    await expect(page.locator('.preview')).toBeVisible();
  });
}

test('asks whether a Contributor Insights report counts reads or writes', async ({ page }) => {
  test.skip(!existsSync(SAMPLES), `${SAMPLES} does not exist`);
  const path = `${SAMPLES}/s3/contributor-insights-report.json`;
  await openPage(page);
  await selectFiles(page, path);
  await page.locator('dialog select').selectOption('writes');
  await getButton(page, 'Continue').click();
  await expect(page.locator('.preview')).toBeVisible();
  const [design] = JSON.parse(runKeyheat('run', path, '--answer', 'insights=writes', '--json')).designs;
  await expect(getVerdict(page)).toHaveClass(new RegExp(` ${design.verdict}$`));
  await expect(getMetric(page.locator('#spread'), 'Items')).toHaveText(design.stores[0].rows.toLocaleString('en'));
});

test('prompts for a table when a file defines several', async ({ page }) => {
  const formatTableResource = (name) => `resource "aws_dynamodb_table" "${name}" {
  name = "${name}"
  billing_mode = "PAY_PER_REQUEST"
  hash_key = "${name}_id"
  attribute {
    name = "${name}_id"
    type = "S"
  }
}\n`;
  await openPage(page);
  await selectFiles(page, { name: 'main.tf', text: formatTableResource('cart') + formatTableResource('invoice') });
  await page.locator('dialog select').selectOption('invoice');
  await getButton(page, 'Continue').click();
  await expect(getInput(page, 'Partition key')).toHaveValue('{invoice_id}');
  await expect(page.locator('.preview .guess').first()).toBeVisible();
});

test('imports pasted rows, and omits their values from the URL and share link by default', async ({ page, browser }) => {
  const lines = Array.from({ length: 60 }, (_, index) => `${index};${index % 3 ? 'secret-tenant' : `other-${index}`}`);
  await openPage(page);
  await getButton(page, 'Open').click();
  await page.locator('dialog textarea').fill(['id;tenant', ...lines].join('\n'));
  await getButton(page, 'Read what I pasted').click();
  await expect(getRowCount(page)).toHaveText('60');
  await fillInput(page, 'Partition key', 'tenant');
  await expect(page).toHaveURL(/#s1=/);
  for (const link of [page.url(), await getShareLink(page)]) expect(await readScenarioToml(await openInNewContext(browser, link))).not.toContain('secret');
  await getButton(page, 'Share link').click();
  await page.getByLabel('Include rows of my file').check();
  await expect(page.locator('dialog pre')).toContainText('secret-tenant');
});

test('an unparsable file shows an error and leaves the scenario unchanged', async ({ page }) => {
  await openPage(page);
  await selectFiles(page, { name: 'broken.json', text: '[{"id": 1}, {"id": ' });
  await expect(page.locator('.toast')).toContainText('broken.json');
  await waitUntilIdle(page);
  await expect(getInput(page, 'Partition key')).toHaveValue('{created | day}');
});

const DEFINITION = JSON.stringify({ TableName: 'pets', BillingMode: 'PAY_PER_REQUEST', KeySchema: [{ AttributeName: 'kind', KeyType: 'HASH' }] });

test('a definition and its rows merge when imported sequentially, and the rate is marked as estimated', async ({ page }) => {
  await openPage(page);
  await importFiles(page, { name: 'table.json', text: DEFINITION });
  await expect(getVerdict(page)).toContainText('skew are made up');
  await importFiles(page, { name: 'pets.csv', text: 'id,kind\n1,cat\n2,dog\n3,cat\n' });
  await expect(getInput(page, 'Partition key')).toHaveValue('{kind}');
  await expect(getRowCount(page)).toHaveText('3');
  await page.reload();
  await getButton(getVerdict(page), 'Set the real one').click();
  await page.locator('#traffic input:focus').fill('50');
  await waitUntilIdle(page);
  await expect(getVerdict(page)).not.toContainText('made-up rate');
});

test('with many entities, the form shows one and selects the entity that has an error, and a mistake turns to its own', async ({ page }) => {
  const names = ['a', 'b', 'c'];
  const entities = names.map((name) => `[entity.${name}]\nrows = 9\nfields.id = { kind = 'uuid4' }\n`).join('');
  await openPage(page);
  await importFiles(page, { name: 'many.toml', text: `${entities}[[design]]\npk = { a = 'A#{id}', b = 'B#{id}', c = 'C#{di}' }` });
  await expect(getInput(page, 'Partition key · c')).toHaveValue('C#{di}');
  await getButton(page, 'b').click();
  await expect(getInput(page, 'Partition key · b')).toHaveValue('B#{id}');
  await expect(getInput(page, 'Partition key · c')).toHaveCount(0);
});

test('the Share dialog warns when the link has a different verdict', async ({ page }) => {
  // Only these exact values concatenate to the same key, so a fitted profile has no collision.
  await openPage(page);
  await importFiles(page, { name: 'pairs.csv', text: 'left,right,count\nab,c,1\na,bc,2\n' });
  await fillInput(page, 'Partition key', '{left}{right}');
  await expect(getVerdict(page)).toHaveClass(/broken/);
  await getButton(page, 'Share link').click();
  await expect(page.locator('dialog .problem')).toContainText('Send the file with the scenario');
});

test('a damaged file and a crashed reader each show an error, and the page remains usable', async ({ page }) => {
  await openPage(page);
  await selectFiles(page, 'core/tests/files/damaged.parquet');
  await expect(page.locator('.toast .problem, .toast p')).toContainText('damaged.parquet: The file is corrupt or truncated');
  await page.evaluate(() => {
    const originalPostMessage = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (message) {
      // The worker throws on a request that has no bytes.
      originalPostMessage.call(this, message[0] === 'ReadFiles' ? ['ReadFiles'] : message);
    };
  });
  await selectFiles(page, { name: 'rows.csv', text: 'id,state\na,OPEN\nb,DONE\n' });
  await expect(page.locator('.toast .problem, .toast p')).toContainText('it is damaged, or too large');
  await fillInput(page, 'Shards', '30');
  await expect(getVerdict(page)).toHaveClass(/ ok/);
});
