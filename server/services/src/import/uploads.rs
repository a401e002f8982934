//! Uploaded files: stored on disk, previewed, then imported in the background.
//!
//! An upload does not survive a restart. Importing it again adds only the missing rows.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;

use futures::{Stream, StreamExt};
use hamcod_core::{Actor, CategoryPath, Entry, EntryPlacement, PageUrl, format_count};
use hamcod_directory::{Directory, Error, Result};
use hamcod_formats::FieldAssignments;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::task::spawn_blocking;
use tokio_util::bytes::Bytes;

use super::batch_reader::{Batch, BatchReader};
use super::ingester::{BatchResult, Ingester};
use super::options::ImportOptions;
use super::run::{ImportTarget, run_import};
use super::stats::{DirectoryTotals, FilingReport, ImportStats};
use crate::synchronizer::Synchronizer;
use crate::workers::catch_panic;

const MAX_UPLOADS: usize = 10;
/// A preview holds its rows in memory.
const MAX_PREVIEW_ROWS: u64 = 20_000;
const MAX_SAMPLES: usize = 10;
const MAX_SKIPPED_ROWS_REPORTED: usize = 10_000;

pub struct UploadService {
    directory: Arc<Directory>,
    synchronizer: Arc<Synchronizer>,
    upload_directory: PathBuf,
    uploads: Mutex<BTreeMap<u64, Upload>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Upload {
    pub id: u64,
    pub name: String,
    pub stage: UploadStage,
    /// True until the import is started. `tally` then counts what an import would do.
    pub dry_run: bool,
    /// How much of the file has been read, from 0 to 1. A preview of a large one stops short.
    pub progress: f32,
    #[serde(rename = "tally")]
    pub stats: ImportStats,
    pub samples: Vec<SampleRow>,
    /// The location and the error of each skipped row, up to 10,000.
    pub skipped: Vec<String>,
    /// The cause of a failure, and what was imported before it.
    pub error: Option<String>,
    /// The field of each column or key that was assigned one.
    pub fields: FieldAssignments,
    #[serde(skip)]
    options: ImportOptions,
    /// Deleted when the last clone is dropped.
    #[serde(skip)]
    temp_directory: Option<Arc<TempDir>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct SampleRow {
    pub url: Option<PageUrl>,
    pub title: String,
    pub category: CategoryPath,
    pub private: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UploadStage {
    Previewing,
    Previewed,
    Importing,
    Done,
    Failed,
}

impl UploadStage {
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Previewing | Self::Importing)
    }
}

impl UploadService {
    pub const MAX_BYTES: usize = 4 << 30;

    /// Deletes what an earlier process left in `upload_directory`.
    pub fn new(
        directory: Arc<Directory>,
        synchronizer: Arc<Synchronizer>,
        upload_directory: PathBuf,
    ) -> std::io::Result<Self> {
        if upload_directory.exists() {
            std::fs::remove_dir_all(&upload_directory)?;
        }
        std::fs::create_dir(&upload_directory).map(|()| Self {
            directory,
            synchronizer,
            upload_directory,
            uploads: Mutex::default(),
        })
    }

    pub fn get_upload(&self, id: u64) -> Result<Upload> {
        let upload = self.uploads.lock().get(&id).cloned();
        upload.ok_or_else(|| {
            Error::NotFound("that upload is no longer kept; send the file again".into())
        })
    }

