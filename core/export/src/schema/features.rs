//! Adds a design's `replicas`, `pitr` and `stream` to the settings of its table. An export never
//! removes one of these from a deployed table, because that deletes a replica, backups or records.

use super::{ScalingSettings, TableSchema};
use keyheat_engine::plan::Access;
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Autoscale, StreamView, TableDesign, TableSettings, schema};

/// Returns the TTL attribute, stream, point-in-time recovery and replicas that `new` has and `old` does not.
pub fn subtract_features(new: &TableSettings, old: &TableSettings) -> TableSettings {
    let replicas = new
        .replicas
        .iter()
        .filter(|region| !old.replicas.contains(region));
    TableSettings {
        ttl_attribute: new
            .ttl_attribute
            .clone()
            .filter(|_| old.ttl_attribute.is_none()),
        stream: new.stream.clone().filter(|_| new.stream != old.stream),
        point_in_time_recovery: new.point_in_time_recovery && !old.point_in_time_recovery,
        replicas: replicas.cloned().collect(),
        ..TableSettings::default()
    }
}

impl TableSchema {
    /// `region` is the scenario's Region.
    pub(super) fn add_features(&mut self, design: &TableDesign, region: &str) {
        let settings = &mut self.settings;
        let replica_count = settings.replicas.len();
        settings.point_in_time_recovery |= design.pitr;
        if let Some(view) = design.stream {
            settings.stream = Some(view.get_api_name().to_owned());
        }
        for region in design.iter_replica_regions(region) {
            if !settings.replicas.contains(region) && settings.home_region.as_ref() != Some(region)
            {
                settings.replicas.push(region.clone());
            }
        }
        if replica_count > 0 || settings.replicas.is_empty() {
            return;
        }
        // A new global table needs a stream, and auto scaling of any provisioned write capacity.
        settings
            .stream
            .get_or_insert_with(|| StreamView::NewAndOldImages.get_api_name().to_owned());
        for store in self.stores.iter_mut().chain(&mut self.retained) {
            if let Some(units) = store.throughput.provisioned {
                store.throughput.scaling[Access::Write].get_or_insert(ScalingSettings {
                    min_capacity: units[Access::Write],
                    max_capacity: units[Access::Write],
                    target_percent: (100.0 * Autoscale::DEFAULT.target).round(),
                });
            }
        }
    }

    /// Returns a note on the features of the `deployed` table that `design` omits.
    pub fn describe_kept_features(
        &self,
        design: &TableDesign,
        deployed: &TableSettings,
    ) -> Option<Message> {
        let features = [
            (
                schema::table::REPLICAS.key,
                deployed
                    .replicas
                    .iter()
                    .any(|region| !design.replicas.contains(region)),
            ),
            (
                schema::table::PITR.key,
                deployed.point_in_time_recovery && !design.pitr,
            ),
            (
                schema::table::STREAM.key,
                deployed.stream.is_some()
                    && design.stream.is_none()
                    && deployed.replicas.is_empty(),
            ),
        ];
        let kept = features.into_iter().filter(|(_, is_kept)| *is_kept);
        let names: Vec<&str> = kept.map(|(name, _)| name).collect();
        (!names.is_empty()).then(|| {
            msg!(
                "export-features-kept",
                table = &self.get_table().name,
                names = names.join("`, `")
            )
        })
    }
}
