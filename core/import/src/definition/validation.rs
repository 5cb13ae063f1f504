//! Validates a `TableDeclaration`. Prompts and errors use the property names of DynamoDB's API.

use super::declaration::{Declared, KeyType, Scalar, StoreDeclaration};
use super::{ACCESS_NAMES, TableCandidate, TableDefinition, origin};
use crate::prompts::{ImportError, ImportPrompt, PromptAnswers};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{
    Autoscale, Capacity, DefinitionFormat, IndexDesign, KeyDefinition, Projection, Region,
    StreamView, TableClass, TableDesign,
};

impl TableDefinition {
    pub fn from_candidate(
        candidate: &TableCandidate,
        answers: PromptAnswers,
    ) -> Result<Self, ImportError> {
        let reject = |cause: Message| msg!("in-table", table = &candidate.name, cause = cause);
        if let Some(prompt) = &candidate.origin.condition {
            return Err(prompt.clone().into());
        }
        if let Some(cause) = &candidate.origin.error {
            return Err(reject(cause.clone()).into());
        }
        let mut validator = DeclarationValidator {
            candidate,
            answers,
            prompts: Vec::new(),
            unresolved_count: 0,
            error: None,
            notes: Vec::new(),
            untranslated: Vec::new(),
        };
        let definition = validator.read_table_definition();
        for id in candidate.model.list_unresolved_ids() {
            validator.add_prompt(id, "KeySchema");
        }
        match validator.error {
            _ if !validator.prompts.is_empty() => Err(ImportError::NeedsAnswers(validator.prompts)),
            Some(cause) => Err(reject(cause).into()),
            None => {
                let deployed = origin::build_deployed_table(
                    candidate,
                    &definition.design,
                    &definition.attribute_types,
                    validator.untranslated,
                );
                Ok(Self {
                    notes: validator.notes,
                    deployed: Some(deployed),
                    ..definition
                })
            }
        }
    }
}

#[derive(Clone, Copy)]
struct ScalingBounds {
    min_units: Option<f64>,
    max_units: Option<f64>,
    target_percent: Option<f64>,
}

struct DeclarationValidator<'a> {
    candidate: &'a TableCandidate,
    answers: PromptAnswers<'a>,
    prompts: Vec<ImportPrompt>,
    /// The number of unresolved values encountered so far.
    unresolved_count: usize,
    error: Option<Message>,
    notes: Vec<Message>,
    /// Capacity settings that the design cannot represent.
    untranslated: Vec<String>,
}

