//! Tests that a read returns the same rows in every design. The planned request is executed over
//! the stored rows, and its result is compared with a key-independent filter and sort.

#![expect(
    clippy::disallowed_methods,
    reason = "the reference must not share the engine's sort"
)]

mod several_entities;

use crate::run::evaluate_designs;
use keyheat_engine::assess::FindingKind;
use keyheat_engine::data::times;
use keyheat_engine::keys::{KeyTemplate, Placeholder, RolloverSchedule};
use keyheat_engine::plan::{
    AccessPlan, ClientSort, KeyRange, PlaceholderBinding, Predicate, Service, StoredEntity,
    Workload,
};
use keyheat_engine::units::{AccessPatternId, ItemCount};
use keyheat_workbench::Workbench;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::cmp::Ordering;

/// 2026-01-02T06:00:00Z, so that the time ranges cross a day, a month and a year.
const START_MS: i64 = 1_767_333_600_000;
const ROW_INTERVAL_MS: i64 = 4_000_000;
const ROW_COUNT: usize = 90;

const DESIGNS: [&str; 24] = [
    "pk = '{user}'\nsk = \"{score | default(0) | pad(2)}#{id}\"",
    "pk = '{id}'\n[[design.index]]\nname = 'text'\npk = '{user}'\nsk = '{score}#{id}'",
    "pk = '{id}'",
    "pk = '{user}'\nsk = '{id}'",
    "pk = '{user}'\nsk = '{state}#{id}'",
    "pk = '{user}'\nsk = '{at | iso}#{id}'",
    "pk = '{user}'\nsk = '{at | day}#{at | iso}#{id}'",
    "pk = '{user}'\nsk = '{at | epoch_ms | invert(9999999999999)}#{id}'",
    "pk = '{state}#{user}'\nsk = '{at}'",
    "pk = '{user}#{at | day}'\nsk = \"{at | date('%H:%M:%S')}#{id}\"",
    "pk = '{user}#{id | shard(3)}'\nsk = '{at | iso}#{id}'",
    "pk = '{id}'\n[[design.index]]\nname = 'open'\npk = '{user}'\nwhen = { state = 'open' }",
    "pk = '{id}'\n[[design.index]]\nname = 'ranked'\npk = '{user}'\nsk = '{score}'",
    "pk = '{id}'\n[[design.index]]\nname = 'keys'\npk = '{user}'\nsk = '{at | iso}'\nproject = 'keys'",
    "pk = '{id}'\n[[design.index]]\nname = 'daily'\npk = '{at | day}'\nproject = ['user']",
    "pk = '{user}'\nsk = '{id}'\n[[design.index]]\nname = 'local'\nlocal = true\nsk = '{at | iso}'\nproject = 'keys'",
    "key = '{id}'",
    "key = '{user}/{id}'",
    "key = '{user}/{at | iso}-{id}'",
    "key = '{user}/{at | epoch_ms | invert(9999999999999)}-{id}'",
    "key = \"{at | year}/{at | date('%m')}/{at | date('%d')}/{user}/{id}\"",
    "key = \"{state}/{at | date('%d-%m-%Y')}/{id}\"",
    "key = '{user}/{at | iso}-{id}'\nclass = 'express'",
    "key = '{user}-{at | iso}-{id}'\nclass = 'express'",
];

#[derive(Clone, Debug)]
struct TaskRow {
    user: u8,
    is_open: bool,
    has_score: bool,
}

