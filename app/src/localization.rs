//! Message formatting in the current language. The page is rebuilt when the language changes, so
//! the results are plain strings.

use keyheat_messages::{Catalogue, Language, Message, MessageId};
use leptos::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;

/// `t!("id", name = value, …)` formats a message in the current language.
macro_rules! t {
    ($($message:tt)*) => { $crate::localization::format_message(&keyheat_messages::msg!($($message)*)) };
}

thread_local! {
    static CATALOGUE: RefCell<Option<Rc<Catalogue>>> = const { RefCell::new(None) };
    static KOREAN_SOURCE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Makes `language` the current language. English is embedded, and any other is downloaded.
pub async fn load_language(language: Language) -> Result<(), Message> {
    let korean_source = match language {
        Language::English => None,
        Language::Korean => Some(crate::browser::fetch_text("ko.ftl").await?),
    };
    CATALOGUE.set(Some(Rc::new(create_catalogue(korean_source.as_deref()))));
    KOREAN_SOURCE.set(korean_source);
    document()
        .document_element()
        .map(|root| root.set_attribute("lang", language.as_tag()));
    Ok(())
}

/// Returns the English catalogue if `korean_source` is `None`.
pub fn create_catalogue(korean_source: Option<&str>) -> Catalogue {
    match korean_source {
        Some(source) => Catalogue::from_sources(Language::Korean, &[source]),
        None => Catalogue::new_english(),
    }
}

/// Returns the text of the Korean catalogue, if it is the current one.
pub fn get_korean_source() -> Option<String> {
    KOREAN_SOURCE.with_borrow(Clone::clone)
}

pub fn get_catalogue() -> Rc<Catalogue> {
    CATALOGUE.with_borrow_mut(|cached| {
        cached
            .get_or_insert_with(|| Rc::new(Catalogue::new_english()))
            .clone()
    })
}

pub fn get_language() -> Language {
    get_catalogue().language
}

#[inline(never)]
pub fn format_message(message: &Message) -> String {
    get_catalogue().format_message(message)
}

#[inline(never)]
pub fn format_message_id(id: MessageId) -> String {
    format_message(&Message::new(id))
}

/// Renders `text`, with backtick-delimited spans as `<code>`.
pub fn render_rich_text(text: &str) -> AnyView {
    let render_part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text.split('`')
        .enumerate()
        .map(render_part)
        .collect::<Vec<_>>()
        .into_any()
}

pub fn render_message(message: &Message) -> AnyView {
    render_rich_text(&format_message(message))
}

pub fn render_paragraphs(text: &str) -> AnyView {
    let parts = text.split("\n\n").filter(|part| !part.trim().is_empty());
    parts
        .map(|part| view! { <p>{render_rich_text(part)}</p> })
        .collect::<Vec<_>>()
        .into_any()
}