impl DeclarationValidator<'_> {
    fn add_prompt(&mut self, id: &str, property: &str) {
        if self.prompts.iter().all(|prompt| prompt.id != id) {
            let question = msg!("ask-value", name = id, property = property);
            let prompt = self.candidate.model.build_prompt(id);
            self.prompts
                .push(prompt.unwrap_or_else(|| ImportPrompt::from_options(id, question, &[])));
        }
    }

    fn add_error(&mut self, error: Message) {
        self.error.get_or_insert(error);
    }

    /// Returns the value of `declared`. Records a prompt for `property` if it is unresolved, or an
    /// error if it is malformed.
    fn get_value<'v, T>(&mut self, declared: &'v Declared<T>, property: &str) -> Option<&'v T> {
        match declared {
            Declared::Absent | Declared::Value(_) => {}
            Declared::Unresolved(id) => {
                self.add_prompt(id, property);
                self.unresolved_count += 1;
            }
            Declared::NotMap(text) => {
                self.add_error(msg!(
                    "value-not-structure",
                    property = property,
                    value = text
                ));
            }
            Declared::NotList(text) => {
                self.add_error(msg!("value-not-list", property = property, value = text));
            }
        }
        declared.as_value()
    }

    fn get_list<'v, T>(&mut self, list: &'v Declared<Vec<T>>, property: &str) -> &'v [T] {
        self.get_value(list, property).map_or(&[], Vec::as_slice)
    }

    fn parse_positive_number(&mut self, text: &str, property: &str) -> Option<f64> {
        let number = text
            .trim()
            .parse::<f64>()
            .ok()
            .filter(|number| number.is_finite());
        if number.is_none() {
            self.add_error(msg!("value-not-number", field = property, value = text));
        }
        // AWS uses 0 or -1 for an unset value.
        number.filter(|number| *number > 0.0)
    }

    fn read_positive_number(&mut self, scalar: &Scalar, property: &str) -> Option<f64> {
        let text = self.get_value(scalar, property)?;
        self.parse_positive_number(text, property)
    }

    /// Returns the read and write values of `pair`. `*` in `property` is replaced with `Read` or
    /// `Write`.
    fn read_capacity_pair(&mut self, pair: &[Scalar; 2], property: &str) -> [Option<f64>; 2] {
        [0, 1].map(|index| {
            self.read_positive_number(&pair[index], &property.replace('*', ACCESS_NAMES[index]))
        })
    }

    fn read_key_schema(&mut self, store: &StoreDeclaration) -> [Vec<KeyDefinition>; 2] {
        let keys = self.get_list(&store.keys, "KeySchema");
        [KeyType::Hash, KeyType::Range].map(|expected_key_type| {
            let mut templates = Vec::new();
            for key in keys {
                if self.get_value(&key.key_type, "KeyType") == Some(&expected_key_type) {
                    let name = self.get_value(&key.attribute, "AttributeName");
                    templates.extend(name.filter(|name| !name.is_empty()).cloned());
                }
            }
            match templates.is_empty() {
                true => Vec::new(),
                false => vec![KeyDefinition {
                    entity: None,
                    templates,
                }],
            }
        })
    }

    fn read_scaling_bounds(
        &mut self,
        index_name: &str,
        access_index: usize,
    ) -> Option<ScalingBounds> {
        let candidate = self.candidate;
        let scaling = candidate
            .declaration
            .find_scaling(index_name, access_index)?;
        for bounds in &scaling.scheduled_bounds {
            let bounds: Vec<String> = ["MinCapacity", "MaxCapacity"]
                .iter()
                .zip(bounds)
                .filter_map(|(name, bound)| Some(format!("{name}: {}", bound.as_value()?)))
                .collect();
            let store = if index_name.is_empty() {
                candidate.name.as_str()
            } else {
                index_name
            };
            self.notes.push(msg!(
                "scheduled-scaling",
                store = store,
                unit = ["RCU", "WCU"][access_index],
                bounds = bounds.join(", ")
            ));
        }
        Some(ScalingBounds {
            target_percent: self.read_positive_number(&scaling.target_percent, "TargetValue"),
            min_units: self.read_positive_number(&scaling.min_units, "MinCapacity"),
            max_units: self.read_positive_number(&scaling.max_units, "MaxCapacity"),
        })
    }

    fn read_provisioned_capacity(
        &mut self,
        store: &StoreDeclaration,
        index_name: &str,
    ) -> Capacity {
        let unresolved_before = self.unresolved_count;
        let scaling = [0, 1].map(|access_index| self.read_scaling_bounds(index_name, access_index));
        let units = [0, 1].map(|access_index| {
            let access = ACCESS_NAMES[access_index];
            let min_units = scaling[access_index].and_then(|bounds| bounds.min_units);
            let property = format!("ProvisionedThroughput.{access}CapacityUnits");
            let id = format!("{index_name}.{access}CapacityUnits");
            let id = id.trim_start_matches('.');
            let units = self
                .read_positive_number(&store.provisioned_units[access_index], &property)
                .or(min_units)
                .or_else(|| {
                    let answer = self.answers.get(id)?;
                    self.parse_positive_number(answer, id)
                });
            // If a value was unresolved, its prompt has already been added.
            if units.is_none() && self.unresolved_count == unresolved_before {
                self.add_prompt(id, &property);
            }
            units.unwrap_or(1.0).max(min_units.unwrap_or(0.0))
        });
        let get_bounds = |get_bound: fn(ScalingBounds) -> Option<f64>| {
            [0, 1].map(|index| scaling[index].map_or(Some(units[index]), get_bound))
        };
        let [read_target, write_target] = scaling.map(|bounds| bounds?.target_percent);
        if read_target
            .zip(write_target)
            .is_some_and(|(read, write)| read != write)
        {
            self.untranslated
                .push("ReadCapacityUtilization.TargetValue".to_owned());
        }
        let autoscale = scaling.iter().any(Option::is_some).then(|| Autoscale {
            schedule: Vec::new(),
            target: write_target
                .or(read_target)
                .map_or(Autoscale::DEFAULT_TARGET, |percent| percent / 100.0),
            min: get_bounds(|bounds| bounds.min_units),
            max: get_bounds(|bounds| bounds.max_units),
        });
        Capacity::Provisioned { units, autoscale }
    }

    /// `index_name` is empty for the table.
    fn read_capacity(
        &mut self,
        store: &StoreDeclaration,
        index_name: &str,
        on_demand: bool,
    ) -> Capacity {
        let warm = self.read_capacity_pair(&store.warm_units, "WarmThroughput.*UnitsPerSecond");
        if on_demand {
            let max = self.read_capacity_pair(
                &store.max_on_demand_units,
                "OnDemandThroughput.Max*RequestUnits",
            );
            return Capacity::OnDemand { warm, max };
        }
        if warm != [None; 2] {
            self.notes
                .extend(index_name.is_empty().then(|| msg!("warm-provisioned")));
            if self.candidate.origin.format != DefinitionFormat::DescribeTable {
                self.untranslated.push("WarmThroughput".to_owned());
            }
        }
        self.read_provisioned_capacity(store, index_name)
    }

    fn read_projection(&mut self, index: &StoreDeclaration) -> Projection {
        let projection_type = self.get_value(&index.projection_type, "Projection.ProjectionType");
        match projection_type.map(String::as_str) {
            Some("KEYS_ONLY") => Projection::Keys,
            Some("INCLUDE") => {
                let property = "Projection.NonKeyAttributes";
                let attributes = self.get_list(&index.non_key_attributes, property);
                let read_name = |(position, name): (usize, &Scalar)| {
                    self.get_value(name, &format!("{property}.{position}"))
                        .cloned()
                };
                Projection::Fields(
                    attributes
                        .iter()
                        .enumerate()
                        .filter_map(read_name)
                        .collect(),
                )
            }
            _ => Projection::All,
        }
    }

    fn read_index(
        &mut self,
        index: &StoreDeclaration,
        table_capacity: &Capacity,
        local: bool,
    ) -> IndexDesign {
        let name = self
            .get_value(&index.name, "IndexName")
            .cloned()
            .unwrap_or_default();
        let [pk, sk] = self.read_key_schema(index);
        let project = self.read_projection(index);
        if (if local { &sk } else { &pk }).is_empty() {
            self.add_error(msg!("index-has-no-key", index = &name));
        }
        // Units that DynamoDB would reject are preserved in the design, so that the error is
        // reported at their field.
        let on_demand = !table_capacity.is_provisioned() && !index.always_sends_units;
        let capacity = (!local).then(|| self.read_capacity(index, &name, on_demand));
        IndexDesign {
            name,
            pk: if local { Vec::new() } else { pk },
            sk,
            local,
            project,
            when: Vec::new(),
            locked: false,
            capacity: capacity.filter(|capacity| capacity != table_capacity),
        }
    }

    fn is_on_demand(&mut self) -> bool {
        let declaration = &self.candidate.declaration;
        let mode = self.get_value(&declaration.billing_mode, "BillingMode");
        match mode.map(|mode| mode.to_uppercase()).as_deref() {
            // The mode is unresolved, so do not prompt for capacity units yet.
            None if !declaration.billing_mode.is_absent() => true,
            // DescribeTable reports zero units only for an on-demand table.
            None => declaration.table.provisioned_units[1].as_number() == Some(0.0),
            Some("PROVISIONED") => false,
            Some("PAY_PER_REQUEST") => true,
            Some(other) => {
                self.add_error(msg!(
                    "not-one-of",
                    value = other,
                    options = "PAY_PER_REQUEST, PROVISIONED"
                ));
                true
            }
        }
    }

    fn read_table_definition(&mut self) -> TableDefinition {
        let candidate = self.candidate;
        let declaration = &candidate.declaration;
        let table = &declaration.table;
        // Adds a prompt for any unresolved variable in the name.
        self.get_value(&table.name, "TableName");
        let [pk, sk] = self.read_key_schema(table);
        if pk.is_empty() {
            self.add_error(msg!("table-has-no-key"));
        }
        let on_demand = self.is_on_demand();
        if on_demand && table.always_sends_units {
            self.add_error(msg!("throughput-on-demand"));
        }
        let capacity = self.read_capacity(table, "", on_demand);
        let mut indexes = Vec::new();
        let mut index_counts = Vec::new();
        for (list, property, local) in [
            (&declaration.global_indexes, "GlobalSecondaryIndexes", false),
            (&declaration.local_indexes, "LocalSecondaryIndexes", true),
        ] {
            for index in self.get_list(list, property) {
                indexes.push(self.read_index(index, &capacity, local));
                index_counts.extend(
                    index
                        .name
                        .as_value()
                        .cloned()
                        .zip(index.item_count.as_number()),
                );
            }
        }
        let class = match self.get_value(&declaration.table_class, "TableClass") {
            Some(class) if class == "STANDARD_INFREQUENT_ACCESS" => TableClass::InfrequentAccess,
            _ => TableClass::Standard,
        };
        let mut attribute_types = Vec::new();
        for attribute in self.get_list(&declaration.attributes, "AttributeDefinitions") {
            let attribute_type = self.get_value(&attribute.attribute_type, "AttributeType");
            let name = self.get_value(&attribute.name, "AttributeName");
            attribute_types.extend(
                name.cloned()
                    .zip(attribute_type.map(|code| code.to_uppercase())),
            );
        }
        let item_count = self.read_positive_number(&table.item_count, "ItemCount");
        let bytes = self.read_positive_number(&declaration.size_bytes, "TableSizeBytes");
        let settings = &candidate.origin.settings;
        let mut replicas: Vec<String> = Vec::new();
        for region in &settings.replicas {
            if Region::is_valid_code(region) && !replicas.contains(region) {
                replicas.push(region.clone());
            }
        }
        if !replicas.is_empty() {
            self.notes
                .push(msg!("read-replicas", regions = replicas.join(", ")));
        }
        let region = settings
            .home_region
            .as_ref()
            .or(declaration.region.as_ref())
            .filter(|region| {
                Region::is_valid_code(region)
                    && (!replicas.is_empty() || *region != Region::default().as_str())
            })
            .cloned();
        TableDefinition {
            name: candidate.name.clone(),
            design: TableDesign {
                pk,
                sk,
                indexes,
                capacity,
                class,
                replicas,
                pitr: settings.point_in_time_recovery,
                stream: settings
                    .stream
                    .as_deref()
                    .and_then(StreamView::from_api_name),
                ..TableDesign::default()
            },
            attribute_types,
            index_counts,
            deployed: None,
            model: candidate.model.clone(),
            item_count,
            region,
            item_bytes: bytes.zip(item_count).map(|(bytes, count)| bytes / count),
            notes: Vec::new(),
        }
    }
}
