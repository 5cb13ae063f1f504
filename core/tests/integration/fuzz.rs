//! Mutations of valid input must produce a result or a diagnostic, never a panic or a hang.
//! `KEYHEAT_FUZZ_SECONDS=600 cargo test fuzz` runs each target for 600 seconds.

use crate::property_runner::{check_property, sample_strategy};
use crate::random_scenario::{arbitrary_inputs, generate_scenario};
use crate::run::{format_english, parse_scenario, read_files, read_repository_file};
use crate::scenario_errors::list_leaf_values;
use base64::Engine;
use keyheat_advisor::DesignSearch;
use keyheat_engine::keys::{FUNCTIONS, list_completions, syntax};
use keyheat_engine::plan::Access;
use keyheat_engine::report::{InspectionQuery, PartitionMetric, inspect_assessment};
use keyheat_engine::units::{AccessPatternId, StoreId};
use keyheat_scenario::{
    Diagnostic, DocumentEdit, Literal, Scenario, ScenarioDocument, ScenarioPath, link,
};
use keyheat_workbench::Workbench;
use keyheat_workbench::sharing::ShareOptions;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::cell::RefCell;
use std::ops::Range;

const MUTATION_TOKENS: [&str; 28] = [
    "{",
    "}",
    "{{",
    "|",
    "(",
    ")",
    "'",
    "\"",
    "`",
    "=",
    ",",
    "#",
    "/",
    "%",
    "%Y",
    "\\",
    "\n",
    "[",
    "]",
    ".",
    "-",
    "0",
    "99999999999999999999",
    "한",
    "😀",
    "\u{1f}",
    "\0",
    " ",
];
const VALUES: [&str; 24] = [
    "0",
    "1",
    "2",
    "-1",
    "0.001",
    "0.999",
    "5",
    "1000",
    "100000",
    "1e7",
    "1e9",
    "1e15",
    "\"1ms\"",
    "\"1s\"",
    "\"10s\"",
    "\"1d\"",
    "\"31d\"",
    "\"100y\"",
    "\"1B\"",
    "\"400KB\"",
    "\"5TB\"",
    "\"\"",
    "[]",
    "true",
];

/// Returns a range of about `byte_count` bytes of `text`, on character boundaries.
fn resolve_range(text: &str, start: Index, byte_count: usize) -> Range<usize> {
    let start = text.floor_char_boundary(start.index(text.len() + 1));
    start..text.floor_char_boundary(start + byte_count)
}

/// The replacement of a short range of a text.
#[derive(Clone, Debug)]
struct Splice {
    start: Index,
    removed_bytes: usize,
    replacement: String,
}

impl Splice {
    fn apply_to(&self, mut text: String) -> String {
        let removed = resolve_range(&text, self.start, self.removed_bytes);
        text.replace_range(removed, &self.replacement);
        text
    }
}

/// A splice that inserts one of `MUTATION_TOKENS`, or a substring of an entry of `corpus`.
fn arbitrary_splice(corpus: Vec<String>) -> impl Strategy<Value = Splice> {
    let replacement = prop_oneof![
        select(&MUTATION_TOKENS).prop_map(str::to_owned),
        (select(corpus), any::<Index>(), 0..24_usize).prop_map(|(source, start, byte_count)| {
            source[resolve_range(&source, start, byte_count)].to_owned()
        }),
    ];
    (any::<Index>(), 0..4_usize, replacement).prop_map(|(start, removed_bytes, replacement)| {
        Splice {
            start,
            removed_bytes,
            replacement,
        }
    })
}

