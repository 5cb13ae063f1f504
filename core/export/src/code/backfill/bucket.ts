// The S3 part of the TypeScript backfill script. See `script.ts`.

import { S3 as ServiceClient, S3ServiceException, type StorageClass } from "@aws-sdk/client-s3";

// The user metadata that a copy has in addition to its source's.
const ORIGIN_METADATA = "migration-origin";
const ETAG_METADATA = "migration-etag";
const COPIED_HEADERS = ["CacheControl", "ContentDisposition", "ContentEncoding", "ContentLanguage", "ContentType"] as const;
/** The error codes that concern one object, and do not stop the run. */
const ITEM_ERRORS = ["InvalidRequest", "InvalidObjectState", "KeyTooLongError", "MetadataTooLarge"];
const BOUNDARY_CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/**
 * The dual write. Call it after each write to the object `key` of `bucket`, which is a name in PRIMARY_KEYS.
 * `previous` has the fields of the object before an update or a delete. It is needed only if the new key uses a
 * field that the old key lacks.
 */
export async function syncItem(migration: Migration, bucket: string, key: string, previous?: Fields): Promise<void> {
  const values = { key: { S: key } };
  const source = { id: formatId(bucket, values), values };
  const [entity, captured] = identifyEntity(source);
  const needsBody = entity.inputs.some((name) => !Object.hasOwn(captured, name));
  if (needsBody) await syncVersions(migration, source.id);
  if (previous || !needsBody) {
    await reconcileItem(migration, source.id, buildTargetId(entity, source, { ...encodeFields(previous ?? {}), ...captured }));
  }
}

function createClient(endpoint: string | undefined): ServiceClient {
  return new ServiceClient({ endpoint, forcePathStyle: endpoint !== undefined, maxAttempts: MAX_ATTEMPTS });
}

function locateObject(migration: Migration, objectId: string): { Bucket: string; Key: string } {
  const [bucket, values] = parseId(objectId);
  return { Bucket: getName(migration, bucket), Key: values.key.S };
}

/** Returns undefined if the object does not exist or a condition fails. */
async function sendRequest<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    const status = error instanceof S3ServiceException && error.name !== "NoSuchBucket" && error.$metadata.httpStatusCode;
    if (status && [404, 409, 412].includes(status)) return undefined;
    throw error;
  }
}

/** S3 lists keys in the order of their UTF-8 bytes. */
function compareKeys(left: string, right: string): number {
  return Buffer.compare(Buffer.from(left), Buffer.from(right));
}

/** Splits the keys into ranges at the bucket's prefixes. Any boundaries are correct; even ones are faster. */
async function listSegments(migration: Migration, bucket: string, count: number): Promise<unknown[]> {
  const boundaries = new Set<string>();
  const prefixes = [""];
  for (let index = 0; index < Math.min(count, 100, prefixes.length) && boundaries.size < count; index++) {
    const Prefix = prefixes[index]!;
    const page = await migration.client.listObjectsV2({ Bucket: getName(migration, bucket), Prefix, Delimiter: "/" });
    const children = (page.CommonPrefixes ?? []).map((child) => child.Prefix!);
    prefixes.push(...children);
    const candidates = page.IsTruncated
      ? [...BOUNDARY_CHARACTERS].map((character) => Prefix + character)
      : [...children, ...(page.Contents ?? []).map((entry) => entry.Key!)];
    for (const candidate of candidates) boundaries.add(candidate);
  }
  const step = Math.floor(boundaries.size / count) + 1;
  const selected = [...boundaries].sort(compareKeys).filter((_, index) => index % step === 0);
  return ["", ...selected].map((after, index) => [after, selected[index] ?? null]);
}

async function scanPage(migration: Migration, bucket: string, segment: any, cursor: string | null): Promise<ScanPage> {
  const [after, last] = segment as [string, string | null];
  const { Contents = [], IsTruncated } = await migration.client.listObjectsV2({
    Bucket: getName(migration, bucket),
    MaxKeys: PAGE_SIZE,
    StartAfter: cursor || after || undefined,
  });
  const entries = Contents.filter((entry) => last === null || compareKeys(entry.Key!, last) <= 0);
  const items: StoredItem[] = [];
  for (const entry of entries) {
    // The console creates an empty object for each folder.
    if (entry.Key!.endsWith("/") && !entry.Size) continue;
    const item = await getItem(migration, formatId(bucket, { key: { S: entry.Key } }));
    if (item) items.push(item);
  }
  const hasMore = IsTruncated && entries.length === Contents.length;
  return { items, cursor: hasMore ? (entries.at(-1)?.Key ?? cursor ?? after) : null };
}

