"""The keys of an imported entity equal, byte for byte, those that its library stores."""

import json
import subprocess
import tomllib
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import pytest

from .command import analyze_keys, run_keyheat

DIRECTORY = Path(__file__).parent / "entities"
INPUT = {
    "harborId": "Öst-Hamn 7",
    "vesselName": "Mary#Ann",
    "berth": 42,
    "state": "Moored",
    "insured": True,
    "arrivedAt": "2026-01-26T23:45:10.120Z",
}


def list_stored_items(module: Path) -> dict[str, dict[str, Any]]:
    """Runs the library, and returns each entity's item for `INPUT`."""
    command = ["node", DIRECTORY / "driver.mjs", module.as_uri(), json.dumps(INPUT)]
    return json.loads(subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout)


def get_template(key: str | dict[str, str], entity: str) -> str | None:
    return key if isinstance(key, str) else key.get(entity)


@cache
def build_key(template: str, rows: Path) -> str:
    return analyze_keys(rows, template, "--type=arrivedAt=time")["top_keys"][0]["key"]


@pytest.mark.parametrize(("library", "expected_key_count"), [("electrodb", 50), ("onetable", 13), ("toolbox", 13)])
def test_keys_equal_those_of_the_library(library: str, expected_key_count: int, tmp_path: Path) -> None:
    module = DIRECTORY / f"{library}.mjs"
    rows = tmp_path / "rows.jsonl"
    rows.write_text(json.dumps(INPUT))
    scenario = tomllib.loads(run_keyheat("import", module).stdout)
    [design], deployed = scenario["design"], scenario["deployed"]
    deployed_indexes = {index["name"]: index for index in deployed["index"]}
    stores = [(design, deployed), *((index, deployed_indexes[index["name"]]) for index in design["index"])]

    items = list_stored_items(module)
    assert scenario["entity"].keys() == items.keys()
    key_count = 0
    for (entity, item), (store, deployed_store) in product(items.items(), stores):
        attributes = {role: deployed_store[role][0] for role in ("pk", "sk") if role in store}
        templates = {role: get_template(store[role], entity) for role in attributes}
        is_indexed = all(attribute in item for attribute in attributes.values())
        assert all(templates.values()) == is_indexed, (entity, store["name"])
        for role, attribute in attributes.items() if is_indexed else ():
            assert build_key(templates[role], rows) == str(item[attribute]), (entity, attribute)
            assert deployed["attributes"][attribute]["type"] == ("S" if isinstance(item[attribute], str) else "N")
            key_count += 1
    assert key_count == expected_key_count
