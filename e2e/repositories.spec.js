import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, getButton, openPage, readScenarioToml, runKeyheat, selectFiles, test, waitUntilIdle } from './page.js';

const createEntity = (name) => `import { Entity } from 'electrodb';
import { SERVICE } from './names';
export default new Entity({
  model: { entity: '${name}', version: '1', service: SERVICE },
  attributes: { shelf: { type: 'string' }, code: { type: 'string' } },
  indexes: { main: { pk: { field: 'pk', composite: ['shelf'] }, sk: { field: 'sk', composite: ['code'] } } },
}, { table: 'stock' });
`;
const PROJECT = {
  'package.json': '{}',
  '.gitignore': 'generated/\n',
  'src/names.ts': "export const SERVICE = 'depot';\n",
  'src/crate.ts': createEntity('crate'),
  'countries.csv': 'code,name\nPE,Peru\n',
  'generated/old.ts': createEntity('ignored'),
  'node_modules/library/index.js': createEntity('dependency'),
};

function writeDirectory(files) {
  const directory = test.info().outputPath('shop');
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  }
  return directory;
}

function recordParserRequests(context) {
  const urls = [];
  context.on('request', (request) => request.url().includes('keyheat-parsers') && urls.push(request.url()));
  return urls;
}

async function dropDirectory(page, directory) {
  const session = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await session.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data: { items: [], files: [directory], dragOperationsMask: 1 } });
  }
}

async function chooseDirectory(page, directory) {
  await getButton(page, 'Open').click();
  await page.locator('input[webkitdirectory]').setInputFiles(directory);
}

test('a dropped project gives the same scenario as the command, without traversing what it skips', async ({ page }) => {
  await page.addInitScript(() => {
    window.listedDirectories = [];
    // Chromium does not expose the class of a directory entry.
    addEventListener('drop', ({ dataTransfer }) => {
      const prototype = Object.getPrototypeOf(dataTransfer.items[0].webkitGetAsEntry());
      const { createReader } = prototype;
      prototype.createReader = function () {
        window.listedDirectories.push(this.fullPath);
        return createReader.call(this);
      };
    });
  });
  const directory = writeDirectory(PROJECT);
  await openPage(page);
  await dropDirectory(page, directory);
  await expect(page.locator('.preview')).toContainText('shop/src/crate.ts');
  await waitUntilIdle(page);
  const text = await readScenarioToml(page);
  expect(text).toContain('$depot#shelf_{shelf | lower}');
  expect(text).toBe(runKeyheat('import', directory));
  expect(await page.evaluate(() => window.listedDirectories)).toEqual(['/shop', '/shop/src']);
});

test('a key that needs the program to run is a question with its file and line', async ({ page }) => {
  await openPage(page);
  await chooseDirectory(page, writeDirectory({ ...PROJECT, 'src/names.ts': 'export const SERVICE = process.env.SERVICE;\n' }));
  await page.getByLabel('shop/src/names.ts:1').fill('harbor');
  await page.keyboard.press('Enter');
  await expect(page.locator('.preview')).toContainText('shop/src/crate.ts');
  expect(await readScenarioToml(page)).toContain('$harbor#');
});

test('the parsers are not fetched without source code', async ({ page, context, site }) => {
  const parserRequests = recordParserRequests(context);
  const table = { TableName: 'pets', BillingMode: 'PAY_PER_REQUEST', KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }] };
  await openPage(page);
  await chooseDirectory(page, writeDirectory({ 'table.json': JSON.stringify(table), 'items/pets.csv': 'id,name\n1,Rex\n2,Tom\n' }));
  await expect(page.locator('.preview')).toContainText('pets.csv');
  expect(parserRequests).toEqual([]);
  expect(await (await page.request.get(`${site}files.txt`)).text()).not.toContain('keyheat-parsers');

  await selectFiles(page, { name: 'crate.ts', text: PROJECT['src/crate.ts'] }, { name: 'names.ts', text: PROJECT['src/names.ts'] });
  await expect.poll(() => parserRequests).not.toEqual([]);
});
