//! The export dialog: the design as code, a table definition or a decision record, and the scenario
//! as a TOML file.

use super::share::RedactionReview;
use super::{CodeBlock, StatusLine, render_copy_button};
use crate::browser;
use crate::components::*;
use crate::localization::{
    format_message_id, get_catalogue, get_language, render_message, render_rich_text,
};

use crate::protocol::ExportDesign;
use crate::state::{Session, use_session};
use crate::worker::client;
use keyheat_export::{Export, ExportKind};
use keyheat_messages::{MessageId, message_id};
use keyheat_scenario::{Design, Diagnostic};
use leptos::prelude::*;
use leptos::task::spawn_local;

#[derive(Clone, Copy, PartialEq)]
enum ExportChoice {
    Scenario,
    Report,
    Workflow,
    Design(ExportKind),
}

impl ExportChoice {
    /// Whether the export uses the same pseudonyms as the share link.
    fn is_redacted(self) -> bool {
        matches!(
            self,
            Self::Report | Self::Design(ExportKind::Markdown | ExportKind::Html)
        )
    }

    fn get_label_id(self) -> MessageId {
        match self {
            Self::Scenario => message_id!("export-scenario"),
            Self::Report => message_id!("export-report"),
            Self::Workflow => message_id!("export-ci"),
            Self::Design(ExportKind::CloudFormation) => message_id!("export-cloudformation"),
            Self::Design(ExportKind::Terraform) => message_id!("export-terraform"),
            Self::Design(ExportKind::Cdk) => message_id!("export-cdk"),
            Self::Design(ExportKind::CreateTable) => message_id!("export-create-table"),
            Self::Design(ExportKind::Workbench) => message_id!("export-workbench"),
            Self::Design(ExportKind::Python) => message_id!("export-python"),
            Self::Design(ExportKind::TypeScript) => message_id!("export-typescript"),
            Self::Design(ExportKind::ElectroDb) => message_id!("export-electrodb"),
            Self::Design(ExportKind::Athena) => message_id!("export-athena"),
            Self::Design(ExportKind::Markdown) => message_id!("export-markdown"),
            Self::Design(ExportKind::Html) => message_id!("export-html"),
            Self::Design(ExportKind::Migration) => message_id!("export-migration"),
            Self::Design(ExportKind::Backfill) => message_id!("export-backfill"),
            Self::Design(ExportKind::BackfillTypeScript) => {
                message_id!("export-backfill-typescript")
            }
        }
    }

    fn get_description_id(self) -> MessageId {
        match self {
            Self::Scenario => message_id!("export-scenario-about"),
            Self::Report => message_id!("export-report-about"),
            Self::Workflow => message_id!("export-ci-about"),
            Self::Design(ExportKind::CloudFormation) => message_id!("export-cloudformation-about"),
            Self::Design(ExportKind::Terraform) => message_id!("export-terraform-about"),
            Self::Design(ExportKind::Cdk) => message_id!("export-cdk-about"),
            Self::Design(ExportKind::CreateTable) => message_id!("export-create-table-about"),
            Self::Design(ExportKind::Workbench) => message_id!("export-workbench-about"),
            Self::Design(ExportKind::Python) => message_id!("export-python-about"),
            Self::Design(ExportKind::TypeScript) => message_id!("export-typescript-about"),
            Self::Design(ExportKind::ElectroDb) => message_id!("export-electrodb-about"),
            Self::Design(ExportKind::Athena) => message_id!("export-athena-about"),
            Self::Design(ExportKind::Markdown) => message_id!("export-markdown-about"),
            Self::Design(ExportKind::Html) => message_id!("export-html-about"),
            Self::Design(ExportKind::Migration) => message_id!("export-migration-about"),
            Self::Design(ExportKind::Backfill | ExportKind::BackfillTypeScript) => {
                message_id!("export-backfill-about")
            }
        }
    }
}

fn export_scenario(session: &Session) -> Export {
    let title = session.editor.get_title().to_lowercase();
    let words: Vec<&str> = title
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    Export {
        file_name: format!("{}.toml", words.join("-")),
        text: session.editor.text.get(),
        notes: Vec::new(),
    }
}

fn export_workflow(session: &Session) -> Export {
    let designs = session.editor.list_designs();
    let text = keyheat_export::render_workflow(
        &export_scenario(session).file_name,
        designs.get(session.selection.design_index.get()),
        &browser::get_base_url(),
        &get_catalogue(),
    );
    Export {
        file_name: "keyheat.yml".to_owned(),
        text,
        notes: Vec::new(),
    }
}

