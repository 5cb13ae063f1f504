"""The parameters that steps share, and the condition of a delete in a transaction."""

import inspect
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import pytest

from .cases import run_keyheat

SCENARIO = """
design = [{ name = "one table", pk = { course = "C#{id}", enrollment = "E#{student}#{course_id}", link = "L#{to}" } }]

[entity.course]
count = 10
fields.id = { kind = "sequence", prefix = "c" }
fields.seats = { kind = "number", max = 300 }

[entity.enrollment]
count = 20
fields.student = { kind = "uuid4" }
fields.course_id = { kind = "ref", entity = "course", field = "id" }

[entity.link]
count = 5
fields.to = { kind = "ref", entity = "course", field = "id" }
fields.origin = { kind = "ref", entity = "course", field = "id" }
"""
UPDATE_COURSE = '{ op = "update", entity = "course", set = ["seats"] }'
FIRST_STEPS = {
    "enroll": '{ op = "insert", entity = "enrollment" }',
    "drop": '{ op = "delete", entity = "enrollment" }',
    "transfer": UPDATE_COURSE,
    "unlink": '{ op = "delete", entity = "link" }',
}


@pytest.fixture(scope="module")
def functions(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Any]:
    scenario: Path = tmp_path_factory.mktemp("steps") / "courses.toml"
    traffic = (
        f'[[traffic]]\nname = "{name}"\nrate = 1\ntransaction = true\nstep = [{step}, {UPDATE_COURSE}]\n'
        for name, step in FIRST_STEPS.items()
    )
    scenario.write_text(SCENARIO + "".join(traffic))
    namespace: dict[str, Any] = {"__name__": "courses"}
    exec(run_keyheat("export", scenario, "--as", "python"), namespace)  # noqa: S102
    return namespace


def record_actions(function: Any, *arguments: object) -> list[Any]:
    table = Mock()
    function(table, *arguments)
    return list(table.meta.client.transact_write_items.call_args.kwargs["TransactItems"])


def test_ref_and_parent_id_are_one_parameter(functions: dict[str, Any]) -> None:
    delete, update = record_actions(functions["drop"], "s1", "c7", 5)
    assert [delete["Delete"]["Key"], update["Update"]["Key"]] == [{"pk": "E#s1#c7"}, {"pk": "C#c7"}]
    _, update = record_actions(functions["enroll"], {"student": "s1", "course_id": "c7"}, 4)
    assert update["Update"]["Key"] == {"pk": "C#c7"}


@pytest.mark.parametrize(("name", "expected"), [("transfer", {"id", "id_"}), ("unlink", {"to", "id"})])
def test_keys_that_can_differ_are_separate(functions: dict[str, Any], name: str, expected: set[str]) -> None:
    assert expected <= set(inspect.signature(functions[name]).parameters)


def test_delete_in_a_transaction_requires_the_item(functions: dict[str, Any]) -> None:
    delete, _ = record_actions(functions["drop"], "s1", "c7", 5)
    assert "attribute_exists(" in delete["Delete"]["ConditionExpression"]
