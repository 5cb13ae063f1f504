// Edits that have effects beyond the control that makes them.
import { expandForms, expect, fillInput, getButton, getInput, getVerdict, importFiles, openPage, readScenarioToml, test, waitUntilIdle } from './page.js';

const SHOP = `[entity.order]
rows = 500
fields.id = { kind = "uuid4" }
fields.status = { kind = "choice", weights = { OPEN = 1, DONE = 9 } }
[entity.user]
rows = 500
fields.id = { kind = "uuid4" }
[[traffic]]
name = "get"
op = "read"
entity = "user"
by = ["id"]
rate = 5
[[traffic]]
name = "get order"
op = "read"
entity = "order"
by = ["id"]
rate = 5
[[design]]
name = "shop"
pk = "{id}"
cache = { get = 0.5 }
[[design.index]]
name = "open"
pk = { order = "{status}#{id}" }
when = { status = "OPEN" }
project = ["status"]
`;

const getFieldForm = (page, name) => page.locator(`details:has(> summary code:text-is("${name}"))`);
const selectDesign = async (page, name) => {
  await page.locator('.design-bar').getByRole('button', { name }).click();
  await waitUntilIdle(page);
};

async function openShop(page) {
  await openPage(page);
  await importFiles(page, { name: 'shop.toml', text: SHOP });
  await expandForms(page);
}

/** Replaces the text of `input` with key presses. In Firefox, `fill` causes no `change` event on blur. */
async function typeText(input, text) {
  await input.selectText();
  await input.pressSequentially(text);
}

test('a rename follows every reference while another input has an error, and Tab moves to the next input', { tag: '@firefox' }, async ({ page }) => {
  await openShop(page);
  await getInput(page, 'Items in production').first().fill('many');
  await typeText(getInput(getFieldForm(page, 'status'), 'Name'), 'state');
  await page.keyboard.press('Tab');
  await expect(getInput(getFieldForm(page, 'state'), 'Kind')).toBeFocused();
  await typeText(getInput(page.locator('#data'), 'Name').first(), 'purchase');
  await page.keyboard.press('Tab');
  await page.keyboard.type('700');
  await expect(getInput(page, 'Items in production').first()).toHaveValue('700');

  // The new name passes through the other read's name.
  const readName = getInput(page.locator('#traffic'), 'Name').first();
  await readName.press('End');
  await readName.pressSequentially(' order owner');
  await readName.press('Enter');
  await waitUntilIdle(page);
  await expect(page.locator('.problem')).toHaveCount(0);
  const text = await readScenarioToml(page);
  expect(text).toContain('pk = { purchase = "{state}#{id}" }\nwhen = { state = "OPEN" }\nproject = ["state"]');
  expect(text).toContain('cache = { "get order owner" = 0.5 }');
});

test('removing an entity lists what went with it, and can be undone', { tag: '@firefox' }, async ({ page }) => {
  await openShop(page);
  await getButton(page, 'Remove this entity').first().click();
  const notice = page.locator('.edit-notice');
  await expect(notice).toContainText(/order.*get order.*open/);
  await expect(getButton(notice, 'Undo')).toBeFocused();
  await expect(getInput(page.locator('#data'), 'Name').first()).toHaveValue('user');
  expect(await readScenarioToml(page)).not.toMatch(/index|order/);
  await getButton(notice, 'Undo').click();
  await expect(notice).toHaveCount(0);
  expect(await readScenarioToml(page)).toBe(SHOP);
});

test('Shards changes one design, and rises past 100', async ({ page }) => {
  await openPage(page);
  const formatDesign = (name) => `[[design]]\nname = "${name}"\npk = "{id | shard(shards)}"\nsk = "{id}"\n`;
  const text = `params = { shards = 150 }\n[entity.item]\nrows = 500\nfields.id = { kind = "uuid4" }\n${formatDesign('first')}${formatDesign('second')}`;
  await importFiles(page, { name: 'shards.toml', text });
  const slider = getInput(page, 'Shards');
  for (const key of ['ArrowRight', 'ArrowRight']) await slider.press(key);
  await expect(slider).toHaveValue('152');
  await selectDesign(page, 'second');
  await expect(slider).toHaveValue('150');
});

