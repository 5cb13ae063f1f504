//! Renders a decision record as GitHub Flavored Markdown.

use super::page::RecordChart;
pub use super::page::{RecordBlock, RecordPage, RichText, TextSpan, parse_code_spans};
use crate::layout::to_single_line;

fn escape_markdown(text: &str) -> String {
    let text = to_single_line(text);
    // A leading `-`, `+` or `=`, or a number followed by `.` or `)`, would start a list, a rule or
    // a heading.
    let after_digits = text
        .trim_start()
        .trim_start_matches(|first: char| first.is_ascii_digit());
    let is_ordered_list_marker = after_digits.len() < text.trim_start().len()
        && after_digits.starts_with(['.', ')'])
        && !after_digits[1..].starts_with(|next: char| next != ' ');
    let marker_offset = (is_ordered_list_marker || text.trim_start().starts_with(['-', '+', '=']))
        .then_some(text.len() - after_digits.len());
    let escape_character = |(offset, character): (usize, char)| match "\\`*_[]<>|&~#$@"
        .contains(character)
        || Some(offset) == marker_offset
    {
        true => format!("\\{character}"),
        false => character.to_string(),
    };
    text.char_indices().map(escape_character).collect()
}

/// Renders `text` as a code span. In a table, `|` ends the cell even inside a code span, so it is
/// escaped.
fn render_code_span(text: &str, in_table: bool) -> String {
    let text = to_single_line(text);
    if text.contains('`') || text.trim().is_empty() || (in_table && text.contains("\\|")) {
        return escape_markdown(&text);
    }
    format!(
        "`{}`",
        if in_table {
            text.replace('|', "\\|")
        } else {
            text
        }
    )
}

fn render_spans(text: &RichText, in_table: bool) -> String {
    let span = |span: &TextSpan| match span {
        TextSpan::Plain(text) | TextSpan::Muted(text) => escape_markdown(text),
        TextSpan::Code(text) => render_code_span(text, in_table),
        TextSpan::Strong(text) => format!("**{}**", escape_markdown(text.trim())),
        TextSpan::Verdict(verdict, text) => {
            format!("{} {}", verdict.get_symbol(), escape_markdown(text))
        }
        TextSpan::Break => "<br>".to_owned(),
    };
    text.iter().map(span).collect::<String>().trim().to_owned()
}

fn render_inline_text(text: &RichText) -> String {
    render_spans(text, false)
}

fn render_table(headings: &[String], text_column_count: usize, rows: &[Vec<RichText>]) -> String {
    let delimiter_row = (0..headings.len())
        .map(|column_index| {
            if column_index < text_column_count {
                "---"
            } else {
                "---:"
            }
            .to_owned()
        })
        .collect();
    let header_rows = [
        headings
            .iter()
            .map(|heading| escape_markdown(heading))
            .collect::<Vec<_>>(),
        delimiter_row,
    ];
    let body = rows
        .iter()
        .map(|cells| cells.iter().map(|cell| render_spans(cell, true)).collect());
    header_rows
        .into_iter()
        .chain(body)
        .map(|cells| format!("| {} |", cells.join(" | ")))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Renders `text_chart` in a fenced block. Each of its lines starts with a number, so none can
/// close the fence.
fn render_chart(chart: &RecordChart) -> Option<String> {
    let title = escape_markdown(chart.title.trim());
    let caption = escape_markdown(&chart.caption);
    (!chart.text_chart.is_empty()).then(|| {
        format!(
            "**{title}** · {caption}\n\n```text\n{}```",
            chart.text_chart
        )
    })
}

fn render_block(block: &RecordBlock) -> Option<String> {
    Some(match block {
        RecordBlock::Section(title) => format!("## {}", escape_markdown(title)),
        RecordBlock::Subsection(title) => format!("### {}", render_inline_text(title)),
        RecordBlock::Paragraph(text) => render_inline_text(text),
        RecordBlock::Notes(notes) => notes
            .lines()
            .map(|line| format!("> {}", render_inline_text(&parse_code_spans(line))))
            .collect::<Vec<_>>()
            .join("  \n"),
        RecordBlock::Banner {
            verdict,
            headline,
            summary,
            metrics,
        } => {
            let (labels, values): (Vec<String>, Vec<RichText>) = metrics
                .iter()
                .map(|(label, value)| (label.clone(), super::page::build_plain_text(value)))
                .unzip();
            let summary: Vec<String> = summary.iter().map(render_inline_text).collect();
            format!(
                "### {} {}\n\n{}\n\n{}",
                verdict.get_symbol(),
                render_inline_text(headline),
                summary.join("\n\n"),
                render_table(&labels, 0, &[values])
            )
        }
        RecordBlock::Table {
            headings,
            text_column_count,
            rows,
        } => render_table(headings, *text_column_count, rows),
        RecordBlock::List(items) => items
            .iter()
            .map(|item| format!("- {}", render_inline_text(item)))
            .collect::<Vec<_>>()
            .join("\n"),
        RecordBlock::Chart(single_chart) => render_chart(single_chart)?,
        RecordBlock::Charts(charts) => Some(
            charts
                .iter()
                .filter_map(render_chart)
                .collect::<Vec<_>>()
                .join("\n\n"),
        )
        .filter(|rendered| !rendered.is_empty())?,
        RecordBlock::Link { label, url } => format!(
            "[{}](<{}>)",
            escape_markdown(label),
            to_single_line(url)
                .replace('<', "%3C")
                .replace('>', "%3E")
                .replace('\\', "%5C")
        ),
    })
}

pub fn render_blocks(blocks: &[RecordBlock]) -> String {
    let blocks: Vec<String> = blocks.iter().filter_map(render_block).collect();
    blocks.join("\n\n")
}

pub fn render_page(page: &RecordPage) -> String {
    format!(
        "# {}: {}\n\n{}\n",
        escape_markdown(&page.kind),
        escape_markdown(&page.title),
        render_blocks(&page.blocks)
    )
}
