import {
  PHONE_VIEWPORT,
  downloadFile,
  expandForms,
  expect,
  fillInput,
  getButton,
  getInput,
  getMetric,
  getVerdict,
  openPage,
  openTab,
  readScenarioToml,
  test,
  waitUntilIdle,
} from './page.js';

test('opens a default scenario with keys, slider, verdict and chart in the initial viewport', async ({ page }) => {
  await openPage(page);
  for (const element of [getInput(page, 'Partition key'), getInput(page, 'Sort key'), getInput(page, 'Shards'), getVerdict(page), page.locator('#load .plot')]) {
    await expect(element).toBeInViewport({ ratio: 1 });
  }
  await expect(getVerdict(page)).toHaveClass(/throttles/);
  await expect(getMetric(getVerdict(page), 'Breaks at (place order)')).toContainText('1,000');
});

// Debian fonts, narrowest first. `letterSpacing` simulates a wider font without installing one.
const FONTS = [['Liberation Sans Narrow', '0'], ['system-ui', '0'], ['DejaVu Sans', '0'], ['DejaVu Sans Mono', '0'], ['DejaVu Sans', '0.05em']];

for (const locale of ['en-US', 'ko-KR']) {
  test.describe(locale, () => {
    test.use({ locale, viewport: PHONE_VIEWPORT });

    test('the chart fits the initial phone viewport in every font', async ({ page }) => {
      await openPage(page);
      for (const [fontFamily, letterSpacing] of FONTS) {
        await page.evaluate((style) => Object.assign(document.documentElement.style, style), { fontFamily, letterSpacing });
        await expect(page.locator('#load .plot'), fontFamily).toBeInViewport({ ratio: 1 });
        expect(await page.evaluate(() => document.documentElement.scrollWidth), fontFamily).toBe(PHONE_VIEWPORT.width);
      }
    });
  });
}

test('renaming a field updates the key, and a cleared input remains in the form', async ({ page }) => {
  await openPage(page);
  await getButton(page, '+ Add an index').click();
  await getInput(page, 'Projection').selectOption('fields');
  const projected = page.locator('#design .field.wide input').first();
  await projected.fill('status');
  await projected.fill('');
  await expect(getInput(page, 'Projection')).toHaveValue('fields');
  await expandForms(page);
  const name = page.locator('details:has(> summary code:text-is("created"))').getByLabel('Name', { exact: true });
  await name.fill('placed');
  await name.blur();
  await expect(getInput(page, 'Partition key')).toHaveValue('{placed | day}');
  await waitUntilIdle(page);
  await expect(page.locator('.problem')).toHaveCount(0);
});

test('a template error appears inline, and the last valid chart remains', async ({ page }) => {
  await openPage(page);
  const chart = await page.locator('#load .drawing').innerHTML();
  await fillInput(page, 'Partition key', '{custmer_id}');
  await expect(page.locator('#design .problem')).toContainText('Did you mean customer_id?');
  await expect(page.locator('.token-wrong')).toHaveText('custmer_id');
  expect(await page.locator('#load .drawing').innerHTML()).toBe(chart);
});

