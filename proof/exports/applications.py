"""Whole applications on an emulator, and an evaluation of their reads that knows nothing of keys."""

import json
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli_w

from .cases import APPLICATIONS, EXPECTED_COMMAND, ROOT, Case, Json, parse_seconds, run_command, run_keyheat
from .programs import Program, normalize_name
from .stores import PADDING, create_table, pad_item

SHOP = Path(__file__).parent / "scenarios/applications/shop.toml"
ARCHIVE = SHOP.with_name("archive.toml")
ACCEPTANCE = sorted((ROOT.parent / "shared/acceptance/applications").glob("*.toml"))
# A scenario whose designs are replaced by those that `keyheat suggest` finds.
SEARCHED = "search-issue-tracker"
PARENT_ROW_COUNT = 4
CHILD_ROW_COUNT = 120


def shrink_application(scenario: Json) -> Json:
    """Makes each table hold only its sample, with enough children for a parent to fill a page."""
    fields = [spec for entity in scenario["entity"].values() for spec in entity["fields"].values()]
    parents = {spec["entity"] for spec in fields if spec["kind"] == "ref"}
    has_identity = any("identity" in entity for entity in scenario["entity"].values())
    for name, entity in scenario["entity"].items():
        # An `identity` needs enough parents for distinct combinations.
        is_small = name in parents and entity["count"] < 1_000_000 and not has_identity
        entity["rows"] = entity["count"] = PARENT_ROW_COUNT if is_small else CHILD_ROW_COUNT
    for spec in fields:
        if "missing" in spec:
            spec["missing"] = min(spec["missing"], 0.75)
        if spec["kind"] == "id":
            spec["count"] = min(spec["count"], 2)
    return scenario


def find_designs(source: Path, directory: Path) -> Json:
    """Returns the scenario in `source` with the designs of the schema search instead of its own."""
    path = directory / "unsolved.toml"
    scenario = tomllib.loads(source.read_text())
    del scenario["design"]
    path.write_text(tomli_w.dumps(scenario))
    return tomllib.loads(run_keyheat("suggest", path))


def prepare_applications(directory: Path) -> dict[str, list[Case]]:
    """Returns the designs of each scenario, by the scenario's name."""
    scenarios = {source.stem: tomllib.loads(source.read_text()) for source in [SHOP, ARCHIVE]}
    for source in APPLICATIONS + ACCEPTANCE:
        scenarios[source.stem] = shrink_application(tomllib.loads(source.read_text()))
        if source.stem == SEARCHED:
            scenarios["found"] = shrink_application(find_designs(source, directory))
    paths = [directory / f"application_{name.replace('-', '_')}.toml" for name in scenarios]
    for path, scenario in zip(paths, scenarios.values()):
        path.write_text(tomli_w.dumps(scenario))
    lines = run_command(*EXPECTED_COMMAND, *paths).encode().splitlines()
    return {
        name: [Case(f"{path.stem}_{index}", path, design) for index, design in enumerate(json.loads(line))]
        for name, path, line in zip(scenarios, paths, lines, strict=True)
    }


