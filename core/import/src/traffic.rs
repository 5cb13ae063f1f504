//! Builds the access patterns of an imported scenario, from a log or from guessed rates.

use super::draft::ScenarioDraft;
use keyheat_columns::sorting::StableSort;
use keyheat_engine::data::{Column, ColumnTable};
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::schema;
use keyheat_scenario::{Literal, ScenarioPath, limits, quantity};

/// The default rate in operations per second for input without traffic: twice the write limit of
/// one partition.
pub const GUESSED_RATE: f64 = 2000.0;
/// A guessed Query is rare, and returns one short page, so that it adds negligible load.
pub const GUESSED_QUERY_RATE: f64 = 0.1;
pub const GUESSED_QUERY_LIMIT: f64 = 10.0;
/// Guessed reads of an entity with fewer items would make every item a hot key.
pub const MIN_READ_ITEM_COUNT: f64 = 1000.0;
/// The maximum number of intervals in a log's read rate curve. Each preserves its peak second and
/// averages the rest.
const MAX_RATE_INTERVALS: usize = 60;

/// Returns the `name`, `entity` and `op` entries of an access pattern.
pub fn create_base_entries<'a>(
    verb: &str,
    entity: &str,
    op: &str,
) -> Vec<(&'a str, Option<Literal>)> {
    let name = Literal::Text(format!("{verb} {entity}"));
    vec![
        ("name", Some(name)),
        ("entity", Some(entity.into())),
        ("op", Some(op.into())),
    ]
}

pub fn round_rate(rate: f64) -> Literal {
    formatting::round_to_significant_digits(rate, 3).into()
}

pub fn add_guessed_inserts(draft: &mut ScenarioDraft, entity: &str, rate: f64) {
    let access_pattern_path =
        draft.add_access_pattern(create_base_entries("add", entity, "insert"));
    draft.set_guess(
        access_pattern_path.join(schema::traffic::RATE.key),
        round_rate(rate),
        msg!("guess-rate"),
    );
}

pub fn add_guessed_reads(
    draft: &mut ScenarioDraft,
    entity: &str,
    by: &[String],
    rate: f64,
    reason: Message,
) -> ScenarioPath {
    let access_pattern_path = draft.add_access_pattern(create_base_entries("get", entity, "read"));
    draft.set_value(
        access_pattern_path.join(schema::traffic::BY.key),
        Literal::from_texts(by),
    );
    draft.set_guess(
        access_pattern_path.join(schema::traffic::RATE.key),
        round_rate(rate),
        reason,
    );
    access_pattern_path
}

pub fn add_guessed_query(draft: &mut ScenarioDraft, entity: &str, index: &str, by: &[String]) {
    let mut entries = create_base_entries("query", entity, "read");
    // An index name is unique only within its table.
    entries[0].1 = Some(Literal::Text(match &draft.table_name {
        Some(table) => format!("query {table} {index}"),
        None => format!("query {index}"),
    }));
    let access_pattern_path = draft.add_access_pattern(
        [
            entries,
            vec![
                ("by", Some(Literal::from_texts(by))),
                ("limit", Some(GUESSED_QUERY_LIMIT.into())),
            ],
        ]
        .concat(),
    );
    draft.set_guess(
        access_pattern_path.join(schema::traffic::RATE.key),
        GUESSED_QUERY_RATE,
        msg!("guess-query"),
    );
}

pub fn is_replay_requested(draft: &ScenarioDraft) -> bool {
    draft.answers.get("traffic") == Some("replay")
}

