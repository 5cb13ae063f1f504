//! Builds the design that has the keys, indexes and capacity of the declared tables.

mod coverage;

use crate::attributes::{AttributeResolver, AttributeValue, find_field, get_attribute_names};
use crate::locations::{MatchedTable, add_location, format_location, locate_key};
use crate::names::KeyRole;
use crate::tables::{TableQuery, find_deployed_table};
use crate::{CheckError, CheckInput};
use coverage::{describe_unmatched_entities, validate_infrastructure};
use keyheat_engine::keys::{KeyTemplate, Population};
use keyheat_import::{DeclaredTable, ImportError, SettingsCoverage, format_file_list};
use keyheat_messages::{Message, msg};
use keyheat_scenario::schema::root;
use keyheat_scenario::{
    Capacity, Design, DocumentEdit, Filter, IndexDesign, KeyDefinition, Projection,
    ScenarioDocument, ScenarioPath, ServiceDesign, TableDesign,
};
use std::rc::Rc;

/// The name of the design if the scenario has none, as in an imported scenario.
const DEFAULT_DESIGN_NAME: &str = "current";

pub struct AppliedDefinitions<'a> {
    pub design: Design,
    /// One element for each table of `design`.
    pub tables: Vec<MatchedTable<'a>>,
    pub notices: Vec<Message>,
}

impl AppliedDefinitions<'_> {
    /// Returns a copy of `original` whose only design is `design`.
    pub fn to_document(&self, original: &ScenarioDocument) -> ScenarioDocument {
        let mut document = original.clone();
        let path = ScenarioPath::from_key(root::DESIGN.key);
        document.apply_edit(&DocumentEdit::Remove(path.clone()));
        document.apply_edit(&DocumentEdit::Push(path, self.design.to_literal()));
        document
    }
}

/// Returns `declared` with the settings of `original` that the declaration of `table` cannot specify.
fn merge_capacity(declared: &Capacity, original: &Capacity, table: &DeclaredTable) -> Capacity {
    let mut merged = declared.clone();
    match (&mut merged, original) {
        _ if !table.has_capacity => return original.clone(),
        // A table retains the warm throughput from its previous peak traffic.
        (Capacity::OnDemand { warm, .. }, Capacity::OnDemand { warm: reached, .. }) => {
            *warm = [0, 1].map(|access| warm[access].or(reached[access]));
        }
        (
            Capacity::Provisioned { autoscale, .. },
            Capacity::Provisioned {
                autoscale: other, ..
            },
        ) if table.coverage != SettingsCoverage::All && autoscale.is_none() => {
            autoscale.clone_from(other);
        }
        _ => {}
    }
    merged
}

/// The values of the attributes of a partition key and a sort key, for one entity.
struct EntityKeys<'a> {
    population: &'a Population,
    values: [Vec<AttributeValue<'a>>; 2],
}

struct TableBuilder<'a> {
    resolver: AttributeResolver<'a>,
    matched: MatchedTable<'a>,
    notices: Vec<Message>,
}

impl<'a> TableBuilder<'a> {
    fn create_error(&self, index: Option<&str>, role: KeyRole, cause: Message) -> Message {
        add_location(locate_key(self.resolver.declared, index, role), cause)
    }

    fn describe_unknown_attribute(&self, attribute: &str, population: &Population) -> Message {
        let cause = msg!(
            "check-attribute-unknown",
            attribute = attribute,
            table = &self.resolver.declared.name,
            entity = &population.sample.name
        );
        cause.with_suggestion(attribute, population.sample.table.iter_names())
    }

