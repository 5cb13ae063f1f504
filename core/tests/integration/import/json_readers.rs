//! The JSON tokenizer and the Ion converter against `serde_json`, and the readers on several blocks.

use super::*;
use crate::property_runner::check_property;
use keyheat_columns::json::{JsonDocument, JsonType, JsonValue, RowScanner};
use keyheat_engine::data::numbers::to_canonical;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

fn generate_text() -> impl Strategy<Value = String> {
    let fragments = [
        "a", "12345678", " ", "한", "😀", "\"", "'", "\\", "\n", "\u{1}", "}", ",",
    ];
    vec(select(fragments.to_vec()), 0..5).prop_map(|fragments| fragments.concat())
}

fn generate_object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    btree_map(generate_text(), values, 0..4)
        .prop_map(|members| Value::Object(members.into_iter().collect()))
}

fn generate_scalar() -> impl Strategy<Value = Value> {
    prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        select(vec![0.5, -12.25, 1e21, 2.5e-7]).prop_map(Value::from),
        generate_text().prop_map(Value::from),
    ]
}

fn generate_value() -> impl Strategy<Value = Value> {
    generate_scalar().prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            generate_object(inner)
        ]
    })
}

/// Formats `value` compactly, indented, or with only ASCII characters, as Python does.
fn format_json(value: &Value, style: u8) -> String {
    let escape_unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte) => char::from(byte).to_string(),
        Err(_) => format!("\\u{unit:04x}"),
    };
    match style {
        0 => value.to_string(),
        1 => format!("{value:#}"),
        _ => value.to_string().encode_utf16().map(escape_unit).collect(),
    }
}

fn convert_to_serde(value: JsonValue) -> Value {
    let children = value.iter_children();
    assert!(
        !value.is_container()
            || serde_json::from_str::<&serde_json::value::RawValue>(value.get_source()).is_ok()
    );
    match value.get_type() {
        JsonType::Object => Value::Object(
            children
                .map(|member| (member.decode_name().into_owned(), convert_to_serde(member)))
                .collect(),
        ),
        JsonType::Array => children.map(convert_to_serde).collect(),
        JsonType::String => value.decode_text().into(),
        _ => serde_json::from_str(value.get_source()).unwrap(),
    }
}

#[test]
fn fuzz_tokenizer_accepts_the_same_text_as_serde_json() {
    let insertions = [
        "", ",", ":", "\"", "\\", "0", ".", "e", "-", "]", "}", "[", "\n", "t", "\0",
    ];
    let edit = (any::<Index>(), 0..2_usize, select(insertions.to_vec()));
    check_property(
        3000,
        (generate_value(), 0..3_u8, edit),
        |(value, style, (index, removed_bytes, inserted))| {
            let mut text = format_json(&value, style);
            assert_eq!(
                convert_to_serde(JsonDocument::parse_text(&text).unwrap().get_root()),
                value
            );
            let start = text.floor_char_boundary(index.index(text.len()));
            text.replace_range(
                start..text.ceil_char_boundary(start + removed_bytes),
                inserted,
            );
            let document = JsonDocument::parse_text(&text);
            let is_valid = serde_json::from_str::<&serde_json::value::RawValue>(&text).is_ok();
            assert_eq!(document.is_ok(), is_valid, "{text}");
            if let (Ok(document), Ok(expected)) = (document, serde_json::from_str::<Value>(&text)) {
                assert_eq!(convert_to_serde(document.get_root()), expected);
            }
        },
    );
}

