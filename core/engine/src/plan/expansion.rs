//! Expands an access pattern into steps of one entity each. The result is independent of the
//! design.

use super::StepOrigin;
use super::assignment::{list_changed_fields, resolve_assignments};
use super::range::simplify_range;
use crate::keys::Population;
use keyheat_messages::msg;
use keyheat_scenario::schema::{range, traffic};
use keyheat_scenario::{AccessPattern, Diagnostic, OperationKind, ScenarioInputs, ScenarioPath};
use keyheat_units::{EntityId, Fraction};
use std::rc::Rc;

/// The steps of one declared operation: one for each entity of a read, and otherwise one.
pub struct StepGroup {
    pub steps: Vec<AccessPattern>,
    pub(crate) origin: StepOrigin,
}

pub struct StepExpander<'a> {
    pub inputs: &'a ScenarioInputs,
    pub populations: &'a [Rc<Population>],
}

impl<'a> StepExpander<'a> {
    fn get_population(&self, entity: EntityId) -> &'a Population {
        &self.populations[entity.index()]
    }

    fn has_field(&self, entity: EntityId, name: &str) -> bool {
        let table = &self.get_population(entity).sample.table;
        table.find_column(name).is_some()
    }

    /// Returns the declared steps of `line`, followed by the rewrites that they cause.
    pub fn expand_access_pattern(
        &self,
        line: &AccessPattern,
    ) -> Result<Vec<StepGroup>, Diagnostic> {
        let mut groups = Vec::new();
        let mut rewrites = Vec::new();
        for declared in line.get_steps() {
            let mut step = AccessPattern {
                rate: line.rate.clone(),
                op: declared.replay_as.unwrap_or(declared.op),
                ..declared.clone()
            };
            if line.transaction {
                step.miss = Fraction(1.0 - line.get_success_fraction(declared).0);
            }
            self.add_lookup_rewrites(&step, &mut rewrites)?;
            let mut steps = if step.other_entities.is_empty() {
                vec![step]
            } else {
                self.split_read(&step)?
            };
            for step in &mut steps {
                simplify_range(self.get_population(step.entity), step);
            }
            let origin = StepOrigin::Declared;
            groups.push(StepGroup { steps, origin });
        }
        groups.extend(rewrites.into_iter().map(|step| StepGroup {
            steps: vec![step],
            origin: StepOrigin::LookupRewrite,
        }));
        Ok(groups)
    }

    /// Returns the first entity of `read` that has the field `name`, which is written at `path`.
    fn find_owner(
        &self,
        read: &AccessPattern,
        name: &str,
        path: ScenarioPath,
    ) -> Result<EntityId, Diagnostic> {
        let owner = read
            .iter_entities()
            .find(|entity| self.has_field(*entity, name));
        owner.ok_or_else(|| {
            let samples = (read.iter_entities()).map(|entity| &self.get_population(entity).sample);
            let entities: Vec<String> =
                (samples.clone().map(|sample| format!("`{}`", sample.name))).collect();
            let cause = msg!(
                "no-entity-has-attribute",
                entities = entities.join(", "),
                field = name
            );
            let names: Vec<&str> = samples
                .flat_map(|sample| sample.table.iter_names())
                .collect();
            Diagnostic::new(path, cause.with_suggestion(name, names))
        })
    }

    /// Returns the field of `entity` that takes the value of the parameter `name` of `read`: the
    /// one that a ref or lookup joins to it, or else the one with the same name.
    fn find_joined_field(
        &self,
        read: &AccessPattern,
        entity: EntityId,
        name: &str,
        path: ScenarioPath,
    ) -> Result<Option<String>, Diagnostic> {
        let owner = self.find_owner(read, name, path.clone())?;
        let relations = self.inputs.get_relations();
        let has_name = self.has_field(entity, name);
        if has_name && relations.have_same_origin((entity, name), (owner, name)) {
            return Ok(Some(name.to_owned()));
        }
        let origin = relations.find_origin(owner, name);
        if origin.entity == entity {
            return Ok(Some(origin.name.to_owned()));
        }
        match relations.list_fields_with_origin(entity, (owner, name))[..] {
            [] => Ok(has_name.then(|| name.to_owned())),
            [field] => Ok(Some(field.to_owned())),
            ref fields => {
                let cause = msg!(
                    "ambiguous-join",
                    field = name,
                    entity = &self.get_population(entity).sample.name,
                    options = fields.join(", ")
                );
                Err(Diagnostic::new(path, cause))
            }
        }
    }

    /// Checks that some entity of `read` has each field of `order`, `range` and `select`.
    fn check_read_fields(&self, read: &AccessPattern) -> Result<(), Diagnostic> {
        let path = &read.path;
        if let Some(order) = &read.order {
            self.find_owner(read, &order.field, path.join(traffic::READ_ORDER.key))?;
        }
        if let Some(field_range) = &read.range {
            let path = path.join(traffic::RANGE.key).join(range::FIELD.key);
            self.find_owner(read, &field_range.field, path)?;
        }
        for name in read.select.iter().flatten() {
            self.find_owner(read, name, path.join(traffic::SELECT.key))?;
        }
        Ok(())
    }

    /// Returns the read of `entity` alone, with the conditions of `read` that apply to it.
    fn restrict_read(
        &self,
        read: &AccessPattern,
        entity: EntityId,
    ) -> Result<AccessPattern, Diagnostic> {
        let has_timestamp = |entity| self.get_population(entity).sample.has_timestamp();
        let mut step = AccessPattern {
            entity,
            other_entities: Vec::new(),
            by: Vec::new(),
            filter: Vec::new(),
            ..read.clone()
        };
        let by_path = read.path.join(traffic::BY.key);
        for name in &read.by {
            (step.by).extend(self.find_joined_field(read, entity, name, by_path.clone())?);
        }
        for (name, value) in &read.filter {
            let path = read.path.join(traffic::WHERE.key).join(name);
            let field = self.find_joined_field(read, entity, name, path)?;
            step.filter
                .extend(field.map(|field| (field, value.clone())));
        }
        if step.by.is_empty() && !read.by.is_empty() {
            let cause = msg!(
                "entity-lacks-by",
                entity = &self.get_population(entity).sample.name,
                fields = read.by.join(", ")
            );
            return Err(Diagnostic::new(by_path, cause));
        }
        step.order
            .take_if(|order| !self.has_field(entity, &order.field));
        step.range
            .take_if(|range| !self.has_field(entity, &range.field));
        // If no entity has a timestamp, `within` is kept so that the planner reports it.
        step.within
            .take_if(|_| !has_timestamp(entity) && read.iter_entities().any(has_timestamp));
        if let Some(names) = &mut step.select {
            names.retain(|name| self.has_field(entity, name));
        }
        let is_limited = if read.order.is_some() {
            step.order.is_some()
        } else if read.range.is_some() || read.within.is_some() {
            step.range.is_some() || step.within.is_some()
        } else {
            read.other_entities.last() == Some(&entity)
        };
        step.limit = read.limit.filter(|_| is_limited);
        Ok(step)
    }

    fn split_read(&self, read: &AccessPattern) -> Result<Vec<AccessPattern>, Diagnostic> {
        self.check_read_fields(read)?;
        read.iter_entities()
            .map(|entity| self.restrict_read(read, entity))
            .collect()
    }

    /// Adds to `rewrites` one update for each ref through which an entity looks up a field that
    /// `update` changes, and then the updates that those cause.
    fn add_lookup_rewrites(
        &self,
        update: &AccessPattern,
        rewrites: &mut Vec<AccessPattern>,
    ) -> Result<(), Diagnostic> {
        if update.op != OperationKind::Update {
            return Ok(());
        }
        let relations = self.inputs.get_relations();
        let mut references = relations.list_all_references();
        references.retain(|reference| reference.parent.entity == update.entity);
        if references.is_empty() {
            return Ok(());
        }
        let parent = self.get_population(update.entity);
        let assignments = resolve_assignments(parent, update)?;
        let changes = list_changed_fields(self.inputs, parent, update, &assignments);
        for reference in references {
            let child = self.get_population(reference.child.entity);
            let mut set = Vec::new();
            let mut set_values = Vec::new();
            for lookup in relations.list_lookups(reference.child.entity) {
                let source = parent.sample.table.find_column(lookup.source.name);
                let change = changes.iter().find(|change| Some(change.field) == source);
                if let Some(change) = change.filter(|_| lookup.via == reference) {
                    let name = lookup.copy.name.to_owned();
                    set_values.extend(change.value.clone().map(|value| (name.clone(), value)));
                    set.push(name);
                }
            }
            let via = child.sample.table.find_column(reference.child.name);
            let Some(via) = via.filter(|_| !set.is_empty()) else {
                continue;
            };
            let parent_key = (update.filter.iter())
                .find(|(name, _)| name.eq_ignore_ascii_case(reference.parent.name))
                .map(|(_, value)| value.clone());
            let child_fraction = match &parent_key {
                Some(value) => child.get_matching_fraction(&[(via, value.clone())]).0,
                None => child.get_present_fraction(via).0 / parent.sample.count.0.max(1.0),
            };
            let count = update.get_repetitions()
                * (1.0 - update.miss.0)
                * child.sample.count.0
                * child_fraction;
            if count <= 0.0 {
                continue;
            }
            let rewrite = AccessPattern {
                op: OperationKind::Update,
                replay_as: None,
                entity: reference.child.entity,
                filter: Vec::from_iter(
                    parent_key.map(|value| (reference.child.name.to_owned(), value)),
                ),
                set,
                set_values,
                count: Some(count),
                miss: Fraction::ZERO,
                transaction: false,
                age: None,
                zipf: 0.0,
                ..update.clone()
            };
            // An entity that refers to itself can copy a copy; the limit bounds the recursion.
            if rewrites.len() < keyheat_scenario::limits::ACCESS_PATTERNS {
                rewrites.push(rewrite.clone());
                self.add_lookup_rewrites(&rewrite, rewrites)?;
            }
        }
        Ok(())
    }
}
