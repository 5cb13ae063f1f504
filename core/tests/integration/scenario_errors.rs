//! Tests that diagnostics for invalid input include the line and the cause.

use crate::run::{
    apply_overrides, assert_no_failures, find_diagnostic, format_english, read_repository_file,
};
use keyheat_scenario::{DocumentEdit, Literal, ScenarioDocument, ScenarioPath};

const VALID_SCENARIO: &str = r#"format = 1
[entity.order]
count = 500
fields.order_id = { kind = "uuid4" }
fields.status = { kind = "choice", weights = { OPEN = 1, DONE = 3 } }
[[traffic]]
op = "read"
by = ["order_id"]
where = { status = "OPEN" }
rate = 10
[[design]]
pk = "{order_id}"
capacity = { warm_write = 5000 }
"#;

#[test]
fn typo_diagnostic_includes_line_and_suggestion() {
    let cases = [
        ("format = 1", "format = 2", 1, "needs a newer keyheat"),
        ("count = 500", "cuont = 500", 3, "Did you mean `count`?"),
        ("count = 500", "count = 5 00", 3, "not valid TOML"),
        (
            "count = 500",
            "size = \"5 parsecs\"",
            3,
            "`size` must be a size",
        ),
        ("uuid4", "uuid5", 4, "Did you mean `uuid4`?"),
        (
            "kind = \"choice\"",
            "knid = \"choice\"",
            5,
            "`knid` is not a valid key",
        ),
        ("[[traffic]]", "[traffic]", 6, "`[[traffic]]`"),
        ("\"read\"", "\"raed\"", 7, "Did you mean `read`?"),
        (
            "[\"order_id\"]",
            "[\"orderid\"]",
            8,
            "Did you mean `order_id`?",
        ),
        ("\"OPEN\" }", "\"OPNE\" }", 9, "Did you mean `OPEN`?"),
        (
            "rate = 10",
            "rate = [[\"2m\", 1], [\"1m\", 2]]",
            10,
            "in time order",
        ),
        (
            "rate = 10",
            "rate = 10\nwithin = \"1h\"",
            11,
            "needs a time attribute",
        ),
        ("rate = 10", "", 6, "`rate` is missing"),
        (
            "{order_id}",
            "{order_id | shrad(4)}",
            12,
            "Did you mean `shard`?",
        ),
        ("{order_id}", "{order_id | day}", 12, "`day` needs a time"),
        (
            "warm_write",
            "warm_writes",
            13,
            "Did you mean `warm_write`?",
        ),
    ];
    assert_eq!(find_diagnostic(VALID_SCENARIO), None);
    assert_no_failures(
        cases
            .into_iter()
            .filter_map(|(valid, invalid, line, expected)| {
                let text = VALID_SCENARIO.replacen(valid, invalid, 1);
                let Some(diagnostic) = find_diagnostic(&text) else {
                    return Some(format!("{invalid}: accepted"));
                };
                let location = ScenarioDocument::locate_diagnostic(&text, &diagnostic);
                let message = format_english(&diagnostic.message);
                (location.as_ref().map(|location| location.line) != Some(line)
                    || !message.contains(expected))
                .then(|| format!("{invalid}: {location:?} {message}"))
            }),
    );
}

/// Returns every scalar value under `path`, with its path.
pub fn list_leaf_values(
    document: &ScenarioDocument,
    path: ScenarioPath,
) -> Vec<(ScenarioPath, Literal)> {
    match document.get(&path) {
        Some(Literal::Table(_) | Literal::List(_)) => document
            .list_child_keys(&path)
            .into_iter()
            .flat_map(|segment| list_leaf_values(document, path.join(segment)))
            .collect(),
        other => other.map(|value| (path, value)).into_iter().collect(),
    }
}

/// Returns the path of each number or quantity such as `"30d"`, and whether it has a unit. Excludes
/// `items` and `start`.
fn list_quantities(text: &str) -> Vec<(ScenarioPath, bool)> {
    let classify_value = |(path, value): (ScenarioPath, Literal)| match value {
        _ if path
            .0
            .iter()
            .any(|segment| segment == "items" || segment == "start") =>
        {
            None
        }
        Literal::Number(_) => Some((path, false)),
        Literal::Text(text) if text.starts_with(|first: char| first.is_ascii_digit()) => {
            Some((path, true))
        }
        _ => None,
    };
    list_leaf_values(
        &ScenarioDocument::from_toml(text).unwrap(),
        ScenarioPath::default(),
    )
    .into_iter()
    .filter_map(classify_value)
    .collect()
}

#[test]
fn out_of_range_quantities_are_rejected_at_their_key() {
    let text = read_repository_file("core/tests/every-key.toml");
    let mut failures = Vec::new();
    assert_eq!(find_diagnostic(&text), None);
    for (path, has_unit) in list_quantities(&text) {
        let is_under = |keys: &[&str]| {
            path.0
                .iter()
                .any(|segment| keys.contains(&segment.as_str()))
        };
        let allows_zero = is_under(&[
            "rate",
            "zipf",
            "missing",
            "hot",
            "weights",
            "cache",
            "prices",
            "min",
            "after",
            "future",
            "growth",
            "horizon",
            "consumed",
            "throttle_events",
        ]);
        let unit = if path.last() == "size" { "KB" } else { "s" };
        for quantity in [
            "0",
            "-1",
            "1e30",
            "99999999999999999999",
            "inf",
            "nan",
            "\"\"",
            "[]",
        ] {
            let is_valid =
                (quantity == "0" && allows_zero) || (quantity == "-1" && path.last() == "min");
            let value = if has_unit && !quantity.starts_with(['"', '[']) {
                format!("\"{quantity}{unit}\"")
            } else {
                quantity.to_owned()
            };
            let actual = find_diagnostic(&apply_overrides(&text, &[&format!("{path}={value}")]));
            if !is_valid
                && actual
                    .as_ref()
                    .is_none_or(|diagnostic| diagnostic.path != path)
            {
                failures.push(format!("{path} = {value}: {actual:?}"));
            }
        }
    }
    assert_no_failures(failures);
}

#[test]
fn missing_value_has_default_or_diagnostic_at_its_key() {
    let complete_document =
        ScenarioDocument::from_toml(&read_repository_file("core/tests/every-key.toml")).unwrap();
    assert_no_failures(
        list_leaf_values(&complete_document, ScenarioPath::default())
            .into_iter()
            .filter_map(|(path, _)| {
                let mut document = complete_document.clone();
                document.apply_edit(&DocumentEdit::Remove(path.clone()));
                let diagnostic = find_diagnostic(&document.to_toml())?;
                // Removing a definition is reported at the reference to it.
                let reference_errors = [
                    "unknown-param",
                    "unknown-read",
                    "no-such-value",
                    "unknown-field",
                    "unknown-key",
                    "lsi-needs-sort-key",
                    "ref-matches-no-parent",
                ];
                let is_reference_error = reference_errors
                    .iter()
                    .any(|id| format!("{:?}", diagnostic.message).contains(id));
                let is_at_path = (path.is_within(&diagnostic.path)
                    && !diagnostic.path.0.is_empty())
                    || ["local", "every"].contains(&path.last());
                (!is_at_path && !is_reference_error).then(|| {
                    format!(
                        "{path}: {}: {}",
                        diagnostic.path,
                        format_english(&diagnostic.message)
                    )
                })
            }),
    );
}
