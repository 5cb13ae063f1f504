//! The key template editor: a text area over a syntax-highlighted copy, with completions and an
//! inline diagnostic.

use super::field::{render_field_diagnostic, track_diagnostic};
use super::path::FormPath;
use crate::components::*;
use crate::localization::{format_message, render_message};
use crate::state::{Session, use_session};
use keyheat_engine::data::ColumnType;
use keyheat_engine::keys::syntax::{self, Span, TokenClass};
use keyheat_engine::keys::{Completions, list_completions};
use keyheat_messages::msg;
use keyheat_scenario::schema::root;
use keyheat_scenario::{Literal, ScenarioPath};
use leptos::ev::KeyboardEvent;
use leptos::html::Textarea;
use leptos::prelude::*;
use std::cell::Cell;
use wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;

const MAX_COMPLETIONS: usize = 30;
/// The `keyCode` of a key that an input method handles. Safari reports the key that ends a
/// composition only in this way.
const INPUT_METHOD_KEY_CODE: u32 = 229;

thread_local! {
    static LAST_FOCUSED_EDITOR: Cell<Option<TemplateInputState>> = const { Cell::new(None) };
}

/// Returns the name and type of each field of `entity`, or of all entities if it is `None`.
pub fn list_fields(session: &Session, entity: Option<&str>) -> Vec<(String, ColumnType)> {
    let mut fields: Vec<(String, ColumnType)> = Vec::new();
    session.analysis.data_summaries.with(|data| {
        for field in data
            .iter()
            .filter(|summary| entity.is_none_or(|name| name == summary.name))
            .flat_map(|summary| &summary.fields)
        {
            if fields.iter().all(|(existing, _)| *existing != field.name) {
                fields.push((field.name.clone(), field.kind));
            }
        }
    });
    fields
}

pub fn get_field_names(fields: &[(String, ColumnType)]) -> Vec<&str> {
    fields.iter().map(|(name, _)| name.as_str()).collect()
}

/// Returns the caret position in UTF-8 bytes. The DOM reports it in UTF-16 code units.
fn get_caret_offset(text_area: &HtmlTextAreaElement) -> usize {
    let code_units: Vec<u16> = text_area
        .value()
        .encode_utf16()
        .take(text_area.selection_end().ok().flatten().unwrap_or(0) as usize)
        .collect();
    String::from_utf16_lossy(&code_units).len()
}

fn replace_text_range(text_area: &HtmlTextAreaElement, text: &str, range: Span, replacement: &str) {
    let prefix = format!("{}{replacement}", text.get(..range.start).unwrap_or(text));
    let caret = prefix.encode_utf16().count() as u32;
    text_area.set_value(&(prefix + text.get(range.end..).unwrap_or_default()));
    let _ = text_area.focus();
    let _ = text_area.set_selection_range(caret, caret);
    let _ = web_sys::Event::new("input").and_then(|event| text_area.dispatch_event(&event));
}

/// Inserts a placeholder for the field `name` into the last focused template, or else the first
/// template.
pub fn insert_field_placeholder(session: &Session, name: &str) {
    let last_focused = LAST_FOCUSED_EDITOR
        .get()
        .and_then(|editor| editor.node.try_get_untracked().flatten());
    let find_first_editor = || {
        document()
            .query_selector(".template textarea")
            .ok()
            .flatten()
            .map(JsCast::unchecked_into)
    };
    let Some(text_area) = last_focused.clone().or_else(find_first_editor) else {
        return;
    };
    let raw_text = text_area.value();
    let quoted_name = syntax::quote_field(name);
    let text = syntax::expand_shorthand(&raw_text, &get_field_names(&list_fields(session, None)));
    let caret = if last_focused.is_some() && text == raw_text {
        get_caret_offset(&text_area)
    } else {
        text.len()
    };
    let prefix = text.get(..caret).unwrap_or(&text);
    let insertion = match prefix.chars().next_back() {
        Some('{') if text[prefix.len()..].starts_with('}') => quoted_name,
        Some('{') => format!("{quoted_name}}}"),
        Some('}') if text.contains('/') => format!("/{{{quoted_name}}}"),
        Some('}') => format!("#{{{quoted_name}}}"),
        _ => format!("{{{quoted_name}}}"),
    };
    replace_text_range(&text_area, &text, prefix.len()..prefix.len(), &insertion);
}

