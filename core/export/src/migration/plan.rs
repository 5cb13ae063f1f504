//! Builds the ordered steps of a migration, each with its time, cost and effect on live traffic.

use super::simulation::{Phase, PhaseResult, Simulator};
use super::{Migration, TableChange};
use crate::record::markdown::{RecordBlock, RecordPage, RichText, TextSpan, parse_code_spans};
use keyheat_advisor::MigrationEstimate;
use keyheat_engine::units::{Dollars, EntityId, Fraction};
use keyheat_messages::formatting::{
    format_dollars, format_duration, format_number, format_percent,
};
use keyheat_messages::{Message, msg};
use keyheat_scenario::{Diagnostic, TableDesign};

struct Step {
    title: Message,
    time: Message,
    cost: Message,
    effect: PhaseResult,
    instructions: Vec<Message>,
    rollback: Message,
}

fn describe_one_time_cost(cost: Dollars) -> Message {
    match cost.0 > 0.0 {
        true => msg!(
            "migration-cost-once",
            price = format_dollars(cost.0.max(0.01))
        ),
        false => msg!("migration-cost-none"),
    }
}

fn describe_cost_change(before: PhaseResult, after: PhaseResult) -> Message {
    let change = after.monthly_cost.0 - before.monthly_cost.0;
    let price = format_dollars(change.abs());
    match change {
        0.005.. => msg!("migration-cost-more", price = price),
        ..-0.005 => msg!("migration-cost-less", price = price),
        _ => msg!("migration-cost-none"),
    }
}

/// Whether `fraction` is large enough not to be formatted as 0%.
fn is_throttled(fraction: Fraction) -> bool {
    fraction.0 >= 0.0005
}

fn describe_effect(effect: PhaseResult) -> Message {
    let live = match is_throttled(effect.live) {
        true => msg!("migration-throttled", share = format_percent(effect.live.0)),
        false => msg!("migration-not-throttled"),
    };
    match effect.mirrored.filter(|fraction| is_throttled(*fraction)) {
        Some(mirrored) => msg!(
            "migration-mirror-throttled",
            live = live,
            share = format_percent(mirrored.0)
        ),
        None => live,
    }
}

fn join_distinct_names(names: impl Iterator<Item = String>) -> String {
    let mut distinct: Vec<String> = Vec::new();
    for name in names {
        distinct.extend((!distinct.contains(&name)).then_some(name));
    }
    distinct.join(", ")
}

struct PlanBuilder<'a, 'b> {
    migration: &'a Migration<'a>,
    simulator: &'a mut Simulator<'b>,
    steps: Vec<Step>,
    /// The entities that move to a new table or bucket.
    copied: Vec<EntityId>,
    before: PhaseResult,
    after: PhaseResult,
    /// The monthly cost of the application's reads in the source design.
    source_read_cost: Dollars,
}

impl PlanBuilder<'_, '_> {
    fn get_last_effect(&self) -> PhaseResult {
        self.steps.last().map_or(self.before, |step| step.effect)
    }

    /// Simulates a `phase` in which reads still use the source design. The planner routes reads to
    /// the added GSIs as soon as they exist, so their benefit is removed from the result.
    fn simulate_before_cutover(&mut self, phase: Phase) -> Result<PhaseResult, Diagnostic> {
        let mut result = self.simulator.simulate_phase(phase)?;
        if (self.migration.tables.iter()).any(|table| !table.added_indexes.is_empty()) {
            let design = self.simulator.build_indexed_design(&|_, _| true);
            let indexed_read_cost = self.simulator.compute_monthly_read_cost(&design)?;
            result.monthly_cost.0 += self.source_read_cost.0 - indexed_read_cost.0;
            result.live = Fraction(result.live.0.max(self.before.live.0));
        }
        Ok(result)
    }

    fn format_source_names(&self) -> String {
        join_distinct_names((self.copied.iter()).map(|id| self.migration.get_source_name(*id)))
    }

    fn format_target_names(&self) -> String {
        join_distinct_names((self.copied.iter()).map(|id| self.migration.get_target_name(*id)))
    }

    fn add_creation_step(&mut self) {
        let names = self.format_target_names();
        self.steps.push(Step {
            title: msg!("migration-create", names = &names),
            time: msg!("migration-time-minutes"),
            cost: msg!("migration-cost-none"),
            effect: self.before,
            instructions: vec![match self.migration.tables.is_empty() {
                true => msg!("migration-create-bucket"),
                false => msg!("migration-create-table"),
            }],
            rollback: msg!("migration-undo-create", names = &names),
        });
    }

