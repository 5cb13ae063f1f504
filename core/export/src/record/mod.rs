//! Builds a decision record: the chosen design, its alternatives, and the inputs and assumptions
//! that determine the verdicts.

mod charts;
mod details;
pub(super) mod html;
mod inputs;
pub mod markdown;
mod observed;
mod page;

use super::{ExportContext, RecordOptions};
use charts::ChartBuilder;
use keyheat_engine::assess::{CostParts, Finding};
use keyheat_engine::plan::Service;
use keyheat_engine::report::DesignReport;
use keyheat_engine::units::{Dollars, RateFactor};
use keyheat_messages::{Catalogue, Message, formatting};
use keyheat_messages::{MessageId, message_id, msg};
use keyheat_scenario::{Design, Diagnostic, LocalizedText, ScenarioDocument, ScenarioInputs};
use keyheat_workbench::Workbench;
use keyheat_workbench::sharing::{
    DesignResult, HIDDEN_TEXT, Redacted, ScenarioResults, ShareOptions,
};
use page::{RecordBlock, RecordPage, RichText, TextSpan, build_plain_text};

struct ComparedDesign<'a> {
    design: &'a Design,
    /// `Err` if the design is invalid, which is allowed for any design but the chosen one.
    outcome: &'a Result<DesignResult, Option<Message>>,
}

struct RecordWriter<'a> {
    catalogue: &'a Catalogue,
    blocks: Vec<RecordBlock>,
}

fn format_cost_cell(amount: Dollars) -> RichText {
    build_plain_text(formatting::format_dollars(amount.0))
}

