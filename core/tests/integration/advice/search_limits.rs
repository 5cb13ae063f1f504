//! Tests of the schema search at AWS's limits, and of its reason if no design is `ok`.

use super::schema_search::find_designs;
use crate::run::{format_english, parse_scenario};
use keyheat_advisor::DesignSearch;
use keyheat_engine::assess::Verdict;
use keyheat_scenario::{Capacity, Design};
use keyheat_workbench::Workbench;

/// One sender has 55% of the writes, so each GSI by sender needs shards and additional partitions.
const MAIL: &str = "
traffic = [
  { op = 'insert', entity = 'mail', rate = 5000, where = { state = 'QUEUED' } },
  { op = 'update', entity = 'mail', rate = 4800, where = { state = 'QUEUED' }, set = { state = 'SENT' } },
  { op = 'read', entity = 'mail', rate = 300, by = ['mail_id'] },
  { op = 'read', entity = 'mail', rate = 40, by = ['sender_id'], order = '-created', limit = 50, select = ['state', 'recipient'] },
  { op = 'read', entity = 'mail', rate = 5, by = ['sender_id'], where = { state = 'BOUNCED' }, within = '1h' },
  { op = 'read', entity = 'sender', rate = 2000, by = ['sender_id'] },
]
[entity.sender]
count = 3000
size = '500B'
fields.sender_id = { kind = 'sequence', prefix = 's' }
[entity.mail]
count = 400_000_000
rows = 5000
size = '900B'
fields.mail_id = { kind = 'ulid' }
fields.sender_id = { kind = 'ref', entity = 'sender', hot = { s1 = 0.55 } }
fields.state = { kind = 'choice', weights = { QUEUED = 1, SENT = 96, BOUNCED = 3 } }
fields.recipient = { kind = 'id', count = 9_000_000 }
fields.created = { kind = 'time', span = '30d' }
";

/// Returns the provisioned WCU of each table, and then of each GSI.
fn list_write_units(design: &Design) -> Vec<f64> {
    let tables = design.get_tables().iter().map(|table| &table.capacity);
    let indexes = design.iter_indexes();
    let capacities = tables.chain(indexes.filter_map(|(_, index)| index.capacity.as_ref()));
    let get_units = |capacity: &Capacity| match capacity {
        Capacity::Provisioned { units, .. } => Some(units[1]),
        Capacity::OnDemand { .. } => None,
    };
    capacities.filter_map(get_units).collect()
}

#[test]
fn capacity_is_within_quotas_and_raised_only_for_the_store_that_throttles() {
    let found = find_designs(MAIL, false, false);
    // 9,800 writes of 1 WCU at 80% utilization.
    assert_eq!(list_write_units(&found[0].design)[0], 12_250.0);
    for found in &found {
        let units = list_write_units(&found.design);
        assert_eq!(found.recommendation.score.verdict, Verdict::Ok);
        assert_eq!(found.recommendation.unfixable_reason, None);
        assert!(units.iter().all(|units| *units <= 40_000.0), "{units:?}");
        assert!(units.iter().sum::<f64>() <= 80_000.0, "{units:?}");
    }
}

/// The table and two GSIs would each need 37,500 WCU: within the table quota, but 112,500 in all.
#[test]
fn load_above_the_account_quota_stays_on_demand() {
    let text = "
traffic = [
  { op = 'insert', rate = 30000 },
  { op = 'read', rate = 10, by = ['a'] },
  { op = 'read', rate = 10, by = ['b'] },
  { op = 'read', rate = 10, by = ['c'] },
]
[entity.event]
count = 100_000_000
rows = 500
size = '500B'
fields = { a = { kind = 'uuid4' }, b = { kind = 'uuid4' }, c = { kind = 'uuid4' } }";
    let found = find_designs(text, false, false);
    assert_eq!(found[0].recommendation.score.verdict, Verdict::Ok);
    assert!(
        found
            .iter()
            .all(|it| list_write_units(&it.design).is_empty())
    );
}

fn format_reason(text: &str, uses_design: bool) -> String {
    let found = find_designs(text, uses_design, false);
    format_english(found[0].recommendation.unfixable_reason.as_ref().unwrap())
}

#[test]
fn entity_without_identity_is_the_reason_for_a_broken_result() {
    let text = "
traffic = [
  { name = 'drop', op = 'delete', entity = 'enrollment', rate = 5 },
  { op = 'read', entity = 'enrollment', rate = 5, by = ['student_id', 'course_id'] },
]
[entity.course]
count = 20
fields.course_id = { kind = 'sequence' }
[entity.enrollment]
count = 2000
fields.student_id = { kind = 'id', count = 500 }
fields.course_id = { kind = 'ref', entity = 'course' }";
    let reason = format_reason(text, false);
    assert!(
        reason.starts_with("No attribute of `enrollment` identifies"),
        "{reason}"
    );
}

#[test]
fn consistent_read_without_a_locked_key_is_the_reason_for_throttling() {
    let text = "
traffic = [
  { op = 'read', rate = 50, by = ['courier'], consistent = true },
  { op = 'read', rate = 1, by = ['depot'], range = { field = 'grams', from = 29900 } },
  { op = 'read', rate = 1, by = ['grams'] },
]
design = [{ name = 'live', locked = true, pk = '{parcel_id}', index = [{ name = 'depot', locked = true, pk = '{depot}' }] }]
[entity.parcel]
count = 30_000_000
rows = 1000
fields.parcel_id = { kind = 'uuid4' }
fields.depot = { kind = 'id', count = 400 }
fields.grams = { kind = 'number', max = 30000 }
fields.courier = { kind = 'id', count = 20000 }";
    let scenario = parse_scenario(text);
    let fixes = Workbench::default().create_fix_generator(&scenario.inputs, &scenario.designs[0]);
    let advice = fixes.unwrap().run_to_completion();
    let reason = format_reason(text, true);
    assert_eq!(format_english(&advice.unfixable_reason.unwrap()), reason);
    assert!(
        reason.starts_with("A strongly consistent read cannot use a GSI"),
        "{reason}"
    );
}

/// Starting, pricing, proposing, separating tables and the last selection take five steps, and each
/// of at most three designs takes three. Seeds would add a step each.
#[test]
fn entity_with_many_reads_has_a_bounded_step_count() {
    let mut text = "[entity.item]\ncount = 1_000_000\nrows = 200\n".to_owned();
    for index in 0..9 {
        text += &format!("fields.f{index} = {{ kind = 'uuid4' }}\n");
    }
    for index in 0..9 {
        text += &format!("[[traffic]]\nop = 'read'\nrate = 5\nby = ['f{index}']\n");
    }
    let evaluator = Workbench::default().get_evaluator(&parse_scenario(&text).inputs);
    let mut search = DesignSearch::new(evaluator.unwrap(), None);
    let step_count = std::iter::from_fn(|| search.run_step().then_some(())).count();
    assert!(step_count <= 14, "{step_count}");
    let score = &search.recommendations[0].score;
    assert_eq!((score.verdict, score.scan_count), (Verdict::Ok, 0));
}
