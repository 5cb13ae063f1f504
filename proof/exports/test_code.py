"""The exported Python and TypeScript, run against dynalite and moto."""

import itertools
import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import pytest

from .cases import Case, Json, list_design_ids, list_electrodb_design_ids, matches_key, run_command
from .programs import Function, Program, TypeScriptProgram
from .stores import PADDING, create_bucket, create_table, pad_item, store_object

# Separates the attributes of a multi-attribute key.
KEY_SEPARATOR = "\x1f"
# Exceeds the BatchWriteItem limit of 25.
LOAD_ITEM_COUNT = 30


def test_typescript_passes_tsc(tsc_result: subprocess.CompletedProcess[str]) -> None:
    assert tsc_result.returncode == 0, tsc_result.stdout


def test_python_passes_mypy_and_ruff(
    cases: dict[str, Case], imported_case: Case, applications: dict[str, list[Case]], tmp_path: Path
) -> None:
    for case in [*cases.values(), imported_case, *itertools.chain(*applications.values())]:
        (tmp_path / f"{case.id}.py").write_text(case.export_as("python"))
    for tool in [
        ["mypy", "--strict"],
        ["ruff", "check", "--isolated", "--target-version=py311", "--select=F,B,I,C4,RET,SIM"],
    ]:
        run_command(sys.executable, "-m", *tool, ".", cwd=tmp_path)


def get_time_range(case: Case, traffic: Json) -> dict[str, datetime]:
    """Returns `since` and `until`. `until` is the sample's end, or the last time at which the read had results."""
    entity = case.expected["entities"][traffic["entity"]]
    until = entity["end"]
    if traffic["within"] and traffic["results"][1] == 1:
        newest = max(entity["fields"][entity["clock"]]["times"][row] for row in traffic["results"][0])
        until = min(until, newest + traffic["within"] * 1000)
    epoch = datetime(1970, 1, 1, tzinfo=UTC).astimezone(timezone(timedelta(hours=-11)))
    return {
        "since": epoch + timedelta(milliseconds=entity["end"] - entity["span"]),
        "until": epoch + timedelta(milliseconds=until),
    }


def omit_random_attributes(item: Json) -> Json:
    """ElectroDB stores each random part of a key in an attribute, which differs between two builds of an item."""
    return {name: value for name, value in item.items() if "__edb_e__" not in item or not name.startswith("random_")}


class Table:
    """A table created from the exported request and populated by the exported item builders."""

    def __init__(self, case: Case, program: Program, endpoint: str, row_limit: int | None = None) -> None:
        self.case = case
        self.program = program
        request = case.get_create_request()
        self.store, self.table = create_table(case, endpoint)
        self.key_names = [key["AttributeName"] for key in request["KeySchema"]]
        self.builders = [builder for builder in program.builders if builder.name.lower().endswith("item")]
        self.rows = [case.get_rows(entity)[:row_limit] for entity in range(len(self.builders))]
        self.items = [[self.build_item(entity, row) for row in rows] for entity, rows in enumerate(self.rows)]
        with self.table.batch_writer(overwrite_by_pkeys=self.key_names) as batch:
            for rows, items, entity in zip(self.rows, self.items, case.expected["entities"]):
                for row, item in zip(rows, items):
                    item |= pad_item(item, entity["size"])
                    row |= {PADDING: item[PADDING]} if entity["size"] else {}
                    batch.put_item(Item=item)

    def build_item(self, entity: int, row: Json) -> Json:
        return omit_random_attributes(self.program.call_function(self.builders[entity], row))

    def get_key(self, item: Json) -> Json:
        return {name: item[name] for name in self.key_names}

    def get_stored_item(self, item: Json) -> Json | None:
        actual: Json | None = self.table.get_item(Key=self.get_key(item), ConsistentRead=True).get("Item")
        return actual and omit_random_attributes(actual)

    def call_operation(self, function: Function, row: Json, **overrides: object) -> Any:
        result = self.program.call_with_fields(function, row, table=self.store, **overrides)
        traffic = self.case.expected["lines"][self.program.operations.index(function)]
        if traffic["op"] in ("insert", "update", "delete"):
            assert len(self.program.requests) == traffic["requests"], traffic["name"]
        return result

    def apply_filter(self, traffic: Json, index: int) -> None:
        """Updates the row at `index` to satisfy `traffic["where"]`, the condition of the write."""
        rows = self.rows[traffic["entity"]]
        items = self.items[traffic["entity"]]
        changes = {name: type(rows[index][name])(value) for name, value in traffic["where"]}
        if changes:
            self.table.delete_item(Key=self.get_key(items[index]))
            rows[index] = rows[index] | changes
            items[index] = self.build_item(traffic["entity"], rows[index])
            self.table.put_item(Item=items[index])

    def is_random(self, entity: int) -> bool:
        return any(not isinstance(segment, str) for key in self.case.expected["keys"][0][entity][0] for segment in key)

    def is_counter(self, entity: int) -> bool:
        ops = {traffic["op"] for traffic in self.case.expected["lines"] if traffic["entity"] == entity}
        return self.is_random(entity) and "update" in ops and not ops & {"insert", "load"}