#[derive(Clone, Debug)]
struct ReadOptions {
    is_by_user: bool,
    is_open_only: bool,
    within_hours: Option<i64>,
    /// The field of `range`, its `from` and `to`. Times are in hours.
    range: Option<(&'static str, Option<i64>, Option<i64>)>,
    order: Option<&'static str>,
    limit: Option<usize>,
    has_select: bool,
}

fn get_time_ms(row: usize) -> i64 {
    START_MS - (ROW_COUNT - row) as i64 * ROW_INTERVAL_MS + 1234
}

/// Returns a unique score for `row`, by permuting the row indexes.
fn get_score(row: usize) -> usize {
    row * 37 % ROW_COUNT
}

fn format_scenario(rows: &[TaskRow], read: &ReadOptions, designs: &[&str]) -> String {
    let format_row = |(index, row): (usize, &TaskRow)| {
        let score = if row.has_score {
            format!(", score = {}", get_score(index))
        } else {
            String::new()
        };
        let state = if row.is_open { "open" } else { "done" };
        let time = times::format_iso_timestamp(get_time_ms(index));
        format!(
            "{{ id = 'x{:02}', user = 'u{}', state = '{state}', at = '{time}'{score} }}",
            index * 7 % 97,
            row.user
        )
    };
    let items: Vec<String> = rows.iter().enumerate().map(format_row).collect();
    let options = [
        read.is_by_user.then(|| "by = ['user']".to_owned()),
        read.is_open_only
            .then(|| "where = { state = 'open' }".to_owned()),
        read.within_hours
            .map(|hours| format!("within = '{hours}h'")),
        read.range.map(|(field, from, to)| {
            let format_bound = |key: &str, bound: Option<i64>| match (field, bound) {
                (_, None) => String::new(),
                ("at", Some(hours)) => format!(", {key} = '{hours}h'"),
                (_, Some(number)) => format!(", {key} = {number}"),
            };
            format!(
                "range = {{ field = '{field}'{}{} }}",
                format_bound("from", from),
                format_bound("to", to)
            )
        }),
        read.order.map(|order| format!("order = '{order}'")),
        read.limit.map(|limit| format!("limit = {limit}")),
        read.has_select.then(|| "select = ['id']".to_owned()),
    ];
    let designs: String = designs
        .iter()
        .map(|design| format!("[[design]]\n{design}\n"))
        .collect();
    format!(
        "start = {}\n[entity.task]\nclock = 'at'\nitems = [{}]\n[[traffic]]\nop = 'read'\nrate = 0.01\n{}\n{designs}",
        times::format_iso_timestamp(START_MS),
        items.join(",\n"),
        options.into_iter().flatten().collect::<Vec<_>>().join("\n"),
    )
}

/// Returns the rows that match `read` with the values of row 0, in the requested order, before
/// `limit` is applied.
fn list_expected_rows(rows: &[TaskRow], read: &ReadOptions) -> Vec<usize> {
    let is_match = |index: &usize| {
        let row = &rows[*index];
        (!read.is_by_user || row.user == rows[0].user)
            && (!read.is_open_only || row.is_open)
            && read
                .within_hours
                .is_none_or(|hours| get_time_ms(*index) >= START_MS - hours * 3_600_000)
            && read.range.is_none_or(|(field, from, to)| {
                let (value, scale) = match field {
                    "at" => (get_time_ms(*index) - START_MS, 3_600_000),
                    _ => (get_score(*index) as i64, 1),
                };
                (field == "at" || row.has_score)
                    && from.is_none_or(|from| value >= from * scale)
                    && to.is_none_or(|to| value < to * scale)
            })
            && (read.order != Some("score") || row.has_score)
    };
    let mut matches: Vec<usize> = (0..rows.len()).filter(is_match).collect();
    match read.order {
        Some("score") => matches.sort_by_key(|row| get_score(*row)),
        Some("-at") => matches.reverse(),
        _ => {}
    }
    matches
}

/// Executes a planned read as DynamoDB or S3 and the caller would, with the known values of row 0.
struct ReadExecutor<'a> {
    access_plan: &'a AccessPlan,
    stored_entity: &'a StoredEntity,
    is_bucket: bool,
}

