//! Verified visitors: their votes, and the erasure of their data.

use hamcod_core::{
    Action, Email, Page, PageId, Suggestion, SuggestionState, VerifiedVisitor, VisitorId,
};

use super::Commands;
use super::draft::Draft;
use crate::error::{Error, Result};

impl Commands {
    pub(super) async fn record_vote(
        &self,
        draft: &mut Draft,
        page: PageId,
        has_vote: bool,
    ) -> Result<Action> {
        let actor = draft.actor.clone();
        let email = actor.email().ok_or_else(|| Error::permission_denied(&actor))?;
        self.queries.find_page(page, actor.audience()).await?;
        self.upsert_visitor(draft, email, Some((page, has_vote))).await?;
        Ok(Action::Vote)
    }

    /// Creates or updates the visitor with `email`, and sets or clears their `vote`.
    pub(super) async fn upsert_visitor(
        &self,
        draft: &mut Draft,
        email: &Email,
        vote: Option<(PageId, bool)>,
    ) -> Result<VisitorId> {
        let stored = self.state.store.find_visitor_by_email(email).await?;
        let (id, mut votes) = stored
            .map_or((VisitorId(draft.number), Vec::new()), |stored| (stored.id, stored.votes));
        if let Some((page, has_vote)) = vote {
            draft.load_pages(&self.state.store, vec![page]).await?;
            draft.require_page(page)?.votes.set_vote(email, has_vote);
            votes.retain(|&other| other != page);
            votes.extend(has_vote.then_some(page));
        }
        draft.transaction.put(&VerifiedVisitor {
            id,
            email: email.clone(),
            last_active_at: draft.now,
            votes,
        });
        Ok(id)
    }

    /// Also deletes the visitor's votes. Otherwise an erased address could vote twice.
    pub(super) async fn erase_visitor(&self, draft: &mut Draft, email: &Email) -> Result<Action> {
        let mut unconfirmed =
            self.state.store.find_suggestions(SuggestionState::Unconfirmed).await?;
        unconfirmed.retain(|suggestion| suggestion.email.as_ref() == Some(email));
        unconfirmed
            .iter()
            .for_each(|suggestion| draft.transaction.delete::<Suggestion>(&suggestion.id));
        match self.state.store.find_visitor_by_email(email).await? {
            Some(visitor) => {
                let mut voted_pages = visitor.votes.clone();
                for page in self.state.store.get_many::<Page>(&visitor.votes).await? {
                    voted_pages.extend(
                        self.queries.list_successors(&page).await?.iter().map(|page| page.id),
                    );
                }
                draft.load_pages(&self.state.store, voted_pages).await?;
                draft.split_tree_and_pages().1.for_each(|page| page.votes.set_vote(email, false));
                draft.transaction.delete::<VerifiedVisitor>(&visitor.id);
            }
            None if unconfirmed.is_empty() => {
                return Err(Error::NotFound(format!("the directory knows no reader {email}")));
            }
            None => {}
        }
        Ok(Action::EraseVisitor)
    }
}