def check_keys(table: Table) -> None:
    request = table.case.get_create_request()
    indexes = request.get("GlobalSecondaryIndexes", []) + request.get("LocalSecondaryIndexes", [])
    for schema in [request["KeySchema"], *(index["KeySchema"] for index in indexes)]:
        roles = [
            [element["AttributeName"] for element in schema if element["KeyType"] == role] for role in ["HASH", "RANGE"]
        ]

        def has_expected_keys(item: Json, keys: list[Any] | None, roles: list[list[str]] = roles) -> bool:
            if keys is None or not all(name in item for names in roles for name in names):
                return keys is None and not all(item.get(name) for names in roles for name in names)
            return all(
                matches_key(key, KEY_SEPARATOR.join(str(item[name]) for name in names))
                for key, names in zip(keys, roles)
            )

        # The request groups indexes by kind, so each key schema is matched against every expected store.
        assert any(
            all(
                has_expected_keys(item, keys and keys[row])
                for items, keys in zip(table.items, store)
                for row, item in enumerate(items)
            )
            for store in table.case.expected["keys"]
        ), (schema, table.items[0][:5], [store[0] and store[0][:5] for store in table.case.expected["keys"]])


def check_read(table: Table, traffic: Json, function: Function) -> None:
    (row_indexes, total) = traffic["results"]
    items = table.items[traffic["entity"]]
    known_fields = {name: table.rows[traffic["entity"]][row_indexes[0]][name] for name in traffic["by"]}
    result = table.call_operation(function, known_fields, **get_time_range(table.case, traffic))
    actual = result if isinstance(result, list) else [result]
    expected = [items[row] for row in row_indexes]
    # An LSI or a GSI can project every field except PADDING, which represents undeclared attributes.
    rows = [
        {name: value for name, value in table.rows[traffic["entity"]][row].items() if name != PADDING}
        for row in row_indexes
    ]
    has_sort_key = len(table.case.expected["keys"][traffic["store"]][traffic["entity"]][row_indexes[0]]) == 2
    assert len(actual) == total, traffic["name"]
    if traffic["select"] is not None:
        assert actual[: len(row_indexes)] == [
            {name: item[name] for name in traffic["select"] if name in item} for item in expected
        ]
    elif table.is_counter(traffic["entity"]):
        assert actual == expected, traffic["name"]
    elif not traffic["order"] and (traffic["plan"] == "scan" or table.is_random(traffic["entity"]) or not has_sort_key):
        # The result order is unspecified.
        assert all(table.get_key(item) in map(table.get_key, actual) for item in expected), traffic["name"]
    else:
        assert [table.get_key(item) for item in actual[: len(row_indexes)]] == [
            table.get_key(item) for item in expected
        ], traffic["name"]
        assert all(row.items() <= item.items() for item, row in zip(actual, rows)), traffic["name"]


def count_requests(program: Program) -> int:
    """The plan counts each key of a BatchGetItem as a request."""
    batches = [
        request.parameters["RequestItems"] for request in program.requests if request.operation == "BatchGetItem"
    ]
    return len(program.requests) - len(batches) + sum(len(keys["Keys"]) for batch in batches for keys in batch.values())


def measure_read(table: Table, traffic: Json, function: Function) -> tuple[float, float]:
    """Returns the mean consumed RCU and the mean request count of the read, over all matching rows."""
    rows = [
        row for row in table.rows[traffic["entity"]] if all(str(row[name]) == value for name, value in traffic["where"])
    ]
    lookup_counts = Counter(tuple(row[name] for name in traffic["by"]) for row in rows)
    # If every lookup key is unique, three are a sufficient sample.
    selected = lookup_counts.most_common(3 if max(lookup_counts.values()) == 1 else None)
    total = 0.0
    request_count = 0
    for values, count in selected:
        table.call_operation(function, dict(zip(traffic["by"], values)), **get_time_range(table.case, traffic))
        # dynalite reports 0 units for an empty result; DynamoDB charges for one item.
        total += count * sum(max(units, 1 if traffic["consistent"] else 0.5) for units in table.program.units)
        request_count += count * count_requests(table.program)
    call_count = sum(count for _, count in selected)
    return total / call_count, request_count / call_count


