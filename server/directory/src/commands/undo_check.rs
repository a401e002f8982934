//! Finds an undo's conflicts before its first commit, so that an entry of several parts is not left
//! half undone. It reads one part at a time, without the write lock; each commit checks again.

use std::collections::{BTreeSet, HashMap, HashSet};

use hamcod_core::{Action, Actor, CategoryId, Change, ChangePart, Page, PageId, TreeEditError};

use super::Commands;
use super::draft::Draft;
use super::undo::{
    create_page_changed_error, create_page_deleted_error, delete_created_categories,
    require_undoable, restore_categories,
};
use super::undo_placements::is_revertible;
use crate::error::{Error, Result};

impl Commands {
    pub(super) async fn check_undo(&self, actor: &Actor, number: u64) -> Result<()> {
        // Taking the lock applies other servers' writes.
        drop(self.writer.lock().await?);
        let summary = self.change_log.find_summary(number).await?;
        require_undoable(&summary, actor, &self.state.tree())?;
        let all_parts = self.change_log.list_parts(&summary).await?;
        let parts = &all_parts[..all_parts.len().saturating_sub(summary.undone_part_count)];
        match self.change_log.find_change(number).await?.action {
            Action::Reclassify if summary.undone_part_count > 0 => Ok(()),
            Action::Reclassify => self.require_revertible_placement(parts).await,
            _ if parts.len() < 2 => Ok(()),
            Action::Undo(original) => {
                let original = self.change_log.find_summary(original).await?;
                self.check_parts(actor, parts, &original.parts).await
            }
            _ => self.check_parts(actor, parts, parts).await,
        }
    }

    async fn load_affected_pages(&self, change: &Change) -> Result<HashMap<PageId, Page>> {
        let ids: Vec<_> = change.affected_pages().collect();
        let pages = self.state.store.get_many::<Page>(&ids).await?;
        Ok(pages.into_iter().map(|page| (page.id, page)).collect())
    }

    async fn require_revertible_placement(&self, parts: &[ChangePart]) -> Result<()> {
        for part in parts {
            let change = self.change_log.find_change(part.change).await?;
            let pages = self.load_affected_pages(&change).await?;
            if change.iter_reported_revisions().any(|revision| {
                pages.get(&revision.page).is_some_and(|page| is_revertible(&page.state, revision))
            }) {
                return Ok(());
            }
        }
        Err(Error::Conflict("all of its pages have changed since, so nothing was undone".into()))
    }

    /// `original_parts` are those of the entry that `parts` undid, or else `parts` themselves.
    async fn check_parts(
        &self,
        actor: &Actor,
        parts: &[ChangePart],
        original_parts: &[ChangePart],
    ) -> Result<()> {
        let own_changes: HashSet<_> = original_parts.iter().map(|part| part.change).collect();
        let mut draft = Draft::new(
            (*self.state.tree()).clone(),
            self.state.page_aliases.clone(),
            actor.clone(),
            0,
        );
        let mut categories = BTreeSet::new();
        let mut own_listing_counts = HashMap::<CategoryId, u64>::new();
        for part in parts.iter().rev() {
            let change = self.change_log.find_change(part.change).await?;
            let pages = self.load_affected_pages(&change).await?;
            check_pages(&change, &pages, &own_changes)?;
            restore_categories(&mut draft, &change)?;
            delete_created_categories(&mut draft, &change)?;
            categories.extend(change.affected_categories());
            // A page of several parts is counted in the last of them.
            let own_pages =
                pages.values().filter(|page| page.state.last_manual_change == part.change);
            let listings = own_pages.flat_map(|page| page.state.listings());
            for listing in listings.filter(|listing| !listing.placement.is_machine()) {
                *own_listing_counts.entry(listing.category).or_default() += 1;
            }
        }
        for id in categories.into_iter().filter(|&id| draft.tree.get(id).is_none()) {
            let own_count = own_listing_counts.get(&id).copied().unwrap_or(0);
            let is_kept = |&child: &CategoryId| draft.tree.parent(child) == Some(id);
            let has_kept_child = self.state.tree().children(id).iter().any(is_kept);
            if has_kept_child || self.has_more_manual_listings(id, own_count).await? {
                return Err(TreeEditError::NotEmpty(draft.tree.path(id)).into());
            }
        }
        Ok(())
    }

    /// Whether people have placed more than `count` listings directly in `category`.
    async fn has_more_manual_listings(&self, category: CategoryId, count: u64) -> Result<bool> {
        let counts = self.state.tree().get(category).map(|category| category.direct_counts);
        if counts.unwrap_or_default().sum(true) <= count {
            return Ok(false);
        }
        let listings = self.state.store.get_listing_summaries(category, usize::MAX).await?;
        Ok(listings.iter().filter(|listing| listing.proposal.is_none()).count() as u64 > count)
    }
}

/// A page's state from one of `own_changes` is no conflict, since another part restores it first.
fn check_pages(
    change: &Change,
    pages: &HashMap<PageId, Page>,
    own_changes: &HashSet<u64>,
) -> Result<()> {
    let is_redo = matches!(change.action, Action::Undo(_));
    for revision in &change.updated_pages {
        let expected = revision.after.last_manual_change;
        if is_redo && own_changes.contains(&expected) {
            continue;
        }
        let page = pages.get(&revision.page).ok_or_else(create_page_deleted_error)?;
        let actual = page.state.last_manual_change;
        if actual != expected && !own_changes.contains(&actual) {
            return Err(create_page_changed_error(page, &page.state));
        }
    }
    let created = change.created_pages.iter().filter_map(|id| pages.get(id));
    let mut changed = created.filter(|page| {
        let actual = page.state.last_manual_change;
        actual > change.number && !own_changes.contains(&actual)
    });
    let recreated = || change.deleted_pages.iter().find_map(|page| pages.get(&page.id));
    let conflict = changed.next().or_else(recreated);
    conflict.map_or(Ok(()), |page| Err(create_page_changed_error(page, &page.state)))
}
