// Measures a first visit on a throttled network, from a host that compresses its files.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { SITE_DIRECTORY, createColdPage } from './site.js';

/** The "Fast 4G" profile of Chromium's developer tools. */
const FAST_4G = { offline: false, latency: 165, downloadThroughput: 1_012_500, uploadThroughput: 168_750 };
/** @type {Record<string, string>} */
const CONTENT_TYPES = { '.css': 'text/css', '.html': 'text/html', '.js': 'text/javascript', '.svg': 'image/svg+xml', '.wasm': 'application/wasm' };

const fileNames = readFileSync(join(SITE_DIRECTORY, 'files.txt'), 'utf8').trim().split('\n');
const compressedFiles = new Map(fileNames.map((name) => [name.slice(1), gzipSync(readFileSync(join(SITE_DIRECTORY, name)), { level: 9 })]));

/** Init script: records when the first chart is in the document. */
function markFirstChart() {
  new MutationObserver((_, observer) => {
    if (!document.querySelector('#load svg')) return;
    observer.disconnect();
    performance.mark('first chart');
  }).observe(document, { childList: true, subtree: true });
}

/** Returns the time from navigation to the first verdict and its chart, and the size of the files requested until then. */
export async function measureFirstVisit() {
  /** @type {Map<string, number>} */
  const requestTimes = new Map();
  const server = createServer((request, response) => {
    const path = (request.url ?? '').split('?')[0].replace(/\/$/, '/index.html');
    if (!requestTimes.has(path)) requestTimes.set(path, Date.now());
    const headers = { 'content-encoding': 'gzip', 'content-type': CONTENT_TYPES[extname(path)] ?? 'text/plain', 'cache-control': 'max-age=600' };
    response.writeHead(200, headers).end(compressedFiles.get(path));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(null)));
  const page = await createColdPage();
  await page.addInitScript(markFirstChart);
  const session = await page.context().newCDPSession(page);
  await session.send('Network.enable');
  await session.send('Network.emulateNetworkConditions', FAST_4G);
  await page.goto(`http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}/`);
  const elapsedMs = Number(await (await page.waitForFunction(() => performance.getEntriesByName('first chart')[0]?.startTime)).jsonValue());
  const chartTime = (await page.evaluate(() => performance.timeOrigin)) + elapsedMs;
  await page.context().close();
  server.close().closeAllConnections();
  const bytes = [...requestTimes].reduce((sum, [path, time]) => sum + (time < chartTime ? (compressedFiles.get(path)?.length ?? 0) : 0), 0);
  return { elapsedMs, bytes };
}