    /// Adds a step for each added GSI. Returns the cost of those that DynamoDB backfills.
    fn add_index_steps(&mut self) -> Result<Dollars, Diagnostic> {
        let migration = self.migration;
        let mut total_cost = 0.0;
        for (table, change) in migration.tables.iter().enumerate() {
            for &index in &change.added_indexes {
                let schema = &migration.target.schemas[table].stores[index + 1];
                let starts_empty = (schema.iter_key_attributes())
                    .any(|attribute| change.added_attributes.contains(&attribute.name));
                let mut step = Step {
                    title: msg!(
                        "migration-add-index",
                        index = &schema.name,
                        table = &change.name
                    ),
                    time: msg!("migration-time-index-scan"),
                    cost: msg!("migration-cost-none"),
                    effect: self.before,
                    instructions: vec![msg!("migration-add-index-how")],
                    rollback: msg!("migration-undo-index"),
                };
                if starts_empty {
                    step.effect = self.get_last_effect();
                    step.instructions.push(msg!("migration-index-empty"));
                } else {
                    let design =
                        (self.simulator).build_indexed_design(&|other_table, other_index| {
                            (other_table, other_index) == (table, index)
                        });
                    let traffic = &migration.source.context.scenario.inputs.access_patterns;
                    let estimate = (self.simulator.evaluate_traffic(&design, traffic.clone())?)
                        .map(|after| {
                            migration.estimate_change(&design, &after.assessment.workload)
                        });
                    if let Some(MigrationEstimate::NewIndex { seconds, dollars }) = estimate {
                        step.time = format_duration(seconds.max(1.0));
                        step.cost = describe_one_time_cost(Dollars(dollars));
                        total_cost += dollars;
                    }
                    step.effect = self.simulate_before_cutover(Phase::Indexed)?;
                    step.instructions.push(msg!("migration-index-built"));
                }
                self.steps.push(step);
            }
        }
        Ok(Dollars(total_cost))
    }

    fn add_dual_write_step(&mut self) -> Result<PhaseResult, Diagnostic> {
        let migration = self.migration;
        let effect = self.simulate_before_cutover(Phase::DualWrite)?;
        let mut instructions: Vec<Message> = (migration.tables.iter())
            .filter(|table| !table.added_attributes.is_empty())
            .map(|table| {
                msg!(
                    "migration-write-attributes",
                    table = &table.name,
                    attributes = table.added_attributes.join(", ")
                )
            })
            .collect();
        if !self.copied.is_empty() {
            instructions.push(match migration.find_script_incompatibility() {
                Some(_) => msg!("migration-write-both"),
                None => msg!("migration-write-sync", names = self.format_source_names()),
            });
        }
        if effect.mirrored.is_some_and(is_throttled) {
            instructions.push(msg!("migration-pre-warm"));
        }
        instructions.push(msg!("migration-every-writer"));
        self.steps.push(Step {
            title: msg!("migration-dual-write"),
            time: msg!("migration-time-deployment"),
            cost: describe_cost_change(self.before, effect),
            effect,
            instructions,
            rollback: msg!("migration-undo-deployment"),
        });
        Ok(effect)
    }

    fn add_script_steps(&mut self, index_cost: Dollars) -> Result<(), Diagnostic> {
        let migration = self.migration;
        let rate = self.simulator.find_backfill_rate()?;
        let item_count = migration.count_items(&migration.list_written_entities());
        let obstacle = migration.find_script_incompatibility();
        let count = item_count.round();
        let mut run = Step {
            title: match self.copied.is_empty() {
                true => msg!("migration-backfill", count = count),
                false => msg!("migration-copy", count = count),
            },
            time: format_duration((item_count / rate.0).max(1.0)),
            cost: describe_one_time_cost(migration.compute_backfill_cost(index_cost)),
            effect: self.simulate_before_cutover(Phase::Backfill(rate))?,
            instructions: vec![
                (obstacle.clone()).unwrap_or(msg!("migration-run-script")),
                msg!("migration-rate", rate = format_number(rate.0)),
            ],
            rollback: msg!("migration-undo-script"),
        };
        let checked_count = item_count + migration.count_items(&self.copied);
        let mut verify = Step {
            title: msg!("migration-verify"),
            time: format_duration((checked_count / rate.0).max(1.0)),
            cost: describe_one_time_cost(migration.compute_verify_cost()),
            effect: self.simulate_before_cutover(Phase::Verify(rate))?,
            instructions: vec![match obstacle {
                Some(_) => msg!("migration-verify-totals"),
                None => msg!("migration-verify-script"),
            }],
            rollback: msg!("migration-undo-nothing"),
        };
        if migration.has_batched_files() {
            let target = &migration.target;
            let estimate = migration.estimate_change(target.context.design, target.get_workload());
            run.title = msg!("migration-rewrite");
            run.instructions[1] = estimate.to_message();
            run.cost = describe_one_time_cost(Dollars(estimate.get_dollars()));
            verify.cost = msg!("migration-cost-queries");
            run.time = msg!("migration-time-queries");
            verify.time = msg!("migration-time-queries");
        }
        self.steps.extend([run, verify]);
        Ok(())
    }

