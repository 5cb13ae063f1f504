//! Definitions of AWS's terms. `render_terms` marks them in a text, and one shared tooltip displays
//! the definition on hover, focus or tap.

use super::{render_code, render_dynamic, render_empty, render_fragment, render_text};
use crate::localization::{format_message_id, get_language};
use keyheat_messages::{Language, MessageId, message_id};
use leptos::ev;
use leptos::prelude::*;
use std::cell::RefCell;
use std::ops::Range;
use wasm_bindgen::JsCast;
use web_sys::Element;

const TOOLTIP_ID: &str = "term-definition";
/// In CSS pixels, like `TOOLTIP_MARGIN`. Equal to the `width` of `.definition`.
const TOOLTIP_WIDTH: f64 = 280.0;
const TOOLTIP_MARGIN: f64 = 8.0;

/// Each term's spellings, separated by `|` with the glossary's heading first, and its definition.
const TERMS: &[(MessageId, MessageId)] = &[
    (
        message_id!("glossary-throttled"),
        message_id!("glossary-throttled-about"),
    ),
    (
        message_id!("glossary-wcu"),
        message_id!("glossary-wcu-about"),
    ),
    (
        message_id!("glossary-rcu"),
        message_id!("glossary-rcu-about"),
    ),
    (
        message_id!("glossary-gsi"),
        message_id!("glossary-gsi-about"),
    ),
    (
        message_id!("glossary-lsi"),
        message_id!("glossary-lsi-about"),
    ),
    (
        message_id!("glossary-item"),
        message_id!("glossary-item-about"),
    ),
    (
        message_id!("glossary-attribute"),
        message_id!("glossary-attribute-about"),
    ),
    (
        message_id!("glossary-access-pattern"),
        message_id!("glossary-access-pattern-about"),
    ),
    (
        message_id!("glossary-prefix"),
        message_id!("glossary-prefix-about"),
    ),
    (
        message_id!("glossary-partition-key"),
        message_id!("glossary-partition-key-about"),
    ),
    (
        message_id!("glossary-sort-key"),
        message_id!("glossary-sort-key-about"),
    ),
    (
        message_id!("glossary-partition"),
        message_id!("glossary-partition-about"),
    ),
    (
        message_id!("glossary-item-collection"),
        message_id!("glossary-item-collection-about"),
    ),
    (
        message_id!("glossary-headroom"),
        message_id!("glossary-headroom-about"),
    ),
    (
        message_id!("glossary-shard"),
        message_id!("glossary-shard-about"),
    ),
    (
        message_id!("glossary-on-demand"),
        message_id!("glossary-on-demand-about"),
    ),
    (
        message_id!("glossary-provisioned"),
        message_id!("glossary-provisioned-about"),
    ),
    (
        message_id!("glossary-warm-throughput"),
        message_id!("glossary-warm-throughput-about"),
    ),
    (
        message_id!("glossary-projection"),
        message_id!("glossary-projection-about"),
    ),
    (
        message_id!("glossary-scan"),
        message_id!("glossary-scan-about"),
    ),
    (
        message_id!("glossary-entity"),
        message_id!("glossary-entity-about"),
    ),
    (
        message_id!("glossary-placement"),
        message_id!("glossary-placement-about"),
    ),
];

/// A spelling and the index of its term in `TERMS`.
type Spelling = (String, usize);

thread_local! {
    static SPELLINGS: RefCell<(Option<Language>, Vec<Spelling>)> = const { RefCell::new((None, Vec::new())) };
}

fn list_spellings() -> Vec<Spelling> {
    let mut spellings = Vec::new();
    for (term_index, (name, _)) in TERMS.iter().enumerate() {
        let names = format_message_id(*name);
        spellings.extend(names.split('|').map(|name| (name.to_owned(), term_index)));
    }
    spellings
}

/// Returns the byte range and term index of the first occurrence of each term in `text`. The longest
/// spelling wins, and a Korean particle may follow it.
fn find_terms(text: &str, spellings: &[Spelling]) -> Vec<(Range<usize>, usize)> {
    let is_identifier_part = |next: char| next.is_ascii_alphanumeric() || next == '_';
    let mut matches: Vec<(Range<usize>, usize)> = Vec::new();
    let mut next_start = 0;
    for (start, _) in text.char_indices() {
        let is_inside_word =
            text[..start].ends_with(|previous: char| previous.is_alphanumeric() || previous == '_');
        if start < next_start || is_inside_word {
            continue;
        }
        let is_match = |(name, _): &&Spelling| {
            text[start..]
                .split_at_checked(name.len())
                .is_some_and(|(word, rest)| {
                    word.eq_ignore_ascii_case(name) && !rest.starts_with(is_identifier_part)
                })
        };
        let candidates = spellings.iter().filter(is_match);
        if let Some((name, term_index)) = candidates.max_by_key(|(name, _)| name.len()) {
            next_start = start + name.len();
            if matches
                .iter()
                .all(|(_, found_index)| found_index != term_index)
            {
                matches.push((start..next_start, *term_index));
            }
        }
    }
    matches
}

