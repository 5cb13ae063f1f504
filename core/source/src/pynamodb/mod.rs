//! Reads PynamoDB models. Models with the same table name and keys are entities of one table.

mod attributes;

use crate::builder::ModelBuilder;
use crate::javascript::{Kind, Span, Value};
use crate::python::{ObjectId, Program};
use crate::resource::Store;
use crate::{DiagnosticKind, EntityKeys, Library, SourceEntity};
use attributes::{Attribute, find_constructor_call, get_library_constant, read_attributes};
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, BTreeSet};

struct Index {
    /// The model's member that holds the index.
    member_name: String,
    class: ObjectId,
    attributes: Vec<Attribute>,
    store: Store,
}

struct Model<'a> {
    class: ObjectId,
    name: &'a str,
    table_name: Option<&'a Value>,
    discriminator: Option<&'a Value>,
    attributes: Vec<Attribute>,
    indexes: Vec<Index>,
    span: Span,
}

/// Returns the partition key, then the sort key if there is one.
fn find_keys(attributes: &[Attribute]) -> Option<(&Attribute, Option<&Attribute>)> {
    let partition_key = attributes.iter().find(|other| other.is_hash_key)?;
    Some((
        partition_key,
        attributes.iter().find(|other| other.is_range_key),
    ))
}

struct ModelReader<'a, 'b, 'c> {
    program: &'a Program,
    builder: &'b mut ModelBuilder<'c>,
}