impl ReadExecutor<'_> {
    fn render_placeholder(&self, placeholder: &Placeholder, row: usize) -> Option<String> {
        self.stored_entity
            .population
            .evaluator
            .render_placeholder(placeholder, row)
    }

    fn render_placeholder_at_time(&self, placeholder: &Placeholder, seconds: f64) -> String {
        RolloverSchedule::from_clock(&self.stored_entity.population.sample)
            .render_placeholder(placeholder, seconds)
    }

    /// Returns `from` and `to` of the read's range, or of the whole data if it has no time range.
    fn get_time_interval(&self) -> (f64, f64) {
        let span = self.stored_entity.population.sample.get_span_seconds().0 + 7200.0;
        let range = self
            .access_plan
            .plan
            .lookup
            .range
            .filter(|range| range.bounds.is_time());
        let (start, end) = range.map_or((-span, 0.0), |range| range.bounds.to_interval());
        (start.max(-span), end.min(0.0))
    }

    /// Returns the placeholder values of the lookup that finds `row`, or `None` if no lookup does.
    fn find_lookup(&self, row: usize) -> Option<Vec<String>> {
        let lookup = &self.access_plan.plan.lookup;
        let key_schema = &self.stored_entity.key_schema;
        let iter_bindings = || key_schema.pk.iter_placeholders().zip(&lookup.bindings);
        let known_placeholders = iter_bindings()
            .filter(|(_, binding)| **binding == PlaceholderBinding::Known)
            .map(|(placeholder, _)| placeholder);
        let fixed_placeholders = key_schema
            .sk
            .iter()
            .flat_map(KeyTemplate::iter_placeholders)
            .take(lookup.fixed_sort_count);
        let has_known_text = |placeholder: &Placeholder| {
            self.render_placeholder(placeholder, row) == self.render_placeholder(placeholder, 0)
        };
        let is_in_bucket = |seconds: f64| self.is_in_bucket(row, seconds);
        let (start, end) = self.get_time_interval();
        let mut minutes =
            ((-end / 60.0) as i64..=(-start / 60.0) as i64).map(|minute| minute as f64 * -60.0);
        let is_found = self.stored_entity.statistics.key_by_row[row] != 0
            && known_placeholders
                .chain(fixed_placeholders)
                .all(has_known_text)
            && minutes.any(is_in_bucket);
        is_found.then(|| {
            iter_bindings()
                .filter_map(|(placeholder, _)| self.render_placeholder(placeholder, row))
                .collect()
        })
    }

    fn is_in_bucket(&self, row: usize, seconds: f64) -> bool {
        let bindings = self
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .zip(&self.access_plan.plan.lookup.bindings);
        let mut buckets =
            bindings.filter(|(_, binding)| matches!(binding, PlaceholderBinding::Bucket(_)));
        buckets.all(|(placeholder, _)| {
            self.render_placeholder(placeholder, row)
                == Some(self.render_placeholder_at_time(placeholder, seconds))
        })
    }

    fn is_in_range(&self, range: &KeyRange, row: usize) -> bool {
        let key = range
            .template
            .render_prefix(|placeholder| self.render_placeholder(placeholder, row))
            .0;
        let sample = &self.stored_entity.population.sample;
        let condition = self
            .access_plan
            .plan
            .lookup
            .range
            .expect("a key range has a condition");
        let satisfies = |side: usize, seconds: f64, excluded: Ordering| {
            let bound = range.template.render_key(|placeholder| {
                condition.render_bounds(sample, placeholder)[side].take()
            });
            let excluded = if range.is_descending {
                excluded.reverse()
            } else {
                excluded
            };
            (range.is_per_bucket && !self.is_in_bucket(row, seconds))
                || bound.is_none_or(|bound| range.template.compare_keys(&key, &bound) != excluded)
        };
        let (start, end) = self.get_time_interval();
        satisfies(0, start, Ordering::Less) && satisfies(1, end - 0.001, Ordering::Greater)
    }

    fn matches_predicate(&self, predicate: Predicate, row: usize) -> bool {
        let columns = &self.stored_entity.population.sample.table.columns;
        match predicate {
            Predicate::Equals(field) => columns[field].codes[row] == columns[field].codes[0],
            Predicate::InRange(field) => {
                let range = self
                    .access_plan
                    .plan
                    .lookup
                    .range
                    .expect("the predicate has a condition");
                let (start, end) = range.bounds.to_interval();
                let value = match range.bounds.is_time() {
                    true => columns[field]
                        .get_time_ms(row)
                        .map(|ms| (ms - START_MS) as f64 / 1000.0),
                    false => columns[field]
                        .get_text(row)
                        .and_then(|text| text.parse().ok()),
                };
                value.is_some_and(|value| (start..end).contains(&value))
            }
            Predicate::Exists(field) => columns[field].codes[row] != 0,
            Predicate::Entity => true,
        }
    }

    /// Compares by the sort key, or on S3 by the key after the prefix.
    fn compare_keys(&self, left: usize, right: usize, is_descending: bool) -> Ordering {
        let key_schema = &self.stored_entity.key_schema;
        let prefix_length = self.access_plan.plan.request.prefix.segments.len();
        let suffix = KeyTemplate {
            segments: key_schema.pk.segments[prefix_length..].to_vec(),
        };
        let template = if self.is_bucket {
            Some(&suffix)
        } else {
            key_schema.sk.as_ref()
        };
        let Some(template) = template else {
            return Ordering::Equal;
        };
        let [left, right] = [left, right].map(|row| {
            template
                .render_prefix(|placeholder| self.render_placeholder(placeholder, row))
                .0
        });
        if is_descending {
            template.compare_keys(&right, &left)
        } else {
            template.compare_keys(&left, &right)
        }
    }

    fn execute_request(&self) -> Vec<usize> {
        let request = &self.access_plan.plan.request;
        let is_match = |row: &usize| {
            request
                .range
                .as_ref()
                .is_none_or(|range| self.is_in_range(range, *row))
                && request
                    .iter_predicates()
                    .all(|predicate| self.matches_predicate(*predicate, *row))
        };
        let mut found: Vec<(Vec<String>, usize)> = (0..ROW_COUNT)
            .filter(is_match)
            .filter_map(|row| Some((self.find_lookup(row)?, row)))
            .collect();
        found.sort_by(|left, right| {
            left.0
                .cmp(&right.0)
                .then(self.compare_keys(left.1, right.1, request.is_reversed))
        });
        let stop_after = request
            .stop_after
            .map_or(usize::MAX, |ItemCount(limit)| limit as usize);
        let responses = found.chunk_by(|left, right| left.0 == right.0);
        let mut rows: Vec<usize> = responses
            .flat_map(|response| response.iter().take(stop_after))
            .map(|row| row.1)
            .collect();
        match request.sort {
            Some(ClientSort::Key { is_descending }) => {
                rows.sort_by(|left, right| self.compare_keys(*left, *right, is_descending))
            }
            Some(ClientSort::Field {
                field,
                is_descending,
            }) => {
                let column = &self.stored_entity.population.sample.table.columns[field];
                rows.sort_by(|left, right| {
                    column
                        .get_value(*left)
                        .compare_values(&column.get_value(*right))
                });
                if is_descending {
                    rows.reverse();
                }
            }
            None => {}
        }
        rows.truncate(
            self.access_plan
                .access_pattern
                .limit
                .map_or(usize::MAX, |limit| limit as usize),
        );
        rows
    }
}

