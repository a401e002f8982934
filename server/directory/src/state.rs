//! The in-memory state that this crate's services share, and the record that replicates it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Context;
use arc_swap::ArcSwap;
use chrono::TimeDelta;
use hamcod_core::{
    Attribution, Audience, Category, Change, Links, PageId, PageSource, Suggestion, SuggestionId,
    SuggestionState, Tree,
};
use hamcod_learn::Model;
use hamcod_store::{Store, TokenPurpose, records};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, Notify};

use crate::audit::AuditAnswers;
use crate::error::Result;
use crate::load_monitor::LoadMonitor;
use crate::model::{DataScope, Generation};
use crate::page_aliases::PageAliases;
use crate::settings::Settings;

pub const SESSION_LIFETIME: TimeDelta = TimeDelta::days(30);

const API_TOKEN_LIFETIME: TimeDelta = TimeDelta::days(365);

/// The lifetime of a verified visitor's cookie, and of the record of an idle one with no votes.
pub const VISITOR_LIFETIME: TimeDelta = TimeDelta::days(365);

pub struct DirectoryState {
    pub settings: Settings,
    pub signals: Signals,
    pub load_monitor: LoadMonitor,
    /// Training replaces it atomically. A request keeps the generation that it loaded.
    pub model: ArcSwap<Generation>,
    pub page_aliases: PageAliases,
    pub(crate) store: Arc<Store>,
    pub(crate) published: RwLock<PublishedState>,
    pub(crate) writer: Arc<Mutex<WriterState>>,
    /// The feed items written since the last call of `take_changed_feed_items`.
    pub(crate) changed_feed_items: parking_lot::Mutex<BTreeSet<PageId>>,
    /// Each `ImportGuard` holds a clone.
    import_token: Arc<()>,
}

/// Held from an import's first batch to its last.
pub struct ImportGuard {
    _token: Arc<()>,
}

/// The state that queries read. It changes only after a commit.
pub(crate) struct PublishedState {
    pub tree: Arc<Tree>,
    pub last_change: u64,
    pub last_decision: u64,
    /// The number of the last replication event that has been applied.
    pub last_replication_event: u64,
    /// The distinct attributions of all categories.
    pub attributions: Vec<Attribution>,
    /// The pending and held suggestions, cached because every moderation page counts them.
    pub open_suggestions: BTreeMap<SuggestionId, Suggestion>,
    pub audit_answers: Arc<AuditAnswers>,
}

/// Wake-up notifications for the workers. They only reduce latency: the pending work is in the
/// store.
#[derive(Default)]
pub struct Signals {
    pub search: Notify,
    pub embedding: Notify,
    pub training: Notify,
    pub reclassification: Notify,
    pub listing_cache: Notify,
    pub mail: Notify,
    pub feeds: Notify,
    /// Notified after another server's write has been applied.
    pub replication: Notify,
}

impl PublishedState {
    pub async fn read(store: &Store) -> anyhow::Result<Self> {
        let snapshot = if store.is_shared() { Some(store.snapshot().await?) } else { None };
        let store = snapshot.as_ref().unwrap_or(store);
        let tree = Tree::from_categories(store.get_all().await?)
            .context("the store is damaged: its categories do not form a tree")?;
        let mut open_suggestions = BTreeMap::new();
        for state in [SuggestionState::Pending, SuggestionState::Held] {
            open_suggestions.extend(
                store
                    .find_suggestions(state)
                    .await?
                    .into_iter()
                    .map(|suggestion| (suggestion.id, suggestion)),
            );
        }
        let last_change = store.get_last::<Change>().await?.map_or(0, |change| change.number);
        Ok(Self {
            attributions: tree.attributions(),
            tree: Arc::new(tree),
            last_change,
            last_decision: last_change,
            last_replication_event: store
                .get_last::<ReplicationEvent>()
                .await?
                .map_or(0, |last| last.number),
            open_suggestions,
            audit_answers: Arc::new(AuditAnswers::default().with_answers(&store.get_all().await?)),
        })
    }

    /// Applies `suggestions`, which have just been committed.
    pub fn update_open_suggestions(&mut self, suggestions: Vec<Suggestion>) {
        for suggestion in suggestions {
            if suggestion.state.is_open() {
                self.open_suggestions.insert(suggestion.id, suggestion);
            } else {
                self.open_suggestions.remove(&suggestion.id);
            }
        }
    }
}

impl Signals {
    /// Wakes the workers that consume the change log.
    pub fn notify_change_consumers(&self) {
        self.search.notify_one();
        self.embedding.notify_one();
        self.training.notify_one();
    }
}

