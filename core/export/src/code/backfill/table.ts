// The DynamoDB part of the TypeScript backfill script. See `script.ts`.

import { DynamoDB as ServiceClient } from "@aws-sdk/client-dynamodb";
import { marshall } from "@aws-sdk/util-dynamodb";

// The attributes that a copy has in addition to the new design's.
const ORIGIN_ATTRIBUTE = "_migration_origin";
const VERSION_ATTRIBUTE = "_migration_version";
/** The error codes that concern one item, and do not stop the run. */
const ITEM_ERRORS = ["ValidationException", "ItemCollectionSizeLimitExceededException"];

/**
 * The dual write. Call it after each write to the item `key` of `table`, which is a name in PRIMARY_KEYS.
 * `previous` is the item before an update or a delete (`ReturnValues: "ALL_OLD"`).
 */
export async function syncItem(migration: Migration, table: string, key: Fields, previous?: Fields): Promise<void> {
  const sourceId = formatId(table, marshall(key));
  await syncVersions(migration, sourceId, previous && parseItem(table, marshall(previous, { removeUndefinedValues: true })));
}

function createClient(endpoint: string | undefined): ServiceClient {
  return new ServiceClient({ endpoint, maxAttempts: MAX_ATTEMPTS });
}

function normalizeValues(values: StoredValues): StoredValues {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, normalizeValue(value)]));
}

/** Returns `value` with its numbers, bytes and sets in a canonical form. */
function normalizeValue(value: StoredValues): StoredValues {
  if (value.N !== undefined) return { N: normalizeNumber(value.N) };
  if (value.B) return { B: Buffer.from(value.B) };
  if (value.SS) return { SS: value.SS.toSorted() };
  if (value.NS) return { NS: value.NS.map(normalizeNumber).sort() };
  if (value.BS) return { BS: value.BS.map((bytes: Uint8Array) => Buffer.from(bytes)).sort(Buffer.compare) };
  if (value.L) return { L: value.L.map(normalizeValue) };
  return value.M ? { M: normalizeValues(value.M) } : { ...value };
}

function parseItem(table: string, item: StoredValues): StoredItem {
  const { [ORIGIN_ATTRIBUTE]: origin, [VERSION_ATTRIBUTE]: version, ...values } = normalizeValues(item);
  const id = formatId(table, values);
  // In a source, the two attributes are from an earlier migration.
  return listSources().includes(table) ? { id, values } : { id, values, origin: origin?.S, version: version?.S };
}

async function listSegments(_migration: Migration, _table: string, count: number): Promise<unknown[]> {
  return Array.from({ length: count }, (_, index) => ({ Segment: index, TotalSegments: count }));
}

async function scanPage(migration: Migration, table: string, segment: any, cursor: string | null): Promise<ScanPage> {
  const { Items = [], LastEvaluatedKey } = await migration.client.scan({
    TableName: getName(migration, table),
    ConsistentRead: true,
    Limit: PAGE_SIZE,
    ExclusiveStartKey: cursor ? parseId(cursor)[1] : undefined,
    Segment: segment.Segment,
    TotalSegments: segment.TotalSegments,
  });
  return { items: Items.map((item) => parseItem(table, item)), cursor: LastEvaluatedKey ? formatId(table, LastEvaluatedKey) : null };
}

async function getItem(migration: Migration, itemId: string): Promise<StoredItem | undefined> {
  const [table, Key] = parseId(itemId);
  const response = await migration.client.getItem({ TableName: getName(migration, table), Key, ConsistentRead: true });
  return response.Item && parseItem(table, response.Item);
}

function filterValues(values: StoredValues, isRetained: (name: string) => boolean): StoredValues {
  return Object.fromEntries(Object.entries(values).filter(([name]) => isRetained(name)));
}

