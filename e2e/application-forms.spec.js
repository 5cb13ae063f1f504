// The forms for related entities, steps, several tables and pasted access patterns.
import AxeBuilder from '@axe-core/playwright';
import { expandForms, expect, fillInput, getButton, getInput, getVerdict, importFiles, openPage, readScenarioToml, test, waitUntilIdle } from './page.js';

const ENTITIES = `[entity.user]
count = 100
fields.user_id = { kind = "sequence", prefix = "u" }
[entity.post]
count = 500
fields.post_id = { kind = "ulid" }
fields.user_id = { kind = "id", count = 100 }
fields.created = { kind = "time" }
`;
const DESIGN = '[[design]]\npk = "USER#{user_id}"\nsk = { user = "META", post = "{post_id}" }\n[[design.index]]\nname = "GSI1"\npk = { post = "{post_id}" }\n';

async function openScenario(page, text) {
  await openPage(page);
  await importFiles(page, { name: 'blog.toml', text });
}

async function expectValidScenario(page) {
  await waitUntilIdle(page);
  await expect(page.locator('.problem')).toHaveCount(0);
}

async function expectAccessibleDialog(page) {
  expect((await new AxeBuilder({ page }).include('dialog').analyze()).violations).toEqual([]);
}

test('forms describe a ref, a read of two entities and a transaction, with no design', async ({ page }) => {
  await openScenario(page, ENTITIES);
  await expandForms(page);
  await getInput(page.locator('details:has(> summary code:text-is("user_id"))').last(), 'Kind').selectOption('ref');
  await getButton(page, '+ Access pattern').click();
  await getInput(page, 'Operation').selectOption('step');
  await getInput(page, 'In a transaction').check();
  await getInput(page, 'Entity').selectOption('post');
  await fillInput(page, 'Repetitions (fan-out)', '3');
  await getButton(page, '+ Access pattern').click();
  await getButton(page, '+ Read another entity').click();
  await expectValidScenario(page);
  const text = await readScenarioToml(page);
  expect(text).toContain('fields.user_id = { kind = "ref", entity = "user" }');
  expect(text).toMatch(/transaction = true[^]*entity = "user"[^]*entity = "post"\s*,?\s*count = 3/);
  expect(text).toContain('entity = ["user", "post"]\nby = ["user_id"]');
});

test('the key grid edits one entity with completions and errors, and an entity moves to its own table', { tag: '@firefox' }, async ({ page }) => {
  await openScenario(page, ENTITIES + DESIGN);
  await getButton(page, 'Edit all keys in one grid').click();
  const cell = getInput(page, 'Table · Partition key · post');
  await cell.fill('{pots_id}');
  await expect(page.locator('.key-table .problem')).toContainText('Did you mean post_id?');
  await cell.fill('');
  await cell.pressSequentially('POST#{post');
  await cell.press('Enter');
  await fillInput(page, 'GSI1 · Partition key · user', '{user_id}');
  await expectValidScenario(page);
  await expectAccessibleDialog(page);
  await page.keyboard.press('Escape');
  await expect(getButton(page, 'Edit all keys in one grid')).toBeFocused();
  expect(await readScenarioToml(page)).toContain('pk = { user = "USER#{user_id}", post = "POST#{post_id}" }');

  await getButton(page, '+ Add a table').click();
  await expectValidScenario(page);
  expect((await readScenarioToml(page)).match(/\[\[design\.table\]\]/g)).toHaveLength(2);
  await getInput(page, 'Table of user').selectOption('1');
  await expectValidScenario(page);
  expect((await readScenarioToml(page)).match(/\[\[design\.table\]\]/g)).toHaveLength(1);
});

test('access patterns are pasted from a spreadsheet, after a preview that names each error', async ({ page }) => {
  await openScenario(page, ENTITIES + DESIGN);
  await getButton(page, 'Paste from a spreadsheet').click();
  const sheet = 'Blog\n\nRPS\tAccess pattern\tOperation\tEntity\tKey\n1,200\tprofile\tGetItem\tUser\tuser_id\n10/h\tpublish\tPut\tpost\t';
  await fillInput(page, 'Cells of the spreadsheet', sheet.replace('post', 'psot'));
  await expect(page.locator('.sheet-preview .problem')).toContainText(/Row 5.*Did you mean post/);
  await expectAccessibleDialog(page);
  await fillInput(page, 'Cells of the spreadsheet', sheet);
  await getButton(page, 'Add 2 access patterns').click();
  await expectValidScenario(page);
  await expect(getVerdict(page)).toHaveClass(/ ok/);
  expect(await readScenarioToml(page)).toContain('name = "profile"\nop = "read"\nentity = "user"\nby = ["user_id"]\nrate = 1200');
});
