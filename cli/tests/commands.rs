//! End-to-end tests that run the `keyheat` binary.

mod check;
mod compatibility;
mod repositories;
mod snapshots;

use serde_json::Value;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

const ORDERS: &str =
    "id,user,placed,note\n1,ann,2026-01-26,x\n2,ann,2026-01-26,yy\n3,bob,2026-01-27,\n";
const STACK: &str = include_str!("../../core/tests/files/stack.yaml");
const SCENARIO: &str = r#"
[entity.order]
file = "orders.csv"
[[traffic]]
name = "add"
op = "insert"
rate = 1500
[[design]]
name = "daily"
pk = "{placed}"
sk = "{id}"
"#;

struct TestDirectory(TempDir);

struct CommandOutput {
    exit_code: i32,
    stdout: String,
    stderr: String,
}

impl CommandOutput {
    fn from_child(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let decode_utf8 = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self {
            exit_code: output.status.code().unwrap(),
            stdout: decode_utf8(output.stdout),
            stderr: decode_utf8(output.stderr),
        }
    }

    #[track_caller]
    fn parse_first_store(&self) -> Value {
        assert_eq!(self.exit_code, 0, "{}", self.stderr);
        serde_json::from_str::<Value>(&self.stdout).unwrap()["designs"][0]["stores"][0].clone()
    }
}

impl TestDirectory {
    fn with_files(files: &[(&str, &str)]) -> Self {
        let directory = Self(TempDir::new().unwrap());
        files
            .iter()
            .for_each(|(name, text)| directory.write_file(name, text));
        directory
    }

