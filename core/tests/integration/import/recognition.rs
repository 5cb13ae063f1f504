//! Text is data only when it is shaped like rows.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const NOT_ROWS: [&str; 26] = [
    "print \"a\", \"b\"\nprint \"c\", \"d\"\n",
    "Dear Sam\n\nThanks for the design\nIt looks good\n",
    r#"{"table": "t", "attributes": [{"name": "id", "type": "S"}, {"name": "at", "type": "N"}]}"#,
    "/** Tables */\nexport const table = new Table(stack, 'T', {\n  pk: 'id',\n  sk: 'at',\n});\n",
    "module.exports = {\n  hash: 'pk',\n  sort: 'sk',\n}\n",
    "class Visit(Model):\n    clinic = Text(hash_key=True)\n    ward = Text()\n",
    "table = connect('t')\nfor item in table.scan():\n    print(item)\n",
    "type Recipe @model {\n  id: ID!\n  title: String!\n}\n",
    "package shop;\n\npublic class Order {\n    private String id;\n}\n",
    "CREATE TABLE orders (\n  id INT,\n  total INT\n);\n",
    "insert into t values (1, 2, 3);\ninsert into t values (4, 5, 6);\ninsert into t values (7, 8, 9);\n",
    "select id, total\nfrom orders\nwhere total > 5\n",
    "cd infra\nnpm ci\n./deploy.sh --stage prod\n",
    "add(1, 2)\nadd(3, 4)\nadd(5, 6)\n",
    "<table>\n<tr><td>1</td></tr>\n</table>\n",
    "The table is slow on Mondays.\nWe think that one customer is the cause.\n",
    "Hello team, the table is slow.\nOn Mondays, one customer sends most writes.\nIf you can, take a look.\n",
    "주문 테이블이 월요일마다 느립니다.\n고객 한 곳이 원인으로 보입니다.\n",
    "# Orders\n\n- keyed by day\n- sharded\n",
    "| id | n |\n|---|---|\n| a | 1 |\n| b | 2 |\n",
    "name: ci\non: push\njobs:\n  test:\n    steps: []\n",
    "TABLE=orders\nREGION=eu-west-1\n",
    r#"{"name": "shop", "version": "1.0.0", "scripts": {"test": "jest"}}"#,
    r#"{"dev": {"table": "a", "units": 1}, "prod": {"table": "b", "units": 9}}"#,
    r#"{"tables": [{"tableName": "a", "hashKey": "id"}, {"tableName": "b", "hashKey": "id"}]}"#,
    r#"[{"AttributeName": "id", "KeyType": "HASH"}, {"AttributeName": "at", "KeyType": "RANGE"}]"#,
];

/// Asserts that the file is rejected both alone and as a scenario's `file`, and that the
/// lightweight import never accepts it.
#[track_caller]
fn assert_rejected(name: &'static str, content: &[u8]) {
    let data = create_file(name, content);
    let scenario = create_file("s.toml", format!("[entity.row]\nfile = '{name}'"));
    for files in [vec![data.clone()], vec![scenario, data]] {
        let text = String::from_utf8_lossy(content);
        assert!(
            !matches!(
                keyheat_import::import_lightweight(
                    &create_inputs(&files),
                    &[],
                    &keyheat_messages::Catalogue::new_english
                ),
                Some(Ok(_))
            ),
            "{text}"
        );
        let error = try_import(&files, &[])
            .err()
            .unwrap_or_else(|| panic!("{name} was accepted: {text}"));
        assert!(
            format_english(&error).starts_with(name),
            "{}",
            format_english(&error)
        );
    }
}

#[test]
fn code_prose_and_unknown_documents_are_rejected_under_any_name() {
    for text in NOT_ROWS {
        for name in ["pasted", "notes.txt", "data.csv"] {
            // In a file named as JSON Lines or CSV, one JSON object is one row.
            if !(text.starts_with('{') && name == "data.csv") {
                assert_rejected(name, text.as_bytes());
            }
        }
        let error = expect_error(&[create_file("pasted", text)]);
        assert!(
            error.contains("describe-table") || error.contains("Terraform"),
            "{error}"
        );
    }
}

#[test]
fn non_data_extension_is_rejected() {
    for name in [
        "a.ts",
        "a.PY",
        "a.graphql",
        "README.md",
        "a.yml",
        "requirements.txt",
    ] {
        assert_rejected(name, b"one\ntwo\n");
    }
}

#[test]
fn rows_are_accepted_regardless_of_values() {
    let cases = [
        ("user\nann\nbo\n", 2),
        ("YEAR=2026/a.gz\nYEAR=2025/b.gz\n", 2),
        ("From Date,To Date\n2026-01-01,2026-01-02\n", 1),
        ("sep=;\nuser\nann\nbo\n", 2),
        ("id,level\n1,\x1b[31mhigh\x1b[0m\n2,low\n", 2),
        ("17\n18\n19\n", 3),
        ("Title\nThe Lord of the Rings\nGone with the Wind\n", 2),
        (
            "comment\nIt came late, and the box was torn.\nGreat value for the money.\nWould buy again.\n",
            3,
        ),
        ("ann@example.com\nbo@example.com\nann@example.com\n", 3),
        ("Company\nAcme Inc.\nGlobex Corp.\n", 2),
        (
            "photos/my summer trip to the north (1).jpg\nphotos/b, c.jpg\nphotos/d.jpg\n",
            3,
        ),
        ("year=2026/month=01/a.gz\nyear=2026/month=02/b.gz\n", 2),
        ("name,city\nAnn Lee,New York\nBo Kim,San Jose\n", 2),
        ("name, city\nAnn Lee, New York\nBo Kim, San Jose\n", 2),
        (
            "id, review\n1, It came late and the box was torn.\n2, Great value for the money.\n",
            2,
        ),
        ("id,code\n1,\"if (a) {\n  b();\n}\"\n2,x = 1;\n", 2),
        ("id;total;\n1;5;\n2;6;\n", 2),
        ("import date,price (USD)\n2026-01-01,5\n2026-01-02,6\n", 2),
        ("id,tag,note\n1,a,x\n2,b\n3,c\n4,d,y\n5,e,z\n6,f,z\n", 6),
        ("id\tpayload\n1\t{\"a\": [1, 2]}\n2\t{\"a\": []}\n", 2),
        (r#"{"orders": [{"id": 1}, {"id": 2}], "next": null}"#, 2),
        (r#"{"data": {"orders": [{"id": 1}, {"id": 2}]}}"#, 2),
        (r#"[{"id": 1}]"#, 1),
    ];
    for (text, row_count) in cases {
        let result = keyheat_import::read_rows(
            &create_inputs(&[create_file("pasted", text)]),
            None,
            &|_| true,
        );
        assert_eq!(
            result
                .ok()
                .and_then(Result::ok)
                .map(|rows| rows.table.row_count),
            Some(row_count),
            "{text}"
        );
    }
}

#[test]
fn comments_above_one_column_are_skipped() {
    assert_eq!(
        get_values(
            &import_rows(&[create_file(
                "users.csv",
                "# Exported: today\nuser\nann\nbo\n"
            )]),
            "user"
        ),
        ["ann", "bo"]
    );
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_bytes_are_rejected(bytes in prop_oneof![
        prop::collection::vec(any::<u8>(), 16..200),
        prop::collection::vec(any::<u8>(), 200..5000),
        prop::collection::vec(0..128u8, 200..5000),
    ]) {
        assert_rejected("random.csv", &bytes);
    }
}
