// The figures, the result tabs and the design search.
import { deflateSync } from 'node:zlib';
import { expect, getButton, getInput, getMetric, getVerdict, openPage, openTab, test } from './page.js';

const openScenario = (page, toml, parameters = '') => openPage(page, `#s1=${deflateSync(toml).toString('base64url')}${parameters}`);
const getRow = (table, text) => table.getByRole('row').filter({ hasText: text });

const TRACKER = `
[entity.project]
count = 50
rows = 50
size = "700B"
fields.project_id = { kind = "sequence", prefix = "p" }
[entity.issue]
count = 2_000
rows = 2_000
size = "500B"
fields.issue_id = { kind = "ulid" }
fields.project_id = { kind = "ref", entity = "project" }
fields.status = { kind = "choice", weights = { OPEN = 1, DONE = 1 } }
[[traffic]]
name = "project page"
op = "read"
entity = ["project", "issue"]
by = ["project_id"]
rate = 10
[[traffic]]
name = "open issues"
op = "read"
entity = "issue"
by = ["project_id"]
where = { status = "OPEN" }
rate = 10
[[traffic]]
name = "create issue"
op = "insert"
entity = "issue"
rate = 1
`;
const ONE_TABLE = `${TRACKER}
[[design]]
name = "one table"
pk = "PROJ#{project_id}"
sk = { project = "META", issue = "ISSUE#{issue_id}" }
`;

test('the verdict has the total and the billed cost, and a figure opens to its arithmetic', { tag: '@firefox' }, async ({ page }) => {
  await openPage(page);
  // One partition serves 1,000 of the 3,000 writes a second.
  const headroom = getMetric(getVerdict(page), 'Headroom');
  await expect(headroom).toHaveText('×0.33');
  const costs = getVerdict(page).getByRole('button', { name: /^\$/ });
  await expect(costs).toHaveCount(2);
  const [total, billed] = (await costs.allTextContents()).map((text) => Number(text.replace(/[$,]/g, '')));
  expect(billed / total).toBeCloseTo(1 / 3, 1);
  for (const figure of await getVerdict(page).locator('.figure-button').all()) {
    await figure.press('Enter');
    await expect(page.locator(':popover-open .arithmetic > .line .value')).toHaveText(await figure.innerText());
    await page.keyboard.press('Escape');
  }
});

test('the charts open on the writes that throttle, and not on reads that are at their capacity', async ({ page }) => {
  await openScenario(page, `duration = "1h"
[entity.user]\ncount = 10_000\nrows = 1_000\nsize = "500B"\nfields.id = { kind = "uuid4" }
[[traffic]]\nname = "get"\nop = "read"\nby = ["id"]\nconsistent = true\nrate = 500
[[traffic]]\nname = "put"\nop = "insert"\nrate = [["20m", 50], ["20m", 800], ["40m", 800], ["40m", 50]]
[[design]]\npk = "{id}"\ncapacity = { mode = "provisioned", read = 500, write = 100, autoscale = { target = 70 } }`);
  await expect(getVerdict(page)).toContainText('Throttled writes');
  await expect(getButton(page.locator('#load'), 'Writes')).toHaveAttribute('aria-pressed', 'true');
  await openTab(page, 'Timeline');
  await expect(page.locator('#demand .hint')).toContainText('TableWriteProvisionedThroughputExceeded');
});

test('Compare has the headroom and capacity mode of designs that break on different access patterns', async ({ page }) => {
  const formatDesign = (name, read, write) => `[[design]]\nname = "${name}"\npk = "{id}"\ncapacity = { mode = "provisioned", read = ${read}, write = ${write} }\n`;
  const workload = `[entity.user]\ncount = 10_000\nrows = 1_000\nsize = "500B"\nfields.id = { kind = "uuid4" }
[[traffic]]\nname = "get"\nop = "read"\nby = ["id"]\nconsistent = true\nrate = 10
[[traffic]]\nname = "put"\nop = "insert"\nrate = 100\n`;
  await openScenario(page, workload + formatDesign('few reads', 40, 900) + formatDesign('few writes', 900, 200), '&v=compare');
  const table = page.locator('#compared-designs');
  await expect(getRow(table, 'few reads').getByRole('cell')).toContainText(['Provisioned', '×4']);
  await expect(getRow(table, 'few writes').getByRole('cell')).toContainText(['Provisioned', '×2']);
});

test('every one of 120 prefixes is listed, filtered and opened', async ({ page }) => {
  await openScenario(page, `[entity.object]\nrows = 3_000\nfields.id = { kind = "uuid4" }\nfields.site = { kind = "id", prefix = "s", count = 120 }
[[design]]\nkey = "{site}/{id}"`);
  const prefixes = page.locator('#folders tbody button');
  await expect(prefixes).toHaveCount(120);
  const lastPrefix = await prefixes.last().innerText();
  await getInput(page, 'Starts with…').fill(lastPrefix.slice(0, -1));
  await expect(prefixes).toHaveText([lastPrefix]);
  await prefixes.click();
  await expect(page.locator('#folders .trail')).toHaveText(`s3://bucket/${lastPrefix}`);
  await expect(page.locator('#folders tbody code').first()).toHaveText(/^[0-9a-f-]{36}$/);
});

