"""A Git repository with a table and its workload, and a Cargo that installs the command under test."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from .repository import INDEX, KEYHEAT, SCENARIO, TABLE, Repository


@pytest.fixture
def environment(tmp_path: Path) -> dict[str, str]:
    """Has mocks of `rustup` and `cargo` on PATH, which append their arguments to `calls.log`."""
    directory = tmp_path / "bin"
    directory.mkdir()
    log_call = f'echo "$(basename "$0") $*" >> "{tmp_path}/calls.log"'
    scripts = {
        "rustup": '[ "$1" != run ] || exec "${@:3}"',
        "cargo": f'test -f "$4/Cargo.toml" && mkdir -p "$6/bin" && ln -s "{KEYHEAT}" "$6/bin/keyheat"',
    }
    for name, script in scripts.items():
        (directory / name).write_text(f"#!/usr/bin/env bash\n{log_call}\n{script}\n")
        (directory / name).chmod(0o755)
    (directory / "keyheat").symlink_to(KEYHEAT)
    return {
        "PATH": f"{directory}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
    }


@pytest.fixture
def repository(tmp_path: Path, environment: dict[str, str]) -> Repository:
    assert shutil.which("git"), "these tests need Git"
    subprocess.run(["git", "init", "--quiet", tmp_path / "origin"], env=environment, check=True)
    created = Repository(tmp_path / "origin", environment)
    created.commit_files({"my infra/table.tf": TABLE.replace("INDEX", INDEX), "keyheat.toml": SCENARIO})
    return created
