//! A design as a DynamoDB schema: named key attributes and the indexes over them. The definition
//! and code generators share it.

mod deployed;
mod features;
mod identity;
mod naming;
mod projection;
mod throughput;

pub use features::subtract_features;
pub use identity::DEFAULT_TABLE_ID;
pub use throughput::{ScalingSettings, ThroughputSettings};

use super::baseline::{Baseline, StoreKeys};
use super::names::{self, NameAllocator};
use super::{ExportContext, layout};
use identity::TableIdentity;
use keyheat_engine::keys::KeyTemplate;
use keyheat_engine::plan::{Store, Workload};
use keyheat_engine::units::{EntityId, StoreId};
use keyheat_messages::msg;
use keyheat_scenario::{DeployedIndex, DeployedStore, Diagnostic, TableClass, TableSettings};
use naming::AttributeNamer;

#[derive(Clone, Debug, PartialEq)]
pub struct KeyAttribute {
    pub name: String,
    pub is_number: bool,
    /// True for type `B`, which only an imported definition can have.
    pub is_binary: bool,
    /// True if writers must compute the attribute. In an imported table it may replace a field of
    /// the same name.
    pub is_added: bool,
    /// The `(entity index, template)` pair of each entity with this attribute.
    pub templates: Vec<(EntityId, KeyTemplate)>,
}

impl KeyAttribute {
    pub fn find_template(&self, entity: EntityId) -> Option<&KeyTemplate> {
        self.templates
            .iter()
            .find(|(template_entity, _)| *template_entity == entity)
            .map(|(_, template)| template)
    }

    pub fn get_type_code(&self) -> &'static str {
        match self {
            Self {
                is_binary: true, ..
            } => "B",
            Self {
                is_number: true, ..
            } => "N",
            _ => "S",
        }
    }
}

/// The schema of a table or a secondary index.
#[derive(Clone)]
pub struct StoreSchema {
    pub name: String,
    pub is_local: bool,
    pub pk: Vec<KeyAttribute>,
    pub sk: Vec<KeyAttribute>,
    /// The projected non-key attributes. `None` if all attributes are projected.
    pub included: Option<Vec<String>>,
    pub throughput: ThroughputSettings,
}

impl StoreSchema {
    pub fn iter_key_attributes(&self) -> impl Iterator<Item = &KeyAttribute> {
        self.pk.iter().chain(&self.sk)
    }

    /// Iterates over the key attributes, each with its `KeyType`.
    pub fn iter_key_schema(&self) -> impl Iterator<Item = (&KeyAttribute, &'static str)> {
        self.pk
            .iter()
            .map(|attribute| (attribute, "HASH"))
            .chain(self.sk.iter().map(|attribute| (attribute, "RANGE")))
    }

    pub fn get_projection_type(&self) -> &'static str {
        match self.included.as_deref() {
            None => "ALL",
            Some([]) => "KEYS_ONLY",
            Some(_) => "INCLUDE",
        }
    }

    pub fn get_non_key_attributes(&self) -> Option<&[String]> {
        self.included.as_deref().filter(|names| !names.is_empty())
    }
}

/// The relation of a design's table to the scenario's deployed table.
#[derive(Clone, Copy, PartialEq)]
pub enum DeploymentRelation {
    /// No deployed table corresponds to it.
    New,
    /// The design's table is the deployed table. Its GSIs or capacity may differ.
    InPlace,
    /// The key or LSIs differ, which requires a second table whose name and address end in
    /// `version`.
    Successor { version: usize },
}

