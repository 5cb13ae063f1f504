// The part of the TypeScript backfill script that is independent of the service. An export joins it with `table.ts` or
// `bucket.ts`, and adds the constants. The second paragraph has all the imports. `script.py` is its counterpart.

import { createHash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual, parseArgs } from "node:util";

/** Field values as the key builders take them. */
type Fields = Record<string, any>;
/** Attribute values in DynamoDB JSON. An object has its key as the attribute `key`. */
type StoredValues = Record<string, any>;
type Counts = Record<string, number>;
type EntityMapping = {
  name: string;
  source: string;
  target: string;
  discriminator: string;
  patterns: { attribute: string; regex: string; groups: string[] }[];
  specificity: number;
  types: Record<string, string>;
  inputs: string[];
  required: string[];
  computed: string[];
  removed: string[];
  storage?: string;
  build: (fields: any) => Fields;
};
/** `names` maps a name in PRIMARY_KEYS to the deployed table or bucket, where the two differ. */
export type Migration = { client: ServiceClient; names?: Record<string, string> };
type StoredItem = {
  /** A JSON array of the store's name and the key's values. */
  id: string;
  values: StoredValues;
  /** For a copy, the id of the item that it was copied from. */
  origin?: string;
  /** The value on which a write to this item is conditional. */
  version?: string;
};
type Conversion = { source: StoredItem; entity: EntityMapping; target: StoredItem };
type ScanPage = { items: StoredItem[]; cursor: string | null };
type SegmentState = { cursor: string | null; done: boolean; pending: [string, string][]; counts: Counts };

const PAGE_SIZE = 100;
const MAX_ATTEMPTS = 10;
const MAX_CONFLICT_ATTEMPTS = 4;
/** A dry run looks for key collisions among this many items. */
const MAX_TRACKED_KEYS = 2_000_000;
const FAILURES = ["different", "failed"];
const COMMANDS = ["dry-run", "run", "verify", "repair"];
const NUMBER_FORMAT = new Intl.NumberFormat("en-US", { useGrouping: false, notation: "scientific", maximumFractionDigits: 37 });
const USAGE = `usage: node FILE ${COMMANDS.join("|")} [options]
  --name NAME=DEPLOYED  for NAME in ${Object.keys(PRIMARY_KEYS).join(", ")}; may be repeated
  --rate N              items per second, over all parts (default: ${DEFAULT_RATE})
  --workers N           concurrent segments (default: 32)
  --segments N          segments of a new scan (default: ${DEFAULT_SEGMENT_COUNT})
  --checkpoint PATH     the directory of run's progress (default: backfill-checkpoint)
  --parts N             the number of processes that share the work (default: 1)
  --part N              this process's index, from 0
  --endpoint-url URL    by default AWS's`;

/** One item cannot be migrated. */
export class MigrationError extends Error {}

class UsageError extends Error {}

let randomSeed = 0n;

/** Derived from the item's key, so that every attempt picks the same shard. */
export function randomInt(count: number): number {
  return Number(randomSeed % BigInt(count));
}

