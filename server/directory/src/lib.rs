//! The directory's data and rules, without HTTP or background work. Every change is a `Command`,
//! which [`Commands::execute`] runs; [`Queries`] reads for an audience.

mod audit;
mod auth;
mod change_log;
mod classifier;
mod commands;
mod data_directory;
mod error;
mod export;
#[cfg(test)]
#[path = "../../../tests/formats/golden.rs"]
mod golden;
mod history;
mod listing_cache;
mod load_monitor;
pub mod migration;
mod model;
mod page_aliases;
mod queries;
mod rate_limits;
mod replication;
pub mod settings;
mod state;
mod suggestions;
mod thread_pool;
mod writer;

use std::sync::Arc;

use hamcod_core::Tree;
use hamcod_store::Store;

pub use self::audit::{Audit, AuditDraw, AuditReport, SourceReport, VerdictCounts};
pub use self::auth::{Auth, RoleName};
pub use self::change_log::{ChangeCursor, ChangeLog};
pub use self::classifier::{Classification, Classifier, ClassifyParams, ScoredCategory};
pub use self::commands::{
    BatchKey, ChangeGroup, Commands, DryRun, MAX_LISTINGS_PER_EDIT, MAX_RENAMES, MAX_SPLIT_PARTS,
    Receipt, Rename, RenameIssue, RenamePreview, VisibilityPreview, VisibilityReport,
    classify_crawled_page, validate_name,
};
pub use self::data_directory::{
    DataDirectory, DirectoryLock, create_private_file, replace_private_file,
};
pub use self::error::{Error, Result};
pub use self::export::Export;
pub use self::history::{
    AnswerComparison, EntryDetails, History, ImportPlacements, LearningReport, PageDescription,
    PageMove,
};
pub use self::listing_cache::ListingCache;
pub use self::model::{DataScope, Generation, has_private_category, has_private_example};
pub use self::queries::{PageCursor, Queries, is_live};
use self::rate_limits::RateLimits;
pub use self::replication::Replication;
use self::settings::Settings;
pub use self::state::{DirectoryState, ImportGuard, SESSION_LIFETIME, VISITOR_LIFETIME};
pub use self::suggestions::{Submission, SuggestionService};
pub use self::thread_pool::{drop_in_background, spawn_low_priority};
pub use self::writer::StoreWriter;

/// The services of one open directory.
pub struct Directory {
    pub state: Arc<DirectoryState>,
    pub change_log: Arc<ChangeLog>,
    pub history: History,
    pub queries: Arc<Queries>,
    pub classifier: Arc<Classifier>,
    pub listing_cache: Arc<ListingCache>,
    pub replication: Arc<Replication>,
    pub writer: Arc<StoreWriter>,
    pub commands: Arc<Commands>,
    pub auth: Arc<Auth>,
    pub audit: Audit,
    pub suggestions: Arc<SuggestionService>,
}

impl Directory {
    /// `store` must have no pending [`migration`].
    pub async fn open(
        store: Arc<Store>,
        data_directory: &DataDirectory,
        settings: Settings,
    ) -> anyhow::Result<Arc<Self>> {
        let rate_limits = Arc::new(RateLimits::new(&settings));
        let state = Arc::new(DirectoryState::load(store, settings).await?);
        let change_log = Arc::new(ChangeLog::new(state.clone()));
        let queries = Arc::new(Queries::new(state.clone(), change_log.clone()));
        let classifier = Arc::new(Classifier::new(state.clone(), queries.clone()));
        let listing_cache =
            Arc::new(ListingCache::new(state.clone(), data_directory.listing_cache_path()));
        let replication = Arc::new(Replication::new(state.clone(), listing_cache.clone()));
        let writer = Arc::new(StoreWriter::new(state.clone(), replication.clone()));
        let commands = Arc::new(Commands::new(
            state.clone(),
            change_log.clone(),
            queries.clone(),
            listing_cache.clone(),
            writer.clone(),
        ));
        let auth = Arc::new(Auth::new(
            state.clone(),
            queries.clone(),
            writer.clone(),
            commands.clone(),
            rate_limits.clone(),
        ));
        let suggestions = Arc::new(SuggestionService::new(
            state.clone(),
            queries.clone(),
            writer.clone(),
            commands.clone(),
            rate_limits,
        ));
        Ok(Arc::new(Self {
            audit: Audit::new(state.clone(), change_log.clone()),
            history: History::new(state.clone(), change_log.clone()),
            state,
            change_log,
            queries,
            classifier,
            listing_cache,
            replication,
            writer,
            commands,
            auth,
            suggestions,
        }))
    }

    /// Waits for the running command, and rejects any further write.
    pub async fn close(&self) {
        self.state.writer.lock().await.failure = Some("the server is shutting down".into());
        self.state.store.close().await;
    }

    pub fn settings(&self) -> &Settings {
        &self.state.settings
    }

    /// See [`DirectoryState::store`].
    pub fn store(&self) -> &Arc<Store> {
        self.state.store()
    }

    /// See [`DirectoryState::tree`].
    pub fn tree(&self) -> Arc<Tree> {
        self.state.tree()
    }
}
