"""SARIF against the OASIS schema, as Microsoft's jest-sarif ships it, and Markdown through a parser."""

import json

import jsonschema
import pytest
from markdown_it import MarkdownIt

from .repository import DROPPED_INDEX, KEYHEAT, ROOT, SCENARIO, Repository

SARIF_SCHEMA = ROOT / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"


@pytest.mark.parametrize("language", ["en", "ko"])
def test_sarif_is_valid_and_relative_to_the_repository(repository: Repository, language: str) -> None:
    schema = json.loads(SARIF_SCHEMA.read_text(encoding="utf-8"))

    def check_table(*options: str) -> str:
        command = [KEYHEAT, "check", "table.tf", "../keyheat.toml", f"--lang={language}", *options]
        return repository.run_command(*command, directory="my infra").stdout

    passed = json.loads(check_table("--format=sarif"))
    jsonschema.validate(passed, schema)
    assert passed["runs"][0]["results"] == []

    (repository.path / "baseline.json").write_text(check_table("--json"))
    repository.commit_files(DROPPED_INDEX)
    failed = json.loads(check_table("--format=sarif", "--max-cost=1", "--baseline=../baseline.json"))
    jsonschema.validate(failed, schema)
    [run] = failed["runs"]
    states = [(result["ruleId"], result["baselineState"]) for result in run["results"]]
    assert states == [("needs-scan", "new"), ("max-cost", "unchanged")]
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        location = result["locations"][0]["physicalLocation"]
        assert (location["artifactLocation"]["uri"], location["region"]["startLine"]) == ("my%20infra/table.tf", 2)

    run["results"][0]["level"] = "fatal"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(failed, schema)


def test_names_are_text_in_markdown(repository: Repository) -> None:
    name = "a | `b` <i>c</i> [d](e) **f**"
    design = f'[[design]]\nname = "{name}"\npk = "{{ticket_id}}"\n'
    repository.commit_files({"keyheat.toml": SCENARIO.replace("my tickets", name) + design})
    command = [KEYHEAT, "check", "keyheat.toml"]
    baseline = repository.run_command(*command, "my infra", "--json").stdout
    (repository.path / "baseline.json").write_text(baseline)
    markdown = repository.run_command(*command, "--format=markdown", "--baseline=baseline.json").stdout
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    assert (html.count("<a "), html.count("<i>"), html.count("<strong>f"), html.count("</th>")) == (1, 0, 0, 3)
    assert html.count("a | `b` &lt;i&gt;c&lt;/i&gt; [d](e) **f**") == 2
