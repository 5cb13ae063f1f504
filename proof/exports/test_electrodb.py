"""The ElectroDB export, with the real package. `test_code` and `test_applications` also run its functions."""

import json
import subprocess
from pathlib import Path

import pytest

from .applications import Application
from .cases import KEYHEAT, Case, run_command
from .programs import Program
from .test_applications import ProgramFactory

# Uses the entities and the service as an ElectroDB user would, without the exported functions.
SCRIPT = """
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocumentClient } from "@aws-sdk/lib-dynamodb";
const [module, endpoint, table, order] = process.argv.slice(2).map((text) => JSON.parse(text));
const { service, orderEntity } = await import(module);
service.setClient(DynamoDBDocumentClient.from(new DynamoDBClient({ endpoint })));
service.setTableName(table);
const { customer_id, order_id } = order;
await orderEntity.create(order).go();
await orderEntity.patch({ customer_id, order_id }).set({ total: 7 }).go();
const patchError = await Promise.try(() => orderEntity.patch({ customer_id, order_id }).set({ status: "SHIPPED" }).go())
  .then(() => "", (error) => error.message);
const { data } = await service.collections.byCustomerId({ customer_id }).go();
console.log(JSON.stringify({ patchError, data }));
"""

REFUSALS = {
    'pk = "{id}"': "`id` = `{id}` of `event`. Its number keys are exact only up to 2^53",
    'pk = "${{a}}#{name}"': "`pk` = `${{a}}#{name}` of `event`. Its templates cannot escape",
    'pk = "{name}#{random(4)}"\nsk = "{random(4)}#{name}"': "`sk` = `{random(4)}#{name}` of `event`. It cannot use one",
}


def test_entities_and_collections_work_without_the_functions(
    applications: dict[str, list[Case]], create_program: ProgramFactory, dynalite: str, output_directory: Path
) -> None:
    case = applications["shop"][0]
    program: Program = create_program(case, "electrodb")
    shop = Application(case, program, dynalite, row_limit=0)
    address = shop.dataset.rows["address"][0]
    shop.tables["address"].put_item(Item=shop.build_item("address", address))
    order = next(row for row in shop.dataset.rows["order"] if row["status"] == "OPEN")
    order = order | {"customer_id": address["customer_id"]}
    script = output_directory / "native.mjs"
    script.write_text(SCRIPT)
    arguments = [f"./{case.id}.electrodb.js", dynalite, shop.tables["order"].name, order]
    result = json.loads(run_command("node", script, *map(json.dumps, arguments)))

    # The patch has recomputed the padded key, and the one that would leave a stale sparse key has failed.
    stored = shop.get_stored_item("order", order)
    assert stored and stored["by_total_sk"] == f"T#0007#{order['order_id']}"
    assert shop.has_row("order", order | {"total": 7})
    assert "A patch cannot remove open_pk" in result["patchError"]
    assert [item["address_id"] for item in result["data"]["address"]] == [address["address_id"]]
    assert [item["order_id"] for item in result["data"]["order"]] == [order["order_id"]]


@pytest.mark.parametrize("keys", REFUSALS)
def test_inexpressible_key_is_refused_by_name(keys: str, tmp_path: Path) -> None:
    scenario = tmp_path / "scenario.toml"
    scenario.write_text(
        '[entity.event]\ncount = 20\nfields.id = { kind = "snowflake" }\nfields.name = { kind = "uuid4" }\n'
        f'[[traffic]]\nop = "insert"\nrate = 1\n[[design]]\nname = "a"\n{keys}\n'
    )
    command = [str(KEYHEAT), "--lang=en", "export", str(scenario), "--as", "electrodb"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (process.returncode, process.stdout) == (2, "")
    assert f"ElectroDB cannot express the key {REFUSALS[keys]}" in " ".join(process.stderr.split())