impl<'a> ModelReader<'a, '_, '_> {
    /// Returns a member of the `Meta` of `class`.
    fn find_setting(&self, class: ObjectId, name: &str) -> Option<&'a Value> {
        let objects = &self.program.objects;
        let meta = objects.find_member(class, "Meta")?.value.as_object_id()?;
        Some(&objects.find_member(meta, name)?.value).filter(|value| value.is_defined())
    }

    /// Returns a setting, or the argument of `create_table` that overrides it, or null.
    fn read_setting(&mut self, class: ObjectId, name: &str) -> Json {
        let calls = self.program.class_method_calls.iter();
        let argument = calls
            .filter(|(receiver, method, _)| *receiver == class && &**method == "create_table")
            .find_map(|(_, _, keywords)| keywords.get(name));
        let Some(value) = argument.or(self.find_setting(class, name)) else {
            return Json::Null;
        };
        match get_library_constant(value) {
            Some(constant) => json!(constant),
            None => self.program.trace.resolve_json(value, self.builder),
        }
    }

    fn read_units(&mut self, class: ObjectId) -> [Json; 2] {
        ["read_capacity_units", "write_capacity_units"].map(|name| self.read_setting(class, name))
    }

    fn has_base(&self, class: ObjectId, suffix: &str) -> bool {
        let class = self.program.objects.get_class(class);
        let mut bases = class.into_iter().flat_map(|class| &class.external_bases);
        bases.any(|base| base.get_name().ends_with(suffix))
    }

    fn is_index(&self, class: ObjectId) -> bool {
        self.has_base(class, "SecondaryIndex") || self.find_setting(class, "projection").is_some()
    }

    fn create_store(&self, attributes: &[Attribute], span: Span) -> Option<Store> {
        let (partition_key, sort_key) = find_keys(attributes)?;
        Some(Store {
            partition_key: vec![partition_key.to_key_attribute()],
            sort_key: Vec::from_iter(sort_key.map(Attribute::to_key_attribute)),
            location: self.program.trace.locate_span(span),
            ..Store::default()
        })
    }

    fn read_projection(&mut self, class: ObjectId, store: &mut Store) {
        let trace = &self.program.trace;
        let Some(projection) = self.find_setting(class, "projection") else {
            return store.set_projection(json!("ALL"), Json::Null);
        };
        let call = find_constructor_call(self.program, projection);
        match call
            .as_ref()
            .map(|call| (call.callee.get_name(), &call.arguments[0]))
        {
            Some(("AllProjection", _)) => store.set_projection(json!("ALL"), Json::Null),
            Some(("KeysOnlyProjection", _)) => store.set_projection(json!("KEYS_ONLY"), Json::Null),
            Some(("IncludeProjection", argument)) => {
                let names = argument.get("non_attr_keys").unwrap_or(argument);
                store.set_projection(json!("INCLUDE"), trace.resolve_json(names, self.builder));
            }
            _ => {
                let projection_type = trace.resolve_with_guess(projection, "ALL", self.builder);
                store.set_projection(json!(projection_type), Json::Null);
            }
        }
    }

    fn read_index(&mut self, member_name: &str, class: ObjectId) -> Option<Index> {
        let attributes = read_attributes(self.program, class, self.builder);
        let mut store =
            self.create_store(&attributes, self.program.objects.get_class(class)?.span)?;
        store.index_name = json!(match self.find_setting(class, "index_name") {
            Some(name) => (self.program.trace).resolve_with_guess(name, member_name, self.builder),
            None => member_name.to_owned(),
        });
        store.is_local = self.has_base(class, "LocalSecondaryIndex");
        self.read_projection(class, &mut store);
        Some(Index {
            member_name: member_name.to_owned(),
            class,
            attributes,
            store,
        })
    }

    fn read_indexes(&mut self, model: ObjectId) -> Vec<Index> {
        let Program { objects, trace, .. } = self.program;
        let mut indexes = Vec::new();
        for member in objects.list_members(model) {
            let instance = member
                .value
                .as_object_id()
                .and_then(|id| objects.get_instance(id));
            let index = match (
                instance,
                member.value.as_call().map(|id| trace.get_call(id)),
            ) {
                (Some(instance), _) if self.is_index(instance.class) => {
                    self.read_index(&member.name, instance.class)
                }
                // Its class is in a file that is missing.
                (_, Some(call))
                    if ["Index", "GSI"]
                        .iter()
                        .any(|part| call.callee.get_name().contains(part)) =>
                {
                    None
                }
                _ => continue,
            };
            if index.is_none() {
                trace.report_diagnostic(
                    DiagnosticKind::UnresolvedDeclaration,
                    member.value.span,
                    self.builder,
                );
            }
            indexes.extend(index);
        }
        indexes
    }

    fn read_model(&mut self, class: ObjectId) -> Option<Model<'a>> {
        let Program { objects, trace, .. } = self.program;
        let definition = objects.get_class(class)?;
        let uses_library = objects.list_members(class).iter().any(|member| {
            let call = find_constructor_call(self.program, &member.value);
            call.is_some_and(|call| {
                call.callee
                    .get_module_specifier()
                    .is_some_and(|name| name.starts_with("pynamodb"))
            })
        });
        if !uses_library || self.is_index(class) || self.has_base(class, "Attribute") {
            return None;
        }
        // A class without an external base is a mixin.
        definition.external_bases.first()?;
        Some(Model {
            class,
            name: &definition.name,
            table_name: self.find_setting(class, "table_name"),
            discriminator: definition.keywords.get("discriminator"),
            attributes: read_attributes(self.program, class, self.builder),
            indexes: self.read_indexes(class),
            span: Span {
                end: definition.span.start + trace.get_text(definition.span).find(':')? as u32,
                ..definition.span
            },
        })
    }

    /// Returns a text that is equal for the models of one table.
    fn identify_table(&self, model: &Model) -> String {
        let name = match model.table_name.map(|name| (&name.kind, name.span)) {
            Some((Kind::String(name), _)) => &**name,
            Some((_, span)) => self.program.trace.get_text(span),
            None => model.name,
        };
        let keys = find_keys(&model.attributes).map(|(partition_key, sort_key)| {
            (
                partition_key.get_stored_name(),
                sort_key.map(Attribute::get_stored_name),
            )
        });
        format!("{name} {keys:?}")
    }

    /// Adds the table of `models`, with the settings of the first and the indexes of all.
    fn add_table(&mut self, models: &[&Model], indexes: &[&Index]) -> Option<usize> {
        let first = models.first()?;
        let mut store = self.create_store(&first.attributes, first.span)?;
        let mut index_stores: Vec<Store> =
            indexes.iter().map(|index| index.store.clone()).collect();
        let mut mode = self.read_setting(first.class, "billing_mode");
        if mode.is_null() || mode == "PROVISIONED" {
            let index_classes = indexes.iter().map(|index| index.class);
            let global_indexes = index_stores
                .iter_mut()
                .zip(index_classes)
                .filter(|(store, _)| !store.is_local);
            let units: Vec<(&mut Store, [Json; 2])> = std::iter::once((&mut store, first.class))
                .chain(global_indexes)
                .map(|(store, class)| (store, self.read_units(class)))
                .collect();
            // If any units are missing, the table must have been created by other means.
            mode = Json::Null;
            if units.iter().all(|(_, pair)| !pair.contains(&Json::Null)) {
                mode = json!("PROVISIONED");
                for (store, pair) in units {
                    store.set_provisioned_units(pair);
                }
            }
        }
        store.set_stream(self.read_setting(first.class, "stream_view_type"));
        let mut attributes = models.iter().flat_map(|model| &model.attributes);
        let ttl = attributes.find(|attribute| attribute.class_name == "TTLAttribute");
        store.set_ttl_attribute(json!(ttl.map(Attribute::get_stored_name)));
        store.set_property("BillingMode", mode);
        let mut table = store.into_table(first.name, Library::PynamoDb, index_stores);
        if let Some(name) = first.table_name {
            self.program
                .trace
                .set_table_name(&mut table, name, self.builder);
        }
        Some(self.builder.add_table(table))
    }

    fn add_entity(&mut self, model: &Model, table_index: usize, indexes: &[&Index]) {
        let location = self.program.trace.locate_span(model.span);
        let mut attributes = model.attributes.clone();
        // An index may have a key that its model does not declare.
        for key in model.indexes.iter().flat_map(|index| &index.attributes) {
            let is_same = |other: &Attribute| other.get_stored_name() == key.get_stored_name();
            if (key.is_hash_key || key.is_range_key) && !attributes.iter().any(is_same) {
                let mut attribute = key.clone();
                attribute.declared.name = key.get_stored_name().to_owned();
                attribute.declared.stored_name = None;
                attribute.declared.is_required = false;
                attributes.push(attribute);
            }
        }
        let build_keys = |keys: &[Attribute], index: Option<&Index>| {
            let build_templates = |key: &Attribute| {
                let mut candidates = attributes.iter();
                let own = candidates.find(|other| other.get_stored_name() == key.get_stored_name());
                Some(vec![key.to_template(&own?.declared.name)])
            };
            let (mut partition_key, sort_key) = find_keys(keys)?;
            if index.is_some_and(|index| index.store.is_local) {
                partition_key = find_keys(&model.attributes)?.0;
            }
            Some(EntityKeys {
                index_name: index
                    .and_then(|index| Some(index.store.index_name.as_str()?.to_owned())),
                access_pattern: index.map(|index| index.member_name.clone()),
                partition_key: build_templates(partition_key)?,
                sort_key: sort_key.map_or(Some(Vec::new()), build_templates)?,
                location: index
                    .map_or(&location, |index| &index.store.location)
                    .clone(),
                ..EntityKeys::default()
            })
        };
        let index_keys =
            (indexes.iter()).filter_map(|index| build_keys(&index.attributes, Some(*index)));
        let keys = build_keys(&model.attributes, None)
            .into_iter()
            .chain(index_keys)
            .collect();
        for attribute in &mut attributes {
            if attribute.class_name == "DiscriminatorAttribute" {
                let value = (model.discriminator).map(|value| {
                    self.program
                        .trace
                        .resolve_with_guess(value, model.name, self.builder)
                });
                attribute.declared.values.extend(value);
            }
        }
        self.builder.model.entities.push(SourceEntity {
            name: model.name.to_owned(),
            library: Library::PynamoDb,
            table_index,
            attributes: attributes
                .into_iter()
                .map(|attribute| attribute.declared)
                .collect(),
            keys,
            location,
        });
    }

    /// Returns the models that have items. A base class has none, unless it has a discriminator
    /// value, or a table that its subclasses do not use.
    fn remove_abstract_models(&mut self, mut models: Vec<Model<'a>>) -> Vec<Model<'a>> {
        let Program { objects, trace, .. } = self.program;
        let identities: BTreeMap<ObjectId, Option<String>> = (models.iter())
            .map(|model| {
                let is_complete =
                    model.table_name.is_some() && find_keys(&model.attributes).is_some();
                (model.class, is_complete.then(|| self.identify_table(model)))
            })
            .collect();
        let mut abstract_classes = BTreeSet::new();
        for (class, identity) in &identities {
            let ancestors = objects.list_ancestors(*class).iter().skip(1);
            abstract_classes.extend(ancestors.copied().filter(|ancestor| {
                (identities.get(ancestor)).is_some_and(|other| other.is_none() || other == identity)
            }));
        }
        models.retain(|model| {
            model.discriminator.is_some() || !abstract_classes.contains(&model.class)
        });
        models.retain(|model| {
            let has_keys = find_keys(&model.attributes).is_some();
            if !has_keys && (model.table_name.is_some() || model.discriminator.is_some()) {
                trace.report_diagnostic(
                    DiagnosticKind::UnresolvedDeclaration,
                    model.span,
                    self.builder,
                );
            }
            has_keys
        });
        models
    }
}

pub fn read_models(program: &Program, builder: &mut ModelBuilder) {
    let mut reader = ModelReader { program, builder };
    let models = program
        .objects
        .list_ids()
        .filter_map(|id| reader.read_model(id))
        .collect();
    let models = reader.remove_abstract_models(models);
    let mut group_indexes = BTreeMap::new();
    let mut groups: Vec<Vec<&Model>> = Vec::new();
    for model in &models {
        let index = *group_indexes
            .entry(reader.identify_table(model))
            .or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        // A class in a function is defined once for each call.
        if groups[index].iter().all(|other| other.span != model.span) {
            groups[index].push(model);
        }
    }
    for group in groups {
        let mut names = BTreeSet::new();
        let indexes: Vec<&Index> = (group.iter().flat_map(|model| &model.indexes))
            .filter(|index| names.insert(index.store.index_name.as_str()))
            .collect();
        if let Some(table_index) = reader.add_table(&group, &indexes) {
            (group.iter()).for_each(|model| reader.add_entity(model, table_index, &indexes));
        }
    }
}
