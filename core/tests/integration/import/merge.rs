//! The user's edits, carried from one import to a second one with more files.

use crate::run::{apply_overrides, find_diagnostic, format_english, parse_scenario};
use keyheat_import::{ImportOutcome, InputFile, MergeResult, merge_edits};
use keyheat_scenario::{DocumentEdit, Literal, ScenarioDocument, ScenarioPath};
use keyheat_workbench::Workbench;

const DEFINITION: &str = r#"{"TableName": "pets", "BillingMode": "PAY_PER_REQUEST", "KeySchema": [
    {"AttributeName": "PK", "KeyType": "HASH"}, {"AttributeName": "SK", "KeyType": "RANGE"}]}"#;

/// A scan of 300 items. With `has_two_entities`, 200 are orders and 100 are addresses.
fn build_scan(has_two_entities: bool) -> String {
    let build_item = |index: usize| {
        let (partition_key, sort_key) = match has_two_entities {
            true => (
                format!("C#{}", index % 50),
                format!("{}#{index}", ["ADDR", "ORDER", "ORDER"][index % 3]),
            ),
            false => (format!("c{}", index % 50), format!("o{index}")),
        };
        format!(r#"{{"PK": {{"S": "{partition_key}"}}, "SK": {{"S": "{sort_key}"}}}}"#)
    };
    format!(
        r#"{{"Items": [{}]}}"#,
        (0..300).map(build_item).collect::<Vec<_>>().join(",")
    )
}

fn import_files(files: &[(&str, &str)]) -> (String, Workbench) {
    let inputs: Vec<InputFile> = files
        .iter()
        .map(|(name, text)| InputFile::from_bytes(name, text.as_bytes()))
        .collect();
    let outcome = keyheat_import::import_files(&inputs, &[])
        .unwrap_or_else(|cause| panic!("{}", format_english(&cause)));
    let ImportOutcome::Done(imported) = outcome else {
        panic!("the import asked a question")
    };
    let mut workbench = Workbench::default();
    workbench.add_files(imported.tables);
    (imported.document.to_toml(), workbench)
}

/// Imports `first`, applies `edit`, and merges the result with an import of both files.
fn merge_imports(
    first: (&str, &str),
    second: (&str, &str),
    edit: impl Fn(&str) -> String,
) -> (ScenarioDocument, Vec<String>) {
    let (baseline, _) = import_files(&[first]);
    let (imported, mut workbench) = import_files(&[first, second]);
    let MergeResult {
        text,
        rejected_edits,
    } = merge_edits(&mut workbench, &baseline, &edit(&baseline), &imported).unwrap();
    let merged = parse_scenario(&text);
    for design in &merged.designs {
        assert!(
            workbench
                .evaluate_design(&merged.inputs, design, None)
                .is_ok(),
            "{text}"
        );
    }
    (ScenarioDocument::from_toml(&text).unwrap(), rejected_edits)
}

fn add_items(
    has_two_entities: bool,
    edit: impl Fn(&str) -> String,
) -> (ScenarioDocument, Vec<String>) {
    merge_imports(
        ("table.json", DEFINITION),
        ("scan.json", &build_scan(has_two_entities)),
        edit,
    )
}

fn get_text(document: &ScenarioDocument, path: &str) -> String {
    document
        .get(&ScenarioPath::from_dotted(path))
        .map(|value| value.to_plain_text())
        .unwrap_or_default()
}

#[test]
fn merge_preserves_edits_when_items_are_added() {
    let edits = [
        "title=mine",
        "traffic.0.rate=75",
        "entity.item.count=5000",
        "design.0.pk={PK}#{SK | shard(4)}",
    ];
    let (merged, rejected_edits) = add_items(false, |text| apply_overrides(text, &edits));
    assert_eq!(rejected_edits, [""; 0]);
    for edit in edits {
        let (path, expected) = edit.split_once('=').unwrap();
        assert_eq!(get_text(&merged, path), expected);
    }
    assert_eq!(get_text(&merged, "entity.item.file"), "scan.json");
    assert_eq!(
        merged.get_guess_reason(&ScenarioPath::from_dotted("traffic.0.rate")),
        None
    );
}

#[test]
fn merge_preserves_guess_marker_unless_confirmed() {
    let rate = ScenarioPath::from_dotted("traffic.0.rate");
    assert!(
        add_items(false, |text| apply_overrides(text, &["title=mine"]))
            .0
            .get_guess_reason(&rate)
            .is_some()
    );
    assert!(
        add_items(false, |text| apply_overrides(
            text,
            &["traffic.0.rate=2000"]
        ))
        .0
        .get_guess_reason(&rate)
        .is_none()
    );
}

#[test]
fn merge_divides_rate_and_count_among_split_entities() {
    let edits = [
        "traffic.0.rate=300",
        "entity.item.count=9000",
        "traffic.1.rate=40",
    ];
    let (merged, rejected_edits) = add_items(true, |text| apply_overrides(text, &edits));
    assert_eq!(rejected_edits, [""; 0]);
    let inputs = merged.to_scenario().unwrap().inputs;
    assert_eq!(
        inputs
            .entities
            .iter()
            .map(|entity| entity.count)
            .collect::<Vec<_>>(),
        [Some(6000), Some(3000)]
    );
    let rates: Vec<f64> = inputs
        .access_patterns
        .iter()
        .map(|access_pattern| access_pattern.rate.get_rate_at(0.0).round())
        .collect();
    assert_eq!(rates, [200.0, 100.0, 40.0]);
    assert_eq!(inputs.access_patterns[2].by, ["c_id", "order_id"]);
}

#[test]
fn merge_rejects_only_incompatible_edits() {
    let edit = |text: &str| {
        let edits = [
            "entity.item.fields.tenant={ kind = 'uuid4' }",
            "design.0.pk={tenant}",
            "duration=2h",
        ];
        let edited = format!("# ask the billing team\n{}", apply_overrides(text, &edits));
        assert_eq!(find_diagnostic(&edited), None);
        edited
    };
    let (merged, rejected_edits) = add_items(false, edit);
    assert_eq!(
        rejected_edits,
        [
            "entity.item.fields",
            "design.0.pk",
            "# ask the billing team"
        ]
    );
    assert_eq!(get_text(&merged, "duration"), "2h");
    assert_eq!(get_text(&merged, "design.0.pk"), "{PK}");
}

#[test]
fn merge_preserves_renames_additions_and_removals() {
    let edit = |text: &str| {
        let mut document = ScenarioDocument::from_toml(&apply_overrides(
            text,
            &["traffic.0.name=put", "traffic.1.rate=7"],
        ))
        .unwrap();
        let mut edits = document.build_entity_rename_edits("item", "pet");
        edits.push(DocumentEdit::Push(
            ScenarioPath::from_dotted("design.0.index"),
            Literal::from_input("{ name = 'inverse', pk = '{SK}' }"),
        ));
        edits.push(DocumentEdit::Remove(ScenarioPath::from_dotted(
            "design.0.sk",
        )));
        edits.iter().for_each(|edit| document.apply_edit(edit));
        document.to_toml()
    };
    let (merged, rejected_edits) = add_items(false, edit);
    assert_eq!(rejected_edits, [""; 0]);
    let paths = [
        "entity.pet.file",
        "traffic.0.name",
        "traffic.1.rate",
        "design.0.index.0.name",
        "design.0.sk",
    ];
    assert_eq!(
        paths.map(|path| get_text(&merged, path)),
        ["scan.json", "put", "7", "inverse", ""]
    );
}

#[test]
fn merge_adds_conflicting_key_as_second_design() {
    let rows: String = (0..300)
        .map(|index| format!("{index},t{},{}\n", index % 7, index % 2))
        .collect();
    let csv = format!("id,tenant,flag\n{rows}");
    let definition = r#"{"TableName": "pets", "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}]}"#;
    let edit = |text: &str| apply_overrides(text, &["design.0.pk={flag}"]);
    let (merged, rejected_edits) =
        merge_imports(("pets.csv", &csv), ("table.json", definition), edit);
    assert_eq!(rejected_edits, [""; 0]);
    assert_eq!(
        ["design.0.pk", "design.1.pk"].map(|path| get_text(&merged, path)),
        ["{id}", "{flag}"]
    );
}

#[test]
fn private_words_of_both_the_user_and_the_new_files_are_kept() {
    let (merged, _) = add_items(true, |text| {
        apply_overrides(text, &["provenance.private_words=['acme']"])
    });
    let words = merged
        .to_scenario()
        .unwrap()
        .provenance
        .unwrap()
        .private_words;
    for expected in ["acme", "order", "addr"] {
        assert!(
            words.iter().any(|word| word.eq_ignore_ascii_case(expected)),
            "{expected} is not in {words:?}"
        );
    }
}

#[test]
fn an_edited_read_that_the_new_import_lacks_keeps_its_guessed_rate_marked() {
    let (merged, _) = add_items(false, |text| {
        apply_overrides(text, &["traffic.1.consistent=true"])
    });
    assert_eq!(get_text(&merged, "traffic.1.consistent"), "true");
    assert!(
        merged
            .get_guess_reason(&ScenarioPath::from_dotted("traffic.1.rate"))
            .is_some()
    );
}
