//! The table that a client library describes, and its entities.

use super::{
    fields::{Field, find_field, is_numeric, refer_to_attribute},
    keys::KeyComposer,
};
use crate::{
    AttributeType, DiagnosticKind, EntityKeys, KeyPart, Library, SourceAttribute, SourceEntity,
    builder::ModelBuilder,
    javascript::{Kind, Reference, Root, Span, Trace, Value},
    resource,
};

#[derive(Clone)]
pub struct KeyAttribute {
    pub name: String,
    /// `S`, `N` or `B`.
    pub key_type: &'static str,
    pub span: Span,
}

impl KeyAttribute {
    pub fn new(name: &str, attribute_type: AttributeType, span: Span) -> Self {
        let key_type = match attribute_type {
            AttributeType::Binary => "B",
            _ if is_numeric(attribute_type) => "N",
            _ => "S",
        };
        Self {
            name: name.to_owned(),
            key_type,
            span,
        }
    }
}

#[derive(Clone, Default)]
pub enum Projection {
    #[default]
    All,
    KeysOnly,
    Include(Vec<String>),
}

/// A table's own keys, or an index.
#[derive(Clone, Default)]
pub struct Store {
    /// `None` for the table.
    pub index_name: Option<String>,
    pub partition_key: Vec<KeyAttribute>,
    pub sort_key: Vec<KeyAttribute>,
    pub is_local: bool,
    pub projection: Projection,
    pub span: Span,
}

impl Store {
    pub fn iter_keys(&self) -> impl Iterator<Item = &KeyAttribute> {
        self.partition_key.iter().chain(&self.sort_key)
    }

    fn to_resource(&self, trace: &Trace) -> resource::Store {
        let convert_key = |key: &KeyAttribute| resource::KeyAttribute {
            name: key.name.as_str().into(),
            attribute_type: key.key_type.into(),
            location: trace.locate_span(key.span),
        };
        let mut store = resource::Store {
            index_name: self.index_name.clone().into(),
            is_local: self.is_local,
            partition_key: self.partition_key.iter().map(convert_key).collect(),
            sort_key: self.sort_key.iter().map(convert_key).collect(),
            location: trace.locate_span(self.span),
            ..resource::Store::default()
        };
        let (projection_type, names) = match &self.projection {
            Projection::All => ("ALL", None),
            Projection::Include(names) if !names.is_empty() => ("INCLUDE", Some(names.clone())),
            _ => ("KEYS_ONLY", None),
        };
        if self.index_name.is_some() {
            store.set_projection(projection_type.into(), names.into());
        }
        store
    }
}

pub struct ClientEntity {
    pub name: String,
    pub fields: Vec<Field>,
    pub keys: Vec<EntityKeys>,
    pub span: Span,
}

impl ClientEntity {
    /// Returns the declared attributes that are not only key attributes, and any others that the
    /// keys use.
    fn list_attributes(&self) -> Vec<SourceAttribute> {
        let list_used_names = |keys: &[EntityKeys]| -> Vec<String> {
            let templates = keys
                .iter()
                .flat_map(|keys| keys.partition_key.iter().chain(&keys.sort_key));
            let names =
                templates
                    .flat_map(|template| &template.parts)
                    .filter_map(|part| match part {
                        KeyPart::Attribute { name, .. } => Some(name.clone()),
                        _ => None,
                    });
            names.collect()
        };
        let mut used_names = list_used_names(&self.keys);
        used_names.extend(
            self.keys
                .iter()
                .filter_map(|keys| Some(keys.condition.as_ref()?.test.as_ref()?.attribute.clone())),
        );
        let is_key_attribute = |name: &str| {
            let mut templates = self
                .keys
                .iter()
                .flat_map(|keys| keys.partition_key.iter().chain(&keys.sort_key));
            templates.any(|template| template.attribute == name)
        };
        let fields = self.fields.iter().filter(|field| {
            used_names.contains(&field.attribute.name) || !is_key_attribute(field.get_stored_name())
        });
        let mut attributes: Vec<SourceAttribute> =
            fields.map(|field| field.attribute.clone()).collect();
        for name in used_names {
            if attributes.iter().all(|attribute| attribute.name != name) {
                attributes.push(SourceAttribute {
                    name,
                    is_required: true,
                    ..SourceAttribute::default()
                });
            }
        }
        let primary_names = list_used_names(&self.keys[..self.keys.len().min(1)]);
        for attribute in &mut attributes {
            attribute.is_required |= primary_names.contains(&attribute.name);
        }
        attributes
    }
}

