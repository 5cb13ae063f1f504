"""Sample files import with the counts listed in ../shared/samples/SOURCES.tsv."""

import csv
import re
import tomllib
from pathlib import Path

import pytest

from .command import REPOSITORY, analyze_keys, get_designs, get_key_counts, run_keyheat

SAMPLES = REPOSITORY.parent / "shared/samples"
if not SAMPLES.is_dir():
    pytest.skip("../shared/samples does not exist", allow_module_level=True)
with open(SAMPLES / "SOURCES.tsv", encoding="utf-8") as sources:
    METADATA = {row["file"]: row["facts"] for row in csv.DictReader(sources, delimiter="\t", quoting=csv.QUOTE_NONE)}

# The template for each label in SOURCES.tsv that is not a field name.
TEMPLATES = {
    "client": "{column_2}",
    "date": "{column_3}",
    "hour": "{column_4}",
    "url": "{column_7}",
    "modified second": "{LastModified}",
    "folder": "{Key | first(86)}",
}
ROW_COUNT_PATTERN = r"(?:; |Count )(\d+)(?: rows| items?;| objects| records|, Scanned)"
TOP_VALUE_PATTERN = r"; ([\w ]+): (\d+) distinct, top '(.*?)' (\d+)/(\d+)"


def get_path(name: str) -> Path:
    """An inventory's data file is opened through its manifest."""
    return SAMPLES / name.replace("data_file.csv.gz", "manifest.json")


def find_samples(pattern):
    return [name for name, metadata in METADATA.items() if re.search(pattern, metadata)]


@pytest.mark.parametrize("name", METADATA)
def test_sample_produces_valid_design(name):
    tables = re.findall(r"; table (\w+) \(", METADATA[name])
    for options in [["--table", table] for table in tables] or [[]]:
        assert get_designs("run", get_path(name), *options, "--answer", "insights=reads")[0]["verdict"] != "broken"


@pytest.mark.parametrize("name", find_samples(ROW_COUNT_PATTERN))
def test_row_count_matches_metadata(name):
    assert analyze_keys(get_path(name), "{'all'}")["rows"] == int(re.search(ROW_COUNT_PATTERN, METADATA[name])[1])


@pytest.mark.parametrize("name", find_samples(TOP_VALUE_PATTERN))
def test_distinct_and_top_values_match_metadata(name):
    for field, distinct, top, top_rows, rows in re.findall(TOP_VALUE_PATTERN, METADATA[name]):
        if field == "first segment":
            continue
        template = "{column_8}" if (field, name) == ("status", "tabular/weblog.csv") else TEMPLATES.get(field)
        store = analyze_keys(get_path(name), template or f"{{{field}}}")
        assert (store["rows"], store["distinct_keys"]) == (int(rows), int(distinct)), field
        # SOURCES.tsv truncates values to 45 characters.
        assert store["top_keys"][0]["rows"] == int(top_rows), field
        assert any(key[:45] == top and count == int(top_rows) for key, count in get_key_counts(store).items()), field


@pytest.mark.parametrize("name", find_samples("; format "))
def test_workbench_table_and_index_counts_match_metadata(name):
    for table in METADATA[name].split("; table ")[1:]:
        items, keys = map(int, re.search(r"(\d+) distinct primary keys, (\d+) distinct", table).groups())
        options = [SAMPLES / name, "--table", table.split()[0], "--no-grow"]
        if items == 0:
            assert "no examples" in run_keyheat("import", *options).stderr
            continue
        indexes = re.findall(r"GSI (\S+) \(.*?\): (\d+) items, (\d+) partition", table)
        expected = {"table": (items, keys)} | {index: (int(rows), int(keys)) for index, rows, keys in indexes}
        stores = get_designs("run", *options)[0]["stores"]
        assert {store["name"]: (store["rows"], store["distinct_keys"]) for store in stores} == expected
        assert stores[0]["overwritten"] == 0


@pytest.mark.parametrize("name", find_samples("; operations "))
def test_log_operation_counts_match_metadata(name):
    expected = {operation: int(count) for operation, count in re.findall(r"'(REST\S+)': (\d+)", METADATA[name])}
    assert get_key_counts(analyze_keys(get_path(name), "{operation}")) == expected


def test_listing_reports_total_bytes_and_first_segments(tmp_path):
    listing = SAMPLES / "s3/ls-recursive.txt"
    assert get_designs("analyze", listing, "--key", "{Key}")[0]["stores"][0]["bytes"] == pytest.approx(
        5948692786, abs=1
    )
    scenario = tmp_path / "segments.toml"
    scenario.write_text(f"""
        entity.inside = {{ file = '{listing}', match.Key = "{{first}}/{{rest}}", size = "1KB" }}
        entity.marker = {{ file = '{listing}', match.Key = "{{first}}/", size = "1KB" }}
        design = [{{ name = "by segment", pk = "{{first}}" }}]""")
    store = get_designs("run", scenario)[0]["stores"][0]
    assert (store["distinct_keys"], get_key_counts(store)["dataset"]) == (14, 745)


def test_definitions_import_keys_and_capacity():
    def import_design(name):
        return tomllib.loads(run_keyheat("import", SAMPLES / name).stdout)["design"][0]

    warm = import_design("iac/create-table-warm.json")
    described = import_design("iac/describe-table.json")
    assert (warm["pk"], warm["sk"], described["pk"], described["sk"]) == ("{PK}", "{SK}", "{Artist}", "{SongTitle}")
    assert warm["capacity"] == {"mode": "on-demand", "warm_read": 12000, "warm_write": 30000}
    assert described["capacity"] == {"mode": "provisioned", "read": 5, "write": 5}


def test_remaining_formats_import_expected_values():
    assert get_key_counts(analyze_keys(SAMPLES / "s3/inventory/manifest.json", "{Bucket}")) == {"deafrica-landsat": 20}
    assert get_key_counts(analyze_keys(SAMPLES / "s3/cloudtrail-s3-putobject.json", "{operation}")) == {"PutObject": 1}
    assert get_key_counts(analyze_keys(SAMPLES / "s3/cloudtrail-dynamodb-transact.json", "{eventName}")) == {
        "TransactWriteItems": 4
    }
    assert get_key_counts(analyze_keys(SAMPLES / "items/export-item.ion", "{Id}#{PageCount}#{Price}")) == {
        "103#600#2000": 1
    }
    assert "352 rows with 28 attributes" in run_keyheat("import", SAMPLES / "tabular/usgs-feed.parquet").stderr
    report = SAMPLES / "s3/contributor-insights-report.json"
    assert "RequestID = 1" in run_keyheat("import", report, "--answer", "insights=reads").stdout
