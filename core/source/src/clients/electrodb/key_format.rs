//! ElectroDB's key format, as of its versions 1 to 3: https://electrodb.dev/en/modeling/indexes/

use crate::{
    AttributeType, DiagnosticKind, EntityKeys, KeyTemplate,
    builder::ModelBuilder,
    clients::{
        fields::{Field, find_field, is_numeric, pad_value, parse_template, refer_to_attribute},
        keys::KeyComposer,
        tables::{KeyAttribute, Projection, Store, report_unresolved_spread, resolve_name},
    },
    javascript::{Kind, Property, Span, Trace, Value},
};

/// The components of one entity's keys.
pub struct KeyFormat<'a> {
    /// Before ElectroDB 1, a schema had no `model`, and the version followed the service.
    pub is_beta: bool,
    pub entity: &'a str,
    pub service: Option<&'a Value>,
    pub version: &'a str,
    pub attributes: &'a Value,
    pub fields: &'a [Field],
}

/// The text before and after the composite attributes of a key that has no template.
#[derive(Default)]
struct Affixes {
    prefix: Vec<Value>,
    suffix: Vec<Value>,
}

fn list_collections(index: &Value) -> &[Value] {
    let collection = index.get("collection");
    collection.map_or(&[], |collection| {
        collection
            .as_array()
            .unwrap_or(std::slice::from_ref(collection))
    })
}

/// Returns `None` if the key's composite attributes are unresolved.
fn list_composite_attributes(key: &Value) -> Option<Vec<&str>> {
    let composite = key.get("composite").or_else(|| key.get("facets"))?;
    composite.as_array()?.iter().map(Value::as_str).collect()
}

