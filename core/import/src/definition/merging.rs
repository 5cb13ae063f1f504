//! Reduces the table candidates of a project to one for each table: a table may be defined in
//! several files, and its entities are declared apart from it.

use super::declaration::{Declared, KeyType, Scalar, StoreDeclaration};
use super::{TableCandidate, TableDefinition, is_one_definition};
use crate::context::ImportContext;
use crate::default_scenario::normalize_name;
use crate::modeled::format_location;
use crate::prompts::{ImportError, PromptAnswers};
use keyheat_columns::sorting::StableSort;
use keyheat_messages::msg;
use keyheat_messages::names::generate_unique_name;
use keyheat_scenario::DefinitionFormat;

/// The length of the hash that CDK appends to a logical id.
const LOGICAL_ID_HASH_LENGTH: usize = 8;
/// The option of the prompt for an entity's table that selects none of the listed tables.
const SEPARATE_TABLE: &str = "(none)";

/// Returns the attribute names of the partition key and of the sort key.
fn list_key_names(store: &StoreDeclaration) -> [Vec<&str>; 2] {
    [KeyType::Hash, KeyType::Range].map(|key_type| {
        (store.keys.as_slice().iter())
            .filter(|key| key.key_type.as_value() == Some(&key_type))
            .filter_map(|key| key.attribute.as_value().map(String::as_str))
            .filter(|name| !name.is_empty())
            .collect()
    })
}

impl TableCandidate {
    /// Returns the table's name if the files state it.
    fn get_constant_name(&self) -> Option<&str> {
        let name = self.declaration.table.name.as_value();
        name.filter(|_| self.model.name_expression.is_none())
            .map(String::as_str)
    }

    fn has_same_primary_key(&self, other: &Self) -> bool {
        list_key_names(&self.declaration.table) == list_key_names(&other.declaration.table)
    }

    fn iter_indexes(&self) -> impl Iterator<Item = &StoreDeclaration> {
        let declaration = &self.declaration;
        (declaration.global_indexes.as_slice().iter()).chain(declaration.local_indexes.as_slice())
    }

    fn has_index_like(&self, index: &StoreDeclaration) -> bool {
        self.iter_indexes()
            .any(|other| list_key_names(other) == list_key_names(index))
    }

    /// Returns the logical id without its hash, if this is a table of a template that CDK generated.
    fn get_construct_path(&self) -> Option<&str> {
        let hash_start = self.label.len().checked_sub(LOGICAL_ID_HASH_LENGTH)?;
        let (path, hash) = self.label.split_at_checked(hash_start)?;
        let is_hash = hash
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
        (is_hash && self.origin.format == DefinitionFormat::CloudFormation).then_some(path)
    }

    fn is_synthesized_from(&self, source: &Self) -> bool {
        source.origin.format == DefinitionFormat::SourceCode
            && self
                .get_construct_path()
                .is_some_and(|path| normalize_name(path).ends_with(&normalize_name(&source.label)))
    }

    fn is_same_table(&self, other: &Self) -> bool {
        let has_same_address = (self.origin.is_state != other.origin.is_state
            || self.get_construct_path().is_some())
            && self.origin.address == other.origin.address;
        self.has_same_primary_key(other)
            && match (self.get_constant_name(), other.get_constant_name()) {
                (Some(name), Some(other_name)) if name == other_name => true,
                // The state has the name that the variables gave, which need not be their defaults.
                (Some(_), Some(_)) => {
                    has_same_address && self.origin.is_state != other.origin.is_state
                }
                _ => {
                    has_same_address
                        || self.is_synthesized_from(other)
                        || other.is_synthesized_from(self)
                }
            }
    }

    /// Of two definitions of one table, the one with the lower rank is used. A generated file may
    /// be older than the file that it was generated from.
    fn compute_rank(&self, answers: PromptAnswers) -> (bool, u8) {
        let distance = match self.origin.format {
            _ if self.origin.is_state || self.get_construct_path().is_some() => 1,
            DefinitionFormat::CloudFormation
            | DefinitionFormat::Terraform
            | DefinitionFormat::SourceCode => 0,
            DefinitionFormat::DescribeTable | DefinitionFormat::CreateTable => 2,
            DefinitionFormat::Workbench => 3,
        };
        (
            TableDefinition::from_candidate(self, answers).is_err(),
            distance,
        )
    }

