"""Run the engine on every claim that scenarios and study content make about a result.

usage: check_claims.py KEYHEAT PATH...

A PATH is a scenario, a study JSON file, or a directory of either. A scenario's claims are its `# expect:` lines.
A study entry's are its `checks`, each an `expect` with an optional `set` of values to change first.
A claim is a Python expression over the JSON report:

  designs, d(design)    the designs
  s(design)             a design's table or bucket
  t(design, traffic)    one of its access patterns
  served(design, m)     total operations served per second in minute m
  has(design, id)       whether it has that finding
  near(x, y, tol)       whether x is within the relative tolerance tol (default 5%) of y
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

PUBLIC = Path(__file__).parent.parent / "public"
CLAIM_PREFIX = "# expect:"


class Claim(NamedTuple):
    location: str
    scenario: Path
    options: tuple[str, ...]
    expression: str


def collect_claims(path: Path) -> Iterator[Claim]:
    if path.is_dir():
        for child in sorted(path.iterdir()):
            yield from collect_claims(child)
    elif path.suffix == ".toml":
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith(CLAIM_PREFIX):
                yield Claim(path.name, path, (), line.removeprefix(CLAIM_PREFIX).strip())
    elif path.suffix == ".json":
        entries = json.loads(path.read_text(encoding="utf-8"))
        for entry in entries if isinstance(entries, list) else []:
            # A question's link must open: its design exists, and its `set` gives a valid scenario.
            link_checks = (
                [{"set": entry.get("set", {}), "expect": f"d({entry['design']!r})"}] if "look" in entry else []
            )
            for check in entry.get("checks", []) + link_checks:
                overrides = check.get("set", {}).items()
                options = tuple(f"--set={key}={json.dumps(value, ensure_ascii=False)}" for key, value in overrides)
                yield Claim(f"{path.name} {entry['id']}", PUBLIC / entry["scenario"], options, check["expect"])


@cache
def build_namespace(keyheat: str, scenario: Path, options: tuple[str, ...]) -> dict[str, Any]:
    command = [keyheat, "run", str(scenario), "--json", *options]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if process.returncode != 0:
        raise ValueError(process.stderr.strip())
    designs = json.loads(process.stdout, object_hook=lambda fields: SimpleNamespace(**fields)).designs
    by_name = {design.name: design for design in designs}
    return {
        "designs": designs,
        "d": lambda design: by_name[design],
        "s": lambda design: by_name[design].stores[0],
        "t": lambda design, name: {traffic.name: traffic for traffic in by_name[design].traffic}[name],
        "served": lambda design, minute: sum(traffic.served[minute] for traffic in by_name[design].traffic),
        "has": lambda design, finding: any(reported.id == finding for reported in by_name[design].findings),
        "near": lambda actual, expected, tol=0.05: abs(actual - expected) <= tol * expected,
    }


def check_claim(keyheat: str, claim: Claim) -> bool:
    try:
        failure = (
            "" if eval(claim.expression, dict(build_namespace(keyheat, claim.scenario, claim.options))) else "false"
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        failure = repr(error)
    if failure:
        print(f"{claim.location}: {failure}: {claim.expression}")
    return not failure


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    results = [check_claim(sys.argv[1], claim) for path in sys.argv[2:] for claim in collect_claims(Path(path))]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
