// The runtime of exported TypeScript. An export copies only the imports and definitions that it references.
// A definition has a doc comment of one line, and comes after the definitions that it uses.
import { createHash, randomInt, randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { DeleteObjectCommand, DeleteObjectsCommand, GetObjectCommand, type ListObjectsV2CommandInput } from "@aws-sdk/client-s3";
import { NoSuchKey, PutObjectCommand } from "@aws-sdk/client-s3";
import { type PutObjectCommandInput, type S3Client, S3ServiceException, paginateListObjectsV2 } from "@aws-sdk/client-s3";
import { BatchGetCommand, BatchWriteCommand, DeleteCommand } from "@aws-sdk/lib-dynamodb";
import { type DynamoDBDocumentClient, GetCommand } from "@aws-sdk/lib-dynamodb";
import { type GetCommandInput, type NativeAttributeValue, PutCommand } from "@aws-sdk/lib-dynamodb";
import { type QueryCommandInput, type ScanCommandInput, TransactGetCommand } from "@aws-sdk/lib-dynamodb";
import { TransactWriteCommand, UpdateCommand, paginateQuery, paginateScan } from "@aws-sdk/lib-dynamodb";
import { Entity as ElectroEntity, Service as ElectroService } from "electrodb";

export type Table = { client: DynamoDBDocumentClient; name: string };
export type Bucket = { client: S3Client; name: string };
export type Attributes = Record<string, NativeAttributeValue>;
export type ObjectVersion = { body: Uint8Array; etag: string };
export type PagedItems<T> = T[] & { readonly cursor?: string };
type _Pager = { limit: number; names: string[]; count: number; state: Attributes; lookups: Map<string, Attributes[]>; hasMore: boolean };
type ObjectBody = PutObjectCommandInput["Body"];
type ObjectEntry = Record<string, any>;
type PageFilter = (page: Attributes[]) => Promise<Attributes[]>;
type ObjectFilter = (page: ObjectEntry[]) => Promise<ObjectEntry[]>;
type Request<Input> = Omit<Input, "TableName">;
const SECOND = 1000;
const MINUTE = 60_000;
const HOUR = 3_600_000;
const DAY = 86_400_000;
const BASE_DELAY_MS = 50;
const MAX_DELAY_MS = 5000;
const MAX_STALLED_ATTEMPTS = 8;

/** A time with no zone is UTC. */
function _parseIso(text: string): Date {
  const iso = text.trim().replace(" ", "T");
  return new Date(/T[^Zz+-]*$/.test(iso) ? `${iso}Z` : iso);
}

/** Parses `text` with a strptime `pattern`. A time with no zone is UTC. */
function _parseTime(text: string, pattern: string): Date {
  const fieldPatterns: Record<string, string> = { Y: "\\d{4}", z: "[+-][\\d:]+", ".f": "(?:\\.\\d+)?" };
  const group = (match: string, code?: string) =>
    code ? `(?<${code.at(-1)}>${fieldPatterns[code] ?? (/[aAbBp]/.test(code) ? "[A-Za-z]+" : "\\d\\d?")})` : `\\${match}`;
  const fields = new RegExp(`^${pattern.replace(/%(\.f|\w)|[^\w\s]/g, group)}$`).exec(text.trim())?.groups;
  if (!fields) throw new RangeError(`${text} does not match ${pattern}`);
  const { Y, y, m, b, B, d = 1, H = 0, I, p, M = 0, S = 0, f, z = "+0000" } = fields;
  const year = Number(Y ?? Number(y) + (Number(y) < 69 ? 2000 : 1900));
  const month = m ? Number(m) - 1 : "janfebmaraprmayjunjulaugsepoctnovdec".indexOf((b ?? B ?? "").slice(0, 3).toLowerCase()) / 3;
  const hour = I ? (Number(I) % 12) + (p?.toUpperCase() === "PM" ? 12 : 0) : Number(H);
  const offset = Number(z.slice(0, 3)) * 60 + Number(z[0] + z.slice(-2));
  const millis = Number(`${f?.slice(1) ?? ""}000`.slice(0, 3));
  return new Date(Date.UTC(year, month, Number(d), hour, Number(M) - offset, Number(S), millis));
}

/** Returns a date whose UTC fields are the local fields of `time` in `timeZone`. */
function _shiftToZone(time: Date, timeZone: string): Date {
  const clock = time.toLocaleString("sv-SE", { timeZone }).replace(" ", "T");
  return new Date(clock + time.toISOString().slice(19));
}

function _floorTime(time: Date, step: number): Date {
  return new Date(Math.floor(time.getTime() / step) * step);
}

function _ceilTime(millis: number, step: number): number {
  return Math.ceil(millis / step) * step;
}

/** Zero-based. */
function _getDayOfYear(time: Date): number {
  return Math.floor((time.getTime() - Date.UTC(time.getUTCFullYear(), 0)) / DAY);
}

/** The Thursday of an ISO week determines its year and number. */
function _getIsoThursday(time: Date): Date {
  return new Date(time.getTime() + (4 - (time.getUTCDay() || 7)) * DAY);
}

function _encodeDigits(bits: bigint, alphabet: string, length: number): string {
  const base = BigInt(alphabet.length);
  const getDigit = (index: number) => alphabet[Number((bits / base ** BigInt(length - 1 - index)) % base)];
  return Array.from({ length }, (_, index) => getDigit(index)).join("");
}

/** Returns the lowest ULID of `time` if `fill` is 0, and the highest if it is -1. */
function _encodeUlidBound(time: Date, fill: number): string {
  const bits = (BigInt(time.getTime()) << 80n) | BigInt.asUintN(80, BigInt(fill));
  return _encodeDigits(bits, "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 26);
}

/** Returns a lower bound on the UUIDs of `time` if `fill` is 0, and an upper bound if it is -1. */
function _encodeUuid7Bound(time: Date, fill: number): string {
  const hex = time.getTime().toString(16).padStart(12, "0").padEnd(32, fill ? "f" : "0");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** Returns the lowest KSUID in the second of `time` if `fill` is 0, and the highest if it is -1. */
function _encodeKsuidBound(time: Date, fill: number): string {
  const seconds = Math.max(Math.floor(time.getTime() / 1000) - 1_400_000_000, 0);
  const bits = (BigInt(seconds) << 128n) | BigInt.asUintN(128, BigInt(fill));
  return _encodeDigits(bits, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 27);
}

/** Returns the lowest Snowflake id of `time` if `fill` is 0, and the highest if it is -1. */
function _encodeSnowflakeBound(time: Date, fill: number): bigint {
  return (BigInt(Math.max(time.getTime() - 1_288_834_974_657, 0)) << 22n) | BigInt.asUintN(22, BigInt(fill));
}

/** Inserts zeros after the sign. `width` excludes the fraction. */
function _padNumber(text: string, width: number): string {
  const [, sign = "", integer = "", fraction = ""] = /^(-?)([^.]*)(.*)$/s.exec(text) ?? [];
  return sign + "0".repeat(Math.max(width - sign.length - [...integer].length, 0)) + integer + fraction;
}

/** An integer string keeps its full precision. */
function _floorToBigint(value: string | number): bigint {
  return BigInt(/^[+-]?\d+$/.test(String(value)) ? value : Math.floor(Number(value)));
}

/** Never negative, unlike `%`. */
function _floorModulo(value: bigint, divisor: bigint): bigint {
  return ((value % divisor) + divisor) % divisor;
}

/** Rounds down, unlike `/`. */
function _floorDivide(value: bigint, divisor: bigint): bigint {
  return (value - _floorModulo(value, divisor)) / divisor;
}

/** Java's `String.hashCode`. */
function _computeJavaHash(text: string): number {
  return text.split("").reduce((hash, unit) => (Math.imul(hash, 31) + unit.charCodeAt(0)) | 0, 0);
}

/** MurmurHash3 (x86, 32 bits, seed 0) of the UTF-8 bytes, unsigned. */
function _computeMurmur3(text: string): number {
  const bytes = Buffer.from(text);
  const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));
  let hash = 0;
  for (let offset = 0; offset < bytes.length; offset += 4) {
    const size = Math.min(4, bytes.length - offset);
    hash ^= Math.imul(rotate(Math.imul(bytes.readUIntLE(offset, size), 0xcc9e2d51), 15), 0x1b873593);
    if (size === 4) hash = (Math.imul(rotate(hash, 13), 5) + 0xe6546b64) | 0;
  }
  hash ^= bytes.length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function _listIntegers(length: number): number[] {
  return Array.from({ length }, (_, number) => number);
}

function _listDigitStrings(base: number, width: number): string[] {
  return _listIntegers(base ** width).map((number) => number.toString(base).padStart(width, "0"));
}

function _shuffleValues<T>(values: T[]): T[] {
  const ranked = values.map((value) => ({ value, rank: Math.random() }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ value }) => value);
}

/** An integer keeps its full precision. */
function _parseNumber(text: string): number | bigint {
  return /^-?\d+$/.test(text) ? BigInt(text) : Number(text);
}

/** The order of DynamoDB and S3: numbers by value, and strings by their UTF-8 bytes. */
function _compareValues<T extends string | number | bigint | Uint8Array>(a: T, b: T): number {
  if (typeof a === "string" && typeof b === "string") return Buffer.compare(Buffer.from(a), Buffer.from(b));
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  return Number(a > b) - Number(a < b);
}

/** Returns the label of each time bucket from `start` to `end`, oldest first. */
function _listPeriods<T>(start: Date, end: Date, step: number, formatPeriod: (time: Date) => T): T[] {
  const labels = new Map<string, T>();
  for (let millis = start.getTime(); millis < end.getTime() + step; millis += step) {
    const label = formatPeriod(new Date(Math.min(millis, end.getTime())));
    labels.set(String(label), label);
  }
  return [...labels.values()];
}

/** Returns the results in the order of `values`. After a call fails, no other is started. */
async function _mapParallel<T, U>(send: (value: T, index: number) => Promise<U>, values: T[]): Promise<U[]> {
  const results: U[] = [];
  const errors: unknown[] = [];
  const queue = values.entries();
  const runWorker = async () => {
    for (const [index, value] of queue) {
      if (errors.length > 0) return;
      await send(value, index).then((result) => (results[index] = result), (error) => errors.push(error));
    }
  };
  // The SDK has 50 sockets by default.
  await Promise.all(Array.from({ length: 50 }, runWorker));
  if (errors.length > 0) throw errors[0];
  return results;
}

/** Calls `read` with each combination of `choices`. */
async function _readParallel<Arguments extends unknown[], T>(
  read: (...combination: Arguments) => Promise<T[]>,
  ...choices: { [Index in keyof Arguments]: Arguments[Index][] }
): Promise<T[]> {
  let combinations: unknown[][] = [[]];
  for (const values of choices) combinations = combinations.flatMap((head) => values.map((value) => [...head, value]));
  return (await _mapParallel((combination) => read(...(combination as Arguments)), combinations)).flat();
}

/** `send` returns the unprocessed requests, which are resent with exponential backoff and jitter. */
async function _sendBatches<T>(requests: T[], batchSize: number, send: (batch: T[]) => Promise<T[]>): Promise<void> {
  for (let offset = 0; offset < requests.length; offset += batchSize) {
    let pending = requests.slice(offset, offset + batchSize);
    let stalledAttempts = 0;
    for (let delayMs = BASE_DELAY_MS; ; delayMs = Math.min(2 * delayMs, MAX_DELAY_MS)) {
      const unprocessed = await send(pending);
      if (unprocessed.length === 0) break;
      stalledAttempts = unprocessed.length === pending.length ? stalledAttempts + 1 : 0;
      if (stalledAttempts === MAX_STALLED_ATTEMPTS) {
        throw new Error(
          `${unprocessed.length} requests of the batch at offset ${offset} are unprocessed` +
            ` after ${stalledAttempts} attempts without progress; later batches were not sent`,
        );
      }
      await setTimeout(randomInt(delayMs / 2, delayMs));
      pending = unprocessed;
    }
  }
}

async function _keepPage<T>(page: T[]): Promise<T[]> {
  return page;
}

async function _getItem(table: Table, request: Request<GetCommandInput>, filterPage: PageFilter = _keepPage) {
  const { Item } = await table.client.send(new GetCommand({ TableName: table.name, ...request }));
  return filterPage(Item ? [Item] : []);
}

/** Returns an element of `TransactItems`. */
function _buildAction(table: Table, action: string, request: Attributes): Attributes {
  return { [action]: { TableName: table.name, ...request } };
}

/** Sends the actions of every read of every step in one request. Returns the items that each read finds. */
async function _transactGetItems(table: Table, steps: Attributes[][][]): Promise<Attributes[][][]> {
  const TransactItems = steps.flat(2).map(({ Get }) => ({ Get }));
  const response = TransactItems.length > 0 ? await table.client.send(new TransactGetCommand({ TransactItems })) : undefined;
  const responses = response?.Responses ?? [];
  return steps.map((reads) => reads.map((read) => responses.splice(0, read.length).flatMap(({ Item }) => (Item ? [Item] : []))));
}

async function _transactGetItem(table: Table, request: Request<GetCommandInput>, filterPage: PageFilter = _keepPage) {
  return filterPage((await _transactGetItems(table, [[[_buildAction(table, "Get", request)]]])).flat(2));
}

/** Reads `pages` until the last one, or until `limit` items have passed `filterPage`. */
async function _collectItems(pages: AsyncIterable<{ Items?: Attributes[] }>, limit: number, filterPage: PageFilter) {
  const items: Attributes[] = [];
  for await (const page of pages) {
    for (const item of await filterPage(page.Items ?? [])) items.push(item);
    if (items.length >= limit) break;
  }
  return items.slice(0, limit);
}

function _queryItems(table: Table, limit: number, request: Request<QueryCommandInput>, filterPage: PageFilter = _keepPage) {
  const { client, name: TableName } = table;
  return _collectItems(paginateQuery({ client, pageSize: request.Limit }, { TableName, ...request }), limit, filterPage);
}

function _scanItems(table: Table, limit: number, request: Request<ScanCommandInput>, filterPage: PageFilter = _keepPage) {
  const { client, name: TableName } = table;
  return _collectItems(paginateScan({ client, pageSize: request.Limit }, { TableName, ...request }), limit, filterPage);
}

function _selectEntity(items: Attributes[], attribute: string, entity: string): Attributes[] {
  return items.filter((item) => item[attribute] === entity);
}

/** `limits` has the attribute that names an item's entity, and the item count of each entity that ends paging. */
async function _queryCollection(
  { client, name: TableName }: Table,
  limits: [string, Record<string, number>],
  request: Request<QueryCommandInput>,
  filterPage: PageFilter = _keepPage,
): Promise<Attributes[]> {
  const [attribute, counts] = [limits[0], Object.entries(limits[1])];
  const items: Attributes[] = [];
  for await (const page of paginateQuery({ client, pageSize: request.Limit }, { TableName, ...request })) {
    for (const item of await filterPage(page.Items ?? [])) items.push(item);
    if (counts.length > 0 && counts.every(([entity, count]) => _selectEntity(items, attribute, entity).length >= count)) break;
  }
  return items;
}

/** Adds to `request` the key condition of `query`, which holds the parameters of an ElectroDB query. */
function _addKeyCondition(query: Attributes, request: Request<QueryCommandInput>): Request<QueryCommandInput> {
  const placeholders: string[] = query.KeyConditionExpression.match(/[#:]\w+/g);
  const selectUsed = (entries: Attributes) => Object.fromEntries(Object.entries(entries).filter(([name]) => placeholders.includes(name)));
  return {
    ...request,
    KeyConditionExpression: query.KeyConditionExpression,
    ExpressionAttributeNames: { ...selectUsed(query.ExpressionAttributeNames), ...request.ExpressionAttributeNames },
    ExpressionAttributeValues: { ...selectUsed(query.ExpressionAttributeValues), ...request.ExpressionAttributeValues },
  };
}

/** The setter of the key attribute `name`. ElectroDB passes every attribute in a put, and only changed ones in a patch. */
function _computeIndexKey<T>(item: Attributes, name: string, inputs: string[], buildKey: (item: T) => Attributes) {
  const value = inputs.every((input) => input in item) ? buildKey(item as T)[name] : undefined;
  if (value === undefined && !(name in item)) {
    throw new Error(`A patch cannot remove ${name}, or compute it without ${inputs.join(", ")}; use an exported update or a put`);
  }
  return value;
}

/** Throws if a patch omits the attribute `name`, from which a key is computed. */
function _requireAttribute(item: Attributes, name: string) {
  if (!(name in item)) throw new Error(`A key is computed from ${name}, so the patch must also set it`);
  return item[name];
}

function _serializeKey(item: Attributes, names: string[]): string {
  return JSON.stringify(names.map((name) => (item[name] instanceof Uint8Array ? [...item[name]] : String(item[name]))));
}

/** Groups `shards` by the `identity` attributes, and sums the `counters` attributes. */
function _sumShards(shards: Attributes[], identity: string[], counters: string[]): Attributes[] {
  const totals = new Map<string, Attributes>();
  for (const shard of shards) {
    const id = _serializeKey(shard, identity);
    const sums = counters.map((name) => [name, (totals.get(id)?.[name] ?? 0) + (shard[name] ?? 0)]);
    totals.set(id, { ...shard, ...Object.fromEntries(sums) });
  }
  return [...totals.values()];
}

function _selectAttributes(item: Attributes, names: string[]): Attributes {
  return Object.fromEntries(names.map((name) => [name, Object.hasOwn(item, name) ? item[name] : undefined]));
}

/** Returns the table's items with the keys of `entries`, in their order, without any that do not exist. */
async function _fetchItems(table: Table, keyNames: string[], entries: Attributes[], options: Attributes) {
  const keys = new Map(entries.map((entry) => [_serializeKey(entry, keyNames), _selectAttributes(entry, keyNames)]));
  const itemsByKey = new Map<string, Attributes>();
  await _sendBatches([...keys.values()], 100, async (Keys) => {
    const response = await table.client.send(new BatchGetCommand({ RequestItems: { [table.name]: { Keys, ...options } } }));
    for (const item of response.Responses?.[table.name] ?? []) itemsByKey.set(_serializeKey(item, keyNames), item);
    return response.UnprocessedKeys?.[table.name]?.Keys ?? [];
  });
  return [...keys.keys()].flatMap((key) => itemsByKey.get(key) ?? []);
}

/** Returns the items that each read's GetItem requests find. The requests differ only in `Key`. */
async function _batchGetItems(table: Table, keyNames: string[], reads: Attributes[][]): Promise<Attributes[][]> {
  const requests = reads.flat();
  const { Key: _, ...options } = requests[0] ?? {};
  const items = await _fetchItems(table, keyNames, requests.map(({ Key }) => Key), options);
  const itemsByKey = new Map(items.map((item) => [_serializeKey(item, keyNames), item]));
  return reads.map((read) => read.flatMap(({ Key }) => itemsByKey.get(_serializeKey(Key, keyNames)) ?? []));
}

/** Prefixes each value's text with its DynamoDB type. */
function _encodeAttributes(item: Attributes, names: string[]): Record<string, string> {
  const encode = (value: unknown) =>
    value instanceof Uint8Array ? `B${Buffer.from(value).toString("base64")}` : `${typeof value === "string" ? "S" : "N"}${value}`;
  return Object.fromEntries(names.map((name) => [name, encode(item[name])]));
}

function _decodeAttributes(encoded: Record<string, string>): Attributes {
  const decode = (type: string, text: string) => (type === "B" ? Buffer.from(text, "base64") : type === "N" ? _parseNumber(text) : text);
  return Object.fromEntries(Object.entries(encoded).map(([name, text]) => [name, decode(text.charAt(0), text.slice(1))]));
}

/** Returns the position of a paged read. The attributes `names` identify the position of an item. */
function _createPager(cursor: string | undefined, limit: number, names: string[]): _Pager {
  try {
    const state = cursor ? JSON.parse(Buffer.from(cursor, "base64url").toString()) : { count: 0 };
    return { limit, names, count: Number(BigInt(state.count)), state, lookups: new Map(), hasMore: false };
  } catch (cause) {
    throw new RangeError(`cursor ${cursor} was not returned by this read`, { cause });
  }
}

/** Returns the time of the first page, so that all pages have the same time range. */
function _pinTime(pager: _Pager, time: Date): Date {
  return new Date((pager.state.time ??= time.getTime()));
}

/** Calls `readItems` from the position of this shard or time bucket. A position of `null` is its end. */
async function _resumeLookup<Limit>(
  pager: _Pager,
  readItems: (table: Table, limit: Limit, request: Request<QueryCommandInput>, filterPage: PageFilter) => Promise<Attributes[]>,
  table: Table,
  limit: NoInfer<Limit>,
  request: Request<QueryCommandInput>,
  filterPage: PageFilter = _keepPage,
): Promise<Attributes[]> {
  const values = request.ExpressionAttributeValues ?? {};
  const lookupId = createHash("sha256").update(_serializeKey(values, Object.keys(values))).digest("hex").slice(0, 12);
  const position = pager.state[lookupId];
  if (position === null) return [];
  const items = await readItems(table, limit, { ...request, ExclusiveStartKey: position && _decodeAttributes(position) }, filterPage);
  pager.lookups.set(lookupId, items);
  return [...items];
}

/** Returns the first page of the merged `results`, and advances each lookup past its items in that page. */
function _takePage(pager: _Pager, results: Attributes[]): Attributes[] {
  const page = results.slice(0, pager.limit);
  const [merged, returned] = [new Set(results), new Set(page)];
  for (const [lookupId, items] of pager.lookups) {
    const pending = items.filter((item) => merged.has(item));
    const end = pending.findIndex((item) => !returned.has(item));
    const last = pending[(end < 0 ? pending.length : end) - 1];
    if (end < 0 && pending.length < pager.limit) pager.state[lookupId] = null;
    else if (last) pager.state[lookupId] = _encodeAttributes(last, pager.names);
  }
  pager.hasMore = page.length === pager.limit;
  return page;
}

/** Adds a marker with the attributes of the last returned item, which a stable sort puts before its ties. */
function _prependPosition(pager: _Pager, results: Attributes[]): Attributes[] {
  return pager.state.last ? [_decodeAttributes(pager.state.last), ...results] : results;
}

/** Returns the page after the last returned item, or after its marker if that item has changed. */
function _takeSortedPage(pager: _Pager, results: Attributes[]): Attributes[] {
  const last = JSON.stringify(pager.state.last);
  const start = last ? results.findLastIndex((item) => JSON.stringify(_encodeAttributes(item, pager.names)) === last) + 1 : 0;
  const page = results.slice(start, start + pager.limit);
  pager.hasMore = page.length === pager.limit;
  if (pager.hasMore) pager.state.last = _encodeAttributes(page.at(-1)!, pager.names);
  return page;
}

/** `cursor` is not enumerable, so the page compares equal to a plain array. */
function _attachCursor<T>(pager: _Pager, items: T[]): PagedItems<T> {
  const state = JSON.stringify({ ...pager.state, count: pager.count + pager.limit });
  return Object.defineProperty(items, "cursor", { value: pager.hasMore ? Buffer.from(state).toString("base64url") : undefined });
}

function _projectItems(items: Attributes[], names: string[]): Attributes[] {
  return items.map((item) => Object.fromEntries(Object.entries(item).filter(([name]) => names.includes(name))));
}

/** Returns the value of the TTL attribute, in epoch seconds, for an item that is created now. */
function _computeExpirationTime(ttlSeconds: number): number {
  return Math.floor(Date.now() / 1000) + ttlSeconds;
}

function _omitAttributes(item: Attributes, names: string[]): Attributes {
  return Object.fromEntries(Object.entries(item).filter(([name]) => !names.includes(name)));
}

/** Returns a copy of `item` with `changes`. `undefined` removes an attribute. */
function _applyChanges<T extends Attributes>(item: T, changes: Partial<T>): T {
  return Object.fromEntries(Object.entries({ ...item, ...changes }).filter(([, value]) => value !== undefined)) as T;
}

/** Requires an existing item with every `expected` value. `undefined` requires a missing attribute. */
function _buildCondition(key: Attributes, expected: Attributes[]) {
  const clauses = ["attribute_exists(#key)"];
  const names: Record<string, string> = { "#key": Object.keys(key)[0]! };
  const values: Attributes = {};
  for (const [index, [name, value]] of expected.flatMap((attributes) => Object.entries(attributes)).entries()) {
    names[`#c${index}`] = name;
    clauses.push(value === undefined ? `attribute_not_exists(#c${index})` : `#c${index} = :c${index}`);
    if (value !== undefined) values[`:c${index}`] = value;
  }
  return {
    ConditionExpression: clauses.join(" AND "),
    ExpressionAttributeNames: names,
    ExpressionAttributeValues: Object.keys(values).length > 0 ? values : undefined,
  };
}

function _buildInsertRequest(Item: Attributes, partitionKey: string) {
  return { Item, ConditionExpression: "attribute_not_exists(#key)", ExpressionAttributeNames: { "#key": partitionKey } };
}

function _buildReplaceRequest(key: Attributes, Item: Attributes, expected: Attributes[]) {
  return { Item, ..._buildCondition(key, expected) };
}

function _buildDeleteRequest(Key: Attributes, expected: Attributes[]) {
  return { Key, ..._buildCondition(Key, expected) };
}

/** `undefined` in `values` removes an attribute. Only an update with `increments` can create the item. */
function _buildUpdateRequest(Key: Attributes, values: Attributes, expected: Attributes[], increments?: Attributes) {
  const request = { Key, ..._buildCondition(Key, expected) };
  const clauses = { SET: [] as string[], REMOVE: [] as string[], ADD: [] as string[] };
  for (const [index, [name, value]] of Object.entries({ ...values, ...increments }).entries()) {
    request.ExpressionAttributeNames[`#u${index}`] = name;
    if (value === undefined) {
      clauses.REMOVE.push(`#u${index}`);
      continue;
    }
    (request.ExpressionAttributeValues ??= {})[`:u${index}`] = value;
    if (Object.hasOwn(values, name)) clauses.SET.push(`#u${index} = :u${index}`);
    else clauses.ADD.push(`#u${index} :u${index}`);
  }
  if (increments) request.ConditionExpression += " OR attribute_not_exists(#key)";
  const usedClauses = Object.entries(clauses).filter(([, parts]) => parts.length > 0);
  return { ...request, UpdateExpression: usedClauses.map(([verb, parts]) => `${verb} ${parts.join(", ")}`).join(" ") };
}

/** Makes an update also append `entry` to the list `name`, which it creates if necessary. */
function _addListAppendAction(request: ReturnType<typeof _buildUpdateRequest>, name: string, entry: string) {
  const action = "SET #list = list_append(if_not_exists(#list, :empty), :entries)";
  const others = request.UpdateExpression;
  return {
    ...request,
    UpdateExpression: others.startsWith("SET ") ? `${action}, ${others.slice(4)}` : `${action} ${others}`.trim(),
    ExpressionAttributeNames: { ...request.ExpressionAttributeNames, "#list": name },
    ExpressionAttributeValues: { ...request.ExpressionAttributeValues, ":empty": [], ":entries": [entry] },
  };
}

function _appendToItem(item: Attributes, name: string, entry: string): Attributes {
  return { ...item, [name]: [...((item[name] ?? []) as string[]), entry] };
}

async function _transactWrite(table: Table, TransactItems: Attributes[]): Promise<void> {
  if (TransactItems.length > 0) await table.client.send(new TransactWriteCommand({ TransactItems }));
}

/** Replaces the item at `oldKey` with `item`, whose key can differ. */
function _buildMoveActions(table: Table, oldKey: Attributes, item: Attributes, expected: Attributes[]): Attributes[] {
  const keyNames = Object.keys(oldKey);
  // A transaction cannot have two actions on one key.
  if (_serializeKey(item, keyNames) === _serializeKey(oldKey, keyNames)) {
    return [_buildAction(table, "Put", _buildReplaceRequest(oldKey, item, expected))];
  }
  return [
    _buildAction(table, "Delete", _buildDeleteRequest(oldKey, expected)),
    _buildAction(table, "Put", _buildInsertRequest(item, keyNames[0]!)),
  ];
}

function _sendWriteRequests(table: Table, requests: Attributes[]): Promise<void> {
  return _sendBatches(requests, 25, async (batch) => {
    const response = await table.client.send(new BatchWriteCommand({ RequestItems: { [table.name]: batch } }));
    return response.UnprocessedItems?.[table.name] ?? [];
  });
}

/** Of several items with one key, only the last is written. */
function _putItems(table: Table, keyNames: string[], items: Attributes[]): Promise<void> {
  const requests = new Map(items.map((Item) => [_serializeKey(Item, keyNames), { PutRequest: { Item } }]));
  return _sendWriteRequests(table, [...requests.values()]);
}

/** A batch cannot have two requests for one key. */
function _deleteItems(table: Table, keyNames: string[], keys: Attributes[]): Promise<void> {
  const requests = new Map(keys.map((Key) => [_serializeKey(Key, keyNames), { DeleteRequest: { Key } }]));
  return _sendWriteRequests(table, [...requests.values()]);
}

/** Returns an empty array if `Key` does not exist. */
async function _getObject(bucket: Bucket, Key: string, filterPage: ObjectFilter = _keepPage) {
  try {
    const response = await bucket.client.send(new GetObjectCommand({ Bucket: bucket.name, Key }));
    return await filterPage([{ ...response, Key, Body: await response.Body?.transformToByteArray() }]);
  } catch (error) {
    if (error instanceof NoSuchKey) return [];
    throw error;
  }
}

function _getPrecedingKey(key: string): string {
  return key.replace(/.$/su, (last) => `${String.fromCodePoint(last.codePointAt(0)! - 1)}~`);
}

/** Stops after the keys that start with `end`, or once `limit` objects have passed `filterPage`. */
async function _listObjects(
  { client, name: Bucket }: Bucket,
  limit: number,
  request: Omit<ListObjectsV2CommandInput, "Bucket">,
  end: string | undefined,
  filterPage: ObjectFilter = _keepPage,
): Promise<ObjectEntry[]> {
  const entries: ObjectEntry[] = [];
  for await (const { Contents = [] } of paginateListObjectsV2({ client, pageSize: request.MaxKeys }, { Bucket, ...request })) {
    const inRange = Contents.filter(({ Key = "" }) => end === undefined || Key.slice(0, end.length) <= end);
    const pending = inRange.map((entry) => ({ ...entry, Suffix: entry.Key?.slice(request.Prefix?.length) }));
    // `filterPage` can get each object, so it receives no more entries than the limit still needs.
    while (pending.length > 0 && entries.length < limit) {
      entries.push(...(await filterPage(pending.splice(0, limit - entries.length))));
    }
    if (inRange.length < Contents.length || entries.length >= limit) break;
  }
  return entries.slice(0, limit);
}

/** Keeps the `entries` whose key matches `pattern`, and adds its groups to them. */
function _matchKeys(entries: ObjectEntry[], pattern: string): ObjectEntry[] {
  const regex = new RegExp(`^${pattern}$`, "s");
  return entries.map((entry) => ({ ...entry, Groups: regex.exec(entry.Key)?.slice(1) })).filter(({ Groups }) => Groups);
}

function _fetchObjects(bucket: Bucket, entries: ObjectEntry[]): Promise<ObjectEntry[]> {
  const read = async (entry: ObjectEntry) => (await _getObject(bucket, entry.Key)).map((fetched) => ({ ...entry, ...fetched }));
  return _readParallel(read, entries);
}

function _parseBodies(entries: ObjectEntry[]): ObjectEntry[] {
  return entries.map((entry) => ({ ...entry, Fields: JSON.parse(Buffer.from(entry.Body).toString()) }));
}

function _extractKeys(entries: ObjectEntry[]): string[] {
  return entries.map((entry) => entry.Key);
}

function _extractBodies(entries: ObjectEntry[]): Uint8Array[] {
  return entries.map((entry) => entry.Body);
}

function _extractVersions(entries: ObjectEntry[]): ObjectVersion[] {
  return entries.map((entry) => ({ body: entry.Body, etag: entry.ETag }));
}

/** Resends the keys that fail with a transient error, and throws for any other failure. */
function _deleteObjects({ client, name: Bucket }: Bucket, keys: string[]): Promise<void> {
  return _sendBatches(keys, 1000, async (batch) => {
    const Delete = { Objects: batch.map((Key) => ({ Key })), Quiet: true };
    const { Errors = [] } = await client.send(new DeleteObjectsCommand({ Bucket, Delete }));
    const failure = Errors.find(({ Code }) => Code !== "InternalError" && Code !== "SlowDown");
    if (failure) throw new Error(`${failure.Key} was not deleted: ${failure.Code}`);
    return Errors.map(({ Key }) => Key!);
  });
}

function _requireValue(name: string, actual: unknown, expected: unknown): void {
  if (String(actual) !== String(expected)) throw new RangeError(`${name} must be ${expected}, but is ${actual}`);
}

/** Puts the object in `request`, then deletes `oldKey` if its ETag is still `etag`. */
async function _moveObject(
  { client, name: Bucket }: Bucket,
  oldKey: string,
  etag: string,
  request: Omit<PutObjectCommandInput, "Bucket">,
): Promise<void> {
  if (request.Key === oldKey) {
    await client.send(new PutObjectCommand({ Bucket, IfMatch: etag, ...request }));
    return;
  }
  const { ETag } = await client.send(new PutObjectCommand({ Bucket, IfNoneMatch: "*", ...request }));
  try {
    await client.send(new DeleteObjectCommand({ Bucket, Key: oldKey, IfMatch: etag }));
  } catch (error) {
    const { httpStatusCode = 0, attempts } = error instanceof S3ServiceException ? error.$metadata : {};
    // After a retry, the first attempt may have deleted the old object, so the new one must stay.
    if ([404, 409, 412].includes(httpStatusCode) && attempts === 1) {
      await client.send(new DeleteObjectCommand({ Bucket, Key: request.Key, IfMatch: ETag }));
    }
    throw error;
  }
}
