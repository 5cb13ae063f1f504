//! Wrappers for browser APIs.

use js_sys::{Array, Promise};
use keyheat_messages::{Message, msg};
use leptos::prelude::{document, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, BlobPropertyBag, CanvasRenderingContext2d, HtmlAnchorElement, HtmlCanvasElement,
    HtmlImageElement, Response, ScrollIntoViewOptions, ScrollLogicalPosition, Url,
};

pub use js_sys::Date;

/// The delay after which the effects of a signal change are in the DOM.
const RENDER_DELAY_MS: i32 = 50;

pub async fn sleep_ms(duration_ms: i32) {
    let timer = Promise::new(&mut |resolve, _| {
        let _ =
            window().set_timeout_with_callback_and_timeout_and_arguments_0(&resolve, duration_ms);
    });
    let _ = JsFuture::from(timer).await;
}

pub fn generate_random_u64() -> u64 {
    (js_sys::Math::random() * 2f64.powi(52)) as u64
}

/// Fetches the static file at `path` as text.
pub async fn fetch_text(path: &str) -> Result<String, Message> {
    let text = async {
        let response: Response = JsFuture::from(window().fetch_with_str(path))
            .await
            .ok()?
            .unchecked_into();
        JsFuture::from(response.text().ok().filter(|_| response.ok())?)
            .await
            .ok()?
            .as_string()
    };
    text.await.ok_or(msg!("cannot-fetch", path = path))
}

/// Returns the page's URL without its fragment.
pub fn get_base_url() -> String {
    let href = window().location().href().unwrap_or_default();
    href.split('#').next().unwrap_or_default().to_owned()
}

pub fn set_url_fragment(fragment: &str) {
    let _ = window().location().set_hash(fragment);
}

pub async fn copy_to_clipboard(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(text)).await.is_ok()
}

fn scroll_to_element(selector: &str, position: ScrollLogicalPosition) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(position);
    if let Ok(Some(element)) = document().query_selector(selector) {
        element.scroll_into_view_with_scroll_into_view_options(&options);
    }
}

pub fn scroll_into_view(id: &str) {
    scroll_to_element(&format!("#{id}"), ScrollLogicalPosition::Nearest);
}

/// Scrolls the element `id` to the top of its scroll container.
pub fn scroll_to_top(id: &str) {
    scroll_to_element(&format!("#{id}"), ScrollLogicalPosition::Start);
}

/// Scrolls to the first element that matches `selector`, after it is rendered.
pub fn schedule_scroll(selector: &'static str) {
    leptos::task::spawn_local(async move {
        sleep_ms(RENDER_DELAY_MS).await;
        scroll_to_element(selector, ScrollLogicalPosition::Nearest);
    });
}

pub fn focus_element(selector: &str) {
    let element = document().query_selector(selector).ok().flatten();
    element.map(|element| element.unchecked_into::<web_sys::HtmlElement>().focus());
}

/// Focuses the first element that matches `selector` after it is rendered.
pub fn schedule_focus(selector: &'static str) {
    leptos::task::spawn_local(async move {
        sleep_ms(RENDER_DELAY_MS).await;
        focus_element(selector);
    });
}

/// Returns an object URL for the concatenation of `parts` (strings and blobs), with `media_type`.
fn create_blob_url(parts: &Array, media_type: &str) -> Result<String, JsValue> {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    Url::create_object_url_with_blob(&Blob::new_with_blob_sequence_and_options(parts, &options)?)
}

fn download_url(url: &str, file_name: &str) -> Result<(), JsValue> {
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(url);
    link.set_download(file_name);
    link.click();
    Url::revoke_object_url(url)
}

/// Downloads the concatenation of `parts`, which are strings and blobs.
pub fn download_parts(file_name: &str, parts: &Array) -> Result<(), JsValue> {
    download_url(
        &create_blob_url(parts, "application/octet-stream")?,
        file_name,
    )
}

pub fn download_text(file_name: &str, text: &str) {
    let _ = download_parts(file_name, &Array::of1(&text.into()));
}

/// Rasterizes `svg` at 2x scale, for slides, and downloads it as `file_name`.
pub async fn download_png(file_name: &str, svg: &str) -> Result<(), JsValue> {
    let image = HtmlImageElement::new()?;
    let url = create_blob_url(&Array::of1(&svg.into()), "image/svg+xml")?;
    image.set_src(&url);
    JsFuture::from(image.decode()).await?;
    let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    canvas.set_width(2 * image.width());
    canvas.set_height(2 * image.height());
    let context: CanvasRenderingContext2d =
        canvas.get_context("2d")?.unwrap_throw().unchecked_into();
    context.scale(2.0, 2.0)?;
    context.draw_image_with_html_image_element(&image, 0.0, 0.0)?;
    Url::revoke_object_url(&url)?;
    download_url(&canvas.to_data_url()?, file_name)
}
