//! A moderator's own edits to listings, and to pages in the inbox.

use std::collections::HashSet;

use hamcod_core::{
    Action, CategoryId, Document, Listing, ListingEdit, ListingKey, Page, PageSource, PageStatus,
    Placement, PlacementError, Provenance, SuggestedChange, Suggestion, SuggestionId, format_count,
    validate_note,
};

use super::Commands;
use super::draft::{Draft, Outcome};
use crate::error::{Error, Result};

pub const MAX_LISTINGS_PER_EDIT: usize = 5000;

impl Commands {
    pub(super) async fn add_listing(
        &self,
        draft: &mut Draft,
        document: Document,
        category: CategoryId,
        private: bool,
    ) -> Result<Action> {
        draft.require_moderator(category)?;
        let document = document.validate()?;
        draft.load_pages(&self.state.store, vec![document.id()]).await?;
        let listing = Listing::new(category, Placement::Person(Provenance::Chosen), private);
        draft
            .restore_or_insert_page(&document, private, PageSource::Submission)
            .add_listing(listing, &document)?;
        draft.add_subject(document.id(), &document);
        Ok(Action::EditListings(ListingEdit::Move(category)))
    }

    pub(super) async fn edit_listings(
        &self,
        draft: &mut Draft,
        keys: Vec<ListingKey>,
        edit: ListingEdit,
    ) -> Result<Action> {
        if !(1..=MAX_LISTINGS_PER_EDIT).contains(&keys.len()) {
            return Err(Error::Invalid(format!("choose from 1 to {MAX_LISTINGS_PER_EDIT} pages")));
        }
        let mut pages: Vec<_> = keys.iter().map(|key| key.page).collect();
        if let ListingEdit::EditText { url: Some(url), .. } = &edit {
            pages.push(hamcod_core::PageId::from_url(url));
        }
        draft.load_pages(&self.state.store, pages).await?;
        if let ListingEdit::Move(to) = edit
            && !draft.is_moderated(to)
        {
            return match keys[..] {
                [key] => self.forward_listing(draft, key, to),
                _ => Err(Error::Forbidden("listings are passed to another branch one at a time")),
            };
        }
        // Pages that are edited in bulk were not reviewed individually.
        let provenance = if keys.len() == 1 { Provenance::Chosen } else { Provenance::Bulk };
        if matches!(edit, ListingEdit::SetNote(_)) {
            // The change is hidden from the moderators of a branch, who cannot read notes.
            draft.require_moderator(CategoryId::ROOT)?;
        }
        let mut pages_with_new_url = HashSet::new();
        for key in keys {
            // A new URL applies to all of a page's listings at once.
            if pages_with_new_url.contains(&key.page) {
                continue;
            }
            let shown_in = key.category;
            let key = locate_listing(draft, key)?;
            // The moderator confirms the category that they saw, even if the model has since moved
            // the page.
            let is_confirmation = edit == ListingEdit::Confirm && !shown_in.is_root();
            let confirmation = ListingEdit::Move(shown_in);
            if is_confirmation && draft.require_page(key.page)?.state.model_proposal().is_none() {
                continue;
            }
            let edit = if is_confirmation { &confirmation } else { &edit };
            match (edit, provenance) {
                (&ListingEdit::Move(to), Provenance::Chosen) => {
                    self.record_model_agreement(draft, key.page, Some(to))
                }
                (ListingEdit::MarkOffTopic, Provenance::Chosen) => {
                    self.record_model_agreement(draft, key.page, None)
                }
                _ => {}
            }
            if let Some(document) = apply_edit(draft, key, edit, provenance)? {
                self.change_url(draft, key, &document, draft.page_aliases.resolve(document.id()))
                    .await?;
                pages_with_new_url.insert(key.page);
            }
        }
        if edit == ListingEdit::SendToInbox {
            report_remaining_listings(draft);
        }
        Ok(Action::EditListings(edit))
    }

    /// Turns a move out of the actor's branch into a suggestion for the moderators of `to`.
    fn forward_listing(
        &self,
        draft: &mut Draft,
        key: ListingKey,
        to: CategoryId,
    ) -> Result<Action> {
        let ListingKey { page, category: from } = locate_listing(draft, key)?;
        if to.is_root() {
            return Err(PlacementError::AtRoot.into());
        }
        let change = SuggestedChange::Move { page, from, to };
        let is_duplicate = |other: &Suggestion| {
            other.is_forwarded && other.change.clone().resolve_categories(&draft.tree) == change
        };
        if self.state.published.read().open_suggestions.values().any(is_duplicate) {
            return Err(Error::Conflict(format!(
                "that page is already waiting for the moderators of {}, so nothing was changed",
                draft.tree.path(to).to_breadcrumbs()
            )));
        }
        let mut suggestion = Suggestion::new(SuggestionId(draft.number), change, draft.now);
        // Undoing this leaves it rejected.
        draft.decided_suggestions.push(Suggestion {
            state: hamcod_core::SuggestionState::Rejected,
            ..suggestion.clone()
        });
        suggestion.is_forwarded = true;
        suggestion.decision_change = draft.number;
        draft.suggestions.push(suggestion);
        draft.outcomes.push((Outcome::Forwarded(to), page));
        Ok(Action::Forward(to))
    }
}

