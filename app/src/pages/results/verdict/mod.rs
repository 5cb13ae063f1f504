//! The verdict card: the headline, the summary and the main metrics.

mod warnings;

use super::arithmetic::FigureButton;
use super::render_with_result;
use crate::components::*;
use crate::localization::format_message;
use crate::protocol::AnalysisResult;
use crate::state::use_session;
use keyheat_engine::report::DesignReport;
use keyheat_messages::{Message, msg};
use leptos::prelude::*;
use std::sync::Arc;
use warnings::{GuessWarnings, render_diagnostic};

/// The headline and the summary. Each is rendered again only if its message changes.
#[component]
fn VerdictSummary() -> AnyView {
    let session = use_session();
    let render_text_part = move |get_message: fn(&DesignReport) -> Option<Message>| {
        render_keyed(
            move || get_message(&session.analysis.result.get()?.report),
            |message| {
                render_fragment(message.map(|message| render_terms(&format_message(&message))))
            },
        )
    };
    let icon = render_with_result(session, |AnalysisResult { report, .. }| {
        view! { <VerdictIcon verdict=report.verdict is_wasteful=report.is_wasteful() /> }.into_any()
    });
    view! {
        <div role="status">
            <h2>{icon}{render_text_part(|report| Some(report.headline.clone()))}</h2>
            <p>{render_text_part(|report| Some(report.summary.clone()))}</p>
            <p>{render_text_part(|report| Some(msg!("under-load", headline = report.under_load.clone()?)))}</p>
        </div>
    }
    .into_any()
}

#[component]
fn HeadlineMetrics() -> AnyView {
    let session = use_session();
    let metrics = Memo::new(move |_| {
        let analysis = session.analysis.result.get();
        let metrics = analysis
            .iter()
            .flat_map(|analysis| analysis.report.list_headline_metrics());
        metrics
            .map(|metric| {
                (
                    format_message(&metric.label),
                    metric.figure,
                    format_message(&metric.value),
                )
            })
            .collect::<Vec<_>>()
    });
    let labels = Signal::derive(move || {
        metrics.with(|metrics| metrics.iter().map(|(label, ..)| label.clone()).collect())
    });
    let render_metric = move |label: String| {
        let label = StoredValue::new(label);
        let find_metric = move || {
            metrics
                .get()
                .into_iter()
                .find(|(other, ..)| *other == label.get_value())
        };
        let Some((name, figure, _)) = find_metric() else {
            return render_empty();
        };
        let text = render_dynamic(move || {
            render_text(find_metric().map(|(.., value)| value).unwrap_or_default())
        });
        let heading = render_terms(&name);
        view! { <div><dt>{heading}</dt><dd><FigureButton figure name text /></dd></div> }.into_any()
    };
    view! { <dl class="figures"><KeyedList keys=labels render_row=Arc::new(render_metric) /></dl> }
        .into_any()
}

#[component]
pub fn VerdictCard(
    /// Whether the page has the form in which a guessed rate can be replaced.
    #[prop(optional)]
    has_rate_form: bool,
) -> AnyView {
    let session = use_session();
    let get_class = move || {
        let report = session.analysis.result.get().map(|analysis| {
            (
                analysis.report.is_wasteful(),
                analysis.report.verdict.as_str(),
            )
        });
        report.map_or("card verdict".to_owned(), |(is_wasteful, name)| {
            format!(
                "card verdict {}{name}",
                if is_wasteful { "wasteful " } else { "" }
            )
        })
    };
    let empty_state = render_dynamic(move || {
        match !session.analysis.has_result() && session.get_diagnostic().is_none() {
            true if session.analysis.is_busy() => {
                render_paragraph("about", render_text(t!("working")))
            }
            true => render_paragraph("", render_text(t!("no-design-invitation"))),
            false => render_empty(),
        }
    });
    view! {
        <section class=get_class id="verdict" aria-label=t!("verdict") aria-busy=move || session.analysis.is_busy().to_string()>
            {render_if(move || session.analysis.has_result(), || view! { <VerdictSummary /><HeadlineMetrics /> }.into_any())}
            {empty_state}
            <GuessWarnings has_rate_form />
            {render_dynamic(move || render_diagnostic(session))}
        </section>
    }
    .into_any()
}