    /// Replaces a name that is known only at runtime with the table's label, since it affects no
    /// key.
    fn guess_name(&mut self) {
        if let Declared::Unresolved(id) = &self.declaration.table.name {
            self.model.name_expression.get_or_insert_with(|| id.clone());
            self.declaration.table.name = Scalar::Absent;
        }
    }

    /// Moves the entities and files of `other` into `self`, and its name if `self` has none.
    fn merge_metadata(&mut self, other: &mut Self) {
        let is_name_better =
            self.get_constant_name().is_none() && (self.model.is_client || !other.model.is_client);
        if let Some(name) = other.get_constant_name().filter(|_| is_name_better) {
            self.name = name.to_owned();
            self.declaration.table.name = Scalar::Value(name.to_owned());
            self.model.name_expression = None;
        }
        self.used_files.append(&mut other.used_files);
        for entity in std::mem::take(&mut other.model.entities) {
            if !self
                .model
                .entities
                .iter()
                .any(|existing| existing.is_copy_of(&entity))
            {
                self.model.entities.push(entity);
            }
        }
        if self.model.questions.is_empty() {
            self.model.questions = std::mem::take(&mut other.model.questions);
        }
    }

    /// Adds the indexes that only `other` declares. Both tables are implied by entities.
    fn merge_indexes(&mut self, other: Self) {
        let names: Vec<Scalar> = self
            .iter_indexes()
            .map(|index| index.name.clone())
            .collect();
        let (own, added) = (&mut self.declaration, other.declaration);
        for (indexes, added) in [
            (&mut own.global_indexes, added.global_indexes),
            (&mut own.local_indexes, added.local_indexes),
        ] {
            let mut merged = std::mem::take(indexes).into_vec();
            merged.extend(
                added
                    .into_vec()
                    .into_iter()
                    .filter(|index| !names.contains(&index.name)),
            );
            *indexes = Declared::Value(merged);
        }
        let mut attributes = std::mem::take(&mut own.attributes).into_vec();
        attributes.extend(added.attributes.into_vec());
        own.attributes = Declared::Value(attributes);
        for store in other.model.stores {
            if self
                .model
                .stores
                .iter()
                .all(|own| own.index_name != store.index_name)
            {
                self.model.stores.push(store);
            }
        }
    }

    /// Returns the words of the name, label and name expression that can identify the table.
    fn list_name_stems(&self) -> Vec<String> {
        const GENERIC_WORDS: [&str; 10] = [
            "process", "environ", "env", "resource", "dynamodb", "dynamo", "ddb", "table", "name",
            "os",
        ];
        let names = [&self.name, &self.label]
            .into_iter()
            .chain(&self.model.name_expression);
        let to_stem = |name: &String| {
            let words = keyheat_messages::names::to_snake_case(name, "");
            words
                .split('_')
                .filter(|word| !GENERIC_WORDS.contains(word))
                .collect::<String>()
        };
        names.map(to_stem).filter(|stem| stem.len() > 2).collect()
    }

    fn has_similar_name(&self, other: &Self) -> bool {
        let stems = other.list_name_stems();
        self.list_name_stems().iter().any(|own| {
            stems
                .iter()
                .any(|stem| own.contains(stem.as_str()) || stem.contains(own.as_str()))
        })
    }

    /// Whether the code shows that `client` and this table, which entities also imply, are one table.
    fn may_be_same_implied_table(&self, client: &Self) -> bool {
        let get_reference = |table: &Self| {
            let name = table.declaration.table.name.as_value();
            table.model.name_expression.as_ref().or(name).cloned()
        };
        match (get_reference(self), get_reference(client)) {
            (Some(own), Some(other)) => own == other,
            // A table without a sort key rarely stores several entities.
            _ => {
                self.label == client.label || !list_key_names(&self.declaration.table)[1].is_empty()
            }
        }
    }
}

