//! Applies the writes of other servers that share the store to this server's in-memory state.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use hamcod_core::{AuditAnswer, Category, CategoryId, FeedItem, Suggestion, Tree};

use crate::error::Result;
use crate::listing_cache::ListingCache;
use crate::model::DataScope;
use crate::state::{DirectoryState, PublishedState, ReplicationEvent, WriterState};

/// A server that has missed more events than this reloads its whole state.
pub(crate) const RETAINED_EVENT_COUNT: u64 = 1000;

/// Applies the writes of other servers to this process.
pub struct Replication {
    state: Arc<DirectoryState>,
    listing_cache: Arc<ListingCache>,
}

impl Replication {
    pub(crate) fn new(state: Arc<DirectoryState>, listing_cache: Arc<ListingCache>) -> Self {
        Self { state, listing_cache }
    }

    /// Applies the pending replication events, if there are any.
    pub async fn synchronize(&self) -> Result<()> {
        if self.state.is_behind().await? {
            self.apply_remote_writes(&mut *self.state.writer.lock().await).await?;
        }
        Ok(())
    }

    /// Cancellation-safe: there is no await point after the first change to memory.
    pub(crate) async fn apply_remote_writes(&self, writer: &mut WriterState) -> Result<()> {
        if !self.state.store.is_shared() {
            return Ok(());
        }
        let last_applied = self.state.last_replication_event();
        let events =
            self.state.store.get_after::<ReplicationEvent>(Some(&last_applied), usize::MAX).await?;
        match events.first() {
            None => return Ok(()),
            Some(first) if first.number == last_applied + 1 => {
                self.apply_events(writer, events).await?
            }
            Some(_) => {
                let reloaded = PublishedState::read(&self.state.store).await?;
                let feed_items = self.state.store.get_all::<FeedItem>().await?;
                writer.tree = (*reloaded.tree).clone();
                let mut published = self.state.published.write();
                self.listing_cache.evict_categories(reloaded.tree.ids());
                *published = reloaded;
                drop(published);
                self.state.changed_feed_items.lock().extend(feed_items.iter().map(|item| item.id));
                self.listing_cache.invalidate_all_scores(DataScope::Public);
            }
        }
        let signals = &self.state.signals;
        signals.notify_change_consumers();
        for signal in
            [&signals.reclassification, &signals.mail, &signals.feeds, &signals.replication]
        {
            signal.notify_one();
        }
        Ok(())
    }

    async fn apply_events(
        &self,
        writer: &mut WriterState,
        events: Vec<ReplicationEvent>,
    ) -> Result<()> {
        let ids: Vec<_> = events.iter().flat_map(|event| &event.suggestions).copied().collect();
        let suggestions = self.state.store.get_many::<Suggestion>(&ids).await?;
        let keys: Vec<_> = events.iter().flat_map(|event| &event.audit_answers).copied().collect();
        let answers = self.state.store.get_many::<AuditAnswer>(&keys).await?;
        let audit_answers =
            (!answers.is_empty()).then(|| self.state.get_audit_answers().with_answers(&answers));
        let categories = events.iter().flat_map(|event| &event.categories);
        let categories: BTreeMap<_, _> =
            categories.map(|category| (category.id, category)).collect();
        let has_same_position = |new: &&Category| {
            writer
                .tree
                .get_including_deleted(new.id)
                .is_some_and(|old| old.has_same_position_as(new))
        };
        let rebuilt_tree = if categories.values().all(has_same_position) {
            None
        } else {
            let old = writer
                .tree
                .categories_including_deleted()
                .chain(writer.tree.get_including_deleted(CategoryId::ROOT));
            let unchanged = old.filter(|old| !categories.contains_key(&old.id));
            let all = unchanged.chain(categories.values().copied()).cloned().collect();
            Some(
                Tree::from_categories(all)
                    .context("the replicated categories do not form a tree")?,
            )
        };

        // Evict under the lock, so that no reader sees the new event number with stale listings.
        let mut published = self.state.published.write();
        self.listing_cache.evict_categories(categories.keys().copied());
        if let Some(tree) = rebuilt_tree {
            published.tree = Arc::new(tree.clone());
            writer.tree = tree;
        } else {
            for &category in categories.values() {
                writer.tree.upsert_category(category.clone());
                Arc::make_mut(&mut published.tree).upsert_category(category.clone());
            }
        }
        if categories.values().any(|category| category.attribution.is_some()) {
            published.attributions = writer.tree.attributions();
        }
        ids.iter().for_each(|id| drop(published.open_suggestions.remove(id)));
        published.update_open_suggestions(suggestions);
        if let Some(audit_answers) = audit_answers {
            published.audit_answers = Arc::new(audit_answers);
        }
        for event in &events {
            published.last_replication_event = event.number;
            published.last_change = event.change.unwrap_or(published.last_change);
            if event.has_decisions {
                published.last_decision = published.last_change;
            }
            self.state.changed_feed_items.lock().extend(&event.feed_items);
        }
        Ok(())
    }
}
