// Persistence of the scenario across reloads, navigation, storage errors and worker failures.
import { readFileSync } from 'node:fs';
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
  openTab,
  test,
} from './page.js';

const getPartitionKeyInput = (page) => getInput(page, 'Partition key');

async function openAndEdit(page, template = '{customer_id}') {
  await openPage(page);
  await expect(page).toHaveURL(/#s1=/);
  const previousUrl = page.url();
  await fillInput(page, 'Partition key', template);
  await expect(page).not.toHaveURL(previousUrl);
}

test('the URL encodes the scenario, and edits persist across a reload and a new visit', async ({ page, browser }) => {
  await openAndEdit(page);
  await expect(getPartitionKeyInput(await openInNewContext(browser, page.url()))).toHaveValue('{customer_id}');
  await page.reload();
  await expect(getPartitionKeyInput(page)).toHaveValue('{customer_id}');
  await openPage(page);
  await expect(getPartitionKeyInput(page)).toHaveValue('{customer_id}');
});

test('an invalid value persists across a reload, with its form expanded', async ({ page }) => {
  await openPage(page);
  await page.getByText('Attributes and size of order').click();
  await fillInput(page, 'Items in production', 'many');
  await page.reload();
  await expect(getInput(page, 'Items in production')).toHaveValue('many');
  await expect(page.locator('#data .problem')).toBeVisible();
  await expect(page.locator('.top')).toContainText('Orders by day');
});

test('an invalid link shows only an error in every view, and preserves the draft', async ({ page }) => {
  await openAndEdit(page);
  const truncated = new URL((await getShareLink(page)).slice(0, -40)).hash;
  const views = ['', '&v=present', '&v=embed', '&v=compare'].map((view) => truncated + view);
  for (const fragment of [...views, '#s1=&v=present', '#s2=abc&v=embed', '#v=present', '#/s1=abc', '#open/scenarios/absent']) {
    for (const navigate of [() => page.goto(fragment), () => page.reload()]) {
      await navigate();
      await expect(page.locator('h1'), fragment).toHaveText('This link cannot be opened');
      expect(await page.content(), fragment).not.toMatch(/customer_id|Orders by day/);
      expect(new URL(page.url()).hash).toBe(fragment);
    }
  }
  await page.getByRole('link', { name: 'Go to the workbench' }).click();
  await expect(getPartitionKeyInput(page)).toHaveValue('{customer_id}');
});

test('opening a link preserves the draft, and Back returns to it', async ({ page }) => {
  await openAndEdit(page);
  await page.goto('#open/scenarios/status-key');
  await expect(getPartitionKeyInput(page)).toHaveValue(/status/);
  await page.goBack();
  await expect(getPartitionKeyInput(page)).toHaveValue('{customer_id}');
});

test('two tabs on one scenario save separate drafts', async ({ page, context }) => {
  await openAndEdit(page);
  const secondTab = await context.newPage();
  await openPage(secondTab);
  await fillInput(secondTab, 'Partition key', '{order_id}');
  await fillInput(page, 'Partition key', '{status}');
  const saved = await page.evaluate(() => Object.entries(localStorage).filter(([name]) => name.includes('scenario')).map(([, draft]) => JSON.parse(draft).text));
  expect(saved.map((text) => text.match(/pk = "(.*)"/)[1]).sort()).toEqual(['{order_id}', '{status}']);
});

for (const [state, breakStorage] of Object.entries({
  full: () => (Storage.prototype.setItem = () => { throw new DOMException('full', 'QuotaExceededError'); }),
  blocked: () => Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('blocked', 'SecurityError'); } }),
})) {
  test(`with ${state} storage the page shows a warning, and the URL preserves the edit`, async ({ page }) => {
    await page.addInitScript(breakStorage);
    await openAndEdit(page);
    await expect(page.locator('.top')).toContainText('not saved');
    await page.reload();
    await expect(getPartitionKeyInput(page)).toHaveValue('{customer_id}');
  });
}

test('a crashed worker is restarted with the scenario and its file', async ({ page }) => {
  await page.addInitScript(() => {
    const originalPostMessage = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (message) {
      if (!window.shouldCrash) return originalPostMessage.call(this, message);
      window.shouldCrash = false;
      setTimeout(() => this.dispatchEvent(new ErrorEvent('error')));
    };
  });
  await openPage(page);
  await importFiles(page, { name: 'pets.csv', text: 'id,kind\n1,cat\n2,dog\n3,cat\n' });
  await openTab(page, 'Findings and fixes');
  await expect(page.locator('#fixes .working')).toHaveCount(0);
  await openTab(page, 'Distribution');
  await page.evaluate(() => (window.shouldCrash = true));
  await fillInput(page, 'Partition key', '{id}#{kind}');
  await expect(getVerdict(page)).toContainText('The engine stopped');
  await fillInput(page, 'Partition key', '{kind}');
  await expect(getMetric(page.locator('#spread'), 'Distinct keys')).toHaveText('2');
});

test('an edit is not blocked by an unresponsive advice request', async ({ page }) => {
  await page.addInitScript(() => {
    const originalPostMessage = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (message) {
      // The first worker to receive an advice request stops responding.
      if (message[0] === 'RunAdviceStep') window.blockedWorker ??= this;
      if (window.blockedWorker !== this) originalPostMessage.call(this, message);
    };
  });
  await openPage(page);
  await page.waitForFunction(() => window.blockedWorker);
  await fillInput(page, 'Shards', '30');
  await expect(getVerdict(page)).toHaveClass(/ ok/);
});

test('a version mismatch prompts for a reload and preserves the draft', async ({ page, context }) => {
  await openAndEdit(page);
  await context.route('**/keyheat-tools.js', (route) => route.fulfill({ contentType: 'text/javascript', body: 'export default () => postMessage("newer");' }));
  await getButton(page, 'Export').click();
  await getButton(page, 'Terraform').click();
  await expect(page.locator('dialog')).toContainText('A newer keyheat has come out');
  await page.reload();
  await expect(getPartitionKeyInput(page)).toHaveValue('{customer_id}');
});

test('a link and browser storage in format 1 load without data loss', async ({ page }) => {
  const stored = JSON.parse(readFileSync('e2e/stored/format-1.json', 'utf8'));
  await page.addInitScript((entries) => Object.assign(localStorage, entries), stored.storage);
  await openPage(page);
  await expect(getPartitionKeyInput(page)).toHaveValue('SAVED#{created | day}#{order_id | shard(20)}');
  await expect(getVerdict(page)).toHaveClass(/ ok/);
  await openPage(page, stored.link);
  await expect(getPartitionKeyInput(page)).toHaveValue('{created | day}#{order_id | shard(shards)}');
  await expect(getVerdict(page)).toHaveClass(/ ok/);
  await openPage(page, '#study');
  await expect(page.getByRole('img', { name: 'Done' })).toHaveCount(2);
});

test.describe(() => {
  test.use({ serviceWorkers: 'allow' });

  test('the site is installable, and works offline after the first visit', async ({ page, context }) => {
    await openAndEdit(page);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    const { installabilityErrors } = await (await context.newCDPSession(page)).send('Page.getInstallabilityErrors');
    expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);
    await context.route('**', (route) => route.abort());
    await context.setOffline(true);
    await page.reload();
    await expect(getPartitionKeyInput(page)).toHaveValue('{customer_id}');
    await expect(getVerdict(page).locator('h2')).toBeVisible();
    await getButton(page, 'Export').click();
    await getButton(page, 'Terraform').click();
    await expect(page.locator('dialog pre')).toContainText('aws_dynamodb_table');
  });
});
