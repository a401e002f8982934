//! The review queues: pending suggestions, suspected spam, active learning and misfiled listings.

use std::collections::HashMap;

use axum::response::Response;
use hamcod_app::moderation::{
    ReviewItem, ReviewList, ReviewListKind, ReviewReason, SuggestionGroup,
};
use hamcod_core::{PageStatus, Suggestion, SuggestionState};
use hamcod_directory::Result;

use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::request_context::RequestContext;
use crate::queries::classification::explain_prediction;
use crate::queries::review_lists::{
    load_active_learning_list, load_filed_list, load_misfiled_list,
};
use crate::queries::suggestions::summarize_suggestion;

/// These limits keep a flood of suggestions about one page from inflating its review item. The
/// remaining suggestions appear once these are decided.
const MAX_GROUPS_PER_ITEM: usize = 8;
const MAX_NOTES_PER_GROUP: usize = 5;
const MAX_SUGGESTIONS_PER_ITEM: usize = 50;

pub async fn show_suggestions(moderator: ModeratorContext) -> HttpResult<Response> {
    render_queue(
        &moderator,
        SuggestionState::Pending,
        ReviewListKind::Suggestions,
        ReviewReason::Suggested,
    )
    .await
}

pub async fn show_spam(moderator: ModeratorContext) -> HttpResult<Response> {
    let stats = moderator.context.services().recommendations.get_spam_filter_stats().await;
    let kind = ReviewListKind::Spam {
        true_positives: stats.caught,
        false_positives: stats.false_positives,
        false_negatives: stats.false_negatives,
    };
    render_queue(&moderator, SuggestionState::Held, kind, ReviewReason::Held).await
}

async fn render_queue(
    moderator: &ModeratorContext,
    state: SuggestionState,
    kind: ReviewListKind,
    to_reason: fn(Vec<SuggestionGroup>) -> ReviewReason,
) -> HttpResult<Response> {
    let context = &moderator.context;
    let mut page_indexes = HashMap::new();
    let mut by_page = Vec::<Vec<Suggestion>>::new();
    for suggestion in context.directory().queries.list_suggestions(&context.actor, state).await? {
        let index = *page_indexes.entry(suggestion.change.page()).or_insert(by_page.len());
        by_page.resize_with(by_page.len().max(index + 1), Vec::new);
        by_page[index].push(suggestion);
    }
    let pagination = moderator.paginate(by_page.len());
    let mut items = Vec::new();
    for suggestions in pagination.slice_items(&by_page) {
        items.extend(build_review_item(context, suggestions, to_reason).await?);
    }
    moderator.render(ReviewList { kind, items: Some(items), pagination }).await
}

async fn build_review_item(
    context: &RequestContext,
    suggestions: &[Suggestion],
    to_reason: fn(Vec<SuggestionGroup>) -> ReviewReason,
) -> Result<Option<ReviewItem>> {
    let mut duplicates = Vec::<Vec<&Suggestion>>::new();
    for suggestion in suggestions.iter().take(MAX_SUGGESTIONS_PER_ITEM) {
        match duplicates.iter_mut().find(|group| group[0].change == suggestion.change) {
            Some(group) => group.push(suggestion),
            None => duplicates.push(vec![suggestion]),
        }
    }
    duplicates.sort_by_key(|group| {
        std::cmp::Reverse((
            group.iter().filter(|suggestion| suggestion.confirmed).count(),
            group.len(),
        ))
    });
    let mut groups = Vec::new();
    let mut header = None;
    for group in duplicates.into_iter().take(MAX_GROUPS_PER_ITEM) {
        let first = group[0];
        let page =
            context.directory().queries.get_suggestion_page(group[0], &context.actor).await?;
        let mut summary = summarize_suggestion(context, first, &page);
        summary.notes = group
            .iter()
            .map(|suggestion| suggestion.note.clone())
            .filter(|note| !note.is_empty())
            .take(MAX_NOTES_PER_GROUP)
            .collect();
        header.get_or_insert_with(|| {
            (summary.listing.clone(), explain_prediction(context, &page, summary.from.as_ref()))
        });
        let page_state = context
            .directory()
            .queries
            .get_unfiltered_page(page.id)
            .await?
            .map(|stored| stored.state);
        let has_left = |from| {
            page_state.as_ref().is_none_or(|state| {
                state.listing(from).is_none() && state.model_proposal().is_none()
            })
        };
        groups.push(SuggestionGroup {
            is_stale: first.change.from().is_some_and(has_left),
            was_rejected: first.change.from().is_none()
                && page_state.is_some_and(|state| {
                    matches!(state.status, PageStatus::Removed | PageStatus::OffTopic(_))
                }),
            suggestions: group.iter().map(|suggestion| suggestion.id).collect(),
            summary,
            is_confirmed: group.iter().any(|suggestion| suggestion.confirmed),
            is_forwarded: group.iter().any(|suggestion| suggestion.is_forwarded),
            is_postponed: first.postponed_at.is_some(),
            created_at: first.created_at,
        });
    }
    Ok(header.map(|(listing, prediction)| ReviewItem {
        listing,
        reason: to_reason(groups),
        prediction: Some(prediction),
    }))
}

pub async fn show_active_learning(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(load_active_learning_list(&moderator).await?).await
}

pub async fn show_misfiled(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(load_misfiled_list(&moderator).await?).await
}

pub async fn show_filed(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(load_filed_list(&moderator).await?).await
}
