// Times long runs, Fit, migration and repository import on the command line, each against its baseline.
// usage: commands.js KEYHEAT
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { formatMilliseconds, printRow, printTableHeader } from './markdown.js';
import { DAILY_CYCLE, computeMedian } from './workload.js';

const KEYHEAT = resolve(process.argv[2]);
const ENTITY = `import { Entity } from 'electrodb';
export const order = new Entity({ model: { entity: 'order', service: 'shop', version: '1' }, attributes: { id: { type: 'string' } },
  indexes: { primary: { pk: { field: 'pk', composite: ['id'] } } } }, { table: 'shop' });`;

using directory = mkdtempDisposableSync(join(tmpdir(), 'keyheat-bench-'));

/** Returns `name`. @type {(name: string, text: string) => string} */
function writeInput(name, text) {
  mkdirSync(dirname(join(directory.path, name)), { recursive: true });
  writeFileSync(join(directory.path, name), text);
  return name;
}

/** Returns the median of three runs, in milliseconds. @param {string[]} command */
function timeProcess([program, ...args]) {
  const timeOnce = () => {
    const startTime = performance.now();
    const { status, stderr } = spawnSync(program, args, { cwd: directory.path, maxBuffer: Infinity });
    if (status !== 0 && status !== 1) throw new Error(String(stderr));
    return performance.now() - startTime;
  };
  return computeMedian(Array.from({ length: 3 }, timeOnce));
}

/** @type {(name: string, command: string[], baselineName: string, baseline: string[]) => void} */
function printComparison(name, command, baselineName, baseline) {
  const [commandMs, baselineMs] = [command, baseline].map(timeProcess);
  printRow(name, formatMilliseconds(commandMs), baselineName, formatMilliseconds(baselineMs), `${(commandMs / baselineMs).toFixed(1)}×`);
}

/** @type {(name: string, duration: string, rate: string, design?: string) => string} */
const writeScenario = (name, duration, rate, design = '') => writeInput(`${name}.toml`, `duration = '${duration}'
[entity.order]\ncount = 50_000_000\nsize = '800B'\nfields.id = { kind = 'uuid4' }\nfields.at = { kind = 'time' }
fields.shop = { kind = 'id', count = 2000, zipf = 1.3 }\n[[traffic]]\nop = 'insert'\n${rate}
[[design]]\nname = 'current'\npk = '{shop}#{at | day}'\nsk = '{at | iso}#{id}'\n${design}`);

const cycle = `rate = ${DAILY_CYCLE}`;
const constant = [KEYHEAT, 'run', writeScenario('constant', '30m', 'rate = 6000')];
const day = writeScenario('day', '1d', cycle);
const autoScaling = "capacity = { mode = 'provisioned', read = 5, write = 2000, autoscale = true }";
printTableHeader('Command', 'time', 'baseline', 'time', 'ratio');
printComparison('`run`, a day of hourly rates', [KEYHEAT, 'run', day], 'a constant rate', constant);
printComparison('`run`, a week of them', [KEYHEAT, 'run', writeScenario('week', '7d', cycle)], 'a constant rate', constant);
printComparison('`run`, that week with auto scaling', [KEYHEAT, 'run', writeScenario('scaled', '7d', cycle, autoScaling)], 'a constant rate', constant);
printComparison('`suggest`, the day', [KEYHEAT, 'suggest', day], '`run`', [KEYHEAT, 'run', day]);

const migration = writeScenario('migration', '1d', cycle, "[[design]]\nname = 'next'\npk = '{id}'");
printComparison('`export --as migration`, the day', [KEYHEAT, 'export', migration, '--from', 'current', '--design', 'next', '--as', 'migration'], '`run`', [KEYHEAT, 'run', day]);

const Timestamps = Array.from({ length: 1440 }, (_, minute) => new Date(Date.UTC(2026, 2, 2, 0, minute)).toISOString());
const demand = Timestamps.map((_, minute) => 1500 - 1000 * Math.cos((minute * Math.PI) / 720));
const throttled = demand.map((rate) => Math.max(0, 0.7 * rate - 1000));
const createSeries = (/** @type {string} */ Label, /** @type {number[]} */ rates) => ({ Id: Label, Label, Timestamps, Values: rates.map((rate) => 60 * rate) });
const MetricDataResults = [createSeries('ConsumedWriteCapacityUnits', demand.map((rate, minute) => rate - throttled[minute])), createSeries('WriteThrottleEvents', throttled)];
const metrics = writeInput('metrics.json', JSON.stringify({ MetricDataResults }));
writeInput('observed.toml', execFileSync(KEYHEAT, ['import', constant[2], metrics], { cwd: directory.path, encoding: 'utf8', stdio: 'pipe' }));
printComparison('`fit`, a day of metrics for each minute', [KEYHEAT, 'fit', 'observed.toml'], '`run`', [KEYHEAT, 'run', 'observed.toml']);

writeInput('project/package.json', '{}');
writeInput('project/src/order.ts', ENTITY);
for (let index = 0; index < 5000; index++) {
  writeInput(`project/src/${index % 100}/${index}.ts`, `export const scale${index} = (value: number) => value * ${index};\n`.repeat(80));
}
printComparison('`import`, 5,000 source files', [KEYHEAT, 'import', 'project'], '`grep -r`', ['grep', '-r', 'electrodb', 'project']);