export function randomUUID(): string {
  const bits = (randomSeed & ~(0xfn << 76n) & ~(3n << 62n)) | (4n << 76n) | (2n << 62n);
  return bits.toString(16).padStart(32, "0").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function getName(migration: Migration, store: string): string {
  return migration.names?.[store] ?? store;
}

function listSources(): string[] {
  return [...new Set(ENTITIES.map((entity) => entity.source))];
}

/** Formats the number in `text` with no exponent and no redundant zero, and keeps all its 38 digits. */
function normalizeNumber(text: string): string {
  const [mantissa = "", exponent] = NUMBER_FORMAT.format(text as `${number}`).split("E");
  const digits = mantissa.replace(/\D/g, "");
  const point = Number(exponent) + 1;
  const sign = mantissa.startsWith("-") && digits !== "0" ? "-" : "";
  if (Number.isNaN(point)) throw new MigrationError(`${text} is not a finite number`);
  if (point <= 0) return `${sign}0.${"0".repeat(-point)}${digits}`;
  return sign + (point >= digits.length ? digits.padEnd(point, "0") : `${digits.slice(0, point)}.${digits.slice(point)}`);
}

function formatId(store: string, values: StoredValues): string {
  const parts = PRIMARY_KEYS[store]!.map(([name, kind]) => {
    const value = values[name]?.[kind];
    if (!value?.length) throw new MigrationError(`key attribute ${name} of ${store} must be a non-empty value of type ${kind}`);
    if (kind === "B") return Buffer.from(value).toString("base64");
    return kind === "N" ? normalizeNumber(value) : value;
  });
  return JSON.stringify([store, ...parts]);
}

function parseId(itemId: string): [string, StoredValues] {
  const [store, ...parts] = JSON.parse(itemId);
  const entries = PRIMARY_KEYS[store]!.map(([name, kind], index) => [
    name,
    { [kind]: kind === "B" ? Buffer.from(parts[index], "base64") : parts[index] },
  ]);
  return [store, Object.fromEntries(entries)];
}

function encodeValue(value: unknown): StoredValues {
  if (typeof value === "string") return { S: value };
  return value instanceof Uint8Array ? { B: Buffer.from(value) } : { N: normalizeNumber(String(value)) };
}

/** Returns the values that the old key holds unambiguously, or undefined if it is not a key of `entity`. */
function captureKeyValues(entity: EntityMapping, values: StoredValues): StoredValues | undefined {
  const captured: StoredValues = {};
  for (const { attribute, regex, groups } of entity.patterns) {
    const text = values[attribute].S ?? values[attribute].N;
    if (text === undefined) continue;
    const lazy = new RegExp(`^${regex}$`, "su").exec(text);
    const greedy = new RegExp(`^${regex.replaceAll("(.*?)", "(.*)")}$`, "su").exec(text);
    if (!lazy || !greedy) return undefined;
    for (const [index, name] of groups.entries()) {
      const value = lazy[index + 1]!;
      const expectedKind = entity.types[name] ?? "S";
      if (value !== greedy[index + 1]) continue;
      if (expectedKind === "S") captured[name] = { S: value };
      else if (expectedKind === "N" && /^-?\d+(\.\d+)?$/.test(value)) captured[name] = { N: normalizeNumber(value) };
    }
  }
  return captured;
}

/** Returns the entity of `item`, and the values in its key. */
function identifyEntity(item: StoredItem): [EntityMapping, StoredValues] {
  const [store] = parseId(item.id);
  const entities = ENTITIES.filter((entity) => entity.source === store);
  const matches = [];
  for (const entity of entities) {
    const captured = captureKeyValues(entity, item.values);
    if (entities.length === 1 || item.values[entity.discriminator]?.S === entity.name) return [entity, captured ?? {}];
    const fieldCount = Object.keys(entity.types).filter((name) => Object.hasOwn(item.values, name)).length;
    if (captured) matches.push({ rank: fieldCount * 2 ** 20 + entity.specificity, entity, captured });
  }
  const maxRank = Math.max(...matches.map((match) => match.rank));
  const best = matches.filter((match) => match.rank === maxRank);
  if (best.length !== 1) throw new MigrationError(`the key must match one entity, but matches ${best.length}`);
  return [best[0]!.entity, best[0]!.captured];
}

/** Returns the computed attributes of the new design. */
function buildAttributes(entity: EntityMapping, values: StoredValues, seed: bigint): StoredValues {
  const fields: Fields = {};
  for (const name of entity.inputs) {
    const kind = entity.types[name] ?? "S";
    const value = values[name];
    if (value === undefined || value.NULL) {
      if (entity.required.includes(name)) throw new MigrationError(`${name} is missing`);
    } else if (!(kind in value)) {
      throw new MigrationError(`${name} must have type ${kind}, but has ${Object.keys(value)[0]}`);
    } else if (kind === "N") {
      const number = Number(value.N);
      fields[name] = value.N.includes(".") || Number.isSafeInteger(number) ? number : BigInt(value.N);
      if (normalizeNumber(String(fields[name])) !== value.N) {
        throw new MigrationError(`${name} has more digits than a JavaScript number: ${value.N}`);
      }
    } else {
      fields[name] = value[kind];
    }
  }
  randomSeed = seed;
  try {
    const built = entity.build(fields);
    const names = entity.computed.filter((name) => built[name] !== undefined);
    return Object.fromEntries(names.map((name) => [name, encodeValue(built[name])]));
  } catch (error) {
    throw new MigrationError(`the new key cannot be built: ${error}`, { cause: error });
  }
}

function computeSeed(itemId: string): bigint {
  return BigInt(`0x${createHash("sha256").update(itemId).digest("hex").slice(0, 32)}`);
}

function isUpToDate(current: StoredItem, { target }: Conversion): boolean {
  return isDeepStrictEqual([current.values, current.origin], [target.values, target.origin]);
}

async function waitBeforeRetry(attempt: number): Promise<void> {
  await setTimeout(((1 + Math.random()) / 2) * Math.min(20 * 2 ** attempt, 2000));
}

/**
 * Makes the item `targetId` agree with the old design, and returns the outcome.
 *
 * The copy is read before its source, and the write is conditional on the copy's version, so older data never
 * replaces newer data. The loop ends only on a pass that finds no difference.
 */
async function reconcileItem(migration: Migration, sourceId: string, targetId: string, canWrite = true): Promise<string> {
  let outcome = "unchanged";
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const current = await getItem(migration, targetId);
    const isForeign = current && current.origin === undefined && targetId !== sourceId;
    const claims: Conversion[] = [];
    for (const origin of new Set([current?.origin ?? sourceId, sourceId])) {
      const source = origin === targetId ? current : await getItem(migration, origin);
      const conversion = source && (await convertItem(migration, source));
      if (conversion?.target.id === targetId) claims.push(conversion);
    }
    const [claim] = claims;
    if (isForeign && claim) throw new MigrationError(`${targetId} exists, and is not a copy`);
    if (isForeign || (!claim && !current)) return outcome;
    if (claims.length === 1 && current && isUpToDate(current, claim!)) return outcome;
    if (claims.length > 1 || !canWrite) {
      // A write of the application may be in progress.
      if (attempt + 1 >= MAX_CONFLICT_ATTEMPTS) {
        if (claims.length > 1) throw new MigrationError(`${claim!.source.id} has the same new key, ${targetId}`);
        return "different";
      }
      await waitBeforeRetry(attempt);
    } else if (await (claim ? writeItem(migration, claim, current) : deleteItem(migration, current!))) {
      outcome = "written";
    } else {
      await waitBeforeRetry(attempt);
    }
  }
  // The item is written continuously, and each of its writers reconciles it again.
  if (outcome === "written") return outcome;
  throw new MigrationError(`${targetId} changed during each of ${MAX_ATTEMPTS} attempts`);
}