    /// Adds the step that changes the capacity and other settings of the stores that remain.
    fn add_settings_step(&mut self) {
        let migration = self.migration;
        let [old, new] = [&migration.source, &migration.target].map(|side| side.context.design);
        let has_new_settings = |(change, new): (&TableChange, &TableDesign)| {
            let Some(position) = change.source_position else {
                return false;
            };
            let old = &old.get_tables()[position];
            let is_resized = new.indexes.iter().any(|index| {
                (old.indexes.iter())
                    .any(|other| other.name == index.name && other.capacity != index.capacity)
            });
            is_resized
                || (
                    &old.capacity,
                    old.class,
                    &old.replicas,
                    old.pitr,
                    &old.stream,
                ) != (
                    &new.capacity,
                    new.class,
                    &new.replicas,
                    new.pitr,
                    &new.stream,
                )
        };
        let is_needed = match migration.tables.is_empty() {
            true => self.copied.is_empty() && old.service != new.service,
            false => (migration.tables.iter().zip(new.get_tables())).any(has_new_settings),
        };
        if !is_needed {
            return;
        }
        let is_only_change = migration.list_scanned_entities().is_empty();
        let estimate = migration.estimate_change(new, migration.target.get_workload());
        self.steps.push(Step {
            title: msg!("migration-settings"),
            time: msg!("migration-time-minutes"),
            cost: match is_only_change && estimate.get_dollars() > 0.0 {
                true => describe_one_time_cost(Dollars(estimate.get_dollars())),
                false => msg!("migration-cost-settings"),
            },
            effect: match is_only_change {
                true => self.after,
                false => self.before,
            },
            instructions: vec![msg!("migration-settings-how")],
            rollback: msg!("migration-undo-settings"),
        });
    }

    /// `overlap` is the phase in which both designs are written.
    fn add_cutover_steps(&mut self, mut overlap: PhaseResult) -> Result<(), Diagnostic> {
        let migration = self.migration;
        let has_copies = !self.copied.is_empty();
        let mut removals: Vec<Message> = (migration.tables.iter())
            .flat_map(|table| {
                (table.removed_indexes.iter())
                    .map(|index| msg!("migration-drop-index", index = index, table = &table.name))
            })
            .collect();
        if migration.list_scanned_entities().is_empty() {
            if removals.is_empty() {
                return Ok(());
            }
            overlap.monthly_cost = self.before.monthly_cost;
        }
        let target_read_cost =
            (self.simulator).compute_monthly_read_cost(migration.target.context.design)?;
        let cutover = PhaseResult {
            // Writes still go to both designs, so the one that throttles more bounds the result.
            live: match has_copies || !removals.is_empty() {
                true => Fraction(overlap.live.0.max(self.after.live.0)),
                false => self.after.live,
            },
            mirrored: None,
            monthly_cost: Dollars(
                overlap.monthly_cost.0 + target_read_cost.0 - self.source_read_cost.0,
            ),
            ..overlap
        };
        self.steps.push(Step {
            title: msg!("migration-cut-reads"),
            time: msg!("migration-time-deployment"),
            cost: describe_cost_change(overlap, cutover),
            effect: cutover,
            instructions: vec![msg!("migration-cut-reads-how")],
            rollback: msg!("migration-undo-reads"),
        });
        if has_copies {
            self.steps.push(Step {
                title: msg!("migration-cut-writes"),
                time: msg!("migration-time-deployment"),
                cost: msg!("migration-cost-none"),
                effect: self.after,
                instructions: vec![msg!("migration-cut-writes-how")],
                rollback: msg!("migration-undo-writes"),
            });
            removals.push(msg!(
                "migration-drop-store",
                names = self.format_source_names()
            ));
        }
        if !removals.is_empty() {
            self.steps.push(Step {
                title: msg!("migration-clean-up"),
                time: msg!("migration-time-minutes"),
                cost: describe_cost_change(cutover, self.after),
                effect: self.after,
                instructions: removals,
                rollback: msg!("migration-undo-clean-up"),
            });
        }
        Ok(())
    }