#[test]
fn fuzz_rows_are_independent_of_the_block_boundary() {
    let strategy = (
        vec(generate_value(), 0..4),
        0..3_u8,
        any::<bool>(),
        any::<Index>(),
    );
    check_property(1500, strategy, |(rows, style, has_lists, boundary)| {
        let text = match has_lists {
            true => format_json(
                &json!({"Count": 123, "page": {"Items": rows}, "z": null}),
                style,
            ),
            false => rows
                .iter()
                .map(|row| format_json(row, style) + "\n")
                .collect(),
        };
        let mut scanner = RowScanner::new(has_lists);
        let mut actual = Vec::new();
        let mut start = 0;
        let boundary = text.floor_char_boundary(boundary.index(text.len() + 1));
        for (end, is_last) in [(boundary, false), (text.len(), true)] {
            let (block_rows, length) = scanner.scan_block(&text[start..end], is_last).unwrap();
            for (name, values) in block_rows.iter_lists(&text[start..end]) {
                assert!(
                    values.clone().count() == 0 || name == if has_lists { "Items" } else { "" }
                );
                actual.extend(values.map(convert_to_serde));
            }
            start += length;
        }
        assert_eq!(actual, rows);
    });
}

/// Replaces the scalars of `value` with `scalars`, until that is exhausted.
fn replace_scalars(value: &mut Value, scalars: &mut dyn Iterator<Item = &Value>) {
    match value {
        Value::Array(elements) => elements
            .iter_mut()
            .for_each(|element| replace_scalars(element, scalars)),
        Value::Object(members) => members
            .values_mut()
            .for_each(|member| replace_scalars(member, scalars)),
        _ => *value = scalars.next().unwrap_or(value).clone(),
    }
}

#[test]
fn fuzz_rows_of_one_shape_equal_rows_read_separately() {
    let replacements = vec(vec(generate_scalar(), 0..3), 1..6);
    let strategy = (generate_object(generate_value()), replacements, 0..3_u8);
    check_property(400, strategy, |(object, replacements, style)| {
        let mut row = json!({"a": "x", "b": object});
        let mut create_row = |scalars: &Vec<Value>| {
            replace_scalars(&mut row, &mut scalars.iter());
            format_json(&row, style)
        };
        let rows: Vec<String> = replacements.iter().map(&mut create_row).collect();
        let text = rows.join("\n");
        let (scanned, _) = RowScanner::new(false).scan_block(&text, true).unwrap();
        for (value, row) in scanned
            .iter_lists(&text)
            .flat_map(|(_, values)| values)
            .zip(&rows)
        {
            assert_eq!(value.get_source(), row);
            assert_eq!(
                convert_to_serde(value),
                serde_json::from_str::<Value>(row).unwrap()
            );
        }
        // `from_reader` builds a layout for every row.
        let text = format!("{{\"id\": 1}}\n{text}");
        let expected = ColumnTable::from_reader(&mut text.as_bytes()).unwrap();
        let table = import_rows(&[create_file("a.jsonl", text)]);
        assert_eq!(table.sizes, expected.sizes);
        assert!(table.iter_names().eq(expected.iter_names()));
        for name in expected.iter_names() {
            assert_eq!(get_values(&table, name), get_values(&expected, name));
        }
    });
}

/// Returns `value` as Ion text and as DynamoDB JSON.
fn format_ion(value: &Value) -> (String, Value) {
    match value {
        Value::Null => ("null".to_owned(), json!({"NULL": true})),
        Value::Bool(flag) => (flag.to_string(), json!({"BOOL": flag})),
        Value::Number(number) => {
            let text = number.to_string();
            (text.replace('e', "d"), json!({"N": to_canonical(&text)}))
        }
        Value::String(text) => (value.to_string(), json!({"S": text})),
        Value::Array(elements) => {
            let (texts, elements): (Vec<_>, Vec<_>) = elements.iter().map(format_ion).unzip();
            (format!("[{}]", texts.join(", ")), json!({"L": elements}))
        }
        Value::Object(members) => {
            let mut text = String::new();
            let mut attributes = serde_json::Map::new();
            for (name, member) in members {
                let (member_text, attribute) = format_ion(member);
                let symbol = name
                    .replace('\\', "\\\\")
                    .replace('\'', "\\'")
                    .replace('\n', "\\n")
                    .replace('\u{1}', "\\x01");
                text += &format!("'{symbol}': {member_text},");
                attributes.insert(name.clone(), attribute);
            }
            (format!("{{{text}}}"), json!({"M": attributes}))
        }
    }
}

