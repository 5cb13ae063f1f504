"""`append`, lifecycle rules and a table's features take effect in the exports, and survive an import."""

import json
import subprocess
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hcl2
import pytest
import yaml

from .cases import KEYHEAT, Case, Json, run_command, run_keyheat
from .cloudformation import find_resources
from .programs import CallError, Program
from .stores import create_table
from .test_definitions import unquote_strings
from .test_reimport import EXTENSIONS


@pytest.fixture(scope="module")
def cdk_templates(output_directory: Path, tsc_result: object) -> Json:
    script = Path(__file__).with_name("synth.mjs")
    names = ["production_lifecycle", "production_features"]
    templates: Json = json.loads(run_command("node", script, "production.out", *names, cwd=output_directory))
    return templates


def get_notes(case: Case, kind: str) -> str:
    command = [str(KEYHEAT), "--lang=en", "export", str(case.scenario), "--as", kind]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize("kind", ["python", "typescript", "electrodb"])
def test_appended_entries_are_kept(
    production_cases: dict[str, Case], create_program: Callable[[Case, str], Program], moto: str, kind: str
) -> None:
    case = production_cases["append"]
    program = create_program(case, kind)
    store, table = create_table(case, moto)
    chat = {"id": "c1", "team": "red", "score": 1}

    def call_operation(name: str, **arguments: object) -> Any:
        return program.call_with_fields(program.find_function(name), chat, table=store, **arguments)

    call_operation("create", item=chat)
    snapshot = call_operation("find")
    call_operation("say", entry="first")
    assert program.list_operations() == ["UpdateItem"]
    with pytest.raises(CallError, match="ConditionalCheckFailed"):
        call_operation("rewrite", item=snapshot, updated=snapshot | {"score": 2})
    call_operation("rate", score=3, entry="second")
    call_operation("move", item=call_operation("find"), team="blue", entry="third")
    snapshot = call_operation("find", team="blue")
    assert snapshot["score"] == 3
    call_operation("rewrite", item=snapshot, updated=snapshot | {"score": 4})

    [item] = table.scan()["Items"]
    assert (item["team"], item["score"], item["entries"]) == ("blue", 4, ["first", "second", "third"])


def test_bucket_definitions_have_the_safe_lifecycle_rules(
    production_cases: dict[str, Case], cdk_templates: Json, tmp_path: Path
) -> None:
    case = production_cases["lifecycle"]
    transition = {"StorageClass": "STANDARD_IA", "TransitionInDays": 30}
    expected = [
        {"Id": "transition", "Status": "Enabled", "Transitions": [transition]},
        {"Id": "expire-log", "Status": "Enabled", "Prefix": "logs/", "ExpirationInDays": 400},
    ]
    for template in [yaml.safe_load(case.export_as("cloudformation")), cdk_templates[case.id]]:
        assert find_resources(template, "::Bucket") == [{"LifecycleConfiguration": {"Rules": expected}}]
    (tmp_path / "bucket.yaml").write_text(case.export_as("cloudformation"))
    run_command(Path(sys.executable).with_name("cfn-lint"), "--regions", "us-east-1", "--", tmp_path / "bucket.yaml")

    _, resource = unquote_strings(hcl2.loads(case.export_as("terraform")))["resource"]
    [configuration] = resource["aws_s3_bucket_lifecycle_configuration"].values()
    transition_rule, expiration_rule = configuration["rule"]
    assert transition_rule["transition"] == [{"days": 30, "storage_class": "STANDARD_IA"}]
    assert (expiration_rule["filter"], expiration_rule["expiration"]) == ([{"prefix": "logs/"}], [{"days": 400}])

    for kind in ["cloudformation", "terraform", "cdk", "python"]:
        assert "No lifecycle rule is given for `draft`" in get_notes(case, kind)


@pytest.mark.parametrize(
    ("kind", "omitted"),
    [
        ("cloudformation", set()),
        ("terraform", set()),
        ("cdk", set()),
        ("create-table", {"replicas", "pitr", "ttl"}),
        ("workbench", {"replicas", "pitr", "stream", "ttl"}),
    ],
)
def test_features_round_trip_or_are_named_in_a_note(
    production_cases: dict[str, Case], cdk_templates: Json, tmp_path: Path, kind: str, omitted: set[str]
) -> None:
    case = production_cases["features"]
    definition = tmp_path / f"table.{EXTENSIONS[kind]}"
    definition.write_text(json.dumps(cdk_templates[case.id]) if kind == "cdk" else case.export_as(kind))
    scenario = tomllib.loads(run_keyheat("import", definition))
    [design] = scenario["design"]
    imported = {
        "replicas": "eu-west-1" in design.get("replicas", []),
        "pitr": design.get("pitr"),
        "stream": design.get("stream"),
        "ttl": scenario["deployed"].get("settings", {}).get("ttl_attribute") == "expires_at",
    }
    assert {name for name, is_imported in imported.items() if not is_imported} == omitted
    names = {"replicas": "Replicas", "pitr": "PointInTimeRecovery", "stream": "Stream", "ttl": "TimeToLive"}
    notes = get_notes(case, kind)
    assert {feature for feature, name in names.items() if name in notes} == omitted