/// Returns the position in `tables` of the table that stores the entities of `client`: the one with
/// its name, or else the one with its key attributes.
fn find_table(
    tables: &[TableCandidate],
    client: &TableCandidate,
    answers: PromptAnswers,
) -> Result<Option<usize>, ImportError> {
    let has_client_name = |table: &TableCandidate| {
        let name = client.declaration.table.name.as_value();
        name.is_some() && table.declaration.table.name.as_value() == name
    };
    let mut positions: Vec<usize> = (0..tables.len())
        .filter(|position| tables[*position].has_same_primary_key(client))
        .collect();
    let has_sort_key = !list_key_names(&client.declaration.table)[1].is_empty();
    positions.retain(|position| match &tables[*position] {
        table if has_client_name(table) => true,
        table if table.model.is_client => table.may_be_same_implied_table(client),
        table if table.has_similar_name(client) => true,
        // A partition key such as `id` is too common to identify a table that is named otherwise.
        table => {
            let is_named = client.get_constant_name().is_some();
            let is_claimed =
                is_named && !table.model.entities.is_empty() && table.get_constant_name().is_some();
            !is_claimed && (has_sort_key || (!is_named && table.model.entities.is_empty()))
        }
    });
    let preferences: [&dyn Fn(&TableCandidate) -> bool; 4] = [
        &has_client_name,
        &|table| !table.model.is_client,
        &|table| table.has_similar_name(client),
        &|table| {
            client
                .iter_indexes()
                .all(|index| table.has_index_like(index))
        },
    ];
    for is_preferred in preferences {
        if positions
            .iter()
            .any(|position| is_preferred(&tables[*position]))
        {
            positions.retain(|position| is_preferred(&tables[*position]));
        }
    }
    let entity = client.model.entities.first();
    let Some(entity) = entity.filter(|_| positions.len() > 1) else {
        return Ok(positions.first().copied());
    };
    let names = positions
        .iter()
        .map(|position| tables[*position].name.as_str());
    let options: Vec<&str> = names.chain([SEPARATE_TABLE]).collect();
    let location = format_location(&entity.location);
    let question = msg!(
        "ask-entity-table",
        entity = &entity.name,
        location = location
    );
    let index = answers.select_option(&format!("table:{}", entity.name), question, &options)?;
    Ok(positions.get(index).copied())
}

/// Appends `candidate` to `tables`, with a name that none of them has.
fn push_table(tables: &mut Vec<TableCandidate>, mut candidate: TableCandidate) {
    let is_taken = |name: &str| tables.iter().any(|table| table.name == name);
    candidate.name = generate_unique_name(&candidate.name, is_taken);
    tables.push(candidate);
}

fn remove_duplicates(
    context: &mut ImportContext,
    mut candidates: Vec<TableCandidate>,
) -> Vec<TableCandidate> {
    let ranks = candidates
        .iter()
        .map(|candidate| candidate.compute_rank(context.answers));
    let ranks: Vec<(bool, u8)> = ranks.collect();
    let mut ranked: Vec<_> = ranks.into_iter().zip(candidates.drain(..)).collect();
    ranked.stable_sort_by_key(|(rank, _)| *rank);
    for (_, mut candidate) in ranked {
        let is_duplicate = |table: &&mut TableCandidate| {
            table.file != candidate.file && table.is_same_table(&candidate)
        };
        match candidates.iter_mut().find(is_duplicate) {
            Some(table) => {
                table.merge_metadata(&mut candidate);
                context.add_note(msg!(
                    "table-defined-twice",
                    table = &table.name,
                    used = &table.file,
                    other = &candidate.file
                ));
            }
            None => push_table(&mut candidates, candidate),
        }
    }
    candidates
}

