//! Accepting part of a proposal. Excluded pages are recorded, so that the model does not list them.

use std::collections::HashSet;

use hamcod_core::{AcceptedProposal, Action, CategoryEdit, ListingEdit, PageId, format_count};

use super::Commands;
use super::categories::MAX_PAGES_PER_SPLIT;
use super::draft::Draft;
use crate::error::{Error, Result};

impl Commands {
    pub(super) async fn accept_proposal(
        &self,
        draft: &mut Draft,
        accepted: AcceptedProposal,
        mut excluded: Vec<PageId>,
    ) -> Result<Action> {
        excluded.sort_unstable();
        excluded.dedup();
        if excluded.len() > MAX_PAGES_PER_SPLIT {
            return Err(Error::Invalid(format!(
                "at most {MAX_PAGES_PER_SPLIT} pages can be excluded, not {}",
                excluded.len()
            )));
        }
        let (action, destination) = match accepted {
            AcceptedProposal::Group(keys, to) if keys.is_empty() && !excluded.is_empty() => {
                draft.require_moderator(to)?;
                (Action::EditListings(ListingEdit::Move(to)), Some(to))
            }
            AcceptedProposal::Group(keys, to) => {
                (self.edit_listings(draft, keys, ListingEdit::Move(to)).await?, Some(to))
            }
            AcceptedProposal::Tree(parent, parts) => {
                (self.edit_category(draft, parent, CategoryEdit::Split(parts)).await?.0, None)
            }
        };

        draft.load_pages(&self.state.store, excluded.clone()).await?;
        let mut new_branches = draft.list_new_categories();
        let new_categories: HashSet<_> = new_branches.iter().copied().collect();
        new_branches
            .retain(|&id| draft.tree.parent(id).is_some_and(|id| !new_categories.contains(&id)));
        let mut held_count = 0;
        for id in excluded {
            // Since the proposal was shown, a person may have placed the page, or the model moved
            // it.
            let proposal = draft.get_page_mut(id).and_then(|page| page.state.model_proposal());
            if proposal.is_some_and(|proposal| draft.is_moderated(proposal.category)) {
                let state = &mut draft.require_page(id)?.state;
                match destination {
                    Some(category) => state.exclude_from(category),
                    None if state.listings().is_empty() => state.hold_in_inbox(),
                    None => new_branches.iter().for_each(|&branch| state.veto_category(branch)),
                }
                held_count += u64::from(state.is_held);
            }
        }
        if held_count > 0 {
            draft
                .summary_clauses
                .push(format!("left {} in the inbox", format_count(held_count, "page", "pages")));
        }
        Ok(action)
    }
}
