// Benchmark setup: a loopback server for the site and DuckDB-Wasm, Chromium, and input files.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { startServer } from '../e2e/serve.js';
import { generateOrdersCsv } from './workload.js';

export const SITE_DIRECTORY = process.env.KEYHEAT_DIST ?? 'dist';
export const temporaryDirectory = mkdtempSync(join(tmpdir(), 'keyheat-bench-'));
writeFileSync(join(temporaryDirectory, 'index.html'), '<script src="peer.js"></script><input type="file">');
const server = await startServer({ '/keyheat/': SITE_DIRECTORY, '/peer/': temporaryDirectory, '/duckdb/': 'node_modules/@duckdb/duckdb-wasm/dist' });
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-background-networking'] });
export const siteUrl = `${server.origin}/keyheat/`;
export const peerUrl = `${server.origin}/peer/`;

export async function createColdPage() {
  const context = await browser.newContext({ locale: 'en-US', viewport: { width: 1440, height: 900 }, serviceWorkers: 'block' });
  context.setDefaultTimeout(180_000);
  return context.newPage();
}

/** @param {number} rowCount */
export function writeOrdersFile(rowCount) {
  const file = join(temporaryDirectory, String(rowCount), 'orders.csv');
  mkdirSync(join(file, '..'));
  writeFileSync(file, generateOrdersCsv(rowCount));
  return { file, rowCount };
}

export async function shutDown() {
  await browser.close();
  server.close();
  rmSync(temporaryDirectory, { recursive: true });
}
