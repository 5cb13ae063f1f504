//! The share dialog: the link, and the exact scenario text that it encodes.

use super::{CodeBlock, StatusLine, copy_text_with_status, render_copy_button};
use crate::browser;
use crate::components::*;
use crate::localization::render_message;
use crate::protocol::{ListVerdictMismatches, ShareScenario};
use crate::state::route::{self, Page};
use crate::state::{use_app_state, use_session};
use crate::worker::client;
use keyheat_messages::{Message, msg};
use keyheat_scenario::Diagnostic;
use keyheat_workbench::sharing::{
    PrivateWord, ShareOptions, ShareResult, SharedScenario, WordList,
};
use leptos::prelude::*;
use leptos::task::spawn_local;

/// Some chat and mail clients truncate a link that is longer than this many bytes.
const LONG_LINK_BYTES: usize = 8000;
const MAX_PREVIEW_CHARS: usize = 100_000;

/// Renders a warning for each design whose verdict differs in the shared `scenario`.
fn render_verdict_mismatches(scenario: &SharedScenario) -> AnyView {
    let app = use_app_state();
    let mismatches = RwSignal::new(Vec::<Message>::new());
    let request = ListVerdictMismatches {
        target: app.main.to_analysis_target(),
        shared: scenario.clone(),
    };
    spawn_local(async move {
        mismatches.try_set(client::send_request(request).await.unwrap_or_default());
    });
    let warnings = render_dynamic(move || {
        render_fragment(
            mismatches
                .get()
                .iter()
                .map(|mismatch| render_paragraph("problem", render_message(mismatch))),
        )
    });
    view! { <div role="status">{warnings}</div> }.into_any()
}

fn render_links(scenario: &SharedScenario, status: RwSignal<String>) -> AnyView {
    let app = use_app_state();
    let format_url = move |page| {
        format!(
            "{}{}",
            browser::get_base_url(),
            route::format_session_fragment(scenario, &app.main, &page)
        )
    };
    let workbench_url = format_url(Page::Workbench);
    let presenter_url = format_url(Page::Present);
    let embed_html = format!(
        r#"<iframe src="{}" width="100%" height="720" title="keyheat"></iframe>"#,
        format_url(Page::Embed).replace('&', "&amp;")
    );
    copy_text_with_status(workbench_url.clone(), status, t!("link-copied"));
    let select_all =
        |event: leptos::ev::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    let url_input = view! { <input type="text" readonly aria-label=t!("link") value=workbench_url.clone() on:focus=select_all /> };
    let length_warning = (workbench_url.len() > LONG_LINK_BYTES).then(|| {
        render_paragraph(
            "hint",
            render_text(t!("link-long", n = workbench_url.len())),
        )
    });
    let buttons = vec![
        render_copy_button(t!("copy-link"), move || workbench_url.clone(), status),
        render_copy_button(t!("copy-embed"), move || embed_html.clone(), status),
        render_copy_button(t!("copy-presenter"), move || presenter_url.clone(), status),
        render_link("button", "#present".to_owned(), render_text(t!("present"))),
    ];
    let source = scenario.as_str();
    let preview = match source.char_indices().nth(MAX_PREVIEW_CHARS) {
        Some((end, _)) => format!("{}\n…", &source[..end]),
        None => source.to_owned(),
    };
    view! {
        {url_input}
        {render_fragment(length_warning)}
        {render_verdict_mismatches(scenario)}
        {render_div("row", buttons)}
        <h3>{t!("link-holds")}</h3>
        <CodeBlock label=t!("link-holds") text=preview />
    }
    .into_any()
}

/// The share options selected in a dialog, and the resulting redaction.
#[derive(Clone, Copy)]
pub(super) struct RedactionReview {
    pub options: RwSignal<ShareOptions>,
    /// The redaction result, or `None` while the `ShareScenario` request is pending.
    share: RwSignal<Option<Result<ShareResult, Diagnostic>>>,
    /// The word list of the last result, retained during recomputation to preserve check box focus.
    words: RwSignal<WordList>,
}