#[derive(Clone)]
pub struct TableSchema {
    /// The id of the table in the workload.
    pub base: StoreId,
    /// An alphanumeric id that a successor shares with its deployed table. Logical ids and construct
    /// ids are derived from it.
    pub id: String,
    /// The position in `ExportContext::list_deployed_tables` of the table that this one is or succeeds.
    pub deployed_position: Option<usize>,
    /// The table followed by its indexes, in the order of `Workload::stores`. Use `get_store`.
    pub stores: Vec<StoreSchema>,
    /// The deployed indexes that are retained although they are not in the design.
    pub retained: Vec<StoreSchema>,
    pub is_infrequent_access: bool,
    /// The attribute that stores each item's entity name, if any read must tell entities apart.
    pub discriminator: Option<String>,
    pub relation: DeploymentRelation,
    /// False if CloudFormation generates the name. The table's `name` is then its logical id.
    pub has_name: bool,
    pub settings: TableSettings,
}

/// Whether `name` contains a CloudFormation dynamic reference or a CDK token. Both are expanded,
/// and cannot be escaped.
pub fn has_dynamic_reference(name: &str) -> bool {
    name.contains("{{resolve:") || name.contains("${Token[")
}

/// Builds the schema of `store` and allocates its key attribute names. `deployed` is the deployed
/// store with the same keys, if any. `table` is `None` if `store` is the base table.
fn build_store_schema(
    namer: &mut AttributeNamer,
    store: &Store,
    name: String,
    deployed: Option<&DeployedStore>,
    table: Option<&StoreSchema>,
    quota: f64,
) -> StoreSchema {
    let is_local = store.is_lsi();
    let is_sparse = store
        .stored_entities
        .iter()
        .any(|stored_entity| !stored_entity.key_schema.conditions.is_empty());
    let prefix = if table.is_some() {
        format!("{}_", name.replace(['-', '.'], "_"))
    } else {
        String::new()
    };
    let keys = StoreKeys::new(store);
    let pk = match (table.filter(|_| is_local), deployed) {
        (Some(table), _) => table.pk.clone(),
        (None, Some(deployed)) => namer.reuse_key_attributes(&deployed.pk, keys.pk),
        (None, None) => {
            namer.allocate_key_attributes(keys.pk, &format!("{prefix}pk"), &[], is_sparse)
        }
    };
    let sk = match deployed {
        Some(deployed) => namer.reuse_key_attributes(&deployed.sk, keys.sk),
        None => namer.allocate_key_attributes(
            keys.sk,
            &format!("{prefix}sk"),
            &pk,
            is_sparse && is_local,
        ),
    };
    let throughput = store
        .get_capacity()
        .map(|capacity| ThroughputSettings::new(capacity, quota))
        .unwrap_or_default();
    StoreSchema {
        name,
        is_local,
        pk,
        sk,
        included: None,
        throughput,
    }
}

/// Allocates a valid name for a new index, with a version suffix if `deployed_names` contains the
/// design's name.
fn allocate_index_name(
    store: &Store,
    deployed_names: &[&str],
    index_names: &mut NameAllocator,
) -> String {
    let name = names::to_resource_name(&store.name)
        .or_else(|| names::to_resource_name(&format!("{}-index", store.name)));
    let name = name.unwrap_or_default();
    if !deployed_names.contains(&name.as_str()) {
        return index_names.allocate_name(&name);
    }
    (2..)
        .map(|version| format!("{name}-v{version}"))
        .find(|name| index_names.reserve_name(name))
        .unwrap_or_default()
}

impl TableSchema {
    /// Returns the schema of each table of the design.
    pub(super) fn list_schemas(context: ExportContext) -> Result<Vec<Self>, Diagnostic> {
        let tables = context.evaluation.assessment.workload.iter_base_store_ids();
        tables
            .zip(context.identify_tables())
            .map(|(table, identity)| Self::from_table(context, table, identity))
            .collect()
    }

