//! The result for a pull request or a job summary.

use super::comparison::list_comparison_rows;
use super::{DesignView, OutputContext, ViolationView};
use crate::locations::format_location;
use keyheat_export::markdown::{RecordBlock, RichText, TextSpan, parse_code_spans, render_blocks};
use keyheat_messages::msg;
use keyheat_workbench::sharing::{Redacted, ScenarioResults};

fn build_table(context: OutputContext, design: &DesignView) -> RecordBlock {
    let headings = match design.baseline {
        Some(_) => vec![msg!("check-column-before"), msg!("check-column-after")],
        None => vec![msg!("check-column-result")],
    };
    let headings = headings
        .iter()
        .map(|it| context.catalogue.format_message(it));
    let rows = list_comparison_rows(design, context.catalogue)
        .into_iter()
        .map(|row| {
            let label = match row.is_access_pattern {
                true => TextSpan::Code(row.label),
                false => TextSpan::Plain(row.label),
            };
            let after = match row
                .before
                .as_ref()
                .is_some_and(|before| *before != row.after)
            {
                true => TextSpan::Strong(row.after),
                false => TextSpan::Plain(row.after),
            };
            let cells = [Some(label), row.before.map(TextSpan::Plain), Some(after)];
            cells.into_iter().flatten().map(|cell| vec![cell]).collect()
        });
    RecordBlock::Table {
        headings: std::iter::once(design.report.name.clone())
            .chain(headings)
            .collect(),
        text_column_count: 3,
        rows: rows.collect(),
    }
}

fn build_list_item(context: OutputContext, violation: ViolationView) -> RichText {
    let mut spans = vec![TextSpan::Strong(violation.rule.id.to_owned())];
    let create_plain = |text: &str| TextSpan::Plain(text.to_owned());
    if let Some(location) = &violation.location {
        spans.extend([create_plain(" "), TextSpan::Code(format_location(location))]);
    }
    spans.push(create_plain(": "));
    spans.extend(parse_code_spans(&violation.message));
    if violation.is_new == Some(false) {
        let remark = context.catalogue.format_message(&msg!("check-in-baseline"));
        spans.push(create_plain(&format!(" {remark}")));
    }
    spans
}

/// `site_url` is the address of the workbench.
pub fn format_markdown(
    context: OutputContext,
    redacted: &Redacted<ScenarioResults>,
    site_url: &str,
) -> String {
    let heading = format!("keyheat: {}", context.format_outcome());
    let mut blocks = vec![RecordBlock::Section(
        heading.trim_end_matches('.').to_owned(),
    )];
    for design in context.list_designs(Some(redacted)) {
        blocks.push(build_table(context, &design));
        let violations = context.list_violations(&design).into_iter();
        let items: Vec<RichText> = violations.map(|it| build_list_item(context, it)).collect();
        blocks.extend((!items.is_empty()).then_some(RecordBlock::List(items)));
    }
    blocks.extend(redacted.verdict_mismatches.iter().map(|mismatch| {
        RecordBlock::Paragraph(parse_code_spans(
            &context.catalogue.format_message(mismatch),
        ))
    }));
    blocks.push(RecordBlock::Link {
        label: context
            .catalogue
            .format_message(&msg!("check-open-workbench")),
        url: format!("{site_url}{}", redacted.link.to_fragment()),
    });
    render_blocks(&blocks) + "\n"
}
