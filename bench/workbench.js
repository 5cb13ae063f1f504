// Drives the built page through its UI and measures latencies.
import { computeMedian } from './workload.js';

/** @typedef {import('@playwright/test').Page} Page */

const DEFAULT_RUN_COUNT = 7;
let editCount = 0;

/** Init script: adds a performance mark for each long task. */
function instrumentPage() {
  new PerformanceObserver((tasks) => tasks.getEntries().forEach(({ duration }) => performance.mark('long task', { detail: duration })))
    .observe({ type: 'longtask' });
}

/** @param {Page} page */
async function waitUntilIdle(page) {
  await page.waitForFunction(() => document.querySelector('#load svg') && !document.querySelector('[aria-busy=true], .working, progress'), null, { timeout: 120_000 });
}

/** @type {(page: Page, name: string) => Promise<void>} */
const clickButton = (page, name) => page.getByRole('button', { name, exact: true }).dispatchEvent('click');

/** Init script: dispatches a `drop` event with the opener's file as soon as `main` exists. */
function dropOpenerFile() {
  const timer = setInterval(() => {
    if (opener && !document.querySelector('main')) return;
    clearInterval(timer);
    if (!opener) return;
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(opener.document.querySelector('input').files[0]);
    dispatchEvent(new DragEvent('drop', { dataTransfer }));
  });
}

/**
 * Opens `siteUrl` with `file` already selected, as in the DuckDB-Wasm baseline. `coldStartMs` is from navigation to the first chart.
 * @param {Page} openerPage a new page, whose file input holds `file`
 * @param {string} siteUrl
 * @param {{ file: string, rowCount: number }} data
 */
export async function openWithFile(openerPage, siteUrl, { file, rowCount }) {
  await openerPage.goto(new URL('/peer/', siteUrl).href);
  await openerPage.locator('input').setInputFiles(file);
  for (const script of [instrumentPage, dropOpenerFile]) await openerPage.context().addInitScript(script);
  const [page] = await Promise.all([openerPage.waitForEvent('popup'), openerPage.evaluate((siteUrl) => void window.open(siteUrl), siteUrl)]);
  const getRenderTime = (/** @type {number} */ rowCount) => document.querySelector('#spread')?.textContent?.includes(rowCount.toLocaleString('en')) && document.querySelector('#load svg') && performance.now();
  const coldStartMs = Number(await (await page.waitForFunction(getRenderTime, rowCount)).jsonValue());
  return { page, coldStartMs };
}

/**
 * Returns the milliseconds from entering `text` to the updated page.
 * @param {Page} page
 * @param {string} label
 * @param {string} text
 */
export function timeInput(page, label, text) {
  return page.getByLabel(label, { exact: true }).evaluate(async (/** @type {HTMLInputElement} */ input, text) => {
    const verdict = /** @type {Element} */ (document.querySelector('#verdict'));
    const rendered = new Promise((resolve) => {
      new MutationObserver(() => verdict.ariaBusy === 'false' && resolve(null)).observe(verdict, { attributeFilter: ['aria-busy'] });
    });
    const inputTime = performance.now();
    input.value = text;
    input.dispatchEvent(new Event('input', { bubbles: true }));
    await rendered;
    await new Promise((resolve) => setTimeout(resolve));
    const renderMs = performance.now() - inputTime;
    if (verdict.querySelector('.problem')) throw new Error(verdict.textContent ?? '');
    return renderMs;
  }, text);
}

/**
 * Returns the milliseconds from the `type` event that `action` triggers until an element matches `resultSelector`.
 * @param {Page} page
 * @param {string} type
 * @param {() => Promise<unknown>} action
 * @param {string} resultSelector
 */
export async function timeAction(page, type, action, resultSelector) {
  await page.evaluate((type) => addEventListener(type, () => performance.mark(type), { capture: true, once: true }), type);
  await action();
  const getElapsedTime = (/** @type {string[]} */ [type, resultSelector]) =>
    document.querySelector(resultSelector) && performance.now() - (performance.getEntriesByName(type).at(-1)?.startTime ?? NaN);
  return Number(await (await page.waitForFunction(getElapsedTime, [type, resultSelector])).jsonValue());
}

/**
 * Imports `files` into an idle, reloaded page. Returns the milliseconds until the verdict or an import prompt appears.
 * @param {Page} page
 * @param {string} siteUrl
 * @param {string[]} files
 */
export async function timeFileImport(page, siteUrl, ...files) {
  await page.goto(`${siteUrl}?${++editCount}#open/scenarios/blank`);
  await waitUntilIdle(page);
  await page.locator('#verdict').evaluate((card) => card.toggleAttribute('data-old'));
  const setInputFiles = () => page.locator('#data input[type=file]').setInputFiles(files);
  return timeAction(page, 'change', setInputFiles, 'body:has(#verdict:not([data-old])) #load svg, dialog select');
}

/**
 * Returns the median time of entering `template`. Each run changes `start`, which invalidates every key cache.
 * @param {Page} page
 * @param {string} template
 * @param {{ rate?: number | string, duration?: string, runs?: number }} traffic the scenario has no traffic if `rate` is omitted
 */
export async function timeTemplateEdit(page, template, { rate, duration = '1h', runs: runCount = DEFAULT_RUN_COUNT } = {}) {
  // The link comes from the tools worker, so the worker is not replaced after this.
  await page.waitForFunction(() => location.hash.startsWith('#s1='));
  const runs = [];
  for (let run = 0; run < runCount; run++) {
    const traffic = rate ? `[[traffic]]\nop = 'insert'\nrate = ${rate}\n[[traffic]]\nop = 'read'\nby = ['order_id']\nrate = ${rate}` : '';
    const scenario = `format = 1\nstart = ${new Date(Date.UTC(2026, 1, ++editCount)).toISOString()}\nduration = '${duration}'\n[assume]\nquota = 1e6
[entity.order]\nfile = 'orders.csv'\nclock = 'ts'\n${traffic}
[[design]]\nname = 'design'\npk = '{bytes}'\nsk = '{order_id}'\ncapacity = { mode = 'on-demand', warm_write = 16_000 }`;
    await clickButton(page, 'TOML');
    await timeInput(page, 'The scenario as TOML', scenario);
    await clickButton(page, 'Forms');
    // Long enough to paint the result, and shorter than the delay before fixes are computed.
    await page.waitForTimeout(80);
    runs.push(await timeInput(page, 'Partition key', template));
  }
  return computeMedian(runs);
}

/**
 * Returns the duration of each long task, in milliseconds, while a template is typed and the slider dragged.
 * @param {Page} page
 * @returns {Promise<number[]>}
 */
export async function collectLongTasks(page) {
  await waitUntilIdle(page);
  await page.evaluate(() => performance.clearMarks());
  const key = page.getByLabel('Partition key', { exact: true });
  await key.clear();
  await key.pressSequentially('{status}#{ts | day}', { delay: 120 });
  await page.getByLabel('Shards', { exact: true }).focus();
  for (let step = 0; step < 40; step++) await page.keyboard.press('ArrowRight', { delay: 30 });
  await waitUntilIdle(page);
  return page.evaluate(() => performance.getEntriesByName('long task').map((mark) => /** @type {PerformanceMark} */ (mark).detail));
}
