"""The files of an application whose keys are checked in CI."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
KEYHEAT = Path(os.environ.get("KEYHEAT", ROOT / "target/debug/keyheat")).absolute()

SCENARIO = """duration = "5m"
[entity.ticket]
count = 1_000_000
rows = 1000
size = "700B"
fields.ticket_id = { kind = "uuid4" }
fields.owner = { kind = "id", count = 20000 }
[[traffic]]
name = "open"
op = "insert"
rate = 20
[[traffic]]
name = "my tickets"
op = "read"
by = ["owner"]
rate = 0.001
"""
# The resource is on line 2.
TABLE = """# Tickets
resource "aws_dynamodb_table" "tickets" {
  name         = "tickets"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "ticket_id"
  attribute {
    name = "ticket_id"
    type = "S"
  }
INDEX}
"""
INDEX = """  attribute {
    name = "owner"
    type = "S"
  }
  global_secondary_index {
    name            = "by-owner"
    hash_key        = "owner"
    projection_type = "ALL"
  }
"""
DROPPED_INDEX = {"my infra/table.tf": TABLE.replace("INDEX", "")}


@dataclass
class Repository:
    path: Path
    environment: dict[str, str]

    def run_command(self, *command: str | Path, directory: str = ".") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=self.path / directory, env=self.environment, capture_output=True, text=True, check=False
        )

    def run_git(self, *arguments: str | Path) -> str:
        process = self.run_command("git", *arguments)
        assert process.returncode == 0, process.stderr
        return process.stdout.strip()

    def commit_files(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.run_git("add", "--all")
        self.run_git("commit", "--quiet", "--message", "Change the application")
