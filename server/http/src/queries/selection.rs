//! The listings that a bulk action would change.

use hamcod_core::{CategoryPath, ListingKey, ListingOrder, ListingSummary};
use hamcod_directory::{MAX_LISTINGS_PER_EDIT, Result};

use super::search::SearchParams;
use crate::actions::edits::ListingVerb;
use crate::extract::request_context::RequestContext;

pub enum SelectionSource {
    Listings(Vec<ListingKey>),
    /// A category's own listings. The root's are the inbox.
    Category(CategoryPath),
    Search(SearchParams),
}

pub struct SelectedListings {
    pub listings: Vec<ListingSummary>,
    /// The number that the verb does not apply to, or that the caller does not moderate.
    pub skipped_count: u64,
    /// Whether the source has more than one change takes.
    pub is_truncated: bool,
}

pub async fn select_listings(
    context: &RequestContext,
    source: SelectionSource,
    verb: ListingVerb,
) -> Result<SelectedListings> {
    let directory = context.directory();
    let (mut listings, is_incomplete) = match source {
        SelectionSource::Listings(keys) => {
            (directory.queries.get_moderated_listings(&keys, &context.actor).await?, false)
        }
        SelectionSource::Category(path) => {
            let audience = context.audience();
            let id = directory.queries.find_category(&path, audience)?;
            let pages =
                directory.listing_cache.list_pages(id, ListingOrder::Name, audience).await?;
            (directory.listing_cache.get_summaries(id, &pages).await?, false)
        }
        SelectionSource::Search(params) => {
            let request = params.to_query(context)?;
            let matches = context.services().search.find_all_listings(request).await?;
            (matches.listings, matches.total > hamcod_search::MAX_RESULTS as u64)
        }
    };
    let selected_count = listings.len();
    let tree = directory.tree();
    listings.retain(|listing| {
        context.actor.moderates(&tree, listing.responsible_category()) && verb.applies_to(listing)
    });
    let skipped_count = (selected_count - listings.len()) as u64;
    let is_truncated = is_incomplete || listings.len() > MAX_LISTINGS_PER_EDIT;
    listings.truncate(MAX_LISTINGS_PER_EDIT);
    Ok(SelectedListings { listings, skipped_count, is_truncated })
}