    /// Writes the file to disk as it arrives. It has no id until it is previewed.
    pub async fn receive_file<E: ToString>(
        &self,
        name: &str,
        chunks: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<Upload> {
        // The extension helps to detect the format; nothing else of the name may reach the file system.
        let name = name[name.ceil_char_boundary(name.len().saturating_sub(100))..]
            .replace(|c: char| !c.is_alphanumeric() && c != '.', "-");
        let name = Some(name.trim_start_matches(['.', '-']))
            .filter(|name| !name.is_empty())
            .unwrap_or("upload")
            .to_owned();
        let to_storage_error =
            |error| Error::Internal(anyhow::Error::from(error).context("cannot keep an upload"));
        let temp_directory =
            tempfile::tempdir_in(&self.upload_directory).map_err(to_storage_error)?;
        let mut file = tokio::fs::File::create(temp_directory.path().join(&name))
            .await
            .map_err(to_storage_error)?;
        let mut chunks =
            pin!(chunks.map(|chunk| chunk.map_err(|error| Error::Invalid(error.to_string()))));
        let mut size = 0;
        while let Some(chunk) = chunks.next().await.transpose()? {
            size += chunk.len();
            if size > Self::MAX_BYTES {
                return Err(Error::Invalid(format!(
                    "an upload is at most {} GiB; use `hamcod import`",
                    Self::MAX_BYTES >> 30
                )));
            }
            file.write_all(&chunk).await.map_err(to_storage_error)?;
        }
        file.flush().await.map_err(to_storage_error)?;
        Ok(Upload {
            id: 0,
            name,
            stage: UploadStage::Previewing,
            dry_run: true,
            progress: 0.0,
            stats: ImportStats::default(),
            samples: Vec::new(),
            skipped: Vec::new(),
            error: None,
            fields: FieldAssignments::new(),
            options: ImportOptions::default(),
            temp_directory: Some(Arc::new(temp_directory)),
        })
    }

    pub fn start_preview(
        self: &Arc<Self>,
        upload: Upload,
        options: ImportOptions,
    ) -> Result<Upload> {
        let mut uploads = self.uploads.lock();
        let upload = Upload {
            id: uploads.last_key_value().map_or(1, |(last, _)| last + 1),
            options,
            ..upload
        };
        if uploads.len() >= MAX_UPLOADS {
            let oldest = uploads.values().find(|old| !old.stage.is_busy()).map(|old| old.id);
            uploads.remove(&oldest.ok_or_else(|| {
                Error::Conflict(format!("{MAX_UPLOADS} uploads are being read; wait for one"))
            })?);
        }
        uploads.insert(upload.id, upload.clone());
        tokio::spawn(self.clone().process_upload(upload.clone(), None));
        Ok(upload)
    }

    /// Previews the upload again, with the columns and keys in `fields` assigned.
    pub fn assign_fields(self: &Arc<Self>, id: u64, fields: FieldAssignments) -> Result<Upload> {
        self.get_upload(id)?;
        let mut uploads = self.uploads.lock();
        let upload = uploads.get_mut(&id).filter(|upload| upload.can_assign_fields());
        let upload = upload.ok_or_else(|| {
            Error::Conflict(
                "columns can be assigned only after the preview, and before the import".into(),
            )
        })?;
        upload.restart(UploadStage::Previewing);
        upload.samples.clear();
        upload.fields = fields;
        tokio::spawn(self.clone().process_upload(upload.clone(), None));
        Ok(upload.clone())
    }

    pub fn start_import(self: &Arc<Self>, actor: &Actor, id: u64) -> Result<Upload> {
        self.get_upload(id)?;
        let mut uploads = self.uploads.lock();
        let upload = uploads.get_mut(&id).filter(|upload| upload.stage == UploadStage::Previewed);
        let upload = upload.ok_or_else(|| {
            Error::Conflict(
                "only an upload whose preview is ready can be imported, and only once".into(),
            )
        })?;
        upload.restart(UploadStage::Importing);
        upload.dry_run = false;
        tokio::spawn(self.clone().process_upload(upload.clone(), Some(actor.clone())));
        Ok(upload.clone())
    }

    /// Without an `importer`, it only previews.
    async fn process_upload(self: Arc<Self>, upload: Upload, importer: Option<Actor>) {
        let dry_run = importer.is_none();
        let source = upload.directory_path().join(&upload.name);
        let options = ImportOptions { fields: upload.fields.clone(), ..upload.options.clone() };
        let ingester = Ingester::new(self.directory.clone(), importer, &upload.name);
        let mut job = UploadJob { service: &self, upload, ingester, is_truncated: false };
        let mut stats = ImportStats::default();
        let result = catch_panic(async {
            let reader =
                spawn_blocking(move || BatchReader::start(vec![source], options)).await??;
            run_import(reader, &mut job, dry_run, &mut stats).await
        })
        .await
        .flatten();

        let UploadJob { mut upload, is_truncated, .. } = job;
        upload.stats = stats;
        upload.stage = match result {
            Ok(()) => {
                upload.progress = if is_truncated { upload.progress.min(0.99) } else { 1.0 };
                if dry_run { UploadStage::Previewed } else { UploadStage::Done }
            }
            Err(error) => {
                upload.record_failure(&error, self.directory.tree().categories().count());
                UploadStage::Failed
            }
        };
        if !upload.can_assign_fields() {
            upload.temp_directory = None;
        }
        self.uploads.lock().insert(upload.id, upload);
    }
}

/// The preview or the import of one upload.
struct UploadJob<'a> {
    service: &'a UploadService,
    upload: Upload,
    ingester: Ingester,
    /// A preview stopped before the end of the file.
    is_truncated: bool,
}

impl ImportTarget for UploadJob<'_> {
    fn inspect_batch(&mut self, batch: &Batch, stats: &ImportStats) -> ControlFlow<()> {
        let has_rows = !(batch.entries.is_empty() && batch.skipped.is_empty());
        self.is_truncated = self.upload.dry_run && stats.read >= MAX_PREVIEW_ROWS && has_rows;
        if self.is_truncated {
            return ControlFlow::Break(());
        }
        self.upload.record_batch(batch);
        ControlFlow::Continue(())
    }

