//! `keyheat check`: its policy and its output formats.

mod definitions;
mod source_code;

use super::{CommandOutput, TestDirectory};
use serde_json::{Value, json};

/// 2,000 writes a second pass on `parcel_id`, and exceed one partition's 1,000 WCU on `state`.
const WORKLOAD: &str = r#"duration = "5m"
[entity.parcel]
count = 2_000_000
rows = 2000
size = "500B"
fields.parcel_id = { kind = "uuid4" }
fields.sender = { kind = "id", count = 50000 }
fields.state = { kind = "choice", weights = { NEW = 1 } }
fields.sent_at = { kind = "time" }
[[traffic]]
name = "send"
op = "insert"
rate = 2000
[[traffic]]
name = "outbox"
op = "read"
by = ["sender"]
rate = 0.001
"#;
const DESIGN: &str = r#"[[design]]
name = "live"
pk = "P#{parcel_id}"
[[design.index]]
name = "by-sender"
pk = "S#{sender}"
sk = "{sent_at}"
"#;
const UNINDEXED_DESIGN: &str = "[[design]]\nname = \"live\"\npk = \"{parcel_id}\"\n";

/// Returns `FILE:LINE` for the first line of `text` that contains `pattern`.
fn locate_text(file: &str, text: &str, pattern: &str) -> String {
    let index = text.lines().position(|line| line.contains(pattern));
    format!("{file}:{}", index.unwrap() + 1)
}

impl CommandOutput {
    #[track_caller]
    fn assert_passed(&self) {
        assert_eq!(self.exit_code, 0, "{}{}", self.stdout, self.stderr);
    }

    #[track_caller]
    fn assert_failed_with(&self, expected: &str) {
        let is_expected = self.exit_code == 1 && self.stdout.contains(expected);
        assert!(is_expected, "{expected}\n{}{}", self.stdout, self.stderr);
    }

    #[track_caller]
    fn assert_rejected_with(&self, expected: &str) {
        let is_expected =
            self.exit_code == 2 && self.stdout.is_empty() && self.stderr.contains(expected);
        assert!(is_expected, "{expected}\n{}{}", self.stdout, self.stderr);
    }
}

#[test]
fn each_scan_is_denied_unless_allowed() {
    let audit = "[[traffic]]\nname = \"audit\"\nop = \"read\"\nby = [\"sent_at\"]\nrate = 0.001\n";
    let scenario = [WORKLOAD, audit, UNINDEXED_DESIGN].concat();
    let directory = TestDirectory::with_files(&[("s.toml", &scenario)]);
    let output = directory.run_command("check s.toml");
    output.assert_failed_with("s.toml:14: error[needs-scan]: No key serves `outbox`");
    output.assert_failed_with("s.toml:19: error[needs-scan]: No key serves `audit`");
    let output = directory.run_command("check s.toml --allow needs-scan=outbox");
    output.assert_failed_with("s.toml:19: error[needs-scan]");
    output.assert_failed_with("failed with 1 error.");
    let output = directory.run_command("check s.toml --allow needs-scan");
    output.assert_passed();
    let output = directory.run_command("check s.toml --lang ko");
    output.assert_failed_with("오류가 2개 있어 검사를 통과하지 못했습니다.");
}

#[test]
fn denied_finding_fails_an_ok_design() {
    let scenario = include_str!("../../../core/tests/findings/large-item.toml");
    let directory = TestDirectory::with_files(&[("s.toml", scenario)]);
    let output = directory.run_command("check s.toml --deny hot-key");
    output.assert_passed();
    let output = directory.run_command("check s.toml --deny hot-key,large-item");
    output.assert_failed_with("error[large-item]");
}