    /// Returns the keys of each entity that has all of `keys`, which are `[pk, sk]`. Every entity
    /// must have the table's keys, and some entity each attribute of an index's.
    fn resolve_keys(
        &mut self,
        index: Option<&str>,
        keys: [&[KeyDefinition]; 2],
    ) -> Result<Vec<EntityKeys<'a>>, Message> {
        let resolver = &self.resolver;
        let mut entities: Vec<Option<EntityKeys>> = (resolver.populations.iter())
            .map(|population| {
                let values = Default::default();
                Some(EntityKeys { population, values })
            })
            .collect();
        for (role, key) in [KeyRole::Partition, KeyRole::Sort].into_iter().zip(keys) {
            for attribute in get_attribute_names(key) {
                let mut is_found = false;
                for (population, entity) in resolver.populations.iter().zip(&mut entities) {
                    let Some(value) = resolver.resolve_attribute(attribute, population) else {
                        if index.is_none() {
                            let cause = self.describe_unknown_attribute(attribute, population);
                            return Err(self.create_error(index, role, cause));
                        }
                        *entity = None;
                        continue;
                    };
                    is_found = true;
                    if let Some(entity) = entity {
                        entity.values[role as usize].push(value);
                    }
                }
                // Source code that omits an entity from an index is not an unknown attribute.
                let mut undeclared = (resolver.populations.iter())
                    .filter(|population| !resolver.has_source_entity(population));
                if let Some(population) = undeclared.next()
                    && !is_found
                    && !resolver.is_known_unused(attribute)
                {
                    let cause = self.describe_unknown_attribute(attribute, population);
                    return Err(self.create_error(index, role, cause));
                }
            }
        }
        let entities: Vec<EntityKeys> = entities.into_iter().flatten().collect();
        for entity in &entities {
            self.record_declarations(index, entity)?;
        }
        Ok(entities)
    }

    /// Validates the templates that source code declares for `entity`, and records their locations.
    fn record_declarations(
        &mut self,
        index: Option<&str>,
        entity: &EntityKeys,
    ) -> Result<(), Message> {
        let sample = &entity.population.sample;
        for (role, values) in [KeyRole::Partition, KeyRole::Sort]
            .into_iter()
            .zip(&entity.values)
        {
            for key in values.iter().filter_map(|value| value.declaration) {
                KeyTemplate::from_source(&key.template, &sample.table, self.resolver.params)
                    .map_err(|error| {
                        let cause = msg!(
                            "check-template-invalid",
                            template = &key.template,
                            entity = &sample.name,
                            cause = error.message
                        );
                        add_location(&key.location, cause)
                    })?;
                self.matched
                    .add_template(index, &sample.name, role, &key.location);
            }
        }
        Ok(())
    }

    /// Returns one shared definition if every entity of the table has the same templates.
    fn build_key(&self, entities: &[EntityKeys], role: KeyRole) -> Vec<KeyDefinition> {
        let build_definition = |entity: &EntityKeys| KeyDefinition {
            entity: Some(entity.population.sample.name.clone()),
            templates: (entity.values[role as usize].iter())
                .map(|value| value.template.clone())
                .collect(),
        };
        let mut key: Vec<KeyDefinition> = entities.iter().map(build_definition).collect();
        key.retain(|definition| !definition.templates.is_empty());
        if key.len() == self.resolver.populations.len()
            && key.iter().all(|other| other.templates == key[0].templates)
        {
            key.truncate(1);
            key.iter_mut().for_each(|shared| shared.entity = None);
        }
        key
    }

    /// Returns `None` if the index has no items of the scenario's entities.
    fn build_index(&mut self, declared: &IndexDesign) -> Result<Option<IndexDesign>, Message> {
        let entities = self.resolve_keys(Some(&declared.name), [&declared.pk, &declared.sk])?;
        if entities.is_empty() {
            self.notices
                .push(msg!("index-left-out", index = &declared.name));
            return Ok(None);
        }
        let AttributeResolver {
            schema,
            original: table,
            ..
        } = self.resolver;
        let coverage = self.resolver.declared.coverage;
        let original = table
            .indexes
            .iter()
            .find(|index| index.name == declared.name);
        let fields: Vec<&str> = (entities.iter())
            .flat_map(|entity| entity.population.sample.table.iter_names())
            .collect();
        let values = || {
            entities
                .iter()
                .flat_map(|entity| entity.values.iter().flatten())
        };
        let source_conditions: Vec<Option<Filter>> = (entities.iter())
            .map(|entity| {
                self.resolver
                    .find_source_condition(&declared.name, entity.population)
            })
            .collect();
        let has_source_template = values().any(|value| value.declaration.is_some());
        let condition = match source_conditions.as_slice() {
            [first @ Some(_), others @ ..] if others.iter().all(|other| other == first) => {
                first.as_ref()
            }
            _ => (values().filter_map(|value| value.condition))
                .find(|condition| !condition.is_empty())
                .or(original
                    .filter(|_| has_source_template)
                    .map(|index| &index.when)),
        };
        let capacity = merge_capacity(
            declared.capacity.as_ref().unwrap_or(&schema.capacity),
            (original.and_then(|index| index.capacity.as_ref())).unwrap_or(&table.capacity),
            self.resolver.declared,
        );
        let table_capacity =
            merge_capacity(&schema.capacity, &table.capacity, self.resolver.declared);
        Ok(Some(IndexDesign {
            pk: self.build_key(&entities, KeyRole::Partition),
            sk: self.build_key(&entities, KeyRole::Sort),
            project: match original.filter(|_| {
                coverage == SettingsCoverage::Keys && declared.project == Projection::All
            }) {
                Some(original) => original.project.clone(),
                None => declared.project.restrict_to_fields(&fields),
            },
            when: condition.cloned().unwrap_or_default(),
            capacity: (!declared.local && capacity != table_capacity).then_some(capacity),
            ..declared.clone()
        }))
    }

    /// Returns an error if one of the `skipped` declarations may define the table or its templates.
    fn validate_completeness(&self, skipped: &[(String, Message)]) -> Result<(), Message> {
        let resolver = &self.resolver;
        let attributes = get_attribute_names(&resolver.schema.pk);
        let is_described = |population: &&Population| {
            resolver.has_source_entity(population)
                || (attributes.iter()).all(|name| find_field(population, name).is_some())
        };
        let is_complete = resolver.declared.coverage != SettingsCoverage::Keys
            && resolver.populations.iter().all(is_described);
        let mut skipped = skipped.iter();
        match skipped.find(|(file, _)| !is_complete || resolver.declared.used_files.contains(file))
        {
            Some((_, cause)) => Err(msg!("check-declaration-skipped", cause = cause.clone())),
            None => Ok(()),
        }
    }

    fn build_table(&mut self) -> Result<TableDesign, Message> {
        let AttributeResolver {
            schema, original, ..
        } = self.resolver;
        let coverage = self.resolver.declared.coverage;
        let entities = self.resolve_keys(None, [&schema.pk, &schema.sk])?;
        let mut table = match coverage {
            SettingsCoverage::Keys => original.clone(),
            SettingsCoverage::Request => TableDesign {
                pitr: schema.pitr || original.pitr,
                replicas: match schema.replicas.is_empty() {
                    true => original.replicas.clone(),
                    false => schema.replicas.clone(),
                },
                ..schema.clone()
            },
            SettingsCoverage::All => schema.clone(),
        };
        table.name.clone_from(&original.name);
        table.entities.clone_from(&original.entities);
        table.capacity =
            merge_capacity(&schema.capacity, &original.capacity, self.resolver.declared);
        table.pk = self.build_key(&entities, KeyRole::Partition);
        table.sk = self.build_key(&entities, KeyRole::Sort);
        table.indexes.clear();
        for index in &schema.indexes {
            table.indexes.extend(self.build_index(index)?);
        }
        Ok(table)
    }
}

