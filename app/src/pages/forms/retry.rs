//! The form of a retry policy, for the scenario or for one access pattern.

use super::controls::{Control, NUMBER, TEXT, Widget, render_controls};
use super::field::{FormField, ValueShape, build_select_option};
use super::path::FormPath;
use crate::components::*;
use keyheat_messages::{message_id, msg};
use keyheat_scenario::schema::retry;
use keyheat_scenario::{Literal, RetryMode};
use leptos::prelude::*;

const CUSTOM_POLICY: &str = "custom";

fn render_custom_policy(path: FormPath) -> AnyView {
    let controls = vec![
        Control::new(&retry::ATTEMPTS, message_id!("retry-attempts"), NUMBER)
            .with_placeholder(&t!("automatic")),
        Control::new(&retry::CLIENTS, message_id!("retry-clients"), NUMBER)
            .with_placeholder(&t!("retry-no-quota")),
        Control::new(&retry::BASE, message_id!("retry-base"), TEXT),
        Control::new(&retry::MAX, message_id!("retry-max-delay"), TEXT),
        Control::new(
            &retry::JITTER,
            message_id!("retry-jitter"),
            Widget::CheckBox,
        ),
    ];
    render_controls(path, None, controls)
}

pub fn render_retry_policy(field: FormField, section: FormPath) -> AnyView {
    let is_root = section.get().0.is_empty();
    let mut shapes = Vec::new();
    if !is_root {
        shapes.push(ValueShape {
            option: build_select_option("", msg!("retry-inherited")),
            default: None,
        });
    }
    shapes.extend(RetryMode::ALL.iter().map(|mode| ValueShape {
        option: build_select_option(mode.as_str(), mode.get_label()),
        default: Some(mode.as_str().into()),
    }));
    shapes.push(ValueShape {
        option: build_select_option(CUSTOM_POLICY, msg!("retry-custom")),
        default: Some(Literal::Table(Vec::new())),
    });
    field.with_full_width().render_shape_select(
        shapes,
        |value| match value {
            Some(Literal::Table(_)) => CUSTOM_POLICY.to_owned(),
            _ => value.map(Literal::to_plain_text).unwrap_or_default(),
        },
        |path, shape| {
            if shape == CUSTOM_POLICY {
                render_custom_policy(path)
            } else {
                render_empty()
            }
        },
    )
}
