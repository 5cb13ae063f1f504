// Times each feature through the page and the command line, and prints Markdown tables.
// usage: features.js KEYHEAT
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FUNCTIONS, SCENARIOS } from './cases.js';
import { formatMilliseconds, printRow, printTableHeader } from './markdown.js';
import { createColdPage, shutDown, siteUrl, temporaryDirectory, writeOrdersFile } from './site.js';
import * as workbench from './workbench.js';

/** @param {string[]} args */
function timeCommand(...args) {
  const startTime = performance.now();
  const { status, stderr } = spawnSync(process.argv[2], args, { stdio: ['ignore', 'ignore', 'pipe'] });
  if (status !== 0 && status !== 1) throw new Error(String(stderr));
  return formatMilliseconds(performance.now() - startTime);
}

const page = await createColdPage();
const getButton = (/** @type {string} */ name) => page.getByRole('button', { name, exact: true });
/** @type {(control: import('@playwright/test').Locator, result: string) => Promise<string>} */
const timeClick = async (control, resultSelector) => formatMilliseconds(await workbench.timeAction(page, 'click', () => control.click(), resultSelector));

printTableHeader('Scenario', 'verdict', 'fixes', 'search', 'Compare', 'link', 'export', '`check`', '`suggest`');
for (const [name, text] of Object.entries(SCENARIOS)) {
  const file = join(temporaryDirectory, 'case.toml');
  writeFileSync(file, text);
  const verdictMs = await workbench.timeFileImport(page, siteUrl, file);
  const fixesMs = await workbench.timeAction(page, 'change', () => page.locator('#tab-findings').click(), '#fixes:not(:has(.working))');
  await page.locator('#tab-search').click();
  const searchTime = await timeClick(page.locator('#search button').first(), '#search:not(:has(progress))');
  const linkTime = await timeClick(getButton('Share link'), 'dialog pre');
  await page.keyboard.press('Escape');
  await getButton('Export').click();
  const exportTime = await timeClick(page.locator('dialog .tabs button', { hasText: 'HTML' }), 'dialog:not(:has(.working))');
  await page.keyboard.press('Escape');
  const compareTime = await timeClick(page.getByRole('link', { name: 'Compare' }), '.side-by-side > :last-child svg');
  printRow(name, formatMilliseconds(verdictMs), formatMilliseconds(fixesMs - verdictMs), searchTime, compareTime, linkTime, exportTime, timeCommand('check', file), timeCommand('suggest', file));
}

// The target is the first design within 10 single runs' time, and all within 50.
printTableHeader('Schema search, 10 entities and 30 access patterns', '`run`, one design', '`suggest`', 'page, first design', 'page, all designs');
const application = readFileSync(new URL('../core/tests/applications/food-delivery.toml', import.meta.url), 'utf8');
const [applicationFile, foundFile] = ['application.toml', 'found.toml'].map((name) => join(temporaryDirectory, name));
writeFileSync(applicationFile, application);
const suggestTime = timeCommand('suggest', applicationFile, '--output', foundFile);
const runTime = timeCommand('run', foundFile, '--design', 'cheapest');
await page.goto(`${siteUrl}?application#open/scenarios/blank`);
await page.locator('#data input[type=file]').setInputFiles(applicationFile);
await page.locator('#search .lead', { hasText: '30' }).waitFor();
const searchButton = page.locator('#search button').first();
const firstDesignMs = await workbench.timeAction(page, 'click', () => searchButton.click(), '#search .found');
const remainingStart = performance.now();
await page.locator('#search:not(:has(progress))').waitFor();
printRow('food delivery', runTime, suggestTime, formatMilliseconds(firstDesignMs), formatMilliseconds(firstDesignMs + performance.now() - remainingStart));

printTableHeader('Template', ...['10,000', '1,000,000'].flatMap((rows) => [`page, ${rows} rows`, '`analyze`']));
const datasets = [];
for (const data of [10_000, 1_000_000].map(writeOrdersFile)) datasets.push({ ...data, ...(await workbench.openWithFile(await createColdPage(), siteUrl, data)) });
for (const template of FUNCTIONS) {
  const cells = [];
  for (const { file, page } of datasets) {
    await page.bringToFront();
    cells.push(formatMilliseconds(await workbench.timeTemplateEdit(page, template, { runs: 3 })), timeCommand('analyze', file, '--pk', template));
  }
  printRow(`\`${template}\``, ...cells);
}
await shutDown();
