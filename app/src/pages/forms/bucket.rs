//! The form of a bucket's storage class, file batching and lifecycle rule.

use super::capacity::render_optional_section;
use super::controls::{Control, NUMBER, TEXT, Widget, render_controls};
use super::field::FormField;
use super::path::FormPath;
use crate::components::*;
use keyheat_messages::message_id;
use keyheat_scenario::StorageClass;
use keyheat_scenario::schema::{bucket, files, transition};
use leptos::prelude::*;

fn render_files(field: FormField, path: FormPath) -> AnyView {
    render_optional_section(
        field,
        path.join(bucket::FILES.key),
        "{ every = '5m' }",
        || {
            vec![
                Control::new(&files::EVERY, message_id!("files-every"), TEXT),
                Control::new(&files::WRITERS, message_id!("files-writers"), NUMBER),
            ]
        },
    )
}

fn render_transition(field: FormField, path: FormPath) -> AnyView {
    render_optional_section(
        field,
        path.join(bucket::TRANSITION.key),
        "{ after = '30d', class = 'standard-ia' }",
        || {
            let class_select = Widget::Select(|_, _| {
                let mut classes = StorageClass::ALL.to_vec();
                classes.retain(|class| {
                    !transition::CLASS
                        .value_type
                        .rejected_options
                        .contains(class)
                });
                list_options!(classes)
            });
            vec![
                Control::new(
                    &transition::CLASS,
                    message_id!("storage-class"),
                    class_select,
                ),
                Control::new(&transition::AFTER, message_id!("transition-after"), TEXT),
            ]
        },
    )
}

pub fn render_bucket_fields(path: FormPath) -> AnyView {
    let controls = vec![
        Control::new(
            &bucket::CLASS,
            message_id!("storage-class"),
            Widget::Select(|_, _| list_options!(StorageClass::ALL)),
        )
        .with_full_width(),
        Control::new(&bucket::WARM, message_id!("bucket-warm"), Widget::CheckBox),
        Control::new(
            &bucket::FILES,
            message_id!("batch-files"),
            Widget::Custom(render_files),
        ),
        Control::new(
            &bucket::TRANSITION,
            message_id!("transition"),
            Widget::Custom(render_transition),
        ),
    ];
    render_div("grid", vec![render_controls(path, None, controls)])
}
