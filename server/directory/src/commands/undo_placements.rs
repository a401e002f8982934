//! Reverting the model's placements. A page that a person has placed since is left as it is.

use hamcod_core::{
    Change, ChangePart, PageRevision, PageState, PageStatus, Proposal, Tree, format_count,
};

use super::Commands;
use super::draft::Draft;
use crate::error::Result;

impl Commands {
    /// `change` is one of `parts`, which make up the model's history entry.
    pub(super) async fn revert_placements(
        &self,
        draft: &mut Draft,
        change: &Change,
        parts: &[ChangePart],
    ) -> Result<()> {
        let pages = change.iter_reported_revisions().map(|revision| revision.page).collect();
        draft.load_pages(&self.state.store, pages).await?;
        let mut reverted_count = 0;
        for revision in change.iter_reported_revisions() {
            let current = draft.get_page_mut(revision.page).map(|page| page.state.clone());
            if let Some(state) = current.filter(|state| is_revertible(state, revision)) {
                draft.require_page(revision.page)?.state =
                    revert_placement(state, revision, &draft.tree);
                reverted_count += 1;
            }
        }
        if draft.group.has_more_parts {
            return Ok(());
        }
        if let Some(entry) = draft.group.entry {
            reverted_count += count_pages(&self.change_log.find_summary(entry).await?.parts);
        }
        let kept_count = count_pages(parts).saturating_sub(reverted_count) as u64;
        if kept_count > 0 {
            let pages = format_count(kept_count, "page", "pages");
            draft.summary_clauses.push(format!("left {pages} that had changed since"));
        }
        Ok(())
    }
}

fn count_pages(parts: &[ChangePart]) -> usize {
    parts.iter().map(|part| part.page_count).sum()
}

/// Whether the page is still listed by the model, and no person has made it move since `revision`.
pub(super) fn is_revertible(current: &PageState, revision: &PageRevision) -> bool {
    let [listing] = current.listings() else { return false };
    listing.placement.is_machine()
        && (current.last_manual_change == revision.after.last_manual_change
            || revision.after.listing(listing.category).is_some())
}

/// A page that returns to the inbox is held, or the model would file it in the category's parent.
fn revert_placement(mut state: PageState, revision: &PageRevision, tree: &Tree) -> PageState {
    let rejected = [state.model_proposal(), revision.after.model_proposal()];
    let previous = revision.before.model_proposal().unwrap_or(Proposal::NONE);
    let category = tree.find_live_category(previous.category);
    if !revision.before.listings().is_empty() && state.may_be_placed_in(tree, category) {
        state.set_machine_listing(Proposal { category, ..previous });
    } else {
        state.status = PageStatus::Inbox(Proposal { category, ..previous });
        state.hold_in_inbox();
    }
    state.logit_offset = revision.before.logit_offset;
    rejected.into_iter().flatten().for_each(|proposal| state.veto_category(proposal.category));
    state
}