fn create_query<'a>(
    input: &CheckInput<'a>,
    table: &'a TableDesign,
    populations: &'a [Rc<Population>],
) -> TableQuery<'a> {
    let samples = populations.iter().map(|population| &population.sample);
    let entities: Vec<(&str, Vec<&str>)> = samples
        .filter(|sample| table.has_entity(&sample.name))
        .map(|sample| (sample.name.as_str(), sample.table.iter_names().collect()))
        .collect();
    TableQuery {
        name: table.name.as_deref(),
        deployed: find_deployed_table(input.scenario, table),
        is_only_table: entities.len() == populations.len(),
        entities,
    }
}

/// Returns the declared tables that `design` was imported from, or none if any is not found.
pub fn find_imported_tables<'a>(input: &CheckInput<'a>, design: &Design) -> Vec<MatchedTable<'a>> {
    let find_table = |table: &TableDesign| {
        let query = create_query(input, table, &[]);
        let declared = query
            .find_table(&input.definitions.declarations.tables, None)
            .ok();
        declared.map(MatchedTable::new)
    };
    let tables: Option<Vec<_>> = design.get_tables().iter().map(find_table).collect();
    tables.unwrap_or_default()
}

/// Returns each table of `original` with its declaration. Without a design, each entity is assigned
/// to a declared table of its own if no single table matches all of them.
fn match_tables<'a>(
    input: &CheckInput<'a>,
    original: Option<&Design>,
    populations: &[Rc<Population>],
) -> Result<Vec<(TableDesign, &'a DeclaredTable)>, CheckError> {
    let declared_tables = &input.definitions.declarations.tables;
    let find_table = |table: &TableDesign, requested_name| {
        create_query(input, table, populations).find_table(declared_tables, requested_name)
    };
    let single_table = [TableDesign::default()];
    let tables = original.map_or(single_table.as_slice(), Design::get_tables);
    let requested_name = input.table_name.filter(|name| {
        !["all", "*"].contains(name) || declared_tables.iter().any(|table| table.name == *name)
    });
    if requested_name.is_some() && tables.len() > 1 {
        return Err(msg!("check-table-option-unsuited", count = tables.len()).into());
    }
    let mut matches: Vec<(TableDesign, &DeclaredTable)> = Vec::new();
    if original.is_none() && requested_name.is_none() && declared_tables.len() > 1 {
        for population in populations {
            let entity = population.sample.name.clone();
            let mut table = TableDesign {
                entities: vec![entity.clone()],
                ..TableDesign::default()
            };
            let declared = find_table(&table, None)?;
            match matches
                .iter_mut()
                .find(|(_, other)| std::ptr::eq(*other, declared))
            {
                Some((existing, _)) => existing.entities.push(entity),
                None => {
                    table.name = Some(declared.name.clone());
                    matches.push((table, declared));
                }
            }
        }
        return Ok(matches);
    }
    for table in tables {
        let declared = find_table(table, requested_name)?;
        if let Some((other, _)) = matches.iter().find(|(_, it)| std::ptr::eq(*it, declared)) {
            let cause = msg!(
                "check-table-matched-twice",
                first = other.get_name(),
                second = table.get_name(),
                table = &declared.name
            );
            return Err(add_location(&declared.location, cause).into());
        }
        matches.push((table.clone(), declared));
    }
    Ok(matches)
}

