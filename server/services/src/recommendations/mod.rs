//! The model's recommendations for moderators, computed on demand in the background.

mod background_cache;
mod duplicates;
mod health_stats;
mod link_issues;
mod spam_filter;
mod split_analysis;
mod topic_sample;
mod tree_proposal;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hamcod_core::{
    Actor, Audience, CategoryId, Page, PageId, Suggestion, SuggestionId, SuggestionState,
};
use hamcod_directory::{DataScope, Directory, Result, Submission, spawn_low_priority};
use hamcod_learn::{LabelAudit, UncertaintyKind};
use hamcod_store::AutoClassifiedPage;
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use self::background_cache::{BackgroundCache, Timeouts};
pub use self::duplicates::DuplicateIndex;
pub use self::health_stats::HealthStats;
pub use self::link_issues::ListingLinkIssue;
pub use self::spam_filter::{SpamFilter, SpamFilterStats};
pub use self::split_analysis::SplitAnalysis;
use self::tree_proposal::ProposalInputs;
pub use self::tree_proposal::TreeProposal;
use crate::embeddings::Embeddings;
use crate::link_check::LinkCheckService;
use crate::training::Training;

/// How long a page waits for a fresh result before it shows a stale one or a placeholder.
const PAGE_TIMEOUTS: Timeouts =
    Timeouts { when_empty: Duration::from_millis(30), when_stale: Duration::from_millis(10) };
/// A submission can wait longer, so that the spam filter is trained on the latest decisions.
const SPAM_FILTER_TIMEOUTS: Timeouts =
    Timeouts { when_empty: Duration::from_secs(1), when_stale: Duration::from_secs(1) };
/// Shorter than the timeout of a request.
const DOWNLOAD_TIMEOUTS: Timeouts =
    Timeouts { when_empty: Duration::from_secs(25), when_stale: Duration::from_secs(10) };
/// Long enough that a directory of ordinary size shows the effect of a merge or an undo at once.
const DUPLICATE_TIMEOUTS: Timeouts =
    Timeouts { when_empty: Duration::from_secs(1), when_stale: Duration::from_secs(1) };
/// The maximum number of pages considered for label queries or for a split proposal.
const MAX_PAGES: usize = 20_000;
const MAX_LABEL_QUERIES: usize = 60;
const MAX_CACHED_CATEGORIES: usize = 64;

type LabelQueries = Vec<(PageId, UncertaintyKind)>;

pub struct Recommendations {
    directory: Arc<Directory>,
    training: Arc<Training>,
    embeddings: Arc<Embeddings>,
    link_checks: Arc<LinkCheckService>,
    spam_filter: BackgroundCache<SpamFilter>,
    tree_proposal: Mutex<(ProposalInputs, BackgroundCache<TreeProposal>)>,
    public_label_audit: BackgroundCache<LabelAudit>,
    label_audit: BackgroundCache<LabelAudit>,
    health_stats: BackgroundCache<HealthStats>,
    link_issues: BackgroundCache<Vec<ListingLinkIssue>>,
    duplicates: BackgroundCache<DuplicateIndex>,
    label_queries: CategoryCaches<LabelQueries>,
    split_analyses: CategoryCaches<SplitAnalysis>,
}

struct CategoryCaches<T>(Cache<(CategoryId, DataScope), BackgroundCache<T>>);

impl<T> Default for CategoryCaches<T> {
    fn default() -> Self {
        Self(Cache::new(MAX_CACHED_CATEGORIES))
    }
}

impl<T> CategoryCaches<T> {
    fn get_or_create(&self, category: CategoryId, scope: DataScope) -> BackgroundCache<T> {
        let create = || Ok::<_, Infallible>(BackgroundCache::default());
        let Ok(cache) = self.0.get_or_insert_with(&(category, scope), create);
        cache
    }
}

