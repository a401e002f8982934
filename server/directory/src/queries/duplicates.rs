//! Detects a suggestion that its author has made already, so that it counts once.

use hamcod_core::{
    Email, SuggestedChange, Suggestion, SuggestionState, Tree, User, VerifiedVisitor,
};

use super::Queries;
use crate::error::Result;

impl Queries {
    /// The pending and held suggestions of `change`.
    pub(crate) fn list_open_suggestions(&self, change: &SuggestedChange) -> Vec<Suggestion> {
        let published = self.state.published.read();
        let open = published.open_suggestions.values();
        open.filter(|open| is_same_change(&open.change, change, &published.tree)).cloned().collect()
    }

    /// The open suggestion of `change` by a verified visitor or user with the same mailbox as
    /// `email`.
    pub(crate) async fn find_open_duplicate(
        &self,
        change: &SuggestedChange,
        email: &Email,
    ) -> Result<Option<Suggestion>> {
        let candidates = self.list_open_suggestions(change);
        let visitor_ids: Vec<_> = candidates.iter().filter_map(|open| open.visitor).collect();
        let user_ids: Vec<_> = candidates.iter().filter_map(|open| open.user).collect();
        let mailbox = email.canonical_mailbox();
        let mut visitors = self.state.store.get_many::<VerifiedVisitor>(&visitor_ids).await?;
        visitors.retain(|visitor| visitor.email.canonical_mailbox() == mailbox);
        let mut users = self.state.store.get_many::<User>(&user_ids).await?;
        users.retain(|user| user.email.canonical_mailbox() == mailbox);
        Ok(candidates.into_iter().find(|open| {
            visitors.iter().any(|visitor| open.visitor == Some(visitor.id))
                || users.iter().any(|user| open.user == Some(user.id))
        }))
    }

    /// Compares the exact address, because another spelling of a mailbox may correct a typing error.
    pub(crate) async fn find_unconfirmed_duplicate(
        &self,
        change: &SuggestedChange,
        email: &Email,
    ) -> Result<Option<Suggestion>> {
        let unconfirmed = self.state.store.find_suggestions(SuggestionState::Unconfirmed).await?;
        let tree = self.state.tree();
        Ok(unconfirmed.into_iter().find(|stored| {
            stored.email.as_ref() == Some(email) && is_same_change(&stored.change, change, &tree)
        }))
    }
}

/// `stored` may name a category that has since been merged or deleted.
fn is_same_change(stored: &SuggestedChange, current: &SuggestedChange, tree: &Tree) -> bool {
    match (stored, current) {
        (
            SuggestedChange::Add { document: left, .. },
            SuggestedChange::Add { document: right, .. },
        ) if left != right => false,
        _ => stored.kind() == current.kind() && stored.clone().resolve_categories(tree) == *current,
    }
}
