//! The findings card: root causes, then symptoms, then remarks on the result's assumptions.

use super::highlight::{highlight_finding, navigate_to_finding};
use super::render_with_result;
use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::state::{SessionKind, use_session};
use keyheat_engine::assess::Finding;
use keyheat_engine::assess::findings::FindingGroup;
use leptos::prelude::*;

fn render_finding_title(finding: &Finding) -> AnyView {
    let (class, symbol) = match finding.group {
        FindingGroup::Cost => ("mark risky", "$"),
        _ => ("mark throttles", "▲"),
    };
    let certainty = match finding.certain {
        true => t!("certain"),
        false => t!("estimated"),
    };
    render_fragment([
        render_span(class, render_text(symbol)),
        render_message(&finding.get_title()),
        render_span("about", render_text(certainty)),
    ])
}

#[component]
fn FindingBody(
    finding: StoredValue<Finding>,
    has_summary: bool,
    is_pinned: StoredValue<bool>,
) -> AnyView {
    let session = use_session();
    let displayed = finding.get_value();
    let lesson_link = (session.kind == SessionKind::Main).then(|| {
        render_link(
            "",
            format!("#study/why/{}", displayed.id),
            render_text(t!("learn-why")),
        )
    });
    let show_location = move || {
        is_pinned.set_value(true);
        navigate_to_finding(session, &finding.get_value());
    };
    let summary = has_summary.then(|| render_paragraph("", render_message(&displayed.summary)));
    view! {
        {summary}
        <p class="about">{render_terms(&format_message(&displayed.get_explanation()))}</p>
        <div class="row">
            <Button
                class="quiet"
                label=t!("show-where")
                on_click=show_location
            />
            {lesson_link}
        </div>
    }
    .into_any()
}

/// Hovering over or focusing the finding highlights its keys in the forms, and "Show where" pins
/// the highlight.
#[component]
fn FindingEntry(finding: Finding, has_summary: bool) -> AnyView {
    let session = use_session();
    let title = render_finding_title(&finding);
    let is_symptom = finding.symptom;
    let finding = StoredValue::new(finding);
    let is_pinned = StoredValue::new(false);
    let render_body = move || view! { <FindingBody finding has_summary is_pinned /> }.into_any();
    let content = match is_symptom {
        true => view! { <Collapsible class="symptom" summary=render_span("title", title) body=Box::new(render_body) /> }.into_any(),
        false => render_fragment([render_heading(title), render_body()]),
    };
    let highlight_keys =
        move || _ = finding.try_with_value(|finding| highlight_finding(session, finding));
    let clear_highlight = move || {
        if is_pinned.try_get_value() == Some(false) {
            session.selection.highlighted_paths.set(Vec::new());
        }
    };
    view! {
        <div
            class="finding"
            on:pointerenter=move |_| highlight_keys() on:pointerleave=move |_| clear_highlight()
            on:focusin=move |_| highlight_keys() on:focusout=move |_| clear_highlight()
        >
            {content}
        </div>
    }
    .into_any()
}

fn render_finding_list(findings: Vec<(Finding, bool)>) -> AnyView {
    if findings.is_empty() {
        return render_paragraph("about", render_text(t!("no-findings")));
    }
    let render_entry =
        |(finding, has_summary)| view! { <FindingEntry finding has_summary /> }.into_any();
    let (symptoms, causes): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|(finding, _)| finding.symptom);
    let caption =
        (!symptoms.is_empty()).then(|| render_paragraph("hint", render_text(t!("symptoms"))));
    let causes = causes.into_iter().map(render_entry);
    render_fragment(
        causes
            .chain(caption)
            .chain(symptoms.into_iter().map(render_entry)),
    )
}

/// The number of root causes, as a badge.
#[component]
pub fn FindingCount() -> AnyView {
    render_with_result(use_session(), |analysis| {
        let findings = analysis.report.findings.iter();
        match findings.filter(|finding| !finding.symptom).count() {
            0 => render_empty(),
            count => render_span("badge", render_text(count.to_string())),
        }
    })
}

#[component]
pub fn FindingsCard() -> AnyView {
    let session = use_session();
    // A finding omits its summary if the verdict already displays it.
    let list_findings = move || {
        let analysis = session.analysis.result.get()?;
        let report = &analysis.report;
        let findings = report.findings.iter();
        Some(
            findings
                .map(|finding| (finding.clone(), finding.summary != report.summary))
                .collect::<Vec<_>>(),
        )
    };
    let findings = render_keyed(list_findings, |findings| {
        findings.map_or_else(render_empty, render_finding_list)
    });
    let remarks = render_with_result(session, |analysis| {
        let remarks = analysis.report.remarks.iter();
        render_fragment(remarks.map(|remark| render_paragraph("remark", render_message(remark))))
    });
    view! { <Card id="findings" title=t!("findings")>{findings}{remarks}</Card> }.into_any()
}
