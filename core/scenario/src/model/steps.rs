//! An access pattern that consists of several operations, and the limits of a transaction.

use crate::reader::{SectionReader, TomlNode};
use crate::schema::{multi_step, step, traffic};
use crate::{AccessPattern, Diagnostic, Entity, OperationKind, ScenarioInputs};
use keyheat_aws::dynamodb::MAX_TRANSACTION_ACTIONS;
use keyheat_messages::msg;
use keyheat_units::{EntityId, Fraction, OpsPerSecond};

impl AccessPattern {
    /// Returns `steps`, or this access pattern if it has none.
    pub fn get_steps(&self) -> &[Self] {
        if self.steps.is_empty() {
            std::slice::from_ref(self)
        } else {
            &self.steps
        }
    }

    /// Iterates over `entity` and `other_entities`.
    pub fn iter_entities(&self) -> impl Iterator<Item = EntityId> + Clone {
        std::iter::once(self.entity).chain(self.other_entities.iter().copied())
    }

    /// Returns the number of writes or lookups in one operation: `count` times `batch`.
    pub fn get_repetitions(&self) -> f64 {
        self.count.unwrap_or(1.0) * self.batch.map_or(1.0, f64::from)
    }

    /// Returns the fraction of the repetitions of `step` that find an item or change one. A
    /// transaction of writes is applied only if none of its conditions fails.
    pub fn get_success_fraction(&self, step: &Self) -> Fraction {
        if !self.transaction || step.op.is_read() {
            return Fraction(1.0 - step.miss.0);
        }
        let get_fraction = |step: &Self| libm::pow(1.0 - step.miss.0, step.get_repetitions());
        Fraction(self.get_steps().iter().map(get_fraction).product())
    }

    /// Reads the steps in `node`. Each inherits the name, rate and `transaction` of `self`.
    pub(super) fn read_steps(
        self,
        node: TomlNode,
        entities: &[Entity],
    ) -> Result<Self, Diagnostic> {
        let nodes = node.read_list()?;
        let max_count = multi_step::STEP.value_type.max_length;
        if nodes.len() > max_count {
            return Err(node.build_length_diagnostic(nodes.len(), max_count));
        }
        let read_step = |node: &TomlNode| self.read_step(node.read_section()?, entities);
        let steps: Vec<Self> = nodes.iter().map(read_step).collect::<Result<_, _>>()?;
        let first_write = steps.iter().find(|step| !step.op.is_read());
        let Some(first) = first_write.or(steps.first()) else {
            return Err(node.build_diagnostic(msg!("steps-needed")));
        };
        let read = steps.iter().find(|step| step.op.is_read());
        if let Some(read) = read.filter(|_| self.transaction && first_write.is_some()) {
            return Err(Diagnostic::new(
                read.path.join(step::OP.key),
                msg!("transaction-mixes-reads"),
            ));
        }
        Ok(Self {
            op: first.op,
            entity: first.entity,
            steps,
            ..self
        })
    }

    fn read_step(
        &self,
        mut section: SectionReader,
        entities: &[Entity],
    ) -> Result<Self, Diagnostic> {
        let op = section.read_discriminant(&step::OP)?;
        let step = Self {
            op,
            path: section.path.clone(),
            name: (section.read_optional(&traffic::NAME)?).unwrap_or_else(|| self.name.clone()),
            count: section.read_optional(&step::COUNT)?,
            ..self.clone()
        };
        step.read_operation(section, entities)
    }

    /// Checks the number of actions of each transaction. The planner checks what depends on the
    /// design.
    pub(super) fn check_transaction_actions(&self) -> Result<(), Diagnostic> {
        let count_actions = |step: &Self, repetitions: f64| {
            repetitions.ceil() * step.iter_entities().count() as f64
        };
        let check_count = |owner: &Self, count: f64| {
            if owner.transaction && count > MAX_TRANSACTION_ACTIONS {
                let cause = msg!(
                    "transaction-too-many-actions",
                    count = count,
                    max = MAX_TRANSACTION_ACTIONS
                );
                let path = owner.path.join(traffic::TRANSACTION.key);
                return Err(Diagnostic::new(path, cause));
            }
            Ok(())
        };
        let counts =
            (self.get_steps().iter()).map(|step| count_actions(step, step.get_repetitions()));
        check_count(self, counts.sum())?;
        self.steps.iter().try_for_each(|step| {
            check_count(step, count_actions(step, step.batch.map_or(1.0, f64::from)))
        })
    }
}

impl ScenarioInputs {
    /// Iterates over the steps of every access pattern.
    pub fn iter_steps(&self) -> impl Iterator<Item = &AccessPattern> + Clone {
        self.access_patterns
            .iter()
            .flat_map(AccessPattern::get_steps)
    }

    /// Iterates over the access patterns that insert into `entity`, each with the mean number of
    /// items that one operation adds.
    pub fn iter_inserts(&self, entity: EntityId) -> impl Iterator<Item = (&AccessPattern, f64)> {
        self.access_patterns
            .iter()
            .filter_map(move |access_pattern| {
                let inserts = (access_pattern.get_steps().iter())
                    .filter(|step| step.entity == entity && step.op == OperationKind::Insert);
                let item_count = inserts
                    .map(|step| {
                        step.get_repetitions() * access_pattern.get_success_fraction(step).0
                    })
                    .reduce(|total, count| total + count)?;
                Some((access_pattern, item_count))
            })
    }

    /// Returns the mean number of items added to `entity` per second.
    pub fn compute_insert_rate(&self, entity: EntityId) -> OpsPerSecond {
        let rates = self
            .iter_inserts(entity)
            .map(|(access_pattern, item_count)| {
                access_pattern.rate.compute_mean_rate(self.duration) * item_count
            });
        OpsPerSecond(rates.sum())
    }
}
