//! Turns an assignment into a table: overloads the GSIs, and formats keys and projections.

use super::assignment::{Assignment, AssignmentProblem, QueryMember, SharedQuery};
use super::entity::EntityModel;
use super::labels::{Adjacency, Member, choose_labels};
use super::options::{KeyKind, KeyOption};
use super::shapes::push_distinct;
use super::templates::{self, KeyTemplates};
use keyheat_columns::sorting::StableSort;
use keyheat_engine::units::{EntityId, FieldId};
use keyheat_scenario::{IndexDesign, KeyDefinition, Projection, TableDesign};
use std::cmp::Reverse;

/// An entity, and an index into its options.
type StoredKey = (EntityId, usize);

pub struct TableRenderer<'a> {
    problem: AssignmentProblem<'a>,
    assignment: &'a Assignment<'a>,
    queries: Vec<SharedQuery>,
}

fn to_stored_key(member: &QueryMember) -> StoredKey {
    (member.entity, member.option)
}

/// Returns `stem`, with a numeric suffix if `is_taken` is true for it.
pub fn choose_unique_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let suffixed = (2..).map(|suffix| format!("{stem}-{suffix}"));
    let mut names = std::iter::once(stem.to_owned()).chain(suffixed);
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// Whether DynamoDB accepts `name` for a table or an index.
pub fn is_valid_name(name: &str) -> bool {
    let is_valid = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    (3..=200).contains(&name.len()) && name.bytes().all(is_valid)
}

impl<'a> TableRenderer<'a> {
    pub fn new(problem: AssignmentProblem<'a>, assignment: &'a Assignment<'a>) -> Self {
        let reads = problem.model.collection_reads.iter();
        let queries = reads.filter_map(|read| problem.find_shared_query(read, assignment));
        Self {
            problem,
            assignment,
            queries: queries.collect(),
        }
    }

    fn get_parts(&self, (entity, option): StoredKey) -> (&'a EntityModel, &'a KeyOption) {
        (
            &self.problem.model.entities[entity],
            self.problem.get_option(entity, option),
        )
    }

    fn list_table_keys(&self) -> Vec<StoredKey> {
        let layouts = self.assignment.iter_enumerated();
        let keys = layouts.filter_map(|(entity, layout)| Some((entity, (*layout)?.options[0])));
        keys.collect()
    }

    /// Returns the sets of index keys that must be in one GSI, the largest first.
    fn list_index_groups(&self) -> Vec<Vec<StoredKey>> {
        let mut groups: Vec<Vec<StoredKey>> = Vec::new();
        for (entity, layout) in self.assignment.iter_enumerated() {
            let Some(layout) = layout else { continue };
            let is_shared = |key: StoredKey| {
                let mut members = self.queries.iter().flat_map(|query| &query.members);
                members.any(|member| to_stored_key(member) == key)
            };
            let used = layout.options[1..]
                .iter()
                .filter(|id| layout.sources.contains(id) || is_shared((entity, **id)));
            groups.extend(used.map(|option| vec![(entity, *option)]));
        }
        for query in &self.queries {
            let keys: Vec<StoredKey> = query.members.iter().map(to_stored_key).collect();
            let is_joined = |group: &[StoredKey]| group.iter().any(|key| keys.contains(key));
            let joined = groups.iter().filter(|group| is_joined(group));
            let joined: Vec<StoredKey> = joined.flatten().copied().collect();
            let has_two_keys = |key: &StoredKey| {
                let mut others = joined.iter();
                others.any(|other| other.0 == key.0 && other.1 != key.1)
            };
            if !self.problem.is_in_table(query.members[0]) && !joined.iter().any(has_two_keys) {
                groups.retain(|group| !is_joined(group));
                groups.push(joined);
            }
        }
        groups.stable_sort_by_key(|group| Reverse(group.len()));
        groups
    }

    /// Counts the attributes that `left` projects and that the entity of `right` has but does not
    /// need. A GSI has one projection, so each enlarges the entries of `right`.
    fn count_unneeded_attributes(&self, left: StoredKey, right: StoredKey) -> usize {
        let (entity, option) = self.get_parts(left);
        let (other_entity, other_option) = self.get_parts(right);
        let names = option.projected.iter().map(|id| entity.get_name(*id));
        names
            .filter_map(|name| other_entity.find_field(name))
            .filter(|id| {
                !other_option.projected.contains(id) && !other_option.shape.uses_field(*id)
            })
            .count()
    }

