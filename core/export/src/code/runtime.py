# The runtime of exported Python. An export copies only the imports and definitions that it references.
# A definition has a docstring of one line, and comes after the definitions that it uses.
# ruff: noqa: F401
from __future__ import annotations

import itertools
import re
from base64 import b64decode as _b64decode
from base64 import b64encode as _b64encode
from base64 import urlsafe_b64decode as _decode_base64url
from base64 import urlsafe_b64encode as _encode_base64url
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from hashlib import md5, sha256
from json import dumps as _format_json
from json import loads as _parse_json
from math import floor
from random import randrange, sample
from time import sleep as _sleep
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict, TypeVar
from uuid import UUID, uuid4
from zlib import crc32
from zoneinfo import ZoneInfo

import mmh3
from boto3.dynamodb.types import Binary as _Binary

if TYPE_CHECKING:
    from types_boto3_dynamodb.service_resource import Table
    from types_boto3_s3.service_resource import Bucket

Attributes = dict[str, Any]
_PageFilter = Callable[[list[Any]], list[Any]]
_T = TypeVar("_T")
_U = TypeVar("_U")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ABSENT = object()
_BASE_DELAY_MS = 50
_MAX_DELAY_MS = 5000
_MAX_STALLED_ATTEMPTS = 8


def _parse_iso(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _parse_time(text: str, pattern: str) -> datetime:
    fraction = ".%f" if re.search(r":\d\d\.\d", text) else ""
    time = datetime.strptime(text.strip(), pattern.replace("%.f", fraction))
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _parse_epoch(count: int | Decimal | str, units_per_second: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=floor(float(count) * 1000 / units_per_second + 0.5))


def _format_iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _get_epoch_millis(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(milliseconds=1)


def _floor_time(time: datetime, step: timedelta) -> datetime:
    return time - (time - _EPOCH) % step


def _ceil_time(time: datetime, step: timedelta) -> datetime:
    return time + (_EPOCH - time) % step


def _encode_ulid_bound(time: datetime, fill: int) -> str:
    """Returns the lowest ULID of `time` if `fill` is 0, and the highest if it is -1."""
    bits = _get_epoch_millis(time) << 80 | fill % 2**80
    return "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[bits >> shift & 31] for shift in range(125, -1, -5))


def _encode_uuid7_bound(time: datetime, fill: int) -> str:
    """Returns a lower bound on the UUIDs of `time` if `fill` is 0, and an upper bound if it is -1."""
    return str(UUID(int=_get_epoch_millis(time) << 80 | fill % 2**80))


def _encode_ksuid_bound(time: datetime, fill: int) -> str:
    """Returns the lowest KSUID in the second of `time` if `fill` is 0, and the highest if it is -1."""
    bits = max(_get_epoch_millis(time) // 1000 - 1_400_000_000, 0) << 128 | fill % 2**128
    alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    return "".join(alphabet[bits // 62**exponent % 62] for exponent in range(26, -1, -1))


def _encode_snowflake_bound(time: datetime, fill: int) -> int:
    """Returns the lowest Snowflake id of `time` if `fill` is 0, and the highest if it is -1."""
    return max(_get_epoch_millis(time) - 1_288_834_974_657, 0) << 22 | fill % 2**22


def _pad_number(text: str, width: int) -> str:
    """Inserts zeros after the sign. `width` excludes the fraction."""
    sign = "-" if text.startswith("-") else ""
    integer, point, fraction = text.removeprefix(sign).partition(".")
    return sign + integer.rjust(width - len(sign), "0") + point + fraction


def _compute_java_hash(text: str) -> int:
    """Java's `String.hashCode`."""
    data = text.encode("utf-16-be")
    total = 0
    for offset in range(0, len(data), 2):
        total = (31 * total + int.from_bytes(data[offset : offset + 2])) % 2**32
    return total - (total >> 31 << 32)


def _list_digit_strings(count: int, spec: str) -> list[str]:
    return [format(number, spec) for number in range(count)]


def _list_periods(start: datetime, end: datetime, step: timedelta, format_period: Callable[[datetime], _T]) -> list[_T]:
    """Returns the label of each time bucket from `start` to `end`, oldest first."""
    start = start.astimezone(UTC)
    times = [min(start + index * step, end) for index in range((end - start) // step + 2)]
    return list(dict.fromkeys(map(format_period, times)))


def _read_parallel(read: Callable[..., list[_T]], *choices: Iterable[object]) -> list[_T]:
    """Calls `read` with each combination of `choices`. boto3 has 10 connections by default."""
    with ThreadPoolExecutor(max_workers=10) as pool:
        responses = pool.map(lambda arguments: read(*arguments), itertools.product(*choices))
        return [result for response in responses for result in response]


def _map_parallel(send: Callable[[_T], _U], values: list[_T]) -> list[_U]:
    """Returns the results in the order of `values`. After a call raises an error, no other is started."""
    with ThreadPoolExecutor(max_workers=10) as pool:
        return list(pool.map(send, values))


def _send_batches(requests: list[Any], batch_size: int, send: Callable[[list[Any]], list[Any]]) -> None:
    """`send` returns the unprocessed requests, which are resent with exponential backoff and jitter."""
    for offset in range(0, len(requests), batch_size):
        pending = requests[offset : offset + batch_size]
        delay_ms = _BASE_DELAY_MS
        stalled_attempts = 0
        while unprocessed := send(pending):
            stalled_attempts = stalled_attempts + 1 if len(unprocessed) == len(pending) else 0
            if stalled_attempts == _MAX_STALLED_ATTEMPTS:
                raise RuntimeError(
                    f"{len(unprocessed)} requests of the batch at offset {offset} are unprocessed"
                    f" after {stalled_attempts} attempts without progress; later batches were not sent"
                )
            _sleep(randrange(delay_ms // 2, delay_ms) / 1000)
            delay_ms = min(2 * delay_ms, _MAX_DELAY_MS)
            pending = unprocessed


def _get_item(table: Table, request: Attributes, filter_page: _PageFilter = list) -> list[Any]:
    # The client is thread-safe; the resource is not.
    response = table.meta.client.get_item(TableName=table.name, **request)
    return filter_page([response["Item"]] if "Item" in response else [])


def _build_action(table: Table, action: str, request: Attributes) -> Attributes:
    """Returns an element of `TransactItems`."""
    return {action: {"TableName": table.name, **request}}


def _transact_get_items(table: Table, steps: list[list[list[Attributes]]]) -> list[list[list[Any]]]:
    """Sends the actions of every read of every step in one request. Returns the items that each read finds."""
    actions: Any = [action for reads in steps for read in reads for action in read]
    responses = iter(table.meta.client.transact_get_items(TransactItems=actions)["Responses"] if actions else [])
    return [
        [[found["Item"] for found in itertools.islice(responses, len(read)) if "Item" in found] for read in reads]
        for reads in steps
    ]


def _transact_get_item(table: Table, request: Attributes, filter_page: _PageFilter = list) -> list[Any]:
    return filter_page(_transact_get_items(table, [[[_build_action(table, "Get", request)]]])[0][0])


def _collect_items(pages: Any, limit: int | None, filter_page: _PageFilter) -> list[Any]:
    """Reads `pages` until the last one, or until `limit` items have passed `filter_page`."""
    items: list[Any] = []
    for page in pages:
        items += filter_page(page["Items"])
        if limit and len(items) >= limit:
            break
    return items[:limit]


def _query_items(table: Table, limit: int | None, request: Attributes, filter_page: _PageFilter = list) -> list[Any]:
    # The client is thread-safe; the resource is not.
    pages = table.meta.client.get_paginator("query").paginate(TableName=table.name, **request)
    return _collect_items(pages, limit, filter_page)


def _scan_items(table: Table, limit: int | None, request: Attributes, filter_page: _PageFilter = list) -> list[Any]:
    pages = table.meta.client.get_paginator("scan").paginate(TableName=table.name, **request)
    return _collect_items(pages, limit, filter_page)


def _select_entity(items: list[Any], attribute: str, entity: str) -> list[Any]:
    return [item for item in items if item.get(attribute) == entity]


def _query_collection(
    table: Table, limits: tuple[str, dict[str, int]], request: Attributes, filter_page: _PageFilter = list
) -> list[Any]:
    """`limits` has the attribute that names an item's entity, and the item count of each entity that ends paging."""
    attribute, counts = limits
    items: list[Any] = []
    for page in table.meta.client.get_paginator("query").paginate(TableName=table.name, **request):
        items += filter_page(page["Items"])
        incomplete = [entity for entity in counts if len(_select_entity(items, attribute, entity)) < counts[entity]]
        if counts and not incomplete:
            break
    return items


def _extract_key(item: Any, key_names: list[str]) -> tuple[object, ...]:
    """Returns a hashable key. boto3's binary type is equal to `bytes`."""
    return tuple(item[name] for name in key_names)


def _fetch_items(table: Table, key_names: list[str], entries: list[Any], options: Attributes) -> list[Any]:
    """Returns the table's items with the keys of `entries`, in their order, without any that do not exist."""
    items_by_key = {}

    def send(keys: list[Any]) -> list[Any]:
        request: Any = {table.name: {"Keys": keys, **options}}
        response = table.meta.client.batch_get_item(RequestItems=request)
        for item in response["Responses"].get(table.name, []):
            items_by_key[_extract_key(item, key_names)] = item
        unprocessed = response.get("UnprocessedKeys", {}).get(table.name)
        return list(unprocessed["Keys"]) if unprocessed else []

    keys = {_extract_key(entry, key_names): {name: entry[name] for name in key_names} for entry in entries}
    _send_batches(list(keys.values()), 100, send)
    return [items_by_key[key] for key in keys if key in items_by_key]


def _batch_get_items(table: Table, key_names: list[str], reads: list[list[Attributes]]) -> list[list[Any]]:
    """Returns the items that each read's GetItem requests find. The requests differ only in `Key`."""
    requests = [request for read in reads for request in read]
    options = {name: value for request in requests[:1] for name, value in request.items() if name != "Key"}
    items = _fetch_items(table, key_names, [request["Key"] for request in requests], options)
    items_by_key = {_extract_key(item, key_names): item for item in items}
    keys_by_read = [[_extract_key(request["Key"], key_names) for request in read] for read in reads]
    return [[dict(items_by_key[key]) for key in keys if key in items_by_key] for keys in keys_by_read]


class PagedItems(list[_T]):
    """One page of a read. Pass `cursor` to the same read for the next page; it is `None` after the last."""

    cursor: str | None = None


def _encode_attributes(item: Any, names: list[str]) -> dict[str, str]:
    """Prefixes each value's text with its DynamoDB type."""
    encoded = {}
    for name in names:
        value = item[name]
        if isinstance(value, bytes | _Binary):
            encoded[name] = "B" + _b64encode(bytes(item[name])).decode()
        else:
            encoded[name] = f"S{value}" if isinstance(value, str) else f"N{value}"
    return encoded


def _decode_attributes(encoded: dict[str, str]) -> Attributes:
    parsers: dict[str, Callable[[str], object]] = {"B": _b64decode, "N": Decimal, "S": str}
    return {name: parsers[text[0]](text[1:]) for name, text in encoded.items()}


class _Pager:
    """The position of a paged read. The attributes `names` identify the position of an item."""

    def __init__(self, cursor: str | None, limit: int, names: list[str]) -> None:
        self.limit = limit
        self.names = names
        self.lookups: dict[str, list[Any]] = {}
        self.has_more = False
        try:
            self.state: Attributes = _parse_json(_decode_base64url(cursor + "==")) if cursor else {"count": 0}
            self.count = int(self.state["count"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"cursor {cursor!r} was not returned by this read") from error


def _pin_time(pager: _Pager, time: datetime) -> datetime:
    """Returns the time of the first page, so that all pages have the same time range."""
    return _EPOCH + timedelta(milliseconds=pager.state.setdefault("time", _get_epoch_millis(time)))


def _resume_lookup(
    pager: _Pager,
    read_items: Callable[[Table, _T, Attributes, _PageFilter], list[Any]],
    table: Table,
    limit: _T,
    request: Attributes,
    filter_page: _PageFilter = list,
) -> list[Any]:
    """Calls `read_items` from the position of this shard or time bucket. A position of `None` is its end."""
    lookup_id = sha256(str(request.get("ExpressionAttributeValues")).encode()).hexdigest()[:12]
    position = pager.state.get(lookup_id, {})
    if position is None:
        return []
    start = {"ExclusiveStartKey": _decode_attributes(position)} if position else {}
    pager.lookups[lookup_id] = read_items(table, limit, request | start, filter_page)
    return list(pager.lookups[lookup_id])


def _take_page(pager: _Pager, results: list[Any]) -> list[Any]:
    """Returns the first page of the merged `results`, and advances each lookup past its items in that page."""
    page = results[: pager.limit]
    merged = {_extract_key(item, pager.names) for item in results}
    returned = {_extract_key(item, pager.names) for item in page}
    for lookup_id, items in pager.lookups.items():
        pending = [item for item in items if _extract_key(item, pager.names) in merged]
        consumed = list(itertools.takewhile(lambda item: _extract_key(item, pager.names) in returned, pending))
        if len(consumed) == len(pending) < pager.limit:
            pager.state[lookup_id] = None
        elif consumed:
            pager.state[lookup_id] = _encode_attributes(consumed[-1], pager.names)
    pager.has_more = len(page) == pager.limit
    return page


def _prepend_position(pager: _Pager, results: list[Any]) -> list[Any]:
    """Adds a marker with the attributes of the last returned item, which a stable sort puts before its ties."""
    return [_decode_attributes(pager.state["last"]), *results] if "last" in pager.state else results


def _take_sorted_page(pager: _Pager, results: list[Any]) -> list[Any]:
    """Returns the page after the last returned item, or after its marker if that item has changed."""
    start = 0
    for index, item in enumerate(results if "last" in pager.state else []):
        if _encode_attributes(item, pager.names) == pager.state["last"]:
            start = index + 1
    page = results[start : start + pager.limit]
    pager.has_more = len(page) == pager.limit
    if page:
        pager.state["last"] = _encode_attributes(page[-1], pager.names)
    return page


def _attach_cursor(pager: _Pager, items: list[Any]) -> PagedItems[Any]:
    page = PagedItems(items)
    if pager.has_more:
        state = _format_json(pager.state | {"count": pager.count + pager.limit}, separators=(",", ":"))
        page.cursor = _encode_base64url(state.encode()).decode().rstrip("=")
    return page


def _project_items(items: list[Any], names: list[str]) -> list[Any]:
    return [{name: item[name] for name in names if name in item} for item in items]


def _convert_binary(items: list[Any]) -> list[Any]:
    """boto3 wraps every binary value."""
    for item in items:
        for name, value in item.items():
            if isinstance(value, _Binary):
                item[name] = bytes(item[name])
    return items


def _convert_integers(items: list[Any]) -> list[Any]:
    """boto3 returns every number as a `Decimal`."""
    for item in items:
        for name, value in item.items():
            if isinstance(value, Decimal) and value == int(value):
                item[name] = int(value)
    return items


def _sum_shards(shards: list[Any], identity: list[str], counters: list[str]) -> list[Any]:
    """Groups `shards` by the `identity` attributes, and sums the `counters` attributes."""
    totals: dict[object, Attributes] = {}
    for shard in shards:
        total = totals.setdefault(tuple(map(shard.get, identity)), shard | dict.fromkeys(counters, 0))
        for name in counters:
            total[name] += shard.get(name, 0)
    return list(totals.values())


def _select_attributes(item: Mapping[str, object], names: list[str]) -> Attributes:
    return {name: item.get(name, _ABSENT) for name in names}


def _compute_expiration_time(ttl_seconds: int) -> int:
    """Return the value of the TTL attribute, in epoch seconds, for an item that is created now."""
    return int(datetime.now(UTC).timestamp()) + ttl_seconds


def _omit_attributes(item: Mapping[str, object], names: list[str]) -> Attributes:
    return {name: value for name, value in item.items() if name not in names}


def _apply_changes(item: Mapping[str, object], changes: Attributes) -> Any:
    """Returns a copy of `item` with `changes`. `_ABSENT` removes an attribute."""
    return {name: value for name, value in {**item, **changes}.items() if value is not _ABSENT}


def _build_condition(key: Attributes, expected: list[Attributes]) -> Attributes:
    """Requires an existing item with every `expected` value. `_ABSENT` requires a missing attribute."""
    clauses = ["attribute_exists(#key)"]
    names = {"#key": next(iter(key))}
    values = {}
    for index, (name, value) in enumerate(entry for attributes in expected for entry in attributes.items()):
        names[f"#c{index}"] = name
        if value is _ABSENT:
            clauses.append(f"attribute_not_exists(#c{index})")
        else:
            clauses.append(f"#c{index} = :c{index}")
            values[f":c{index}"] = value
    condition: Attributes = {"ConditionExpression": " AND ".join(clauses), "ExpressionAttributeNames": names}
    return condition | ({"ExpressionAttributeValues": values} if values else {})


def _build_insert_request(item: Attributes, partition_key: str) -> Attributes:
    return {
        "Item": item,
        "ConditionExpression": "attribute_not_exists(#key)",
        "ExpressionAttributeNames": {"#key": partition_key},
    }


def _build_replace_request(key: Attributes, item: Attributes, expected: list[Attributes]) -> Attributes:
    return {"Item": item, **_build_condition(key, expected)}


def _build_delete_request(key: Attributes, expected: list[Attributes]) -> Attributes:
    return {"Key": key, **_build_condition(key, expected)}


def _build_update_request(
    key: Attributes, values: Attributes, expected: list[Attributes], increments: Attributes | None = None
) -> Attributes:
    """`_ABSENT` in `values` removes an attribute. Only an update with `increments` can create the item."""
    request = {"Key": key, "ExpressionAttributeValues": {}, **_build_condition(key, expected)}
    clauses: dict[str, list[str]] = {}
    for index, (name, value) in enumerate((values | (increments or {})).items()):
        request["ExpressionAttributeNames"][f"#u{index}"] = name
        if value is _ABSENT:
            clauses.setdefault("REMOVE", []).append(f"#u{index}")
            continue
        request["ExpressionAttributeValues"][f":u{index}"] = value
        if name in values:
            clauses.setdefault("SET", []).append(f"#u{index} = :u{index}")
        else:
            clauses.setdefault("ADD", []).append(f"#u{index} :u{index}")
    if increments:
        request["ConditionExpression"] += " OR attribute_not_exists(#key)"
    return request | {"UpdateExpression": " ".join(f"{verb} {', '.join(parts)}" for verb, parts in clauses.items())}


def _add_list_append_action(request: Attributes, name: str, entry: str) -> Attributes:
    """Makes an update also append `entry` to the list `name`, which it creates if necessary."""
    request["ExpressionAttributeNames"]["#list"] = name
    request["ExpressionAttributeValues"] |= {":empty": [], ":entries": [entry]}
    action = "SET #list = list_append(if_not_exists(#list, :empty), :entries)"
    before, has_set, after = request["UpdateExpression"].partition("SET ")
    return request | {"UpdateExpression": f"{before}{action}, {after}" if has_set else f"{action} {before}".strip()}


def _append_to_item(item: Attributes, name: str, entry: str) -> Attributes:
    return item | {name: [*item.get(name, []), entry]}


def _transact_write(table: Table, actions: list[Any]) -> None:
    if actions:
        table.meta.client.transact_write_items(TransactItems=actions)


def _build_move_actions(
    table: Table, old_key: Attributes, item: Attributes, expected: list[Attributes]
) -> list[Attributes]:
    """Replaces the item at `old_key` with `item`, whose key can differ."""
    if {name: item[name] for name in old_key} == old_key:
        # A transaction cannot have two actions on one key.
        return [_build_action(table, "Put", _build_replace_request(old_key, item, expected))]
    return [
        _build_action(table, "Delete", _build_delete_request(old_key, expected)),
        _build_action(table, "Put", _build_insert_request(item, next(iter(old_key)))),
    ]


def _send_write_requests(table: Table, requests: list[Attributes]) -> None:
    def send(batch: list[Any]) -> list[Any]:
        response = table.meta.client.batch_write_item(RequestItems={table.name: batch})
        return list(response.get("UnprocessedItems", {}).get(table.name, []))

    _send_batches(requests, 25, send)


def _put_items(table: Table, key_names: list[str], items: list[Attributes]) -> None:
    """Of several items with one key, only the last is written."""
    items_by_key = {_extract_key(item, key_names): item for item in items}
    _send_write_requests(table, [{"PutRequest": {"Item": item}} for item in items_by_key.values()])


def _delete_items(table: Table, key_names: list[str], keys: list[Attributes]) -> None:
    """A batch cannot have two requests for one key."""
    distinct_keys = {_extract_key(key, key_names): key for key in keys}
    _send_write_requests(table, [{"DeleteRequest": {"Key": key}} for key in distinct_keys.values()])


class ObjectVersion(NamedTuple):
    body: bytes
    etag: str


def _get_object(bucket: Bucket, key: str, filter_page: _PageFilter = list) -> list[Any]:
    """Returns an empty list if `key` does not exist."""
    client = bucket.meta.client
    try:
        response = client.get_object(Bucket=bucket.name, Key=key)
    except client.exceptions.NoSuchKey:
        return []
    return filter_page([{**response, "Key": key, "Body": response["Body"].read()}])


def _get_preceding_key(key: str) -> str:
    return key[:-1] + chr(ord(key[-1]) - 1) + "~"


def _list_objects(
    bucket: Bucket, limit: int | None, request: Attributes, end: str | None, filter_page: _PageFilter = list
) -> list[Any]:
    """Stops after the keys that start with `end`, or once `limit` objects have passed `filter_page`."""
    entries: list[Any] = []
    for page in bucket.meta.client.get_paginator("list_objects_v2").paginate(Bucket=bucket.name, **request):
        listed = page.get("Contents", [])
        in_range = [entry for entry in listed if end is None or entry["Key"][: len(end)] <= end]
        pending = [{**entry, "Suffix": entry["Key"][len(request["Prefix"]) :]} for entry in in_range]
        # `filter_page` can get each object, so it receives no more entries than the limit still needs.
        while pending and (count := limit - len(entries) if limit else len(pending)):
            entries += filter_page(pending[:count])
            del pending[:count]
        if len(in_range) < len(listed) or (limit and len(entries) >= limit):
            break
    return entries[:limit]


def _match_keys(entries: list[Any], pattern: str) -> list[Any]:
    """Keeps the `entries` whose key matches `pattern`, and adds its groups to them."""
    regex = re.compile(pattern, re.DOTALL)
    return [entry | {"Groups": match.groups()} for entry in entries if (match := regex.fullmatch(entry["Key"]))]


def _fetch_objects(bucket: Bucket, entries: list[Any]) -> list[Any]:
    return _read_parallel(lambda entry: [entry | fetched for fetched in _get_object(bucket, entry["Key"])], entries)


def _parse_bodies(entries: list[Any]) -> list[Any]:
    return [entry | {"Fields": _parse_json(entry["Body"], parse_float=Decimal)} for entry in entries]


def _extract_keys(entries: list[Any]) -> list[str]:
    return [entry["Key"] for entry in entries]


def _extract_bodies(entries: list[Any]) -> list[bytes]:
    return [entry["Body"] for entry in entries]


def _extract_versions(entries: list[Any]) -> list[ObjectVersion]:
    return [ObjectVersion(entry["Body"], entry["ETag"]) for entry in entries]


def _delete_objects(bucket: Bucket, keys: list[str]) -> None:
    """Resends the keys that fail with a transient error, and raises an error for any other failure."""

    def send(batch: list[Any]) -> list[Any]:
        request: Any = {"Objects": [{"Key": key} for key in batch], "Quiet": True}
        errors = bucket.meta.client.delete_objects(Bucket=bucket.name, Delete=request).get("Errors", [])
        for error in errors:
            if error["Code"] not in ("InternalError", "SlowDown"):
                raise RuntimeError(f"{error['Key']} was not deleted: {error['Code']}")
        return [error["Key"] for error in errors]

    _send_batches(keys, 1000, send)


def _require_value(name: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise ValueError(f"{name} must be {expected!r}, but is {actual!r}")


def _move_object(bucket: Bucket, old_key: str, etag: str, request: Attributes) -> None:
    """Puts the object in `request`, then deletes `old_key` if its ETag is still `etag`."""
    client = bucket.meta.client
    if request["Key"] == old_key:
        client.put_object(Bucket=bucket.name, IfMatch=etag, **request)
        return
    new_etag = client.put_object(Bucket=bucket.name, IfNoneMatch="*", **request)["ETag"]
    try:
        client.delete_object(Bucket=bucket.name, Key=old_key, IfMatch=etag)
    except client.exceptions.ClientError as error:
        metadata = error.response["ResponseMetadata"]
        # After a retry, the first attempt may have deleted the old object, so the new one must stay.
        if metadata["HTTPStatusCode"] in (404, 409, 412) and metadata["RetryAttempts"] == 0:
            client.delete_object(Bucket=bucket.name, Key=request["Key"], IfMatch=new_etag)
        raise
