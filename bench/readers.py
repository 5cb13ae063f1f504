"""Times each file reader at two sizes, in the page too, and `keyheat analyze` against DuckDB's own command line.

usage: readers.py KEYHEAT [analyze]

With `analyze`, it prints only the comparisons with DuckDB, which need no browser.
"""

import importlib.resources
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

# The native binary: the package's launcher would add Python's startup time to DuckDB's.
DUCKDB = str(importlib.resources.files("duckdb_cli") / "duckdb")
COMPARISON_ROW_COUNT = 1_000_000
FORMAT_ROW_COUNT = 500_000
KEYS = {
    "{status}": "status",
    "{user_id}": "user_id",
    "{status}#{user_id}": "status || '#' || user_id",
    "ORDER#{order_id}": "'ORDER#' || order_id",
    "{ts | hour}": "strftime(ts, '%Y-%m-%d-%H')",
    "{ts | day}#{order_id | shard(10)}": "strftime(ts, '%Y-%m-%d') || '#' || (hash(order_id) % 10)::varchar",
    "{user_id}/{ts | month}": "user_id || '/' || strftime(ts, '%Y-%m')",
    "{order_id | first(3)}": "left(order_id, 3)",
}
# Orders, one every two seconds, from users whose activity is heavily skewed.
ORDERS = """CREATE VIEW orders AS SELECT left(md5(i::VARCHAR), 16) AS order_id,
    printf('user_%06d', floor(pow(hash(i, 1) / pow(2, 64), 3) * {row_count} / 10)::INT) AS user_id,
    ['PENDING', 'PAID', 'SHIPPED', 'FAILED'][1 + (hash(i, 2) % 4)::INT] AS status,
    strftime(TIMESTAMP '2026-01-01' + to_seconds(2 * i), '%Y-%m-%dT%H:%M:%S') AS ts,
    200 + (hash(i, 3) % 2801)::INT AS bytes FROM range({row_count}) t(i)"""
KEY = "'orders/' || strftime(ts::TIMESTAMP, '%Y/%m/%d/') || order_id"
ITEM = "{order_id: {S: order_id}, user_id: {S: user_id}, status: {S: status}, ts: {S: ts}, bytes: {N: bytes::VARCHAR}}"
LINE_OPTIONS = "FORMAT csv, HEADER false, QUOTE '', DELIMITER '\t'"
ACCESS_LOG = """printf('owner shop [%s +0000] 192.0.2.1 - %s REST.PUT.OBJECT %s "PUT / HTTP/1.1" 200 - - %d 9 8 "-" "cli"',
    strftime(ts::TIMESTAMP, '%d/%b/%Y:%H:%M:%S'), order_id, KEY, bytes)""".replace("KEY", KEY)
CLOUDTRAIL = """ts || 'Z' AS eventTime, 'dynamodb.amazonaws.com' AS eventSource, 'PutItem' AS eventName,
    {tableName: 'shop', key: {user_id: user_id, order_id: order_id}} AS requestParameters"""
ION = """printf('$ion_1_0 {Item:{order_id:"%s",user_id:"%s",status:"%s",ts:"%s",bytes:%d.}}',
    order_id, user_id, status, ts, bytes)"""

# Takes a path and a row count, writes the file, and returns the path to open.
Writer = Callable[[Path, int], Path]


def create_query_writer(columns: str, options: str) -> Writer:
    def write_file(file: Path, row_count: int) -> Path:
        query = f"{ORDERS.format(row_count=row_count)}; COPY (SELECT {columns} FROM orders) TO '{file}' ({options})"
        subprocess.run([DUCKDB, "-c", query], check=True, stdout=subprocess.DEVNULL)
        return file

    return write_file


def write_inventory(file: Path, row_count: int) -> Path:
    create_query_writer(f"'shop', {KEY}, bytes, ts", "FORMAT csv, HEADER false, FORCE_QUOTE *, COMPRESSION gzip")(
        file, row_count
    )
    manifest = file.with_name("manifest.json")
    manifest.write_text(
        json.dumps({"fileSchema": "Bucket, Key, Size, LastModifiedDate", "files": [{"key": file.name}]})
    )
    return manifest