fn render_export(export: Export) -> AnyView {
    let status = RwSignal::default();
    let download_copy = export.clone();
    let clipboard_text = export.text.clone();
    let download_button = view! {
        <Button
            class="primary"
            label=t!("download", name = &export.file_name)
            on_click=move || browser::download_text(&download_copy.file_name, &download_copy.text)
        />
    }
    .into_any();
    let actions = view! {
        <div class="row">
            {download_button}
            {render_copy_button(t!("copy"), move || clipboard_text.clone(), status)}
            <StatusLine status />
        </div>
    }
    .into_any();
    let notes = render_fragment(
        export
            .notes
            .iter()
            .map(|export_note| render_paragraph("hint", render_rich_text(export_note))),
    );
    view! {
        {actions}
        {notes}
        <CodeBlock label=export.file_name text=export.text.chars().take(100_000).collect() />
    }
    .into_any()
}

/// Returns the index and the name of each design that can be migrated to `designs[target_index]`.
fn list_source_designs(designs: &[Design], target_index: usize) -> Vec<(usize, String)> {
    let Some(target) = designs.get(target_index) else {
        return Vec::new();
    };
    (designs.iter().enumerate())
        .filter(|(index, design)| {
            *index != target_index && design.as_bucket().is_some() == target.as_bucket().is_some()
        })
        .map(|(index, design)| (index, design.name.clone()))
        .collect()
}

fn render_source_choice(sources: &[(usize, String)], selected: RwSignal<usize>) -> AnyView {
    let render_button = |(index, name): &(usize, String)| {
        let index = *index;
        view! {
            <ToggleButton
                label=render_text(name.clone())
                is_pressed=Signal::derive(move || selected.get() == index)
                on_click=move || selected.set(index)
            />
        }
        .into_any()
    };
    render_div(
        "row",
        vec![
            render_span("about", render_text(t!("migration-source-label"))),
            render_div("tabs", sources.iter().map(render_button).collect()),
        ],
    )
}

#[component]
pub fn ExportDialog() -> AnyView {
    let session = use_session();
    let selected_choice = RwSignal::new(ExportChoice::Scenario);
    let export_result = RwSignal::new(None::<Result<Export, Diagnostic>>);
    let review = RedactionReview::new();
    let designs = session.editor.list_designs();
    let design_index = session.selection.design_index.get_untracked();
    let sources = list_source_designs(&designs, design_index);
    let selected_source = RwSignal::new(sources.first().map_or(0, |(index, _)| *index));
    Effect::new(move || {
        let choice = selected_choice.get();
        let source_index = selected_source.get();
        let options = review.options.get();
        let kind = match choice {
            ExportChoice::Scenario => {
                return export_result.set(Some(Ok(untrack(|| export_scenario(session)))));
            }
            ExportChoice::Workflow => {
                return export_result.set(Some(Ok(untrack(|| export_workflow(session)))));
            }
            ExportChoice::Report => None,
            ExportChoice::Design(kind) => Some(kind),
        };
        export_result.set(None);
        spawn_local(async move {
            let language = get_language().as_tag().to_owned();
            let request = ExportDesign {
                target: session.to_analysis_target(),
                kind,
                source_index,
                site_url: browser::get_base_url(),
                language,
                revealed: options.revealed.clone(),
            };
            let response = client::send_request(request)
                .await
                .map_err(Diagnostic::from);
            if selected_choice.try_get_untracked() == Some(choice)
                && selected_source.try_get_untracked() == Some(source_index)
                && review.options.try_get_untracked() == Some(options)
            {
                export_result.set(Some(response));
            }
        });
    });

    let has_sources = !sources.is_empty();
    let kinds = ExportKind::ALL.into_iter().filter(|kind| {
        (designs.get(design_index)).is_some_and(|design| kind.supports_design(design))
            && (has_sources || !kind.is_migration())
    });
    let choices = [ExportChoice::Scenario]
        .into_iter()
        .chain(kinds.map(ExportChoice::Design))
        .chain([ExportChoice::Report, ExportChoice::Workflow]);
    let render_tab = |tab_choice: ExportChoice| {
        view! {
            <ToggleButton
                label=render_text(format_message_id(tab_choice.get_label_id()))
                is_pressed=Signal::derive(move || selected_choice.get() == tab_choice)
                on_click=move || selected_choice.set(tab_choice)
            />
        }
        .into_any()
    };
    let body = render_dynamic(move || match export_result.get() {
        None => render_paragraph("about working", render_text(t!("working"))),
        Some(Ok(export)) => render_export(export),
        Some(Err(diagnostic)) => render_paragraph("problem", render_message(&diagnostic.message)),
    });
    let description = render_dynamic(move || {
        render_paragraph(
            "about",
            render_rich_text(&format_message_id(
                selected_choice.get().get_description_id(),
            )),
        )
    });
    let source_choice = render_if(
        move || matches!(selected_choice.get(), ExportChoice::Design(kind) if kind.is_migration()),
        move || render_source_choice(&sources, selected_source),
    );
    let word_review = render_if(
        move || session.editor.is_private() && selected_choice.get().is_redacted(),
        move || review.render_word_lists(),
    );
    render_div(
        "stack tall",
        vec![
            render_div("tabs", choices.map(render_tab).collect()),
            description,
            source_choice,
            word_review,
            body,
        ],
    )
}