    fn from_table(
        context: ExportContext,
        base: StoreId,
        identity: TableIdentity,
    ) -> Result<Self, Diagnostic> {
        let workload = &context.evaluation.assessment.workload;
        let inputs = &context.scenario.inputs;
        let quota = inputs.assumptions.quota;
        let design = context.design.find_table(base).ok_or(msg!("no-design"))?;
        let table_store = &workload.stores[base];
        let index_stores =
            &workload.stores.iter().as_slice()[base.index() + 1..][..design.indexes.len()];
        let stored_entities = &table_store.stored_entities;
        let deployed_tables = context.list_deployed_tables();
        let deployed = identity
            .deployed_position
            .map(|position| deployed_tables[position]);
        let baseline = deployed.map(|deployed| Baseline {
            deployed,
            stored_entities,
            params: &inputs.params,
        });
        let matches = match baseline {
            Some(baseline) => baseline.match_indexes(&design.indexes, index_stores),
            None => vec![None; index_stores.len()],
        };
        let (relation, name) = match baseline {
            None => (DeploymentRelation::New, identity.new_name),
            Some(baseline) if baseline.needs_new_table(table_store, &design.indexes, &matches) => {
                let version = deployed::find_unused_version(baseline.deployed, &deployed_tables);
                (
                    DeploymentRelation::Successor { version },
                    format!("{}-v{version}", deployed::get_table_name(baseline.deployed)),
                )
            }
            Some(baseline) => (
                DeploymentRelation::InPlace,
                deployed::get_table_name(baseline.deployed).to_owned(),
            ),
        };

        let mut namer = AttributeNamer::new(stored_entities, baseline);
        let matching_baseline = baseline.filter(|candidate| {
            candidate.matches_store(&candidate.deployed.table, &StoreKeys::new(table_store))
        });
        let mut stores = vec![build_store_schema(
            &mut namer,
            table_store,
            name,
            matching_baseline.map(|candidate| &candidate.deployed.table),
            None,
            quota,
        )];
        // For a successor, only the names of the copied indexes are reserved.
        let is_reserved = |index: &&DeployedIndex| {
            relation == DeploymentRelation::InPlace
                || index.unmodeled
                || matches
                    .iter()
                    .flatten()
                    .any(|candidate| candidate.name == index.name)
        };
        let deployed_indexes = deployed.iter().flat_map(|deployed| &deployed.indexes);
        let deployed_names: Vec<&str> = deployed_indexes
            .filter(is_reserved)
            .map(|index| index.name.as_str())
            .collect();
        let mut index_names = NameAllocator::with_reserved(deployed_names.iter().copied());
        for (store, matched) in index_stores.iter().zip(&matches) {
            let name = matched.map_or_else(
                || allocate_index_name(store, &deployed_names, &mut index_names),
                |candidate| candidate.name.clone(),
            );
            let index = build_store_schema(
                &mut namer,
                store,
                name,
                matched.map(|candidate| &candidate.store),
                stores.first(),
                quota,
            );
            if index
                .iter_key_attributes()
                .any(|candidate| candidate.templates.len() < store.stored_entities.len())
            {
                let path = context
                    .design
                    .get_location_path(store.location)
                    .join(keyheat_scenario::schema::index::PK.key);
                return Err(Diagnostic::new(
                    path,
                    msg!("export-uneven-key", index = &store.name),
                ));
            }
            stores.push(index);
        }

        let needs_discriminator = std::iter::once(base)
            .chain(workload.iter_table_index_ids(base))
            .any(|store| projection::reads_discriminator(workload, store));
        let mut settings = deployed
            .map(|deployed| deployed.settings.clone())
            .unwrap_or_default();
        settings.deletion_protection |= relation != DeploymentRelation::InPlace;
        if stored_entities
            .iter()
            .any(|stored| workload.ttls[stored.entity].is_some())
        {
            (settings.ttl_attribute).get_or_insert_with(|| namer.names.allocate_name("expires_at"));
        }
        let mut schema = Self {
            base,
            id: identity.id,
            deployed_position: identity.deployed_position,
            stores,
            retained: Vec::new(),
            is_infrequent_access: design.class == TableClass::InfrequentAccess,
            discriminator: needs_discriminator.then(|| namer.names.allocate_name("entity")),
            relation,
            has_name: deployed.is_none_or(|deployed| deployed.name.is_some()),
            settings,
        };
        for (position, (index, matched)) in design.indexes.iter().zip(&matches).enumerate() {
            let required =
                schema.list_projected_attributes(workload, schema.get_index_id(position), index);
            schema.stores[position + 1].included = match matched {
                Some(matched) => {
                    deployed::list_included_attributes(&matched.project).map(|mut included| {
                        // A successor's index no longer projects the old table's key implicitly.
                        if relation != DeploymentRelation::InPlace {
                            let mut seen =
                                NameAllocator::with_reserved(included.iter().map(String::as_str));
                            included.extend(
                                required
                                    .into_iter()
                                    .flatten()
                                    .filter(|name| seen.reserve_name(name)),
                            );
                        }
                        included
                    })
                }
                None => required,
            };
        }
        if let Some(deployed) = deployed {
            schema.inherit_deployed_settings(deployed, workload, &matches, quota);
        }
        schema.add_features(design, &inputs.prices.region);
        Ok(schema)
    }

