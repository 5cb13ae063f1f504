//! Queries over the refs and lookups of a scenario's entities. Fields are identified by name,
//! because the columns of a file are not known until it is read.

use crate::{Entity, EntitySource, FieldKind};
use keyheat_units::EntityId;

/// A field of one entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntityField<'a> {
    pub entity: EntityId,
    pub name: &'a str,
}

/// A `ref` field and the unique field that it refers to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference<'a> {
    pub child: EntityField<'a>,
    pub parent: EntityField<'a>,
}

/// A `lookup` field, which copies `source` from the parent row that `via` refers to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lookup<'a> {
    pub copy: EntityField<'a>,
    pub via: Reference<'a>,
    pub source: EntityField<'a>,
}

/// The relations among entities that have passed validation, so that no lookup is cyclic.
#[derive(Clone, Copy)]
pub struct Relations<'a> {
    entities: &'a [Entity],
}

impl<'a> Relations<'a> {
    pub fn new(entities: &'a [Entity]) -> Self {
        Self { entities }
    }

    pub fn get_entity(self, id: EntityId) -> &'a Entity {
        &self.entities[id.index()]
    }

    pub fn find_entity(self, name: &str) -> Option<EntityId> {
        let index = self.entities.iter().position(|entity| entity.name == name);
        index.map(EntityId::new)
    }

    fn iter_entity_ids(self) -> impl Iterator<Item = EntityId> {
        (0..self.entities.len()).map(EntityId::new)
    }

    /// Returns the field `name` of `entity`, in its declared letter case.
    pub fn get_field(self, entity: EntityId, name: &'a str) -> EntityField<'a> {
        let definition = self.get_entity(entity).find_field(name);
        EntityField {
            entity,
            name: definition.map_or(name, |field| &field.name),
        }
    }

    /// Returns the ref that the field `name` of `entity` declares, if any.
    pub fn find_reference(self, entity: EntityId, name: &str) -> Option<Reference<'a>> {
        let definition = self.get_entity(entity).find_field(name)?;
        let FieldKind::Reference {
            entity: parent,
            field,
            ..
        } = &definition.kind
        else {
            return None;
        };
        Some(Reference {
            child: self.get_field(entity, &definition.name),
            parent: self.get_field(self.find_entity(parent)?, field),
        })
    }

    /// Returns the lookup that the field `name` of `entity` declares, if any.
    pub fn find_lookup(self, entity: EntityId, name: &str) -> Option<Lookup<'a>> {
        let definition = self.get_entity(entity).find_field(name)?;
        let FieldKind::Lookup { via, field } = &definition.kind else {
            return None;
        };
        let via = self.find_reference(entity, via)?;
        Some(Lookup {
            copy: self.get_field(entity, &definition.name),
            via,
            source: self.get_field(via.parent.entity, field),
        })
    }

    /// Returns the refs from `child` to its parents.
    pub fn list_references(self, child: EntityId) -> Vec<Reference<'a>> {
        let fields = self.get_entity(child).list_declared_fields().iter();
        fields
            .filter(|field| matches!(field.kind, FieldKind::Reference { .. }))
            .filter_map(|field| self.find_reference(child, &field.name))
            .collect()
    }

    /// Returns the refs of every entity, in the order of the scenario.
    pub fn list_all_references(self) -> Vec<Reference<'a>> {
        self.iter_entity_ids()
            .flat_map(|child| self.list_references(child))
            .collect()
    }

    pub fn list_lookups(self, child: EntityId) -> Vec<Lookup<'a>> {
        let fields = self.get_entity(child).list_declared_fields().iter();
        fields
            .filter(|field| matches!(field.kind, FieldKind::Lookup { .. }))
            .filter_map(|field| self.find_lookup(child, &field.name))
            .collect()
    }

    /// Returns the lookups that copy the field `name` of `parent`, directly or through other
    /// lookups. Each follows the lookup that is its `source`.
    pub fn list_copies(self, parent: EntityId, name: &'a str) -> Vec<Lookup<'a>> {
        let lookups: Vec<Lookup> = self
            .iter_entity_ids()
            .flat_map(|child| self.list_lookups(child))
            .collect();
        let mut copies: Vec<Lookup> = Vec::new();
        let mut source = Some(self.get_field(parent, name));
        let mut next_index = 0;
        while let Some(field) = source {
            copies.extend(lookups.iter().filter(|lookup| lookup.source == field));
            source = copies.get(next_index).map(|lookup| lookup.copy);
            next_index += 1;
        }
        copies
    }

    /// Returns the mean number of child rows per parent row, or `None` if either count depends on
    /// a file. It counts the ref's `missing`, but not its presence conditions.
    pub fn get_mean_cardinality(self, reference: Reference) -> Option<f64> {
        let get_count = |entity: &Entity| match &entity.source {
            EntitySource::Fields(_) => Some(entity.get_generated_count()),
            EntitySource::Items(lines) if entity.patterns.is_empty() && entity.weight.is_none() => {
                entity.count.or(Some(lines.lines().count() as u64))
            }
            EntitySource::Items(_) | EntitySource::File(_) => entity.count,
        };
        let child = self.get_entity(reference.child.entity);
        let present_fraction = 1.0 - child.find_field(reference.child.name)?.missing;
        let parent_count = get_count(self.get_entity(reference.parent.entity))?.max(1);
        Some(get_count(child)? as f64 * present_fraction / parent_count as f64)
    }

    /// Returns the field that a ref or lookup takes its value from, or `None` for any other field.
    pub fn find_source(self, field: EntityField) -> Option<EntityField<'a>> {
        let reference = self.find_reference(field.entity, field.name);
        reference
            .map(|reference| reference.parent)
            .or_else(|| Some(self.find_lookup(field.entity, field.name)?.source))
    }

    /// Follows refs and lookups to the field in which the values of `name` originate.
    pub fn find_origin(self, entity: EntityId, name: &'a str) -> EntityField<'a> {
        let mut field = self.get_field(entity, name);
        while let Some(source) = self.find_source(field) {
            field = source;
        }
        field
    }

    /// Whether two fields take their values from the same field, as `issue.assignee` and
    /// `user.user_id` do. Fields that only have the same name do not.
    pub fn have_same_origin(self, left: (EntityId, &'a str), right: (EntityId, &'a str)) -> bool {
        self.find_origin(left.0, left.1) == self.find_origin(right.0, right.1)
    }

    /// Returns the declared fields of `entity` that have the same origin as `other`.
    pub fn list_fields_with_origin(
        self,
        entity: EntityId,
        other: (EntityId, &'a str),
    ) -> Vec<&'a str> {
        let fields = self.get_entity(entity).list_declared_fields().iter();
        fields
            .map(|field| field.name.as_str())
            .filter(|name| self.have_same_origin((entity, name), other))
            .collect()
    }

    /// Returns the declared fields of `entity`, other than `names`, whose values `names` determine:
    /// all of them if `names` identify a row, and otherwise the lookups via a ref in `names`.
    pub fn list_determined_fields(self, entity: EntityId, names: &[&str]) -> Vec<&'a str> {
        let definition = self.get_entity(entity);
        let is_given = |name: &str| names.iter().any(|given| given.eq_ignore_ascii_case(name));
        let identifies_row = names.iter().any(|name| definition.is_unique_field(name))
            || (!definition.identity.is_empty()
                && definition.identity.iter().all(|name| is_given(name)));
        let fields = definition.list_declared_fields().iter();
        fields
            .filter(|field| {
                identifies_row
                    || matches!(&field.kind, FieldKind::Lookup { via, .. } if is_given(via))
            })
            .map(|field| field.name.as_str())
            .filter(|name| !is_given(name))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::Scenario;
    use keyheat_units::EntityId;

    const ORG: EntityId = EntityId::new(0);
    const USER: EntityId = EntityId::new(1);
    const ISSUE: EntityId = EntityId::new(2);
    const TRACKER: &str = r#"
        [entity.org]
        count = 10
        fields.org_id = { kind = "sequence" }
        fields.name = { kind = "uuid4" }
        [entity.user]
        count = 200
        fields.user_id = { kind = "sequence" }
        fields.manager = { kind = "ref", entity = "user", field = "user_id" }
        fields.org_id = { kind = "ref", entity = "org" }
        fields.org_name = { kind = "lookup", via = "org_id", field = "name" }
        [entity.issue]
        count = 4000
        fields.id = { kind = "ulid" }
        fields.assignee = { kind = "ref", entity = "user", field = "user_id", missing = 0.5 }
        fields.org_name = { kind = "lookup", via = "assignee" }
    "#;

    #[test]
    fn queries_follow_refs_and_lookups() {
        let inputs = Scenario::from_toml(TRACKER).unwrap().inputs;
        let relations = inputs.get_relations();
        let assignee = relations.list_references(ISSUE)[0];
        assert_eq!(assignee.parent, relations.get_field(USER, "user_id"));
        assert_eq!(relations.get_mean_cardinality(assignee), Some(10.0));
        let copies = relations.list_copies(ORG, "name");
        let entities: Vec<_> = copies.iter().map(|lookup| lookup.copy.entity).collect();
        assert_eq!(entities, [USER, ISSUE]);
        assert!(relations.have_same_origin((ISSUE, "assignee"), (USER, "manager")));
        assert!(!relations.have_same_origin((ISSUE, "assignee"), (USER, "org_id")));
        assert_eq!(
            relations.list_determined_fields(ISSUE, &["assignee"]),
            ["org_name"]
        );
        assert_eq!(
            relations.list_determined_fields(ISSUE, &["id"]),
            ["assignee", "org_name"]
        );
    }
}
