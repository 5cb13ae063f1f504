//! The schema of the deployed table, and the parts that a design's schema inherits from it.

use super::{DeploymentRelation, KeyAttribute, StoreSchema, TableSchema, ThroughputSettings};
use keyheat_engine::plan::Workload;
use keyheat_scenario::{
    AttributeType, Capacity, DefinitionFormat, DeployedAttribute, DeployedIndex, DeployedStore,
    DeployedTable, Projection, TableClass,
};

impl From<&DeployedAttribute> for KeyAttribute {
    fn from(deployed: &DeployedAttribute) -> Self {
        Self {
            name: deployed.name.clone(),
            is_number: deployed.kind == AttributeType::Number,
            is_binary: deployed.kind == AttributeType::Binary,
            is_added: false,
            templates: Vec::new(),
        }
    }
}

/// Returns the throughput settings of the existing `store` after `capacity` is applied.
fn compute_updated_throughput(
    deployed: &DeployedTable,
    store: &DeployedStore,
    capacity: &Capacity,
    quota: f64,
) -> ThroughputSettings {
    // DescribeTable reports the current warm throughput even if it was not explicitly configured.
    ThroughputSettings::from_existing(
        capacity,
        &store.capacity,
        deployed.format != DefinitionFormat::DescribeTable,
        quota,
    )
}

pub fn list_included_attributes(projection: &Projection) -> Option<Vec<String>> {
    (*projection != Projection::All).then(|| projection.as_fields().to_vec())
}

fn build_store_schema(
    deployed: &DeployedTable,
    store: &DeployedStore,
    name: &str,
    quota: f64,
) -> StoreSchema {
    let [pk, sk] = [&store.pk, &store.sk].map(|names| {
        names
            .iter()
            .filter_map(|name| deployed.find_attribute(name))
            .map(KeyAttribute::from)
            .collect()
    });
    let throughput = compute_updated_throughput(deployed, store, &store.capacity, quota);
    StoreSchema {
        name: name.to_owned(),
        is_local: false,
        pk,
        sk,
        included: None,
        throughput,
    }
}

/// Builds the schema of the deployed `index`. An LSI uses the partition key of `table`.
fn build_index_schema(
    deployed: &DeployedTable,
    index: &DeployedIndex,
    table: &StoreSchema,
    quota: f64,
) -> StoreSchema {
    let mut store_schema = build_store_schema(deployed, &index.store, &index.name, quota);
    store_schema.included = list_included_attributes(&index.project);
    if index.local {
        return StoreSchema {
            is_local: true,
            pk: table.pk.clone(),
            throughput: ThroughputSettings::default(),
            ..store_schema
        };
    }
    store_schema
}

/// Returns the last label of `deployed.address`, such as `orders` in `aws_dynamodb_table.orders`.
fn get_address_label(deployed: &DeployedTable) -> Option<&str> {
    deployed.address.as_deref()?.rsplit('.').next()
}

/// Returns `deployed.name`, or the address label if the name is generated.
pub fn get_table_name(deployed: &DeployedTable) -> &str {
    deployed
        .name
        .as_deref()
        .or(get_address_label(deployed))
        .unwrap_or("table")
}

/// Returns the lowest version number, starting at 2, that is unused in the names and addresses of
/// the sources and modules of `tables`, which include `deployed`.
pub fn find_unused_version(deployed: &DeployedTable, tables: &[&DeployedTable]) -> usize {
    let source = tables
        .iter()
        .flat_map(|table| table.source.iter().chain(&table.reserved_names));
    let source = source
        .map(|text| text.to_lowercase() + "\n")
        .collect::<String>();
    let name = get_table_name(deployed).to_lowercase();
    let label = get_address_label(deployed).unwrap_or(&name).to_lowercase();
    // In the source, a name's prefix can be a parameter, as in `${Env}-orders-v2`.
    let name_suffix = name.rsplit('-').next().unwrap_or_default();
    let is_free = |version: &usize| {
        let candidates = [
            format!("{name_suffix}-v{version}"),
            format!("{label}_v{version}"),
            format!("{label}v{version}"),
        ];
        !candidates
            .iter()
            .any(|candidate| source.contains(candidate.as_str()))
    };
    (2..).find(is_free).unwrap_or_default()
}

impl TableSchema {
    /// Inherits the deployed indexes that must be retained, and the warm throughput of each
    /// existing store. `matches` contains the equivalent deployed index for each of the design's
    /// indexes.
    pub(super) fn inherit_deployed_settings(
        &mut self,
        deployed: &DeployedTable,
        workload: &Workload,
        matches: &[Option<&DeployedIndex>],
        quota: f64,
    ) {
        let is_in_place = self.relation == DeploymentRelation::InPlace;
        if is_in_place {
            let existing = std::iter::once(Some(&deployed.table)).chain(
                matches
                    .iter()
                    .map(|matched| matched.map(|index| &index.store)),
            );
            for ((store_schema, store), existing) in self
                .stores
                .iter_mut()
                .zip(workload.stores.iter().skip(self.base.index()))
                .zip(existing)
            {
                if let Some((existing, capacity)) = existing.zip(store.get_capacity()) {
                    store_schema.throughput =
                        compute_updated_throughput(deployed, existing, capacity, quota);
                }
            }
        }
        // Reads use the old index until the new index is backfilled.
        let adds_index = is_in_place && matches.iter().any(Option::is_none);
        let table = self.get_table();
        let is_retained = |index: &&DeployedIndex| {
            (index.unmodeled || adds_index)
                && self.find_index(&index.name).is_none()
                && !(index.local && table.sk.is_empty())
        };
        let retained = deployed
            .indexes
            .iter()
            .filter(is_retained)
            .map(|index| build_index_schema(deployed, index, table, quota));
        // An index must have its table's capacity mode.
        let adopt_mode = |index: StoreSchema| {
            let has_other_mode =
                index.throughput.provisioned.is_some() != table.throughput.provisioned.is_some();
            if has_other_mode && !index.is_local {
                StoreSchema {
                    throughput: table.throughput.clone(),
                    ..index
                }
            } else {
                index
            }
        };
        self.retained = retained.map(adopt_mode).collect();
    }

    /// Builds the schema of `deployed` as imported. Its attributes have no templates.
    pub(super) fn from_deployed(
        deployed: &DeployedTable,
        position: usize,
        id: String,
        quota: f64,
    ) -> Self {
        let table = build_store_schema(deployed, &deployed.table, get_table_name(deployed), quota);
        Self {
            base: Default::default(),
            id,
            deployed_position: Some(position),
            retained: deployed
                .indexes
                .iter()
                .map(|index| build_index_schema(deployed, index, &table, quota))
                .collect(),
            stores: vec![table],
            is_infrequent_access: deployed.class == TableClass::InfrequentAccess,
            discriminator: None,
            relation: DeploymentRelation::InPlace,
            has_name: deployed.name.is_some(),
            settings: deployed.settings.clone(),
        }
    }
}
