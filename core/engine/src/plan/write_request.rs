//! The data model of a write request. The planner computes its cost; the report and the code
//! generators only format it.

use super::PlanContext;
use super::assignment::{list_changed_fields, resolve_assignments};
use keyheat_scenario::{AccessPattern, Diagnostic, OperationKind};
use keyheat_units::FieldId;

#[derive(Clone, Debug, PartialEq)]
pub struct WriteRequest {
    pub kind: WriteKind,
    /// The fields that an update sets, in the order of `AccessPattern::set`.
    pub assignments: Vec<Assignment>,
    /// The other fields of the item that change with `assignments`: the lookups via an updated ref,
    /// and the fields that a presence condition adds or removes.
    pub dependent_fields: Vec<FieldId>,
    /// Checked in addition to the access pattern's `where`, which applies to an existing item.
    pub precondition: Precondition,
    /// Whether the write is sent in a TransactWriteItems request, which doubles the table's WCU.
    pub is_transaction: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub field: FieldId,
    /// The constant from `set`, or `None` if the caller supplies the new value.
    pub value: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKind {
    /// PutItem or PutObject of a new row.
    Insert,
    /// The puts of a bulk load of a table, in batches unless each is a transaction.
    Load,
    /// PutItem or PutObject over an existing row, under the same key.
    Replace,
    /// UpdateItem of `assignments`, and of the list that `append` extends.
    Update,
    /// UpdateItem that adds to one shard of a sharded counter, and creates it if necessary.
    Increment,
    /// A put under a new key and a delete of the old key, because the key uses a changed field.
    Move,
    /// DeleteItem or DeleteObject.
    Delete,
}

/// The required state of the stored item or object. The write fails in any other state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precondition {
    None,
    Absent,
    Exists,
    /// The stored item or object equals the client's copy.
    Unchanged,
}

impl PlanContext<'_> {
    /// Whether `access_pattern` changes the table key or the object key of this context's entity.
    fn changes_key(&self, access_pattern: &AccessPattern) -> bool {
        let uses_changed_field = |assignments: Vec<Assignment>| {
            let changes =
                list_changed_fields(self.inputs, self.population, access_pattern, &assignments);
            changes
                .iter()
                .any(|change| self.get_base_entity().key_schema.uses_field(change.field))
        };
        access_pattern.entity == self.access_pattern.entity
            && access_pattern.op == OperationKind::Update
            && resolve_assignments(self.population, access_pattern).is_ok_and(uses_changed_field)
    }

    pub(super) fn build_write_request(&self) -> Result<WriteRequest, Diagnostic> {
        let access_pattern = self.access_pattern;
        let bucket = self.get_base_store().as_bucket();
        let assignments = resolve_assignments(self.population, access_pattern)?;
        let changes =
            list_changed_fields(self.inputs, self.population, access_pattern, &assignments);
        let dependent_fields = changes
            .iter()
            .map(|change| change.field)
            .filter(|field| {
                assignments
                    .iter()
                    .all(|assignment| assignment.field != *field)
            })
            .collect();
        let kind = match access_pattern.op {
            OperationKind::Update if self.changes_key(access_pattern) => WriteKind::Move,
            OperationKind::Update
                if bucket.is_none() && self.get_base_entity().items_per_row > 1.0 =>
            {
                WriteKind::Increment
            }
            OperationKind::Update if bucket.is_some() => WriteKind::Replace,
            OperationKind::Update if assignments.is_empty() && access_pattern.append.is_none() => {
                WriteKind::Replace
            }
            OperationKind::Update => WriteKind::Update,
            OperationKind::Delete => WriteKind::Delete,
            OperationKind::Load if bucket.is_none() => WriteKind::Load,
            _ => WriteKind::Insert,
        };
        // A key can repeat in a log, and each batched file has a random name.
        let is_log = access_pattern.op == OperationKind::Replay
            || self.inputs.entities[access_pattern.entity.index()].log;
        let is_batched = bucket.is_some_and(|bucket| bucket.files.is_some());
        // If an update can change the key, a delete can use a stale key and must then fail.
        let can_move = || {
            let groups = self.step_groups.iter().flatten();
            groups
                .flat_map(|group| &group.steps)
                .any(|other| self.changes_key(other))
        };
        // If a repeated delete succeeded, the transaction's other writes would be applied again.
        let has_other_writes = || {
            self.inputs.access_patterns.iter().any(|owner| {
                owner.transaction
                    && owner.steps.len() > 1
                    && (owner.steps.iter()).any(|step| step.path == access_pattern.path)
            })
        };
        let has_miss = access_pattern.miss.0 > 0.0;
        let precondition = match kind {
            WriteKind::Insert if has_miss => Precondition::Absent,
            WriteKind::Delete if has_miss => Precondition::Exists,
            // BatchWriteItem and DeleteObjects have no conditions.
            _ if access_pattern.batch.is_some()
                && !access_pattern.transaction
                && (bucket.is_none() || kind == WriteKind::Delete) =>
            {
                Precondition::None
            }
            WriteKind::Insert if !is_log && !is_batched => Precondition::Absent,
            WriteKind::Delete if can_move() || has_other_writes() => Precondition::Exists,
            WriteKind::Insert | WriteKind::Load | WriteKind::Increment | WriteKind::Delete => {
                Precondition::None
            }
            WriteKind::Update => Precondition::Exists,
            WriteKind::Replace | WriteKind::Move => Precondition::Unchanged,
        };
        Ok(WriteRequest {
            kind,
            assignments,
            dependent_fields,
            precondition,
            // Deleting the old item and putting the new item atomically requires a transaction.
            is_transaction: bucket.is_none()
                && (access_pattern.transaction || kind == WriteKind::Move),
        })
    }
}
