//! The random scenarios that the engine and the reference simulator both run.

use crate::reference_retries::ReferencePolicy;
use crate::run::parse_scenario;
use keyheat_engine::report::DesignReport;
use keyheat_workbench::Workbench;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

pub const MINUTES: usize = 4;
pub const SPLIT_AFTER: u32 = 45;
pub const READ: usize = 0;
pub const WRITE: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ItemLayout {
    OnePerKey,
    RandomSortKey,
    AscendingSortKey,
    /// Objects with random names.
    Bucket,
}

#[derive(Debug)]
pub struct SimulationCase {
    pub layout: ItemLayout,
    pub key_weights: Vec<f64>,
    /// The weights of the GSI's partition keys, each of which has an ascending sort key.
    pub index_key_weights: Vec<f64>,
    pub kilobytes: f64,
    /// For reads and writes: the rate at the start, and from two minutes on.
    pub rates: [(f64, f64); 2],
    pub provisioned: Option<[f64; 2]>,
    /// Whether the second rate is a step that lasts from 50 s to 65 s, and not the end of a ramp.
    pub is_spike: bool,
    /// The value of `retry`, and its meaning.
    pub retry: (String, ReferencePolicy),
}

/// The table-level throughput limit, in addition to the partition limits.
#[derive(Clone, Copy, Debug, PartialEq)]
enum ExtraLimit {
    None,
    Gsi,
    ProvisionedCapacity,
}

fn arbitrary_weights(max_count: usize) -> impl Strategy<Value = Vec<f64>> {
    vec((1..=40).prop_map(f64::from), 1..=max_count)
}

prop_compose! {
    pub fn arbitrary_case()(
        layout in prop_oneof![
            1 => Just(ItemLayout::OnePerKey),
            2 => Just(ItemLayout::RandomSortKey),
            2 => Just(ItemLayout::AscendingSortKey),
            1 => Just(ItemLayout::Bucket),
        ],
        extra_limit in select(&[ExtraLimit::None, ExtraLimit::Gsi, ExtraLimit::ProvisionedCapacity]),
        key_weights in arbitrary_weights(9),
        index_key_weights in arbitrary_weights(4),
        kilobytes in select(&[1.0, 1.0, 2.0, 5.0]),
        rate_fractions in [(0.0..1.0_f64, 0.0..1.0_f64), (0.0..1.0_f64, 0.0..1.0_f64)],
        read_units in select(&[500.0, 2000.0, 15_000.0]),
        write_units in select(&[200.0, 400.0, 2500.0, 6000.0]),
    ) -> SimulationCase {
        let max_rates = match layout {
            ItemLayout::Bucket => [15_000.0, 9000.0],
            ItemLayout::AscendingSortKey => [0.0, 4000.0],
            _ => [9000.0, 4000.0],
        };
        let rates = [READ, WRITE].map(|access| {
            let (start, end) = rate_fractions[access];
            ((start * max_rates[access]).floor(), (end * max_rates[access]).floor())
        });
        let is_table = layout != ItemLayout::Bucket;
        let has_index = is_table && layout != ItemLayout::OnePerKey && extra_limit == ExtraLimit::Gsi;
        let is_provisioned = is_table && extra_limit == ExtraLimit::ProvisionedCapacity;
        SimulationCase {
            layout,
            key_weights,
            index_key_weights: if has_index { index_key_weights } else { Vec::new() },
            kilobytes,
            rates,
            provisioned: is_provisioned.then_some([read_units, write_units]),
            is_spike: false,
            retry: ("'none'".to_owned(), ReferencePolicy::from_mode("none", false)),
        }
    }
}