test('a design with an error displays its own last result', async ({ page }) => {
  await openPage(page);
  await fillInput(page, 'Partition key', '{creatd | day}');
  await selectDesign(page, 'sharded');
  await expect(getVerdict(page)).toHaveClass(/ ok/);
  await selectDesign(page, 'by day');
  await expect(page.locator('#design .problem')).toBeVisible();
  await expect(getVerdict(page)).toHaveClass(/throttles/);
});

test('provisioned capacity has a margin over the peak, and each mode keeps its values', async ({ page }) => {
  await openPage(page);
  await selectDesign(page, 'sharded');
  await expandForms(page);
  await getInput(page, 'Capacity mode').selectOption('provisioned');
  await getInput(page, 'Auto scaling').check();
  await getInput(page, 'Shape').first().selectOption('spike');
  await getButton(page, '+ Add a scheduled action').click();
  await fillInput(page, 'Target utilization', '90%');
  // The peaks, 3,000 WCU and 400 RCU (10 reads of 20 shards at 2 RCU), are at most 70% of the capacity.
  await expect(getInput(page, 'Write capacity (WCU)')).toHaveValue('4300');
  await expect(getInput(page, 'Read capacity (RCU)')).toHaveValue('580');
  await expect(page.locator('.problem')).toHaveCount(0);
  await fillInput(page, 'Write capacity (WCU)', '100');
  await getButton(page, 'Provision for it').click();
  await expect(getInput(page, 'Write capacity (WCU)')).toHaveValue('4300');

  await getInput(page, 'Capacity mode').selectOption('on-demand');
  await expect(getInput(page, 'Warm throughput (WRU/s)')).toHaveValue('16000');
  await getInput(page, 'Capacity mode').selectOption('provisioned');
  await expect(getInput(page, 'Target utilization')).toHaveValue('90%');
  await expect(getInput(page, 'New minimum WCU')).toHaveValue('4300');
});

test('attributes without braces get a hint that corrects the key', async ({ page }) => {
  await openPage(page);
  for (const [text, expected] of [['created | day', '{created | day}'], ['status, customer_id', '{status}#{customer_id}']]) {
    await fillInput(page, 'Partition key', text);
    await expect(page.locator('#design .brace-hint')).toContainText('braces');
    await getButton(page, 'Use this').click();
    await expect(getInput(page, 'Partition key')).toHaveValue(expected);
  }
});

test('a new access pattern reads by the key, and its cache takes a percentage', async ({ page }) => {
  await openPage(page, '#open/scenarios/blank');
  await getButton(page, '+ Access pattern').click();
  await expect(getInput(page.locator('#traffic'), 'Name')).toBeFocused();
  await fillInput(page, 'Cache hit ratio', '90%');
  expect(await readScenarioToml(page)).toContain('name = "get item"\nop = "read"\nby = ["user_id", "id", "created"]\nrate = 100\ncache = 0.9');
  await expect(getVerdict(page)).toHaveClass(/ ok/);
});

test('Hangul composition in a key is not interrupted, and its Enter accepts no completion', async ({ page, context }) => {
  await openPage(page);
  await importFiles(page, { name: 'korean.toml', text: '[entity.item]\nrows = 500\nfields."고객번호" = { kind = "uuid4" }\n[[design]]\npk = "{고객번호}"' });
  const key = getInput(page, 'Partition key');
  await key.fill('{');
  const protocol = await context.newCDPSession(page);
  const composeText = async (...stages) => {
    for (const text of stages) {
      await protocol.send('Input.imeSetComposition', { text, selectionStart: 1, selectionEnd: 1 });
      await waitUntilIdle(page);
    }
  };
  await composeText('ㄱ', '고');
  await protocol.send('Input.insertText', { text: '고' });
  await composeText('ㄱ', '개', '객');
  await expect(page.getByRole('option', { name: /고객번호/ }).first()).toBeVisible();
  // Chromium marks the key with `isComposing`, and Safari only with key code 229.
  for (const properties of [{ isComposing: true }, { keyCode: 229 }]) await key.dispatchEvent('keydown', { key: 'Enter', ...properties });
  await protocol.send('Input.insertText', { text: '객' });
  await expect(key).toHaveValue('{고객');
  await key.press('Enter');
  await expect(key).toHaveValue(/^\{고객번호/);
});