def check_units(table: Table, traffic: Json, function: Function) -> None:
    """Call after `check_read` or `check_write`. dynalite reports no units for updates or index writes."""
    if traffic["op"] in ("insert", "delete"):
        assert table.program.units == [traffic["units"]], traffic["name"]
    elif traffic["op"] == "load":
        assert sum(table.program.units) == LOAD_ITEM_COUNT * traffic["units"], traffic["name"]
    # All exports send the same requests, so only the fastest one, TypeScript, is measured.
    elif (
        traffic["op"] == "read" and isinstance(table.program, TypeScriptProgram) and table.program.kind == "typescript"
    ):
        # Other estimates are averaged over time, or assume a uniform item distribution.
        is_exact = traffic["plan"] != "query" or (
            traffic["lookups"] == 1 and not traffic["within"] and not traffic["filters"]
        )
        units, request_count = measure_read(table, traffic, function)
        tolerance = 0.25 if table.case.is_in_gallery else 0.6
        unit_tolerance = 0 if is_exact else max(0.5, traffic["units"] * tolerance)
        assert units == pytest.approx(traffic["units"], abs=unit_tolerance + 1e-5), traffic["name"]
        # A read at one instant can cross a boundary of each time placeholder. `reads.toml` has two, in different zones.
        request_tolerance = (
            0 if is_exact else max(1 if table.case.is_in_gallery else 2, traffic["requests"] * tolerance)
        )
        assert request_count == pytest.approx(traffic["requests"], abs=request_tolerance + 1e-5), traffic["name"]


def check_counter(table: Table, traffic: Json, function: Function) -> None:
    row = table.rows[traffic["entity"]][0]
    known_fields = {name: value for name, value in row.items() if name not in traffic["set"]}
    for _ in range(12):
        table.call_operation(function, known_fields | dict.fromkeys(traffic["set"], 2))
    access_patterns = zip(table.case.expected["lines"], table.program.operations)
    read = next(
        operation
        for candidate, operation in access_patterns
        if candidate["op"] == "read" and candidate["entity"] == traffic["entity"]
    )
    total = table.call_operation(read, known_fields)
    assert [total[name] for name in traffic["set"]] == [row[name] + 24 for name in traffic["set"]]


def check_update(table: Table, traffic: Json, function: Function) -> None:
    """Updates row 0 with up to four distinct value sets, which moves it into and out of sparse indexes."""
    entity = traffic["entity"]
    rows = table.rows[entity]
    items = table.items[entity]
    sources = [row for row in rows[:60] if all(name in row for name in traffic["set"])]
    for index, source_row in enumerate({str([row[name] for name in traffic["set"]]): row for row in sources}.values()):
        if index == 4:
            break
        table.apply_filter(traffic, 0)
        old_item = items[0]
        changes = {name: source_row[name] for name in traffic["set"]}
        key = table.call_operation(
            function, rows[0] | changes, item=rows[0], key=table.get_key(old_item), updated=rows[0]
        )
        rows[0] = rows[0] | changes
        items[0] = table.build_item(entity, rows[0]) | (
            (key or table.get_key(old_item)) if table.is_random(entity) else {}
        )
        assert table.get_stored_item(items[0]) == items[0], traffic["name"]
        assert table.get_key(old_item) == table.get_key(items[0]) or table.get_stored_item(old_item) is None, traffic[
            "name"
        ]


def check_write(table: Table, traffic: Json, function: Function) -> None:
    rows = table.rows[traffic["entity"]]
    items = table.items[traffic["entity"]]
    if traffic["op"] == "update":
        return (check_counter if table.is_counter(traffic["entity"]) else check_update)(table, traffic, function)
    if traffic["op"] == "delete":
        table.apply_filter(traffic, -1)
        table.call_operation(function, rows.pop(), key=table.get_key(items[-1]))
        assert table.get_stored_item(items.pop()) is None
        return None
    selected = items[:LOAD_ITEM_COUNT] if traffic["op"] == "load" else items[:1]
    for item in selected:
        table.table.delete_item(Key=table.get_key(item))
    items[0] |= table.call_operation(function, {}, item=rows[0], items=rows[:LOAD_ITEM_COUNT]) or {}
    if traffic["op"] == "load" and table.is_random(traffic["entity"]):
        # A load does not return its random keys.
        stored = table.table.scan()["Items"]
        items[:LOAD_ITEM_COUNT] = [
            next(item for item in stored if row.items() <= item.items()) for row in rows[:LOAD_ITEM_COUNT]
        ]
        assert len(stored) == len(items), traffic["name"]
        return None
    assert [table.get_stored_item(item) for item in selected] == selected, traffic["name"]
    return None