/// Runs every operation that the page performs on the scenario `text`.
fn exercise_scenario(workbench: &mut Workbench, text: &str) {
    let mut run = || -> Result<(), Diagnostic> {
        let document = ScenarioDocument::from_toml(text)?;
        let scenario = Scenario::from_toml(text)?;
        workbench
            .load_entities(&scenario.inputs)?
            .iter()
            .for_each(|loaded| _ = loaded.get_summary());
        for design in &scenario.designs {
            let result = workbench.evaluate_design(&scenario.inputs, design, None)?;
            let report = &result.report;
            let charts = result.build_chart_data();
            assert!(
                (0.0..=1.0).contains(&report.throttle_chance.0)
                    && report.monthly_cost.total.0.is_finite()
            );
            assert!(!format!("{report:?}").contains(": NaN"), "{report:?}");
            let key = charts.stores[0]
                .top_keys
                .first()
                .map(|entry| entry.key.clone())
                .unwrap_or_default();
            let questions = [
                InspectionQuery::Keys {
                    store: StoreId::new(0),
                    metric: PartitionMetric::Live(Access::Write),
                    slot: 0,
                    partitions: 0..1,
                },
                InspectionQuery::Keys {
                    store: StoreId::new(0),
                    metric: PartitionMetric::Stored,
                    slot: 0,
                    partitions: 0..1,
                },
                InspectionQuery::Items {
                    store: StoreId::new(0),
                    key,
                    slot: 0,
                },
                InspectionQuery::Prefix {
                    prefix: String::new(),
                    slot: 0,
                },
            ];
            let reads = (0..report.traffic.len())
                .map(AccessPatternId::new)
                .map(|plan_index| InspectionQuery::Results { plan_index });
            questions
                .into_iter()
                .chain(reads)
                .for_each(|question| _ = inspect_assessment(&result.assessment, &question));
        }
        // Advice takes about a hundred evaluations, so it runs for one case in 16.
        if text.len().is_multiple_of(16) {
            scenario.designs.iter().take(1).try_for_each(|design| {
                workbench
                    .create_fix_generator(&scenario.inputs, design)
                    .map(|fixer| _ = fixer.run_to_completion())
            })?;
            DesignSearch::new(
                workbench.get_evaluator(&scenario.inputs)?,
                scenario.designs.first(),
            )
            .run_to_completion();
        }
        let shared = keyheat_workbench::sharing::build_shared_scenario(
            workbench,
            &document,
            0,
            &ShareOptions::default(),
        )?
        .scenario;
        assert_eq!(
            Scenario::from_toml(shared.as_str()).err(),
            None,
            "{shared:?}"
        );
        Ok(())
    };
    if let Err(diagnostic) = run() {
        assert_ne!(format_english(&diagnostic.message), "");
        assert!(
            ScenarioDocument::locate_diagnostic(text, &diagnostic)
                .is_none_or(|location| text.get(location.span).is_some())
        );
    }
}

const FIELDS: [&str; 7] = ["id", "ulid", "serial", "user", "status", "score", "at"];

fn arbitrary_mutated_template() -> impl Strategy<Value = String> {
    let mut corpus: Vec<String> = FUNCTIONS
        .iter()
        .map(|function| format!(" | {}", function.example))
        .collect();
    corpus.extend(
        [
            " | date('%j %H:%M %Z', 'Asia/Seoul')",
            " | shard(user, 'big' = 9)",
            " | invert(5)",
        ]
        .map(str::to_owned),
    );
    let functions = vec(select(corpus.clone()), 0..3);
    let placeholder = (select(&FIELDS), functions, select(&["", "#", "/", "x"])).prop_map(
        |(field, functions, separator)| format!("{{{field}{}}}{separator}", functions.concat()),
    );
    let splices = vec(arbitrary_splice(corpus), 0..3);
    (vec(placeholder, 1..=3), splices).prop_map(|(placeholders, splices)| {
        splices
            .iter()
            .fold(placeholders.concat(), |text, splice| splice.apply_to(text))
    })
}

#[test]
fn mutated_templates_do_not_panic() {
    let workbench = RefCell::new(Workbench::default());
    let base = sample_strategy(arbitrary_inputs(), 0).replace("rows = 1000", "rows = 100")
        + "[[traffic]]\nop = 'insert'\nrate = 5000\n[[traffic]]\nop = 'read'\nby = ['user']\nwithin = '1h'\norder = 'at'\nrate = 1\n";
    let base = ScenarioDocument::from_toml(&base).unwrap();
    let cases = (arbitrary_mutated_template(), select(&["pk", "sk", "key"]));
    check_property(600, cases, |(template, key_name)| {
        let template = template.as_str();
        let parsed = syntax::parse_template(template, &FIELDS);
        let spans = parsed
            .tokens
            .into_iter()
            .map(|(span, _)| span)
            .chain(parsed.error.map(|error| error.span));
        let completion_spans = (0..=template.len())
            .map(|caret| list_completions(template, caret, &[], &[]).replace_span);
        assert!(
            spans
                .chain(completion_spans)
                .all(|span| template.get(span).is_some())
        );
        let mut document = base.clone();
        let text = |text: &str| Some(Literal::from(text));
        let keys = match key_name {
            "sk" => vec![("pk", text("{user}")), ("sk", text(template))],
            _ => vec![(key_name, text(template))],
        };
        document.apply_edit(&DocumentEdit::Push(
            ScenarioPath::from_key("design"),
            Literal::from_entries(keys),
        ));
        exercise_scenario(&mut workbench.borrow_mut(), &document.to_toml());
    });
}

