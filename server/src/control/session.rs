//! The server's state for one connected command.

use std::sync::Arc;

use anyhow::Result;
use hamcod_core::{Actor, Audience, CategoryId, CategoryPath, Command};
use hamcod_directory::{Directory, Error, Export, Receipt};
use hamcod_services::Services;
use hamcod_services::import::{DirectoryTotals, Ingester};
use hamcod_store::Dump;
use tokio_util::task::AbortOnDropHandle;

/// A command acts as [`Actor::Owner`], since it can read the data directory anyway.
pub struct ControlSession {
    pub services: Arc<Services>,
    /// The site's URL, if the process is `hamcod serve`.
    pub served_url: Option<String>,
    /// The import, export or backup that spans several requests of this connection.
    pub ingester: Option<Ingester>,
    pub export: Option<Export>,
    pub dump: Option<Dump>,
    /// The wait for embeddings that spans several requests.
    pub embedding_task: Option<AbortOnDropHandle<Result<()>>>,
}

impl ControlSession {
    pub fn new(services: Arc<Services>, served_url: Option<String>) -> Self {
        Self {
            services,
            served_url,
            ingester: None,
            export: None,
            dump: None,
            embedding_task: None,
        }
    }

    pub fn directory(&self) -> &Arc<Directory> {
        &self.services.directory
    }

    pub fn find_category(&self, path: &CategoryPath) -> Result<CategoryId, Error> {
        self.directory().queries.find_category(path, Audience::ADMINS)
    }

    pub async fn execute_command(&self, command: Command) -> Result<Receipt, Error> {
        self.directory().commands.execute(&Actor::Owner, command).await
    }

    /// Waits for training, filing and search. Without a server, it also saves the listing cache for
    /// the next one.
    pub async fn wait_until_synchronized(&self) -> Result<DirectoryTotals> {
        self.services.synchronizer.wait_until_synchronized().await?;
        if self.served_url.is_none() {
            self.directory().listing_cache.save_file_if_stale().await?;
        }
        Ok(DirectoryTotals::from_tree(&self.directory().tree()))
    }
}
