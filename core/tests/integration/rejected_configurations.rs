//! Configurations that AWS rejects. Each must parse, and produce either a diagnostic at its
//! property or a `broken` verdict.

use crate::run::{
    apply_overrides, evaluate_first_design, find_diagnostic, format_english, parse_scenario,
};
use keyheat_engine::assess::Verdict;

const ENTITY: &str = "[entity.file]\ncount = 5000\nrows = 200\nsize = '300KB'\nfields.id = { kind = 'uuid4' }\n\
    fields.owner = { kind = 'id', count = 1000 }\nfields.at = { kind = 'time', span = '1y' }\n";

fn get_error_path(access_pattern: &str, design: &str) -> Option<String> {
    let text = format!("{ENTITY}[[traffic]]\nrate = 1\n{access_pattern}\n[[design]]\n{design}");
    parse_scenario(&text);
    find_diagnostic(&text).map(|diagnostic| diagnostic.path.to_string())
}

#[test]
fn lifecycle_rule_accepts_only_supported_transitions() {
    let cases = [
        ("standard", "0d", "standard-ia", None),
        ("standard", "1d", "one-zone-ia", None),
        ("standard-ia", "30d", "intelligent-tiering", None),
        ("glacier-flexible", "90d", "deep-archive", None),
        (
            "standard",
            "36h",
            "standard-ia",
            Some("design.0.transition.after"),
        ),
        (
            "express",
            "30d",
            "standard-ia",
            Some("design.0.transition.class"),
        ),
        (
            "standard",
            "30d",
            "express",
            Some("design.0.transition.class"),
        ),
        (
            "standard-ia",
            "30d",
            "standard",
            Some("design.0.transition.class"),
        ),
        (
            "standard-ia",
            "30d",
            "standard-ia",
            Some("design.0.transition.class"),
        ),
        (
            "intelligent-tiering",
            "30d",
            "standard-ia",
            Some("design.0.transition.class"),
        ),
        (
            "one-zone-ia",
            "30d",
            "glacier-instant",
            Some("design.0.transition.class"),
        ),
        (
            "deep-archive",
            "200d",
            "glacier-flexible",
            Some("design.0.transition.class"),
        ),
    ];
    for (class, after, target, expected) in cases {
        let design = format!(
            "key = '{{id}}'\nclass = '{class}'\ntransition = {{ after = '{after}', class = '{target}' }}"
        );
        assert_eq!(
            get_error_path("op = 'insert'", &design).as_deref(),
            expected,
            "{design}"
        );
    }
}

#[test]
fn archived_objects_can_be_listed_but_not_read() {
    let rule = "transition = { after = '90d', class = 'glacier-flexible' }";
    let cases = [
        (
            "op = 'read'\nby = ['id']",
            "class = 'deep-archive'",
            Some("design.0.class"),
        ),
        (
            "op = 'athena'",
            "class = 'glacier-flexible'",
            Some("design.0.class"),
        ),
        (
            "op = 'read'\nby = ['id']",
            "entity_class.file = 'deep-archive'",
            Some("design.0.entity_class.file"),
        ),
        (
            "op = 'read'\nby = ['id']",
            rule,
            Some("design.0.transition.class"),
        ),
        (
            "op = 'read'\nby = ['id']\nage = '91d'",
            rule,
            Some("design.0.transition.class"),
        ),
        ("op = 'read'\nby = ['id']\nage = '90d'", rule, None),
        ("op = 'read'", "class = 'deep-archive'", None),
        (
            "op = 'insert'",
            "entity_class.file = 'express'",
            Some("design.0.entity_class.file"),
        ),
        (
            "op = 'insert'",
            "entity_class.flie = 'standard-ia'",
            Some("design.0.entity_class.flie"),
        ),
    ];
    for (access_pattern, design, expected) in cases {
        let path = get_error_path(access_pattern, &format!("key = '{{id}}'\n{design}"));
        assert_eq!(path.as_deref(), expected, "{access_pattern} {design}");
    }
}

#[test]
fn object_size_limit_is_50_000_gb() {
    let text = format!("{ENTITY}[[design]]\nkey = 'all/'\nfiles = {{ every = '1d' }}");
    let get_path = |size: &str| {
        find_diagnostic(&apply_overrides(&text, &[size]))
            .map(|diagnostic| diagnostic.path.to_string())
    };
    assert_eq!(get_path("entity.file.size=1TB"), None);
    assert_eq!(
        get_path("entity.file.size=50000GB").as_deref(),
        Some("design.0.files.every")
    );
    assert_eq!(
        get_path("entity.file.size=50001GB").as_deref(),
        Some("entity.file.size")
    );
}

#[test]
fn indexes_project_at_most_100_attributes_in_total() {
    let fields: String = (0..20)
        .map(|number| format!("fields.a{number} = {{ kind = 'number', max = 9 }}\n"))
        .collect();
    let names: Vec<String> = (0..20).map(|number| format!("a{number}")).collect();
    let format_index = |number: usize| {
        format!("[[design.index]]\nname = 'gsi{number}'\npk = '{{owner}}'\nproject = {names:?}\n")
    };
    for (index_count, expected) in [(5, None), (7, Some("design.0.index.5.project"))] {
        let indexes: String = (0..index_count).map(format_index).collect();
        let text = format!("{ENTITY}{fields}[[design]]\npk = '{{id}}'\n{indexes}");
        assert_eq!(
            find_diagnostic(&text)
                .map(|diagnostic| diagnostic.path.to_string())
                .as_deref(),
            expected
        );
    }
}

#[test]
fn item_and_lsi_entries_share_400_kb_limit() {
    let cases = [
        ("300KB", &["all"][..], Verdict::Broken),
        ("300KB", &["keys"], Verdict::Ok),
        ("150KB", &["all"], Verdict::Ok),
        ("150KB", &["all", "all"], Verdict::Broken),
    ];
    for (size, projections, expected) in cases {
        let format_index = |(number, project): (usize, &&str)| {
            format!(
                "[[design.index]]\nname = 'lsi{number}'\nlocal = true\nsk = '{{at}}'\nproject = '{project}'\n"
            )
        };
        let indexes: String = projections.iter().enumerate().map(format_index).collect();
        let text = format!(
            "{}[[design]]\npk = '{{owner}}'\nsk = '{{id}}'\n{indexes}",
            ENTITY.replace("300KB", size)
        );
        assert_eq!(
            evaluate_first_design(&text).report.verdict,
            expected,
            "{size} {projections:?}"
        );
    }
}

#[test]
fn provisioned_capacity_over_account_quota_adds_remark() {
    let get_remark = |read: u32, write: u32| {
        let text = format!(
            "{ENTITY}[[design]]\npk = '{{id}}'\ncapacity = {{ mode = 'provisioned', read = {read}, write = {write} }}\n\
             index = [{{ name = 'by-owner', pk = '{{owner}}' }}, {{ name = 'by-time', pk = '{{at}}' }}]"
        );
        evaluate_first_design(&text)
            .report
            .remarks
            .iter()
            .find(|remark| remark.id.as_str() == "remark-account-quota")
            .map(format_english)
    };
    assert!(get_remark(1, 27_000).unwrap().contains("81,000 WCU"));
    assert!(get_remark(40_000, 1).unwrap().contains("120,000 RCU"));
    assert_eq!(get_remark(26_000, 26_000), None);
}
