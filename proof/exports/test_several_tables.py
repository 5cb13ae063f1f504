"""A design with several tables, replicas, backups and streams is valid for each tool, and an import loses nothing."""

import json
import re
import subprocess
from pathlib import Path

import boto3
import pytest
import yaml

from .cases import KEYHEAT, ROOT, Json, run_command, run_keyheat
from .cloudformation import find_resources, normalize_request
from .test_definitions import convert_to_request, unquote_strings
from .test_lossless import lint_template, parse_blocks

SCENARIO = """
[entity.user]
rows = 50
fields.id = { kind = "uuid4" }
fields.city = { kind = "id", count = 500 }

[entity.event]
rows = 50
fields.id = { kind = "uuid4" }
fields.source = { kind = "id", count = 5000 }

[[design]]
[[design.table]]
name = "users"
entities = ["user"]
pk = "{id}"
[[design.table.index]]
name = "lookup"
pk = "{city}"

[[design.table]]
name = "events"
entities = ["event"]
capacity = { mode = "provisioned", read = 5, write = 7 }
pk = "SOURCE#{source}"
sk = "{id}"
[[design.table.index]]
name = "lookup"
pk = "{id}"
"""
FEATURES = 'replicas = ["eu-west-1"]\npitr = true\nstream = true'
FILE_NAMES = {
    "cloudformation": "stack.yaml",
    "terraform": "main.tf",
    "workbench": "model.json",
    "create-table": "requests.json",
}


def run_export(directory: Path, scenario: str, kind: str) -> subprocess.CompletedProcess[str]:
    path = directory / "scenario.toml"
    path.write_text(scenario)
    command = [str(KEYHEAT), "--lang=en", "export", str(path), "--as", kind]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def export_text(directory: Path, scenario: str, kind: str) -> str:
    result = run_export(directory, scenario, kind)
    assert result.returncode == 0, result.stderr
    return result.stdout


def import_tables(directory: Path, kind: str, source: str) -> str:
    path = directory / FILE_NAMES[kind]
    path.write_text(source)
    return re.sub(r"(?m)^\[entity\.\w+\]$", r"\g<0>\nrows = 50", run_keyheat("import", path, "--table", "all"))


def add_to_table(scenario: str, table: str, lines: str) -> str:
    header = f'[[design.table]]\nname = "{table}"'
    assert header in scenario
    return scenario.replace(header, f"{header}\n{lines}")


def synthesize_stacks(directory: Path, stacks: dict[str, str]) -> Json:
    (directory / "node_modules").symlink_to(ROOT / "node_modules")
    (directory / "package.json").write_text('{"type": "module"}')
    for name, text in stacks.items():
        (directory / f"{name}.stack.ts").write_text(text)
    options = ["--strict", "--noUnusedLocals", "--target", "es2025", "--module", "nodenext", "--skipLibCheck"]
    run_command(ROOT / "node_modules/.bin/tsc", *options, *(f"{name}.stack.ts" for name in stacks), cwd=directory)
    script = Path(__file__).with_name("synth.mjs")
    templates: Json = json.loads(run_command("node", script, directory / "cdk.out", *stacks, cwd=directory))
    return templates