/// Adds to the summary how many pages stay listed in another category. Private listings are not
/// counted, since they may be outside the branch of a moderator who reads it.
fn report_remaining_listings(draft: &mut Draft) {
    let is_listed = |page: &&mut Page| page.state.listings().iter().any(|listing| !listing.private);
    let count = draft.split_tree_and_pages().1.filter(is_listed).count() as u64;
    if count > 0 {
        let pages = format_count(count, "page stays", "pages stay");
        draft.summary_clauses.push(format!("{pages} listed in another category instead"));
    }
}

/// The listing's current key, since the model may have moved it. Fails unless the actor moderates
/// it.
fn locate_listing(draft: &mut Draft, key: ListingKey) -> Result<ListingKey> {
    if !key.category.is_root() {
        draft.require_moderator(key.category)?;
    }
    let state = draft.require_page(key.page)?.state.clone();
    draft.add_listing_subject(key);
    let current_category =
        state.listings().first().map_or(CategoryId::ROOT, |listing| listing.category);
    match state.model_proposal() {
        Some(proposal) => {
            draft.require_moderator(proposal.category).map(|()| ListingKey { category: current_category, ..key })
        }
        None if state.listing(key.category).is_some() => Ok(key),
        None => Err(Error::Conflict(
            "that page is not listed there, or a moderator has dealt with it already, so nothing was changed".into(),
        )),
    }
}

/// If the edit changes the URL, and so the page id, returns the new document without applying it.
fn apply_edit(
    draft: &mut Draft,
    key: ListingKey,
    edit: &ListingEdit,
    provenance: Provenance,
) -> Result<Option<Document>> {
    if let &ListingEdit::Move(to) | &ListingEdit::Copy(to) = edit {
        draft.require_moderator(to)?;
    }
    let page = draft.require_page(key.page)?;
    let category = key.category;
    match edit {
        ListingEdit::EditText { url, title, description, tags } => {
            let old = page.listing_document(category).clone();
            let document = Document {
                url: url.clone().or(old.url),
                title: title.clone().unwrap_or(old.title),
                description: description.clone().unwrap_or(old.description),
                tags: tags.clone().unwrap_or(old.tags),
                ..old
            };
            match document.validate()? {
                document if document.url.is_some() && document.id() != page.document.id() => {
                    confirm_placement(page, category, Provenance::Chosen)?;
                    return Ok(Some(document));
                }
                document => page.edit_text(category, document),
            }
        }
        ListingEdit::SetNote(note) => page.state.note = validate_note(note)?,
        &ListingEdit::Move(to) => page.state.move_listing(category, to, provenance)?,
        &ListingEdit::Copy(to) => {
            let listing = confirm_placement(page, category, provenance)?;
            let placement = Placement::Person(provenance);
            page.state.add_listing(Listing {
                category: to,
                placement,
                featured: false,
                ..listing
            })?;
        }
        ListingEdit::Remove => page.state.remove_listing(category)?,
        ListingEdit::MarkOffTopic => {
            page.state.remove_listing(category)?;
            if page.state.status == PageStatus::Removed {
                page.state.status = PageStatus::OffTopic(provenance);
            }
        }
        &ListingEdit::SetFeatured(is_featured) => {
            confirm_placement(page, category, provenance)?;
            page.state.edit_listings(|listing| {
                if listing.category == category {
                    listing.featured = is_featured;
                }
            });
        }
        ListingEdit::Publish => page.state.set_private(category, false),
        ListingEdit::DismissIssue(issue) => page.state.edit_listings(|listing| {
            if listing.category == category {
                listing.dismissed_issue = Some(Box::new(issue.clone()));
            }
        }),
        ListingEdit::Hide => page.state.set_private(category, true),
        ListingEdit::AddTags(tags) => page.add_tags(category, tags)?,
        ListingEdit::RemoveTags(tags) => page.remove_tags(category, tags),
        ListingEdit::Confirm => _ = confirm_placement(page, category, provenance)?,
        ListingEdit::SendToInbox => page.state.exclude_from(category),
    }
    Ok(None)
}

/// Returns the listing in `category`. A machine placement becomes a manual one, so that the model
/// no longer moves it.
fn confirm_placement(
    page: &mut Page,
    category: CategoryId,
    provenance: Provenance,
) -> Result<Listing> {
    if page.state.model_proposal().is_some() && !category.is_root() {
        page.state.move_listing(category, category, provenance)?;
    }
    let listing = page.state.listing(category).cloned();
    listing.ok_or_else(|| Error::Invalid("that page is in the inbox; file it first".into()))
}