pub struct ClientTable {
    pub label: String,
    pub name: Option<Value>,
    /// The table's own keys are first.
    pub stores: Vec<Store>,
    pub ttl_attribute: Option<String>,
    pub entities: Vec<ClientEntity>,
    pub span: Span,
}

impl ClientTable {
    pub fn new(label: &str, name: Option<Value>, stores: Vec<Store>, span: Span) -> Self {
        Self {
            label: label.to_owned(),
            name,
            stores,
            ttl_attribute: None,
            entities: Vec::new(),
            span,
        }
    }

    /// Whether `name` and `primary` are this table's name and keys.
    pub fn matches_declaration(
        &self,
        name: Option<&Value>,
        primary: &Store,
        trace: &Trace,
    ) -> bool {
        let list_names = |store: &Store| {
            store
                .iter_keys()
                .map(|key| key.name.clone())
                .collect::<Vec<_>>()
        };
        let identify = |name: &Value| {
            name.skip_fallbacks()
                .format_scalar()
                .unwrap_or_else(|| match name.kind {
                    // The table parameters of different factory functions usually refer to one
                    // table.
                    Kind::Reference(Reference {
                        root: Root::Parameter(_),
                        ..
                    }) => String::new(),
                    _ => trace.get_text(name.span).to_owned(),
                })
        };
        self.name.as_ref().map(identify).unwrap_or_default()
            == name.map(identify).unwrap_or_default()
            && list_names(&self.stores[0]) == list_names(primary)
    }

    /// Whether an index of `stores` has another partition key in this table.
    pub fn conflicts_with(&self, stores: &[Store]) -> bool {
        let get_name = |store: &Store| store.partition_key.first().map(|key| key.name.clone());
        stores.iter().any(|store| {
            self.stores.iter().any(|other| {
                other.index_name == store.index_name && get_name(other) != get_name(store)
            })
        })
    }

    /// Adds the indexes of `stores` that the table lacks.
    pub fn merge_stores(&mut self, stores: Vec<Store>) {
        for store in stores {
            match self
                .stores
                .iter_mut()
                .find(|other| other.index_name == store.index_name)
            {
                Some(other) if other.sort_key.is_empty() => other.sort_key = store.sort_key,
                Some(_) => {}
                None => self.stores.push(store),
            }
        }
    }

    /// Adds an entity whose key attributes are among its `fields`. `primary_keys` is an object that
    /// overrides the expressions of the table's own keys.
    pub fn add_entity(
        &mut self,
        mut entity: ClientEntity,
        primary_keys: Option<&Value>,
        trace: &Trace,
        builder: &mut ModelBuilder,
    ) {
        let find_expression = |key: &KeyAttribute| {
            let position = self.stores[0]
                .iter_keys()
                .position(|primary| primary.name == key.name);
            if let (Some(keys), Some(position)) = (primary_keys, position) {
                // The position decides if the table's own names are guesses.
                let property = keys
                    .get_property(&key.name)
                    .or_else(|| keys.iter_properties().nth(position));
                // If the whole result is unresolved, each key has a separate prompt.
                let unresolved = (Kind::Unknown.into_value(key.span), key.span);
                return Some(property.map_or(unresolved, |property| {
                    (property.value.clone(), property.span)
                }));
            }
            let field = entity
                .fields
                .iter()
                .find(|field| field.get_stored_name() == key.name)?;
            let reference = refer_to_attribute(&field.attribute.name, field.span);
            Some((field.transform.clone().unwrap_or(reference), field.span))
        };
        let expressions: Vec<Option<Vec<(Value, Span)>>> = self
            .stores
            .iter()
            .map(|store| store.iter_keys().map(find_expression).collect())
            .collect();
        if expressions[0].is_none() {
            return trace.report_diagnostic(
                DiagnosticKind::UnresolvedDeclaration,
                entity.span,
                builder,
            );
        }
        for field in &mut entity.fields {
            let has_key = |store: &Store| {
                store
                    .iter_keys()
                    .any(|key| key.name == field.get_stored_name())
            };
            // An index's key such as `status` has other values than its default.
            let is_key = has_key(&self.stores[0])
                || (is_generic_key_name(field.get_stored_name())
                    && self.stores.iter().any(has_key));
            if is_key && field.formula.is_none() && field.attribute.values.len() < 2 {
                field.formula = field.default.take();
            }
        }
        for (store, expressions) in self.stores.iter().zip(expressions) {
            let Some(expressions) = expressions else {
                continue;
            };
            let mut composer = KeyComposer::new(trace, &entity.fields, builder);
            let mut partition_key: Vec<_> = (store.iter_keys().zip(&expressions))
                .map(|(key, (expression, span))| {
                    composer.compose_key(&key.name, expression, key.key_type == "N", *span)
                })
                .collect();
            entity.keys.push(EntityKeys {
                index_name: store.index_name.clone(),
                sort_key: partition_key.split_off(store.partition_key.len()),
                partition_key,
                condition: composer.condition.filter(|_| store.index_name.is_some()),
                location: trace
                    .locate_span(expressions.first().map_or(entity.span, |(_, span)| *span)),
                ..EntityKeys::default()
            });
        }
        self.entities.push(entity);
    }

