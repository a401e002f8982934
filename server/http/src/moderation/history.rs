//! The list of changes in the moderator's branch, and the page of each.

use axum::response::Response;
use hamcod_app::moderation::HistoryPanel;

use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::queries::history::load_history_entry;

pub async fn show_history(moderator: ModeratorContext) -> HttpResult<Response> {
    let (entries, next_cursor) = moderator
        .context
        .directory()
        .change_log
        .list_history(&moderator.context.actor, moderator.query.before)
        .await?;
    moderator.render(HistoryPanel { entries, next_cursor }).await
}

pub async fn show_entry(
    moderator: ModeratorContext,
    PathParams(change): PathParams<u64>,
) -> HttpResult<Response> {
    let panel = load_history_entry(&moderator.context, change, moderator.query.page).await?;
    moderator.render(panel).await
}