fn render_highlighted_template(
    template: &str,
    fields: &[&str],
    error_span: Option<Span>,
) -> AnyView {
    let tokens = syntax::parse_template(template, fields).tokens;
    let get_class = |offset: usize| match tokens
        .iter()
        .find(|(span, _)| span.contains(&offset))
        .map(|(_, class)| class)
    {
        _ if error_span
            .as_ref()
            .is_some_and(|span| span.contains(&offset)) =>
        {
            "token-wrong"
        }
        Some(TokenClass::Field) => "token-field",
        Some(TokenClass::Function) => "token-function",
        Some(TokenClass::Argument) => "token-argument",
        Some(TokenClass::Punctuation) => "token-mark",
        None => "",
    };
    let characters: Vec<(&str, char)> = template
        .char_indices()
        .map(|(offset, character)| (get_class(offset), character))
        .collect();
    let runs = characters.chunk_by(|left, right| left.0 == right.0);
    let runs = runs.map(|run| {
        render_span(
            run[0].0,
            render_text(
                run.iter()
                    .map(|(_, character)| character)
                    .collect::<String>(),
            ),
        )
    });
    let is_error_at_end = error_span
        .as_ref()
        .is_some_and(|span| span.start >= template.len());
    render_fragment(runs.chain([render_span(
        if is_error_at_end { "token-wrong" } else { "" },
        render_text(if is_error_at_end {
            "\u{a0}"
        } else {
            "\u{200b}"
        }),
    )]))
}

#[derive(Clone, Copy)]
struct TemplateInputState {
    node: NodeRef<Textarea>,
    completions: RwSignal<Completions>,
    /// The index of the completion that Enter accepts.
    active_index: RwSignal<usize>,
}

impl TemplateInputState {
    fn close_completions(self) {
        self.completions.try_set(Completions::default());
    }

    fn accept_completion(self, index: usize) {
        let completions = self.completions.get_untracked();
        if let (Some(text_area), Some(option)) =
            (self.node.get_untracked(), completions.options.get(index))
        {
            replace_text_range(
                &text_area,
                &text_area.value(),
                completions.replace_span,
                &option.insert_text,
            );
            self.close_completions();
        }
    }

    fn handle_key_down(self, event: &KeyboardEvent) {
        let option_count = self
            .completions
            .with_untracked(|completions| completions.options.len());
        let active_index = self.active_index.get_untracked();
        match event.key().as_str() {
            // During IME composition, such as Hangul input, the input method handles all keys.
            _ if event.is_composing() || event.key_code() == INPUT_METHOD_KEY_CODE => return,
            "Enter" => self.accept_completion(active_index),
            "ArrowDown" if option_count > 0 => {
                self.active_index.set((active_index + 1) % option_count)
            }
            "ArrowUp" if option_count > 0 => self
                .active_index
                .set((active_index + option_count - 1) % option_count),
            "Escape" if option_count > 0 => self.close_completions(),
            _ => return,
        }
        event.prevent_default();
    }

    fn render_completions(self, id: &str) -> AnyView {
        let options = self.completions.get().options;
        if options.is_empty() {
            return render_empty();
        }
        let render_option = |(index, option): (usize, keyheat_engine::keys::Completion)| {
            let handle_mouse_down = move |event: leptos::ev::MouseEvent| {
                event.prevent_default();
                self.accept_completion(index);
            };
            view! {
                <li role="option" id=format!("{id}-{index}") aria-selected=move || (self.active_index.get() == index).to_string() on:mousedown=handle_mouse_down>
                    <code>{option.label}</code><span>{render_message(&option.description)}</span>
                </li>
            }
        };
        let options: Vec<_> = options
            .into_iter()
            .take(MAX_COMPLETIONS)
            .enumerate()
            .map(render_option)
            .collect();
        view! { <ul class="completions" role="listbox" tabindex="-1" aria-label=t!("completions")>{options}</ul> }
            .into_any()
    }
}

/// The location of one key template. A per-entity or multi-attribute key has multiple templates.
#[derive(Clone)]
pub struct TemplateLocation {
    pub key: FormPath,
    pub entity: Option<String>,
    pub attribute_index: Option<usize>,
}

impl TemplateLocation {
    fn join_segments(&self, has_entity: bool) -> ScenarioPath {
        let mut path = self.key.get();
        path.0.extend(self.entity.clone().filter(|_| has_entity));
        path.0
            .extend(self.attribute_index.map(|index| index.to_string()));
        path
    }

    fn has_other_entities(&self, session: &Session) -> bool {
        session
            .editor
            .read_document()
            .list_table_entities(&self.key.get())
            .len()
            > 1
    }

    /// Returns the path of the template, which `entity` may share with the other entities.
    pub fn get_path(&self, session: &Session) -> ScenarioPath {
        self.join_segments(match session.editor.get_literal(&self.key.get()) {
            Some(key) => matches!(key, Literal::Table(_)),
            None => self.has_other_entities(session),
        })
    }

    /// Sets the template. If `entity` shares it, the other entities keep theirs.
    fn set_template(&self, session: &Session, template: Option<String>) {
        let template = template.map(Literal::Text);
        if self.entity.is_none() || !self.has_other_entities(session) {
            return session.set_literal(&self.get_path(session), template);
        }
        let path = self.join_segments(true);
        let mut edit = session.editor.create_compound_edit();
        edit.split_shared_key(&self.key.get());
        match template {
            Some(template) => edit.set_value(&path, template),
            None => edit.remove_value(&path),
        }
        session.apply_coalesced_edits(&edit.edits, Some(&path));
    }
}