/// Returns valid scenarios, with small samples for speed.
fn build_scenario_corpus() -> Vec<String> {
    let reduce_sample = |(_, text): (String, String)| {
        let mut document = ScenarioDocument::from_toml(&text).unwrap();
        for entity in parse_scenario(&text).inputs.entities {
            document.apply_edit(&DocumentEdit::Set(
                entity.get_path().join("rows"),
                300.0.into(),
            ));
        }
        document.strip_comments().to_toml()
    };
    let fixtures = ["public", "core/tests/findings"]
        .into_iter()
        .flat_map(|directory| read_files(directory, "toml"))
        .map(reduce_sample);
    fixtures
        .chain((0..40).map(generate_scenario))
        .chain(vec![read_repository_file("core/tests/every-key.toml"); 30])
        .collect()
}

#[derive(Clone, Copy, Debug)]
enum ValueChange {
    Remove,
    CopyOtherValue,
    Set(&'static str),
}

/// A change to one scalar value of a scenario.
#[derive(Clone, Debug)]
struct ValueMutation {
    target: Index,
    other_value: Index,
    /// The first change after which the scenario still parses is applied, because the subject is
    /// the engine and not the parser.
    candidates: Vec<ValueChange>,
}

impl ValueMutation {
    fn apply_to(&self, document: ScenarioDocument) -> ScenarioDocument {
        let values = list_leaf_values(&document, ScenarioPath::default());
        let (path, _) = self.target.get(&values);
        let (_, other_value) = self.other_value.get(&values);
        // A large sample would only make the case slow.
        if path.last() == "rows" {
            return document;
        }
        let try_change = |change: &ValueChange| {
            let mut edited = document.clone();
            edited.apply_edit(&match change {
                ValueChange::Remove => DocumentEdit::Remove(path.clone()),
                ValueChange::CopyOtherValue => DocumentEdit::Set(path.clone(), other_value.clone()),
                ValueChange::Set(input) => {
                    DocumentEdit::Set(path.clone(), Literal::from_input(input))
                }
            });
            edited.to_scenario().is_ok().then_some(edited)
        };
        self.candidates
            .iter()
            .find_map(try_change)
            .unwrap_or(document)
    }
}

fn arbitrary_value_mutation() -> impl Strategy<Value = ValueMutation> {
    let mut changes = [ValueChange::Remove, ValueChange::CopyOtherValue].repeat(2);
    changes.extend(VALUES.map(ValueChange::Set));
    (any::<Index>(), any::<Index>(), Just(changes).prop_shuffle()).prop_map(
        |(target, other_value, candidates)| ValueMutation {
            target,
            other_value,
            candidates,
        },
    )
}

#[test]
fn mutated_scenarios_do_not_panic() {
    let corpus = build_scenario_corpus();
    let mutations = vec(arbitrary_value_mutation(), 1..=3);
    let splice = proptest::option::weighted(1.0 / 3.0, arbitrary_splice(corpus.clone()));
    let texts = (select(corpus), mutations, splice).prop_map(|(text, mutations, splice)| {
        let original = ScenarioDocument::from_toml(&text).unwrap();
        let mutated = mutations
            .iter()
            .fold(original, |document, mutation| mutation.apply_to(document));
        splice
            .iter()
            .fold(mutated.to_toml(), |text, splice| splice.apply_to(text))
    });
    check_property(250, texts, |text| {
        exercise_scenario(&mut Workbench::default(), &text);
    });
}

/// Flips each of `bits`, given as a byte index and a bit number, in the payload of `link`.
fn flip_payload_bits(link: &str, bits: &[(Index, u8)]) -> String {
    let base64 = base64::engine::general_purpose::URL_SAFE_NO_PAD;
    let mut payload = base64.decode(&link["#s1=".len()..]).unwrap();
    for (byte_index, bit) in bits {
        *byte_index.get_mut(&mut payload) ^= 1 << bit;
    }
    format!("#s1={}", base64.encode(payload))
}

#[test]
fn mutated_links_do_not_panic() {
    let corpus: Vec<String> = build_scenario_corpus()
        .iter()
        .map(|text| crate::links::encode_link(text))
        .collect();
    let links = prop_oneof![
        (select(corpus.clone()), arbitrary_splice(corpus.clone()))
            .prop_map(|(link, splice)| splice.apply_to(link)),
        (select(corpus), vec((any::<Index>(), 0..8_u8), 1..=4))
            .prop_map(|(link, bits)| flip_payload_bits(&link, &bits)),
    ];
    check_property(3000, links, |address| {
        match link::decode_scenario(&address) {
            Ok(text) => _ = Scenario::from_toml(&text),
            Err(error) => assert!(error.id.as_str().starts_with("link-")),
        }
    });
}