impl KeyFormat<'_> {
    /// Returns the affixes of the partition key and of the sort key.
    fn create_affixes(&self, index: &Value) -> [Affixes; 2] {
        let text = |text: &str| Kind::from_text(text).into_value(index.span);

        let (mut partition, mut sort) = (Affixes::default(), Affixes::default());
        partition.prefix = vec![text("$")];
        partition.prefix.extend(self.service.cloned());
        for collection in list_collections(index) {
            sort.prefix.extend([
                text(if sort.prefix.is_empty() { "$" } else { "#" }),
                collection.clone(),
            ]);
        }
        let mut entity = vec![
            text(if sort.prefix.is_empty() { "$" } else { "#" }),
            text(self.entity),
        ];
        let versioned = if self.is_beta {
            &mut partition.prefix
        } else {
            &mut entity
        };
        versioned.extend([text("_"), text(self.version)]);
        if index.get_str("type") == Some("clustered") {
            sort.suffix = entity;
        } else {
            sort.prefix.extend(entity);
        }
        if index.get("sk").is_none() {
            partition
                .prefix
                .extend(sort.prefix.iter().chain(&sort.suffix).cloned());
        }
        if let Some(scope) = index
            .get("scope")
            .filter(|scope| scope.as_str() != Some(""))
        {
            partition.prefix.extend([text("_"), scope.clone()]);
        }
        [partition, sort]
    }

    fn format_attribute(&self, name: &str, span: Span) -> Value {
        let reference = refer_to_attribute(name, span);
        let padding = self
            .attributes
            .get(name)
            .and_then(|attribute| attribute.get("padding"));
        match padding.map(|padding| (padding.get("length"), padding.get("char"))) {
            Some((Some(width), Some(fill))) => pad_value(reference, width.clone(), fill.clone()),
            _ => reference,
        }
    }

    /// Returns the expression of a key, and whether it is a number.
    fn create_expression(
        &self,
        key: &Value,
        field: &str,
        affixes: Affixes,
        is_sort_key: bool,
    ) -> Option<(Value, bool)> {
        let span = key.span;
        let template = key.get("template").or_else(|| {
            key.get("facets")
                .filter(|facets| facets.as_array().is_none())
        });
        let composite = list_composite_attributes(key);
        let is_attribute = composite.as_deref() == Some(&[field])
            && self
                .fields
                .iter()
                .any(|other| other.get_stored_name() == field);
        let (parts, lone_name) = match template {
            Some(template) if template.as_str() != Some("") => {
                let name = template
                    .as_str()
                    .and_then(|text| text.strip_prefix("${")?.strip_suffix('}'));
                (
                    vec![parse_template(template, &|name| {
                        self.format_attribute(name, span)
                    })],
                    name,
                )
            }
            None if is_attribute => (vec![self.format_attribute(field, span)], Some(field)),
            _ => {
                let mut parts = affixes.prefix;
                for name in if template.is_some() {
                    &[][..]
                } else {
                    composite.as_deref()?
                } {
                    let label = self
                        .attributes
                        .get(name)
                        .and_then(|attribute| attribute.get_str("label"));
                    let label = label
                        .filter(|label| is_sort_key || !label.is_empty())
                        .unwrap_or(name);
                    parts.extend([
                        Kind::from_text(&format!("#{label}_")).into_value(span),
                        self.format_attribute(name, span),
                    ]);
                }
                parts.extend(affixes.suffix);
                (parts, None)
            }
        };
        let number_name = match (key.get_str("cast"), composite.as_deref()) {
            (Some("number"), Some(&[name])) => Some(name),
            (Some("number"), _) => lone_name,
            (None, _) => lone_name.filter(|name| {
                find_field(self.fields, name)
                    .is_some_and(|field| is_numeric(field.attribute.attribute_type))
            }),
            _ => None,
        };
        if let Some(name) = number_name {
            return Some((refer_to_attribute(name, span), true));
        }
        let text = Kind::Concatenation(parts).into_value(span);
        let expression = match key.get_str("casing") {
            Some("none") => text,
            Some("upper") => Kind::Operation("toUpperCase", vec![text]).into_value(span),
            _ => Kind::Operation("toLowerCase", vec![text]).into_value(span),
        };
        Some((expression, false))
    }

    /// `earlier` has the entity's previous indexes, which fix the format of a shared key attribute.
    pub fn read_index(
        &self,
        property: &Property,
        earlier: &[(EntityKeys, Store)],
        trace: &Trace,
        builder: &mut ModelBuilder,
    ) -> Option<(EntityKeys, Store)> {
        let index = &property.value;
        index.get("pk")?;
        report_unresolved_spread(index, trace, builder);
        let index_name = index
            .get("index")
            .map(|name| resolve_name(name, trace, builder))
            .filter(|name| !name.is_empty());
        let mut sides: [(Vec<KeyTemplate>, Vec<KeyAttribute>); 2] = Default::default();
        for ((name, affixes), (templates, attributes)) in ["pk", "sk"]
            .into_iter()
            .zip(self.create_affixes(index))
            .zip(&mut sides)
        {
            let Some(Property {
                value: key, span, ..
            }) = index.get_property(name)
            else {
                continue;
            };
            report_unresolved_spread(key, trace, builder);
            let settings = [
                key.get("casing"),
                key.get("cast"),
                index.get("type"),
                index.get("projection"),
            ];
            for setting in settings
                .into_iter()
                .flatten()
                .filter(|setting| setting.is_unresolved())
            {
                trace.report_diagnostic(
                    DiagnosticKind::UnresolvedDeclaration,
                    setting.span,
                    builder,
                );
            }
            let expressions = if index.get_str("type") == Some("composite") {
                // A multi-attribute key consists of the attributes as they are stored.
                let fields = list_composite_attributes(key)?
                    .into_iter()
                    .map(|name| find_field(self.fields, name));
                let convert = |field: &Field| {
                    let reference = refer_to_attribute(&field.attribute.name, *span);
                    (
                        field.get_stored_name().to_owned(),
                        (reference, is_numeric(field.attribute.attribute_type)),
                    )
                };
                fields
                    .map(|field| field.map(convert))
                    .collect::<Option<Vec<_>>>()?
            } else {
                let field = resolve_name(key.get("field")?, trace, builder);
                let expression = self.create_expression(key, &field, affixes, name == "sk")?;
                vec![(field, expression)]
            };
            for (field, (expression, is_number)) in expressions {
                let mut earlier_templates = earlier
                    .iter()
                    .flat_map(|(keys, _)| keys.partition_key.iter().chain(&keys.sort_key));
                let template = match earlier_templates.find(|template| template.attribute == field)
                {
                    Some(template) => KeyTemplate {
                        location: trace.locate_span(*span),
                        ..template.clone()
                    },
                    None => KeyComposer::new(trace, self.fields, builder).compose_key(
                        &field,
                        &expression,
                        is_number,
                        *span,
                    ),
                };
                let attribute_type = if template.is_number {
                    AttributeType::Number
                } else {
                    AttributeType::String
                };
                attributes.push(KeyAttribute::new(&field, attribute_type, *span));
                templates.push(template);
            }
        }
        let [partition, sort] = sides;
        partition.0.first()?;
        let keys = EntityKeys {
            index_name: index_name.clone(),
            access_pattern: Some(property.name.to_string()),
            collections: list_collections(index)
                .iter()
                .filter_map(Value::format_scalar)
                .collect(),
            partition_key: partition.0,
            sort_key: sort.0,
            condition: None,
            location: trace.locate_span(property.span),
        };
        let store = Store {
            index_name,
            partition_key: partition.1,
            sort_key: sort.1,
            is_local: false,
            projection: self.read_projection(index),
            span: property.span,
        };
        Some((keys, store))
    }

    fn read_projection(&self, index: &Value) -> Projection {
        let Some(projection) = index.get("projection").or_else(|| index.get("project")) else {
            return Projection::All;
        };
        match (projection.as_array(), projection.as_str()) {
            (Some(names), _) => {
                let get_stored_name = |name: &str| {
                    find_field(self.fields, name)
                        .map_or(name, Field::get_stored_name)
                        .to_owned()
                };
                Projection::Include(
                    names
                        .iter()
                        .filter_map(Value::as_str)
                        .map(get_stored_name)
                        .collect(),
                )
            }
            (_, Some(name)) if name.eq_ignore_ascii_case("keys_only") => Projection::KeysOnly,
            _ => Projection::All,
        }
    }
}
