//! Capacity units for item sizes, checked against the DynamoDB developer guide.

use crate::run::{apply_overrides, evaluate_first_design};

const ALL_OPERATIONS: &str = r#"
entity.item = { count = 1000, size = "1KB", fields.id = { kind = "uuid4" } }
traffic = [
    { op = "insert", rate = 1 },
    { op = "insert", rate = 1, transaction = true },
    { op = "read", rate = 1, by = "id" },
    { op = "read", rate = 1, by = "id", consistent = true },
    { op = "read", rate = 1, by = "id", transaction = true },
]
design = [{ pk = "id" }]
"#;

#[test]
fn writes_round_up_to_1_kb_and_reads_to_4_kb() {
    let sizes = [
        ("1024B", [1.0, 2.0, 0.5, 1.0, 2.0]),
        ("1025B", [2.0, 4.0, 0.5, 1.0, 2.0]),
        ("4097B", [5.0, 10.0, 1.0, 2.0, 4.0]),
        ("10KB", [10.0, 20.0, 1.5, 3.0, 6.0]),
    ];
    for (size, expected) in sizes {
        let result = evaluate_first_design(&apply_overrides(
            ALL_OPERATIONS,
            &[&format!("entity.item.size={size}")],
        ));
        let units: Vec<f64> = result
            .report
            .traffic
            .iter()
            .map(|access_pattern| access_pattern.units.0)
            .collect();
        assert_eq!(units, expected, "{size}");
    }
}

#[test]
fn query_rounds_total_item_size() {
    let text = r#"
        traffic = [{ op = "read", rate = 1, by = "group", consistent = true }]
        design = [{ pk = "group", sk = "id" }]
        [entity.item]
        count = 1500
        size = "64B"
        fields = { group = { kind = "choice", weights = { only = 1 } }, id = { kind = "uuid4" } }
    "#;
    assert_eq!(evaluate_first_design(text).report.traffic[0].units.0, 24.0);
}
