//! One history entry, with its pages and what the model learned from it.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::Query;
use hamcod_app::moderation as view;
use hamcod_core::{CategoryPath, HistoryEntry, PageId, PageUrl};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangePath, PageQuery, Paginated};
use super::openapi::with_summary;
use super::responses::convert_all;
use crate::error::HttpResult;
use crate::extract::path::PathParams;
use crate::extract::roles::Moderator;
use crate::queries::history::load_history_entry;

pub fn create_routes() -> ApiRouter {
    ApiRouter::new().api_route(
        "/history/{change}",
        get_with(
            get_history_entry,
            with_summary("Get a change, its pages, and what the model learned from it"),
        ),
    )
}

#[derive(Serialize, JsonSchema)]
struct HistoryEntryResponse {
    #[serde(flatten)]
    entry: HistoryEntry,
    /// The change that has undone it.
    undone_by: Option<u64>,
    /// For the model's own change, the latest of the changes that it had just trained on.
    causes: Vec<u64>,
    /// The number of items on all pages.
    total: u64,
    #[serde(flatten)]
    moves: Paginated<PageMoveResponse>,
    /// `null` if the change had no effect on the model.
    learned: Option<LearningResponse>,
}

#[derive(Serialize, JsonSchema)]
struct PageLabelResponse {
    id: PageId,
    url: Option<PageUrl>,
    /// `null` if the page no longer exists, or the caller may not read it.
    title: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct PageMoveResponse {
    #[serde(flatten)]
    page: PageLabelResponse,
    from: LocationResponse,
    to: LocationResponse,
    /// The model's confidence in `to`, if it chose that.
    confidence: Option<f32>,
    /// The page's words that count most towards `to` in the current model.
    reasons: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct LocationResponse {
    /// `listed` (by people), `filed` (by the model), `inbox`, `off_topic`, `removed`, `absent` or
    /// `unknown`.
    state: &'static str,
    /// The categories that list the page, or the one that is proposed for it.
    categories: Vec<CategoryPath>,
}

#[derive(Serialize, JsonSchema)]
struct LearningResponse {
    /// False until the model has trained on the change and filed again.
    ready: bool,
    answers: Vec<AnswerComparisonResponse>,
    /// The first pages in the caller's branch that the model then moved.
    moved: Vec<PageMoveResponse>,
    has_more_moved: bool,
    /// The model's changes that hold all of those moves. Empty for the moderator of a branch.
    changes: Vec<u64>,
    /// Whether the model trained on other changes at the same time.
    has_other_causes: bool,
}

#[derive(Serialize, JsonSchema)]
struct AnswerComparisonResponse {
    #[serde(flatten)]
    page: PageLabelResponse,
    /// The category that the person chose, or took the page from.
    category: CategoryPath,
    before: ModelAnswerResponse,
    /// By the current model. `null` until it has trained on the change.
    after: Option<ModelAnswerResponse>,
}

#[derive(Serialize, JsonSchema)]
struct ModelAnswerResponse {
    /// The most likely category; `[]` if there is none.
    category: CategoryPath,
    confidence: Option<f32>,
    /// The confidence in the category of the person's decision.
    confidence_in_decided: f32,
}

impl From<view::PageLabel> for PageLabelResponse {
    fn from(view::PageLabel { id, title, url, .. }: view::PageLabel) -> Self {
        Self { id, url, title }
    }
}

impl From<view::Location> for LocationResponse {
    fn from(location: view::Location) -> Self {
        let state = match location.kind {
            view::LocationKind::Listed => "listed",
            view::LocationKind::Filed => "filed",
            view::LocationKind::Inbox => "inbox",
            view::LocationKind::OffTopic => "off_topic",
            view::LocationKind::Removed => "removed",
            view::LocationKind::Absent => "absent",
            view::LocationKind::Unknown => "unknown",
        };
        Self { state, categories: location.categories }
    }
}

impl From<view::PageMoveRow> for PageMoveResponse {
    fn from(view::PageMoveRow { page, from, to, reasons }: view::PageMoveRow) -> Self {
        let confidence = to.confidence;
        Self { page: page.into(), from: from.into(), to: to.into(), confidence, reasons }
    }
}

impl From<view::ModelAnswerView> for ModelAnswerResponse {
    fn from(answer: view::ModelAnswerView) -> Self {
        Self {
            category: answer.most_likely.path,
            confidence: answer.most_likely.confidence,
            confidence_in_decided: answer.category_confidence,
        }
    }
}

impl From<view::AnswerRow> for AnswerComparisonResponse {
    fn from(view::AnswerRow { page, category, before, after }: view::AnswerRow) -> Self {
        Self { page: page.into(), category, before: before.into(), after: after.map(Into::into) }
    }
}

impl From<view::LearningView> for LearningResponse {
    fn from(learning: view::LearningView) -> Self {
        Self {
            ready: !learning.is_pending,
            answers: convert_all(learning.answers),
            moved: convert_all(learning.moves),
            has_more_moved: learning.has_more_moves,
            changes: learning.reclassifications,
            has_other_causes: learning.has_other_causes,
        }
    }
}

async fn get_history_entry(
    Moderator(context): Moderator,
    PathParams(ChangePath { change }): PathParams<ChangePath>,
    Query(PageQuery { page }): Query<PageQuery>,
) -> HttpResult<Json<HistoryEntryResponse>> {
    let panel = load_history_entry(&context, change, page).await?;
    Ok(Json(HistoryEntryResponse {
        entry: panel.entry,
        undone_by: panel.undo_entry,
        causes: panel.causes.iter().map(|cause| cause.change).collect(),
        total: panel.page_count,
        moves: Paginated::from_site_page(convert_all(panel.moves), page, panel.pagination),
        learned: panel.learning.map(Into::into),
    }))
}
