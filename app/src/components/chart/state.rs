//! A chart's size, and the row that the pointer or the keyboard has selected.

use keyheat_chart::RenderedChart;
use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html::Div;
use leptos::prelude::*;
use std::sync::Arc;
use wasm_bindgen::prelude::*;
use web_sys::ResizeObserver;

pub type SelectCallback = Arc<dyn Fn(usize) + Send + Sync>;

/// Tracks the width and height of `node` in CSS pixels.
pub fn observe_size(node: NodeRef<Div>) -> RwSignal<(u32, u32)> {
    let size = RwSignal::new((0, 0));
    Effect::new(move || {
        let Some(element) = node.get() else { return };
        let observed_element = element.clone();
        let on_resize = Closure::<dyn Fn()>::new(move || {
            let new_size = (
                observed_element.client_width() as u32,
                observed_element.client_height() as u32,
            );
            size.try_maybe_update(|size| (std::mem::replace(size, new_size) != new_size, ()));
        });
        let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).unwrap_throw();
        observer.observe(&element);
        let subscription = StoredValue::new_local((observer, on_resize));
        on_cleanup(move || {
            subscription
                .try_with_value(|(observer, _)| observer.disconnect())
                .unwrap_or_default()
        });
    });
    size
}

fn find_nearest_row(chart: &RenderedChart, x: i32) -> Option<usize> {
    (0..chart.hover_ranges.len()).min_by_key(|row_index| {
        (chart.hover_ranges[*row_index].0 + chart.hover_ranges[*row_index].1 - 2 * x).abs()
    })
}

#[derive(Clone, Copy)]
pub struct ChartState {
    pub node: NodeRef<Div>,
    pub chart: Memo<RenderedChart>,
    pub hovered_row: RwSignal<Option<usize>>,
    /// The row index of the cursor line. With one, moving to a row also selects it.
    pub cursor: Option<Signal<usize>>,
    pub on_select: StoredValue<Option<SelectCallback>>,
}

impl ChartState {
    pub fn select_hovered_row(self) {
        if let Some((on_select, row)) = self
            .on_select
            .get_value()
            .zip(self.hovered_row.get_untracked())
        {
            on_select(row);
        }
    }

    pub fn handle_pointer(self, event: &PointerEvent, is_pressed: bool) {
        let left = self
            .node
            .get_untracked()
            .map_or(0.0, |node| node.get_bounding_client_rect().left());
        let x = event.client_x() - left as i32;
        self.hovered_row.set(
            self.chart
                .with_untracked(|chart| find_nearest_row(chart, x)),
        );
        if is_pressed && self.cursor.is_some() {
            self.select_hovered_row();
        }
    }

    pub fn handle_focus(self) {
        let initial_row = self.cursor.map_or(0, |cursor| cursor.get_untracked());
        self.hovered_row
            .update(|row| *row = row.or(Some(initial_row)));
    }

    pub fn handle_key_down(self, event: &KeyboardEvent) {
        let last_row = self
            .chart
            .with_untracked(|chart| chart.hover_ranges.len().saturating_sub(1));
        let row = self.hovered_row.get_untracked().unwrap_or(0);
        let (row, is_activation) = match event.key().as_str() {
            "ArrowLeft" => (row.saturating_sub(1), false),
            "ArrowRight" => ((row + 1).min(last_row), false),
            "Home" => (0, false),
            "End" => (last_row, false),
            "Enter" | " " => (row, true),
            _ => return,
        };
        event.prevent_default();
        self.hovered_row.set(Some(row));
        if is_activation || self.cursor.is_some() {
            self.select_hovered_row();
        }
    }
}
