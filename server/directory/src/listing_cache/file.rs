//! The cache file, which saves a starting server from reading every listing summary from the store.
//!
//! The file may be stale: a category's entry is used only if the category has not changed since.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hamcod_core::Category;
use hamcod_frames::{Format, Reader, Writer};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::ListingCache;
use super::category_listings::CategoryListings;
use super::entries::CacheEntry;
use crate::data_directory::replace_private_file;
use crate::model::DataScope;
use crate::thread_pool::spawn_low_priority;

/// Increment `version` when the layout of `CategoryListings` changes, or a migration rewrites
/// listing summaries.
const FORMAT: Format = Format { magic: *b"HAMCODSH", version: 2 };
/// Fewer listings than this load from the store within a second.
const MIN_UNSAVED_LISTINGS: u64 = 20_000;

pub struct CacheFile {
    path: PathBuf,
    /// The file's version, once it has been read completely or written.
    version: Mutex<Option<FileVersion>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct FileVersion {
    store: u64,
    change: u64,
    /// The generation of the public model, which computed the fit scores.
    generation: u64,
}

impl CacheFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, version: Mutex::default() }
    }
}

impl FileVersion {
    fn is_current_for(self, category: &Category) -> bool {
        category.last_change <= self.change
    }
}

impl ListingCache {
    /// Loads the file's entries into the cache. A missing file is not an error.
    pub async fn load_file(self: &Arc<Self>) -> Result<()> {
        let mut version = self.file.version.lock().await;
        let this = self.clone();
        *version = None;
        *version = spawn_blocking(move || this.read_file()).await??;
        Ok(())
    }

    /// Loads every category, and saves the cache unless the file is up to date. With `is_urgent` it
    /// does not wait until the server is idle.
    pub async fn save_file(self: &Arc<Self>, is_urgent: bool) -> Result<()> {
        self.load_all_categories(is_urgent).await?;
        let mut version = self.file.version.lock().await;
        let writer = self.state.writer.lock().await;
        let current = self.get_current_version();
        // After a storage error, an entry may reflect a write that was not committed.
        if *version == Some(current) || writer.failure.is_some() {
            return Ok(());
        }
        let entries = writer.tree.ids().map(|category| self.entries.get(category));
        let all: Vec<_> =
            entries.filter_map(|entry| Some((entry.listings?, entry.has_stale_scores))).collect();
        drop(writer);

        let path = self.file.path.clone();
        let save = move || {
            let saved = replace_private_file(&path, |writer| {
                let mut frames = Writer::new(writer, FORMAT)?;
                frames.write_frame(&(current, all.len()))?;
                all.iter().try_for_each(|listings| frames.write_frame(listings))
            });
            saved.with_context(|| format!("cannot save the listing cache as {}", path.display()))
        };
        spawn_low_priority(save).await??;
        *version = Some(current);
        Ok(())
    }

    /// Saves the cache if at least `MIN_UNSAVED_LISTINGS` are missing from the file, as after a
    /// large import, so that the next server starts with a warm cache.
    pub async fn save_file_if_stale(self: &Arc<Self>) -> Result<()> {
        if let Ok(saved) = self.open_file().map(|file| file.map(|(_, version, _)| version)) {
            let tree = self.state.tree();
            let unsaved = tree
                .categories()
                .filter(|category| !saved.is_some_and(|version| version.is_current_for(category)));
            if unsaved.map(|category| category.direct_counts.sum(true)).sum::<u64>()
                < MIN_UNSAVED_LISTINGS
            {
                return Ok(());
            }
        }
        // An invalid file is replaced below.
        let _ = self.load_file().await;
        self.save_file(true).await
    }

    /// Replaces the file if it is invalid, and returns the error that it had.
    pub async fn repair_file(self: &Arc<Self>) -> Result<Option<String>> {
        match self.load_file().await {
            Ok(()) => Ok(None),
            Err(error) => self.save_file(true).await.map(|()| Some(format!("{error:#}"))),
        }
    }

    fn get_current_version(&self) -> FileVersion {
        let generation = self.state.model.load().get_number(DataScope::Public);
        FileVersion { store: self.state.store.id(), change: self.state.last_change(), generation }
    }

    /// The file's reader, its version, and the number of category frames that follow.
    fn open_file(&self) -> Result<Option<(Reader<File>, FileVersion, usize)>> {
        let mut frames = match File::open(&self.file.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            result => Reader::open(result?, FORMAT)?,
        };
        let (saved, category_count): (FileVersion, usize) = frames.read_frame()?;
        let current = self.get_current_version();
        ensure!(
            saved.store == current.store,
            "the file belongs to store {}, not {}",
            saved.store,
            current.store
        );
        ensure!(
            saved.change <= current.change,
            "the file is newer than the store: saved at change {}, expected at most {}",
            saved.change,
            current.change
        );
        Ok(Some((frames, saved, category_count)))
    }

    fn read_file(&self) -> Result<Option<FileVersion>> {
        let Some((mut frames, saved, category_count)) = self.open_file()? else { return Ok(None) };
        let has_old_model = saved.generation != self.get_current_version().generation;
        for _ in 0..category_count {
            let (listings, had_stale_scores): (Arc<CategoryListings>, bool) =
                frames.read_frame()?;
            let category = listings.category();
            let has_stale_scores = had_stale_scores || has_old_model;
            // Read the version first, so that a concurrent commit is visible in it or in the tree.
            let version = self.entries.get(category).version;
            if self
                .state
                .tree()
                .get_including_deleted(category)
                .is_some_and(|record| saved.is_current_for(record))
            {
                self.entries.store(
                    category,
                    CacheEntry { version, listings: Some(listings), has_stale_scores },
                );
            }
        }
        frames.finish()?;
        // A busy server starts with a burst of requests, for which the stale scores suffice.
        if has_old_model {
            self.entries.drain_scoring_budget();
        }
        Ok(Some(saved))
    }
}
