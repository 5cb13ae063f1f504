"""Runs the commands of `keyheat metrics` in a shell, and validates their arguments with botocore."""

import json
import subprocess
from pathlib import Path
from typing import Any

import botocore.session
from botocore import xform_name
from botocore.validate import validate_parameters

from .command import run_keyheat

INDEX_NAME = """it's-"$(touch${IFS}x)"""
SCENARIO = f"""
region = "seoul"
[entity.order]
count = 1000
fields.id = {{ kind = "uuid4" }}
fields.shop = {{ kind = "id", count = 100 }}
[[design]]
[[design.table]]
name = "orders"
entities = ["order"]
pk = "{{id}}"
[[design.table.index]]
name = {json.dumps(INDEX_NAME)}
pk = "{{shop}}"
"""
# Replaces the AWS CLI. Each call appends its arguments to `calls`, one per NUL and one call per RS.
AWS_FUNCTION = r"""aws() { printf '%s\0' "$@" >> calls; printf '\036' >> calls; echo rule; }"""
GLOBAL_OPTIONS = {"--region", "--output", "--query"}


def parse_call(arguments: list[str]) -> dict[str, Any]:
    """Converts the arguments of one `aws` call to parameters that its service model accepts."""
    service, command, *options = arguments
    model = botocore.session.get_session().get_service_model(service)
    operations = {xform_name(name, "-"): name for name in model.operation_names}
    shape: Any = model.operation_model(operations[command]).input_shape
    members = {f"--{xform_name(name, '-')}": name for name in shape.members}
    parameters = {}
    for option, text in zip(options[::2], options[1::2], strict=True):
        if option in GLOBAL_OPTIONS:
            continue
        value: Any = text
        match shape.members[members[option]].type_name:
            case "integer":
                value = int(text)
            case "list":
                value = json.loads(text) if text.startswith("[") else [text]
        parameters[members[option]] = value
    validate_parameters(parameters, shape)
    return parameters


def test_commands_match_the_service_model(tmp_path: Path) -> None:
    (tmp_path / "orders.toml").write_text(SCENARIO)
    process = run_keyheat("metrics", tmp_path / "orders.toml", "--end=2026-03-02T12:00:30Z")
    assert process.returncode == 0, process.stderr
    subprocess.run(["sh", "-ec", f"{AWS_FUNCTION}\n{process.stdout}"], cwd=tmp_path, check=True)
    records = (tmp_path / "calls").read_text().split("\036")[:-1]
    calls = [record.split("\0")[:-1] for record in records]
    assert all(call[2:4] == ["--region", "ap-northeast-2"] for call in calls)
    metrics, rules, report = (parse_call(call) for call in calls)

    assert [metrics["StartTime"], metrics["EndTime"]] == [
        "2026-03-01T12:00:00Z",
        "2026-03-02T12:00:00Z",
    ]
    dimensions = [
        [dimension["Value"] for dimension in query["MetricStat"]["Metric"]["Dimensions"]]
        for query in metrics["MetricDataQueries"]
    ]
    assert dimensions == [["orders"]] * 4 + [["orders", INDEX_NAME]] * 4
    assert (rules["TableName"], report["RuleName"]) == ("orders", "rule")
    assert not (tmp_path / "x").exists()
