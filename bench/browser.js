// Benchmarks the built site against DuckDB-Wasm in one Chromium process, and prints Markdown tables.
import { join } from 'node:path';
import { build } from 'esbuild';
import { measureFirstVisit } from './first_visit.js';
import { formatMilliseconds, printRow, printTableHeader } from './markdown.js';
import { createColdPage, peerUrl, shutDown, siteUrl, temporaryDirectory, writeOrdersFile } from './site.js';
import * as workbench from './workbench.js';
import { DAILY_CYCLE, KEYS, computeMedian } from './workload.js';

/** @typedef {typeof import('./peer.js')} Peer */

const RATE = 3000;

const largeFile = writeOrdersFile(1_000_000);
const smallFile = writeOrdersFile(100_000);
await build({ entryPoints: ['bench/peer.js'], bundle: true, globalName: 'peer', outfile: join(temporaryDirectory, 'peer.js') });

const formatRatio = (/** @type {number} */ ratio) => `${ratio.toFixed(1)}×`;
const computeGeometricMean = (/** @type {number[]} */ ratios) => Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);

/** @param {() => Promise<number>} measure */
async function measureMedian(measure, runCount = 7) {
  const results = [];
  while (results.length < runCount) results.push(await measure());
  return computeMedian(results);
}

async function startPeer() {
  const page = await createColdPage();
  await page.goto(peerUrl);
  await page.locator('input').setInputFiles(largeFile.file);
  const timeQuery = (/** @type {Exclude<keyof Peer, 'timeLoad'>} */ query, /** @type {string} */ key) =>
    page.evaluate(`peer.${query}(${JSON.stringify(key)})`).then(Number);
  const coldStartMs = Number(await page.evaluate('peer.timeLoad(document.querySelector("input").files[0])')) + (await timeQuery('timeDistribution', 'order_id'));
  return { page, timeQuery, coldStartMs };
}

const peerColdStartMs = await measureMedian(() => startPeer().then(({ page, coldStartMs }) => page.close().then(() => coldStartMs)), 5);
const coldStartMs = await measureMedian(async () => {
  const { page, coldStartMs } = await workbench.openWithFile(await createColdPage(), siteUrl, largeFile);
  return page.context().close().then(() => coldStartMs);
}, 5);

const peer = await startPeer();
const { page } = await workbench.openWithFile(await createColdPage(), siteUrl, largeFile);
/** @type {[string, 'timeDistribution' | 'timeGroupBy', { rate?: number }][]} */
const COMPARISONS = [['Template to distribution', 'timeDistribution', {}], ['Template to verdict', 'timeGroupBy', { rate: RATE }]];
for (const [title, query, traffic] of COMPARISONS) {
  printTableHeader(title, 'DuckDB-Wasm', 'keyheat', 'ratio');
  const ratios = [];
  for (const [name, { template, sql }] of Object.entries(KEYS)) {
    const peerMs = await measureMedian(() => peer.timeQuery(query, sql));
    const editMs = await workbench.timeTemplateEdit(page, template, traffic);
    ratios.push(peerMs / editMs);
    printRow(name, formatMilliseconds(peerMs), formatMilliseconds(editMs), formatRatio(peerMs / editMs));
  }
  printRow('geometric mean', '', '', formatRatio(computeGeometricMean(ratios)));
}
await peer.page.close();

const { template } = KEYS.sharded;
const timeEdit = (/** @type {Parameters<typeof workbench.timeTemplateEdit>[2]} */ traffic, targetPage = page) => workbench.timeTemplateEdit(targetPage, template, traffic);
const baselineMs = await timeEdit({ rate: RATE });
const lowRateMs = await timeEdit({ rate: RATE / 100 });
const longDurationMs = await timeEdit({ rate: RATE, duration: '10h' });
const weekMs = await timeEdit({ rate: DAILY_CYCLE, duration: '7d' });
const { page: smallPage } = await workbench.openWithFile(await createColdPage(), siteUrl, smallFile);
const smallFileMs = await timeEdit({ rate: RATE }, smallPage);
await smallPage.close();
const tasks = await workbench.collectLongTasks(page);

printTableHeader('Other work', 'result');
printRow('cold page and a dropped CSV to the first chart', `${formatMilliseconds(coldStartMs)} against ${formatMilliseconds(peerColdStartMs)}: ${formatRatio(peerColdStartMs / coldStartMs)}`);
printRow('first load, gzipped', `${Math.round((await measureFirstVisit()).bytes / 1000)} KB`);
printRow('first verdict on "Fast 4G"', formatMilliseconds(await measureMedian(async () => (await measureFirstVisit()).elapsedMs, 5)));
printRow('long tasks while typing and dragging', `${tasks.length}${tasks.length ? `, the longest ${formatMilliseconds(Math.max(...tasks))}` : ''}`);
printRow('100 times the request rate', `${formatRatio(baselineMs / lowRateMs)} the time`);
printRow('10 times the rows', `${formatRatio(baselineMs / smallFileMs)} the time`);
printRow('10 times the run', `${formatRatio(longDurationMs / baselineMs)} the time`);
printRow('a week of daily cycles', `${formatRatio(weekMs / baselineMs)} the time`);

await shutDown();