fn render_plain_terms(text: &str) -> AnyView {
    let matches = SPELLINGS.with_borrow_mut(|(language, spellings)| {
        if language.replace(get_language()) != *language {
            *spellings = list_spellings();
        }
        find_terms(text, spellings)
    });
    let mut parts = Vec::new();
    let mut end = 0;
    for (range, term_index) in matches {
        parts.push(render_text(&text[end..range.start]));
        end = range.end;
        let word = text[range].to_owned();
        parts.push(view! { <span class="term" tabindex="0" data-term=term_index.to_string()>{word}</span> }.into_any());
    }
    parts.push(render_text(&text[end..]));
    render_fragment(parts)
}

/// Renders `text` with backtick-delimited spans as `<code>`, and with each term focusable. The
/// result must not be inside a button, link or label.
#[inline(never)]
pub fn render_terms(text: &str) -> AnyView {
    render_fragment(
        text.split('`')
            .enumerate()
            .map(|(index, part)| match index % 2 {
                0 => render_plain_terms(part),
                _ => render_code(part.to_owned()),
            }),
    )
}

fn find_term_element(event: &web_sys::Event) -> Option<Element> {
    let element: Element = event.target()?.dyn_into().ok()?;
    element.has_attribute("data-term").then_some(element)
}

fn render_definition(element: &Element) -> Option<AnyView> {
    let term_index: usize = element.get_attribute("data-term")?.parse().ok()?;
    element.set_attribute("aria-describedby", TOOLTIP_ID).ok()?;
    let bounds = element.get_bounding_client_rect();
    let root = document().document_element()?;
    let max_left = f64::from(root.client_width()) - TOOLTIP_WIDTH - TOOLTIP_MARGIN;
    let is_above = bounds.top() > 0.7 * f64::from(root.client_height());
    let top = if is_above {
        bounds.top()
    } else {
        bounds.bottom()
    };
    let left = bounds.left().min(max_left).max(TOOLTIP_MARGIN);
    let view = view! {
        <div class="definition" class:above=is_above id=TOOLTIP_ID role="tooltip" style:left=format!("{left}px") style:top=format!("{top}px")>
            {format_message_id(TERMS.get(term_index)?.1)}
        </div>
    };
    Some(view.into_any())
}

/// Displays the definition of the hovered, focused or tapped term, until Escape or a scroll.
#[component]
pub fn TermTooltip() -> AnyView {
    let term = RwSignal::new_local(None::<Element>);
    let set_term = move |element: Option<Element>| {
        if term.try_with_untracked(|term| *term != element) == Some(true) {
            term.set(element);
        }
    };
    let select_term = move |event: web_sys::Event| {
        let target = event
            .target()
            .and_then(|target| target.dyn_into::<Element>().ok());
        if target.is_none_or(|target| target.id() != TOOLTIP_ID) {
            set_term(find_term_element(&event));
        }
    };
    let mut listeners = Vec::from(
        ["pointerover", "focusin", "click", "wheel", "input"]
            .map(|event_name| window_event_listener_untyped(event_name, select_term)),
    );
    for event_name in ["touchmove", "popstate"] {
        listeners.push(window_event_listener_untyped(event_name, move |_| {
            set_term(None)
        }));
    }
    listeners.push(window_event_listener(ev::keydown, move |_| set_term(None)));
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
    render_dynamic(move || {
        term.with(|term| render_definition(term.as_ref()?))
            .unwrap_or_else(render_empty)
    })
}

#[component]
pub fn Glossary() -> AnyView {
    let render_entry = |(name, definition): &(MessageId, MessageId)| {
        let names = format_message_id(*name);
        let heading = names.split('|').next().map(str::to_owned);
        view! { <dt>{heading}</dt><dd>{format_message_id(*definition)}</dd> }.into_any()
    };
    view! { <dl class="glossary">{render_fragment(TERMS.iter().map(render_entry))}</dl> }.into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_matched_words<'a>(text: &'a str, names: &[&str]) -> Vec<&'a str> {
        let spellings: Vec<Spelling> = names
            .iter()
            .map(|name| (*name).to_owned())
            .zip(0..)
            .collect();
        let matches = find_terms(text, &spellings).into_iter();
        matches.map(|(range, _)| &text[range]).collect()
    }

    #[test]
    fn matches_the_longest_spelling_once() {
        let names = ["partition", "partition key", "item"];
        assert_eq!(
            list_matched_words(
                "Partition key: a partition, a partition, an item_id",
                &names
            ),
            ["Partition key", "partition"]
        );
    }

    #[test]
    fn matches_before_a_korean_particle() {
        assert_eq!(
            list_matched_words("GSI는 항목을 세부항목", &["GSI", "항목"]),
            ["GSI", "항목"]
        );
    }
}
