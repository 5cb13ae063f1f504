//! Values and characters that resemble others.

use super::*;
use keyheat_engine::data::ColumnType;
use keyheat_engine::data::infer::convert_column;
use keyheat_scenario::ScenarioDocument;

#[test]
fn a_separator_before_three_digits_is_ambiguous_only_with_semicolons() {
    for (value, with_comma, with_period) in [("1.200", "1200", "1.200"), ("1,200", "1.200", "1200")]
    {
        let table = import_rows(&[create_file(
            "a.csv",
            format!("id;amount\na;{value}\nb;850\n"),
        )]);
        let column = &table.columns[1];
        assert_eq!(column.kind, ColumnType::Text);
        let notice = format_english(&table.notices[0].1);
        assert!(
            notice.contains(&format!("`{value}` may mark thousands")),
            "{notice}"
        );
        for (format, expected) in [
            ("1.234,5", with_comma),
            ("number", with_comma),
            ("1,234.5", with_period),
        ] {
            assert_eq!(
                convert_column(column, format).unwrap().get_text(0),
                Some(expected)
            );
        }
    }
    for text in [
        "id,amount\na,1.200\nb,850\n",
        "id;amount\na;1.200\nb;0.125\n",
        "id;amount;rate\na;1.200;3.5\nb;850;1\n",
    ] {
        let table = import_rows(&[create_file("a.csv", text)]);
        assert_eq!(table.columns[1].kind, ColumnType::Number, "{text}");
    }
}

#[test]
fn excel_date_serials_are_named() {
    let table = import_rows(&[create_file(
        "a.csv",
        "id,created,n\na,45321,7\nb,45322.5,8\n",
    )]);
    let describe_error =
        |index: usize| format_english(&convert_column(&table.columns[index], "time").unwrap_err());
    assert!(describe_error(1).contains("Excel date serial"));
    assert_eq!(describe_error(2), "`7` in `n` cannot be read as a time.");
}

#[test]
fn toml_errors_name_invisible_characters_and_curly_quotes() {
    let cases = [
        ("title\u{a0}= \"a\"", "no-break space"),
        ("title =\u{a0}\"a\"", "no-break space"),
        ("title = \"a\"\u{a0}\n", "no-break space"),
        ("format = 1\u{a0}\n", "no-break space"),
        ("\u{a0}\u{a0}title = \"a\"", "no-break space"),
        ("title = \u{201c}a\u{201d}", "curly quote"),
    ];
    for (text, cause) in cases {
        let error = format_english(&ScenarioDocument::from_toml(text).err().unwrap().message);
        assert!(error.contains(cause), "{text}: {error}");
    }
}