    fn add_steps(&mut self) -> Result<(), Diagnostic> {
        self.add_settings_step();
        if !self.copied.is_empty() {
            self.add_creation_step();
        }
        let index_cost = self.add_index_steps()?;
        let mut overlap = self.get_last_effect();
        if !self.migration.list_written_entities().is_empty() {
            overlap = self.add_dual_write_step()?;
            self.add_script_steps(index_cost)?;
        }
        self.add_cutover_steps(overlap)
    }
}

/// Returns each key attribute or object key that the migration computes, with its template.
fn list_new_keys(migration: &Migration) -> Vec<String> {
    let workload = migration.target.get_workload();
    let object_keys = (workload.iter_base_entities())
        .filter(|stored| migration.tables.is_empty() && migration.is_copied(stored.entity))
        .map(|stored| stored.key_schema.pk.to_source());
    (migration.tables.iter().zip(&migration.target.schemas))
        .filter(|(table, _)| table.source_position.is_none() || !table.added_attributes.is_empty())
        .flat_map(|(_, schema)| schema.describe_added_attributes(workload))
        .chain(object_keys)
        .collect()
}

pub fn build_plan(
    migration: &Migration,
    simulator: &mut Simulator,
    notes: &[Message],
) -> Result<RecordPage, Diagnostic> {
    let before = simulator.simulate_phase(Phase::Before)?;
    let after = simulator.simulate_phase(Phase::After)?;
    let source_read_cost = simulator.compute_monthly_read_cost(migration.source.context.design)?;
    let mut builder = PlanBuilder {
        migration,
        simulator,
        steps: Vec::new(),
        copied: (migration.iter_entities())
            .filter(|entity| migration.is_copied(*entity))
            .collect(),
        before,
        after,
        source_read_cost,
    };
    builder.add_steps()?;

    let catalogue = migration.source.context.catalogue;
    let format_text = |message: Message| catalogue.format_message(&message);
    let to_rich_text = |message: &Message| parse_code_spans(&catalogue.format_message(message));
    let number_title = |position: usize, step: &Step| -> RichText {
        let number = TextSpan::Plain(format!("{} · ", position + 1));
        [vec![number], to_rich_text(&step.title)].concat()
    };
    let describe_design = |message: Message, result: PhaseResult| {
        let price = format_dollars(result.monthly_cost.0);
        to_rich_text(
            &message
                .with_argument("price", price.into())
                .with_argument("effect", describe_effect(result).into()),
        )
    };
    let mut summary = vec![
        describe_design(msg!("migration-before"), before),
        describe_design(msg!("migration-after"), after),
    ];
    summary.extend(notes.iter().map(to_rich_text));
    let build_row = |(position, step): (usize, &Step)| {
        vec![
            number_title(position, step),
            to_rich_text(&step.time),
            to_rich_text(&step.cost),
            to_rich_text(&describe_effect(step.effect)),
        ]
    };
    let headings = [
        msg!("migration-heading-step"),
        msg!("migration-heading-time"),
        msg!("migration-heading-cost"),
        msg!("migration-heading-effect"),
    ];
    let mut blocks = vec![RecordBlock::List(summary)];
    blocks.push(match builder.steps.is_empty() {
        true => RecordBlock::Paragraph(to_rich_text(&msg!("adopt-in-place"))),
        false => RecordBlock::Table {
            text_column_count: headings.len(),
            headings: headings.map(format_text).to_vec(),
            rows: builder.steps.iter().enumerate().map(build_row).collect(),
        },
    });
    blocks.push(RecordBlock::Section(format_text(msg!("migration-steps"))));
    for (position, step) in builder.steps.iter().enumerate() {
        let rollback = msg!("migration-rollback", action = step.rollback.clone());
        let lines = step.instructions.iter().chain([&rollback]);
        blocks.push(RecordBlock::Subsection(number_title(position, step)));
        blocks.push(RecordBlock::List(lines.map(to_rich_text).collect()));
    }
    let keys: Vec<RichText> = (list_new_keys(migration).into_iter())
        .map(|key| vec![TextSpan::Code(key)])
        .collect();
    if !keys.is_empty() {
        blocks.push(RecordBlock::Section(format_text(msg!("migration-keys"))));
        blocks.push(RecordBlock::List(keys));
    }
    blocks.extend([
        RecordBlock::Section(format_text(msg!("migration-assumptions"))),
        RecordBlock::Paragraph(to_rich_text(&msg!("migration-assumptions-text"))),
    ]);
    Ok(RecordPage {
        language: catalogue.language.as_tag(),
        kind: format_text(msg!("export-migration")),
        title: format!(
            "{} → {}",
            migration.source.context.design.name, migration.target.context.design.name
        ),
        blocks,
    })
}