    /// Adds the table and its entities to the model.
    pub fn add_to_model(self, library: Library, trace: &Trace, builder: &mut ModelBuilder) {
        let mut primary = self.stores[0].to_resource(trace);
        primary.set_ttl_attribute(self.ttl_attribute.into());
        let indexes = self.stores[1..]
            .iter()
            .map(|store| store.to_resource(trace));
        let mut table = primary.into_table(&self.label, library, indexes.collect());
        table.location = trace.locate_span(self.span);
        if let Some(name) = &self.name {
            trace.set_table_name(&mut table, name, builder);
        }
        let table_index = builder.add_table(table);
        let first_index = builder.model.entities.len();
        for entity in self.entities {
            let converted = SourceEntity {
                attributes: entity.list_attributes(),
                name: entity.name,
                library,
                table_index,
                keys: entity.keys,
                location: trace.locate_span(entity.span),
            };
            // A factory function may be called several times.
            if !builder.model.entities[first_index..].contains(&converted) {
                builder.model.entities.push(converted);
            }
        }
    }
}

/// Whether `name` is that of an overloaded key, such as `GSI1PK` or `sortKey`.
fn is_generic_key_name(name: &str) -> bool {
    let name = name.to_lowercase();
    ["pk", "sk", "key"]
        .iter()
        .any(|suffix| name.ends_with(suffix))
        || name.starts_with("gs")
        || name.starts_with("lsi")
}

/// Returns the key attribute `name`, with the type of the field that is stored under that name.
pub fn create_key_attribute(name: &str, fields: &[Field], span: Span) -> KeyAttribute {
    let field = fields
        .iter()
        .find(|field| field.get_stored_name() == name)
        .or_else(|| find_field(fields, name));
    KeyAttribute::new(
        name,
        field
            .map(|field| field.attribute.attribute_type)
            .unwrap_or_default(),
        span,
    )
}

/// Reports `object` if part of it is unresolved, so that some of its properties may be missing.
pub fn report_unresolved_spread(object: &Value, trace: &Trace, builder: &mut ModelBuilder) {
    let span = object
        .as_object()
        .map_or(Some(object.span), |object| object.unresolved_spread);
    if let Some(span) = span {
        trace.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, span, builder);
    }
}

/// Returns the text of a required name. If it is unresolved, prompts for it, with the last word of
/// its expression as the guess: `GSI1` for `Indexes.GSI1`.
pub fn resolve_name(name: &Value, trace: &Trace, builder: &mut ModelBuilder) -> String {
    let mut words = trace
        .get_text(name.span)
        .rsplit(|character: char| !character.is_alphanumeric() && character != '_');
    let guess = words.find(|word| !word.is_empty()).unwrap_or("unnamed");
    trace.resolve_with_guess(name, guess, builder)
}
