//! The inbox, and the preview of one group of its pages.

use axum::response::Response;
use hamcod_app::moderation::{BulkItem, BulkPreview, Tab};
use hamcod_app::{CategoryChoice, format_count};
use hamcod_core::CategoryId;

use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;
use crate::queries::inbox::{group_inbox_pages, load_inbox};

/// The most that a moderator can review before accepting a group.
const MAX_PAGES_PER_GROUP: usize = 500;

pub async fn show_group(moderator: ModeratorContext) -> HttpResult<Response> {
    let directory = moderator.context.directory();
    let mut pages = group_inbox_pages(&moderator.context)
        .await?
        .1
        .remove(&moderator.category)
        .unwrap_or_default();
    let qualifier = if pages.len() > MAX_PAGES_PER_GROUP { "the surest " } else { "" };
    pages.truncate(MAX_PAGES_PER_GROUP);
    let listings = directory.listing_cache.get_summaries(CategoryId::ROOT, &pages).await?;
    let path = directory.tree().path(moderator.category);
    let preview = BulkPreview {
        tab: Tab::Inbox,
        heading: format!(
            "File {qualifier}{} in {}",
            format_count(listings.len() as u64, "page", "pages"),
            path.name()
        ),
        action: "listings/move".into(),
        return_path: Tab::Inbox.get_path().into(),
        items: listings.into_iter().map(BulkItem::Page).collect(),
        destination_choices: Some(vec![CategoryChoice { path, confidence: None }]),
    };
    moderator.render(preview).await
}

pub async fn show_inbox(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(load_inbox(&moderator).await?).await
}
