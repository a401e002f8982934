//! Reads of suggestions, and the checks that a new or confirmed one must pass.

use hamcod_core::{
    Actor, Audience, CategoryId, Document, Page, PlacementError, SuggestedChange, Suggestion,
    SuggestionKind, SuggestionState,
};
use hamcod_store::{Token, TokenPurpose};

use super::Queries;
use super::accounts::create_unknown_link_error;
use crate::error::{Error, Result};

impl Queries {
    /// The suggestions in `state` that `actor` moderates, oldest first and postponed ones last.
    pub async fn list_suggestions(
        &self,
        actor: &Actor,
        state: SuggestionState,
    ) -> Result<Vec<Suggestion>> {
        actor.branch().ok_or_else(|| Error::permission_denied(actor))?;
        if state == SuggestionState::Unconfirmed {
            return Err(Error::Invalid(
                "a suggestion is shown to no one until it is confirmed".into(),
            ));
        }
        let stored = if state.is_open() {
            let open = &self.state.published.read().open_suggestions;
            open.values().filter(|suggestion| suggestion.state == state).cloned().collect()
        } else {
            self.state.store.find_suggestions(state).await?
        };
        let tree = self.state.tree();
        let resolve =
            |old: Suggestion| Suggestion { change: old.change.resolve_categories(&tree), ..old };
        let mut suggestions: Vec<_> = stored.into_iter().map(resolve).collect();
        suggestions.retain(|suggestion| actor.moderates(&tree, suggestion.responsible_category()));
        suggestions.sort_by_key(|suggestion| suggestion.postponed_at);
        Ok(suggestions)
    }

    pub fn count_open_suggestions(&self, actor: &Actor, state: SuggestionState) -> u64 {
        let published = self.state.published.read();
        published
            .open_suggestions
            .values()
            .filter(|suggestion| {
                suggestion.state == state
                    && actor.moderates(&published.tree, suggestion.responsible_category())
            })
            .count() as u64
    }

    /// The page that `suggestion` refers to, with placeholder text if `actor` may no longer read
    /// it. For a new site, the page that approval would create.
    pub async fn get_suggestion_page(
        &self,
        suggestion: &Suggestion,
        actor: &Actor,
    ) -> Result<Page> {
        if let SuggestedChange::Add { document, .. } = &suggestion.change {
            return Ok(Page::new(document.clone(), suggestion.created_at));
        }
        // Forwarding a listing grants the receiving moderator read access to it.
        let forwarded_from = suggestion.change.from().filter(|_| suggestion.is_forwarded);
        let audience = match forwarded_from {
            Some(from) if actor.branch().is_some() && !actor.is_editor() => {
                Audience::ModeratorsOf(from)
            }
            _ => actor.audience(),
        };
        let id = suggestion.change.page();
        let page = self.state.store.get::<Page>(&id).await?;
        let readable = page.clone().and_then(|page| {
            // A public page stays readable after it is removed or unlisted.
            let is_unlisted = page.state.listings().is_empty();
            if is_unlisted && (!page.state.private || actor.is_editor()) {
                Some(page)
            } else {
                page.filter_for_audience(audience, &self.state.tree())
            }
        });
        Ok(readable.unwrap_or_else(|| {
            let url = page.and_then(|page| page.document.url);
            let document =
                Document { url, title: "A page that is gone".into(), ..Document::default() };
            Page { id, ..Page::new(document, suggestion.created_at) }
        }))
    }

    /// Fails if `change` cannot be applied. It uses only data that `actor` may read.
    pub async fn validate_suggested_change(
        &self,
        change: &SuggestedChange,
        actor: &Actor,
    ) -> Result<()> {
        let page = self.get_unfiltered_page(change.page()).await?;
        let state = page
            .and_then(|page| page.filter_for_audience(actor.audience(), &self.state.tree()))
            .map(|page| page.state);
        let listing =
            |category: CategoryId| state.as_ref().and_then(|state| state.listing(category));
        if let Some(from) = change.from() {
            state.as_ref().ok_or_else(Error::page_not_found)?;
            listing(from).ok_or(PlacementError::NotListed)?;
        }
        match (change, change.to()) {
            (SuggestedChange::Move { .. }, None) => {
                Err(Error::Invalid("choose a category to move it to".into()))
            }
            (SuggestedChange::Add { .. }, None) => {
                match state.as_ref().and_then(|state| state.listings().first()) {
                    Some(first) => {
                        let breadcrumbs = self.state.tree().path(first.category).to_breadcrumbs();
                        Err(Error::Conflict(format!(
                            "that site is listed already, in {breadcrumbs}"
                        )))
                    }
                    None => Ok(()),
                }
            }
            // A moderator may confirm a machine placement by naming its category.
            (_, Some(to))
                if listing(to).is_some_and(|existing| {
                    !existing.placement.is_machine() || actor.branch().is_none()
                }) =>
            {
                Err(PlacementError::AlreadyListed.into())
            }
            _ => Ok(()),
        }
    }

    /// Validates a confirmation link without consuming it. Fails if the suggestion's listing is
    /// gone.
    pub async fn validate_confirmation_link(&self, secret: &str) -> Result<(Token, Suggestion)> {
        let already_confirmed =
            || Error::Gone("this link has been used: the suggestion is confirmed already".into());
        let expired =
            || Error::Gone("this link has expired; please make the suggestion again".into());
        let Some(token @ Token { purpose: TokenPurpose::Confirm(id), .. }) =
            self.find_token(secret).await?
        else {
            return Err(create_unknown_link_error());
        };
        match self.state.store.get::<Suggestion>(&id).await? {
            Some(suggestion) if suggestion.state != SuggestionState::Unconfirmed => {
                Err(already_confirmed())
            }
            _ if token.is_used => Err(already_confirmed()),
            Some(suggestion) if !token.has_expired() => {
                let change = self.resolve_listing(suggestion.change).await?;
                Ok((token, Suggestion { change, ..suggestion }))
            }
            _ => Err(expired()),
        }
    }

    /// `change` with its listing's current page id and category. A private listing gives the same
    /// error as a removed one.
    async fn resolve_listing(&self, change: SuggestedChange) -> Result<SuggestedChange> {
        let change = change.resolve_categories(&self.state.tree());
        let Some(from) = change.from() else { return Ok(change) };
        let page = self.get_current_pages(vec![change.page()]).await?.remove(&change.page());
        let page =
            page.and_then(|page| page.filter_for_audience(Audience::Visitors, &self.state.tree()));
        let is_vote = change.kind() == SuggestionKind::Vote;
        // A vote applies to the page, and a person's decision overrides the model's
        // reclassification.
        let is_applicable = |page: &Page| {
            is_vote || page.state.listing(from).is_some() || page.state.model_proposal().is_some()
        };
        match page.filter(is_applicable) {
            Some(page) => {
                Ok(SuggestedChange::for_listing(change.kind(), page.id, from, change.to().unwrap_or(CategoryId::ROOT)))
            }
            None if is_vote => Err(Error::Conflict(
                "that site is no longer listed, so your recommendation was not counted".into(),
            )),
            None => Err(Error::Conflict(
                "that listing has been moved or removed, so your suggestion was not sent to the moderators".into(),
            )),
        }
    }
}
