//! Tests of template rendering and diagnostics. Expected hashes are published test vectors.

use crate::run::{format_english, parse_table};
use keyheat_engine::data::ColumnType;
use keyheat_engine::keys::{
    FUNCTIONS, KeyEvaluator, KeyTemplate, list_completions, sharding, syntax,
};
use std::rc::Rc;

const ROW: &str = r#"{"a": "a", "b": "b", "abc": "abc", "digits": "123456789", "user": "user-1", "n": 42, "minus": -7,
    "at": "2026-01-26T23:45:10.120Z", "status": "Open", "first name": "Ada", "이름": "한글말", "empty": "", "face": "😀"}"#;

/// Returns the rendered key, or the source text of the error span and the error message.
fn render_template(template: &str) -> Result<String, (String, String)> {
    let evaluator = KeyEvaluator::new(Rc::new(parse_table(ROW)));
    match KeyTemplate::from_source(template, &evaluator.table, &[("shards".to_owned(), 10)]) {
        Ok(compiled) => Ok(evaluator.render_key(&compiled, 0).unwrap_or_default()),
        Err(error) => Err((
            template[error.span].to_owned(),
            format_english(&error.message),
        )),
    }
}

fn assert_rendered_keys(cases: &[(&str, &str)]) {
    for (template, expected) in cases {
        assert_eq!(
            render_template(template).as_deref(),
            Ok(*expected),
            "{template}"
        );
    }
}

#[test]
fn hashes_are_byte_exact() {
    assert_rendered_keys(&[
        ("{a | murmur3 | bits(20)}", "01010110100110110010"),
        ("{b | murmur3 | bits(20)}", "11100111111000000011"),
        ("{user | java_hash}", "-836031825"),
        ("{user | java_hash | mod(10)}", "5"),
        // 0xD83D * 31 + 0xDE00
        ("{face | java_hash}", "1772899"),
        ("{digits | crc32}", "3421780262"),
        ("{digits | shard(10)}", "2"),
        ("{digits | shard(shards)}", "2"),
        ("{abc | md5}", "900150983cd24fb0d6963f7d28e17f72"),
        (
            "{abc | sha256}",
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        ),
    ]);
}

#[test]
fn time_functions_default_to_utc() {
    assert_rendered_keys(&[
        ("{at}", "2026-01-26T23:45:10.120Z"),
        ("{at | day}", "2026-01-26"),
        ("{at | hour}", "2026-01-26-23"),
        ("{at | month}", "2026-01"),
        ("{at | day('Asia/Seoul')}", "2026-01-27"),
        ("{at | date('%Y/%m/%d %H', '-05:00')}", "2026/01/26 18"),
        ("{at | floor('30m') | iso}", "2026-01-26T23:30:00.000Z"),
        ("{at | epoch_s}", "1769471110"),
        ("{at | epoch_ms}", "1769471110120"),
    ]);
}

#[test]
fn number_and_text_functions_render_expected_keys() {
    assert_rendered_keys(&[
        ("{n | mod(5)}/{minus | mod(5)}", "2/3"),
        ("{n | div(5)}/{minus | div(5)}", "8/-2"),
        (
            "{n | pad(5)}/{minus | pad(5)}/{n | pad(1)}",
            "00042/-0007/42",
        ),
        ("{n | invert(100)}/{n | bits(4)}/{n | text}", "58/1010/42"),
        (
            "{이름 | first(2)}/{이름 | last(2)}/{이름 | reverse}/{abc | first(9)}",
            "한글/글말/말글한/abc",
        ),
        ("{status | lower}/{status | upper}", "open/OPEN"),
        ("{empty | default('none')}/{a | default('none')}", "none/a"),
    ]);
}

#[test]
fn escapes_quotes_and_shorthand_render_expected_keys() {
    assert_rendered_keys(&[
        ("ORDER#{user}", "ORDER#user-1"),
        ("{{{a}}}", "{a}"),
        ("{`first name`}", "Ada"),
        ("status#user", "Open#user-1"),
        ("status/이름", "Open/한글말"),
        ("{'status'}", "status"),
        ("STATUS", "STATUS"),
        ("status#other", "status#other"),
    ]);
}

#[test]
fn only_single_number_placeholder_sorts_numerically() {
    let table = parse_table(ROW);
    for (template, is_numeric) in [
        ("{n}", true),
        ("{at | epoch_s}", true),
        ("{n | text}", false),
        ("N#{n}", false),
    ] {
        let order = KeyTemplate::from_source(template, &table, &[])
            .unwrap()
            .compare_keys("9", "10");
        assert_eq!(order.is_lt(), is_numeric, "{template}");
    }
}