prop_compose! {
    /// With `needs_index_quota`, a table with a GSI has a retry quota. Otherwise the retries that the
    /// GSI rejects can split the table's partitions here, but not in the engine.
    pub fn arbitrary_retry_case(needs_index_quota: bool)(
        case in arbitrary_case(),
        is_spike in any::<bool>(),
        mode in select(&["sdk", "sdk", "legacy", "table", "table"]),
        max_attempts in 2..=6_u32,
        base_delay in select(&[0.05, 0.4, 1.0]),
        has_jitter in any::<bool>(),
        client_count in select(&[None, Some(3), Some(200)]),
    ) -> SimulationCase {
        let needs_quota = needs_index_quota && !case.index_key_weights.is_empty();
        let mode = if needs_quota && (mode == "legacy" || client_count.is_none()) { "sdk" } else { mode };
        let clients = client_count.map(|count| format!(", clients = {count}")).unwrap_or_default();
        let retry = match mode {
            "table" => (
                format!("{{ attempts = {max_attempts}, base = '{base_delay}s', max_delay = '5s', jitter = {has_jitter}{clients} }}"),
                ReferencePolicy { max_attempts, base_delay, max_delay: 5.0, has_jitter, client_count },
            ),
            _ => (format!("'{mode}'"), ReferencePolicy::from_mode(mode, case.layout == ItemLayout::Bucket)),
        };
        SimulationCase { is_spike, retry, ..case }
    }
}

impl SimulationCase {
    pub fn get_rate(&self, access: usize, second: usize) -> f64 {
        let (first_rate, second_rate) = self.rates[access];
        let progress = match self.is_spike {
            true => f64::from((50..65).contains(&second)),
            false => ((second as f64 + 0.5) / 120.0).min(1.0),
        };
        (first_rate + (second_rate - first_rate) * progress).round()
    }

    pub fn evaluate_engine(&self, placement_seed: u64) -> DesignReport {
        let scenario = parse_scenario(&self.to_toml(placement_seed % 2 == 1));
        let mut workbench = Workbench::default();
        let evaluation =
            workbench.evaluate_design(&scenario.inputs, &scenario.designs[0], Some(placement_seed));
        evaluation.unwrap().report.clone()
    }

    /// With `has_steps`, each write is the second step, after a read that a cache always serves.
    fn to_toml(&self, has_steps: bool) -> String {
        let format_choice = |weights: &[f64]| {
            let entries: Vec<String> = weights
                .iter()
                .enumerate()
                .map(|(index, weight)| format!("k{index} = {weight}"))
                .collect();
            format!(
                "{{ kind = 'choice', weights = {{ {} }} }}",
                entries.join(", ")
            )
        };
        let [reads, writes] = self.rates.map(|(first, second)| match self.is_spike {
            true => format!(
                "[['50s', {first}], ['50s', {second}], ['65s', {second}], ['65s', {first}]]"
            ),
            false => format!("[['0s', {first}], ['2m', {second}]]"),
        });
        let retry = &self.retry.0;
        let (keys, write, by) = match self.layout {
            ItemLayout::OnePerKey => ("pk = '{key}'", "update", "'key'"),
            ItemLayout::RandomSortKey => ("pk = '{key}'\nsk = '{id}'", "insert", "'key', 'id'"),
            ItemLayout::AscendingSortKey => (
                "pk = '{key}'\nsk = '{at | iso}#{id}'",
                "insert",
                "'key', 'at', 'id'",
            ),
            ItemLayout::Bucket => ("key = '{id}'", "insert", "'id'"),
        };
        let write = if has_steps {
            format!("step = [{{ op = 'read', by = [{by}], cache = 1 }}, {{ op = '{write}' }}]")
        } else {
            format!("op = '{write}'")
        };
        let mut text = format!(
            "duration = '{MINUTES}m'\nretry = {retry}\nassume = {{ split_after = '{SPLIT_AFTER}s', s3_split_after = '{SPLIT_AFTER}s' }}\n\
             [entity.row]\ncount = 100_000\nrows = 4000\nsize = '{}KB'\nfields.key = {}\nfields.other = {}\n\
             fields.id = {{ kind = 'uuid4' }}\nfields.at = {{ kind = 'time' }}\n\
             [[traffic]]\nop = 'read'\nby = [{by}]\nconsistent = true\nrate = {reads}\n\
             [[traffic]]\n{write}\nrate = {writes}\n[[design]]\n{keys}\n",
            self.kilobytes,
            format_choice(&self.key_weights),
            format_choice(if self.index_key_weights.is_empty() {
                &[1.0]
            } else {
                &self.index_key_weights
            }),
        );
        if let Some([read, write]) = self.provisioned {
            text +=
                &format!("capacity = {{ mode = 'provisioned', read = {read}, write = {write} }}\n");
        }
        if !self.index_key_weights.is_empty() {
            text += "[[design.index]]\nname = 'other'\npk = '{other}'\nsk = '{at | iso}'\n";
        }
        text
    }
}
