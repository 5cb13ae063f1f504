//! Renders the controls of a section from its property descriptors, which give each control its key,
//! its default and the variants of the section in which it appears.

use super::field::{FormField, SelectOption};
use super::path::FormPath;
use super::track_should_expand;
use crate::components::*;
use crate::state::{Session, use_session};
use keyheat_messages::MessageId;
use keyheat_scenario::schema::{Property, ValueType, VariantSet};
use keyheat_scenario::{InputFormat, Literal, ScenarioPath};
use keyheat_workbench::editing::CompoundEdit;
use leptos::prelude::*;

#[derive(Clone, Copy)]
pub enum Widget {
    Input(InputFormat),
    CheckBox,
    /// A select, whose options may depend on the section.
    Select(fn(&Session, &ScenarioPath) -> Vec<SelectOption>),
    /// Receives the field of the property, and the path of the section.
    Custom(fn(FormField, FormPath) -> AnyView),
}

pub const TEXT: Widget = Widget::Input(InputFormat::Text);
pub const NUMBER: Widget = Widget::Input(InputFormat::Number);
pub const PERCENT: Widget = Widget::Input(InputFormat::Percent);
pub const LIST: Widget = Widget::Input(InputFormat::List);
pub const PAIRS: Widget = Widget::Input(InputFormat::Pairs);

#[derive(Clone)]
pub struct Control {
    pub key: &'static str,
    accepted_in: VariantSet,
    default: Option<Literal>,
    label: MessageId,
    widget: Widget,
    placeholder: Option<String>,
    is_full_width: bool,
    /// Whether it is under the section's disclosure.
    is_rare: bool,
}

impl Control {
    pub fn new<V: ValueType>(property: &Property<V>, label: MessageId, widget: Widget) -> Self {
        Self {
            key: property.key,
            accepted_in: property.accepted_in,
            default: property.encode_default_value(),
            label,
            widget,
            placeholder: None,
            is_full_width: false,
            is_rare: false,
        }
    }

    /// Replaces the default value as the placeholder.
    #[inline(never)]
    pub fn with_placeholder(self, placeholder: &str) -> Self {
        Self {
            placeholder: Some(placeholder.to_owned()),
            ..self
        }
    }

    pub fn with_full_width(self) -> Self {
        Self {
            is_full_width: true,
            ..self
        }
    }

    pub fn mark_rare(self) -> Self {
        Self {
            is_rare: true,
            ..self
        }
    }

    pub fn render_field(&self, section: FormPath) -> AnyView {
        let session = use_session();
        let mut field = FormField::new(section.join(self.key), self.label);
        if self.is_full_width {
            field = field.with_full_width();
        }
        match self.widget {
            Widget::Input(format) => {
                let default_text = self
                    .default
                    .as_ref()
                    .map(|value| format.format_value(value));
                let placeholder = self
                    .placeholder
                    .clone()
                    .or(default_text)
                    .unwrap_or_default();
                field.with_placeholder(&placeholder).render_input(format)
            }
            Widget::CheckBox => {
                let default_state = self.default == Some(Literal::Flag(true));
                field.render_toggle(
                    default_state,
                    Box::new(move || Literal::Flag(!default_state)),
                )
            }
            Widget::Select(list_options) => {
                field.render_select(Box::new(move || list_options(session, &section.get())))
            }
            Widget::Custom(render_widget) => render_widget(field, section),
        }
    }
}

/// Renders the rarely used `controls` under a disclosure, whose summary lists those that are set.
fn render_disclosure(section: FormPath, controls: Vec<Control>) -> AnyView {
    let session = use_session();
    let keys: Vec<&'static str> = controls.iter().map(|control| control.key).collect();
    let should_expand = track_should_expand(section, keys.clone());
    let summary = render_dynamic(move || {
        let mut set_keys = session.editor.list_child_keys(&section.get());
        set_keys.retain(|key| keys.contains(&key.as_str()));
        render_fragment([
            render_text(t!("more-options")),
            render_span("about set-keys", render_text(set_keys.join(", "))),
        ])
    });
    let render_body = move || {
        render_div(
            "grid",
            controls
                .iter()
                .map(|control| control.render_field(section))
                .collect(),
        )
    };
    view! { <Collapsible class="fold bare wide more" summary should_expand body=Box::new(render_body) /> }.into_any()
}

/// Renders those of `controls` that the variant at `variant_index` accepts, or all if it is `None`.
pub fn render_controls(
    section: FormPath,
    variant_index: Option<usize>,
    mut controls: Vec<Control>,
) -> AnyView {
    controls
        .retain(|control| variant_index.is_none_or(|index| control.accepted_in.contains(index)));
    let mut views = Vec::new();
    controls.retain(|control| {
        views.extend((!control.is_rare).then(|| control.render_field(section)));
        control.is_rare
    });
    views.extend((!controls.is_empty()).then(|| render_disclosure(section, controls)));
    render_fragment(views)
}

/// Changes the section at `path` from the variant at `old_index`, if it had a valid one, to that at
/// `new_index`. It stashes the properties that the new variant does not accept, restores those that
/// it last had, and takes the remaining ones from the table `defaults`.
pub fn switch_variant(
    session: &Session,
    edit: &mut CompoundEdit,
    path: &ScenarioPath,
    controls: &[Control],
    (old_index, new_index): (Option<usize>, usize),
    defaults: Literal,
) {
    let was_accepted =
        |control: &Control| old_index.is_none_or(|index| control.accepted_in.contains(index));
    for control in controls
        .iter()
        .filter(|control| !control.accepted_in.contains(new_index))
    {
        if was_accepted(control) {
            session
                .editor
                .stash_value(edit, &path.join(control.key), control.label.as_str());
        }
        let is_key_reused = controls
            .iter()
            .any(|other| other.key == control.key && other.accepted_in.contains(new_index));
        if was_accepted(control) || !is_key_reused {
            edit.remove_value(&path.join(control.key));
        }
    }
    for control in controls {
        if control.accepted_in.contains(new_index) && !was_accepted(control) {
            let property_path = path.join(control.key);
            let value = edit.document.get(&property_path);
            session
                .editor
                .restore_value(edit, &property_path, control.label.as_str(), value);
        }
    }
    let Literal::Table(entries) = defaults else {
        return;
    };
    for (key, value) in entries {
        if edit.document.get(&path.join(&key)).is_none() {
            edit.set_value(&path.join(key), value);
        }
    }
}
