# The S3 part of the Python backfill script. See `script.py`.
# ruff: noqa: F821, I001

from urllib.parse import quote, unquote


# The user metadata that a copy has in addition to its source's.
ORIGIN_METADATA = "migration-origin"
ETAG_METADATA = "migration-etag"
COPIED_HEADERS = ("CacheControl", "ContentDisposition", "ContentEncoding", "ContentLanguage", "ContentType")
# The error codes that concern one object, and do not stop the run.
ITEM_ERRORS = ("InvalidRequest", "InvalidObjectState", "KeyTooLongError", "MetadataTooLarge")
BOUNDARY_CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


def sync_item(migration: Migration, bucket: str, key: str, previous: Mapping[str, Any] | None = None) -> None:
    """The dual write. Call it after each write to the object `key` of `bucket`, which is a name in PRIMARY_KEYS.

    `previous` has the fields of the object before an update or a delete. It is needed only if the new key uses a
    field that the old key lacks.
    """
    values = {"key": {"S": key}}
    source = StoredItem(format_id(bucket, values), values)
    entity, captured = identify_entity(source)
    needs_body = any(name not in captured for name in entity["inputs"])
    if needs_body:
        sync_versions(migration, source.id, None)
    if previous or not needs_body:
        reconcile_item(migration, source.id, build_target_id(entity, source, encode_fields(previous or {}) | captured))


def create_client(endpoint_url: str | None, config: Config) -> Any:
    return boto3.client("s3", endpoint_url=endpoint_url, config=config)


def locate_object(migration: Migration, object_id: str) -> dict[str, str]:
    bucket, values = parse_id(object_id)
    return {"Bucket": migration.get_name(bucket), "Key": values["key"]["S"]}


def send_request(send: Callable[..., Any], **request: object) -> Any:
    """Returns None if the object does not exist or a condition fails."""
    try:
        return send(**request)
    except ClientError as error:
        is_missing_bucket = error.response.get("Error", {}).get("Code") == "NoSuchBucket"
        if error.response["ResponseMetadata"]["HTTPStatusCode"] in (404, 409, 412) and not is_missing_bucket:
            return None
        raise


def list_segments(migration: Migration, bucket: str, count: int) -> list[Any]:
    """Splits the keys into ranges at the bucket's prefixes. Any boundaries are correct; even ones are faster."""
    boundaries: set[str] = set()
    prefixes = [""]
    for _ in range(min(count, 100)):
        if not prefixes or len(boundaries) >= count:
            break
        prefix = prefixes.pop(0)
        page = migration.client.list_objects_v2(Bucket=migration.get_name(bucket), Prefix=prefix, Delimiter="/")
        children = [child["Prefix"] for child in page.get("CommonPrefixes", [])]
        prefixes += children
        if page["IsTruncated"]:
            boundaries.update(prefix + character for character in BOUNDARY_CHARACTERS)
        else:
            boundaries.update(children, [entry["Key"] for entry in page.get("Contents", [])])
    selected = sorted(boundaries)[:: len(boundaries) // count + 1]
    return [[after, last] for after, last in zip(["", *selected], [*selected, None], strict=True)]


def scan_page(
    migration: Migration, bucket: str, segment: Any, cursor: str | None
) -> tuple[list[StoredItem], str | None]:
    after, last = segment
    start = {"StartAfter": cursor or after} if cursor or after else {}
    page = migration.client.list_objects_v2(Bucket=migration.get_name(bucket), MaxKeys=PAGE_SIZE, **start)
    listed = [entry["Key"] for entry in page.get("Contents", [])]
    keys = [key for key in listed if last is None or key <= last]
    # The console creates an empty object for each folder.
    markers = {entry["Key"] for entry in page.get("Contents", []) if entry["Key"].endswith("/") and not entry["Size"]}
    objects = [get_item(migration, format_id(bucket, {"key": {"S": key}})) for key in keys if key not in markers]
    has_more = page["IsTruncated"] and len(keys) == len(listed)
    return [item for item in objects if item], (keys[-1] if keys else cursor or after) if has_more else None


def get_item(migration: Migration, object_id: str) -> StoredItem | None:
    head = send_request(migration.client.head_object, **locate_object(migration, object_id))
    if head is None:
        return None
    bucket, values = parse_id(object_id)
    metadata = dict(head["Metadata"])
    origin, copied_etag = metadata.pop(ORIGIN_METADATA, None), metadata.pop(ETAG_METADATA, "")
    is_copy = origin is not None and all(entity["source"] != bucket for entity in ENTITIES)
    # A copy's own ETag differs from its source's under SSE-KMS, or after a multipart upload.
    values["#etag"] = copied_etag if is_copy else head["ETag"].strip('"')
    values["#headers"] = {name: head[name] for name in COPIED_HEADERS if name in head} | {"Metadata": metadata}
    return StoredItem(object_id, values, unquote(origin) if is_copy else None, head["ETag"])


def encode_fields(fields: Mapping[str, Any]) -> StoredValues:
    scalars = {name: json.dumps(value) if isinstance(value, bool) else value for name, value in fields.items()}
    return {name: encode_value(value) for name, value in scalars.items() if isinstance(value, str | int | Decimal)}


def build_target_id(entity: EntityMapping, source: StoredItem, values: StoredValues) -> str:
    return format_id(entity["target"], build_attributes(entity, values, compute_seed(source)))


def convert_item(migration: Migration, source: StoredItem) -> Conversion | None:
    """Converts the object's latest version if `source` is out of date. Returns None if it has been deleted."""
    entity, values = identify_entity(source)
    missing = [name for name in entity["inputs"] if name not in values]
    if missing:
        location = locate_object(migration, source.id)
        response = send_request(migration.client.get_object, IfMatch=source.version, **location)
        if response is None:
            latest = get_item(migration, source.id)
            return convert_item(migration, latest) if latest else None
        try:
            values = encode_fields(json.loads(response["Body"].read(), parse_float=Decimal)) | values
        except (AttributeError, ValueError) as error:
            raise MigrationError(f"the key lacks {missing}, and the body is not a JSON object") from error
    target_id = build_target_id(entity, source, values)
    return Conversion(source, entity, StoredItem(target_id, source.values | parse_id(target_id)[1], source.id))


def write_item(migration: Migration, conversion: Conversion, current: StoredItem | None) -> bool:
    """Returns False if the source has changed, or the target is no longer `current`."""
    source = conversion.source
    headers = source.values["#headers"]
    markers = {ORIGIN_METADATA: quote(source.id), ETAG_METADATA: source.values["#etag"]}
    response = send_request(
        migration.client.copy_object,
        CopySource=locate_object(migration, source.id),
        CopySourceIfMatch=source.version,
        MetadataDirective="REPLACE",
        StorageClass=conversion.entity["storage"],
        **locate_object(migration, conversion.target.id),
        **(headers | {"Metadata": headers["Metadata"] | markers}),
        **({"IfMatch": current.version} if current else {"IfNoneMatch": "*"}),
    )
    return response is not None


def delete_item(migration: Migration, current: StoredItem) -> bool:
    location = locate_object(migration, current.id)
    return send_request(migration.client.delete_object, IfMatch=current.version, **location) is not None