/// Renders a hint if `template` is a constant that looks like fields without their braces.
fn render_brace_hint(editor: TemplateInputState, template: &str, fields: &[&str]) -> AnyView {
    let Some(suggestion) = syntax::suggest_template(template, fields) else {
        return render_empty();
    };
    let hint = render_message(&msg!("brace-hint", text = template, guess = &suggestion));
    let accept_suggestion = move || {
        if let Some(text_area) = editor.node.get_untracked() {
            replace_text_range(&text_area, "", 0..0, &suggestion);
        }
    };
    let button =
        view! { <Button class="quiet" label=t!("brace-hint-accept") on_click=accept_suggestion /> };
    render_paragraph(
        "hint brace-hint",
        render_fragment([hint, render_text(" "), button.into_any()]),
    )
}

/// Renders the editor for the template at `location`. If `is_optional`, an empty input removes it.
pub fn render_template_editor(
    location: TemplateLocation,
    label: String,
    is_optional: bool,
) -> AnyView {
    let session = use_session();
    let id = StoredValue::new(generate_element_id());
    let editor = TemplateInputState {
        node: NodeRef::new(),
        completions: RwSignal::default(),
        active_index: RwSignal::new(0),
    };
    let entity = location.entity.clone();
    let fields = Memo::new(move |_| list_fields(session, entity.as_deref()));
    let tracked_location = location.clone();
    let resolved_path = Memo::new(move |_| tracked_location.get_path(session));
    let path = FormPath::derive(move || resolved_path.get());
    let diagnostic = track_diagnostic(path, true);
    let value = Memo::new(move |_| session.editor.get_text(&path.get()));
    let display_value = move || {
        let value = value.get();
        editor
            .node
            .get()
            .filter(|text_area| text_area.value() != value)
            .inspect(|text_area| text_area.set_value(&value));
    };
    Effect::new(display_value);
    let get_active_option_id = move || {
        editor
            .completions
            .with(|completions| !completions.options.is_empty())
            .then(|| format!("{}-{}", id.get_value(), editor.active_index.get()))
    };
    Effect::new(move || {
        get_active_option_id()
            .iter()
            .for_each(|id| crate::browser::scroll_into_view(id))
    });
    let handle_input = move |_| {
        let Some(text_area) = editor.node.get_untracked() else {
            return;
        };
        let input_text = text_area.value().replace('\n', "");
        let mut completions = list_completions(
            &input_text,
            get_caret_offset(&text_area),
            &fields.get_untracked(),
            &untrack(|| {
                session
                    .editor
                    .list_child_keys(&ScenarioPath::from_key(root::PARAMS.key))
            }),
        );
        completions.options.truncate(MAX_COMPLETIONS);
        editor.completions.set(completions);
        editor.active_index.set(0);
        location.set_template(
            session,
            Some(input_text).filter(|text| !is_optional || !text.is_empty()),
        );
        // Removes a line break, such as that of the Enter that ends a composition.
        display_value();
    };
    let highlight_layer = render_dynamic(move || {
        render_highlighted_template(
            &value.get(),
            &get_field_names(&fields.get()),
            diagnostic.get().and_then(|diagnostic| diagnostic.span),
        )
    });
    let hint = render_dynamic(move || {
        render_brace_hint(editor, &value.get(), &get_field_names(&fields.get()))
    });
    let placeholder = format_message(&if is_optional {
        msg!("none")
    } else {
        msg!("template-placeholder")
    });
    view! {
        <div class="field wide" class:highlighted=move || session.selection.is_highlighted(&path.get())>
            <div class="label"><label for=id.get_value()>{label}</label></div>
            <div class="template">
                <div class="copy" aria-hidden="true">{highlight_layer}</div>
                <textarea
                    id=id.get_value() node_ref=editor.node rows="1" spellcheck="false" autocapitalize="off" autocomplete="off"
                    placeholder=placeholder aria-autocomplete="list" aria-activedescendant=get_active_option_id
                    aria-describedby=format!("{}-problem", id.get_value())
                    aria-invalid=move || diagnostic.with(Option::is_some).to_string()
                    on:input=handle_input on:keydown=move |event| editor.handle_key_down(&event)
                    on:focus=move |_| LAST_FOCUSED_EDITOR.set(Some(editor)) on:blur=move |_| editor.close_completions()
                ></textarea>
                {render_dynamic(move || editor.render_completions(&id.get_value()))}
            </div>
            {render_field_diagnostic(&id.get_value(), diagnostic)}
            {hint}
        </div>
    }
    .into_any()
}