impl Recommendations {
    pub fn new(
        directory: Arc<Directory>,
        training: Arc<Training>,
        embeddings: Arc<Embeddings>,
        link_checks: Arc<LinkCheckService>,
    ) -> Self {
        Self {
            directory,
            training,
            embeddings,
            link_checks,
            spam_filter: Default::default(),
            tree_proposal: Default::default(),
            public_label_audit: Default::default(),
            label_audit: Default::default(),
            health_stats: Default::default(),
            link_issues: Default::default(),
            duplicates: Default::default(),
            label_queries: Default::default(),
            split_analyses: Default::default(),
        }
    }

    /// Submits a suggestion through the spam filter. Returns its id, and whether it awaits email
    /// confirmation.
    pub async fn submit_suggestion(
        self: &Arc<Self>,
        actor: &Actor,
        submission: Submission<'_>,
    ) -> Result<(SuggestionId, bool)> {
        let needs_spam_check = actor.role().is_none()
            && Suggestion::extract_submitted_text(&submission.change, submission.note).is_some();
        let spam_filter = if needs_spam_check {
            self.get_spam_filter(SPAM_FILTER_TIMEOUTS).await
        } else {
            Arc::default()
        };
        self.directory
            .suggestions
            .submit_suggestion(actor, submission, |text| spam_filter.classifier.is_spam(text))
            .await
    }

    pub async fn get_spam_filter_stats(self: &Arc<Self>) -> SpamFilterStats {
        let spam_filter = self.get_spam_filter(SPAM_FILTER_TIMEOUTS).await;
        let held_count =
            self.directory.queries.count_open_suggestions(&Actor::Owner, SuggestionState::Held);
        SpamFilterStats {
            caught: spam_filter.true_positives + held_count,
            false_positives: spam_filter.false_positives,
            false_negatives: spam_filter.false_negatives,
        }
    }

    async fn get_spam_filter(self: &Arc<Self>, timeouts: Timeouts) -> Arc<SpamFilter> {
        let directory = self.directory.clone();
        let train = async move { SpamFilter::train(&directory).await };
        self.spam_filter
            .get(self.directory.state.last_decision(), timeouts, train)
            .await
            .unwrap_or_default()
    }

    /// Compares manual placements with the model's held-out predictions.
    pub async fn get_label_audit(self: &Arc<Self>, audience: Audience) -> Option<Arc<LabelAudit>> {
        let scope = self.resolve_scope(audience);
        let service = self.clone();
        let compute = async move {
            let snapshot = service.training.take_snapshot(scope).await?;
            let tree = service.directory.tree();
            spawn_low_priority(move || {
                anyhow::Ok(snapshot.audit_labels(&*scope.filter_tree(tree)?))
            })
            .await?
        };
        let cache = match scope {
            DataScope::Public => &self.public_label_audit,
            DataScope::Complete => &self.label_audit,
        };
        cache.get(self.directory.state.last_change(), PAGE_TIMEOUTS, compute).await
    }

    /// The pages in `branch` whose labels would be most informative, best first.
    pub async fn get_label_queries(
        self: &Arc<Self>,
        branch: CategoryId,
        audience: Audience,
    ) -> Option<Arc<LabelQueries>> {
        let scope = self.resolve_scope(audience);
        self.label_queries
            .get_or_create(branch, scope)
            .get(
                self.directory.state.last_change(),
                PAGE_TIMEOUTS,
                self.clone().select_label_queries(branch, scope),
            )
            .await
    }

    pub async fn get_split_analysis(
        self: &Arc<Self>,
        category: CategoryId,
        audience: Audience,
    ) -> Option<Arc<SplitAnalysis>> {
        let scope = self.resolve_scope(audience);
        let service = self.clone();
        let compute = async move { SplitAnalysis::compute(&service, category, scope).await };
        self.split_analyses
            .get_or_create(category, scope)
            .get(self.directory.state.last_change(), PAGE_TIMEOUTS, compute)
            .await
    }

    /// Proposed extensions of the tree. `None` while they or the embeddings are being computed.
    pub async fn get_tree_proposal(self: &Arc<Self>) -> Option<Arc<TreeProposal>> {
        self.get_or_compute_tree_proposal(ProposalInputs::eq).await
    }