    /// Distributes the index keys over the fewest GSIs in which each entity has at most one key.
    fn overload_indexes(&self) -> Vec<Vec<StoredKey>> {
        let groups = self.list_index_groups();
        let mut indexes: Vec<Vec<StoredKey>> = Vec::new();
        for kind in [KeyKind::FullIndex, KeyKind::PartialIndex] {
            let groups = groups
                .iter()
                .filter(|group| self.get_parts(group[0]).1.kind == kind);
            let keys = groups.clone().flatten();
            let count_keys = |key: &StoredKey| keys.clone().filter(|it| it.0 == key.0).count();
            let mut slots = vec![Vec::new(); keys.clone().map(count_keys).max().unwrap_or(0)];
            for group in groups {
                let is_free = |slot: &&mut Vec<StoredKey>| {
                    let mut stored = slot.iter();
                    stored.all(|key| group.iter().all(|added| added.0 != key.0))
                };
                let count_conflicts = |slot: &&mut Vec<StoredKey>| -> usize {
                    let pairs = slot
                        .iter()
                        .flat_map(|key| group.iter().zip(std::iter::repeat(key)));
                    let counts = pairs.map(|(added, key)| {
                        self.count_unneeded_attributes(*added, *key)
                            + self.count_unneeded_attributes(*key, *added)
                    });
                    counts.sum()
                };
                match slots.iter_mut().filter(is_free).min_by_key(count_conflicts) {
                    Some(slot) => slot.extend(group),
                    None => slots.push(group.clone()),
                }
            }
            indexes.append(&mut slots);
        }
        let is_dedicated =
            |group: &Vec<StoredKey>| self.get_parts(group[0]).1.kind == KeyKind::DedicatedIndex;
        indexes.extend(groups.into_iter().filter(is_dedicated));
        for index in &mut indexes {
            index.stable_sort();
        }
        indexes
    }

    /// Returns the requirement of each Query that reads only entities of `collection`.
    fn list_adjacencies(&self, collection: &[StoredKey]) -> Vec<Adjacency> {
        let build_adjacency = |query: &SharedQuery| {
            let mut adjacency = Adjacency {
                members: Vec::new(),
                edge: None,
                weight: self.problem.weights.score_price(query.saving).max(1e-9),
            };
            for member in &query.members {
                let position = collection
                    .iter()
                    .position(|key| *key == to_stored_key(member))?;
                let edge = self.problem.model.entities[member.entity].reads[member.read].edge;
                adjacency.members.push(position);
                adjacency.edge = adjacency.edge.or(edge.map(|edge| (position, edge)));
            }
            Some(adjacency)
        };
        self.queries.iter().filter_map(build_adjacency).collect()
    }

    /// Formats `key` for a store that also holds the other entities of `store`.
    fn format_labeled_key(&self, key: StoredKey, store: &[StoredKey]) -> KeyTemplates {
        let (entity, option) = self.get_parts(key);
        let mut collection = store.to_vec();
        collection.retain(|other| self.get_parts(*other).1.collection == option.collection);
        let adjacencies = self.list_adjacencies(&collection);
        let build_member = |key: &StoredKey| {
            let (entity, option) = self.get_parts(*key);
            Member {
                label: entity.label.clone(),
                is_owner: templates::is_collection_owner(entity, &option.shape),
            }
        };
        let members: Vec<Member> = collection.iter().map(build_member).collect();
        let labels = choose_labels(&members, &adjacencies);
        let position = collection.iter().position(|it| *it == key).unwrap_or(0);
        // A busy key does not add its load to the other entities' unless a Query reads them
        // together.
        let is_shared = adjacencies.iter().any(|it| it.members.contains(&position));
        let is_exclusive =
            option.is_busy && !is_shared && collection.len() > 1 && !members[position].is_owner;
        let pk = templates::format_labeled_partition_key(entity, &option.shape, is_exclusive);
        let mut sk = templates::format_labeled_sort_key(entity, &option.shape, &labels[position]);
        let is_prefix = |label: &String| label.len() > sk.len() && label.starts_with(&sk);
        if labels.iter().any(is_prefix) {
            sk.push('#');
        }
        KeyTemplates {
            pk: vec![pk],
            sk: vec![sk],
        }
    }

