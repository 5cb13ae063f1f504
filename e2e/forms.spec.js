// Inputs that depend on each other, and configurations that AWS rejects.
import {
  expandForms,
  expect,
  fillInput,
  getButton,
  getInput,
  getVerdict,
  importFiles,
  openPage,
  readScenarioToml,
  test,
  waitUntilIdle,
} from './page.js';

const RATE_LABEL = 'Rate: a number a second, 10/h, or points over time';
const ENTITY = '[entity.item]\nrows = 500\nfields.id = { kind = "uuid4" }\n';
const READ = '[[traffic]]\nop = "read"\nby = ["id"]\nrate = 5\n';

test('a new scenario derives the count from the insert rate until the user sets it', async ({ page }) => {
  await openPage(page, '#open/scenarios/blank');
  await expandForms(page);
  const count = getInput(page, 'Items in production');
  const rate = getInput(page, RATE_LABEL).first();
  // 30 days are 2,592,000 seconds.
  await expect(count).toHaveValue('2592000000');
  await rate.fill('10');
  await expect(count).toHaveValue('25920000');
  await page.reload();
  await expect(page.locator('.volume')).toContainText('The count follows the inserts');
  await expandForms(page);
  await fillInput(page, 'Time span of stored items', '1d');
  await expect(count).toHaveValue('864000');

  await count.fill('');
  await expect(count).toHaveValue('');
  await count.fill('8640000');
  await expect(page.locator('.volume')).toContainText('8,640,000 items over 1 day');
  await expect(rate).toHaveValue('10');
  for (const [name, input, expected] of [[/^Set the count/, count, '864000'], [/^Set the time span/, getInput(page, 'Time span of stored items'), '10d'], [/^Set the insert rate/, rate, '100']]) {
    await page.getByRole('button', { name }).click();
    await expect(input).toHaveValue(expected);
    await expect(page.locator('.volume')).toHaveCount(0);
    await getButton(page, 'Undo').click();
  }
});

test('an unset time span is derived from the insert rate', async ({ page }) => {
  const text = `${ENTITY}count = 8640000\nfields.created = { kind = "time" }\n[[traffic]]\nop = "insert"\nrate = 1\n[[design]]\npk = "{id}"`;
  await openPage(page);
  await importFiles(page, { name: 'span.toml', text });
  await expandForms(page);
  for (const [rate, expected] of [['10', '10d'], ['100', '1d']]) {
    await fillInput(page, RATE_LABEL, rate);
    await expect(getInput(page, 'Time span of stored items')).toHaveValue(expected);
  }
  await expect(page.locator('.volume')).toContainText('The time span follows');
});

test('a read has inputs for where and select', async ({ page }) => {
  await openPage(page);
  await expandForms(page);
  await fillInput(page, 'Only items where (attribute = value)', 'status = SHIPPED');
  await fillInput(page, 'Attributes that the caller needs', 'order_id, status');
  await expect(page.locator('.problem')).toHaveCount(0);
  expect(await readScenarioToml(page)).toMatch(/where = \{ status = "SHIPPED" \}\nselect = \["order_id", "status"\]/);
  await expandForms(page);
  await fillInput(page, 'Attributes that the caller needs', 'colour');
  await expect(page.locator('#traffic .problem')).toContainText('colour');
});

test('a definition that AWS rejects opens with the error at its field', async ({ page }) => {
  const KeySchema = [{ AttributeName: 'id', KeyType: 'HASH' }];
  const index = { IndexName: 'gsi', KeySchema, Projection: { ProjectionType: 'ALL' }, ProvisionedThroughput: { ReadCapacityUnits: 5, WriteCapacityUnits: 5 } };
  await openPage(page);
  await importFiles(page, { name: 'table.json', text: JSON.stringify({ TableName: 'pets', BillingMode: 'PAY_PER_REQUEST', KeySchema, GlobalSecondaryIndexes: [index] }) });
  await expect(page.locator('#design .problem')).toBeVisible();
});

const INVALID_CONFIGURATIONS = {
  'a provisioned index on an on-demand table': {
    design: 'pk = "{id}"\n[[design.index]]\nname = "gsi"\npk = "{id}"\ncapacity = { mode = "provisioned", read = 5, write = 5 }',
    fixConfiguration: (page) => page.getByLabel('Has its own capacity').uncheck(),
  },
  'a lifecycle rule out of Express': {
    design: 'key = "{id}"\nclass = "express"\ntransition = { after = "30d", class = "standard-ia" }',
    fixConfiguration: (page) => page.getByLabel('Lifecycle transition to').uncheck(),
  },
  'live reads of Deep Archive': {
    design: 'key = "{id}"\nclass = "deep-archive"',
    fixConfiguration: (page) => getInput(page, 'Storage class').selectOption('standard'),
  },
};

for (const [name, { design, fixConfiguration }] of Object.entries(INVALID_CONFIGURATIONS)) {
  test(`${name} opens with the error at its field, which can be edited`, async ({ page }) => {
    await openPage(page);
    await importFiles(page, { name: 'refused.toml', text: `${ENTITY}${READ}[[design]]\n${design}` });
    await expect(page.locator('.inputs .problem')).toBeVisible();
    await fixConfiguration(page);
    await waitUntilIdle(page);
    await expect(page.locator('.problem')).toHaveCount(0);
    await expect(getVerdict(page).locator('h2')).toBeVisible();
  });
}