impl RecordWriter<'_> {
    fn format_message(&self, message: Message) -> String {
        self.catalogue.format_message(&message)
    }

    fn format_rich_text(&self, message: Message) -> RichText {
        page::parse_code_spans(&self.format_message(message))
    }

    fn write_section(&mut self, title: Message) {
        self.blocks
            .push(RecordBlock::Section(self.format_message(title)));
    }

    fn write_paragraph(&mut self, message: Message) {
        self.blocks
            .push(RecordBlock::Paragraph(self.format_rich_text(message)));
    }

    fn write_notes(&mut self, notes: &LocalizedText) {
        let notes = notes.get(self.catalogue.language).trim();
        self.blocks
            .extend((!notes.is_empty()).then(|| RecordBlock::Notes(notes.to_owned())));
    }

    fn write_table(
        &mut self,
        headings: &[MessageId],
        text_column_count: usize,
        rows: Vec<Vec<RichText>>,
    ) {
        let headings = headings
            .iter()
            .map(|id| self.format_message(Message::new(*id)))
            .collect();
        self.blocks.push(RecordBlock::Table {
            headings,
            text_column_count,
            rows,
        });
    }

    fn format_verdict(&self, report: &DesignReport) -> TextSpan {
        TextSpan::Verdict(
            report.verdict,
            self.format_message(report.verdict.get_label()),
        )
    }

    fn write_decision(&mut self, design: &Design, outcome: &DesignResult, inputs: &ScenarioInputs) {
        let report = &outcome.report;
        self.write_section(msg!("record-decision", design = &report.name));
        self.write_notes(&design.notes);
        let under_load = report
            .under_load
            .clone()
            .map(|headline| msg!("under-load", headline = headline));
        self.blocks.push(RecordBlock::Banner {
            verdict: report.verdict,
            headline: self.format_rich_text(report.headline.clone()),
            summary: std::iter::once(report.summary.clone())
                .chain(under_load)
                .map(|message| self.format_rich_text(message))
                .collect(),
            metrics: report
                .list_headline_metrics()
                .into_iter()
                .map(|metric| {
                    (
                        self.format_message(metric.label),
                        self.format_message(metric.value),
                    )
                })
                .collect(),
        });
        self.write_key_definitions(design, inputs);
        self.blocks.extend(
            ChartBuilder::from_result(outcome, self.catalogue)
                .build_detail_charts()
                .into_iter()
                .map(RecordBlock::Chart),
        );
        if !report.findings.is_empty() {
            self.write_section(msg!("record-findings"));
        }
        for finding in &report.findings {
            self.blocks.push(RecordBlock::Subsection(
                [
                    self.format_rich_text(finding.get_title()),
                    vec![self.format_certainty(finding)],
                ]
                .concat(),
            ));
            self.write_paragraph(finding.summary.clone());
            self.write_paragraph(finding.id.get_explanation());
        }
    }

    fn format_certainty(&self, finding: &Finding) -> TextSpan {
        TextSpan::Muted(format!(
            " ({})",
            self.format_message(if finding.certain {
                msg!("certain")
            } else {
                msg!("estimated")
            })
        ))
    }

    fn write_operations(&mut self, report: &DesignReport, service: Service) {
        if report.traffic.is_empty() {
            return;
        }
        self.write_section(msg!("record-operations"));
        let rows = report.traffic.iter().map(|access_pattern| {
            let finish = access_pattern.finishes_after.map(|seconds| {
                msg!(
                    "load-finishes",
                    time = formatting::format_duration(seconds.0)
                )
            });
            let price = access_pattern.query_cost.map(|price| {
                msg!(
                    "record-query-cost",
                    size = formatting::format_bytes(access_pattern.bytes.0),
                    cost = formatting::format_dollars(price.0)
                )
            });
            let remarks = finish
                .into_iter()
                .chain(price)
                .map(|remark| self.format_message(remark))
                .chain(access_pattern.reasons.iter().cloned());
            let request = std::iter::once(TextSpan::Code(access_pattern.request.clone()))
                .chain(remarks.map(TextSpan::Muted));
            let mut row = vec![
                build_plain_text(&access_pattern.name),
                inputs::join_lines(request.map(|span| vec![span])),
                build_plain_text(formatting::format_number(access_pattern.requests.0)),
            ];
            row.extend(
                (service == Service::DynamoDb)
                    .then(|| build_plain_text(formatting::format_number(access_pattern.units.0))),
            );
            row.push(build_plain_text(access_pattern.format_served_fraction()));
            row
        });
        let mut headings = vec![
            message_id!("column-operation"),
            message_id!("column-request"),
            message_id!("column-requests"),
            message_id!("column-units"),
            message_id!("column-served"),
        ];
        headings.retain(|id| service == Service::DynamoDb || *id != message_id!("column-units"));
        self.write_table(&headings, 2, rows.collect());
    }

    fn write_cost(&mut self, report: &DesignReport) {
        let cost = &report.monthly_cost;
        let build_row = |label: RichText, throughput: Dollars, storage: Dollars| {
            vec![
                label,
                format_cost_cell(throughput),
                format_cost_cell(storage),
                format_cost_cell(throughput + storage),
            ]
        };
        let mut rows = vec![build_row(
            vec![TextSpan::Strong(
                self.format_message(msg!("record-as-designed")),
            )],
            cost.by_store.iter().map(|parts| parts.throughput).sum(),
            cost.by_store.iter().map(|parts| parts.storage).sum(),
        )];
        let has_several_bases = report
            .stores
            .iter()
            .filter(|store| !store.role.is_index())
            .count()
            > 1;
        for (
            store,
            CostParts {
                throughput,
                storage,
            },
        ) in report
            .stores
            .iter()
            .zip(&cost.by_store)
            .filter(|_| report.stores.len() > 1)
        {
            let store_label = match store.role.is_index() {
                true => msg!("the-index", name = &store.label),
                false if has_several_bases => msg!("the-named-table", name = &store.label),
                false => msg!("the-table"),
            };
            rows.push(build_row(
                self.format_rich_text(msg!("record-of-which", part = store_label)),
                *throughput,
                *storage,
            ));
        }
        for option in cost.options.iter().filter(|option| !option.current) {
            rows.push(build_row(
                self.format_rich_text(msg!("record-instead", option = option.label.clone())),
                option.throughput,
                option.storage,
            ));
        }
        self.write_section(msg!("record-cost"));
        self.write_table(
            &[
                message_id!("record-billing"),
                message_id!("record-throughput"),
                message_id!("record-storage"),
                message_id!("figure-per-month"),
            ],
            1,
            rows,
        );
        for (label, cost) in cost.list_feature_costs() {
            self.write_paragraph(msg!(
                "cost-included",
                part = label,
                price = formatting::format_dollars(cost.0)
            ));
        }
        if cost.one_off > Dollars::ZERO {
            self.write_paragraph(msg!(
                "record-one-off",
                cost = formatting::format_dollars(cost.one_off.0)
            ));
        }
    }

    fn build_comparison_row(
        &self,
        ComparedDesign { design, outcome }: &ComparedDesign,
        is_chosen: bool,
    ) -> Vec<RichText> {
        let mut name = build_plain_text(&design.name);
        if is_chosen {
            name = vec![
                TextSpan::Strong(design.name.clone()),
                TextSpan::Muted(format!(" ({})", self.format_message(msg!("record-chosen")))),
            ];
        }
        let Ok(DesignResult { report, .. }) = outcome else {
            return [vec![name], vec![build_plain_text("–"); 6]].concat();
        };
        let format_optional = |metric: Option<Message>| {
            metric.map_or(build_plain_text("–"), |metric| {
                self.format_rich_text(metric)
            })
        };
        vec![
            name,
            vec![self.format_verdict(report)],
            format_optional(
                report
                    .headroom
                    .map(|RateFactor(value)| msg!("times", n = value)),
            ),
            build_plain_text(formatting::format_percent(report.throttle_chance.0)),
            self.format_rich_text(report.billing_mode.clone()),
            format_cost_cell(report.monthly_cost.total),
            format_cost_cell(report.monthly_cost.billed),
        ]
    }

    fn write_comparison(
        &mut self,
        designs: &[ComparedDesign],
        chosen_index: usize,
        inputs: &ScenarioInputs,
    ) {
        self.write_section(msg!("record-compared"));
        let rows = designs
            .iter()
            .enumerate()
            .map(|(index, compared)| self.build_comparison_row(compared, index == chosen_index))
            .collect();
        let headings = [
            message_id!("record-design"),
            message_id!("record-verdict"),
            message_id!("figure-headroom"),
            message_id!("figure-chance"),
            message_id!("column-billing-mode"),
            message_id!("figure-per-month"),
            message_id!("column-billed"),
        ];
        self.write_table(&headings, 2, rows);
        let outcomes = designs
            .iter()
            .filter_map(|compared| compared.outcome.as_ref().ok());
        let builders: Vec<ChartBuilder> = outcomes
            .map(|outcome| ChartBuilder::from_result(outcome, self.catalogue))
            .collect();
        self.blocks.push(RecordBlock::Charts(
            builders
                .iter()
                .map(|builder| builder.build_comparison_chart(&builders))
                .collect(),
        ));
        for (_, compared) in designs
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != chosen_index)
        {
            self.write_alternative_design(compared, inputs);
        }
    }

    fn write_alternative_design(
        &mut self,
        ComparedDesign { design, outcome }: &ComparedDesign,
        inputs: &ScenarioInputs,
    ) {
        let verdict = outcome.as_ref().map_or(
            TextSpan::Muted(self.format_message(msg!("record-invalid"))),
            |DesignResult { report, .. }| {
                TextSpan::Verdict(report.verdict, self.format_message(report.headline.clone()))
            },
        );
        self.blocks.push(RecordBlock::Subsection(vec![
            TextSpan::Plain(format!("{} · ", design.name)),
            verdict,
        ]));
        self.write_notes(&design.notes);
        self.write_key_definitions(design, inputs);
        let finding = |finding: &Finding| {
            let title = [
                TextSpan::Strong(self.format_message(finding.get_title())),
                self.format_certainty(finding),
                TextSpan::Plain(": ".to_owned()),
            ];
            [
                title.to_vec(),
                self.format_rich_text(finding.summary.clone()),
            ]
            .concat()
        };
        match outcome {
            Ok(DesignResult { report, .. }) if report.findings.is_empty() => {
                self.write_paragraph(report.summary.clone())
            }
            Ok(DesignResult { report, .. }) => self.blocks.push(RecordBlock::List(
                report.findings.iter().map(finding).collect(),
            )),
            Err(cause) => cause
                .iter()
                .for_each(|cause| self.write_paragraph(cause.clone())),
        }
    }
}

