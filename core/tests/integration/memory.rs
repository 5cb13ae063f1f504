//! Tests of the memory budget, with small budgets in place of large samples.

use crate::run::{format_english, parse_scenario, parse_table};
use keyheat_engine::data::memory::{check_file_memory, find_row_limit, measure_samples};
use keyheat_engine::data::{Dataset, Sample};
use keyheat_engine::units::Bytes;
use keyheat_scenario::{Entity, limits};
use std::rc::Rc;

const BUDGET: Bytes = Bytes(1_000_000.0);

/// Each row is estimated at 100 bytes and 48 for each of the three fields: 244 bytes.
fn format_entities(row_counts: &[usize]) -> String {
    let format_entity = |(index, row_count): (usize, &usize)| {
        format!(
            "[entity.e{index}]\ncount = 20_000_000\nrows = {row_count}\nsize = '500B'\n\
             fields.id = {{ kind = 'uuid4' }}\nfields.token = {{ kind = 'uuid4' }}\n\
             fields.at = {{ kind = 'time' }}\n"
        )
    };
    row_counts.iter().enumerate().map(format_entity).collect()
}

fn load_samples(dataset: &mut Dataset, text: &str) -> Vec<Rc<Sample>> {
    let inputs = parse_scenario(text).inputs;
    dataset.load_samples(&inputs, &|_| None).unwrap()
}

#[test]
fn row_limit_applies_only_above_the_budget() {
    let find_limit = |row_counts: &[usize]| {
        let inputs = parse_scenario(&format_entities(row_counts)).inputs;
        let entities: Vec<&Entity> = inputs.entities.iter().collect();
        find_row_limit(&entities, Bytes(limits::SAMPLE_MEMORY))
    };
    assert_eq!(find_limit(&[5_000_000, 1_600_000]), None);
    // 1.5 GiB / 244 bytes is 6,600,872 rows.
    assert_eq!(find_limit(&[5_000_000; 3]), Some(2_200_000));
    assert_eq!(find_limit(&[5_000_000; 50]), Some(130_000));
}

#[test]
fn largest_samples_are_reduced_with_a_notice() {
    let text = format_entities(&[5_000_000, 5_000_000, 1000]);
    let samples = load_samples(&mut Dataset::with_memory_budget(BUDGET), &text);
    // 1,000,000 / 244 is 4,098 rows, of which the small entity needs 1,000.
    let row_counts: Vec<usize> = samples.iter().map(|it| it.table.row_count).collect();
    assert_eq!(row_counts, [1500, 1500, 1000]);
    assert!(measure_samples(samples.iter().map(|it| &**it)).0 <= BUDGET.0 * 1.1);
    assert_eq!(samples[0].count.0, 20_000_000.0);
    let notice = format_english(&samples[0].table.notices[0].1);
    assert!(
        notice.contains("1,500 items instead of 5,000,000"),
        "{notice}"
    );
    assert!(samples[2].table.notices.is_empty());
}

#[test]
fn entity_with_a_ref_keeps_its_notice() {
    let text = format_entities(&[100_000, 100_000])
        + "fields.parent = { kind = 'ref', entity = 'e0', field = 'id' }\n";
    let samples = load_samples(&mut Dataset::with_memory_budget(BUDGET), &text);
    assert_eq!(samples[1].table.notices.len(), 1);
}

#[test]
fn only_large_samples_are_evicted_before_an_edit() {
    for (row_count, is_large) in [(1000, false), (4000, true)] {
        let mut dataset = Dataset::with_memory_budget(BUDGET);
        let text = format_entities(&[row_count]);
        load_samples(&mut dataset, &text);
        assert!(!dataset.evict_large_samples(&parse_scenario(&text).inputs));
        let edited = parse_scenario(&format_entities(&[row_count + 1])).inputs;
        assert_eq!(dataset.evict_large_samples(&edited), is_large);
    }
}

#[test]
fn files_are_limited_together() {
    let rows: String = (1000..2000).map(|row| format!("user-{row}\n")).collect();
    let files =
        ["a.csv", "b.csv"].map(|name| (name.to_owned(), parse_table(&format!("id\n{rows}"))));
    // Each row has 9 bytes of text, an offset and a code: 17,000 bytes for a file.
    assert!(check_file_memory(&files[..1], Bytes(20_000.0)).is_ok());
    let error = check_file_memory(&files, Bytes(20_000.0)).unwrap_err();
    assert!(format_english(&error).contains("2 data files"));
}
