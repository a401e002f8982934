//! The editor's review of feed items.

use std::collections::HashMap;

use axum::response::Response;
use hamcod_app::moderation::{PickCandidate, PicksPanel, RemainingSummary};
use hamcod_core::{CategoryId, FeedItem, ListingSummary, Page, Prediction};

use super::form_origin::FormOrigin;
use crate::actions::news;
use crate::actions::news::{PickRanking, PickVerb};
use crate::error::HttpResult;
use crate::extract::form::FormData;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::roles::Editor;

/// The ranking changes with each decision, so a longer list would be misleading.
const MAX_ITEMS: usize = 8;

pub async fn show_picks(_: Editor, moderator: ModeratorContext) -> HttpResult<Response> {
    let services = moderator.context.services();
    let ranking = moderator.query.order;
    let mut cache = services.news.lock_item_cache().await?;
    let candidates = cache.rank_unread(ranking.to_pick_order(), MAX_ITEMS);
    let (metrics, remaining) = cache.compute_progress();
    let unread_count = cache.iter_unread().count();
    drop(cache);
    let ids: Vec<_> = candidates.iter().flat_map(|(item, _)| item.feeds.iter().copied()).collect();
    let feeds = services.news.get_feeds(&ids).await?;
    let titles: HashMap<_, _> = feeds.into_iter().map(|feed| (feed.id, feed.title)).collect();
    let to_candidate = |(item, prediction): (FeedItem, Prediction)| PickCandidate {
        topic: services
            .directory
            .classifier
            .classify_page(&item.document, &[], moderator.context.audience())
            .category,
        feeds: item.feeds.iter().filter_map(|feed| titles.get(feed).cloned()).collect(),
        listing: ListingSummary {
            page: item.id,
            ..ListingSummary::new(&Page::new(item.document, item.published_at), CategoryId::ROOT)
        },
        prediction,
    };
    let picks = PicksPanel {
        order: match ranking {
            PickRanking::Best => "best",
            PickRanking::Teach => "teach",
            PickRanking::Random => "random",
        },
        items: candidates.into_iter().map(to_candidate).collect(),
        unread_count: unread_count as u64,
        remaining: remaining.map(convert_estimate),
        precision: metrics.precision,
        recall: metrics.recall,
    };
    moderator.render(picks).await
}

pub async fn review_items(
    Editor(context): Editor,
    PathParams(verb): PathParams<PickVerb>,
    FormData(origin, raw_form): FormData<FormOrigin>,
) -> Response {
    match async { news::review_items(&context, verb, raw_form.parse_list("item")?).await }.await {
        Ok(change) => origin.redirect_back_with_undo(&context, change),
        Err(error) => origin.build_error_response(error),
    }
}

fn convert_estimate(estimate: hamcod_learn::RemainingEstimate) -> RemainingSummary {
    RemainingSummary {
        lower_bound: estimate.lower_bound,
        expected: estimate.median,
        upper_bound: estimate.upper_bound,
        sample_count: estimate.sample_count,
    }
}
