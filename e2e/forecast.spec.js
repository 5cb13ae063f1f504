// The Forecast tab and the controls that drive it.
import { deflateSync } from 'node:zlib';
import { expandForms, expect, fillInput, getButton, getVerdict, openPage, openTab, test } from './page.js';

const EVENTS = `
[entity.event]
count = 1_000_000
rows = 2_000
size = "1KB"
fields.id = { kind = "uuid4" }
[[traffic]]
op = "insert"
rate = 10
[[design]]
pk = "{id}"
capacity = { mode = "provisioned", read = 5, write = 36 }
`;

test('the forecast follows the growth and the TTL, and dates the first limit', async ({ page }) => {
  await openPage(page, `#s1=${deflateSync(EVENTS).toString('base64url')}`);
  await openTab(page, 'Forecast');
  const card = page.locator('#forecast');
  await expect(card).toContainText('No limit is reached through month 24.');
  await expandForms(page);
  // 10 × 1,124 bytes for 90 days are 81.4 GB.
  await fillInput(page, 'Expire items after (TTL)', '90d');
  await expect(card).toContainText('to 81.4 GB');
  // 10 × 1.1^14 is the first rate above 36 WCU.
  await fillInput(page, 'Traffic growth per month', '10%');
  await expect(card).toContainText('Holds today, throttles in month 14');
  await expect(card.locator('svg')).toContainText('First limit: 2027-03-28');
  await expect(getVerdict(page)).toHaveClass(/ok/);
  await getButton(card, 'Table').click();
  await expect(card.getByRole('row')).toHaveCount(26);
});