test('completes fields and functions from the keyboard, and inserts a clicked field', async ({ page }) => {
  await openPage(page);
  const keyInput = getInput(page, 'Partition key');
  await keyInput.fill('');
  await keyInput.pressSequentially('{cus');
  await keyInput.press('Enter');
  await expect(keyInput).toHaveValue(/^\{customer_id/);
  await keyInput.fill('{created | mon');
  await keyInput.press('Enter');
  await expect(keyInput).toHaveValue(/^\{created \| month/);
  await keyInput.fill('{status}');
  await page.getByRole('button', { name: /^Insert customer_id/ }).click();
  await expect(keyInput).toHaveValue('{status}#{customer_id}');
  await expect(page.locator('.examples .pk').first()).toHaveText(/^[A-Z]+#cust_\d+$/);
});

test('the shard slider edits the key template, and supports undo and redo', async ({ page }) => {
  await openPage(page);
  await fillInput(page, 'Shards', '30');
  await expect(getInput(page, 'Partition key')).toHaveValue('{created | day}#{order_id | shard(30)}');
  await expect(getVerdict(page)).toHaveClass(/ ok/);
  await getButton(page, 'Undo').click();
  await expect(getInput(page, 'Partition key')).toHaveValue('{created | day}');
  await expect(getVerdict(page)).toHaveClass(/throttles/);
  await page.keyboard.press('Control+Shift+z');
  await expect(getVerdict(page)).toHaveClass(/ ok/);
});

test('a date key has even storage and one hot partition, and the chart drills down to keys and items', async ({ page }) => {
  await openPage(page);
  const loadCard = page.locator('#load');
  await getButton(loadCard, 'Table').click();
  const readColumn = async (column) => (await loadCard.locator(`.chart tbody td:nth-child(${column})`).allTextContents()).map((cell) => parseFloat(cell.replace(',', '')));
  const liveUnits = await readColumn(2);
  expect(liveUnits.filter((units) => units > 0)).toEqual([3000]);
  await loadCard.locator('.plot').focus();
  await page.keyboard.press('Home');
  for (let bar = 0; bar < liveUnits.indexOf(3000); bar++) await page.keyboard.press('ArrowRight');
  await page.keyboard.press('Enter');
  await getButton(loadCard.locator('.opened'), '2026-01-26').click();
  await expect(loadCard.locator('.items tbody tr').nth(5)).toBeVisible();
  const sortKeys = await loadCard.locator('.items tbody td:first-child').allTextContents();
  expect(sortKeys).toEqual([...sortKeys].sort());
  await getButton(loadCard, 'Stored').click();
  await expect.poll(async () => (await readColumn(2)).filter((bytes) => bytes > 0).length).toBeGreaterThan(10);
});

test('selecting a time in the heat map updates the partition chart', async ({ page }) => {
  await openPage(page);
  await openTab(page, 'Timeline');
  await page.locator('#heat .plot').focus();
  await page.keyboard.press('End');
  await expect(page.locator('#load header')).toContainText('01:5');
  await page.keyboard.press('Home');
  await expect(page.locator('#load header')).toContainText('22:00');
});

test('a fix is applied as a new design with an ok verdict, and can be undone', async ({ page }) => {
  await openPage(page);
  await openTab(page, 'Findings and fixes');
  await expect(page.locator('#fixes .working')).toHaveCount(0);
  await getButton(page.locator('#fixes'), 'Apply').first().click();
  await expect(getVerdict(page)).toHaveClass(/ ok/);
  expect(await readScenarioToml(page)).toContain('by day, fixed');
  await getButton(page, 'Undo').click();
  expect(await readScenarioToml(page)).not.toContain('by day, fixed');
});

test('finds a design from data and traffic alone', async ({ page }) => {
  await openPage(page, '#open/scenarios/status-key');
  await openTab(page, 'Find a design');
  await getButton(page, 'Search').click();
  await expect(page.locator('#search .offer').first()).toBeVisible({ timeout: 120_000 });
  await expect(getButton(page, 'Search')).toBeVisible({ timeout: 120_000 });
  await getButton(page.locator('#search'), 'Adopt').first().click();
  await expect(getVerdict(page)).toHaveClass(/ ok/);
});

test('forms add an index, an operation and an entity', async ({ page }) => {
  await openPage(page);
  for (const label of ['+ Add an index', '+ Access pattern', '+ Entity']) {
    await getButton(page, label).click();
    await waitUntilIdle(page);
    await expect(page.locator('.problem')).toHaveCount(0);
  }
  const text = await readScenarioToml(page);
  expect(text).toMatch(/index/);
  expect(text.match(/\[\[traffic\]\]/g)).toHaveLength(3);
  expect(text).toContain('entity.entity');
});

for (const scenario of ['leaderboard', 'athena-too-many']) {
  test(`zero, negative, huge and missing values in ${scenario} produce a result or an inline error`, async ({ page }) => {
    await openPage(page, `#open/scenarios/${scenario}`);
    await expandForms(page);
    await fillInput(page, 'Items in the sample', '500');
    const { inputCount, unlocatedErrors } = await page.evaluate(async () => {
      const unlocatedErrors = [];
      const verdictCard = document.querySelector('#verdict');
      const inputs = [...document.querySelectorAll('.inputs .field > input')].filter(({ labels }) => labels[0].textContent !== 'Name');
      for (const input of inputs) {
        for (const value of ['0', '-1', '1e30', '', input.value]) {
          input.value = value;
          input.dispatchEvent(new Event('input', { bubbles: true }));
          do await new Promise((resolve) => setTimeout(resolve));
          while (verdictCard.ariaBusy === 'true');
          const errorText = verdictCard.querySelector('.problem')?.textContent;
          if (errorText && !document.querySelector('.inputs .problem')) unlocatedErrors.push(`${input.labels[0].textContent} = ${value}: ${errorText}`);
        }
      }
      return { inputCount: inputs.length, unlocatedErrors };
    });
    expect(inputCount).toBeGreaterThan(20);
    expect(unlocatedErrors).toEqual([]);
    await expect(page.locator('.problem')).toHaveCount(0);
  });
}

test('a new or renamed field keeps its form open', async ({ page }) => {
  await openPage(page);
  await page.getByRole('link', { name: 'New', exact: true }).click();
  await expect(page.locator('.top')).not.toContainText('Orders by day');
  await page.getByText(/^Attributes and size of/).click();
  await getButton(page, '+ Add an attribute').click();
  await page.locator('#data').getByLabel('Name').last().fill('tenant');
  await page.keyboard.press('Tab');
  await expect(page.getByRole('button', { name: /^Insert tenant/ })).toBeVisible();
  await getInput(page, 'Hot values, with their shares').last().fill('acme = 40%');
  await expect(page.locator('.top-value').filter({ hasText: 'acme' })).toContainText('40');
});

test('charts download as SVG and PNG, and tables as CSV', async ({ page }) => {
  await openPage(page);
  const downloadByLabel = (name) => downloadFile(page, page.getByRole('button', { name }).first());
  expect(String(await downloadByLabel('Download SVG: Load'))).toMatch(/^<svg[^]*limit of one partition/);
  expect(String((await downloadByLabel('Download PNG: Load')).subarray(1, 4))).toBe('PNG');
  await openTab(page, 'Access patterns');
  expect(String(await downloadByLabel('Download CSV: How each'))).toContain('place order,');
});

test('Compare shows every design on the same traffic', async ({ page }) => {
  await openPage(page, '#compare');
  await expect(page.locator('table').first().locator('tbody td:first-child')).toHaveText(['by day', 'by hour', 'by half-hour', 'sharded']);
  await expect(page.locator('#compared-requests tbody td').last()).toContainText('Query × 20');
});

test('a gallery card opens its scenario, and a bucket can be browsed by prefix', async ({ page }) => {
  await openPage(page, '#gallery');
  await page.locator('a[href="#open/scenarios/recordings"]').click();
  await expect(getInput(page, 'Object key')).toBeVisible();
  const firstPrefixButton = page.locator('#folders tbody button').first();
  const prefix = await firstPrefixButton.innerText();
  await firstPrefixButton.click();
  await expect(firstPrefixButton).not.toHaveText(prefix);
});
