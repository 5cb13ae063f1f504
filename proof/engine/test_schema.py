"""`public/scenario.schema.json` accepts every scenario, and has the same keys and enum values as the parser."""

import json
import re
import tomllib

import pytest
from jsonschema import Draft202012Validator

from .command import ROOT, run_keyheat

SCHEMA = json.loads((ROOT / "public/scenario.schema.json").read_text(encoding="utf-8"))
VALIDATOR = Draft202012Validator(SCHEMA)
EVERY_KEY_PATH = ROOT / "core/tests/every-key.toml"
SCENARIO_DIRECTORIES = [ROOT / "public", ROOT / "core/tests", ROOT.parent / "shared/scenarios"]


def load_scenario(path):
    return json.loads(json.dumps(tomllib.loads(path.read_text(encoding="utf-8")), default=str))


def resolve_ref(schema):
    return resolve_ref(SCHEMA["$defs"][schema["$ref"].split("/")[-1]]) if "$ref" in schema else schema


def walk_nodes(value, schema, path=(), siblings=()):
    """Yields the path and schema of each node of `value`, with that node's schemas in the other `oneOf` branches."""
    schema = resolve_ref(schema)
    if "oneOf" in schema and "type" not in schema:
        (branch,) = [variant for variant in schema["oneOf"] if VALIDATOR.evolve(schema=variant).is_valid(value)]
        yield from walk_nodes(value, branch, path, [resolve_ref(variant) for variant in schema["oneOf"]])
        return
    yield ".".join(path), schema, siblings
    if isinstance(value, dict):
        for key, child in value.items():
            child_schema = schema.get("properties", {}).get(key) or schema.get("additionalProperties") or {}
            is_discriminator = key in ("kind", "op", "mode")
            yield from walk_nodes(
                child,
                child_schema,
                (*path, key),
                [variant["properties"][key] for variant in siblings if is_discriminator],
            )
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from walk_nodes(child, schema.get("items", {}), (*path, str(index)))


def get_error_output(override):
    return run_keyheat("run", EVERY_KEY_PATH, "--set", override).stderr


def test_schema_conforms_to_draft_2020_12():
    Draft202012Validator.check_schema(SCHEMA)


def test_every_scenario_is_valid():
    paths = [path for directory in SCENARIO_DIRECTORIES for path in directory.rglob("*.toml")]
    paths = [path for path in paths if path.name != "Cargo.toml"]
    assert len(paths) > 100
    assert [
        (path.name, error.json_path) for path in paths for error in VALIDATOR.iter_errors(load_scenario(path))
    ] == []


NODES = list(walk_nodes(load_scenario(EVERY_KEY_PATH), SCHEMA))


@pytest.mark.parametrize(("path", "schema"), [node[:2] for node in NODES if "properties" in node[1]])
def test_schema_keys_match_parser(path, schema):
    error_output = get_error_output(f"{path}.nonesuch=1".lstrip("."))
    accepted = re.search(r"The valid keys are: ([\w, ]+)\.", error_output)[1].split(", ")
    # The parser reads `key` and `table` first, because they select S3 and a list of tables.
    selectors = {"key", "table"} - set(schema["properties"]) if "key" in accepted else set()
    assert set(accepted) - selectors == set(schema["properties"])


@pytest.mark.parametrize(("path", "schema", "siblings"), [node for node in NODES if "enum" in node[1]])
def test_schema_enums_match_parser(path, schema, siblings):
    accepted = re.search(r"is not one of: ([\w, -]+)\.", get_error_output(f"{path}=nonesuch"))[1].split(", ")
    assert set(accepted) == {choice for variant in [schema, *siblings] for choice in variant.get("enum", [])}