    async fn ingest_batch(&mut self, entries: Vec<Entry>) -> anyhow::Result<BatchResult> {
        Ok(self.ingester.ingest_batch(entries).await?)
    }

    fn report_progress(&mut self, stats: &ImportStats) {
        self.upload.stats = stats.clone();
        self.service.uploads.lock().insert(self.upload.id, self.upload.clone());
    }

    async fn wait_until_synchronized(&mut self) -> anyhow::Result<DirectoryTotals> {
        self.ingester.finish();
        self.service.synchronizer.wait_until_synchronized().await?;
        Ok(DirectoryTotals::from_tree(&self.service.directory.tree()))
    }

    async fn load_filing_report(&mut self, import: u64) -> anyhow::Result<FilingReport> {
        Ok(FilingReport::load(&self.service.directory, import).await?)
    }
}

impl Upload {
    /// A preview may have failed only because a column was not recognised.
    pub fn can_assign_fields(&self) -> bool {
        let has_fields = !(self.stats.ignored.is_empty() && self.fields.is_empty());
        self.stage == UploadStage::Previewed
            || self.stage == UploadStage::Failed && self.dry_run && has_fields
    }

    fn restart(&mut self, stage: UploadStage) {
        self.stage = stage;
        self.progress = 0.0;
        self.stats = ImportStats::default();
        self.skipped.clear();
        self.error = None;
    }

    fn directory_path(&self) -> &Path {
        self.temp_directory.as_deref().map_or(Path::new(""), TempDir::path)
    }

    /// Removes the server's temporary path from `message`.
    fn strip_directory_path(&self, message: &str) -> String {
        message.replace(&format!("{}/", self.directory_path().display()), "")
    }

    fn record_failure(&mut self, error: &anyhow::Error, category_count: usize) {
        let effect = if self.dry_run {
            let row_count = self.stats.read;
            // The file cannot be imported, so the preview's counts predict nothing.
            self.stats = ImportStats {
                format: self.stats.format,
                ignored: std::mem::take(&mut self.stats.ignored),
                categories: category_count as u64,
                ..ImportStats::default()
            };
            self.samples.clear();
            match row_count {
                0 => "Nothing was imported".to_owned(),
                _ => format!(
                    "The preview stopped after {}, and nothing was imported",
                    format_count(row_count, "row", "rows")
                ),
            }
        } else {
            format!(
                "The import stopped after adding {}",
                format_count(self.stats.added, "page", "pages")
            )
        };
        self.error = Some(self.strip_directory_path(&format!("{error:#}. {effect}")));
    }

    fn record_batch(&mut self, batch: &Batch) {
        self.progress =
            batch.progress.done as f32 / batch.progress.total.unwrap_or(u64::MAX).max(1) as f32;
        let remaining_capacity = MAX_SKIPPED_ROWS_REPORTED - self.skipped.len();
        let skipped = Vec::from_iter(
            batch.skipped.iter().take(remaining_capacity).map(|row| self.strip_directory_path(row)),
        );
        self.skipped.extend(skipped);
        let sample = |entry: &Entry| {
            let Entry::Page(page) = entry else { return None };
            let category = if let EntryPlacement::Listed { category, .. } = &page.placement {
                category.clone()
            } else {
                CategoryPath::default()
            };
            Some(SampleRow {
                url: page.document.url.clone(),
                title: page.document.display_title(),
                category,
                private: page.private,
            })
        };
        if self.samples.is_empty() {
            self.samples = batch.entries.iter().filter_map(sample).take(MAX_SAMPLES).collect();
        }
    }
}