def test_every_format_defines_the_same_tables(tmp_path: Path, moto: str) -> None:
    requests = json.loads(export_text(tmp_path, SCENARIO, "create-table"))
    client = boto3.client("dynamodb", endpoint_url=moto)
    for request in requests:
        client.create_table(**request)
    key_schemas = [client.describe_table(TableName=name)["Table"]["KeySchema"] for name in ["users", "events"]]
    assert [[key["AttributeName"] for key in keys] for keys in key_schemas] == [["id"], ["pk", "id"]]

    template = export_text(tmp_path, SCENARIO, "cloudformation")
    assert find_resources(yaml.safe_load(template), "::Table") == requests
    blocks = unquote_strings(parse_blocks(export_text(tmp_path, SCENARIO, "terraform")))
    assert [convert_to_request(block) for block in blocks.values()] == requests
    model = json.loads(export_text(tmp_path, SCENARIO, "workbench"))["DataModel"]
    assert [("city" in table["TableData"][0], table["TableName"]) for table in model] == [
        (True, "users"),
        (False, "events"),
    ]

    replicated = add_to_table(SCENARIO, "events", FEATURES)
    lint_template(tmp_path, export_text(tmp_path, replicated, "cloudformation"))
    stacks = {"plain": export_text(tmp_path, SCENARIO, "cdk"), "replicated": export_text(tmp_path, replicated, "cdk")}
    templates = synthesize_stacks(tmp_path, stacks)
    tables = find_resources(templates["plain"], "::Table")
    assert list(map(normalize_request, tables)) == list(map(normalize_request, requests))
    _, events = find_resources(templates["replicated"], "::Table")
    assert events["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}
    assert events["StreamSpecification"] == {"StreamViewType": "NEW_AND_OLD_IMAGES"}


@pytest.mark.parametrize("kind", FILE_NAMES)
def test_unchanged_import_exports_its_source(tmp_path: Path, kind: str) -> None:
    source = export_text(tmp_path, add_to_table(SCENARIO, "users", FEATURES), kind)
    scenario = import_tables(tmp_path, kind, source)
    assert export_text(tmp_path, scenario, kind) == source
    if kind in ["cloudformation", "terraform"]:
        assert 'replicas = ["eu-west-1"]\npitr = true\nstream = "new-and-old-images"' in scenario


def test_template_edit_changes_only_the_edited_tables(tmp_path: Path) -> None:
    source = export_text(tmp_path, add_to_table(SCENARIO, "users", 'replicas = ["us-west-2"]'), "cloudformation")
    imported = import_tables(tmp_path, "cloudformation", source)
    scenario = imported.replace('replicas = ["us-west-2"]', 'replicas = ["eu-west-1"]\npitr = true', 1)
    scenario = add_to_table(scenario, "events", 'stream = "keys-only"')
    scenario += '[entity.tag]\nrows = 50\nfields.id = { kind = "uuid4" }\n'
    new_table = '[[design.table]]\nname = "tags"\nentities = ["tag"]\npk = "{id}"\n'
    result = run_export(
        tmp_path, scenario.replace("[[design.table]]", f"{new_table}[[design.table]]", 1), "cloudformation"
    )
    lint_template(tmp_path, result.stdout)
    before, after = (yaml.safe_load(text)["Resources"] for text in [source, result.stdout])
    assert list(after) == ["UsersTable", "EventsTable", "TagsTable"]
    stream = {"StreamSpecification": {"StreamViewType": "KEYS_ONLY"}}
    assert after["EventsTable"]["Properties"] == before["EventsTable"]["Properties"] | stream
    replicas = after["UsersTable"]["Properties"]["Replicas"]
    assert [replica["Region"] for replica in replicas] == [{"Ref": "AWS::Region"}, "us-west-2", "eu-west-1"]
    assert all("PointInTimeRecoverySpecification" in replica for replica in replicas)
    assert "omits `replicas`" in result.stderr

    converted = run_export(tmp_path, add_to_table(imported, "events", FEATURES), "cloudformation")
    assert converted.returncode == 2
    assert "would delete the table" in converted.stderr


def test_module_edit_adds_features_to_one_table(tmp_path: Path) -> None:
    source = export_text(tmp_path, SCENARIO, "terraform")
    scenario = add_to_table(import_tables(tmp_path, "terraform", source), "users", FEATURES)
    before, after = (
        unquote_strings(parse_blocks(text)) for text in [source, export_text(tmp_path, scenario, "terraform")]
    )
    before["aws_dynamodb_table.users"] |= {
        "stream_enabled": True,
        "stream_view_type": "NEW_AND_OLD_IMAGES",
        "point_in_time_recovery": [{"enabled": True}],
        "replica": [{"region_name": "eu-west-1", "point_in_time_recovery": True}],
    }
    assert after == before


@pytest.mark.parametrize("kind", ["terraform", "cloudformation"])
def test_table_that_the_design_omits_is_kept(tmp_path: Path, kind: str) -> None:
    imported = import_tables(tmp_path, "terraform", export_text(tmp_path, SCENARIO, "terraform"))
    merged = re.sub(r"(?s)\[\[design\]\].*?(?=\[deployed\])", '[[design]]\npk = "{id}"\n\n', imported)
    result = run_export(tmp_path, merged, kind)
    assert "`events` is not in this design" in result.stderr
    assert re.search(r'(name +=|TableName:) "?events', result.stdout)