@pytest.mark.parametrize("design", list_design_ids(bucket=False))
def test_table_operations_match_plan(case: Case, program: Program, request: pytest.FixtureRequest) -> None:
    check_table_operations(case, program, request)


@pytest.mark.parametrize("design", list_electrodb_design_ids())
def test_electrodb_keys_and_operations_match_plan(case: Case, request: pytest.FixtureRequest) -> None:
    check_table_operations(case, request.getfixturevalue("create_program")(case, "electrodb"), request)


def check_table_operations(case: Case, program: Program, request: pytest.FixtureRequest) -> None:
    access_patterns = case.expected["lines"]
    requires_moto = any(traffic["transaction"] for traffic in access_patterns) or case.has_multi_attribute_key()
    table = Table(case, program, request.getfixturevalue("moto" if requires_moto else "dynalite"))
    check_keys(table)
    for traffic, function in sorted(
        zip(access_patterns, program.operations, strict=True), key=lambda pair: pair[0]["op"] != "read"
    ):
        if traffic["op"] == "update" and traffic["lookups"] > 1 and not requires_moto:
            # A change of key is a transaction, which dynalite lacks.
            check_write(Table(case, program, request.getfixturevalue("moto"), row_limit=8), traffic, function)
            continue
        (check_read if traffic["op"] == "read" else check_write)(table, traffic, function)
        if not requires_moto:
            check_units(table, traffic, function)


@pytest.mark.parametrize("design", list_design_ids(bucket=True))
def test_bucket_operations_match_plan(case: Case, program: Program, s3: str) -> None:
    store, bucket = create_bucket(s3)
    rows = case.get_rows(0)
    expected_keys = case.expected["keys"][0][0]
    prefixes = [program.call_with_fields(program.builders[0], row) for row in rows]
    assert all(matches_key(key[0], built) for key, built in zip(expected_keys, prefixes, strict=True)), prefixes

    access_patterns = list(
        zip(
            [traffic for traffic in case.expected["lines"] if traffic["op"] != "athena"],
            program.operations,
            strict=True,
        )
    )
    put = next((function for traffic, function in access_patterns if traffic["op"] == "insert"), None)
    keys = [
        program.call_with_fields(put, row, bucket=store, body=b"") if put else key for row, key in zip(rows, prefixes)
    ]
    assert put is None or {entry.key for entry in bucket.objects.all()} == set(keys)
    entity = case.expected["entities"][0]
    times = [0] * len(rows) if entity["clock"] is None else entity["fields"][entity["clock"]]["times"]
    for index, row in enumerate(rows):
        store_object(store, keys[index], json.dumps(row | {"row": index}, default=float).encode(), times[index])
    assert all(key.startswith(prefix) for key, prefix in zip(keys, prefixes))
    for traffic, function in access_patterns:
        if traffic["op"] == "read":
            check_listing(
                case,
                traffic,
                keys,
                program.call_with_fields(
                    function, rows[traffic["results"][0][0]], bucket=store, **get_time_range(case, traffic)
                ),
            )
        if traffic["op"] == "delete":
            program.call_with_fields(function, rows[0], bucket=store, key=keys[0])
            assert {entry.key for entry in bucket.objects.all()} == set(keys[1:])


def check_listing(case: Case, traffic: Json, keys: list[str], result: Any) -> None:
    row_indexes = traffic["results"][0]
    if traffic["plan"] == "get":
        objects = result if isinstance(result, list) else [result]
        assert [
            json.loads(entry["body"] if isinstance(entry, dict) else entry)["row"] for entry in objects
        ] == row_indexes, traffic["name"]
        return
    # Objects under one prefix have random names.
    if any(key != "".join(expected_key[0]) for key, expected_key in zip(keys, case.expected["keys"][0][0])):
        assert {keys[row] for row in row_indexes} <= set(result), traffic["name"]
        return
    assert len(result) == traffic["results"][1], traffic["name"]
    if traffic["order"]:
        assert result[: len(row_indexes)] == [keys[row] for row in row_indexes], traffic["name"]
    else:
        assert {keys[row] for row in row_indexes} <= set(result), traffic["name"]
