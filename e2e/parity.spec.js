// Compares the page's results with the CLI's, and with DuckDB's on the nycflights13 data set.
import { execFileSync } from 'node:child_process';
import {
  downloadFile,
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
  readPublicJson,
  readScenarioToml,
  runKeyheat,
  test,
  waitUntilIdle,
} from './page.js';

const FLIGHTS_PATH = process.env.KEYHEAT_FLIGHTS;

function queryDuckdb(query) {
  const script = 'import duckdb, json, sys; print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()[0]))';
  return JSON.parse(execFileSync(process.env.KEYHEAT_PYTHON, ['-c', script, `${query} from read_csv('${FLIGHTS_PATH}', all_varchar = true)`]));
}

test('key counts match DuckDB, and the share link preserves the verdict without data values', async ({ page, browser }) => {
  await openPage(page);
  await importFiles(page, FLIGHTS_PATH);
  const keys = { carrier: 'carrier', '{tailnum}': 'tailnum', '{time_hour | day}': 'time_hour[:10]' };
  for (const [template, sql] of Object.entries(keys)) {
    await fillInput(page, 'Partition key', template);
    const [rowCount, distinctCount] = queryDuckdb(`select count(*), count(distinct ${sql})`);
    await expect(getMetric(page.locator('#spread'), 'Items')).toHaveText(rowCount.toLocaleString('en'));
    await expect(getMetric(page.locator('#spread'), 'Distinct keys')).toHaveText(distinctCount.toLocaleString('en'));
  }
  await fillInput(page, 'Shards', '8');
  const template = await getInput(page, 'Partition key').inputValue();
  expect(template).toMatch(/^\{time_hour \| day\}#\{.*\(8\)\}$/);

  const recipientPage = await openInNewContext(browser, await getShareLink(page));
  await expect(getInput(recipientPage, 'Partition key')).toHaveValue(template);
  await expect(getVerdict(recipientPage)).toHaveClass(await getVerdict(page).getAttribute('class'));
  expect(await readScenarioToml(recipientPage)).not.toMatch(/N\d{3}[A-Z]{2}|\b(EWR|JFK|LGA|UA|B6)\b/);

  await page.reload();
  await waitUntilIdle(page);
  await expect(getInput(page, 'Partition key')).toHaveValue(template);
  await expect(getMetric(page.locator('#spread'), 'Items')).toHaveText('336,776');
});

test('the page and the CLI produce the same report for every gallery scenario', async ({ page }) => {
  await openPage(page);
  for (const { id } of readPublicJson('scenarios/index')) {
    const path = `public/scenarios/${id}.toml`;
    await openPage(page, `#open/scenarios/${id}`);
    await getButton(page, 'Export').click();
    await getButton(page, 'Report (JSON)').click();
    const report = await downloadFile(page, page.getByRole('button', { name: /^Download .*\.json$/ }));
    await page.keyboard.press('Escape');
    expect(JSON.parse(report), id).toEqual(JSON.parse(runKeyheat('run', path, '--json')));
  }
});

test('links are interchangeable between the CLI and the page', async ({ page, site }) => {
  await openPage(page, runKeyheat('link', 'public/scenarios/date-key.toml', '--site', site).trim());
  await fillInput(page, 'Shards', '30');
  expect(JSON.parse(runKeyheat('run', await getShareLink(page), '--json')).designs[0].verdict).toBe('ok');
});

test('page exports match CLI exports', async ({ page }) => {
  await openPage(page);
  await getButton(page, 'Export').click();
  for (const [name, kind] of [['CloudFormation', 'cloudformation'], ['Terraform', 'terraform'], ['Python', 'python']]) {
    await getButton(page, name).click();
    const expected = runKeyheat('export', 'public/scenarios/date-key.toml', '--design', 'by day', '--as', kind);
    await expect.poll(() => page.locator('dialog pre').textContent()).toBe(expected);
  }
});