    fn write_file(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Builds a `keyheat` command whose arguments are `command_line` split at spaces.
    fn build_command(&self, command_line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_keyheat"));
        command
            .args(command_line.split(' '))
            .current_dir(self.0.path())
            .env("LANG", "C");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn run_command(&self, command_line: &str) -> CommandOutput {
        CommandOutput::from_child(self.build_command(command_line).spawn().unwrap())
    }
}

#[test]
fn analyze_counts_rows_and_bytes_of_unloaded_columns() {
    let store = TestDirectory::with_files(&[("orders.csv", ORDERS)])
        .run_command("analyze orders.csv --pk {user} --sk {id} --json")
        .parse_first_store();
    // Name and value bytes of each row with `user` = ann: id 2+2, user 4+3, placed 6+10. The notes
    // are 4+1 and 4+2.
    assert_eq!(
        store["top_keys"][0],
        serde_json::json!({ "key": "ann", "rows": 2, "bytes": 65 })
    );
    assert_eq!(
        (&store["rows"], &store["distinct_keys"]),
        (&3.into(), &2.into())
    );
}

#[test]
fn analyze_reads_stdin_and_directory() {
    let directory = TestDirectory::with_files(&[
        ("parts/a.csv", ORDERS),
        ("parts/more/b.csv", ORDERS),
        ("parts/_SUCCESS", ""),
    ]);
    assert_eq!(
        directory
            .run_command("analyze parts --pk user --json")
            .parse_first_store()["rows"],
        6
    );
    let mut child = directory
        .build_command("analyze - --pk user --json")
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(ORDERS.as_bytes())
        .unwrap();
    assert_eq!(
        CommandOutput::from_child(child).parse_first_store()["rows"],
        3
    );
}

#[test]
fn import_loads_files_listed_in_manifest() {
    let directory = TestDirectory::with_files(&[
        (
            "export/manifest-summary.json",
            r#"{"itemCount": 1, "manifestFilesS3Key": "x/manifest-files.json"}"#,
        ),
        (
            "export/manifest-files.json",
            r#"{"itemCount": 1, "dataFileS3Key": "x/data/a.json.gz"}"#,
        ),
        ("export/data/a.json.gz", r#"{"Item": {"id": {"S": "a"}}}"#),
    ]);
    directory.write_file(
        "scenario.toml",
        &directory
            .run_command("import export/manifest-summary.json")
            .stdout,
    );
    assert_eq!(
        directory
            .run_command("run scenario.toml --json")
            .parse_first_store()["top_keys"][0]["key"],
        "a"
    );
}

#[test]
fn imported_scenario_report_matches_source_file_report() {
    let directory = TestDirectory::with_files(&[("orders.csv", ORDERS), ("stack.yaml", STACK)]);
    for files in [
        "orders.csv",
        "orders.csv --replay",
        "stack.yaml --table Sessions",
    ] {
        let imported = directory.run_command(&format!("import {files}"));
        assert!(
            imported.stdout.contains("# guess") && imported.stderr.contains("guess"),
            "{}",
            imported.stderr
        );
        directory.write_file("scenario.toml", &imported.stdout);
        assert_eq!(
            directory
                .run_command("run scenario.toml --json")
                .parse_first_store(),
            directory
                .run_command(&format!("run {files} --json"))
                .parse_first_store()
        );
    }
}

#[test]
fn import_prompt_includes_answer_option() {
    let directory = TestDirectory::with_files(&[("stack.yaml", STACK)]);
    let table_prompt = directory.run_command("run stack.yaml");
    assert!(
        table_prompt.exit_code == 2 && table_prompt.stderr.contains("--table orders-prod"),
        "{}",
        table_prompt.stderr
    );
    let parameter_prompt = directory.run_command("run stack.yaml --table orders-prod");
    assert!(
        parameter_prompt.exit_code == 2
            && parameter_prompt.stderr.contains("--answer KeyName=VALUE"),
        "{}",
        parameter_prompt.stderr
    );
    assert!(
        directory
            .run_command("import stack.yaml --table orders-prod --answer KeyName=who")
            .stdout
            .contains(r#"pk = "{who}""#)
    );
}

#[test]
fn check_fails_hot_design_and_resolves_data_relative_to_scenario() {
    let low_rate = SCENARIO.replace("1500", "100");
    let directory = TestDirectory::with_files(&[
        ("in/orders.csv", ORDERS),
        ("in/hot.toml", SCENARIO),
        ("in/calm.toml", &low_rate),
    ]);
    assert_eq!(
        [
            directory.run_command("check in/hot.toml").exit_code,
            directory.run_command("check in/calm.toml").exit_code
        ],
        [1, 0]
    );
}

#[test]
fn link_does_not_read_local_files() {
    // The link encodes a scenario with `file = "orders.csv"`. Links generated by keyheat never
    // contain a file name.
    let link = "http://localhost/#s1=eJyLTs0rySyp1MsvSkktiuVKy8xJVbBVUAJzi_WSi8uUuKKjU1KLM9PzYmO5CrJBktWZKbVKXABeLxN9";
    let output =
        TestDirectory::with_files(&[("orders.csv", ORDERS)]).run_command(&format!("run {link}"));
    assert!(
        output.exit_code == 2 && output.stderr.contains("has not been opened"),
        "{}",
        output.stderr
    );
}

#[test]
fn invalid_input_exits_2_with_error_and_empty_stdout() {
    let typo = SCENARIO.replace("rate", "rat");
    let directory = TestDirectory::with_files(&[
        ("orders.csv", ORDERS),
        ("slip.toml", &typo),
        ("stack.yaml", STACK),
        ("ok.toml", SCENARIO),
    ]);
    let cases = [
        ("run absent.toml", "absent.toml: The file could not be read"),
        ("run slip.toml", "slip.toml:"),
        ("run ok.toml --design dayly", "Did you mean `daily`?"),
        ("run absent.toml --lang ko", "파일을 읽지 못했습니다"),
        ("analyze orders.csv --pk {usr}", "Did you mean `user`?"),
        ("analyze stack.yaml --pk {id}", "has no items"),
        ("analyze orders.csv", "--pk"),
        (
            "sql ok.toml --dialect duckdb --entity ordr",
            "Did you mean `order`?",
        ),
        ("completions cobol", "possible values"),
    ];
    for (command_line, expected) in cases {
        let CommandOutput {
            exit_code,
            stdout,
            stderr,
        } = directory.run_command(command_line);
        assert!(
            exit_code == 2 && stdout.is_empty() && stderr.contains(expected),
            "{command_line}: {stderr}"
        );
    }
}

#[test]
fn sql_runs_without_data_and_quotes_identifiers() {
    let directory = TestDirectory::with_files(&[(
        "far.toml",
        &SCENARIO.replace("{placed}", "{`a \\\"b\\\"`}"),
    )]);
    let query = directory
        .run_command("sql far.toml --dialect athena --from shop.orders")
        .stdout;
    assert!(
        query.contains(r#"FROM "shop"."orders" t"#) && query.contains(r#"t."a ""b""""#),
        "{query}"
    );
}

#[test]
fn completions_include_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            TestDirectory::with_files(&[])
                .run_command(&format!("completions {shell}"))
                .stdout
                .contains("with-rows"),
            "{shell}"
        );
    }
}

#[test]
fn closed_pipe_does_not_change_exit_code() {
    let directory = TestDirectory::with_files(&[("orders.csv", ORDERS)]);
    for (command_line, exit_code) in [
        ("run orders.csv", 0),
        ("completions bash", 0),
        ("run absent.csv", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = directory
            .build_command(command_line)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(exit_code), "{command_line}");
    }
}

#[test]
fn check_exits_2_on_unused_file() {
    let low_rate = SCENARIO.replace("1500", "100");
    let directory = TestDirectory::with_files(&[
        ("in/orders.csv", ORDERS),
        ("in/calm.toml", &low_rate),
        ("in/README.md", "# Orders\n"),
        ("hot.toml", SCENARIO),
        ("stack.yaml", STACK),
        ("more.csv", ORDERS),
    ]);
    for unused_file in [
        "hot.toml",
        "stack.yaml",
        "more.csv",
        "in/README.md",
        "absent.csv",
    ] {
        let CommandOutput {
            exit_code,
            stdout,
            stderr,
        } = directory.run_command(&format!("check in/calm.toml {unused_file}"));
        assert!(
            exit_code == 2 && stdout.is_empty() && stderr.contains(unused_file),
            "{unused_file}: {stderr}"
        );
    }
    assert_eq!(
        directory
            .run_command("check in/calm.toml ./in/orders.csv")
            .exit_code,
        0
    );
    let directory_output = directory.run_command("check in");
    assert!(
        directory_output.exit_code == 0 && directory_output.stderr.contains("in/README.md"),
        "{}",
        directory_output.stderr
    );
}

#[test]
fn scenario_resolves_relative_file_among_other_inputs() {
    let directory = TestDirectory::with_files(&[
        ("in/s.toml", SCENARIO),
        ("in/orders.csv", ORDERS),
        ("orders.csv", "id\n1\n"),
        ("x.yaml", STACK),
    ]);
    assert_eq!(
        directory
            .run_command("run in/s.toml x.yaml --json")
            .parse_first_store()["rows"],
        3
    );
}

#[test]
fn source_code_on_stdin_exits_2() {
    let directory = TestDirectory::with_files(&[]);
    let mut child = directory.build_command("check -").spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(b"type Order @model {\n  id: ID!\n}\n")
        .unwrap();
    let CommandOutput {
        exit_code, stderr, ..
    } = CommandOutput::from_child(child);
    assert!(exit_code == 2 && stderr.contains("source code"), "{stderr}");
}

#[test]
fn import_adds_the_access_patterns_of_a_sheet() {
    let directory = TestDirectory::with_files(&[
        ("s.toml", SCENARIO),
        ("valid.csv", "Name,Operation,Key,RPS\nget,GetItem,id,5\n"),
        (
            "invalid.csv",
            "Name,Operation,Key,RPS\nget,GetItem,id,often\n",
        ),
    ]);
    let output = directory.run_command("import s.toml --access-patterns valid.csv");
    let expected = "name = \"get\"\nop = \"read\"\nby = [\"id\"]\nrate = 5\n";
    assert!(output.stdout.contains(expected), "{}", output.stderr);
    let output = directory.run_command("import s.toml --access-patterns invalid.csv");
    assert_eq!(output.exit_code, 2);
    assert!(
        output.stderr.contains("Row 2: column `RPS`"),
        "{}",
        output.stderr
    );
}
