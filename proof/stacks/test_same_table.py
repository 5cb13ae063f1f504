"""Source code gives the table that its library creates when it runs."""

import json
import subprocess
import tomllib
from pathlib import Path

import boto3
import pytest
from moto import mock_aws
from readers.command import run_keyheat

from .project import models

DIRECTORY = Path(__file__).parent
PROJECT = DIRECTORY / "project"
# The members of `[deployed]` that describe the table, not the file that declares it.
TABLE_MEMBERS = {"name", "pk", "sk", "local", "project", "capacity", "class"}


def import_table(path, name):
    """Returns the keys, indexes, capacity and settings of the table `name`."""
    deployed = tomllib.loads(run_keyheat("import", path, "--table", name).stdout)["deployed"]
    stores = [deployed, *deployed.get("index", [])]
    # `retain` is the resource's deletion policy, and not a property of the table.
    settings = {key: value for key, value in deployed.get("settings", {}).items() if key != "retain"}
    return {
        "stores": {store["name"]: {key: store[key] for key in TABLE_MEMBERS & store.keys()} for store in stores},
        "types": {name: attribute["type"] for name, attribute in deployed["attributes"].items()},
        "settings": settings,
    }


@pytest.fixture(scope="module")
def template_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("synth")
    template = json.loads(subprocess.check_output(["node", DIRECTORY / "synth.mjs", directory / "cdk.out"]))
    path = directory / "template.json"
    path.write_text(json.dumps(template))
    return path


@pytest.mark.parametrize("suffix", ["defaults", "limited", "scaled", "composite", "provisioned", "replicated", "raw"])
def test_cdk_source_equals_its_synthesized_template(template_path, suffix):
    name = f"harbor-{suffix}"
    assert import_table(PROJECT, name) == import_table(template_path, name)


@pytest.mark.parametrize("model", [models.Harvest, models.Tool])
def test_pynamodb_model_equals_the_table_that_it_creates(model, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    name = model.Meta.table_name
    with mock_aws():
        model.create_table(wait=True)
        client = boto3.client("dynamodb")
        table = client.describe_table(TableName=name)["Table"]
        ttl = client.describe_time_to_live(TableName=name)["TimeToLiveDescription"]
    # The service reports its default warm throughput, which the model does not specify.
    for store in [table, *table["GlobalSecondaryIndexes"]]:
        store.pop("WarmThroughput", None)
    path = tmp_path / "table.json"
    path.write_text(json.dumps({"Table": table}, default=str))
    expected = import_table(path, name)
    if "AttributeName" in ttl:
        expected["settings"]["ttl_attribute"] = ttl["AttributeName"]
    assert import_table(PROJECT, name) == expected
