"""The steps, figures and errors of `--as migration`."""

import re
import subprocess
from pathlib import Path

import pytest

from .cases import KEYHEAT, ROOT, run_keyheat
from .migrations import SCENARIOS

GALLERY = ROOT / "public/scenarios"


def export_steps(scenario: Path, source: str, target: str) -> list[list[str]]:
    """Returns the title, time, cost and effect of each step."""
    plan = run_keyheat("export", scenario, "--from", source, "--design", target, "--as", "migration")
    return [row.replace("\\", "").split(" | ") for row in re.findall(r"^\| \d+ · (.*) \|$", plan, re.MULTILINE)]


def test_copy_of_a_bucket_has_ordered_steps_and_list_prices() -> None:
    steps = export_steps(SCENARIOS / "bucket.toml", "current", "hashed")
    assert [step[0] for step in steps] == [
        "Create `report-v2`",
        "Dual-write",
        "Copy 1,000,000 items",
        "Verify",
        "Cut over reads",
        "Cut over writes",
        "Remove the old design",
    ]
    # A million objects, at $5 a million for the copy and $0.40 a million for each of two reads, or four to verify.
    assert [steps[2][2], steps[3][2]] == ["$5.80 once", "$1.60 once"]


def test_changed_index_is_replaced_under_a_new_name() -> None:
    steps = export_steps(GALLERY / "leaderboard.toml", "one key", "sharded")
    assert steps[0][0] == "Add the GSI `ranking-v2` to `player`"
    # The old index throttles the table's writes until it is dropped.
    assert [step[3] == "not throttled" for step in steps] == [False] * 5 + [True]


def test_backfill_rate_fits_the_spare_capacity(tmp_path: Path) -> None:
    scenario = tmp_path / "provisioned.toml"
    scenario.write_text("""
        entity.order = { count = 3_600_000, rows = 2000, size = "500B", fields.id = { kind = "uuid4" } }
        traffic = [{ op = "insert", rate = 100 }]
        design = [
          { name = "old", pk = "{id}" },
          { name = "new", pk = "ORDER#{id}", capacity = { mode = "provisioned", read = 1000, write = 250 } },
        ]
    """)
    # The dual writes leave 150 WCU, so 100 items a second fit and 250 do not.
    title, time, _, effect = export_steps(scenario, "old", "new")[2]
    assert (title, time, effect) == ("Copy 3,600,000 items", "10 hours", "not throttled")


def test_sparse_index_prices_updates_and_saves_at_the_cutover(tmp_path: Path) -> None:
    scenario = tmp_path / "sparse.toml"
    scenario.write_text("""
        traffic = [{ op = "read", by = ["owner"], where = { state = "OPEN" }, select = ["id"], rate = 0.001 }]
        design = [
          { name = "old", pk = "{id}" },
          { name = "new", pk = "{id}", index = [
            { name = "open", pk = "{owner}", project = "keys", when = { state = "OPEN" } },
          ] },
        ]
        [entity.job]
        count = 10_000_000
        rows = 4000
        size = "9728B"
        fields.id = { kind = "uuid4" }
        fields.owner = { kind = "id", count = 1000 }
        fields.state = { kind = "choice", weights = { OPEN = 1, DONE = 1 } }
    """)
    costs = [step[2] for step in export_steps(scenario, "old", "new")]
    _, dual_write, backfill, _, cutover = (float(re.sub(r"[^\d.]", "", cost) or 0) for cost in costs)
    # A Scan of 23.75M RCU at $0.125 a million, and 5M updates of 10 + 1 WCU at $0.625 a million.
    assert backfill == pytest.approx(2.97 + 34.38, rel=0.04)
    # Until the cutover the index only adds storage. Then 2,628 Scans a month of 11.875M RCU each end.
    assert costs[1].endswith("more a month") and dual_write < 1
    assert costs[4].endswith("less a month") and cutover == pytest.approx(3901, rel=0.02)


def test_backfill_prices_the_indexes_that_project_all_attributes(tmp_path: Path) -> None:
    scenario = tmp_path / "indexed.toml"
    existing = '{ name = "all", pk = "{owner}" }, { name = "keys", pk = "{owner}", sk = "{id}", project = "keys" }'
    scenario.write_text(f"""
        design = [
          {{ name = "old", pk = "{{id}}", index = [{existing}] }},
          {{ name = "new", pk = "{{id}}", index = [{existing}, {{ name = "new", pk = "J#{{id}}", project = "keys" }}] }},
        ]
        [entity.job]
        count = 10_000_000
        rows = 4000
        size = "9728B"
        fields.id = {{ kind = "uuid4" }}
        fields.owner = {{ kind = "id", count = 1000 }}
    """)
    backfill = export_steps(scenario, "old", "new")[2][2]
    # A Scan of 23.75M RCU at $0.125 a million, and 10M updates of 10 + 10 + 1 WCU at $0.625 a million.
    assert float(re.sub(r"[^\d.]", "", backfill)) == pytest.approx(2.97 + 131.25, rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--design", "by day", "--as", "migration"], "Name it with `--from`"),
        (["--from", "by day", "--design", "by day", "--as", "migration"], "must name different designs"),
        (["--from", "by user", "--design", "by day", "--as", "python"], "`--from` applies only"),
        (
            ["--from", "by user", "--design", "by day", "--as", "backfill"],
            "no backfill script for a design with `files`",
        ),
    ],
)
def test_unsupported_migration_is_rejected(arguments: list[str], expected: str) -> None:
    command = [str(KEYHEAT), "--lang=en", "export", str(GALLERY / "athena-too-many.toml"), *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (process.returncode, process.stdout) == (2, "")
    assert expected in process.stderr