@dataclass
class Dataset:
    """The rows of a scenario. Reads are evaluated from the scenario's text."""

    case: Case

    @cached_property
    def scenario(self) -> Json:
        return tomllib.loads(self.case.scenario.read_text())

    @cached_property
    def rows(self) -> dict[str, list[Json]]:
        return {name: self.case.get_rows(index) for index, name in enumerate(self.scenario["entity"])}

    @cached_property
    def now(self) -> datetime:
        end_ms = max(entity["end"] for entity in self.case.expected["entities"])
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=end_ms)

    def list_entities(self, read: Json) -> list[str]:
        names = read.get("entity", next(iter(self.rows)))
        return names if isinstance(names, list) else [names]

    def find_joined_field(self, read: Json, entity: str, name: str) -> str:
        """Returns the field of `entity` that takes the value of the `by` field `name`."""
        fields = {other: self.scenario["entity"][other]["fields"] for other in self.list_entities(read)}
        if name in fields[entity]:
            return name
        refs = [specs[name] for specs in fields.values() if name in specs and specs[name].get("entity") == entity]
        if refs:
            return str(refs[0]["field"])
        return str(next(field for field, spec in fields[entity].items() if spec.get("field") == name))

    def is_in_range(self, read: Json, entity: str, row: Json) -> bool:
        bounds = read.get("range", {})
        sample = self.case.expected["entities"][list(self.rows).index(entity)]
        if "within" in read and sample["clock"] is not None:
            bounds = {"field": sample["fields"][sample["clock"]]["name"], "from": f"-{read['within']}"}
        if bounds.get("field") not in row:
            return True
        value = row[bounds["field"]]
        low, high = (bounds.get(side) for side in ["from", "to"])
        if isinstance(low or high, str):
            value = (datetime.fromisoformat(value).replace(tzinfo=UTC) - self.now).total_seconds()
            low, high = (bound and parse_seconds(bound) for bound in [low, high])
        return (low is None or low <= value) and (high is None or value < high)

    def list_matching_rows(self, read: Json, entity: str, parameters: Json) -> list[Json]:
        """Returns the rows of `entity` that `read` selects, in its order and before its limit."""
        fields = self.scenario["entity"][entity]["fields"]
        conditions = {self.find_joined_field(read, entity, name): value for name, value in parameters.items()}
        conditions |= {name: value for name, value in read.get("where", {}).items() if name in fields}
        rows = [
            row
            for row in self.rows[entity]
            if conditions.items() <= row.items() and self.is_in_range(read, entity, row)
        ]
        order = read.get("order", "")
        if order.lstrip("-") in fields:
            rows = [row for row in rows if order.lstrip("-") in row]
            rows.sort(key=lambda row: row[order.lstrip("-")], reverse=order.startswith("-"))
        return rows

    def list_parameters(self, read: Json) -> list[Json]:
        """Returns the `by` values of each row of the last entity that matches `where`."""
        entity = self.list_entities(read)[-1]
        names = {name: self.find_joined_field(read, entity, name) for name in read.get("by", [])}
        return [
            {name: row[field] for name, field in names.items()}
            for row in self.rows[entity]
            if read.get("where", {}).items() <= row.items() and all(field in row for field in names.values())
        ]


class Application:
    """The tables of a design, created from the exported requests and filled by the exported item builders."""

    def __init__(self, case: Case, program: Program, endpoint: str, row_limit: int | None = None) -> None:
        self.program = program
        self.dataset = Dataset(case)
        scenario = self.dataset.scenario
        design = next(design for design in scenario["design"] if design["name"] == case.expected["name"])
        definitions = design.get("table", [{"name": "table", "entities": list(scenario["entity"])}])
        self.tables: dict[str, Any] = {}
        stores = {}
        for index, definition in enumerate(definitions):
            store, table = create_table(case, endpoint, index)
            stores[normalize_name(definition["name"])] = store
            self.tables |= dict.fromkeys(definition.get("entities", scenario["entity"]), table)
        members = program.list_table_members()
        self.store = {name: stores[normalize_name(name)] for name in members} if members else store
        for entity, rows in self.dataset.rows.items():
            size = case.expected["entities"][list(scenario["entity"]).index(entity)]["size"]
            with self.tables[entity].batch_writer() as batch:
                for row in rows[:row_limit]:
                    batch.put_item(Item=pad_item(self.build_item(entity, row), size))

    def build_item(self, entity: str, row: Json) -> Json:
        item: Json = self.program.call_by_name(f"{entity} item", row)
        return item

    def get_stored_item(self, entity: str, row: Json) -> Json | None:
        """Returns the item with the key of `row`, without its padding."""
        table = self.tables[entity]
        item = self.build_item(entity, row)
        key = {element["AttributeName"]: item[element["AttributeName"]] for element in table.key_schema}
        stored = table.get_item(Key=key, ConsistentRead=True).get("Item")
        return stored and {name: value for name, value in stored.items() if name != PADDING}

    def has_row(self, entity: str, row: Json) -> bool:
        """Whether the table has `row` with exactly the key attributes that an insert gives it."""
        return self.get_stored_item(entity, row) == self.build_item(entity, row)

    def call_operation(self, operation: str, /, **arguments: object) -> Any:
        """Passes each parameter by its name, and `None` for those that `arguments` lacks."""
        function = self.program.find_function(operation)
        values = {"now": self.dataset.now, "until": self.dataset.now} | arguments
        values_by_name = {normalize_name(name): value for name, value in values.items()}
        others = [values_by_name.get(normalize_name(name)) for name, _ in function.parameters[1:]]
        return self.program.call_function(function, self.store, *others)