/** Reconciles the copies of the current and the previous version of `sourceId`. */
async function syncVersions(migration: Migration, sourceId: string, previous?: StoredItem): Promise<void> {
  const targetIds = new Set<string>();
  for (const item of [await getItem(migration, sourceId), previous]) {
    const conversion = item && (await convertItem(migration, item));
    if (conversion) targetIds.add(conversion.target.id);
  }
  for (const targetId of targetIds) await reconcileItem(migration, sourceId, targetId);
}

async function migrateItem(migration: Migration, conversion: Conversion): Promise<string> {
  const { source, target } = conversion;
  if (source.id === target.id) {
    if (isUpToDate(source, conversion)) return "unchanged";
    if (await writeItem(migration, conversion, source)) return "written";
  } else if (await writeItem(migration, conversion, undefined)) {
    // The source may have been updated or deleted since the scan.
    if (!isDeepStrictEqual(await getItem(migration, source.id), source)) await reconcileItem(migration, source.id, target.id);
    return "written";
  }
  return reconcileItem(migration, source.id, target.id);
}

async function verifySource(migration: Migration, conversion: Conversion, canWrite: boolean): Promise<string> {
  const { source, target } = conversion;
  const current = source.id === target.id ? source : await getItem(migration, target.id);
  if (current && isUpToDate(current, conversion)) return "unchanged";
  return reconcileItem(migration, source.id, target.id, canWrite);
}

async function verifyCopy(migration: Migration, copy: StoredItem, canWrite: boolean): Promise<string> {
  if (copy.origin === undefined) throw new MigrationError("is not a copy");
  const source = await getItem(migration, copy.origin);
  if (source && (await convertItem(migration, source))?.target.id === copy.id) return "unchanged";
  return reconcileItem(migration, copy.origin, copy.id, canWrite);
}

function removeRandomElement<T>(elements: T[]): T {
  return elements.splice(Math.floor(Math.random() * elements.length), 1)[0]!;
}

function addCounts(totals: Counts, counts: Counts): Counts {
  for (const [outcome, count] of Object.entries(counts)) totals[outcome] = (totals[outcome] ?? 0) + count;
  return totals;
}

