# The DynamoDB part of the Python backfill script. See `script.py`.
# ruff: noqa: F821, I001

from boto3.dynamodb.types import TypeSerializer


# The attributes that a copy has in addition to the new design's.
ORIGIN_ATTRIBUTE = "_migration_origin"
VERSION_ATTRIBUTE = "_migration_version"
# The error codes that concern one item, and do not stop the run.
ITEM_ERRORS = ("ValidationException", "ItemCollectionSizeLimitExceededException")


def sync_item(
    migration: Migration, table: str, key: Mapping[str, Any], previous: Mapping[str, Any] | None = None
) -> None:
    """The dual write. Call it after each write to the item `key` of `table`, which is a name in PRIMARY_KEYS.

    `previous` is the item before an update or a delete (`ReturnValues="ALL_OLD"`). `migration.client` must come from
    `boto3.client`, not from a resource.
    """

    def serialize_item(item: Mapping[str, Any]) -> StoredValues:
        return {name: TypeSerializer().serialize(value) for name, value in item.items()}

    source_id = format_id(table, serialize_item(key))
    sync_versions(migration, source_id, StoredItem(source_id, serialize_item(previous)) if previous else None)


def create_client(endpoint_url: str | None, config: Config) -> Any:
    return boto3.client("dynamodb", endpoint_url=endpoint_url, config=config)


def normalize_value(value: StoredValues) -> StoredValues:
    """Returns `value` with its numbers and sets in a canonical form."""
    [(kind, content)] = value.items()
    if kind == "N":
        content = normalize_number(content)
    elif kind in ("SS", "NS", "BS"):
        content = sorted(map(normalize_number, content) if kind == "NS" else content)
    elif kind == "L":
        content = [normalize_value(element) for element in content]
    elif kind == "M":
        content = {name: normalize_value(element) for name, element in content.items()}
    return {kind: content}


def parse_item(table: str, item: StoredValues) -> StoredItem:
    values = {name: normalize_value(value) for name, value in item.items()}
    origin, version = (values.pop(name, {}).get("S") for name in (ORIGIN_ATTRIBUTE, VERSION_ATTRIBUTE))
    if any(entity["source"] == table for entity in ENTITIES):
        # These are from an earlier migration.
        origin = version = None
    return StoredItem(format_id(table, values), values, origin, version)


def list_segments(_migration: Migration, _table: str, count: int) -> list[Any]:
    return [{"Segment": index, "TotalSegments": count} for index in range(count)]


def scan_page(
    migration: Migration, table: str, segment: Any, cursor: str | None
) -> tuple[list[StoredItem], str | None]:
    start = {"ExclusiveStartKey": parse_id(cursor)[1]} if cursor else {}
    page = migration.client.scan(
        TableName=migration.get_name(table), ConsistentRead=True, Limit=PAGE_SIZE, **segment, **start
    )
    last_key = page.get("LastEvaluatedKey")
    return [parse_item(table, item) for item in page["Items"]], format_id(table, last_key) if last_key else None


def get_item(migration: Migration, item_id: str) -> StoredItem | None:
    table, key = parse_id(item_id)
    item = migration.client.get_item(TableName=migration.get_name(table), Key=key, ConsistentRead=True).get("Item")
    return parse_item(table, item) if item else None


def convert_item(_migration: Migration, source: StoredItem) -> Conversion | None:
    entity, captured = identify_entity(source)
    values = {name: value for name, value in captured.items() if name in entity["types"]} | source.values
    computed = build_attributes(entity, values, compute_seed(source))
    is_in_place = entity["source"] == entity["target"]
    if is_in_place and MAX_SHARD_COUNT:
        # The application may have picked another shard, which is equally valid.
        stored = {name: source.values[name] for name in entity["computed"] if name in source.values}
        for seed in range(MAX_SHARD_COUNT if stored and stored != computed else 0):
            candidate = build_attributes(entity, values, seed)
            computed |= {name: value for name, value in stored.items() if candidate.get(name) == value}
    omitted = entity["removed"] + entity["computed"]
    retained = source.values if is_in_place else values
    values = {name: value for name, value in retained.items() if name not in omitted} | computed
    target = StoredItem(format_id(entity["target"], values), values, None if is_in_place else source.id)
    return Conversion(source, entity, target)


def send_conditional_write(send: Callable[..., object], **request: object) -> bool:
    try:
        send(**request)
    except ClientError as error:
        if error.response.get("Error", {}).get("Code") == "ConditionalCheckFailedException":
            return False
        raise
    return True


def build_version_condition(table: str, current: StoredItem | None) -> dict[str, object]:
    if current is None:
        names = {"#key": PRIMARY_KEYS[table][0][0]}
        return {"ConditionExpression": "attribute_not_exists(#key)", "ExpressionAttributeNames": names}
    return {
        "ConditionExpression": "#version = :version",
        "ExpressionAttributeNames": {"#version": VERSION_ATTRIBUTE},
        "ExpressionAttributeValues": {":version": {"S": current.version}},
    }


def update_in_place(migration: Migration, conversion: Conversion) -> bool:
    """Writes only the computed attributes, if the item exists and the fields that they use are unchanged."""
    table, key = parse_id(conversion.source.id)
    names = {"#key": next(iter(key))}
    values: StoredValues = {}
    conditions, assignments, removals = ["attribute_exists(#key)"], [], []
    for index, name in enumerate(conversion.entity["inputs"]):
        names[f"#i{index}"] = name
        if name in conversion.source.values:
            values[f":i{index}"] = conversion.source.values[name]
            conditions.append(f"#i{index} = :i{index}")
        else:
            conditions.append(f"attribute_not_exists(#i{index})")
    for index, name in enumerate(conversion.entity["computed"]):
        names[f"#c{index}"] = name
        if name in conversion.target.values:
            values[f":c{index}"] = conversion.target.values[name]
            assignments.append(f"#c{index} = :c{index}")
        else:
            removals.append(f"#c{index}")
    actions = [("SET", assignments), ("REMOVE", removals)]
    return send_conditional_write(
        migration.client.update_item,
        TableName=migration.get_name(table),
        Key=key,
        UpdateExpression=" ".join(f"{action} {', '.join(parts)}" for action, parts in actions if parts),
        ConditionExpression=" AND ".join(conditions),
        ExpressionAttributeNames=names,
        **({"ExpressionAttributeValues": values} if values else {}),
    )


def write_item(migration: Migration, conversion: Conversion, current: StoredItem | None) -> bool:
    """Returns False if the target is no longer `current`."""
    if conversion.source.id == conversion.target.id:
        return update_in_place(migration, conversion)
    table = conversion.entity["target"]
    markers = {ORIGIN_ATTRIBUTE: {"S": conversion.source.id}, VERSION_ATTRIBUTE: {"S": os.urandom(8).hex()}}
    return send_conditional_write(
        migration.client.put_item,
        TableName=migration.get_name(table),
        Item=conversion.target.values | markers,
        **build_version_condition(table, current),
    )


def delete_item(migration: Migration, current: StoredItem) -> bool:
    table, key = parse_id(current.id)
    condition = build_version_condition(table, current)
    return send_conditional_write(
        migration.client.delete_item, TableName=migration.get_name(table), Key=key, **condition
    )