impl RedactionReview {
    pub fn new() -> Self {
        let app = use_app_state();
        let review = Self {
            options: RwSignal::default(),
            share: RwSignal::new(None),
            words: RwSignal::default(),
        };
        Effect::new(move || {
            let options = review.options.get();
            review.share.set(None);
            spawn_local(async move {
                let request = ShareScenario {
                    target: app.main.to_analysis_target(),
                    options: options.clone(),
                };
                let response = client::send_request(request)
                    .await
                    .map_err(Diagnostic::from);
                if review.options.try_get_untracked() == Some(options) {
                    review.words.set(
                        response
                            .as_ref()
                            .map(|share| share.words.clone())
                            .unwrap_or_default(),
                    );
                    review.share.set(Some(response));
                }
            });
        });
        review
    }

    fn render_private_word(self, word: String, pseudonym: String) -> AnyView {
        let word = StoredValue::new(word);
        let is_revealed = move || {
            self.options
                .with(|options| options.revealed.contains(&word.get_value()))
        };
        let set_revealed = move |event: leptos::ev::Event| {
            self.options.update(|options| {
                options
                    .revealed
                    .retain(|revealed_word| *revealed_word != word.get_value());
                options
                    .revealed
                    .extend(event_target_checked(&event).then(|| word.get_value()));
            });
        };
        let label = t!("share-reveal-word", word = word.get_value());
        view! {
            <label class="check">
                <input type="checkbox" aria-label=label prop:checked=is_revealed on:change=set_revealed />
                {render_code(word.get_value())}
                {render_span("pseudonym", render_text(format!("→ {pseudonym}")))}
            </label>
        }
        .into_any()
    }

    /// Lists the words that are shared unchanged, and a check box to reveal each pseudonymized
    /// word.
    pub fn render_word_lists(self) -> AnyView {
        let render_list = |name: String, words: Vec<AnyView>| {
            view! { <div class="word-list" role="group" tabindex="0" aria-label=name>{words}</div> }
                .into_any()
        };
        let public_words = render_dynamic(move || {
            let words = self.words.get();
            let mut views: Vec<AnyView> = words
                .list_shared_words()
                .into_iter()
                .map(|word| render_code(word.to_owned()))
                .collect();
            views.extend(
                views
                    .is_empty()
                    .then(|| render_text(t!("share-no-public-words"))),
            );
            render_list(t!("share-public-words"), views)
        });
        let list_pairs = move || {
            let words = self.words.get().private_words.into_iter();
            words
                .map(
                    |PrivateWord {
                         word, pseudonym, ..
                     }| (word, pseudonym),
                )
                .collect::<Vec<_>>()
        };
        let private_words = render_keyed(list_pairs, move |pairs| {
            if pairs.is_empty() {
                return render_empty();
            }
            let check_boxes = pairs
                .into_iter()
                .map(|(word, pseudonym)| self.render_private_word(word, pseudonym));
            render_fragment([
                render_heading(render_text(t!("share-private-words"))),
                render_paragraph("hint", render_message(&msg!("share-private-words-about"))),
                render_list(t!("share-private-words"), check_boxes.collect()),
            ])
        });
        render_fragment([
            private_words,
            render_heading(render_text(t!("share-public-words"))),
            public_words,
        ])
    }
}

#[component]
pub fn ShareDialog() -> AnyView {
    let session = use_session();
    let status = RwSignal::new(String::new());
    let review = RedactionReview::new();
    let with_rows = Signal::derive(move || review.options.with(|options| options.with_rows));
    let set_with_rows = move |with_rows: bool| {
        review
            .options
            .update(|options| options.with_rows = with_rows)
    };
    let privacy = render_if(
        move || session.editor.is_private(),
        move || {
            let description = render_dynamic(move || {
                render_paragraph(
                    "",
                    render_text(if with_rows.get() {
                        t!("share-rows-about")
                    } else {
                        t!("share-redacted-about")
                    }),
                )
            });
            let has_words = move || {
                !with_rows.get() && review.words.with(|words| *words != WordList::default())
            };
            view! {
                {description}
                <CheckBox
                    label=t!("share-rows")
                    is_checked=with_rows
                    on_change=Box::new(set_with_rows)
                />
                {render_if(has_words, move || review.render_word_lists())}
            }
            .into_any()
        },
    );
    let body = render_dynamic(move || match review.share.get() {
        None => render_paragraph("about working", render_text(t!("working"))),
        Some(Ok(share)) => render_links(&share.scenario, status),
        Some(Err(diagnostic)) => render_paragraph("problem", render_message(&diagnostic.message)),
    });
    view! {
        <div class="stack">
            <StatusLine status />
            {privacy}
            {body}
        </div>
    }
    .into_any()
}
