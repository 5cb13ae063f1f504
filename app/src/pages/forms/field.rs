//! Labelled form controls, each bound to one path of the scenario document.

use super::path::FormPath;
use crate::components::*;
use crate::localization::{format_message, format_message_id, get_language, render_message};
use crate::state::{Session, use_session};
use keyheat_messages::{Message, MessageId, msg};
use keyheat_scenario::{Diagnostic, InputFormat, Literal, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::html::{Input, Textarea};
use leptos::prelude::*;

/// The value and the label of an option of a select.
pub type SelectOption = (String, String);
pub type OptionSource = Box<dyn Fn() -> Vec<SelectOption> + Send + Sync>;
type DiagnosticMemo = Memo<Option<Diagnostic>>;
type SelectHandler = Box<dyn Fn(&mut CompoundEdit, &str)>;

/// Tracks the diagnostic whose path is `path` or, if `includes_descendants`, within it.
pub fn track_diagnostic(path: FormPath, includes_descendants: bool) -> DiagnosticMemo {
    let session = use_session();
    Memo::new(move |_| {
        session
            .get_diagnostic()
            .filter(|diagnostic| match includes_descendants {
                true => diagnostic.path.is_within(&path.get()),
                false => diagnostic.path == path.get(),
            })
    })
}

fn render_diagnostic(class: &'static str, diagnostic: DiagnosticMemo) -> AnyView {
    render_dynamic(move || {
        diagnostic.get().map_or(render_empty(), |diagnostic| {
            render_paragraph(class, render_message(&diagnostic.message))
        })
    })
}

/// Renders the diagnostic at `path`, for a section that is not bound to an input, such as
/// `capacity`.
pub fn render_section_diagnostic(path: FormPath) -> AnyView {
    render_diagnostic("problem wide", track_diagnostic(path, false))
}

pub fn render_field_diagnostic(id: &str, diagnostic: DiagnosticMemo) -> AnyView {
    let message = render_diagnostic("problem", diagnostic);
    view! { <div id=format!("{id}-problem") aria-live="polite">{message}</div> }.into_any()
}

pub fn build_select_option(name: &str, label: Message) -> SelectOption {
    (name.to_owned(), format_message(&label))
}

/// Returns an option for each of `names`, after one with an empty value if `empty_label` is given.
pub fn build_name_options(empty_label: Option<String>, names: Vec<String>) -> Vec<SelectOption> {
    let empty_option = empty_label.map(|label| (String::new(), label));
    let options = names.into_iter().map(|name| (name.clone(), name));
    empty_option.into_iter().chain(options).collect()
}

/// One form that a value can take, such as a projection's list of attributes.
pub struct ValueShape {
    pub option: SelectOption,
    /// `None` if the property is absent in this shape.
    pub default: Option<Literal>,
}

/// Describes how a name input renames its section.
pub struct Renamer {
    pub get_name: fn(&Session, &ScenarioPath) -> String,
    /// Returns the names that the section and its siblings have.
    pub list_names: fn(&CompoundEdit, &ScenarioPath) -> Vec<String>,
    pub rename: fn(&mut CompoundEdit, &ScenarioPath, &str),
}

impl Renamer {
    /// For a section whose name is its key.
    pub fn for_key(rename: fn(&mut CompoundEdit, &ScenarioPath, &str)) -> Self {
        Self {
            get_name: |_, path| path.last().to_owned(),
            list_names: |edit, path| edit.document.list_child_keys(&path.get_parent()),
            rename,
        }
    }
}

pub struct FormField {
    session: &'static Session,
    path: FormPath,
    label: String,
    placeholder: String,
    id: String,
    class: &'static str,
}

impl FormField {
    pub fn new(path: FormPath, label: MessageId) -> Self {
        Self::from_label(path, format_message_id(label))
    }

    pub fn from_label(path: FormPath, label: String) -> Self {
        Self {
            session: use_session(),
            path,
            label,
            placeholder: String::new(),
            id: generate_element_id(),
            class: "field",
        }
    }

    /// Sets `placeholder`, which shows the default value while the input is empty.
    pub fn with_placeholder(self, placeholder: &str) -> Self {
        Self {
            placeholder: placeholder.to_owned(),
            ..self
        }
    }

    pub fn with_full_width(self) -> Self {
        Self {
            class: "field wide",
            ..self
        }
    }

    fn track_value(&self) -> Memo<Option<Literal>> {
        let Self { session, path, .. } = *self;
        Memo::new(move |_| session.editor.get_literal(&path.get()))
    }

    fn render_labelled_control(self, control: AnyView, diagnostic: DiagnosticMemo) -> AnyView {
        let Self { session, path, .. } = self;
        let get_badge = move || match session.editor.is_derived(&path.get()) {
            true => Some((t!("derived"), t!("derived-reason"))),
            false => session
                .editor
                .get_guess_reason(&path.get())
                .map(|reason| (t!("guess"), reason)),
        };
        let render_badge = |(label, reason): (String, String)| {
            view! { <span class="guess" title=reason>{label}</span> }.into_any()
        };
        let guess_badge = render_keyed(get_badge, move |badge| {
            badge.map_or(render_empty(), render_badge)
        });
        view! {
            <div class=self.class>
                <div class="label"><label for=self.id.clone()>{self.label}</label>{guess_badge}</div>
                {control}
                {render_field_diagnostic(&self.id, diagnostic)}
            </div>
        }
        .into_any()
    }

    pub fn render_input(self, input_format: InputFormat) -> AnyView {
        let Self { session, path, .. } = self;
        self.render_input_with_handler(
            input_format,
            Box::new(move |value| session.set_literal(&path.get(), value)),
        )
    }

    /// Renders a text input that writes `empty_value`, and does not remove the value, while it is
    /// empty.
    pub fn render_required_input(self, input_format: InputFormat, empty_value: Literal) -> AnyView {
        let Self { session, path, .. } = self;
        self.render_input_with_handler(
            input_format,
            Box::new(move |value| {
                session.set_literal(&path.get(), value.or(Some(empty_value.clone())))
            }),
        )
    }

    /// Renders a text input that calls `on_input` with the parsed value, or with `None` if it is
    /// empty.
    fn render_input_with_handler(
        self,
        input_format: InputFormat,
        on_input: Box<dyn Fn(Option<Literal>)>,
    ) -> AnyView {
        let value = self.track_value();
        let node = NodeRef::<Input>::new();
        let diagnostic = track_diagnostic(self.path, true);
        // Overwrite the input only if its parsed value differs from `value`, so that "1." is not
        // reformatted during typing.
        Effect::new(move || {
            let value = value.get();
            if let Some(input) = node
                .get()
                .filter(|input| input_format.parse_input(&input.value()) != value)
            {
                input.set_value(
                    &value
                        .map(|value| input_format.format_value(&value))
                        .unwrap_or_default(),
                );
            }
        });
        let control = view! {
            <input
                type="text" id=self.id.clone() node_ref=node placeholder=self.placeholder.clone() autocomplete="off"
                autocapitalize="off" spellcheck="false" aria-describedby=format!("{}-problem", self.id)
                aria-invalid=move || diagnostic.with(Option::is_some).to_string()
                on:input=move |event| on_input(input_format.parse_input(&event_target_value(&event)))
            />
        };
        let field = match input_format {
            InputFormat::Text | InputFormat::Number | InputFormat::Percent => self,
            _ => self.with_full_width(),
        };
        field.render_labelled_control(control.into_any(), diagnostic)
    }

    /// Renders a text area for a title or notes. If the value is localized, it edits the current
    /// language's entry.
    pub fn render_text_area(self, rows: u32) -> AnyView {
        let Self { session, path, .. } = self;
        let node = NodeRef::<Textarea>::new();
        let text_path = FormPath::derive(move || {
            match session.editor.list_child_keys(&path.get()).is_empty() {
                true => path.get(),
                false => path.get_child(get_language().as_tag()),
            }
        });
        Effect::new(move || {
            let value = session.editor.get_text(&text_path.get());
            node.get()
                .filter(|text_area| text_area.value() != value)
                .inspect(|text_area| text_area.set_value(&value));
        });
        let handle_input = move |event| {
            let text = Some(event_target_value(&event)).filter(|text| !text.is_empty());
            session.set_literal(&text_path.get(), text.map(Literal::Text));
        };
        let control = view! { <textarea id=self.id.clone() node_ref=node rows=rows.to_string() on:input=handle_input></textarea> };
        self.with_full_width()
            .render_labelled_control(control.into_any(), track_diagnostic(path, true))
    }

    /// Renders a select whose default is the first option. An option with an empty name removes the
    /// value.
    pub fn render_select(self, list_options: OptionSource) -> AnyView {
        let path = self.path;
        self.render_select_with_handler(
            list_options,
            Box::new(move |edit, name| edit.set_optional_text(&path.get(), name)),
        )
    }

    pub fn render_select_with_handler(
        self,
        list_options: OptionSource,
        on_change: SelectHandler,
    ) -> AnyView {
        let Self { session, path, .. } = self;
        let selected_name = Signal::derive(move || session.editor.get_text(&path.get()));
        self.render_controlled_select(list_options, selected_name, on_change)
    }

    pub fn render_controlled_select(
        self,
        list_options: OptionSource,
        selected_name: Signal<String>,
        on_change: SelectHandler,
    ) -> AnyView {
        let session = self.session;
        let render_options = |(mut options, selected_name): (Vec<SelectOption>, String)| {
            // An invalid value is listed too, so that selecting any other option fires `change`.
            if !selected_name.is_empty() && options.iter().all(|(name, _)| *name != selected_name) {
                options.push((selected_name.clone(), selected_name.clone()));
            }
            render_fragment(options.into_iter().map(|(name, label)| {
                let is_selected = name == selected_name;
                view! { <option value=name selected=is_selected>{label}</option> }.into_any()
            }))
        };
        let options = render_keyed(
            move || (list_options(), selected_name.get()),
            render_options,
        );
        let diagnostic = track_diagnostic(self.path, false);
        let handle_change = move |event| {
            let name = event_target_value(&event);
            session.apply_compound_edit(&|edit| on_change(edit, &name));
        };
        let control = view! {
            <select
                id=self.id.clone() aria-describedby=format!("{}-problem", self.id)
                aria-invalid=move || diagnostic.with(Option::is_some).to_string() on:change=handle_change
            >{options}</select>
        };
        self.render_labelled_control(control.into_any(), diagnostic)
    }

    /// Renders a select between `shapes`, each of which remembers its last value, followed by the
    /// inputs that `render_inputs` returns for the selected one. `detect_shape` names the shape of a
    /// value.
    pub fn render_shape_select(
        self,
        shapes: Vec<ValueShape>,
        detect_shape: fn(Option<&Literal>) -> String,
        render_inputs: fn(FormPath, &str) -> AnyView,
    ) -> AnyView {
        let Self { session, path, .. } = self;
        let value = self.track_value();
        let selected_name = Signal::derive(move || detect_shape(value.read().as_ref()));
        let options: Vec<SelectOption> = shapes.iter().map(|shape| shape.option.clone()).collect();
        let set_shape = move |edit: &mut CompoundEdit, name: &str| {
            let shape = shapes.iter().find(|shape| shape.option.0 == name);
            session
                .editor
                .stash_value(edit, &path.get(), &selected_name.get());
            session.editor.restore_value(
                edit,
                &path.get(),
                name,
                shape.and_then(|shape| shape.default.clone()),
            );
        };
        render_fragment([
            self.render_controlled_select(
                Box::new(move || options.clone()),
                selected_name,
                Box::new(set_shape),
            ),
            render_keyed(
                move || selected_name.get(),
                move |name| render_inputs(path, &name),
            ),
        ])
    }

    /// Renders a check box that sets the value when its state differs from `default_state`, and
    /// otherwise removes it. The value is the one that it last removed, or else `get_value`'s.
    pub fn render_toggle(
        self,
        default_state: bool,
        get_value: Box<dyn Fn() -> Literal>,
    ) -> AnyView {
        let Self { session, path, .. } = self;
        let value = self.track_value();
        let is_checked = Signal::derive(move || {
            value
                .get()
                .map_or(default_state, |value| value != Literal::Flag(false))
        });
        let handle_change = move |is_checked: bool| {
            session.apply_compound_edit(&|edit| match is_checked == default_state {
                true => {
                    session.editor.stash_value(edit, &path.get(), "toggled");
                    edit.remove_value(&path.get());
                }
                false => {
                    session
                        .editor
                        .restore_value(edit, &path.get(), "toggled", Some(get_value()))
                }
            });
        };
        let control =
            view! { <CheckBox label=self.label is_checked on_change=Box::new(handle_change) /> };
        render_fragment([control.into_any(), render_section_diagnostic(path)])
    }

    /// Renders an input that renames the section at the path on `change`. It does not rename on each
    /// keystroke, because an intermediate name may be a sibling's.
    pub fn render_name_input(self, renamer: Renamer) -> AnyView {
        let Self { session, path, .. } = self;
        let node = NodeRef::<Input>::new();
        let name = Memo::new(move |_| (renamer.get_name)(session, &path.get()));
        let validation_error = RwSignal::new(None);
        Effect::new(move || {
            let (name, Some(input)) = (name.get(), node.get()) else {
                return;
            };
            input.set_value(&name);
            validation_error.set(None);
            if untrack(|| session.editor.focus_path.get() == Some(path.get())) {
                session.editor.focus_path.set(None);
                let _ = input.focus();
                input.select();
            }
        });
        let handle_change = move |event| {
            let new_name = event_target_value(&event).trim().to_owned();
            let is_changed = new_name != name.get();
            let names = (renamer.list_names)(&session.editor.create_compound_edit(), &path.get());
            let error = match new_name.is_empty() {
                true => Some(msg!("missing-key", key = "name")),
                false => (is_changed && names.contains(&new_name))
                    .then(|| msg!("name-twice", name = &new_name)),
            };
            if is_changed && error.is_none() {
                session.apply_compound_edit(&|edit| (renamer.rename)(edit, &path.get(), &new_name));
            }
            validation_error.set(error.map(Diagnostic::from));
        };
        let document_error =
            track_diagnostic(path.join(keyheat_scenario::schema::traffic::NAME.key), true);
        let diagnostic = Memo::new(move |_| validation_error.get().or(document_error.get()));
        let control = view! {
            <input
                type="text" id=self.id.clone() node_ref=node autocomplete="off" autocapitalize="off" spellcheck="false"
                aria-describedby=format!("{}-problem", self.id)
                aria-invalid=move || diagnostic.with(Option::is_some).to_string() on:change=handle_change
            />
        };
        self.render_labelled_control(control.into_any(), diagnostic)
    }
}

/// Renders a button that applies `build_edit` to the section at `path`.
pub fn render_edit_button(
    class: &'static str,
    label: MessageId,
    path: FormPath,
    build_edit: fn(&Session, &mut CompoundEdit, &ScenarioPath),
) -> AnyView {
    let session = use_session();
    let on_click =
        move || session.apply_compound_edit(&|edit| build_edit(session, edit, &path.get()));
    view! { <Button class label=format_message_id(label) on_click /> }.into_any()
}

/// Renders a button that removes the section at `path` with `remove_section`. The button disappears
/// with the section, so the focus moves to the notice's Undo.
pub fn render_remove_button(
    label: MessageId,
    path: FormPath,
    remove_section: fn(&mut CompoundEdit, &ScenarioPath),
) -> AnyView {
    let session = use_session();
    let on_click = move || {
        session.selection.expanded_path.set(None);
        session.apply_compound_edit(&|edit| remove_section(edit, &path.get()));
        crate::browser::schedule_focus(".edit-notice > button");
    };
    view! { <Button class="quiet danger wide" label=format_message_id(label) on_click /> }
        .into_any()
}

/// Removes a section that nothing refers to, with a notice that gives its name.
pub fn remove_named_section(edit: &mut CompoundEdit, path: &ScenarioPath) {
    let name = edit
        .document
        .get_text(&path.join(keyheat_scenario::schema::design::NAME.key));
    edit.notices.push(msg!(
        "removed-named",
        name = name.unwrap_or_else(|| path.to_string())
    ));
    edit.remove_value(path);
}
