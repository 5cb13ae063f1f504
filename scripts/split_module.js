// Splits the page's WebAssembly module in two. The primary keeps the functions that run during a first visit, which
// this script records in Chromium, and the secondary gets the rest. `public/modules.js` links them again.
// usage: node scripts/split_module.js SITE_DIRECTORY
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { cpSync, mkdtempDisposableSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { startServer } from '../e2e/serve.js';

const FEATURES = ['bulk-memory', 'multivalue', 'nontrapping-float-to-int', 'reference-types', 'simd'].map((name) => `--enable-${name}`);
const VISITS = [
  { locale: 'en-US', viewport: { width: 1440, height: 900 } },
  { locale: 'ko-KR', viewport: { width: 390, height: 844 } },
];
const WAIT_TIMEOUT_MS = 180_000;

const runWasmSplit = (/** @type {string[]} */ ...args) => execFileSync('wasm-split', [...FEATURES, ...args], { stdio: 'inherit' });

/** Runs in the page or its worker, and returns the bytes of the instrumented module's profile. @param {string} scriptUrl */
async function readProfile(scriptUrl) {
  const { memory, __write_profile: writeProfile } = await (await import(scriptUrl)).default();
  const PAGE_BYTES = 65536;
  const byteCount = writeProfile(0, 0);
  const address = memory.grow(Math.ceil(byteCount / PAGE_BYTES)) * PAGE_BYTES;
  writeProfile(address, byteCount);
  return [...new Uint8Array(memory.buffer, address, byteCount)];
}

/**
 * Returns the profiles of the page and of its worker, for each of `VISITS`.
 * @param {string} directory a site whose module is instrumented
 * @param {string} script the path of the module's script in `directory`
 */
async function recordProfiles(directory, script) {
  const server = await startServer({ '/': directory });
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-background-networking'] });
  const scriptUrl = new URL(script, server.origin).href;
  const profiles = [];
  try {
    for (const visit of VISITS) {
      const page = await browser.newPage({ ...visit, serviceWorkers: 'block' });
      page.setDefaultTimeout(WAIT_TIMEOUT_MS);
      // The profile ends when the page requests the tools module, which is never served.
      await page.route('**/keyheat-tools*', () => {});
      await Promise.all([page.waitForRequest('**/keyheat-tools*'), page.goto(server.origin)]);
      await page.locator('#load svg').waitFor({ state: 'attached' });
      // The pointer moves while the secondary module downloads.
      await page.mouse.move(visit.viewport.width - 1, visit.viewport.height - 1, { steps: 30 });
      profiles.push(await page.evaluate(readProfile, scriptUrl), await page.workers()[0].evaluate(readProfile, scriptUrl));
    }
  } finally {
    await browser.close();
    server.close();
  }
  return profiles;
}

const siteDirectory = process.argv[2];
const html = readFileSync(join(siteDirectory, 'index.html'), 'utf8');
const [, script, wasm] = html.match(/data-script="(.+?)" data-wasm="(.+?)"/) ?? [];
using temporaryDirectory = mkdtempDisposableSync(join(tmpdir(), 'keyheat-split-'));
const getTemporaryPath = (/** @type {string} */ name) => join(temporaryDirectory.path, name);

cpSync(siteDirectory, temporaryDirectory.path, { recursive: true });
runWasmSplit('--instrument', join(siteDirectory, wasm), '-o', getTemporaryPath(wasm));
const profilePaths = (await recordProfiles(temporaryDirectory.path, script)).map((bytes, index) => {
  writeFileSync(getTemporaryPath(`${index}.profile`), new Uint8Array(bytes));
  return getTemporaryPath(`${index}.profile`);
});
runWasmSplit('--merge-profiles', ...profilePaths, '-o', getTemporaryPath('profile'));
runWasmSplit('--profile', getTemporaryPath('profile'), join(siteDirectory, wasm), '-o1', getTemporaryPath('primary'), '-o2', getTemporaryPath('secondary'));

// Two builds of one module can be split differently, so the names depend on the split: a cache must not mix them.
const splitHash = hash('sha256', readFileSync(getTemporaryPath('primary'))).slice(0, 16);
const [primary, secondary] = ['primary', 'secondary'].map((part) => {
  const name = `./keyheat-app-${splitHash}_${part}.wasm`;
  cpSync(getTemporaryPath(part), join(siteDirectory, name));
  return name;
});
rmSync(join(siteDirectory, wasm));
writeFileSync(join(siteDirectory, 'index.html'), html.replaceAll(wasm, primary).replace('data-wasm=', `data-secondary="${secondary}" data-wasm=`));