/// Returns the design of `table`, or its error or prompts with the table's location.
fn get_located_design(table: &DeclaredTable) -> Result<&TableDesign, CheckError> {
    table.get_design().map_err(|error| match error {
        ImportError::Rejected(cause) => add_location(&table.location, cause).into(),
        ImportError::NeedsAnswers(mut prompts) => {
            for prompt in &mut prompts {
                if !table.located_prompt_ids.contains(&prompt.id) {
                    prompt.question = add_location(&table.location, prompt.question.clone());
                }
            }
            CheckError::NeedsAnswers(prompts)
        }
    })
}

/// `original` is the design whose keys are replaced.
pub fn apply_definitions<'a>(
    input: &CheckInput<'a>,
    original: Option<&Design>,
    populations: &[Rc<Population>],
) -> Result<AppliedDefinitions<'a>, CheckError> {
    let definitions = input.definitions;
    if let Some(design) = original.filter(|design| design.as_bucket().is_some()) {
        let cause = msg!("check-bucket-design", design = &design.name);
        return Err(add_location(&definitions.declarations.tables[0].location, cause).into());
    }
    let matches = match_tables(input, original, populations)?;
    let unused_files: Vec<&String> = (definitions.required_files.iter())
        .filter(|file| {
            matches
                .iter()
                .all(|(_, table)| !table.used_files.contains(file))
        })
        .collect();
    if !unused_files.is_empty() {
        let files = format_file_list(unused_files.into_iter());
        return Err(msg!("check-unused-files", files = files).into());
    }

    let mut design = original
        .cloned()
        .unwrap_or_else(|| Design::new(DEFAULT_DESIGN_NAME, ServiceDesign::Tables(Vec::new())));
    design.path = ScenarioPath::from_key(root::DESIGN.key).join(0);
    let (mut designs, mut tables) = (Vec::new(), Vec::new());
    let mut notices = definitions.declarations.notes.clone();
    for (table, declared) in &matches {
        let schema = get_located_design(declared)?;
        notices.push(msg!(
            "check-table-matched",
            table = &declared.name,
            location = format_location(&declared.location),
            design = &design.name
        ));
        let mut builder = TableBuilder {
            resolver: AttributeResolver {
                declared,
                schema,
                original: table,
                deployed: find_deployed_table(input.scenario, table),
                populations: (populations.iter().map(Rc::as_ref))
                    .filter(|population| table.has_entity(&population.sample.name))
                    .collect(),
                params: &input.scenario.inputs.params,
            },
            matched: MatchedTable::new(declared),
            notices: Vec::new(),
        };
        builder.validate_completeness(&definitions.declarations.skipped)?;
        if input.table_name.is_none() && definitions.has_directory {
            validate_infrastructure(&builder.resolver)?;
        }
        designs.push(builder.build_table()?);
        notices.extend(describe_unmatched_entities(&builder.resolver));
        notices.extend(builder.notices);
        tables.push(MatchedTable {
            declared,
            templates: builder.matched.templates,
        });
    }
    let unchecked: Vec<&String> = (definitions
        .declarations
        .tables
        .iter()
        .map(|table| &table.name))
    .filter(|name| matches.iter().all(|(_, table)| table.name != **name))
    .collect();
    if !unchecked.is_empty() {
        let tables = format_file_list(unchecked.into_iter());
        notices.push(msg!("check-tables-unchecked", tables = tables));
    }
    design.service = ServiceDesign::Tables(designs);
    Ok(AppliedDefinitions {
        design,
        tables,
        notices,
    })
}