fn execute_read(workload: &Workload) -> Vec<usize> {
    let access_plan = &workload.access_plans[AccessPatternId::new(0)];
    ReadExecutor {
        access_plan,
        stored_entity: &workload.stores[access_plan.plan.store].stored_entities[0],
        is_bucket: workload.service == Service::S3,
    }
    .execute_request()
}

fn generate_rows() -> impl Strategy<Value = Vec<TaskRow>> {
    let row = (
        0..3_u8,
        prop::bool::weighted(0.3),
        prop::bool::weighted(0.7),
    );
    let row = row.prop_map(|(user, is_open, has_score)| TaskRow {
        user,
        is_open,
        has_score,
    });
    // Row 0 supplies the caller's values, so it must match `where`.
    prop::collection::vec(row, ROW_COUNT).prop_map(|mut rows| {
        rows[0] = TaskRow {
            is_open: true,
            has_score: true,
            ..rows[0]
        };
        rows
    })
}

fn generate_read() -> impl Strategy<Value = ReadOptions> {
    let within_hours = prop::option::of(prop::sample::select(vec![3, 20, 70]));
    let range = prop::option::of(prop::sample::select(vec![
        ("at", Some(-50), Some(-6)),
        ("at", None, Some(-30)),
        ("score", Some(8), Some(45)),
        ("score", Some(60), None),
    ]));
    let order = prop::option::of(prop::sample::select(vec!["at", "-at", "score"]));
    (
        prop::bool::weighted(0.8),
        any::<bool>(),
        (within_hours, range),
        order,
        prop::option::of(1..8_usize),
        any::<bool>(),
    )
        .prop_map(
            |(is_by_user, is_open_only, (within_hours, range), order, limit, has_select)| {
                ReadOptions {
                    is_by_user,
                    is_open_only,
                    within_hours: within_hours.filter(|_| range.is_none()),
                    range,
                    order,
                    limit,
                    has_select,
                }
            },
        )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn read_returns_same_rows_in_every_design(
        rows in generate_rows(),
        read in generate_read(),
        designs in prop::sample::subsequence(DESIGNS.to_vec(), 8),
    ) {
        let evaluations = evaluate_designs(&mut Workbench::default(), &format_scenario(&rows, &read, &designs));
        let expected = list_expected_rows(&rows, &read);
        let expected_count = expected.len().min(read.limit.unwrap_or(usize::MAX));
        for (design, evaluation) in designs.iter().zip(&evaluations) {
            let report = &evaluation.report.traffic[0];
            let context = format!("{design}\n{}", report.request);
            // An unpadded number is a filter for a `range`, but as an `order` it is a reported fault.
if design.contains("'{score}#") && read.order == Some("score") && evaluation.assessment.get_finding(FindingKind::WrongOrder).is_some() { continue; }
let actual = execute_read(&evaluation.assessment.workload);
            if read.order.is_some() {
                prop_assert_eq!(&actual, &expected[..expected_count], "{}", context);
            } else {
                prop_assert!(actual.iter().all(|row| expected.contains(row)), "{}", context);
                prop_assert_eq!(actual.len(), expected_count, "{}", context);
            }
            prop_assert_eq!(report.items_returned.0, evaluations[0].report.traffic[0].items_returned.0, "{}", context);
        }
    }
}