/// Builds the record of the design at `chosen_index`. `results` is redacted, so the record cannot
/// disclose private values.
fn build_record_page(
    results: &Redacted<ScenarioResults>,
    chosen_index: usize,
    site_url: &str,
    catalogue: &Catalogue,
) -> Option<RecordPage> {
    let scenario = &results.scenario;
    let inputs = &scenario.inputs;
    let compared = scenario
        .designs
        .iter()
        .zip(&results.designs)
        .map(|(design, outcome)| ComparedDesign { design, outcome });
    let designs: Vec<ComparedDesign> = compared.collect();
    let design = designs.get(chosen_index)?.design;
    let outcome = designs[chosen_index].outcome.as_ref().ok()?;

    let mut writer = RecordWriter {
        catalogue,
        blocks: Vec::new(),
    };
    writer.write_notes(&scenario.notes);
    let url = format!("{site_url}{}&d={chosen_index}", results.link.to_fragment());
    writer.blocks.push(RecordBlock::Link {
        label: writer.format_message(msg!("record-open")),
        url,
    });
    let remarks = [
        results
            .has_pseudonyms
            .then(|| msg!("record-pseudonyms", mark = HIDDEN_TEXT)),
        results.link_is_profile.then(|| msg!("record-link-profile")),
        results.input_is_profile.then(|| msg!("fitted-profile")),
        (!results.guesses.is_empty())
            .then(|| msg!("record-has-guesses", n = results.guesses.len())),
    ];
    for remark in remarks
        .into_iter()
        .flatten()
        .chain(results.verdict_mismatches.iter().cloned())
    {
        writer.write_paragraph(remark);
    }
    writer.write_decision(design, outcome, inputs);
    writer.write_operations(&outcome.report, Service::from_design(design));
    writer.write_callers(&outcome.report);
    writer.write_observed_metrics(outcome);
    writer.write_cost(&outcome.report);
    if designs.len() > 1 {
        writer.write_comparison(&designs, chosen_index, inputs);
    }
    writer.write_data_summary(&results.data);
    writer.write_access_patterns(results, &outcome.rates);
    writer.write_guessed_inputs(results);
    writer.write_assumptions(inputs, design, &outcome.report.remarks);
    writer.write_arithmetic(&outcome.report);
    let title = Some(scenario.title.get(catalogue.language))
        .filter(|title| !title.is_empty())
        .unwrap_or(&design.name);
    let kind = writer.format_message(msg!("record-kind"));
    Some(RecordPage {
        language: catalogue.language.as_tag(),
        kind,
        title: title.to_owned(),
        blocks: writer.blocks,
    })
}

pub(super) fn build_record(
    ExportContext {
        scenario,
        design,
        catalogue,
        ..
    }: ExportContext,
    workbench: &mut Workbench,
    document: &ScenarioDocument,
    RecordOptions {
        site_url,
        with_rows,
        revealed,
    }: RecordOptions,
) -> Result<RecordPage, Diagnostic> {
    if !site_url.starts_with("http://") && !site_url.starts_with("https://") {
        return Err(msg!("export-site", site = site_url).into());
    }
    let chosen_index = scenario
        .designs
        .iter()
        .position(|other| other.name == design.name)
        .unwrap_or(0);
    let options = ShareOptions {
        with_rows,
        revealed: revealed.to_vec(),
    };
    let results =
        keyheat_workbench::sharing::redact_results(workbench, document, chosen_index, &options)?;
    build_record_page(&results, chosen_index, site_url, catalogue).ok_or(msg!("no-design").into())
}