impl DirectoryState {
    pub(crate) async fn load(store: Arc<Store>, settings: Settings) -> anyhow::Result<Self> {
        let page_aliases = PageAliases::load(&store).await?;
        let published = PublishedState::read(&store).await?;
        let writer = WriterState { tree: (*published.tree).clone(), failure: None };
        Ok(Self {
            settings,
            signals: Signals::default(),
            load_monitor: LoadMonitor::default(),
            model: ArcSwap::default(),
            store,
            published: RwLock::new(published),
            writer: Arc::new(Mutex::new(writer)),
            changed_feed_items: Default::default(),
            page_aliases,
            import_token: Arc::default(),
        })
    }

    /// For reads, and for the records that the change log does not cover: tokens and jobs.
    pub fn store(&self) -> &Arc<Store> {
        &self.store
    }

    /// A snapshot. A commit clones the tree while one is held, so drop it promptly.
    pub fn tree(&self) -> Arc<Tree> {
        self.published.read().tree.clone()
    }

    /// The tree, and the number of the last change that it reflects.
    pub fn get_versioned_tree(&self) -> (Arc<Tree>, u64) {
        let published = self.published.read();
        (published.tree.clone(), published.last_change)
    }

    pub fn attributions(&self) -> Vec<Attribution> {
        self.published.read().attributions.clone()
    }

    pub fn last_change(&self) -> u64 {
        self.published.read().last_change
    }

    /// The number of the last change that decided a suggestion.
    pub fn last_decision(&self) -> u64 {
        self.published.read().last_decision
    }

    /// Builds absolute URLs, for mail and the command line.
    pub fn get_public_links(&self) -> Links {
        Links::new(&self.settings.site_url())
    }

    pub fn get_token_lifetime(&self, purpose: TokenPurpose) -> TimeDelta {
        match purpose {
            TokenPurpose::Confirm(_) => {
                TimeDelta::seconds(self.settings.confirm_link_seconds.get().into())
            }
            TokenPurpose::SignIn(_) | TokenPurpose::FirstRun => {
                TimeDelta::seconds(self.settings.sign_in_link_seconds.get().into())
            }
            TokenPurpose::Session(_) => SESSION_LIFETIME,
            TokenPurpose::Api(_) => API_TOKEN_LIFETIME,
            TokenPurpose::Visitor(_) => VISITOR_LIFETIME,
        }
    }

    pub fn get_data_scope(&self, audience: Audience) -> DataScope {
        DataScope::from_audience(audience, &self.tree())
    }

    pub fn get_model(&self, scope: DataScope) -> Arc<Model> {
        self.model.load().get_model(scope).clone()
    }

    pub(crate) fn get_audit_answers(&self) -> Arc<AuditAnswers> {
        self.published.read().audit_answers.clone()
    }

    /// The audit's correction of the model's confidence, for placing a page from `source`.
    pub fn get_logit_offset(&self, source: PageSource, private: bool) -> f32 {
        self.published
            .read()
            .audit_answers
            .get_logit_offset(source, DataScope::from_privacy(private))
    }

    /// Increases with every write to a shared store.
    pub fn last_replication_event(&self) -> u64 {
        self.published.read().last_replication_event
    }

    /// Whether another server has committed a write that has not been applied here.
    pub(crate) async fn is_behind(&self) -> Result<bool> {
        Ok(self.store.is_shared()
            && !self
                .store
                .get_after::<ReplicationEvent>(Some(&self.last_replication_event()), 1)
                .await?
                .is_empty())
    }

    pub fn begin_import(&self) -> ImportGuard {
        ImportGuard { _token: self.import_token.clone() }
    }

    /// Whether an import in this process has further batches to commit.
    pub fn is_importing(&self) -> bool {
        Arc::strong_count(&self.import_token) > 1
    }

    /// Whether a storage error has disabled writes.
    pub fn is_read_only(&self) -> bool {
        self.writer.try_lock().is_ok_and(|writer| writer.failure.is_some())
    }

    /// The feed items written since the previous call. The only consumer is the feed item cache.
    pub fn take_changed_feed_items(&self) -> BTreeSet<PageId> {
        std::mem::take(&mut self.changed_feed_items.lock())
    }
}

/// Committed with each write to a shared store. It tells the other servers how to update their
/// in-memory state.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReplicationEvent {
    /// A sequence number from 1, without gaps.
    pub number: u64,
    /// The write's number in the change log, if it has one.
    pub change: Option<u64>,
    #[serde(rename = "decides")]
    pub has_decisions: bool,
    /// The new records. A category is written whenever one of its listing summaries is.
    pub categories: Vec<Category>,
    /// Ids only, because a suggestion can contain an email address.
    pub suggestions: Vec<SuggestionId>,
    #[serde(rename = "stories")]
    pub feed_items: Vec<PageId>,
    /// The keys of the audit answers that it wrote.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub audit_answers: Vec<u64>,
}

records! {
    ReplicationEvent: "bulletin" by u64 = |record| record.number;
}

/// Commands edit their own copy of the tree, so queries never see a partial change.
pub(crate) struct WriterState {
    pub tree: Tree,
    /// Disables writes. After a storage error the store and memory may differ until a restart.
    pub failure: Option<String>,
}