    /// Returns the attributes that the reads of `index` need and that no key contains.
    fn build_projection(&self, index: &[StoredKey]) -> Projection {
        let mut names = Vec::new();
        for key in index {
            let (entity, option) = self.get_parts(*key);
            if option.projects_all {
                return Projection::All;
            }
            let table_key = self.assignment[key.0].map_or(0, |layout| layout.options[0]);
            let table_shape = &self.problem.get_option(key.0, table_key).shape;
            for field in &option.projected {
                if !option.shape.uses_field(*field) && !table_shape.uses_field(*field) {
                    push_distinct(&mut names, entity.get_name(*field).to_owned());
                }
            }
        }
        match names.is_empty() {
            true => Projection::Keys,
            false => Projection::Fields(names),
        }
    }

    /// Whether `key` can use the item's own attributes. DynamoDB would also index the items of
    /// another entity that has attributes with the same names.
    fn can_use_own_attributes(&self, key: StoredKey) -> bool {
        let (entity, option) = self.get_parts(key);
        let has_same_attributes = |other: &StoredKey| {
            let other_entity = self.get_parts(*other).0;
            let is_defined = |id: FieldId| other_entity.find_field(entity.get_name(id)).is_some();
            other.0 != key.0 && option.shape.iter_fields().all(is_defined)
        };
        !option.shape.sk.iter().all(|id| entity.is_concatenable(*id))
            || !self.list_table_keys().iter().any(has_same_attributes)
    }

    /// Returns a name such as `issue-by-assignee` for an index of one entity, and `gsi1` otherwise.
    fn choose_index_name(&self, index: &[StoredKey], table: &TableDesign) -> String {
        let is_taken = |name: &str| table.indexes.iter().any(|index| index.name == name);
        if let [key] = index {
            let (entity, option) = self.get_parts(*key);
            let shape = &option.shape;
            let field = shape.iter_fields().next().map(|id| entity.get_name(id));
            let values = shape.when.iter().map(|(_, value)| format!("{value}-"));
            let name = match field.filter(|_| shape.when.iter().all(|it| it.0 != shape.pk[0])) {
                Some(field) => format!("{}-by-{field}", entity.name),
                None => entity.name.clone(),
            };
            let name = values.collect::<String>().to_lowercase() + &name;
            if is_valid_name(&name) {
                return choose_unique_name(&name, is_taken);
            }
        }
        let mut names = (1..).map(|number| format!("gsi{number}"));
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }

    fn append_key(
        &self,
        entity: &EntityModel,
        key: KeyTemplates,
        definitions: [&mut Vec<KeyDefinition>; 2],
    ) {
        let has_several_entities = self.problem.model.entities.len() > 1;
        for (templates, definitions) in [key.pk, key.sk].into_iter().zip(definitions) {
            definitions.extend((!templates.is_empty()).then(|| KeyDefinition {
                entity: has_several_entities.then(|| entity.name.clone()),
                templates,
            }));
        }
    }

    /// Adds the assigned keys and indexes to `table`, which has the settings and the locked keys.
    pub fn render_table(&self, mut table: TableDesign) -> TableDesign {
        let table_keys = self.list_table_keys();
        for key in &table_keys {
            let (entity, option) = self.get_parts(*key);
            let templates = match table_keys.len() {
                _ if entity.is_locked => continue,
                1 => templates::format_plain_key(entity, &option.shape, false),
                _ => self.format_labeled_key(*key, &table_keys),
            };
            self.append_key(entity, templates, [&mut table.pk, &mut table.sk]);
        }
        for keys in self.overload_indexes() {
            let (first_entity, first_option) = self.get_parts(keys[0]);
            let mut index = IndexDesign {
                name: self.choose_index_name(&keys, &table),
                project: self.build_projection(&keys),
                when: first_entity.to_filter(&first_option.shape.when),
                ..IndexDesign::default()
            };
            for key in &keys {
                let (entity, option) = self.get_parts(*key);
                let templates = match keys.len() == 1 && self.can_use_own_attributes(*key) {
                    true => templates::format_plain_key(entity, &option.shape, true),
                    false => self.format_labeled_key(*key, &keys),
                };
                self.append_key(entity, templates, [&mut index.pk, &mut index.sk]);
            }
            table.indexes.push(index);
        }
        table
    }
}