async function saveJson(path: string, value: unknown, canReplace = true): Promise<void> {
  const temporaryPath = `${path}.${randomBytes(8).toString("hex")}.tmp`;
  await writeFile(temporaryPath, JSON.stringify(value), { flush: true });
  try {
    await (canReplace ? rename : link)(temporaryPath, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(temporaryPath, { force: true });
  }
}

/** One pass over all segments. Only `run` has a checkpoint: one file for each segment. */
class Job {
  migration: Migration;
  options: ReturnType<typeof parseOptions>;
  directory: string | undefined;
  isStopped = false;
  counts: Counts = {};
  origins = new Map<bigint, bigint>();
  nextTime = performance.now();
  reportTime = performance.now();

  constructor(migration: Migration, options: ReturnType<typeof parseOptions>) {
    this.migration = migration;
    this.options = options;
    this.directory = options.command === "run" ? options.checkpoint : undefined;
  }

  async waitForTurn(): Promise<void> {
    this.nextTime = Math.max(this.nextTime + (1000 * this.options.parts) / this.options.rate, performance.now());
    await setTimeout(Math.max(this.nextTime - performance.now(), 0));
  }

  async loadSegments(): Promise<[string, unknown][]> {
    const { command, checkpoint, parts } = this.options;
    const isVerifying = ["verify", "repair"].includes(command);
    const stores = isVerifying ? Object.keys(PRIMARY_KEYS) : listSources();
    const names = Object.keys(PRIMARY_KEYS).map((store) => getName(this.migration, store));
    const identity = [names, ENTITIES.map((entity) => [entity.name, entity.computed, entity.inputs])];
    // A resumed run, and every part of a command, must divide the keys in the same way.
    const isSaved = this.directory || parts > 1;
    const path = `${checkpoint}/${isVerifying ? "verify" : "run"}.json`;
    if (!isSaved || !existsSync(path)) {
      const segments: [string, unknown][] = [];
      for (const store of stores) {
        for (const segment of await listSegments(this.migration, store, this.options.segments)) segments.push([store, segment]);
      }
      if (!isSaved) return segments;
      await mkdir(checkpoint, { recursive: true });
      await saveJson(path, { identity, segments }, false);
    }
    const saved = JSON.parse(await readFile(path, "utf8"));
    if (!isDeepStrictEqual(saved.identity, identity)) {
      throw new UsageError(`--checkpoint ${checkpoint} belongs to another migration, of ${saved.identity[0]}`);
    }
    return saved.segments;
  }

  previewItem(conversion: Conversion): string {
    const { source, target } = conversion;
    if (source.id === target.id) return isUpToDate(source, conversion) ? "unchanged" : "planned";
    const [sourceHash, targetHash] = [computeSeed(source.id), computeSeed(target.id)];
    if ((this.origins.get(targetHash) ?? sourceHash) !== sourceHash) {
      throw new MigrationError(`another item has the same new key, ${target.id}`);
    }
    if (this.origins.size < MAX_TRACKED_KEYS) this.origins.set(targetHash, sourceHash);
    return "planned";
  }

  async processItem(item: StoredItem, conversion: Conversion | undefined): Promise<string> {
    const { command } = this.options;
    if (!conversion) return verifyCopy(this.migration, item, command === "repair");
    if (command === "run") return migrateItem(this.migration, conversion);
    if (command === "dry-run") return this.previewItem(conversion);
    return verifySource(this.migration, conversion, command === "repair");
  }

  /** Yields after each page. */
  async *processSegment(index: number, store: string, segment: unknown): AsyncGenerator<void> {
    const path = this.directory && `${this.directory}/${index}.json`;
    const isSource = listSources().includes(store);
    let state: SegmentState = { cursor: null, done: false, pending: [], counts: {} };
    if (path && existsSync(path)) state = JSON.parse(await readFile(path, "utf8"));
    this.reportCounts(state.counts);
    let counts: Counts = {};
    const recordFailure = (itemId: string, error: unknown) => {
      if (!(error instanceof MigrationError || (error instanceof Error && ITEM_ERRORS.includes(error.name)))) throw error;
      addCounts(counts, { failed: 1 });
      console.error(`${itemId}: ${error.message}`);
    };
    // An interrupted run may have copied an item that was then deleted, and that no scan returns again.
    for (const [sourceId, targetId] of state.pending) {
      await this.waitForTurn();
      await reconcileItem(this.migration, sourceId, targetId).catch((error) => recordFailure(sourceId, error));
    }
    while (!state.done) {
      const { items, cursor } = await scanPage(this.migration, store, segment, state.cursor);
      const page: [StoredItem, Conversion | undefined][] = [];
      while (items.length) {
        const item = removeRandomElement(items);
        try {
          const conversion = isSource ? await convertItem(this.migration, item) : undefined;
          if (conversion || !isSource) page.push([item, conversion]);
        } catch (error) {
          await this.waitForTurn();
          recordFailure(item.id, error);
        }
      }
      if (path && page.length) {
        await saveJson(path, { ...state, pending: page.map(([item, conversion]) => [item.id, conversion!.target.id]) });
      }
      for (const [item, conversion] of page) {
        await this.waitForTurn();
        if (this.isStopped) return;
        try {
          const outcome = await this.processItem(item, conversion);
          addCounts(counts, { [outcome]: 1 });
          if (outcome === "different") console.error(`${item.id}: the two designs differ`);
        } catch (error) {
          recordFailure(item.id, error);
        }
      }
      state = { cursor, done: cursor === null, pending: [], counts: addCounts({ ...state.counts }, counts) };
      if (path) await saveJson(path, state);
      this.reportCounts(counts);
      counts = {};
      yield;
    }
  }

  reportCounts(counts: Counts): void {
    addCounts(this.counts, counts);
    if (performance.now() - this.reportTime > 10_000) {
      this.reportTime = performance.now();
      console.error(JSON.stringify(this.counts));
    }
  }

  /** Each worker takes one page at a time from a random segment, which spreads the load over the partitions. */
  async runWorkers(): Promise<void> {
    const { part, parts, workers } = this.options;
    const queue = (await this.loadSegments()).flatMap(([store, segment], index) =>
      index % parts === part ? [this.processSegment(index, store, segment)] : [],
    );
    const processPages = async () => {
      while (queue.length && !this.isStopped) {
        const pages = removeRandomElement(queue);
        if (!(await pages.next()).done) queue.push(pages);
      }
    };
    try {
      await Promise.all(Array.from({ length: workers }, processPages));
    } finally {
      this.isStopped = true;
    }
  }
}

function parseOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      name: { type: "string", multiple: true, default: [] },
      rate: { type: "string", default: String(DEFAULT_RATE) },
      workers: { type: "string", default: "32" },
      segments: { type: "string", default: String(DEFAULT_SEGMENT_COUNT) },
      checkpoint: { type: "string", default: "backfill-checkpoint" },
      parts: { type: "string", default: "1" },
      part: { type: "string", default: "0" },
      "endpoint-url": { type: "string" },
    },
  });
  const [command = ""] = positionals;
  if (positionals.length !== 1 || !COMMANDS.includes(command)) throw new UsageError(USAGE);
  const [rate, workers, segments, parts] = (["rate", "workers", "segments", "parts"] as const).map((name) => {
    const value = Number(values[name]);
    if (value > 0 && (name === "rate" || Number.isInteger(value))) return value;
    throw new UsageError(`--${name} must be positive, but is ${values[name]}`);
  }) as [number, number, number, number];
  const part = Number(values.part);
  if (!(Number.isInteger(part) && part >= 0 && part < parts)) {
    throw new UsageError(`--part must be from 0 to ${parts - 1}, but is ${values.part}`);
  }
  const names: Record<string, string> = {};
  for (const pair of values.name) {
    const [name = "", deployed] = pair.split("=");
    if (!Object.hasOwn(PRIMARY_KEYS, name) || !deployed) {
      throw new UsageError(`--name must be NAME=DEPLOYED with NAME in ${Object.keys(PRIMARY_KEYS)}, but is ${pair}`);
    }
    names[name] = deployed;
  }
  const deployedNames = Object.keys(PRIMARY_KEYS).map((name) => names[name] ?? name);
  if (new Set(deployedNames).size < deployedNames.length) {
    throw new UsageError(`--name must give distinct names, but gives ${deployedNames}`);
  }
  return { command, names, rate, workers, segments, part, parts, checkpoint: values.checkpoint, endpoint: values["endpoint-url"] };
}

/** Prints the count of each outcome. Returns 1 if any item failed or differs. */
async function main(): Promise<number> {
  if (process.argv.includes("--help")) {
    console.log(USAGE);
    return 0;
  }
  try {
    const options = parseOptions();
    const job = new Job({ client: createClient(options.endpoint), names: options.names }, options);
    await job.runWorkers();
    console.log(JSON.stringify(job.counts));
    return Number(FAILURES.some((outcome) => job.counts[outcome]));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    console.error(error.message);
    return 2;
  }
}
