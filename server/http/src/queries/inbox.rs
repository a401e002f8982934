//! The inbox, by page and by proposed category.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hamcod_app::moderation::{InboxGroup, ReviewItem, ReviewList, ReviewListKind, ReviewReason};
use hamcod_core::{CategoryId, CategoryPath, ListingOrder, Page, PageId};
use hamcod_directory::{DataScope, Result};

use super::classification::explain_prediction;
use super::tree_proposals::list_new_topics;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::request_context::RequestContext;

const MAX_GROUPS: usize = 9;

/// A page whose proposal has a lower confidence resembles no category, and joins no group.
const MIN_GROUP_CONFIDENCE: f32 = 0.1;

const MAX_EXAMPLES: usize = 3;

/// The inbox pages visible to the caller, by descending confidence, and the same pages grouped by
/// proposed category.
pub async fn group_inbox_pages(
    context: &RequestContext,
) -> Result<(Vec<PageId>, BTreeMap<CategoryId, Vec<PageId>>)> {
    let mut page_ids = Vec::new();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let tree = context.directory().tree();
    context
        .directory()
        .listing_cache
        .for_each_listing(CategoryId::ROOT, ListingOrder::Best, context.audience(), |slot| {
            page_ids.push(slot.page);
            if slot.score >= MIN_GROUP_CONFIDENCE {
                groups
                    .entry(tree.find_live_category(slot.responsible_category))
                    .or_default()
                    .push(slot.page);
            }
        })
        .await?;
    // A model without nodes proposes the same category for every page.
    let has_choices = context.directory().state.get_model(DataScope::Complete).node_count() > 0;
    groups.retain(|category, _| has_choices && !category.is_root());
    Ok((page_ids, groups))
}

pub async fn load_inbox(moderator: &ModeratorContext) -> Result<ReviewList> {
    let context = &moderator.context;
    let directory = context.directory();
    let (page_ids, by_proposal) = group_inbox_pages(context).await?;
    let mut largest: Vec<_> =
        by_proposal.into_iter().filter(|(_, pages)| pages.len() > 1).collect();
    largest.sort_by_key(|(_, pages)| Reverse(pages.len()));
    let pagination = moderator.paginate(page_ids.len());
    let mut groups = Vec::new();
    largest.truncate(if pagination.page == 1 { MAX_GROUPS } else { 0 });
    for (category, pages) in largest {
        let listings = directory
            .listing_cache
            .get_summaries(CategoryId::ROOT, &pages[..pages.len().min(MAX_EXAMPLES)])
            .await?;
        let examples = listings.into_iter().map(|listing| listing.title).collect();
        groups.push(InboxGroup {
            category,
            path: directory.tree().path(category),
            page_count: pages.len() as u64,
            examples,
        });
    }
    let pages = directory.queries.get_unfiltered_pages(pagination.slice_items(&page_ids)).await?;
    let items =
        pages.iter().filter_map(|page| build_unreviewed_item(context, page, None)).collect();
    let new_topics = list_new_topics(context, &page_ids).await;
    let kind = ReviewListKind::Inbox { groups, new_topics };
    Ok(ReviewList { kind, items: Some(items), pagination })
}

/// `None` if a person has since classified the page, or it has left the moderator's branch.
pub fn build_unreviewed_item(
    context: &RequestContext,
    page: &Page,
    half_predictions: Option<[CategoryPath; 2]>,
) -> Option<ReviewItem> {
    let tree = context.directory().tree();
    page.state
        .model_proposal()
        .filter(|proposal| context.actor.moderates(&tree, proposal.category))?;
    let listing = page.listing_summaries().pop()?;
    let current_category = (!listing.category.is_root()).then(|| tree.path(listing.category));
    Some(ReviewItem {
        listing,
        reason: ReviewReason::Unreviewed { current_category, half_predictions },
        prediction: Some(explain_prediction(context, page, None)),
    })
}
