//! The groups of duplicate pages in a moderator's branch.

use hamcod_app::moderation::{DuplicateGroup, DuplicatesPanel};
use hamcod_directory::Result;

use crate::extract::moderator_context::ModeratorContext;

/// The remaining listings appear once these are merged.
const MAX_LISTINGS_PER_GROUP: usize = 100;

pub async fn load_duplicates(moderator: &ModeratorContext) -> Result<DuplicatesPanel> {
    let context = &moderator.context;
    let directory = context.directory();
    let Some(index) = context.services().recommendations.get_duplicates().await else {
        return Ok(DuplicatesPanel { groups: None, pagination: moderator.paginate(0) });
    };
    let all_groups = index.list_groups(&directory.tree(), context.audience());
    let pagination = moderator.paginate(all_groups.len());
    let mut groups = Vec::new();
    for keys in pagination.slice_items(&all_groups) {
        // The index may predate the last change.
        let keys = &keys[..keys.len().min(MAX_LISTINGS_PER_GROUP)];
        let mut listings = directory.queries.get_moderated_listings(keys, &context.actor).await?;
        listings.sort_by_cached_key(|listing| {
            (listing.url.as_ref().map(|url| url.canonical_key().len()), listing.page)
        });
        if listings.iter().any(|listing| listing.page != listings[0].page) {
            let tree = directory.tree();
            let listings =
                listings.into_iter().map(|listing| (tree.path(listing.category), listing));
            groups.push(DuplicateGroup { listings: listings.collect() });
        }
    }
    Ok(DuplicatesPanel { groups: Some(groups), pagination })
}
