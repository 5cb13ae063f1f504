//! A figure that opens to its arithmetic.

use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::protocol::AnalysisResult;
use crate::state::use_session;
use keyheat_engine::report::{CalculationRow, DesignReport, Figure};
use leptos::prelude::*;
use std::sync::Arc;

/// A calculation with more rows opens with only its first level expanded.
const MAX_EXPANDED_ROWS: usize = 14;

/// Renders the row at `index`, and the rows of its operands, which follow it one level deeper.
fn render_row(rows: &Arc<[CalculationRow]>, index: usize) -> AnyView {
    let row = &rows[index];
    let line = render_fragment([
        render_span("symbol", render_text(row.symbol)),
        render_span("", render_message(&row.label)),
        render_span("value", render_text(format_message(&row.value))),
    ]);
    let depth = row.depth;
    let operand_indexes: Vec<usize> = (index + 1..rows.len())
        .take_while(|next| rows[*next].depth > depth)
        .filter(|next| rows[*next].depth == depth + 1)
        .collect();
    let is_collapsible = depth > 0 && !operand_indexes.is_empty();
    let should_expand = Signal::stored(rows.len() <= MAX_EXPANDED_ROWS);
    let rows = rows.clone();
    let render_operands = move || {
        render_div(
            "operands",
            operand_indexes
                .iter()
                .map(|index| render_row(&rows, *index))
                .collect(),
        )
    };
    match is_collapsible {
        true => view! { <Collapsible class="" summary=line should_expand body=Box::new(render_operands) /> }.into_any(),
        false => render_fragment([render_div("line", vec![line]), render_operands()]),
    }
}

/// Renders `text` as a button that opens the calculation of `figure` in `analysis`.
#[component]
pub fn FigureButton(
    figure: Figure,
    name: String,
    text: AnyView,
    /// By default, the displayed result.
    #[prop(optional)]
    analysis: Option<Arc<AnalysisResult>>,
) -> AnyView {
    let session = use_session();
    let name = t!("arithmetic-of", figure = name);
    let analysis = StoredValue::new(analysis);
    let get_calculation = move || {
        let analysis = analysis
            .get_value()
            .or_else(|| session.analysis.result.get())?;
        analysis.report.get_calculation(figure).cloned()
    };
    let render_calculation = move || {
        render_keyed(get_calculation, |calculation| {
            let rows =
                calculation.map(|calculation| render_row(&calculation.list_rows().into(), 0));
            render_div("arithmetic", rows.into_iter().collect())
        })
    };
    view! { <Popover class="figure-button" label=text name body=Box::new(render_calculation) /> }
        .into_any()
}

/// Renders a table cell's `text`, as a button if `report` has the calculation of `figure`.
pub fn render_figure_cell(
    report: &DesignReport,
    figure: Figure,
    name: &str,
    text: &str,
) -> Option<AnyView> {
    report.get_calculation(figure)?;
    Some(view! { <FigureButton figure name=name.to_owned() text=render_text(text) /> }.into_any())
}
