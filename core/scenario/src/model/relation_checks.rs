//! Validates refs, lookups and presence conditions. The engine checks those that name a column of
//! a file, once it has read the file.

use crate::schema::field;
use crate::{
    Diagnostic, Entity, EntitySource, FieldDefinition, FieldKind, Relations, ScenarioPath, limits,
};
use keyheat_messages::msg;
use keyheat_units::EntityId;
use std::collections::BTreeMap;

/// Returns the field `name` of `entity`, or `None` if it may be a column of a file.
fn require_field<'a>(
    entity: &'a Entity,
    name: &str,
    path: ScenarioPath,
) -> Result<Option<&'a FieldDefinition>, Diagnostic> {
    match (entity.find_field(name), &entity.source) {
        (None, EntitySource::Fields(fields)) => {
            let cause = msg!("entity-lacks-field", entity = &entity.name, field = name);
            let names = fields.iter().map(|field| field.name.as_str());
            Err(Diagnostic::new(path, cause.with_suggestion(name, names)))
        }
        (field, _) => Ok(field),
    }
}

fn check_reference(
    entities: &[Entity],
    parent_name: &str,
    field_name: &str,
    path: &ScenarioPath,
) -> Result<(), Diagnostic> {
    let Some(parent) = entities.iter().find(|entity| entity.name == parent_name) else {
        let names = entities.iter().map(|entity| entity.name.as_str());
        let cause = msg!("unknown-entity", name = parent_name).with_suggestion(parent_name, names);
        return Err(Diagnostic::new(path.join(field::ENTITY.key), cause));
    };
    let path = path.join(field::FIELD.key);
    let target = require_field(parent, field_name, path.clone())?;
    let Some(target) = target.filter(|_| matches!(parent.source, EntitySource::Fields(_))) else {
        return Ok(());
    };
    if !parent.is_unique_field(field_name) {
        let cause = msg!("ref-not-unique", entity = parent_name, field = field_name);
        return Err(Diagnostic::new(path, cause));
    }
    if target.is_optional() {
        let cause = msg!("ref-to-optional", entity = parent_name, field = field_name);
        return Err(Diagnostic::new(path, cause));
    }
    Ok(())
}

fn check_lookup(
    relations: Relations,
    child: EntityId,
    via: &str,
    field_name: &str,
    path: &ScenarioPath,
) -> Result<(), Diagnostic> {
    let via_path = path.join(field::VIA.key);
    require_field(relations.get_entity(child), via, via_path.clone())?;
    let reference = relations
        .find_reference(child, via)
        .ok_or_else(|| Diagnostic::new(via_path, msg!("via-not-ref", field = via)))?;
    let parent = relations.get_entity(reference.parent.entity);
    require_field(parent, field_name, path.join(field::FIELD.key)).map(drop)
}

/// A depth-first search for a field whose value or presence depends on itself.
struct CycleSearch<'a> {
    relations: Relations<'a>,
    /// For each finished field, the length of its longest chain of dependencies.
    depths: BTreeMap<(EntityId, &'a str), usize>,
    stack: Vec<(EntityId, &'a str)>,
}

impl<'a> CycleSearch<'a> {
    fn format_cycle(&self, start: usize) -> String {
        let fields = self.stack[start..].iter().chain([&self.stack[start]]);
        let names: Vec<String> = fields
            .map(|(entity, name)| format!("{}.{name}", self.relations.get_entity(*entity).name))
            .collect();
        names.join(" → ")
    }

    fn measure_depth(&mut self, id: EntityId, name: &str) -> Result<usize, Diagnostic> {
        let entity = self.relations.get_entity(id);
        let Some(definition) = entity.find_field(name) else {
            return Ok(0);
        };
        let key = (id, definition.name.as_str());
        if let Some(depth) = self.depths.get(&key) {
            return Ok(*depth);
        }
        let build_diagnostic = |cause| Diagnostic::new(entity.get_field_path(key.1), cause);
        if let Some(start) = self.stack.iter().position(|visited| *visited == key) {
            let cycle = self.format_cycle(start);
            return Err(build_diagnostic(msg!("field-cycle", cycle = cycle)));
        }
        self.stack.push(key);
        let mut depth = 0;
        if self.stack.len() <= limits::DEPENDENCY_DEPTH + 1 {
            for local in definition.list_local_dependencies() {
                depth = depth.max(1 + self.measure_depth(id, local)?);
            }
            if let Some(source) = self
                .relations
                .find_source(self.relations.get_field(id, key.1))
            {
                depth = depth.max(1 + self.measure_depth(source.entity, source.name)?);
            }
        }
        if depth + self.stack.len() > limits::DEPENDENCY_DEPTH + 1 {
            return Err(build_diagnostic(msg!(
                "dependency-too-deep",
                field = key.1,
                most = limits::DEPENDENCY_DEPTH
            )));
        }
        self.stack.pop();
        self.depths.insert(key, depth);
        Ok(depth)
    }
}

pub(super) fn check_relations(entities: &[Entity]) -> Result<(), Diagnostic> {
    let relations = Relations::new(entities);
    let dependent_fields: Vec<(EntityId, &FieldDefinition)> = (0..)
        .map(EntityId::new)
        .zip(entities)
        .flat_map(|(id, entity)| {
            let fields = entity.list_declared_fields().iter();
            fields.map(move |definition| (id, definition))
        })
        .filter(|(_, definition)| definition.is_dependent())
        .collect();
    let get_path = |id, name: &str| relations.get_entity(id).get_field_path(name);
    // Refs come first, because a lookup via a dangling ref has no error of its own.
    for (id, definition) in &dependent_fields {
        if let FieldKind::Reference { entity, field, .. } = &definition.kind {
            let path = get_path(*id, &definition.name);
            check_reference(entities, entity, field, &path)?;
            // A link carries the rows of a public file, including the values that they look up.
            let child = relations.get_entity(*id);
            let is_private = |parent: &Entity| parent.name == *entity && parent.private;
            if !child.relations.is_empty() && !child.private && entities.iter().any(is_private) {
                return Err(Diagnostic::new(
                    path,
                    msg!("relation-to-private", entity = entity),
                ));
            }
        }
    }
    for (id, definition) in &dependent_fields {
        let path = get_path(*id, &definition.name);
        if let FieldKind::Lookup { via, field } = &definition.kind {
            check_lookup(relations, *id, via, field, &path)?;
        }
        let entity = relations.get_entity(*id);
        for (name, _) in &definition.present_when {
            require_field(entity, name, path.join(field::PRESENT_WHEN.key).join(name))?;
        }
        if let Some(name) = &definition.present_with {
            require_field(entity, name, path.join(field::PRESENT_WITH.key))?;
        }
    }
    let mut search = CycleSearch {
        relations,
        depths: BTreeMap::new(),
        stack: Vec::new(),
    };
    dependent_fields
        .iter()
        .try_for_each(|(id, definition)| search.measure_depth(*id, &definition.name).map(drop))
}