#[test]
fn error_span_covers_invalid_token() {
    let cases = [
        ("", "", "cannot be empty"),
        ("X#{user", "{user", "`{user` is never closed"),
        ("{user}}", "}", "has no matching `{`"),
        ("{}", "}", "Expected an attribute name, but found `}`"),
        ("{user | }", "}", "Expected a function name"),
        ("{first name}", "n", "needs backticks"),
        ("{at | date('%Y}", "'%Y}", "starts `'%Y}` is never closed"),
        ("{stauts}", "stauts", "Did you mean `status`?"),
        ("{at | dya}", "dya", "Did you mean `day`?"),
        ("{user | shard(shard)}", "shard", "Did you mean `shards`?"),
        ("{user | shard(0)}", "0", "from 1 to 100,000, not `0`"),
        ("{n | mod(0)}", "0", "`mod` must be an integer from 1"),
        ("{n | pad}", "pad", "`pad(10)`"),
        ("{user | day}", "day", "needs a time"),
        ("{user | mod(3)}", "mod(3)", "needs a number"),
        ("{user | random(3)}", "random(3)", "takes no attribute"),
        ("{md5()}", "{md5()}", "needs an attribute"),
        ("{at | day('Asia/Soul')}", "'Asia/Soul'", "not a time zone"),
        (
            "{at | date('yyyy')}",
            "'yyyy'",
            "`yyyy` is not a date pattern",
        ),
        (
            "{random(user, 'user-1' = 4)}",
            "{random(user, 'user-1' = 4)}",
            "must be in this key",
        ),
    ];
    for (template, expected_span, expected_message) in cases {
        let (actual_span, message) = render_template(template).expect_err(template);
        assert!(
            actual_span == expected_span && message.contains(expected_message),
            "{template}: `{actual_span}`: {message}"
        );
    }
}

#[test]
fn every_function_example_renders() {
    for function in FUNCTIONS {
        let templates =
            ["{", "{at | ", "{n | "].map(|start| format!("{start}{}}}", function.example));
        assert!(
            templates
                .iter()
                .any(|template| render_template(template).is_ok_and(|key| !key.is_empty())),
            "{templates:?}"
        );
    }
}

#[test]
fn constant_similar_to_field_name_gets_suggestion() {
    let fields = ["status", "user"];
    assert_eq!(
        syntax::suggest_template("stauts#user", &fields).as_deref(),
        Some("{status}#{user}")
    );
    for (text, expected) in [
        ("status | lower", "{status | lower}"),
        ("status, user", "{status}#{user}"),
        ("status + user | shard(4)", "{status}#{user | shard(4)}"),
        ("status|user", "{status}#{user}"),
        ("DAY#user | date('%Y/%m')", "DAY#{user | date('%Y/%m')}"),
    ] {
        assert_eq!(
            syntax::suggest_template(text, &fields).as_deref(),
            Some(expected)
        );
    }
    for constant in ["ORDER", "user profile", "USER-STATUS"] {
        assert_eq!(syntax::suggest_template(constant, &fields), None);
    }
}

#[test]
fn completions_depend_on_caret_context() {
    let fields = [
        ("created".to_owned(), ColumnType::Time),
        ("customer".to_owned(), ColumnType::Text),
    ];
    let list_insert_texts = |text: &str| -> Vec<String> {
        let completions = list_completions(text, text.len(), &fields, &["shards".to_owned()]);
        completions
            .options
            .into_iter()
            .map(|option| option.insert_text)
            .collect()
    };
    assert_eq!(list_insert_texts("X#{cus"), ["customer}"]);
    assert_eq!(list_insert_texts("{created | hou"), ["hour}"]);
    assert_eq!(list_insert_texts("{customer | hou"), [""; 0]);
    assert_eq!(list_insert_texts("{customer | shard("), ["shards"]);
}

#[test]
fn set_shard_count_rewrites_template() {
    let cases = [
        ("status", 8, None, false, "{status}#{random(8)}"),
        (
            "{status}#{random(8)}",
            20,
            None,
            false,
            "{status}#{random(20)}",
        ),
        ("{status}#{random(8)}", 1, None, false, "{status}"),
        ("{status}", 4, Some("id"), false, "{status}#{id | shard(4)}"),
        (
            "{status}/{id}",
            4,
            Some("id"),
            true,
            "{id | shard(4)}/{status}/{id}",
        ),
        (
            "{status}#{random(status, 'A' = 3)}",
            9,
            None,
            false,
            "{status}#{random(status, 'A' = 9)}",
        ),
    ];
    for (template, count, source, as_prefix, expected) in cases {
        assert_eq!(
            sharding::set_shard_count(template, count, &["status", "id"], source, as_prefix),
            expected
        );
    }
}

#[test]
fn the_manual_lists_every_function_with_correct_result() {
    let manual = crate::run::read_repository_file("docs/templates.md").replace("\\|", "|");
    let examples = manual.split_once("## Functions").unwrap().1;
    let rows = examples
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split_once("` | `"));
    assert_rendered_keys(
        &rows
            .map(|(template, rest)| (template, rest.split('`').next().unwrap()))
            .collect::<Vec<_>>(),
    );
    for function in FUNCTIONS {
        assert!(
            ["| ", "{"]
                .iter()
                .any(|before| examples.contains(&format!("{before}{}", function.name))),
            "{}",
            function.name
        );
    }
}