async function convertItem(_migration: Migration, source: StoredItem): Promise<Conversion | undefined> {
  const [entity, captured] = identifyEntity(source);
  const known = { ...filterValues(captured, (name) => Object.hasOwn(entity.types, name)), ...source.values };
  const computed = buildAttributes(entity, known, computeSeed(source.id));
  const isInPlace = entity.source === entity.target;
  const stored = filterValues(source.values, (name) => entity.computed.includes(name));
  if (isInPlace && Object.keys(stored).length && !isDeepStrictEqual(stored, computed)) {
    // The application may have picked another shard, which is equally valid.
    for (let seed = 0n; seed < MAX_SHARD_COUNT; seed++) {
      const candidate = buildAttributes(entity, known, seed);
      Object.assign(computed, filterValues(stored, (name) => isDeepStrictEqual(candidate[name], stored[name])));
    }
  }
  const omitted = [...entity.removed, ...entity.computed];
  const values = { ...filterValues(isInPlace ? source.values : known, (name) => !omitted.includes(name)), ...computed };
  return { source, entity, target: { id: formatId(entity.target, values), values, origin: isInPlace ? undefined : source.id } };
}

async function sendConditionalWrite(request: Promise<unknown>): Promise<boolean> {
  try {
    await request;
    return true;
  } catch (error) {
    if (error instanceof Error && error.name === "ConditionalCheckFailedException") return false;
    throw error;
  }
}

function buildVersionCondition(table: string, current: StoredItem | undefined): StoredValues {
  if (!current) {
    return { ConditionExpression: "attribute_not_exists(#key)", ExpressionAttributeNames: { "#key": PRIMARY_KEYS[table]![0]![0] } };
  }
  return {
    ConditionExpression: "#version = :version",
    ExpressionAttributeNames: { "#version": VERSION_ATTRIBUTE },
    ExpressionAttributeValues: { ":version": { S: current.version } },
  };
}

/** Writes only the computed attributes, if the item exists and the fields that they use are unchanged. */
function updateInPlace(migration: Migration, { source, entity, target }: Conversion): Promise<boolean> {
  const [table, Key] = parseId(source.id);
  const names: Record<string, string> = { "#key": Object.keys(Key)[0]! };
  const values: StoredValues = {};
  const conditions = ["attribute_exists(#key)"];
  const actions = { SET: [] as string[], REMOVE: [] as string[] };
  for (const [index, name] of entity.inputs.entries()) {
    names[`#i${index}`] = name;
    if (source.values[name]) values[`:i${index}`] = source.values[name];
    conditions.push(source.values[name] ? `#i${index} = :i${index}` : `attribute_not_exists(#i${index})`);
  }
  for (const [index, name] of entity.computed.entries()) {
    names[`#c${index}`] = name;
    if (target.values[name]) {
      values[`:c${index}`] = target.values[name];
      actions.SET.push(`#c${index} = :c${index}`);
    } else {
      actions.REMOVE.push(`#c${index}`);
    }
  }
  const clauses = Object.entries(actions).flatMap(([action, parts]) => (parts.length ? [`${action} ${parts.join(", ")}`] : []));
  return sendConditionalWrite(
    migration.client.updateItem({
      TableName: getName(migration, table),
      Key,
      UpdateExpression: clauses.join(" "),
      ConditionExpression: conditions.join(" AND "),
      ExpressionAttributeNames: names,
      ExpressionAttributeValues: Object.keys(values).length ? values : undefined,
    }),
  );
}

/** Returns false if the target is no longer `current`. */
function writeItem(migration: Migration, conversion: Conversion, current: StoredItem | undefined): Promise<boolean> {
  const { source, entity, target } = conversion;
  if (source.id === target.id) return updateInPlace(migration, conversion);
  const markers = { [ORIGIN_ATTRIBUTE]: { S: source.id }, [VERSION_ATTRIBUTE]: { S: randomBytes(8).toString("hex") } };
  return sendConditionalWrite(
    migration.client.putItem({
      TableName: getName(migration, entity.target),
      Item: { ...target.values, ...markers },
      ...buildVersionCondition(entity.target, current),
    }),
  );
}

function deleteItem(migration: Migration, current: StoredItem): Promise<boolean> {
  const [table, Key] = parseId(current.id);
  return sendConditionalWrite(
    migration.client.deleteItem({ TableName: getName(migration, table), Key, ...buildVersionCondition(table, current) }),
  );
}
