// The workbench's panes, tabs, tour and definitions.
import { PHONE_VIEWPORT, expect, fillInput, getButton, getInput, getShareLink, getTab, getVerdict, openPage, openTab, test, waitUntilIdle } from './page.js';

test.use({ viewport: { width: 1280, height: 720 } });

test('each pane scrolls separately, and the verdict stays in the viewport', { tag: '@firefox' }, async ({ page }) => {
  await openPage(page);
  await page.locator('#spread .plot').scrollIntoViewIfNeeded();
  await expect(getInput(page, 'Partition key')).toBeInViewport({ ratio: 1 });
  await page.locator('.inputs > :last-child').scrollIntoViewIfNeeded();
  await expect(getInput(page, 'Partition key')).not.toBeInViewport();
  await expect(page.locator('#spread .plot')).toBeInViewport();
  await expect(getVerdict(page)).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.documentElement.scrollHeight)).toBe(720);

  const getEditorWidth = async () => (await page.locator('.editor-pane').boundingBox()).width;
  const initialWidth = await getEditorWidth();
  await page.getByRole('separator').press('ArrowRight');
  await expect.poll(getEditorWidth).toBeCloseTo(initialWidth + 48, 0);
});

test('arrow keys select a tab, only that tab is rendered, and the link restores it', { tag: '@firefox' }, async ({ page }) => {
  await openPage(page);
  const linkWithoutTab = await getShareLink(page);
  await getTab(page, 'Distribution').press('ArrowRight');
  await expect(getTab(page, 'Timeline')).toBeFocused();
  await expect(page.locator('#heat')).toBeVisible();
  await expect(page.locator('#spread, #cost, #findings')).toHaveCount(0);
  await expect(page).toHaveURL(/&t=timeline$/);
  expect(await getShareLink(page)).toBe(`${linkWithoutTab}&t=timeline`);
  await page.reload();
  await expect(page.locator('#heat')).toBeVisible();
  for (const suffix of ['', '&t=unknown']) {
    await openTab(page, 'Cost');
    await openPage(page, linkWithoutTab + suffix);
    await expect(getTab(page, 'Distribution')).toHaveAttribute('aria-selected', 'true');
  }
});

test('findings and fixes are a tab on a laptop and a column on a wide screen', async ({ page }) => {
  await openPage(page);
  await openTab(page, 'Findings and fixes');
  await expect(page.locator('#fixes .offer').first()).toBeVisible();
  await page.setViewportSize({ width: 1920, height: 1080 });
  await expect(getTab(page, 'Findings and fixes')).toHaveCount(0);
  for (const card of ['#load', '#findings', '#fixes']) await expect(page.locator(card)).toBeInViewport();
});

test('the tour has three steps, does not return, and can be restarted and skipped', async ({ page }) => {
  await openPage(page);
  const tour = page.getByRole('complementary', { name: 'Tour' });
  for (const [step, button] of [['1/3', 'Next'], ['2/3', 'Next'], ['3/3', 'Done']]) {
    await expect(tour).toContainText(step);
    await getButton(tour, button).press('Enter');
  }
  await expect(tour).toHaveCount(0);
  await page.reload();
  await waitUntilIdle(page);
  await expect(tour).toHaveCount(0);
  await getButton(page, '?').click();
  await getButton(page, 'Show the tour').click();
  await getButton(tour, 'Skip').click();
  await expect(tour).toHaveCount(0);
});

test('a term displays its definition on hover and on focus', async ({ page }) => {
  await openPage(page);
  const tooltip = page.getByRole('tooltip');
  await page.locator('#load header .term', { hasText: 'WCU' }).hover();
  await expect(tooltip).toContainText('Write capacity unit');
  await page.keyboard.press('Escape');
  await expect(tooltip).toHaveCount(0);
  await getVerdict(page).locator('h2 .term').first().focus();
  await expect(tooltip).toContainText('over its throughput limit');
});

test.describe('on a phone', () => {
  test.use({ viewport: PHONE_VIEWPORT, hasTouch: true });

  test('a key and its verdict share the screen above the keyboard, and a tap defines a term', async ({ page }) => {
    await openPage(page);
    await getVerdict(page).locator('h2 .term').first().tap();
    await expect(page.getByRole('tooltip')).toBeInViewport({ ratio: 1 });
    await getButton(page, '+ Add an index').tap();
    await page.setViewportSize({ width: PHONE_VIEWPORT.width, height: 400 });
    for (const input of [page.locator('#design textarea').last(), getInput(page, 'Partition key')]) {
      await input.focus();
      await expect(input).toBeInViewport({ ratio: 1 });
      await expect(getVerdict(page)).toBeInViewport({ ratio: 1 });
      const verdictBox = await getVerdict(page).boundingBox();
      expect((await input.boundingBox()).y).toBeGreaterThanOrEqual(verdictBox.y + verdictBox.height);
    }
    await fillInput(page, 'Partition key', '{order_id}');
    await expect(getVerdict(page)).toBeInViewport({ ratio: 1 });
  });
});
