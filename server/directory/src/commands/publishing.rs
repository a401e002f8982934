//! Publishing and hiding a whole branch, and the preview of either.

use std::collections::BTreeSet;
use std::sync::Arc;

use hamcod_core::{
    Actor, Audience, CategoryEdit, CategoryId, CategoryPath, Command, ListingCounts,
    ListingSummary, Tree, VisibilityEdit,
};
use serde::{Deserialize, Serialize};

use super::Commands;
use super::draft::Draft;
use crate::error::{Error, Result};

/// A larger branch takes several changes, which bounds the size of a transaction.
const MAX_LISTINGS_PER_CHANGE: usize = 20_000;
/// A preview counts every listing, and holds at most this many.
const MAX_PREVIEWED_LISTINGS: usize = 20_000;

/// What a [`VisibilityEdit`] would change.
#[derive(Default, Serialize, Deserialize)]
pub struct VisibilityPreview {
    /// Listings and inbox pages.
    pub total: u64,
    /// How many of those no person has placed.
    pub unreviewed: u64,
    /// The categories that visitors would start or stop seeing.
    pub categories: Vec<CategoryPath>,
    /// Each with its category; those that no person has placed come first.
    pub listings: Vec<(CategoryPath, ListingSummary)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct VisibilityReport {
    pub listing_count: u64,
    /// Their numbers in the change log. Empty if there was nothing to change.
    pub changes: Vec<u64>,
}

impl Commands {
    pub async fn preview_visibility(
        &self,
        actor: &Actor,
        branch: CategoryId,
        edit: VisibilityEdit,
    ) -> Result<VisibilityPreview> {
        let before = self.state.tree();
        if !actor.moderates(&before, branch) {
            return Err(Error::outside_branch());
        }
        let mut preview = VisibilityPreview::default();
        let mut after = (*before).clone();
        let mut reviewed = Vec::new();
        for category in find_candidate_categories(&before, branch, edit) {
            let summaries = self.read_affected_listings(category, edit).await?;
            transfer_counts(&mut after, category, summaries.len(), edit);
            for summary in summaries {
                preview.total += 1;
                preview.unreviewed += u64::from(summary.proposal.is_some());
                let list =
                    if summary.proposal.is_some() { &mut preview.listings } else { &mut reviewed };
                if list.len() < MAX_PREVIEWED_LISTINGS {
                    list.push((before.path(category), summary));
                }
            }
        }
        preview.listings.append(&mut reviewed);
        preview.listings.truncate(MAX_PREVIEWED_LISTINGS);

        let mut ancestors: Vec<_> = before.ancestors(branch).collect();
        ancestors.pop();
        let flagged = find_flagged_categories(&before, branch, edit);
        for id in before.subtree(branch).chain(ancestors.iter().copied()) {
            if flagged.contains(&id) {
                set_private_flag(&mut after, id, edit.is_private());
            }
            let private = after.should_be_private(id);
            set_private_flag(&mut after, id, private);
        }
        let top = ancestors.last().copied().unwrap_or(branch);
        let is_visible = |tree: &Tree, id| tree.is_visible(id, Audience::Visitors);
        preview.categories = (before.subtree(top))
            .filter(|&id| is_visible(&before, id) != is_visible(&after, id))
            .filter(|&id| before.is_visible(id, actor.audience()))
            .map(|id| before.path(id))
            .collect();
        Ok(preview)
    }

    pub async fn set_visibility(
        self: &Arc<Self>,
        actor: &Actor,
        branch: CategoryId,
        edit: VisibilityEdit,
    ) -> Result<VisibilityReport> {
        let command = Command::EditCategory(branch, CategoryEdit::SetVisibility(edit));
        let mut report = VisibilityReport::default();
        loop {
            let receipt = match self.execute(actor, command.clone()).await {
                Err(Error::Unchanged) => return Ok(report),
                result => result?,
            };
            report.listing_count += receipt.affected_count as u64;
            report.changes.push(receipt.change);
            if receipt.affected_count < MAX_LISTINGS_PER_CHANGE {
                return Ok(report);
            }
        }
    }

    /// Returns the number of listings that it changed.
    pub(super) async fn apply_visibility(
        &self,
        draft: &mut Draft,
        branch: CategoryId,
        edit: VisibilityEdit,
    ) -> Result<usize> {
        draft.require_moderator(branch)?;
        let mut summaries = Vec::new();
        for category in find_candidate_categories(&draft.tree, branch, edit) {
            summaries.extend(self.read_affected_listings(category, edit).await?);
            if summaries.len() >= MAX_LISTINGS_PER_CHANGE {
                break;
            }
        }
        summaries.truncate(MAX_LISTINGS_PER_CHANGE);
        let pages: BTreeSet<_> = summaries.iter().map(|summary| summary.page).collect();
        draft.load_pages(&self.state.store, pages.into_iter().collect()).await?;
        for summary in &summaries {
            draft
                .require_page(summary.page)?
                .state
                .set_private(summary.category, edit.is_private());
            draft.add_listing_subject(summary.listing_key());
        }
        for id in find_flagged_categories(&draft.tree, branch, edit) {
            draft.set_category_private(id, edit.is_private());
        }
        Ok(summaries.len())
    }

    async fn read_affected_listings(
        &self,
        category: CategoryId,
        edit: VisibilityEdit,
    ) -> Result<Vec<ListingSummary>> {
        let mut summaries = self.state.store.get_listing_summaries(category, usize::MAX).await?;
        summaries.retain(|summary| edit.applies_to(summary));
        summaries.sort_by_cached_key(|summary| summary.title.to_lowercase());
        Ok(summaries)
    }
}

/// The categories of the branch that hold listings of the opposite visibility.
fn find_candidate_categories(
    tree: &Tree,
    branch: CategoryId,
    edit: VisibilityEdit,
) -> Vec<CategoryId> {
    let has_candidates =
        |counts: ListingCounts| if edit.is_private() { counts.public } else { counts.private } > 0;
    tree.subtree(branch)
        .filter(|&id| tree.get(id).is_some_and(|category| has_candidates(category.direct_counts)))
        .collect()
}

/// The categories whose `private` flag is set directly. A category with listings derives its flag
/// from them, so this matters for an empty branch.
fn find_flagged_categories(
    tree: &Tree,
    branch: CategoryId,
    edit: VisibilityEdit,
) -> Vec<CategoryId> {
    let holds_private_listings =
        |id| tree.subtree_counts(id).public == 0 && tree.subtree_counts(id).private > 0;
    match edit {
        VisibilityEdit::Hide if branch.is_root() => tree.children(branch).to_vec(),
        VisibilityEdit::Hide => vec![branch],
        _ if tree.ancestors(branch).any(|id| !id.is_root() && holds_private_listings(id)) => {
            Vec::new()
        }
        _ => tree.ancestors(branch).collect(),
    }
}

fn transfer_counts(tree: &mut Tree, id: CategoryId, listing_count: usize, edit: VisibilityEdit) {
    if let Some(mut category) = tree.get(id).cloned() {
        let hidden_count = listing_count as i64 * if edit.is_private() { 1 } else { -1 };
        category.direct_counts += ListingCounts { public: -hidden_count, private: hidden_count };
        tree.upsert_category(category);
    }
}

fn set_private_flag(tree: &mut Tree, id: CategoryId, private: bool) {
    if let Some(category) = tree.get(id).filter(|category| category.private != private) {
        tree.upsert_category(hamcod_core::Category { private, ..category.clone() });
    }
}
