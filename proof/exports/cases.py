"""The designs under test: the gallery's, with reduced row counts, and those in `scenarios/`."""

import json
import os
import re
import subprocess
import tomllib
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import tomli_w

ROOT = Path(__file__).parents[2]
GALLERY_DIRECTORY = ROOT / "public/scenarios"
# Whole applications, which `test_applications` runs.
APPLICATIONS = sorted(GALLERY_DIRECTORY.glob("aws-*.toml")) + [GALLERY_DIRECTORY / "many-to-many.toml"]
# CreateTable cannot express these in one request. `test_several_tables` and `test_ttl` cover their features.
MULTI_REQUEST_SCENARIOS = [GALLERY_DIRECTORY / f"{name}.toml" for name in ["item-collection", "global-table", "ttl"]]
GALLERY = sorted(set(GALLERY_DIRECTORY.glob("*.toml")) - {*APPLICATIONS, *MULTI_REQUEST_SCENARIOS})
SOURCES = GALLERY + sorted((Path(__file__).parent / "scenarios").glob("*.toml"))
KEYHEAT = Path(os.environ.get("KEYHEAT", ROOT / "target/debug/keyheat")).resolve()
# A prebuilt `core/tests/examples/expected.rs` avoids invoking Cargo.
EXPECTED_COMMAND = (
    [os.environ["KEYHEAT_EXPECTED"]]
    if "KEYHEAT_EXPECTED" in os.environ
    else ["cargo", "run", "--quiet", "--example", "expected", "--"]
)

# These have `${` in a key, a number key above 2^53, or a repeated random value. `test_electrodb` checks the errors.
INEXPRESSIBLE_IN_ELECTRODB = ["awkward_0", "awkward_1", "functions_4", "functions_6", "reads_3"]

Json = dict[str, Any]


def run_command(*command: str | Path, cwd: Path = ROOT, allowed_codes: tuple[int, ...] = (0,)) -> str:
    process = subprocess.run(command, cwd=cwd, capture_output=True, check=False)
    assert process.returncode in allowed_codes, (process.stdout + process.stderr).decode()
    return process.stdout.decode()


def run_keyheat(*arguments: str | Path, allowed_codes: tuple[int, ...] = (0,)) -> str:
    return run_command(KEYHEAT, "--lang=en", *arguments, allowed_codes=allowed_codes)


def matches_key(segments: list[Any], key: str) -> bool:
    """True if `key` equals the concatenated `segments`. A random segment matches any of its values."""
    uuid = "[0-9a-f-]{36}"
    options = [[segment] if isinstance(segment, str) else segment for segment in segments]
    pattern = "".join(uuid if choices is None else f"(?:{'|'.join(map(re.escape, choices))})" for choices in options)
    return re.fullmatch(pattern, key) is not None


def list_design_ids(bucket: bool | None = None) -> list[str]:
    """Returns `<scenario>_<index>` for each design: only S3 if `bucket` is True, only DynamoDB if it is False."""
    return [
        f"{source.stem}-{index}".replace("-", "_")
        for source in SOURCES
        for index, design in enumerate(tomllib.loads(source.read_text())["design"])
        if bucket in (None, "key" in design)
    ]


def list_electrodb_design_ids() -> list[str]:
    """Returns the table designs of `scenarios/`, or with `KEYHEAT_ALL_ELECTRODB` set, the gallery's too."""
    gallery = {source.stem.replace("-", "_") for source in GALLERY if "KEYHEAT_ALL_ELECTRODB" not in os.environ}
    names = [name for name in list_design_ids(bucket=False) if name not in INEXPRESSIBLE_IN_ELECTRODB]
    return [name for name in names if name.rpartition("_")[0] not in gallery]


def parse_seconds(duration: str) -> int:
    return int(duration[:-1]) * {"s": 1, "m": 60, "h": 3600, "d": 86_400}[duration[-1]]


def shrink_scenario(scenario: Json) -> Json:
    """Reduces row counts, cardinalities and time spans, so that writes are fast and reads return several rows."""
    is_bucket = "key" in scenario["design"][0]
    windows = [parse_seconds(traffic["within"]) for traffic in scenario["traffic"] if "within" in traffic]
    for entity in scenario["entity"].values():
        entity["rows"] = min(entity["count"], 16 if is_bucket else 120)
        # Tables hold only the sample, so consumed units are comparable. Buckets keep `count` to avoid a scan plan.
        entity["count"] = entity["count"] if is_bucket else entity["rows"]
        for spec in entity["fields"].values():
            if spec["kind"] == "id" and not is_bucket:
                spec["count"] = min(spec["count"], 40)
            if spec["kind"] == "time" and windows:
                spec["span"] = f"{min(parse_seconds(spec['span']), 4 * max(windows))}s"
    for design in scenario["design"]:
        if is_bucket and windows:
            # A four-digit hash prefix would require 65,536 listings per day.
            design["key"] = re.sub(r"first\(\d\)", "first(1)", design["key"])
    return scenario


@dataclass
class Case:
    id: str
    scenario: Path
    # The output of `core/tests/examples/expected.rs`.
    expected: Json
    exports: dict[str, str] = field(default_factory=dict)

    @property
    def is_in_gallery(self) -> bool:
        return any(source.name == self.scenario.name for source in GALLERY)

    def export_as(self, kind: str) -> str:
        if kind not in self.exports:
            self.exports[kind] = run_keyheat("export", self.scenario, f"--design={self.expected['name']}", "--as", kind)
        return self.exports[kind]

    def list_create_requests(self) -> list[Json]:
        requests = json.loads(self.export_as("create-table"))
        return requests if isinstance(requests, list) else [requests]

    def get_create_request(self) -> Json:
        [request] = self.list_create_requests()
        return request

    def has_multi_attribute_key(self) -> bool:
        """dynalite has no such keys."""
        indexes = [index for table in self.list_create_requests() for index in table.get("GlobalSecondaryIndexes", [])]
        return any(len({key["KeyType"] for key in index["KeySchema"]}) < len(index["KeySchema"]) for index in indexes)

    def get_rows(self, entity: int) -> list[Json]:
        def parse_value(text: str, numeric: bool) -> object:
            return text if not numeric else int(text) if re.fullmatch(r"-?\d+", text) else Decimal(text)

        fields = self.expected["entities"][entity]["fields"]
        return [
            {
                column["name"]: parse_value(column["values"][row], column["numeric"])
                for column in fields
                if column["values"][row] is not None
            }
            for row in range(len(fields[0]["values"]))
        ]


def list_distinct_tables(cases: dict[str, Case]) -> list[Case]:
    """Returns one case per table definition, ignoring key templates and `TableName`."""

    def get_definition(case: Case) -> str:
        return re.sub(r"TableName: .*", "", case.export_as("cloudformation").partition("\nAWSTemplate")[2])

    return list({get_definition(cases[name]): cases[name] for name in list_design_ids(bucket=False)}.values())


def prepare_cases(directory: Path) -> dict[str, Case]:
    paths = [directory / source.name for source in SOURCES]
    for source, path in zip(SOURCES, paths):
        text = source.read_text()
        path.write_text(tomli_w.dumps(shrink_scenario(tomllib.loads(text))) if source in GALLERY else text)
    output = run_command(*EXPECTED_COMMAND, *paths).encode()
    designs = [
        (path, design) for path, line in zip(paths, output.splitlines(), strict=True) for design in json.loads(line)
    ]
    return {name: Case(name, path, design) for name, (path, design) in zip(list_design_ids(), designs, strict=True)}