test('a read within the last day shows both daily prefixes', async ({ page }) => {
  await openScenario(page, `start = 2026-03-26T12:00:00Z
[entity.log]\nrows = 1_000\ncount = 10_000\nfields.id = { kind = "uuid4" }\nfields.at = { kind = "time", span = "10d" }
[[traffic]]\nname = "recent"\nop = "read"\nwithin = "1d"\nrate = 1
[[design]]\nkey = "{at | day}/{id}"`, '&t=access-patterns');
  for (const prefix of ['2026-03-25/', '2026-03-26/']) await expect(page.locator('#operations')).toContainText(prefix);
});

test('the entity diagram puts a parent above its child, with the cardinality', async ({ page }) => {
  await openScenario(page, ONE_TABLE, '&t=entities');
  // 2,000 issues in 50 projects.
  await expect(page.locator('.cardinality')).toHaveText(['×40']);
  await expect(getRow(page.locator('#entities'), 'project_id').getByRole('cell')).toHaveText(['project', 'issue', 'project_id', '40']);
  const [project, issue] = await Promise.all([0, 1].map((index) => page.locator('.entity-box').nth(index).boundingBox()));
  expect(project.y + project.height).toBeLessThan(issue.y);
});

test('a scenario without a design invites a search, whose results survive Compare and can be adopted', async ({ page }) => {
  await openScenario(page, TRACKER);
  await getButton(page, 'Search').click();
  const design = page.locator('#search .offer').first();
  await expect(design).toContainText('project page', { timeout: 120_000 });
  await page.getByRole('link', { name: 'Compare' }).click();
  await page.getByRole('link', { name: 'Workbench' }).click();
  await expect(design).toBeVisible();
  await expect(getButton(page, 'Search')).toBeVisible({ timeout: 120_000 });
  await getButton(design, 'Adopt').click();
  await expect(getVerdict(page)).toHaveClass(/ ok/);
  await expect(page.locator('.design-bar [aria-pressed=true]')).toContainText('cheapest');
  await expect(design).toBeVisible();
});

test('the access pattern table has the request, items, units and cost, which opens to its arithmetic', async ({ page }) => {
  await openScenario(page, ONE_TABLE, '&t=access-patterns');
  const patterns = page.locator('#operations tbody');
  await expect(patterns.filter({ hasText: 'project page' }).locator('.request')).toContainText(/^Query pk = "PROJ#p\d+"/);
  // 40 issues of 500 B are five 4 KB blocks at 0.5 RCU each, and half of the issues are open.
  const cells = patterns.filter({ hasText: 'open issues' }).getByRole('cell');
  for (const [column, expected] of [[2, 1], [3, 40], [4, 20], [5, 2.5]]) {
    expect(parseFloat(await cells.nth(column).innerText()) / expected).toBeCloseTo(1, 0);
  }
  // One write a second is 2,628,000 a month, at $0.625 a million.
  await getButton(patterns.filter({ hasText: 'create issue' }), '$1.64').click();
  await expect(page.locator(':popover-open')).toContainText(/2,628,000.*\$0\.000000625/);
});

test('the item view groups items in sort order, and marks those that a read returns or discards', async ({ page }) => {
  await openScenario(page, ONE_TABLE, '&t=access-patterns');
  await page.getByRole('button', { name: /^open issues: show/ }).click();
  const collection = page.locator('#items tbody').first();
  await expect(collection.locator('.returned').first()).toContainText('OPEN');
  await expect(collection.locator('.read').first()).toContainText('DONE');
  await expect(page.locator('#items .returned', { hasText: /DONE|META/ })).toHaveCount(0);
  const sortKeys = await collection.locator('.sort-key').allTextContents();
  expect(sortKeys).toEqual(sortKeys.toSorted());
  await getInput(page, 'Access pattern to highlight').selectOption('project page');
  await expect(collection.locator('.returned', { hasText: 'META' })).toHaveCount(1);
  await expect(collection.locator('.read')).toHaveCount(0);
});

test('a finding highlights the key of its index', async ({ page }) => {
  const index = '[[design.index]]\nname = "by-status"\npk.issue = "{status}"\nsk.issue = "{issue_id}"';
  await openScenario(page, `${ONE_TABLE.replace('rate = 1\n', 'rate = 3000\n').replace('count = 2_000', 'count = 2_000_000')}${index}`, '&t=findings');
  await getButton(page, 'Show where').first().click();
  await expect(page.locator('#design .highlighted textarea').first()).toHaveValue('{status}');
  await expect(page.locator('#design .highlighted').first()).toBeInViewport();
  await expect(getButton(page.locator('#load'), 'by-status')).toHaveAttribute('aria-pressed', 'true');
});