def write_workbook(file: Path, row_count: int) -> Path:
    def format_relationship(kind: str, target: str) -> str:
        schema = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
        return f'<Relationships><Relationship Id="r" Type="{schema}" Target="{target}"/></Relationships>'

    table = create_query_writer("*", "FORMAT csv")(file.with_suffix(".csv"), row_count)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as book, table.open() as lines:
        book.writestr("[Content_Types].xml", "<Types/>")
        book.writestr("_rels/.rels", format_relationship("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/workbook.xml", '<workbook><sheets><sheet name="orders" r:id="r"/></sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", format_relationship("worksheet", "worksheets/orders.xml"))
        with book.open("xl/worksheets/orders.xml", "w") as sheet:
            sheet.write(b"<worksheet><sheetData>")
            for line in lines:
                cells = "".join(f'<c t="str"><v>{cell}</v></c>' for cell in line.strip().split(","))
                sheet.write(f"<row>{cells}</row>".encode())
            sheet.write(b"</sheetData></worksheet>")
    return file


def create_definition_writer(prefix: str, table: str, separator: str = "", suffix: str = "") -> Writer:
    """Returns a writer that repeats `table` `row_count` times, replacing `@` with the table's index."""

    def write_file(file: Path, row_count: int) -> Path:
        file.write_text(prefix + separator.join(table.replace("@", str(index)) for index in range(row_count)) + suffix)
        return file

    return write_file


CLOUDFORMATION = """  t@:
    Type: AWS::DynamoDB::Table
    Properties: {BillingMode: PAY_PER_REQUEST, KeySchema: [{AttributeName: id, KeyType: HASH}]}
"""
TERRAFORM = 'resource "aws_dynamodb_table" "t@" {\n  hash_key = "id"\n  billing_mode = "PAY_PER_REQUEST"\n}\n'
MODEL = '{"TableName": "t@", "KeyAttributes": {"PartitionKey": {"AttributeName": "id"}}}'
ROW_FORMATS: dict[str, Writer] = {
    "CSV": create_query_writer("*", "FORMAT csv"),
    "CSV, gzipped": create_query_writer("*", "FORMAT csv, COMPRESSION gzip"),
    "JSON Lines": create_query_writer("*", "FORMAT json"),
    "DynamoDB JSON": create_query_writer(f"{ITEM} AS Item", "FORMAT json"),
    "Ion": create_query_writer(ION, LINE_OPTIONS),
    "Parquet": create_query_writer("*", "FORMAT parquet"),
    "xlsx": write_workbook,
    "S3 Inventory": write_inventory,
    "`aws s3 ls`": create_query_writer(f"printf('%s %10d %s', replace(ts, 'T', ' '), bytes, {KEY})", LINE_OPTIONS),
    "`list-objects-v2`": create_query_writer(
        f"{KEY} AS Key, bytes AS Size, ts AS LastModified", "FORMAT json, ARRAY true"
    ),
    "a list of keys": create_query_writer(KEY, LINE_OPTIONS),
    "S3 access log": create_query_writer(ACCESS_LOG, LINE_OPTIONS),
    "CloudTrail": create_query_writer(CLOUDTRAIL, "FORMAT json"),
}


class Comparison(NamedTuple):
    """The options of `analyze` for one format, and DuckDB's equivalent query, in which `@` is the file."""

    options: tuple[str, str]
    # `None` if DuckDB cannot read the format. It then reads JSON Lines of as many bytes.
    query: str | None = None


BY_USER = ("--pk", "{user_id}")
BY_OBJECT_KEY = ("--key", "{Key}")
USER_QUERY = "SELECT user_id, count(*), sum(bytes) FROM "
COMPARISONS = {
    "CSV": Comparison(BY_USER, USER_QUERY + "read_csv('@')"),
    "CSV, gzipped": Comparison(BY_USER, USER_QUERY + "read_csv('@', compression = 'gzip')"),
    "JSON Lines": Comparison(BY_USER, USER_QUERY + "read_json('@')"),
    "DynamoDB JSON": Comparison(BY_USER, "SELECT Item.user_id.S, count(*), sum(Item.bytes.N::INT) FROM read_json('@')"),
    "Ion": Comparison(BY_USER),
    "Parquet": Comparison(BY_USER, USER_QUERY + "read_parquet('@')"),
    "xlsx": Comparison(BY_USER),
    "S3 Inventory": Comparison(
        BY_OBJECT_KEY, "SELECT column1, count(*), sum(column2) FROM read_csv('@', compression = 'gzip', header = false)"
    ),
    "`aws s3 ls`": Comparison(BY_OBJECT_KEY),
    "`list-objects-v2`": Comparison(BY_OBJECT_KEY, "SELECT Key, count(*), sum(Size) FROM read_json('@')"),
    "a list of keys": Comparison(BY_OBJECT_KEY, "SELECT column0, count(*) FROM read_csv('@', header = false)"),
    "S3 access log": Comparison(("--key", "{key}")),
    "CloudTrail": Comparison(BY_USER, "SELECT requestParameters.key.user_id, count(*) FROM read_json('@')"),
}
DEFINITION_FORMATS: dict[str, Writer] = {
    "CloudFormation": create_definition_writer("Resources:\n", CLOUDFORMATION),
    "Terraform": create_definition_writer("", TERRAFORM),
    "NoSQL Workbench": create_definition_writer('{"DataModel": [', MODEL, ",", "]}"),
}


def measure_process(command: Sequence[str]) -> tuple[float, float]:
    """Runs `command`, and returns its wall time in milliseconds and its peak RSS in megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"`{' '.join(command)}` failed with wait status {status}")
    return (time.perf_counter() - start) * 1000, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def compute_medians(runs: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return statistics.median(run[0] for run in runs), statistics.median(run[1] for run in runs)


def print_header(*cells: str) -> None:
    print(f"\n| {' | '.join(cells)} |\n|---|{'---:|' * (len(cells) - 1)}")


def time_readers(command: list[str], formats: dict[str, Writer], unit: str, base_size: int, file: Path) -> None:
    sizes = (base_size, 10 * base_size)
    print_header("File", *(f"{target}, {row_count:,} {unit}" for row_count in sizes for target in ("page", "`import`")))
    page = subprocess.Popen(["node", "bench/import-files.js"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert page.stdin and page.stdout
    for name, write_file in formats.items():
        cells = []
        for row_count in sizes:
            input_path = write_file(file, row_count)
            print(json.dumps(sorted({str(input_path), str(file)})), file=page.stdin, flush=True)
            cells.append(f"{float(page.stdout.readline()):,.0f} ms")
            ms, megabytes = compute_medians([measure_process([*command, str(input_path)]) for _ in range(3)])
            cells.append(f"{ms:,.0f} ms, {megabytes:.0f} MB")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    page.communicate()


def compare_commands(label: str, analyze: Sequence[str], query: str, run_count: int) -> float:
    """Prints one row for `analyze` and DuckDB's `query`, run alternately, and returns the ratio of their times."""
    commands = [analyze, [DUCKDB, "-c", f"{query} GROUP BY 1 ORDER BY 2 DESC LIMIT 20"]]
    runs = [[measure_process(command) for command in commands] for _ in range(run_count)]
    keyheat_result, duckdb_result = map(compute_medians, zip(*runs, strict=True))
    ratio = duckdb_result[0] / keyheat_result[0]
    cells = " | ".join(f"{ms:.0f} ms, {megabytes:.0f} MB" for ms, megabytes in (keyheat_result, duckdb_result))
    print(f"| {label} | {cells} | {ratio:.1f} |", flush=True)
    return ratio


def compare_keys(keyheat: str, file: Path) -> None:
    ROW_FORMATS["CSV"](file, COMPARISON_ROW_COUNT)
    print_header(f"`keyheat analyze`, {COMPARISON_ROW_COUNT:,} rows", "keyheat", "DuckDB", "times as fast")
    ratios = []
    for template, key in KEYS.items():
        label = "`" + template.replace("|", r"\|") + "`"
        query = f"SELECT {key}, count(*), sum(bytes) FROM read_csv('{file}')"
        ratios.append(compare_commands(label, [keyheat, "analyze", str(file), "--pk", template], query, 7))
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.1f} |")


def write_equal_json_lines(file: Path) -> Path:
    """Writes JSON Lines of about as many bytes as `file` has once decompressed."""
    byte_count = file.stat().st_size
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            byte_count = sum(member.file_size for member in archive.infolist())
    json_lines = ROW_FORMATS["JSON Lines"](file.with_suffix(".jsonl"), 1000)
    return ROW_FORMATS["JSON Lines"](json_lines, 1000 * byte_count // json_lines.stat().st_size)


def compare_formats(keyheat: str, file: Path) -> None:
    print_header(f"`keyheat analyze`, {FORMAT_ROW_COUNT:,} rows", "keyheat", "DuckDB", "times as fast")
    for name, write_file in ROW_FORMATS.items():
        options, query = COMPARISONS[name]
        analyze = [keyheat, "analyze", str(write_file(file, FORMAT_ROW_COUNT)), *options]
        if query is None:
            json_query = f"{USER_QUERY}read_json('{write_equal_json_lines(file)}')"
            compare_commands(f"{name} (DuckDB reads JSON Lines)", analyze, json_query, 5)
        else:
            compare_commands(name, analyze, query.replace("@", str(file)), 5)


def main(keyheat: str, selection: str = "all") -> None:
    with tempfile.TemporaryDirectory() as directory:
        compare_keys(keyheat, Path(directory, "orders.csv"))
        compare_formats(keyheat, Path(directory, "rows"))
        if selection == "analyze":
            return
        time_readers([keyheat, "import"], ROW_FORMATS, "rows", 50_000, Path(directory, "rows"))
        time_readers([keyheat, "import", "--table", "t0"], DEFINITION_FORMATS, "tables", 50, Path(directory, "tables"))


if __name__ == "__main__":
    main(*sys.argv[1:])
