//! Copies of dropped files in the Cache API, used to restore a draft's files after a reload.

use super::{AppState, drafts};
use crate::browser;
use crate::storage::{self, BatchReference};
use crate::worker::client::{self, FileBatch};
use js_sys::{Array, Reflect};
use keyheat_messages::msg;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Cache, File, Response};

const CACHE_NAME: &str = "keyheat-files";
/// The maximum size of a cached batch. The user must reopen a larger batch after a reload.
const MAX_BATCH_BYTES: f64 = 256.0 * 1024.0 * 1024.0;
/// A batch above this size is cached only after the first result is displayed, so that the write
/// does not delay the analysis.
const MAX_IMMEDIATE_BYTES: f64 = 1024.0 * 1024.0;

/// Identifies one file of a batch.
#[derive(Clone, PartialEq)]
pub struct FileId {
    pub batch_id: String,
    pub index: usize,
}

impl FileId {
    fn from_url(url: &str) -> Option<Self> {
        let mut segments = url.rsplit('/');
        let index = segments.next()?.parse().ok()?;
        Some(Self {
            batch_id: segments.next()?.to_owned(),
            index,
        })
    }

    fn to_url(&self) -> String {
        format!(
            "files/{}/{}",
            js_sys::encode_uri_component(&self.batch_id)
                .as_string()
                .unwrap_or_default(),
            self.index
        )
    }
}

thread_local! {
    /// The files dropped since the page loaded: a fallback for those that are not in the cache.
    static DROPPED_FILES: RefCell<Vec<(FileId, File)>> = const { RefCell::new(Vec::new()) };
}

async fn open_cache() -> Result<Cache, JsValue> {
    let caches = window().caches()?;
    // `caches` is undefined outside a secure context.
    if caches.is_undefined() {
        return Err(caches.into());
    }
    Ok(JsFuture::from(caches.open(CACHE_NAME))
        .await?
        .unchecked_into())
}

async fn list_cached_urls(cache: &Cache) -> Result<Vec<String>, JsValue> {
    let requests: Array = JsFuture::from(cache.keys()).await?.unchecked_into();
    Ok(requests
        .iter()
        .filter_map(|request| Reflect::get(&request, &"url".into()).ok()?.as_string())
        .collect())
}

async fn read_cached_file(id: &FileId) -> Result<Blob, JsValue> {
    let response: Response = JsFuture::from(open_cache().await?.match_with_str(&id.to_url()))
        .await?
        .dyn_into()?;
    Ok(JsFuture::from(response.blob()?).await?.unchecked_into())
}

pub async fn read_file(id: &FileId) -> Option<Blob> {
    let find_dropped = |files: &Vec<(FileId, File)>| {
        Some(
            files
                .iter()
                .find(|(file_id, _)| file_id == id)?
                .1
                .clone()
                .into(),
        )
    };
    read_cached_file(id)
        .await
        .ok()
        .or_else(|| DROPPED_FILES.with_borrow(find_dropped))
}

async fn open_file(id: &FileId, name: &str) -> Option<File> {
    let content = read_file(id).await?;
    File::new_with_blob_sequence(&Array::of1(&content), name).ok()
}

pub async fn write_file(id: &FileId, content: &Blob) -> Result<(), JsValue> {
    let response = Response::new_with_opt_blob(Some(content))?;
    JsFuture::from(open_cache().await?.put_with_str(&id.to_url(), &response))
        .await
        .map(drop)
}

/// Returns the id of every cached file and of every dropped file that is not cached.
pub async fn list_file_ids() -> Vec<FileId> {
    let urls = async { list_cached_urls(&open_cache().await?).await }
        .await
        .unwrap_or_default();
    let mut ids: Vec<FileId> =
        DROPPED_FILES.with_borrow(|files| files.iter().map(|(id, _)| id.clone()).collect());
    for id in urls.iter().filter_map(|url| FileId::from_url(url)) {
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}

async fn write_batch(app: &'static AppState, files: Vec<(FileId, File)>) {
    let total_bytes: f64 = files.iter().map(|(_, file)| file.size()).sum();
    while total_bytes > MAX_IMMEDIATE_BYTES && untrack(|| app.main.analysis.is_busy()) {
        browser::sleep_ms(20).await;
    }
    for (id, file) in &files {
        if total_bytes > MAX_BATCH_BYTES || write_file(id, file).await.is_err() {
            app.show_notice(msg!("file-not-cached", file = file.name()));
            break;
        }
        // The original becomes unreadable if it is renamed, changed or deleted on disk.
        if let Some(copy) = open_file(id, &file.name()).await {
            client::replace_committed_file(file, &copy);
        }
    }
    // The draft may have been deleted during the write.
    remove_unreferenced_files().await;
}

/// Spawns a task that writes `batch` to the cache. The caller must save a draft with the returned
/// reference before its next `await`.
pub fn store_batch(app: &'static AppState, batch: &FileBatch) -> BatchReference {
    let batch_id = drafts::generate_random_id();
    let identify_file = |(index, file): (usize, &File)| {
        (
            FileId {
                batch_id: batch_id.clone(),
                index,
            },
            file.clone(),
        )
    };
    let files: Vec<(FileId, File)> = batch.files.iter().enumerate().map(identify_file).collect();
    DROPPED_FILES.with_borrow_mut(|dropped_files| dropped_files.extend(files.clone()));
    spawn_local(write_batch(app, files));
    BatchReference {
        id: batch_id,
        file_names: batch.files.iter().map(File::name).collect(),
        answers: batch.answers.clone(),
    }
}

/// Returns the batch that `reference` identifies, or `None` if any of its files is unavailable.
pub async fn load_batch(reference: &BatchReference) -> Option<FileBatch> {
    let mut files = Vec::new();
    for (index, name) in reference.file_names.iter().enumerate() {
        let batch_id = reference.id.clone();
        files.push(open_file(&FileId { batch_id, index }, name).await?);
    }
    Some(FileBatch {
        files,
        answers: reference.answers.clone(),
    })
}

/// True if the raw text of any of `records` contains `id.batch_id`. The text search also retains
/// the files of unparsable drafts.
fn is_file_referenced(id: &FileId, records: &[storage::StorageRecord]) -> bool {
    let quoted_id = format!("\"{}\"", id.batch_id);
    records
        .iter()
        .any(|record| record.value.contains(&quoted_id))
}

/// Deletes every cached or dropped file that no storage record references.
pub async fn remove_unreferenced_files() {
    let records = [storage::list_records(), storage::list_failed_writes()].concat();
    DROPPED_FILES.with_borrow_mut(|files| files.retain(|(id, _)| is_file_referenced(id, &records)));
    let Ok(cache) = open_cache().await else {
        return;
    };
    let urls = list_cached_urls(&cache).await.unwrap_or_default();
    // Read `records` after `urls`, because a tab saves a draft before it writes that draft's files.
    let records = storage::list_records();
    for url in urls.iter().filter(|_| storage::is_storage_available()) {
        if FileId::from_url(url).is_none_or(|id| !is_file_referenced(&id, &records)) {
            let _ = JsFuture::from(cache.delete_with_str(url)).await;
        }
    }
}