    pub fn get_table(&self) -> &StoreSchema {
        &self.stores[0]
    }

    /// Returns the schema of `store`, which is this table or one of its indexes.
    pub fn get_store(&self, store: StoreId) -> &StoreSchema {
        &self.stores[store.index() - self.base.index()]
    }

    fn get_index_id(&self, position: usize) -> StoreId {
        StoreId::new(self.base.index() + 1 + position)
    }

    pub fn iter_indexes_by_kind(&self, is_local: bool) -> impl Iterator<Item = &StoreSchema> {
        self.list_indexes()
            .filter(move |index| index.is_local == is_local)
    }

    /// Returns the design's indexes, followed by `retained`.
    pub fn list_indexes(&self) -> impl Iterator<Item = &StoreSchema> {
        self.stores[1..].iter().chain(&self.retained)
    }

    pub fn find_index(&self, name: &str) -> Option<&StoreSchema> {
        self.list_indexes().find(|index| index.name == name)
    }

    /// Returns the distinct key attributes of the table and all indexes.
    pub fn list_key_attributes(&self) -> Vec<&KeyAttribute> {
        let mut seen = NameAllocator::default();
        self.stores
            .iter()
            .chain(&self.retained)
            .flat_map(StoreSchema::iter_key_attributes)
            .filter(|attribute| seen.reserve_name(&attribute.name))
            .collect()
    }

    pub fn get_billing_mode(&self) -> &'static str {
        if self.get_table().throughput.provisioned.is_some() {
            "PROVISIONED"
        } else {
            "PAY_PER_REQUEST"
        }
    }

    /// Returns a line for each attribute that writers must add, with its template and the entity
    /// and conditions that it applies to.
    pub fn describe_added_attributes(&self, workload: &Workload) -> Vec<String> {
        let mut lines = Vec::new();
        for (store_schema, store) in self
            .stores
            .iter()
            .zip(workload.stores.iter().skip(self.base.index()))
        {
            let store_pk = if store_schema.is_local {
                &[][..]
            } else {
                &store_schema.pk
            };
            for attribute in store_pk
                .iter()
                .chain(&store_schema.sk)
                .filter(|attribute| attribute.is_added)
            {
                for (stored_entity, (_, template)) in
                    store.stored_entities.iter().zip(&attribute.templates)
                {
                    let population = &stored_entity.population;
                    let entity =
                        (workload.get_entity_count() > 1).then(|| population.sample.name.clone());
                    let conditions = stored_entity.key_schema.conditions.iter();
                    let conditions = conditions.map(|(field, value)| {
                        format!("{} = {value}", population.get_field_name(*field))
                    });
                    let scope = entity
                        .into_iter()
                        .chain(conditions)
                        .collect::<Vec<_>>()
                        .join(", ");
                    let scope = if scope.is_empty() {
                        scope
                    } else {
                        format!("  ({scope})")
                    };
                    lines.push(layout::to_single_line(&format!(
                        "{} = {}{scope}",
                        attribute.name,
                        template.to_source()
                    )));
                }
            }
        }
        lines
    }
}
