"""`keyheat suggest` on a scenario with no design: its JSON, its output file and its lower bound."""

import json
from pathlib import Path

import pytest

from .command import run_keyheat

SCENARIO = """
[entity.team]
count = 2000
size = "300B"
fields.team_id = { kind = "sequence" }

[entity.player]
count = 20_000
rows = 2000
size = "1500B"
fields.player_id = { kind = "uuid4" }
fields.team_id = { kind = "ref", entity = "team" }

[[traffic]]
name = "roster"
op = "read"
entity = ["team", "player"]
by = ["team_id"]
rate = 100

[[traffic]]
name = "sign"
op = "insert"
entity = "player"
rate = 10
"""


@pytest.fixture
def scenario(tmp_path: Path) -> Path:
    path = tmp_path / "league.toml"
    path.write_text(SCENARIO, encoding="utf-8")
    return path


def test_json_explains_keys_and_gives_lower_bound(scenario: Path) -> None:
    report = json.loads(run_keyheat("suggest", scenario, "--json", "--on-demand").stdout)
    [design] = report["designs"]
    assert design["objectives"] == ["cheapest", "fewest-requests", "simplest"]
    assert (design["verdict"], design["index_count"], design["requests_per_operation"]) == ("ok", 0, 1)
    served = {
        key["entity"]: [use["access_pattern"] for use in key["serves"]] for key in design["explanation"][0]["keys"]
    }
    assert served == {"team": ["roster"], "player": ["roster", "sign"]}
    # A roster is 300 + 10 x 1,500 bytes and an insert is 2 WCU. A month has 2.628 million seconds.
    expected = (100 * 15_300 / 8192 * 0.125 + 10 * 2 * 0.625) * 2.628
    assert report["throughput_lower_bound"] == pytest.approx(expected, rel=0.01)


def test_output_can_replace_input(scenario: Path) -> None:
    process = run_keyheat("suggest", scenario, "--output", scenario)
    assert "one Query returns them together" in process.stdout
    assert scenario.read_text(encoding="utf-8").startswith(SCENARIO)
    assert run_keyheat("check", scenario, "--design", "cheapest").returncode == 0
    assert list(scenario.parent.iterdir()) == [scenario]


def test_unwritable_output_is_an_error(scenario: Path) -> None:
    process = run_keyheat("suggest", scenario, "--output", scenario.parent / "absent" / "found.toml")
    assert process.returncode == 2
    assert "found.toml" in process.stderr
