//! The review lists and analyses. They are computed in the background, and `ready` is false until
//! then.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::Query;
use axum::response::Response;
use hamcod_app::moderation::{
    EmptySearchRow, ListingFigures, Panel, ReviewItem, ReviewList, ReviewReason,
};
use hamcod_core::{CategoryPath, PageUrl};
use hamcod_directory::{Error, Result};
use hamcod_services::recommendations::SpamFilterStats;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::audit::PrecisionResponse;
use super::common::{
    ChangeResponse, ListingResponse, PageQuery, PageRef, Paginated, describe_change,
};
use super::openapi::with_summary;
use super::responses::{
    CategoryChoice, ChartBar, ConfusionMatrix, ProposedSubcategory, convert_all,
};
use crate::actions::health_csv::download_health_csv;
use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Moderator;
use crate::queries::categories::load_split_analysis;
use crate::queries::health::load_health;
use crate::queries::inbox::load_inbox;
use crate::queries::links::load_link_issues;
use crate::queries::review_lists::{
    load_active_learning_list, load_filed_list, load_misfiled_list,
};

/// The `GET` route of the review list that `$load` loads.
macro_rules! review_list_route {
    ($load:path, $summary:literal) => {
        get_with(
            async |Moderator(context): Moderator, Query(PageQuery { page }): Query<PageQuery>| {
                let moderator = create_moderator_context(context, None, page)?;
                HttpResult::Ok(Json(ReviewListResponse::new(
                    &moderator,
                    $load(&moderator).await?,
                    page,
                )))
            },
            with_summary($summary),
        )
    };
}

pub fn create_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route(
            "/inbox",
            review_list_route!(load_inbox, "List the inbox, by descending confidence"),
        )
        .api_route(
            "/teach",
            review_list_route!(
                load_active_learning_list,
                "List the pages whose labels would improve the model most"
            ),
        )
        .api_route(
            "/misfiled",
            review_list_route!(
                load_misfiled_list,
                "List manual placements that the model disagrees with"
            ),
        )
        .api_route(
            "/filed",
            get_with(
                list_filed,
                with_summary("List the model's placements, the least confident first"),
            ),
        )
        .api_route(
            "/links",
            review_list_route!(load_link_issues, "List the listings with a link issue"),
        )
        .api_route(
            "/links/dismiss",
            post_with(dismiss_link_issue, with_summary("Dismiss a link issue")),
        )
        .api_route(
            "/shape",
            get_with(
                get_split_analysis,
                with_summary(
                    "Get a proposed split of a category, and its children that could be merged",
                ),
            ),
        )
        .api_route(
            "/health",
            get_with(get_health, with_summary("Get the data of a branch's health charts")),
        )
        .api_route(
            "/health.csv",
            get_with(download_health, |operation| {
                operation.summary("Get a branch's health figures as CSV").response::<200, ()>()
            }),
        )
        .api_route(
            "/spam",
            get_with(get_spam_stats, with_summary("Get the spam classifier's statistics")),
        )
}

fn create_moderator_context(
    context: RequestContext,
    category: Option<CategoryPath>,
    page: Option<usize>,
) -> Result<ModeratorContext> {
    let requested = category
        .map(|path| context.directory().queries.find_category(&path, context.audience()))
        .transpose()?;
    let category = requested.or(context.actor.branch()).ok_or_else(Error::outside_branch)?;
    ModeratorContext::new(context, category, page)
}

#[derive(Serialize, JsonSchema)]
struct ReviewListResponse {
    ready: bool,
    #[serde(flatten)]
    items: Paginated<ReviewItemResponse>,
}

#[derive(Serialize, JsonSchema)]
struct ReviewItemResponse {
    #[serde(flatten)]
    listing: ListingResponse,
    /// The predicted categories, best first.
    choices: Vec<CategoryChoice>,
    /// The kind of link issue.
    #[serde(rename = "trouble")]
    issue_kind: Option<&'static str>,
    detail: Option<String>,
    new_url: Option<PageUrl>,
}

