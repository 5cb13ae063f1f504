"""Runs the backfill scripts on the emulators beside a writer, and kills and resumes them."""

import itertools
import json
import runpy
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from threading import Event
from typing import Any

import boto3
import pytest

from .cases import ROOT, Json, run_command, run_keyheat
from .migrations import SCENARIOS, Application, Buckets, Forward, ProxiedRequest, Stores, Tables, start_proxy

SCENARIO_FILES = {"indexed": "tables.toml", "rekeyed": "tables.toml", "hashed": "bucket.toml"}
EXPORT_KINDS = {"py": "backfill", "ts": "backfill-typescript"}
ROW_COUNT = 16


@pytest.fixture(scope="module")
def script_directory(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("backfill")
    (directory / "node_modules").symlink_to(ROOT / "node_modules")
    (directory / "package.json").write_text('{"type": "module"}')
    for (design, file_name), (extension, kind) in itertools.product(SCENARIO_FILES.items(), EXPORT_KINDS.items()):
        text = run_keyheat("export", SCENARIOS / file_name, "--from", "current", "--design", design, "--as", kind)
        (directory / f"{design}.{extension}").write_text(text)
    return directory


@dataclass
class Script:
    path: Path
    stores: Stores
    checkpoint: Path

    def start_command(self, command: str, endpoint: str, *options: str) -> "subprocess.Popen[str]":
        interpreter = sys.executable if self.path.suffix == ".py" else "node"
        names = [f"--name={name}={deployed}" for name, deployed in self.stores.names.items()]
        defaults = ["--segments=6", "--workers=2", f"--checkpoint={self.checkpoint}", f"--endpoint-url={endpoint}"]
        arguments = [interpreter, str(self.path), command, *names, *defaults, *options]
        return subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def run_command(self, command: str, endpoint: str, *options: str, exit_code: int = 0) -> Json:
        """Returns the count of each outcome."""
        process = self.start_command(command, endpoint, *options)
        output, errors = process.communicate(timeout=120)
        assert process.returncode == exit_code and output, errors
        counts: Json = json.loads(output)
        return counts

    @contextmanager
    def load_sync_function(self, endpoint: str) -> Iterator[Callable[[str, Any, Json | None], object]]:
        stores = self.stores
        if self.path.suffix == ".py":
            module = runpy.run_path(str(self.path))
            migration = module["Migration"](boto3.client(stores.service, endpoint_url=endpoint), stores.names)
            yield lambda *arguments: module["sync_item"](migration, *arguments)
            return
        driver = Path(__file__).with_name("sync_driver.mjs")
        command = ["node", str(driver), str(self.path), stores.service, endpoint, json.dumps(stores.names)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

            def sync_item(*arguments: object) -> None:
                assert process.stdin and process.stdout
                print(json.dumps(arguments), file=process.stdin, flush=True)
                assert process.stdout.readline() == "ok\n"

            yield sync_item


def test_scripts_pass_type_checks(script_directory: Path) -> None:
    run_command(sys.executable, "-m", "mypy", "--strict", *script_directory.glob("*.py"), cwd=script_directory)
    options = "--strict --noEmit --noUnusedLocals --noUnusedParameters --noUncheckedIndexedAccess --erasableSyntaxOnly"
    target = "--verbatimModuleSyntax --target es2025 --lib es2025 --module nodenext --skipLibCheck --types node"
    tsc = ROOT / "node_modules/.bin/tsc"
    run_command(tsc, *options.split(), *target.split(), *script_directory.glob("*.ts"), cwd=script_directory)


@pytest.mark.parametrize("extension", EXPORT_KINDS)
@pytest.mark.parametrize("target", SCENARIO_FILES)
def test_killed_and_resumed_backfill_agrees_with_a_concurrent_writer(
    request: pytest.FixtureRequest, script_directory: Path, tmp_path: Path, target: str, extension: str
) -> None:
    get_fixture = request.getfixturevalue
    stores = Buckets(get_fixture("s3")) if target == "hashed" else Tables(get_fixture("dynalite"), target)
    script = Script(script_directory / f"{target}.{extension}", stores, tmp_path / "checkpoint")
    # Only open orders are written in place, which are 3 in 8 of the rows.
    application = Application(stores, ROW_COUNT * (4 if target == "indexed" else 1))
    write_numbers = itertools.count(1)
    raced_ids: set[str] = set()
    is_finished = Event()

    def race_with_script(proxied: ProxiedRequest, forward: Forward) -> None:
        """Changes a row between the script's read and its write, and kills the script after one such write."""
        number = 0
        if proxied.is_write() and (row_id := proxied.find_row_id()) not in raced_ids:
            raced_ids.add(row_id)
            number = next(write_numbers)
            if action := {1: "touch", 2: "move", 0: "delete"}.get(number % 4):
                application.write_row(action, row_id)
        stores.observe_request(proxied, forward)
        if number == ROW_COUNT // 2:
            # The row is deleted, so the script dies before it can remove the copy that it has just written.
            process.kill()

    def write_continuously() -> None:
        for action in itertools.cycle(["touch", "insert", "move", "delete"]):
            application.write_row(action)
            if is_finished.wait(0.4):
                return

    with (
        start_proxy(stores.endpoint, stores.observe_request) as endpoint,
        start_proxy(stores.endpoint, race_with_script) as racing_endpoint,
        script.load_sync_function(endpoint) as application.sync_item,
        ThreadPoolExecutor() as pool,
    ):
        writer = pool.submit(write_continuously)
        try:
            process = script.start_command("run", racing_endpoint)
            _, errors = process.communicate(timeout=120)
            assert process.returncode == -9, errors
            states = [json.loads(path.read_text()) for path in script.checkpoint.glob("[0-9]*.json")]
            assert any(state["pending"] for state in states)
            script.run_command("run", racing_endpoint)
        finally:
            is_finished.set()
        writer.result()
        # No repair has run, so the backfill alone must have been right.
        assert sorted(stores.list_migrated_rows(), key=lambda row: row["id"]) == list(application.rows.values())
        assert all(old <= new for old, new in stores.overwrites)
        assert script.run_command("verify", stores.endpoint).keys() == {"unchanged"}


@pytest.mark.parametrize("extension", EXPORT_KINDS)
def test_dry_run_paging_rate_limit_and_repair(
    script_directory: Path, dynalite: str, tmp_path: Path, extension: str
) -> None:
    stores = Tables(dynalite, "rekeyed")
    script = Script(script_directory / f"rekeyed.{extension}", stores, tmp_path / "checkpoint")
    source, notes = stores.tables["items"], stores.tables["notes"]
    exact_values = {"digits": Decimal("1234567890123456789.0123456789012345678"), "set": {b"b", b"a"}, "none": None}
    rows = [{"id": f"id{index * 4:03}", "state": "open", "owner": "ann"} | exact_values for index in range(105)]
    invalid_items = [{"pk": "NOTE#id001"}, {"pk": "NOTE#id002", "state": 5}, {"pk": "OTHER#id003"}]
    # This item has the new key of the first row.
    colliding_item = rows[0] | {"pk": "NOTE#other"}
    with source.batch_writer() as batch:
        for item in [*map(stores.to_item, rows), *invalid_items, colliding_item]:
            batch.put_item(item)

    start_time = time.monotonic()
    assert script.run_command("dry-run", dynalite, "--rate=200", exit_code=1) == {"planned": 105, "failed": 4}
    assert time.monotonic() - start_time > 108 / 200
    assert stores.list_migrated_rows() == []

    assert script.run_command("run", dynalite, "--segments=1", "--rate=1000", exit_code=1) == {
        "written": 105,
        "failed": 4,
    }
    assert sorted(stores.list_migrated_rows(), key=lambda row: row["id"]) == sorted(rows, key=lambda row: row["id"])

    with source.batch_writer() as source_batch, notes.batch_writer() as notes_batch:
        for item in [*invalid_items, colliding_item]:
            source_batch.delete_item({"pk": item["pk"]})
        for row in [rows[0], *rows[5:]]:
            source_batch.delete_item(stores.get_key(row))
            notes_batch.delete_item({"state": "open", "id": row["id"]})
    # Writes with no dual write leave an orphaned, a missing and a stale copy.
    orphaned, missing, stale, unchanged = rows[1:5]
    source.delete_item(Key=stores.get_key(orphaned))
    notes.delete_item(Key={"state": "open", "id": missing["id"]})
    stale["owner"] = "bob"
    source.put_item(Item=stores.to_item(stale))
    assert script.run_command("verify", dynalite, exit_code=1)["different"] == 3
    parts = [script.run_command("repair", dynalite, "--parts=2", f"--part={part}") for part in range(2)]
    assert sum(counts.get("written", 0) for counts in parts) == 3
    assert sorted(stores.list_migrated_rows(), key=lambda row: row["id"]) == [missing, stale, unchanged]
