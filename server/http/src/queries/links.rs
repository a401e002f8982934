//! The listings whose links have an issue.

use hamcod_app::moderation::{ReviewItem, ReviewList, ReviewListKind, ReviewReason};
use hamcod_core::LinkIssue;
use hamcod_directory::Result;
use hamcod_services::recommendations::ListingLinkIssue;

use crate::extract::moderator_context::ModeratorContext;

pub async fn load_link_issues(moderator: &ModeratorContext) -> Result<ReviewList> {
    let context = &moderator.context;
    let directory = context.directory();
    let issues = context.services().recommendations.list_link_issues().await;
    let is_own = |issue: &&ListingLinkIssue| {
        context.actor.moderates(&directory.tree(), issue.listing.category)
    };
    let own_issues: Vec<_> = issues.iter().flat_map(|list| list.iter()).filter(is_own).collect();
    let counts = LinkIssue::NAMES.map(|name| {
        (own_issues.iter().filter(|issue| issue.issue.name() == name).count() as u64, name)
    });
    let pagination = moderator.paginate(own_issues.len());
    let mut items = Vec::new();
    for issue in pagination.slice_items(&own_issues) {
        // The cached list may predate the last edit.
        let page = directory.queries.get_unfiltered_page(issue.listing.page).await?;
        let listing = page.as_ref().and_then(|page| page.state.listing(issue.listing.category));
        if listing.is_none_or(|listing| listing.has_dismissed(&issue.issue)) {
            continue;
        }
        let tree = directory.tree();
        let new_url = issue.get_redirect_url().cloned();
        let category = tree.path(issue.listing.category);
        let reason = ReviewReason::BrokenLink {
            issue: issue.issue.name(),
            detail: issue.describe_issue(&tree),
            category,
            new_url,
        };
        items.push(ReviewItem { listing: issue.listing.clone(), reason, prediction: None });
    }
    let kind =
        ReviewListKind::LinkIssues { counts: counts.into(), can_check: context.actor.is_editor() };
    Ok(ReviewList { kind, items: issues.is_some().then_some(items), pagination })
}
