//! Snapshots of the command's output: reports, exports, suggestions and diagnostics. They use no
//! internal API, so a refactoring must leave every file in `expected/` unchanged.
//!
//! - `INSTA_GLOB_FILTER='whale.toml;invalid/*'` restricts a run to the matching input files.
//! - `INSTA_UPDATE=always` accepts the new output; review it with `git diff`.
//! - `KEYHEAT_SNAPSHOT_BINARY` is the absolute path of another binary to run, such as a release
//!   build or a build of an earlier commit.

mod json_outline;

use std::path::Path;
use std::process::Command;

const LANGUAGES: [&str; 2] = ["en", "ko"];

/// The export kinds that are snapshotted in English for every scenario in `EXPORTED_DESIGNS`.
const TEXT_EXPORT_KINDS: [&str; 10] = [
    "cloudformation",
    "terraform",
    "cdk",
    "create-table",
    "workbench",
    "python",
    "typescript",
    "electrodb",
    "athena",
    "markdown",
];

/// Scenario files and the design to export from each.
const EXPORTED_DESIGNS: [(&str, &str); 6] = [
    ("athena-too-many.toml", "by day"),
    ("date-key.toml", "sharded"),
    ("leaderboard.toml", "sharded"),
    ("recordings.toml", "user first"),
    ("single-table.toml", "by id"),
    ("status-key.toml", "sparse GSI"),
];

/// Runs `keyheat` on `input_path` from its parent directory, so that the output contains no
/// absolute path. Returns standard output, followed by standard error if nonempty and the exit code
/// if nonzero.
fn run_keyheat(input_path: &Path, language: &str, arguments: &[&str]) -> String {
    let binary = std::env::var_os("KEYHEAT_SNAPSHOT_BINARY")
        .unwrap_or_else(|| env!("CARGO_BIN_EXE_keyheat").into());
    let output = Command::new(binary)
        .args(arguments)
        .arg(input_path.file_name().unwrap())
        .args(["--lang", language])
        .current_dir(input_path.parent().unwrap())
        .env_remove("KEYHEAT_SITE")
        .env("NO_COLOR", "1")
        .output()
        .unwrap();
    let mut transcript = String::from_utf8(output.stdout).unwrap();
    if !output.stderr.is_empty() {
        transcript += "--- stderr\n";
        transcript += str::from_utf8(&output.stderr).unwrap();
    }
    if !output.status.success() {
        transcript += &format!("--- exit code {}\n", output.status.code().unwrap());
    }
    transcript
}

fn run_keyheat_in_each_language(input_path: &Path, arguments: &[&str]) -> String {
    let run_in = |language| {
        let transcript = run_keyheat(input_path, language, arguments);
        format!("=== {language}\n{transcript}")
    };
    LANGUAGES.map(run_in).join("\n")
}

fn run_export(scenario_path: &Path, language: &str, kind: &str) -> String {
    let (_, design) = EXPORTED_DESIGNS
        .into_iter()
        .find(|(file_name, _)| scenario_path.ends_with(file_name))
        .unwrap();
    let arguments = ["export", "--design", design, "--as", kind];
    run_keyheat(scenario_path, language, &arguments)
}

/// Compares `actual` with `expected/{name}@{input file}.snap`.
fn assert_matches_snapshot(name: &str, actual: &str) {
    insta::with_settings!({
        snapshot_path => "expected",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(name, actual);
    });
}

/// Calls `check` for each file in `public/scenarios` that matches `pattern`.
fn for_each_scenario(pattern: &str, check: impl FnMut(&Path)) {
    insta::glob!("../../../public/scenarios", pattern, check);
}

#[test]
fn json_reports_match_snapshots() {
    for_each_scenario("*.toml", |path| {
        let json = run_keyheat(path, "en", &["run", "--json"]);
        assert_matches_snapshot("json", &json_outline::format_outline(&json));
    });
}

#[test]
fn terminal_reports_match_snapshots() {
    for_each_scenario("*.toml", |path| {
        assert_matches_snapshot("terminal", &run_keyheat_in_each_language(path, &["run"]));
    });
}

#[test]
fn text_exports_match_snapshots() {
    let file_names = EXPORTED_DESIGNS.map(|(file_name, _)| file_name).join(",");
    for_each_scenario(&format!("{{{file_names}}}"), |path| {
        let export_as = |kind| format!("=== {kind}\n{}", run_export(path, "en", kind));
        assert_matches_snapshot("exports", &TEXT_EXPORT_KINDS.map(export_as).join("\n"));
    });
}

#[test]
fn decision_records_match_snapshots() {
    for_each_scenario("{single-table,athena-too-many}.toml", |path| {
        assert_matches_snapshot("html-en", &run_export(path, "en", "html"));
        assert_matches_snapshot("markdown-ko", &run_export(path, "ko", "markdown"));
    });
}

#[test]
fn suggestions_match_snapshots() {
    for_each_scenario("{blank,new-bucket,sharded-counter}.toml", |path| {
        assert_matches_snapshot("suggest", &run_keyheat(path, "en", &["suggest"]));
    });
}

#[test]
fn diagnostics_match_snapshots() {
    insta::glob!("invalid/*.toml", |path| {
        let transcript = run_keyheat_in_each_language(path, &["run"]);
        assert!(transcript.ends_with("--- exit code 2\n"), "{transcript}");
        assert_matches_snapshot("diagnostic", &transcript);
    });
}
