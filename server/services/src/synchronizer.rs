//! Waits until all consumers of the change log are up to date.

use std::sync::Arc;

use anyhow::Result;
use hamcod_directory::Directory;
use hamcod_search::Search;

use crate::embeddings::{Embeddings, ModelChoice};
use crate::training::Training;

pub struct Synchronizer {
    directory: Arc<Directory>,
    search: Arc<Search>,
    embeddings: Arc<Embeddings>,
    training: Arc<Training>,
}

impl Synchronizer {
    pub fn new(
        directory: Arc<Directory>,
        search: Arc<Search>,
        embeddings: Arc<Embeddings>,
        training: Arc<Training>,
    ) -> Self {
        Self { directory, search, embeddings, training }
    }

    /// Returns when the model, the automatic placements and the search index reflect all committed
    /// changes.
    pub async fn wait_until_synchronized(&self) -> Result<()> {
        self.wait_for_embeddings().await?;
        self.train_and_index().await
    }

    /// Returns when all pages are embedded, or embeddings are off or unavailable.
    pub async fn wait_for_embeddings(&self) -> Result<()> {
        self.directory.replication.synchronize().await?;
        self.training.load().await?;
        if self.embeddings.choice() == ModelChoice::Off {
            return Ok(());
        }
        // Indexing is much faster than embedding, and must not compete with it.
        self.search.catch_up().await?;
        self.embeddings.wait_until_ready().await
    }

    /// Like [`Self::wait_until_synchronized`], but by words if no embedding model is active yet.
    pub async fn train_and_index(&self) -> Result<()> {
        self.directory.replication.synchronize().await?;
        self.directory.state.signals.search.notify_one();
        self.training.catch_up().await?;
        self.training.reclassify_pages().await?;
        // Reclassification changes no labels. Advancing past its changes saves the next startup
        // from reading them.
        self.training.catch_up().await?;
        self.search.catch_up().await
    }
}