/// Extends the scenario's `duration` to cover the time range from `first_ms` to `last_ms`.
pub fn extend_duration(draft: &mut ScenarioDraft, (first_ms, last_ms): (i64, i64)) {
    let span_seconds = ((last_ms - first_ms) / 1000 + 1) as f64;
    let path = ScenarioPath::from_key(schema::root::DURATION.key);
    let current_seconds = match draft.document.get(&path) {
        Some(Literal::Text(text)) => quantity::parse_seconds(&text).unwrap_or(0.0),
        _ => 0.0,
    };
    if span_seconds > limits::DURATION && current_seconds < limits::DURATION {
        draft.preview.push(msg!(
            "log-too-long",
            most = formatting::format_duration(limits::DURATION)
        ));
    }
    draft.set_value(
        path,
        Literal::from_seconds(
            span_seconds
                .clamp(60.0, limits::DURATION)
                .max(current_seconds),
        ),
    );
}

fn find_time_column<'a>(
    entity: &str,
    table: &'a ColumnTable,
    column_name: Option<&str>,
) -> Result<(&'a Column, (i64, i64)), Message> {
    let clock = column_name
        .map_or(table.infer_clock_column(), |name| table.find_column(name))
        .map(|index| &table.columns[index]);
    clock
        .and_then(|clock| Some((clock, clock.compute_time_range()?)))
        .ok_or_else(|| msg!("needs-clock", entity = entity))
}

/// Extends `duration` to cover `tables`, the entities of one file. Returns their earliest time in
/// epoch milliseconds.
pub fn extend_duration_for_tables(
    draft: &mut ScenarioDraft,
    tables: &[(&str, &ColumnTable)],
    clock: Option<&str>,
) -> Result<i64, Message> {
    let mut range = (i64::MAX, i64::MIN);
    for (entity, table) in tables {
        let (first, last) = find_time_column(entity, table, clock)?.1;
        range = (range.0.min(first), range.1.max(last));
        extend_duration(draft, range);
    }
    Ok(range.0)
}

/// Adds a replay access pattern for each of `tables`, the entities of one file.
pub fn add_replay_access_patterns(
    draft: &mut ScenarioDraft,
    tables: &[(&str, &ColumnTable)],
) -> Result<(), Message> {
    extend_duration_for_tables(draft, tables, None)?;
    tables.iter().for_each(|(entity, _)| {
        drop(draft.add_access_pattern(create_base_entries("replay", entity, "replay")))
    });
    Ok(())
}

/// Returns a step curve in requests per second. Each of `requests` is the index of a period of
/// `period_seconds`, and a weight.
pub fn build_rate_steps(mut requests: Vec<(i64, f64)>, period_seconds: f64) -> Literal {
    requests.retain(|(index, _)| (*index + 1) as f64 * period_seconds < limits::DURATION);
    requests.stable_sort_by_key(|(period, _)| *period);
    let same_period = requests.chunk_by(|left, right| left.0 == right.0);
    let period_totals: Vec<(i64, f64)> = same_period
        .map(|chunk| (chunk[0].0, chunk.iter().map(|request| request.1).sum()))
        .collect();
    let mut points = Vec::new();
    let mut end = 0;
    let mut add_step = |from: i64, to: i64, rate: f64| {
        points.extend([from, to].map(|boundary| {
            Literal::List(vec![
                Literal::from_seconds(boundary as f64 * period_seconds),
                round_rate(rate / period_seconds),
            ])
        }));
    };
    for interval in period_totals.chunks(period_totals.len().div_ceil(MAX_RATE_INTERVALS).max(1)) {
        let peak_index = (0..interval.len())
            .max_by(|left, right| interval[*left].1.total_cmp(&interval[*right].1))
            .unwrap_or(0);
        for segment in [
            &interval[..peak_index],
            &interval[peak_index..=peak_index],
            &interval[peak_index + 1..],
        ] {
            let (Some((from, _)), Some((last, _))) = (segment.first(), segment.last()) else {
                continue;
            };
            if end < *from {
                add_step(end, *from, 0.0);
            }
            end = last + 1;
            add_step(
                *from,
                end,
                segment.iter().map(|(_, count)| count).sum::<f64>() / (end - from) as f64,
            );
        }
    }
    points.push(Literal::List(vec![
        Literal::from_seconds(end as f64 * period_seconds),
        0.0.into(),
    ]));
    Literal::List(points)
}