/// Removes each table that is invalid or that its condition disables, unless all of them are.
pub fn remove_invalid_tables(context: &mut ImportContext) {
    let find_cause = |candidate: &TableCandidate| match &candidate.origin.condition {
        Some(prompt) if prompt.options.len() == 1 && prompt.options[0] != "no" => {
            Some(prompt.question.clone())
        }
        _ => match TableDefinition::from_candidate(candidate, context.answers) {
            Err(ImportError::Rejected(cause)) => Some(cause),
            _ => None,
        },
    };
    let causes: Vec<_> = context.candidates.iter().map(find_cause).collect();
    if causes.iter().all(Option::is_some) {
        return;
    }
    for (candidate, cause) in std::mem::take(&mut context.candidates)
        .into_iter()
        .zip(causes)
    {
        match cause {
            Some(cause)
                if context.is_project && context.answers.get("table") != Some(&candidate.name) =>
            {
                if candidate.origin.condition.is_none() {
                    context.usage.record_unused_file(&candidate.file);
                }
                context.add_note(msg!(
                    "project-table-skipped",
                    file = &candidate.file,
                    cause = cause
                ));
            }
            _ => context.candidates.push(candidate),
        }
    }
}

/// Joins the entities of `client` to their table in `tables`, or else appends `client`.
fn join_entities(
    context: &mut ImportContext,
    tables: &mut Vec<TableCandidate>,
    mut client: TableCandidate,
) -> Result<(), ImportError> {
    let Some(position) = find_table(tables, &client, context.answers)? else {
        let has_name = |table: &&TableCandidate| {
            client.get_constant_name().is_some()
                && table.get_constant_name() == client.get_constant_name()
        };
        if let Some(table) = tables.iter().find(has_name) {
            let format_keys = |table: &TableCandidate| {
                list_key_names(&table.declaration.table)
                    .concat()
                    .join("`, `")
            };
            context.add_note(msg!(
                "entity-keys-differ",
                file = &client.file,
                keys = format_keys(&client),
                table = &table.name,
                expected = format_keys(table)
            ));
        }
        push_table(tables, client);
        return Ok(());
    };
    let table = &mut tables[position];
    table.merge_metadata(&mut client);
    if table.model.is_client {
        table.merge_indexes(client);
        return Ok(());
    }
    for index in client
        .iter_indexes()
        .filter(|index| !table.has_index_like(index))
    {
        context.add_note(msg!(
            "entity-index-missing",
            file = &client.file,
            index = index.name.as_value().map_or("", String::as_str),
            table = &table.name
        ));
    }
    Ok(())
}

/// Does not merge the candidates of named definition files: the user selects among those.
pub fn merge_candidates(context: &mut ImportContext) -> Result<(), ImportError> {
    let has_code = (context.candidates.iter())
        .any(|candidate| candidate.origin.format == DefinitionFormat::SourceCode);
    let has_state = context
        .candidates
        .iter()
        .any(|candidate| candidate.origin.is_state);
    if !context.is_project && !has_code && !has_state {
        return Ok(());
    }
    context.has_merged_tables = true;
    context
        .candidates
        .iter_mut()
        .for_each(TableCandidate::guess_name);
    let (mut clients, deployed): (Vec<_>, Vec<_>) = std::mem::take(&mut context.candidates)
        .into_iter()
        .partition(|candidate| candidate.model.is_client);
    let mut tables = remove_duplicates(context, deployed);
    // An entity that names its table is joined first, so that another does not take that table.
    let is_named = |client: &TableCandidate| tables.iter().any(|table| table.name == client.name);
    clients.stable_sort_by_key(|client| (!is_named(client), client.get_constant_name().is_none()));
    for client in clients {
        join_entities(context, &mut tables, client)?;
    }
    // The lock table of Terraform's S3 backend is not part of the application.
    let is_lock_table =
        |table: &TableCandidate| list_key_names(&table.declaration.table).concat() == ["LockID"];
    if context.is_project
        && context.answers.get("table").is_none()
        && !tables.iter().all(is_lock_table)
    {
        for table in tables.extract_if(.., |table| is_lock_table(table)) {
            context.add_note(msg!("left-out", what = &table.name));
        }
    }
    for conflict in tables
        .iter()
        .filter_map(TableCandidate::find_key_type_conflict)
    {
        context.add_note(conflict);
    }
    context.candidates = tables;
    Ok(())
}

/// Discards the source text of `candidates` unless one export can update all of them.
pub fn discard_separate_sources(candidates: &mut [TableCandidate]) {
    if !is_one_definition(candidates) {
        for candidate in candidates {
            candidate.origin.has_context |= !candidate.origin.files.is_empty();
            candidate.origin.files.clear();
        }
    }
}
