//! Changing a page's URL. A page's id derives from its URL, so the listings move to another page.

use hamcod_core::{Document, Listing, ListingKey, Page, PageId, PageStatus, PlacementError};

use super::Commands;
use super::draft::Draft;
use crate::error::Result;

impl Commands {
    /// Moves each of the page's listings that the actor moderates to the page `new_id`, with the URL of
    /// `edited_document`, which also becomes the text of the listing at `key`.
    pub(super) async fn change_url(
        &self,
        draft: &mut Draft,
        key: ListingKey,
        edited_document: &Document,
        new_id: PageId,
    ) -> Result<()> {
        let old = draft.require_page(key.page)?.clone();
        let mut listings = old.state.listings().to_vec();
        listings.retain(|listing| draft.is_moderated(listing.category));
        // The first to be listed gives the new page its document, with the full text.
        listings.sort_by_key(|listing| (listing.private, listing.text_override.is_some()));
        let is_private = listings.iter().all(|listing| listing.private);
        let moves_whole_page = listings.len() == old.state.listings().len();

        let is_new_page =
            draft.get_page_mut(new_id).is_none_or(|page| page.listing_summaries().is_empty());

        let mut merged_count = 0;
        for mut listing in listings {
            listing.dismissed_issue = None;
            let text = if listing.category == key.category {
                edited_document.clone()
            } else {
                Document {
                    url: edited_document.url.clone(),
                    ..old.listing_document(listing.category).clone()
                }
            };
            draft.require_page(old.id)?.state.remove_listing(listing.category)?;
            let new =
                Page { id: new_id, ..Page::from_source(text.clone(), draft.now, old.state.source) };
            let new = draft.restore_or_insert(new, listing.private);
            merged_count += usize::from(list_or_merge(new, listing, text)?);
        }
        if merged_count > 0 {
            draft
                .summary_clauses
                .push("it was listed there already, so the listings were merged".into());
        }

        let new = draft.require_page(new_id)?;
        new.state.is_text_edited |= old.state.is_text_edited;
        if is_new_page {
            new.added_at = old.added_at;
        }
        if moves_whole_page {
            new.state.merge_note(&old.state.note);
            new.state.in_toolbar |= old.state.in_toolbar;
            new.state.private_texts.extend(
                old.state
                    .private_texts
                    .into_iter()
                    .map(|text| Document { url: edited_document.url.clone(), ..text }),
            );
            let state = &mut draft.require_page(old.id)?.state;
            state.status = PageStatus::Removed;
            state.successor = Some(new_id);
            state.private_texts.clear();
            state.note.clear();
            if !is_private {
                self.transfer_votes(draft, old.id, new_id).await?;
            }
        }
        Ok(())
    }
}

/// Returns whether `page` had a listing in that category already. That listing keeps its text.
fn list_or_merge(page: &mut Page, listing: Listing, text: Document) -> Result<bool> {
    match page.add_listing(listing.clone(), &text) {
        Ok(()) => Ok(false),
        Err(PlacementError::AlreadyListed) => {
            page.state.edit_listings(|existing| {
                existing.featured |= listing.featured && existing.category == listing.category;
            });
            page.state.private_texts.extend(listing.private.then_some(text));
            Ok(true)
        }
        Err(error) => Err(error.into()),
    }
}