async function getItem(migration: Migration, objectId: string): Promise<StoredItem | undefined> {
  const head = await sendRequest(migration.client.headObject(locateObject(migration, objectId)));
  if (!head) return undefined;
  const [bucket, values] = parseId(objectId);
  const { [ORIGIN_METADATA]: origin, [ETAG_METADATA]: copiedEtag, ...Metadata } = head.Metadata ?? {};
  const isCopy = origin !== undefined && !listSources().includes(bucket);
  // A copy's own ETag differs from its source's under SSE-KMS, or after a multipart upload.
  values["#etag"] = isCopy ? copiedEtag : head.ETag!.replaceAll('"', "");
  values["#headers"] = { ...Object.fromEntries(COPIED_HEADERS.map((name) => [name, head[name]])), Metadata };
  return { id: objectId, values, origin: isCopy ? decodeURIComponent(origin) : undefined, version: head.ETag };
}

function encodeFields(fields: Fields): StoredValues {
  const scalars = Object.entries(fields).filter(([, value]) => value !== undefined && typeof value !== "object");
  return Object.fromEntries(scalars.map(([name, value]) => [name, encodeValue(typeof value === "boolean" ? String(value) : value)]));
}

function buildTargetId(entity: EntityMapping, source: StoredItem, values: StoredValues): string {
  return formatId(entity.target, buildAttributes(entity, values, computeSeed(source.id)));
}

function reviveInteger(_name: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" && /^-?\d+$/.test(context?.source ?? "") ? BigInt(context!.source!) : value;
}

/** Converts the object's latest version if `source` is out of date. Returns undefined if it has been deleted. */
async function convertItem(migration: Migration, source: StoredItem): Promise<Conversion | undefined> {
  let [entity, values] = identifyEntity(source);
  const missing = entity.inputs.filter((name) => !Object.hasOwn(values, name));
  if (missing.length) {
    const response = await sendRequest(migration.client.getObject({ ...locateObject(migration, source.id), IfMatch: source.version }));
    if (!response) {
      const latest = await getItem(migration, source.id);
      return latest && convertItem(migration, latest);
    }
    const body = await response.Body!.transformToString();
    try {
      values = { ...encodeFields(JSON.parse(body, reviveInteger)), ...values };
    } catch (error) {
      throw new MigrationError(`the key lacks ${missing}, and the body is not a JSON object`, { cause: error });
    }
  }
  const id = buildTargetId(entity, source, values);
  return { source, entity, target: { id, values: { ...source.values, ...parseId(id)[1] }, origin: source.id } };
}

/** Returns false if the source has changed, or the target is no longer `current`. */
async function writeItem(migration: Migration, conversion: Conversion, current: StoredItem | undefined): Promise<boolean> {
  const { source, entity, target } = conversion;
  const { Bucket, Key } = locateObject(migration, source.id);
  const { Metadata, ...headers } = source.values["#headers"];
  const request = migration.client.copyObject({
    ...locateObject(migration, target.id),
    ...headers,
    CopySource: `${Bucket}/${Key.split("/").map(encodeURIComponent).join("/")}`,
    CopySourceIfMatch: source.version,
    MetadataDirective: "REPLACE",
    Metadata: { ...Metadata, [ORIGIN_METADATA]: encodeURIComponent(source.id), [ETAG_METADATA]: source.values["#etag"] },
    StorageClass: entity.storage as StorageClass,
    ...(current ? { IfMatch: current.version } : { IfNoneMatch: "*" }),
  });
  return (await sendRequest(request)) !== undefined;
}

async function deleteItem(migration: Migration, current: StoredItem): Promise<boolean> {
  const request = migration.client.deleteObject({ ...locateObject(migration, current.id), IfMatch: current.version });
  return (await sendRequest(request)) !== undefined;
}