#[test]
fn fuzz_ion_equals_the_equivalent_dynamodb_json() {
    check_property(200, generate_value(), |value| {
        let (text, attributes) = format_ion(&json!({"id": "a", "value": value}));
        let table = import_rows(&[create_file("a.ion", format!("$ion_1_0 {{Item:{text}}}"))]);
        let json = json!({"Item": attributes["M"]}).to_string();
        let expected = import_rows(&[create_file("a.json", json)]);
        assert_eq!(table.sizes, expected.sizes);
        assert!(table.iter_names().eq(expected.iter_names()));
        for name in expected.iter_names() {
            assert_eq!(get_values(&table, name), get_values(&expected, name));
        }
    });
}

const ROW_COUNT: usize = 12_000;

/// Returns `ROW_COUNT` lines of `template`. The ids, `@`, are distinct except in the last row. There
/// are 6,007 users, `%`, and `#` is the row's index.
fn format_rows(template: &str) -> String {
    let format_row = |row: usize| {
        let id = format!("i{}", row % (ROW_COUNT - 1) * 7919 % 100_003);
        let user = format!("u{}", row / 2 * 31 % 6007);
        template
            .replace('@', &id)
            .replace('%', &user)
            .replace('#', &row.to_string())
            + "\n"
    };
    (0..ROW_COUNT).map(format_row).collect()
}

fn create_large_files() -> [TestFile; 3] {
    [
        ("a.jsonl", r#"{"id": "@", "user": "%", "note": "사용자의 메모", "n": #}"#),
        ("a.json", r##"{"Item":{"id":{"S":"@"},"user":{"S":"%"},"note":{"S":"사용자의 메모"},"n":{"N":"#"}}}"##),
        ("a.ion", r#"$ion_1_0 {Item:{id:"@",user:"%",note:"사용자의 메모",n:#.}}"#),
    ]
    .map(|(name, template)| create_file(name, format_rows(template)))
}

#[test]
fn files_of_several_blocks_equal_their_csv() {
    let csv = format!("id,user,note,n\n{}", format_rows("@,%,사용자의 메모,#"));
    let expected = import_rows(&[create_file("a.csv", csv)]);
    assert_eq!(expected.columns[0].get_distinct_count(), ROW_COUNT - 1);
    for file in create_large_files() {
        let files = [file];
        let table = import_rows(&files);
        for (column, expected) in table.columns.iter().zip(&expected.columns) {
            assert!(column.codes == expected.codes, "{}", column.name);
            assert!(column.texts.iter_values().eq(expected.texts.iter_values()));
        }
        let projected = import_projected_rows(&files, "user");
        assert_eq!(projected.iter_names().collect::<Vec<_>>(), ["user"]);
        assert!(get_values(&projected, "user") == get_values(&expected, "user"));
        assert!(projected.compute_row_sizes(None) == expected.compute_row_sizes(None));
    }
}

#[test]
fn an_error_in_a_later_block_has_its_line() {
    for (name, mut content) in create_large_files() {
        content.extend(b"{\"id\" 1}\n");
        let error = expect_error(&[(name, content)]);
        assert!(error.contains("line 12,001"), "{error}");
    }
}

#[test]
fn syntax_errors_name_their_cause() {
    let cases = [
        (r#"{"n": NaN}"#, "column 7: `NaN` is not a number in JSON"),
        (r#"{"n": -Infinity}"#, "`Infinity` is not a number in JSON"),
        (r#"{"n": None}"#, "expected a value, found `None`"),
        ("{\"n\":\u{a0}1}", "found `U+00A0`"),
        (
            r#"{"n": 1,}"#,
            "expected a member name in double quotes, found `}`",
        ),
        (r#"{"n": 007}"#, "leading zero"),
        (r#"{"n": "C:\data"}"#, "escape sequence"),
    ];
    for (row, cause) in cases {
        for (first_rows, line) in [("", "line 1,"), ("{\"n\": 1}\n", "line 2,")] {
            let error = expect_error(&[create_file("rows.json", format!("{first_rows}{row}\n"))]);
            assert!(error.contains(line) && error.contains(cause), "{error}");
        }
    }
}
