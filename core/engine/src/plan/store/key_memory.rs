//! Stops building a design's stores when their keys no longer fit in the scenario's memory.

use super::StoredEntity;
use crate::data::memory::measure_samples;
use crate::keys::Population;
use crate::plan::Workload;
use keyheat_messages::{formatting, msg};
use keyheat_scenario::{Diagnostic, ScenarioPath};
use keyheat_units::Bytes;
use std::rc::Rc;

/// The hash, length, row count and total size of a distinct key.
const BYTES_PER_KEY: f64 = 28.0;
/// The key index of a row.
const BYTES_PER_ROW: f64 = 4.0;

fn measure_keys(stored_entity: &StoredEntity) -> f64 {
    let statistics = &stored_entity.statistics;
    BYTES_PER_KEY * statistics.totals.len() as f64
        + BYTES_PER_ROW * statistics.key_by_row.len() as f64
}

impl Workload {
    /// Returns the memory that the keys of every store retain.
    pub fn measure_key_memory(&self) -> Bytes {
        let stores = self.stores.iter();
        let stored_entities = stores.flat_map(|store| &store.stored_entities);
        Bytes(stored_entities.map(measure_keys).sum())
    }
}

pub(super) struct KeyMemory {
    used_bytes: f64,
    limit: Bytes,
    row_count: usize,
}

impl KeyMemory {
    pub(super) fn new(populations: &[Rc<Population>], limit: Bytes) -> Self {
        let samples = populations.iter().map(|population| &*population.sample);
        Self {
            row_count: samples.clone().map(|sample| sample.table.row_count).sum(),
            used_bytes: measure_samples(samples).0,
            limit,
        }
    }

    /// Counts the keys of `stored_entity`. Fails at `path` if the total exceeds `limit`.
    pub(super) fn add_keys(
        &mut self,
        stored_entity: &StoredEntity,
        path: &ScenarioPath,
    ) -> Result<(), Diagnostic> {
        self.used_bytes += measure_keys(stored_entity);
        if self.used_bytes <= self.limit.0 {
            return Ok(());
        }
        let message = msg!(
            "memory-keys-exceeded",
            rows = self.row_count,
            most = formatting::format_bytes(self.limit.0)
        );
        Err(Diagnostic::new(path.clone(), message))
    }
}
