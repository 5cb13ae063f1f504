// The page after a dropped file, the network or the host becomes unavailable.
import { renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import sirv from 'sirv';
import { SITE_DIRECTORY, expect, getButton, getVerdict, importFiles, listCachedFiles, openPage, selectFiles, test } from './page.js';

const TOOLS_FILES = /keyheat-tools/;

test('a dropped file that is renamed on disk is read from the browser\'s copy', async ({ page, context }, testInfo) => {
  const path = testInfo.outputPath('orders.csv');
  writeFileSync(path, 'order_id,status\na1,OPEN\na2,DONE\na3,DONE\n');
  // The tools worker, which reads the file again, must start after the rename.
  await context.route(TOOLS_FILES, (route) => route.abort());
  await openPage(page);
  await importFiles(page, path);
  await expect.poll(() => listCachedFiles(page)).toHaveLength(1);
  renameSync(path, `${path}.old`);
  await context.unroute(TOOLS_FILES);
  await getButton(page, 'Export').click();
  await getButton(page, 'Terraform').click();
  await expect(page.locator('dialog pre')).toContainText('aws_dynamodb_table');
});

for (const [name, files] of Object.entries({ module: /keyheat-tools_bg/, script: /keyheat-tools\.js/ })) {
  test(`a file is not called damaged when the reader's ${name} cannot be downloaded`, async ({ page, context }) => {
    await context.route(files, (route) => route.abort());
    await openPage(page);
    await selectFiles(page, { name: 'main.tf', text: 'resource "aws_dynamodb_table" "t" {\n  hash_key = "id"\n}\n' });
    await expect(page.locator('.toast')).toContainText('network');
  });
}

test('a cached site opens when its host answers 503 or does not answer', async ({ browser }) => {
  const serveFiles = sirv(SITE_DIRECTORY, { dev: true });
  let handleRequest = serveFiles;
  const server = createServer((request, response) => handleRequest(request, response));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const context = await browser.newContext({ serviceWorkers: 'allow' });
  try {
    const page = await context.newPage();
    await openPage(page, `http://127.0.0.1:${server.address().port}/`);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    for (handleRequest of [(_, response) => response.writeHead(503).end(), () => {}]) {
      await page.reload();
      await expect(getVerdict(page).locator('h2')).toBeVisible();
    }
  } finally {
    await context.close();
    server.close().closeAllConnections();
  }
});
