"""A decision record contains no values from a data file unless `--with-rows` or `--reveal` is passed."""

import base64
import json
import re
import subprocess
import zlib
from pathlib import Path

import pytest

from .cases import KEYHEAT, ROOT, run_keyheat

# Every private value, and every key derived from one, contains one of these substrings.
PRIVATE_MARKERS = ["zqx", "xqz", "ZQX", "7319", "2019-"]
SCENARIO = """
title = "Orders of zqxwhale"
notes = "zqxwhale is half of it."

[entity.order]
file = "orders.csv"

[[traffic]]
name = "write"
op = "insert"
rate = 9000

[[traffic]]
name = "open ones of zqxwhale"
op = "read"
by = ["tenant"]
where = { tenant = "zqxwhale" }
order = "-amount"
limit = 5
rate = 10

[[design]]
name = "whale"
pk = "{tenant}"
sk = "{created | iso}#{id}"

[[design]]
name = "shard zqxwhale"
pk = "{tenant}#{id | shard(tenant, 'zqxwhale' = 3)}"
sk = "{id}"
index = [{ name = "zqxopen-only", pk = "{state}", when = { state = "zqxopen" } }]

[[design]]
name = "overwrites"
pk = "{tenant | reverse}"

[[design]]
name = "wrong order"
pk = "{tenant | upper}"
sk = "{amount}#{id}"

[[design]]
name = "half typed"
pk = "{zqxwhale}"

[[design]]
name = "bucket"
key = "{tenant}/{created | day}/{id}"
"""
DESIGNS = ["whale", "shard zqxwhale", "overwrites", "wrong order", "bucket"]


@pytest.fixture(scope="module")
def scenario(tmp_path_factory: pytest.TempPathFactory) -> Path:
    def format_row(n: int) -> str:
        tenant = "zqxwhale" if n % 2 else f"zqx{n % 50}t"
        state = "zqxdone" if n % 3 else "zqxopen"
        return f"zqx-{n * 7919 % 2000},{tenant},{state},7319{n * n + 10},2019-03-{1 + n // 100:02}T10:{n % 60:02}:00Z\n"

    directory = tmp_path_factory.mktemp("private")
    (directory / "orders.csv").write_text("id,tenant,state,amount,created\n" + "".join(map(format_row, range(2000))))
    (directory / "orders.toml").write_text(SCENARIO)
    return directory / "orders.toml"


def split_record(record: str) -> tuple[str, str]:
    """Returns `record` without its link payload, and the scenario decoded from that payload."""
    [payload] = re.findall(r"#s1=([\w-]+)", record)
    return record.replace(payload, ""), zlib.decompress(base64.urlsafe_b64decode(payload + "===")).decode()


@pytest.mark.parametrize("kind", ["markdown", "html"])
@pytest.mark.parametrize("design", DESIGNS)
def test_record_omits_file_values(scenario: Path, design: str, kind: str) -> None:
    for text in split_record(run_keyheat("export", scenario, "--design", design, "--as", kind)):
        assert re.findall(f".{{0,60}}(?:{'|'.join(PRIVATE_MARKERS)}).{{0,30}}", text) == []


def test_record_keeps_statistics_and_key_templates(scenario: Path) -> None:
    record = run_keyheat("export", scenario, "--design", "overwrites", "--as", "markdown")
    # There are 26 keys: `zqxwhale`, and one for each even number below 50.
    assert "1,974 of 2,000 items" in record
    # `zqxwhale` receives half of the 9,000 writes.
    assert "`•••` needs 4,500 WCU" in record
    assert "`{tenant \\| reverse}`" in record


def test_record_includes_values_with_rows_flag(scenario: Path) -> None:
    record, link = split_record(run_keyheat("export", scenario, "--design", "whale", "--as", "markdown", "--with-rows"))
    assert "`zqxwhale` needs 4,500 WCU" in record
    assert json.dumps("zqx-1919") in link


def run_unchecked(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([KEYHEAT, "--lang=en", *arguments], capture_output=True, text=True, check=False)


@pytest.fixture
def saved_import(tmp_path: Path) -> Path:
    """A scenario that `keyheat import` saved, whose keys have a label and a customer's name."""
    rows = "".join(f"USER#u{n},{['ORDER', 'ZQXCORP'][n % 2]}#{n},5\n" for n in range(40))
    (tmp_path / "zqxfile.csv").write_text("PK,SK,amount\n" + rows)
    (tmp_path / "saved.toml").write_text(run_keyheat("import", tmp_path / "zqxfile.csv"))
    return tmp_path / "saved.toml"


@pytest.mark.parametrize("command", [["link"], ["export", "--as", "markdown"], ["export", "--as", "html"]])
def test_reveal_restores_label_and_lists_words_on_stderr(saved_import: Path, command: list[str]) -> None:
    result = run_unchecked(*command, saved_import, "--reveal", "ORDER#")
    assert result.returncode == 0, result.stderr
    output, link = split_record(result.stdout)
    assert "ORDER#{order_id}" in link
    assert "zqx" not in (output + link).lower()
    [public_words] = re.findall("Words that leave unchanged: (.*)", result.stderr)
    assert {"ORDER", "amount"} <= set(public_words.split(", "))
    [pseudonym] = re.findall(r"USER → (\w+)", result.stderr)
    assert f'"{pseudonym}#' in link


def test_revealing_an_unknown_word_is_an_error(saved_import: Path) -> None:
    result = run_unchecked("link", saved_import, "--reveal", "ORDR")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Did you mean" in result.stderr


@pytest.mark.parametrize("name", ["tenant-in-sort-key.json", "tenant-folders.txt", "line-name-in-record.toml"])
def test_acceptance_inputs_leak_no_tenant(name: str) -> None:
    path = ROOT / "../shared/acceptance/faults" / name
    if not path.exists():
        pytest.skip(f"{path} is absent")
    for text in split_record(run_keyheat("export", path, "--as", "html")):
        assert re.findall("zorblat|quixcorp|vexmoor|kimchulsoo|wyx0", text, re.IGNORECASE) == []


@pytest.mark.parametrize("kind", ["migration", "backfill", "backfill-typescript"])
def test_migration_omits_file_values(scenario: Path, kind: str) -> None:
    text = run_keyheat("export", scenario, "--from", "whale", "--design", "wrong order", "--as", kind)
    assert re.findall("|".join(PRIVATE_MARKERS), text) == []