#[test]
fn cost_limit_applies_to_the_monthly_total() {
    let directory = TestDirectory::with_files(&[("s.toml", &[WORKLOAD, DESIGN].concat())]);
    // 2,000 writes a second × 2 WCU × 730 hours × $0.625 a million is $6,570.
    let output = directory.run_command("check s.toml --max-cost 6700");
    output.assert_passed();
    let output = directory.run_command("check s.toml --max-cost $6400");
    output.assert_failed_with("s.toml:19: error[max-cost]");
}

#[test]
fn invalid_options_are_rejected() {
    let scenario = [WORKLOAD, DESIGN].concat();
    let directory = TestDirectory::with_files(&[("s.toml", &scenario), ("empty.json", "{}")]);
    for (options, expected) in [
        ("--deny hot-keys", "Did you mean `hot-key`?"),
        ("--allow need-scan", "Did you mean `needs-scan`?"),
        ("--allow needs-scan=outbux", "Did you mean `outbox`?"),
        ("--allow hot-key=send", "not `hot-key`"),
        ("--deny whale --allow whale", "both `--deny` and `--allow`"),
        ("--max-cost NaN", "It is `NaN`"),
        ("--max-cost -1", "It is `-1`"),
        ("--baseline absent.json", "absent.json"),
        ("--baseline empty.json", "empty.json: `--baseline` needs"),
    ] {
        let output = directory.run_command(&format!("check s.toml {options}"));
        output.assert_rejected_with(expected);
    }
}

#[test]
fn outputs_compare_with_the_baseline() {
    let directory = TestDirectory::with_files(&[
        ("before.toml", &[WORKLOAD, DESIGN].concat()),
        ("after.toml", &[WORKLOAD, UNINDEXED_DESIGN].concat()),
    ]);
    directory.write_file(
        "b.json",
        &directory.run_command("run before.toml --json").stdout,
    );
    let output = directory.run_command("check after.toml --baseline b.json --format markdown");
    output.assert_failed_with("| live | Before | After |");
    output.assert_failed_with("| Indexes | by-sender | **0** |");
    output.assert_failed_with("| `outbox` | query (by-sender), ");
    output.assert_failed_with("| `send` | put, 2 WCU | **put, 1 WCU** |");
    output.assert_failed_with("- **needs-scan** `after.toml:14`: No key serves `outbox`");

    let output = directory.run_command("check after.toml --baseline b.json --format json");
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let violation = &report["check"]["violations"][0];
    assert_eq!(
        json!([
            report["check"]["passed"],
            violation["line"],
            violation["new"]
        ]),
        json!([false, 14, true])
    );
    // A violation fails the check even if the baseline contains it.
    directory.write_file("b.json", &output.stdout);
    let output = directory.run_command("check after.toml --baseline b.json --format sarif");
    output.assert_failed_with(r#""baselineState": "unchanged""#);
}

#[test]
fn published_outputs_have_no_value_of_a_data_file() {
    let rows: String = (0..300).map(|id| format!("{id},zanzibar\n")).collect();
    let scenario = "[entity.order]\nfile = \"orders.csv\"\n[[traffic]]\nname = \"add\"\n\
                    op = \"insert\"\nrate = 1500\n[[design]]\npk = \"{tenant}\"\nsk = \"{id}\"\n";
    let directory = TestDirectory::with_files(&[
        ("orders.csv", &format!("id,tenant\n{rows}")),
        ("s.toml", scenario),
    ]);
    let output = directory.run_command("check s.toml");
    output.assert_failed_with("zanzibar");
    for format in ["markdown", "sarif"] {
        let output = directory.run_command(&format!("check s.toml --format {format}"));
        output.assert_failed_with("Verdict: ");
        assert!(!output.stdout.contains("zanzibar"), "{}", output.stdout);
    }
    let markdown = directory
        .run_command("check s.toml --format markdown")
        .stdout;
    let (_, link) = markdown.trim_end().rsplit_once("(<").unwrap();
    let shared = directory.run_command(&format!("import {}", link.trim_end_matches(">)")));
    assert!(shared.stdout.contains("{tenant}") && !shared.stdout.contains("zanzibar"));
}
