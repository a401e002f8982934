//! Recording a suggestion, and confirming it through a mailed link.

use hamcod_core::{
    Action, Actor, Email, SuggestedChange, Suggestion, SuggestionId, SuggestionKind,
    SuggestionState,
};
use hamcod_store::{EmailKind, Job, TokenPurpose};

use super::Commands;
use super::draft::Draft;
use crate::error::Result;

impl Commands {
    pub(super) async fn record_suggestion(
        &self,
        draft: &mut Draft,
        change: SuggestedChange,
        note: String,
        email: Option<Email>,
        is_suspected_spam: bool,
        duplicate_of: Option<SuggestionId>,
    ) -> Result<Action> {
        let actor = draft.actor.clone();
        self.queries.validate_suggested_change(&change, &actor).await?;
        let id = SuggestionId(draft.number);
        let confirmed = actor != Actor::Visitor;
        let mut suggestion = Suggestion {
            note,
            email,
            user: actor.user_id(),
            confirmed,
            is_suspected_spam,
            ..Suggestion::new(id, change, draft.now)
        };
        if let Actor::VerifiedVisitor(visitor) = &actor {
            suggestion.visitor = Some(self.upsert_visitor(draft, &visitor.email, None).await?);
        }
        if let Some(email) = suggestion.email.clone() {
            self.record_unconfirmed(draft, suggestion, &email).await?;
            return Ok(Action::Suggest);
        }
        suggestion.state = get_initial_state(is_suspected_spam);
        let original = match actor.email() {
            Some(email) => self.queries.find_open_duplicate(&suggestion.change, email).await?,
            None => {
                let mut open = self.queries.list_open_suggestions(&suggestion.change).into_iter();
                open.find(|open| Some(open.id) == duplicate_of)
            }
        };
        draft.suggestions.push(match original {
            Some(original) => merge_duplicate(original, suggestion),
            None => suggestion,
        });
        Ok(Action::Suggest)
    }

    /// A duplicate replaces the unconfirmed original, and is mailed only if that one's link expired.
    async fn record_unconfirmed(
        &self,
        draft: &mut Draft,
        mut suggestion: Suggestion,
        email: &Email,
    ) -> Result<()> {
        suggestion.state = SuggestionState::Unconfirmed;
        let mut has_valid_link = false;
        if let Some(original) =
            self.queries.find_unconfirmed_duplicate(&suggestion.change, email).await?
        {
            suggestion.id = original.id;
            has_valid_link = draft.now
                < original.created_at
                    + self.state.get_token_lifetime(TokenPurpose::Confirm(original.id));
            if has_valid_link {
                suggestion.created_at = original.created_at;
            }
        }
        if !has_valid_link {
            draft.transaction.put(&Job::from_email_kind(EmailKind::Confirm(suggestion.id)));
        }
        draft.suggestions.push(suggestion);
        Ok(())
    }

    pub(super) async fn confirm_suggestion(
        &self,
        draft: &mut Draft,
        secret: &str,
    ) -> Result<Action> {
        let (token, mut suggestion) = self.queries.validate_confirmation_link(secret).await?;
        draft.transaction.put(&token.into_used());
        let vote = (suggestion.change.kind() == SuggestionKind::Vote)
            .then(|| (suggestion.change.page(), true));
        let mut original = None;
        if let Some(email) = suggestion.email.take() {
            suggestion.visitor = Some(self.upsert_visitor(draft, &email, vote).await?);
            original = self.queries.find_open_duplicate(&suggestion.change, &email).await?;
        }
        suggestion.state = get_initial_state(suggestion.is_suspected_spam);
        suggestion.confirmed = true;
        if vote.is_some() || original.is_some() {
            draft.transaction.delete::<Suggestion>(&suggestion.id);
        }
        match original {
            Some(original) => draft.suggestions.push(merge_duplicate(original, suggestion)),
            None if vote.is_none() => draft.suggestions.push(suggestion),
            None => {}
        }
        Ok(Action::Confirm)
    }
}

fn get_initial_state(is_suspected_spam: bool) -> SuggestionState {
    if is_suspected_spam { SuggestionState::Held } else { SuggestionState::Pending }
}

/// The open suggestion `original`, with the note and the visitor of its `duplicate`.
fn merge_duplicate(mut original: Suggestion, duplicate: Suggestion) -> Suggestion {
    original.visitor = original.visitor.or(duplicate.visitor);
    if original.note.contains(&duplicate.note) {
        return original;
    }
    let combined = format!("{}\n{}", original.note, duplicate.note).trim().to_owned();
    let is_within_limit = combined.chars().count() <= Suggestion::MAX_NOTE_CHARS;
    original.note = if is_within_limit { combined } else { duplicate.note };
    // A second note must not bypass the spam filter.
    if duplicate.is_suspected_spam {
        original.is_suspected_spam = true;
        original.state = SuggestionState::Held;
    }
    original
}
