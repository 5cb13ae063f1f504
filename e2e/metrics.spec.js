// The Metrics tab: the commands, metrics dropped on an open scenario, and Fit.
import { deflateSync } from 'node:zlib';
import { expect, getButton, openPage, openTab, readScenarioToml, selectFiles, test } from './page.js';

const ORDERS = `
region = "eu-west-1"
retry = "none"
[entity.order]
count = 100_000
rows = 2_000
size = "1KB"
fields.shop = { kind = "id", count = 500 }
fields.id = { kind = "uuid4" }
fields.at = { kind = "time" }
[[traffic]]
op = "insert"
rate = 10
[[design]]
pk = "{shop}"
sk = "{at | iso}#{id}"
`;

/** Returns a result of get-metric-data for consecutive minutes, given the rate per second in each. */
const createResult = (Label, rates) => ({
  Id: Label.toLowerCase(),
  Label,
  Timestamps: rates.map((_, minute) => `2026-03-02T09:0${minute}:00+00:00`),
  Values: rates.map((rate) => rate * 60),
  StatusCode: 'Complete',
});

test('dropped metrics are compared with the model, and Fit finds the hot key', async ({ page }) => {
  await openPage(page, `#s1=${deflateSync(ORDERS).toString('base64url')}`);
  await openTab(page, 'Metrics');
  await expect(page.locator('#fetch-metrics')).toContainText('aws cloudwatch get-metric-data --region eu-west-1');

  // Of 2,000 writes a second, one shop has 60% and its partition a quarter of the rest: 400 over the limit.
  const results = [createResult('ConsumedWriteCapacityUnits', [100, 1600, 1600, 100]), createResult('WriteThrottleEvents', [0, 400, 400, 0])];
  await selectFiles(page, { name: 'metrics.json', text: JSON.stringify({ MetricDataResults: results }) });
  await page.getByRole('dialog').getByRole('button', { name: /^Add/ }).click();
  const comparison = page.locator('#observed');
  await expect(comparison).toContainText('The model does not fit');
  await expect(comparison).toContainText('48,000');

  const fit = page.locator('#fit');
  await getButton(fit, 'Fit').click();
  await expect(fit).toContainText('with 60% of the traffic explains the events');
  await getButton(fit, 'Apply').click();
  await expect(comparison).toContainText('The model fits');
  expect(await readScenarioToml(page)).toMatch(/hot = \{ hot_key = 0\.(59|6)/);
});
