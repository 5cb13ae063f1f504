//! The workbench's layout state: the editor's width, the viewport and the tour.

use crate::storage::{self, StorageRecord};
use keyheat_messages::{MessageId, message_id};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

/// From this window width in CSS pixels, findings and fixes have a column instead of a tab.
const MIN_SIDEBAR_WINDOW_WIDTH: f64 = 1700.0;
/// The storage key whose presence means that the tour was finished or skipped.
const TOUR_KEY: &str = "keyheat.tour";

pub struct TourStep {
    /// The value of the workbench's `data-tour` attribute, which selects the outlined region.
    pub target: &'static str,
    pub title: MessageId,
    pub text: MessageId,
}

pub static TOUR_STEPS: [TourStep; 3] = [
    TourStep {
        target: "design",
        title: message_id!("tour-design"),
        text: message_id!("tour-design-about"),
    },
    TourStep {
        target: "verdict",
        title: message_id!("tour-verdict"),
        text: message_id!("tour-verdict-about"),
    },
    TourStep {
        target: "findings",
        title: message_id!("tour-findings"),
        text: message_id!("tour-findings-about"),
    },
];

#[derive(Clone, Copy)]
pub struct TourState {
    /// An index into `TOUR_STEPS`, or `None` if the tour is closed.
    pub step_index: RwSignal<Option<usize>>,
}

impl TourState {
    pub fn get_step(self) -> Option<&'static TourStep> {
        TOUR_STEPS.get(self.step_index.get()?)
    }

    pub fn start_tour(self) {
        self.step_index.set(Some(0));
    }

    pub fn advance_step(self) {
        match self.step_index.get_untracked() {
            Some(index) if index + 1 < TOUR_STEPS.len() => self.step_index.set(Some(index + 1)),
            _ => self.close_tour(),
        }
    }

    pub fn close_tour(self) {
        self.step_index.set(None);
        let record = StorageRecord {
            key: TOUR_KEY.to_owned(),
            value: true.to_string(),
        };
        record.write_record();
    }
}

#[derive(Clone, Copy)]
pub struct LayoutState {
    /// In CSS pixels. `None` until the user moves the splitter.
    pub editor_width: RwSignal<Option<f64>>,
    pub has_sidebar: Memo<bool>,
    /// The visual viewport's offset in CSS pixels. Safari on iOS scrolls it to make room for the
    /// keyboard, which would move a sticky element off the screen.
    pub viewport_top: RwSignal<f64>,
    pub tour: TourState,
}

pub fn get_window_width() -> f64 {
    let width = window().inner_width().ok();
    width.and_then(|width| width.as_f64()).unwrap_or_default()
}

fn track_viewport_top() -> RwSignal<f64> {
    let viewport_top = RwSignal::new(0.0);
    let get_property = |object: &JsValue, name: &str| js_sys::Reflect::get(object, &name.into());
    let viewport = get_property(&window(), "visualViewport").unwrap_or_default();
    let target: web_sys::EventTarget = viewport.clone().unchecked_into();
    let handle_scroll = Closure::<dyn Fn()>::new(move || {
        let get_number = |name| get_property(&viewport, name).ok()?.as_f64();
        // While the user pinch-zooms, the verdict must not follow the viewport.
        let is_zoomed = get_number("scale").is_some_and(|scale| scale > 1.0);
        let offset = get_number("offsetTop").filter(|_| !is_zoomed);
        viewport_top.set(offset.unwrap_or_default());
    })
    .into_js_value();
    for event_name in ["scroll", "resize"] {
        let _ = target.add_event_listener_with_callback(event_name, handle_scroll.unchecked_ref());
    }
    viewport_top
}

pub fn provide_layout_state() {
    let window_width = RwSignal::new(get_window_width());
    std::mem::forget(window_event_listener(leptos::ev::resize, move |_| {
        window_width.set(get_window_width())
    }));
    let is_first_visit = storage::find_active_record(TOUR_KEY).is_none();
    provide_context(LayoutState {
        editor_width: RwSignal::new(None),
        has_sidebar: Memo::new(move |_| window_width.get() >= MIN_SIDEBAR_WINDOW_WIDTH),
        viewport_top: track_viewport_top(),
        tour: TourState {
            step_index: RwSignal::new(is_first_visit.then_some(0)),
        },
    });
}

pub fn use_layout() -> LayoutState {
    expect_context()
}

pub fn use_tour() -> TourState {
    use_layout().tour
}
