//! Merging pages that are one page under several URLs.

use std::collections::HashSet;

use hamcod_core::{
    Action, Document, ListingKey, Page, PageId, PageMerge, PageStatus, PageUrl, Proposal,
    Provenance,
};

use super::Commands;
use super::draft::Draft;
use super::listings::MAX_LISTINGS_PER_EDIT;
use crate::error::{Error, Result};

impl Commands {
    pub(super) async fn merge_duplicates(
        &self,
        draft: &mut Draft,
        merges: Vec<PageMerge>,
    ) -> Result<Action> {
        let pages = merges.iter().flat_map(|merge| merge.duplicates.iter().chain([&merge.kept]));
        let pages: Vec<_> = pages.copied().collect();
        if !(2..=MAX_LISTINGS_PER_EDIT).contains(&pages.len()) {
            return Err(Error::Invalid(format!("choose from 2 to {MAX_LISTINGS_PER_EDIT} pages")));
        }
        draft.load_pages(&self.state.store, pages).await?;
        // Two pages with several listings can be in several groups.
        let mut merged = HashSet::new();
        for merge in merges {
            let PageMerge { kept, duplicates } = resolve_merge(draft, merge);
            for duplicate in duplicates {
                if duplicate != kept && !merged.contains(&kept) && merged.insert(duplicate) {
                    self.merge_page(draft, duplicate, kept).await?;
                }
            }
        }
        // `change_url` describes each page, which the summary of a merge implies.
        draft.summary_clauses.clear();
        Ok(Action::MergeDuplicates)
    }

    async fn merge_page(&self, draft: &mut Draft, duplicate: PageId, kept: PageId) -> Result<()> {
        let (kept_key, url) = find_moderated_listing(draft, kept)?;
        let (key, _) = find_moderated_listing(draft, duplicate)?;
        draft.add_listing_subject(kept_key);
        let old = draft.require_page(duplicate)?.clone();
        let document = Document { url: Some(url), ..old.listing_document(key.category).clone() };
        if old.state.model_proposal().is_some() {
            if key.category.is_root() || !kept_key.category.is_root() {
                // The model's placement of a duplicate must not become a second listing.
                draft.require_page(kept)?.merge_duplicate(&document, old.state.private);
                draft.require_page(duplicate)?.state.status = PageStatus::Inbox(Proposal::NONE);
                if !old.state.private {
                    self.transfer_votes(draft, duplicate, kept).await?;
                }
            } else {
                let state = &mut draft.require_page(duplicate)?.state;
                state.move_listing(key.category, key.category, Provenance::Bulk)?;
            }
        }
        self.change_url(draft, key, &document, kept).await?;
        copy_tags(draft, &old, kept)
    }
}

/// Applies the aliases. Of pages from format 1 whose URLs now have one key, it keeps the one that
/// the key finds, since the merged page could otherwise not be found by its own URL.
fn resolve_merge(draft: &mut Draft, PageMerge { kept, mut duplicates }: PageMerge) -> PageMerge {
    let aliases = draft.page_aliases.clone();
    let mut kept = aliases.resolve(kept);
    duplicates.iter_mut().for_each(|id| *id = aliases.resolve(*id));
    let url = draft.get_page_mut(kept).and_then(|page| page.document.url.as_ref());
    let found_by_url = url.map(|url| aliases.resolve(PageId::from_url(url)));
    if let Some(duplicate) = duplicates.iter_mut().find(|id| Some(**id) == found_by_url) {
        std::mem::swap(&mut kept, duplicate);
    }
    PageMerge { kept, duplicates }
}

/// The first listing of `page` in the actor's branch, or its inbox entry, and the page's URL.
fn find_moderated_listing(draft: &mut Draft, page: PageId) -> Result<(ListingKey, PageUrl)> {
    let summaries = draft.get_page_mut(page).map(|page| page.listing_summaries());
    let mut summaries = summaries.into_iter().flatten();
    let summary = summaries.find(|summary| draft.is_moderated(summary.responsible_category()));
    let summary = summary.ok_or_else(|| {
        Error::Conflict(
            "one of the pages is not listed in your branch, so nothing was merged".into(),
        )
    })?;
    draft.require_moderator(summary.responsible_category())?;
    let key = summary.listing_key();
    let url = summary
        .url
        .ok_or_else(|| Error::Invalid("a page without a URL cannot be merged".into()))?;
    Ok((key, url))
}

/// Where both pages were listed in one category, the listing of `kept` gains the other's tags,
/// unless that would publish them.
fn copy_tags(draft: &mut Draft, duplicate: &Page, kept: PageId) -> Result<()> {
    for listing in duplicate.state.listings() {
        let is_moderated = draft.is_moderated(listing.category);
        let page = draft.require_page(kept)?;
        let target = page.state.listing(listing.category);
        if is_moderated && target.is_some_and(|target| target.private || !listing.private) {
            page.add_tags(listing.category, &duplicate.listing_document(listing.category).tags)?;
        }
    }
    Ok(())
}