impl ReviewListResponse {
    fn new(
        moderator: &ModeratorContext,
        ReviewList { items, pagination, .. }: ReviewList,
        requested_page: Option<usize>,
    ) -> Self {
        let convert_item = |ReviewItem { listing, reason, prediction }| {
            let (issue_kind, detail, new_url) = match reason {
                ReviewReason::BrokenLink { issue: issue_kind, detail, new_url, .. } => {
                    (Some(issue_kind), Some(detail), new_url)
                }
                _ => Default::default(),
            };
            let listing = ListingResponse::new(listing, &moderator.context.directory().tree());
            let choices =
                prediction.map(|prediction| convert_all(prediction.choices)).unwrap_or_default();
            ReviewItemResponse { listing, choices, issue_kind, detail, new_url }
        };
        Self {
            ready: items.is_some(),
            items: Paginated::from_site_page(
                items.into_iter().flatten().map(convert_item).collect(),
                requested_page,
                pagination,
            ),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct FiledQuery {
    /// Only the pages of the import with this number in history.
    import: Option<u64>,
    /// The page number, starting at 1.
    page: Option<usize>,
}

async fn list_filed(
    Moderator(context): Moderator,
    Query(FiledQuery { import, page }): Query<FiledQuery>,
) -> HttpResult<Json<ReviewListResponse>> {
    let mut moderator = create_moderator_context(context, None, page)?;
    moderator.query.import = import;
    Ok(Json(ReviewListResponse::new(&moderator, load_filed_list(&moderator).await?, page)))
}

#[derive(Serialize, JsonSchema)]
struct DismissResponse {
    /// Absent if there was nothing to dismiss.
    #[serde(flatten)]
    change: Option<ChangeResponse>,
}

async fn dismiss_link_issue(
    Moderator(context): Moderator,
    Json(page): Json<PageRef>,
) -> HttpResult<Json<DismissResponse>> {
    let change = match context
        .services()
        .link_checks
        .dismiss_issue(&context.actor, page.get_page_id()?)
        .await?
    {
        Some(change) => Some(describe_change(&context, change).await?.0),
        None => None,
    };
    Ok(Json(DismissResponse { change }))
}

#[derive(Deserialize, JsonSchema)]
struct BranchQuery {
    /// Defaults to the caller's branch.
    category: Option<CategoryPath>,
}

#[derive(Serialize, JsonSchema)]
struct SplitAnalysisResponse {
    ready: bool,
    parts: Vec<ProposedSubcategory>,
    cohesions: Vec<ChartBar>,
    /// Two sibling categories, and the fraction of their pages that the model assigns to the other
    /// one.
    lookalikes: Vec<(CategoryPath, CategoryPath, f32)>,
}

async fn get_split_analysis(
    Moderator(context): Moderator,
    Query(BranchQuery { category }): Query<BranchQuery>,
) -> HttpResult<Json<SplitAnalysisResponse>> {
    let report = load_split_analysis(&create_moderator_context(context, category, None)?).await?;
    let ready = !report.is_loading();
    let merge_candidates = report
        .merge_candidates
        .into_iter()
        .flatten()
        .map(|pair| (pair.smaller.path, pair.larger.path, pair.confusion_rate))
        .collect();
    Ok(Json(SplitAnalysisResponse {
        ready,
        parts: convert_all(report.subcategories.unwrap_or_default()),
        cohesions: convert_all(report.cohesions.unwrap_or_default()),
        lookalikes: merge_candidates,
    }))
}

#[derive(Serialize, JsonSchema)]
struct HealthResponse {
    ready: bool,
    precision: PrecisionResponse,
    listings: ListingFiguresResponse,
    /// The commonest first. `null` for the moderator of a branch.
    empty_searches: Option<Vec<EmptySearchResponse>>,
    agreement_in_time: Vec<ChartBar>,
    agreement_by_branch: Vec<ChartBar>,
    depths: Vec<ChartBar>,
    ages: Vec<ChartBar>,
    confusion: ConfusionMatrix,
}

#[derive(Serialize, JsonSchema)]
struct ListingFiguresResponse {
    total: u64,
    /// Placed by the model, and not confirmed by a person.
    filed_by_model: u64,
    /// From 0 to 1; `null` if there are no listings.
    filed_by_model_share: Option<f32>,
    added_last_30_days: u64,
    /// Each of the last twelve months as `YYYY-MM`, and the listings whose page was added in it.
    added_by_month: Vec<(String, u64)>,
}

#[derive(Serialize, JsonSchema)]
struct EmptySearchResponse {
    query: String,
    /// The category that was searched.
    category: CategoryPath,
    count: u64,
}

impl From<ListingFigures> for ListingFiguresResponse {
    fn from(figures: ListingFigures) -> Self {
        let months = figures.monthly_counts.iter();
        Self {
            total: figures.listing_count,
            filed_by_model: figures.machine_count,
            filed_by_model_share: figures.compute_machine_share(),
            added_last_30_days: figures.recent_count,
            added_by_month: months
                .map(|(start, count)| (start.format("%Y-%m").to_string(), *count))
                .collect(),
        }
    }
}

impl From<EmptySearchRow> for EmptySearchResponse {
    fn from(EmptySearchRow { query, within, count }: EmptySearchRow) -> Self {
        Self { query, category: within, count }
    }
}

async fn download_health(
    Moderator(context): Moderator,
    Query(BranchQuery { category }): Query<BranchQuery>,
) -> HttpResult<Response> {
    download_health_csv(&create_moderator_context(context, category, None)?).await
}

async fn get_health(
    Moderator(context): Moderator,
    Query(BranchQuery { category }): Query<BranchQuery>,
) -> HttpResult<Json<HealthResponse>> {
    let health = load_health(&create_moderator_context(context, category, None)?).await?;
    let ready = !health.is_loading();
    let hamcod_app::moderation::HealthPanel {
        agreement_over_time: agreement_in_time,
        agreement_by_branch,
        depths,
        queue_ages: ages,
        matrix,
        precision,
        figures,
        empty_searches,
        ..
    } = health;
    Ok(Json(HealthResponse {
        ready,
        precision: precision.into(),
        listings: figures.into(),
        empty_searches: empty_searches.map(convert_all),
        agreement_in_time: convert_all(agreement_in_time),
        agreement_by_branch: convert_all(agreement_by_branch),
        depths: convert_all(depths),
        ages: convert_all(ages),
        confusion: matrix.unwrap_or_default().into(),
    }))
}

async fn get_spam_stats(Moderator(context): Moderator) -> Json<SpamFilterStats> {
    Json(context.services().recommendations.get_spam_filter_stats().await)
}