    /// Like [`Self::get_tree_proposal`], but a few decisions in the inbox do not recompute it.
    pub async fn get_recent_tree_proposal(self: &Arc<Self>) -> Option<Arc<TreeProposal>> {
        self.get_or_compute_tree_proposal(ProposalInputs::is_close_to).await
    }

    async fn get_or_compute_tree_proposal(
        self: &Arc<Self>,
        is_reusable: fn(&ProposalInputs, &ProposalInputs) -> bool,
    ) -> Option<Arc<TreeProposal>> {
        if self.embeddings.status().is_busy() {
            return None;
        }
        let embedder = self.embeddings.get_embedder();
        let inputs = ProposalInputs::new(&self.directory.tree(), embedder.as_deref());
        let cache = {
            let mut last = self.tree_proposal.lock();
            if !is_reusable(&last.0, &inputs) {
                *last = (inputs, BackgroundCache::default());
            }
            last.1.clone()
        };
        let directory = self.directory.clone();
        cache
            .get(0, PAGE_TIMEOUTS, async move { TreeProposal::compute(&directory, embedder).await })
            .await
    }

    pub async fn get_health_stats(self: &Arc<Self>) -> Option<Arc<HealthStats>> {
        self.get_health_stats_within(PAGE_TIMEOUTS).await
    }

    /// Like [`Self::get_health_stats`], for a download, which cannot show a placeholder.
    pub async fn wait_for_health_stats(self: &Arc<Self>) -> Option<Arc<HealthStats>> {
        self.get_health_stats_within(DOWNLOAD_TIMEOUTS).await
    }

    async fn get_health_stats_within(&self, timeouts: Timeouts) -> Option<Arc<HealthStats>> {
        let directory = self.directory.clone();
        self.health_stats
            .get(self.directory.state.last_change(), timeouts, async move {
                HealthStats::load(&directory).await
            })
            .await
    }

    pub async fn list_link_issues(self: &Arc<Self>) -> Option<Arc<Vec<ListingLinkIssue>>> {
        let directory = self.directory.clone();
        let version = self.link_checks.get_version();
        let cache = &self.link_issues;
        let list = cache
            .get(
                version,
                PAGE_TIMEOUTS,
                async move { ListingLinkIssue::load_all(&directory).await },
            )
            .await;
        // A stale empty list would claim that no link has a problem.
        list.filter(|list| !list.is_empty()).or_else(|| cache.get_if_fresh(version))
    }

    /// `None` while the first result is being computed. It may lack the latest changes.
    pub async fn get_duplicates(&self) -> Option<Arc<DuplicateIndex>> {
        let directory = self.directory.clone();
        let compute = async move { DuplicateIndex::load(&directory).await };
        self.duplicates.get(self.directory.state.last_change(), DUPLICATE_TIMEOUTS, compute).await
    }

    /// All audiences share the cached results while they share one model.
    fn resolve_scope(&self, audience: Audience) -> DataScope {
        self.directory
            .state
            .model
            .load()
            .resolve_scope(self.directory.state.get_data_scope(audience))
    }

    async fn select_label_queries(
        self: Arc<Self>,
        branch: CategoryId,
        scope: DataScope,
    ) -> anyhow::Result<LabelQueries> {
        let (store, tree, mut ids) = (self.directory.store(), self.directory.tree(), Vec::new());
        // Ids are hashes, so the first are a random sample.
        let is_in_branch = |record: &AutoClassifiedPage| {
            tree.is_within(tree.find_live_category(record.category), branch)
        };
        store
            .scan(|record: AutoClassifiedPage| {
                ids.extend(is_in_branch(&record).then_some(record.page))
            })
            .await?;
        ids.truncate(MAX_PAGES);
        let pages = store.get_many::<Page>(&ids).await?;
        let (ids, pool): (Vec<_>, Vec<_>) =
            pages.into_iter().map(|page| (page.id, page.document)).unzip();
        let snapshot = self.training.take_snapshot(scope).await?;
        let queries =
            spawn_low_priority(move || snapshot.select_queries(&pool, MAX_LABEL_QUERIES)).await?;
        Ok(queries.into_iter().map(|query| (ids[query.index], query.uncertainty)).collect())
    }
}
