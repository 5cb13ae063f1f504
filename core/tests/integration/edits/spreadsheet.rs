//! Tests of access patterns that are pasted from a spreadsheet.

use super::{APPLICATION, assert_values, edit_scenario};
use crate::run::format_english;
use keyheat_scenario::ScenarioDocument;
use keyheat_workbench::editing::CompoundEdit;

#[test]
fn sheet_is_read_with_any_separator_header_order_and_language() {
    for text in [
        "name,op,entity,by,order,cache,rate\nlatest,read,issue,\"org_id, status\",-created,0.9,1500",
        "\u{feff}Tracker\r\n\r\nRPS\tAccess Pattern\tEntity\tOperation\tNotes\tKeys\tSort by\tCache\r\n\t\t\r\n1,500\t latest \tIssue\tQuery\t\tOrgId; STATUS\tcreated DESC\t90%\r\n",
        "작업;이름;분당 요청 수;엔터티;조회 키;정렬;캐시\n조회;latest;90000;issue;org_id, status;created 내림차순;0,9",
        "| Name | Op | Entity | By | Order | Cache | Rate |\n|--|--|--|--|--|--|--|\n| latest | GET | issue | org_id, status | -created | 90% | 1500/s |",
    ] {
        let edit = edit_scenario(APPLICATION, |edit| {
            let sheet = edit.parse_sheet(text).unwrap();
            edit.add_sheet(&sheet).unwrap();
        });
        let expected = "{ name = 'latest', op = 'read', entity = 'issue', by = ['org_id', 'status'], order = '-created', cache = 0.9, rate = 1500 }";
        assert_values(&edit, &[("traffic.3", expected), ("traffic.4", "")]);
    }
}

#[test]
fn row_replaces_the_access_pattern_of_its_name() {
    let edit = edit_scenario(APPLICATION, |edit| {
        let sheet = edit
            .parse_sheet("name,op,entity,rate\nopen issues,put,issue,2")
            .unwrap();
        edit.add_sheet(&sheet).unwrap();
    });
    let expected = "{ name = 'open issues', op = 'insert', entity = 'issue', rate = 2 }";
    assert_values(
        &edit,
        &[
            ("traffic.1", expected),
            ("traffic.3", ""),
            ("design.0.cache", ""),
        ],
    );
}

#[test]
fn error_names_the_row_and_the_cause_and_adds_nothing() {
    const HEADER: &str = "Title\nname,op,entity,by,rate\n\n";
    for (text, expected_parts) in [
        (
            format!("{HEADER}a,read,isue,,1"),
            ["Row 4", "Did you mean `issue`"],
        ),
        (
            format!("{HEADER}a,read,issue,colour,1"),
            ["Row 4", "`colour`"],
        ),
        (format!("{HEADER}a,fetch,issue,,1"), ["Row 4", "`fetch`"]),
        (format!("{HEADER}a,read,issue,,often"), ["Row 4", "`often`"]),
        (format!("{HEADER}a,read,issue,,"), ["Row 4", "rate"]),
        (format!("{HEADER}a,put,issue,status,1"), ["Row 4", "`by`"]),
        (format!("{HEADER}a,read,issue,,1,500"), ["Row 4", "`500`"]),
        (
            format!("{HEADER}a,put,issue,,1\na,put,org,,1"),
            ["Row 5", "`a`"],
        ),
        (format!("{HEADER}\"a,put,issue,,1"), ["Row 4", "quote"]),
        (
            "op;entity;rate\nput;org;1.500".to_owned(),
            ["Row 2", "`1.500`"],
        ),
        ("name,op\na,put".to_owned(), ["row 1", "`rate`"]),
        ("a,b\n1,2".to_owned(), ["No header", "entity"]),
    ] {
        let mut edit = CompoundEdit::new(ScenarioDocument::from_toml(APPLICATION).unwrap());
        let outcome = edit
            .parse_sheet(&text)
            .and_then(|sheet| edit.add_sheet(&sheet));
        let message = format_english(&outcome.unwrap_err());
        assert!(
            expected_parts.iter().all(|part| message.contains(part)),
            "{text}: {message}"
        );
        assert!(edit.edits.is_empty());
    }
}
