"""Runs the `run` steps of action.yml as a runner does. A `uses` step is a cache that is empty."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from .repository import DROPPED_INDEX, INDEX, ROOT, SCENARIO, TABLE, Repository

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


@dataclass
class ActionRun:
    exit_code: int
    log: str
    summary: str
    outputs: dict[str, str]


def run_action(origin: Repository, inputs: dict[str, str]) -> ActionRun:
    """Checks out the last commit alone, as actions/checkout does, with its parent as the base."""
    runner = origin.path.parent
    workspace, summary, output = runner / "workspace", runner / "summary.md", runner / "output.txt"
    origin.run_git("clone", "--quiet", "--depth=1", origin.path.as_uri(), workspace)
    (runner / "temp").mkdir()
    summary.touch()
    defaults = {name: definition.get("default") for name, definition in ACTION["inputs"].items()}
    required = {"scenario": "keyheat.toml", "definitions": "my infra\n", "base": origin.run_git("rev-parse", "HEAD^")}
    context = {f"inputs.{name}": value for name, value in (defaults | required | inputs).items()}

    def expand_expressions(text: str) -> str:
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)

    def is_true(comparison: str) -> bool:
        name, operator, literal = comparison.split()
        return (context.get(name, "") == literal.strip("'")) == (operator == "==")

    exit_code, log = 0, ""
    for step in ACTION["runs"]["steps"]:
        if exit_code or "run" not in step or ("if" in step and not all(map(is_true, step["if"].split("&&")))):
            continue
        output.write_text("")
        environment = origin.environment | {
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
            "RUNNER_TEMP": str(runner / "temp"),
            **{name: expand_expressions(value) for name, value in step.get("env", {}).items()},
        }
        command = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        process = subprocess.run(command, cwd=workspace, env=environment, capture_output=True, text=True, check=False)
        exit_code, log = process.returncode, log + process.stdout + process.stderr
        for name, value in (line.split("=", 1) for line in output.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    outputs = {name: expand_expressions(definition["value"]) for name, definition in ACTION["outputs"].items()}
    return ActionRun(exit_code, log, summary.read_text(), outputs)


def test_scripts_get_every_input_through_the_environment() -> None:
    steps = ACTION["runs"]["steps"]
    assert [step["name"] for step in steps if "${{" in step.get("run", "")] == []
    assert set(steps[-1]["env"].values()) == {f"${{{{ inputs.{name} }}}}" for name in ACTION["inputs"]}


def test_harmless_change_passes_after_a_build(repository: Repository, tmp_path: Path) -> None:
    repository.commit_files({"my infra/table.tf": TABLE.replace("INDEX", INDEX.replace("by-owner", "owners"))})
    run = run_action(repository, {"site": "https://keyheat.example/"})
    assert (run.exit_code, run.outputs["exit-code"]) == (0, "0"), run.log
    assert "| Indexes | by-owner | **owners** |" in run.summary
    assert "(<https://keyheat.example/#s1=" in run.summary
    assert "cargo install --locked --path cli" in (tmp_path / "calls.log").read_text()


def test_dropped_index_fails_with_its_location(repository: Repository, tmp_path: Path) -> None:
    repository.commit_files(DROPPED_INDEX)
    run = run_action(repository, {"executable": "keyheat", "sarif-file": "out/a b.sarif"})
    assert (run.exit_code, run.outputs["exit-code"]) == (1, "1"), run.log
    assert "my infra/table.tf:2: error[needs-scan]" in run.log
    assert "| `my tickets` | query (by-owner), " in run.summary
    assert Path(run.outputs["markdown-file"]).read_text() == run.summary
    sarif = json.loads((tmp_path / "workspace" / run.outputs["sarif-file"]).read_text())
    assert [result["baselineState"] for result in sarif["runs"][0]["results"]] == ["new"]
    assert not (tmp_path / "calls.log").exists()


def test_new_scenario_has_no_baseline_and_inputs_stay_text(repository: Repository) -> None:
    name = 'it\'s "$(echo mine)" *'
    repository.commit_files({"new.toml": SCENARIO.replace('"my tickets"', json.dumps(name)), **DROPPED_INDEX})
    run = run_action(repository, {"executable": "keyheat", "scenario": "new.toml", "allow": f"needs-scan={name}"})
    assert run.exit_code == 0, run.log
    assert "::notice::" in run.log
    assert "| current | Result |" in run.summary


def test_bad_input_fails_with_its_cause(repository: Repository) -> None:
    repository.commit_files({"my infra/table.tf": TABLE.replace("INDEX", "").replace("ticket_id", "tenant")})
    run = run_action(repository, {"executable": "keyheat"})
    assert (run.exit_code, run.outputs["sarif-file"]) == (2, ""), run.log
    assert "my infra/table.tf:5: " in run.summary
