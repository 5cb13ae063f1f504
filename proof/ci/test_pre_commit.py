"""Runs the hooks of .pre-commit-hooks.yaml with pre-commit itself."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from .repository import DROPPED_INDEX, ROOT, Repository


@pytest.mark.parametrize(("hook_id", "expected_build_count"), [("keyheat", 1), ("keyheat-system", 0)])
def test_hook_rejects_a_dropped_index(
    repository: Repository, tmp_path: Path, hook_id: str, expected_build_count: int
) -> None:
    hooks = Repository(tmp_path / "hooks", repository.environment)
    shutil.copytree(ROOT / "scripts/ci", hooks.path / "scripts/ci")
    hooks.run_git("init", "--quiet")
    names = [".pre-commit-hooks.yaml", "Cargo.toml", "cli/Cargo.toml"]
    hooks.commit_files({name: (ROOT / name).read_text() for name in names})
    hook = {"id": hook_id, "args": ["my infra", "keyheat.toml"]}
    configuration = {"repos": [{"repo": str(hooks.path), "rev": hooks.run_git("rev-parse", "HEAD"), "hooks": [hook]}]}
    repository.commit_files({".pre-commit-config.yaml": json.dumps(configuration)})
    command = [sys.executable, "-m", "pre_commit", "run"]

    process = repository.run_command(*command)
    assert (process.returncode, "Passed" in process.stdout) == (0, True), process.stdout
    repository.commit_files(DROPPED_INDEX)
    process = repository.run_command(*command)
    assert process.returncode == 1
    assert "my infra/table.tf:2: error[needs-scan]" in process.stdout
    calls = tmp_path / "calls.log"
    assert (calls.read_text().count("\ncargo install") if calls.exists() else 0) == expected_build_count
