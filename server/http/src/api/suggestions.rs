//! Creating, confirming, listing and deciding suggestions.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::Query;
use hamcod_core::{
    CategoryPath, Command, Decision, Document, ListingKey, PageUrl, SuggestedChange, Suggestion,
    SuggestionId, SuggestionKind, SuggestionState, Time, Verdict,
};
use hamcod_directory::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::{
    ChangeResponse, EmptyResponse, PageQuery, PageRef, Paginated, VerbPath, execute_command,
    resolve_category,
};
use super::openapi::{Accepted, with_summary};
use crate::error::HttpResult;
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Moderator;
use crate::queries::suggestions::summarize_suggestion;

pub fn create_routes() -> ApiRouter {
    let suggestions =
        get_with(list_suggestions, with_summary("List the suggestions in the caller's branch"))
            .post_with(create_suggestion, with_summary("Suggest a change, or vote"));
    ApiRouter::new()
        .api_route("/suggestions", suggestions)
        .api_route(
            "/confirm",
            post_with(
                confirm_suggestion,
                with_summary("Confirm a suggestion by the token in its mailed link"),
            ),
        )
        .api_route(
            "/votes/withdraw",
            post_with(withdraw_vote, with_summary("Withdraw the caller's vote")),
        )
}

pub fn create_moderator_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route(
            "/suggestions/{verb}",
            post_with(decide_suggestions, with_summary("Decide up to 1,000 suggestions together")),
        )
        .api_route(
            "/suggestions/{id}/{verdict}",
            post_with(decide_suggestion, with_summary("Decide a suggestion")),
        )
}

#[derive(Serialize, JsonSchema)]
struct SuggestionStatus {
    id: SuggestionId,
    state: SuggestionState,
}

#[derive(Deserialize, JsonSchema)]
struct CreateSuggestionRequest {
    kind: SuggestionKind,
    #[serde(flatten)]
    page: PageRef,
    category: Option<CategoryPath>,
    title: Option<String>,
    description: Option<String>,
    email: Option<String>,
    note: Option<String>,
}

async fn create_suggestion(
    context: RequestContext,
    Json(body): Json<CreateSuggestionRequest>,
) -> HttpResult<Accepted<SuggestionStatus>> {
    let to = resolve_category(&context, &body.category.unwrap_or_default())?;
    let change = if body.kind == SuggestionKind::Add {
        let [title, description] = [body.title, body.description].map(Option::unwrap_or_default);
        let url =
            Some(body.page.url.ok_or_else(|| Error::Invalid("give the site's `url`".into()))?);
        SuggestedChange::Add {
            document: Document { url, title, description, ..Document::default() }.validate()?,
            to,
        }
    } else {
        let ListingKey { page, category: from } = body.page.resolve_listing(&context).await?;
        SuggestedChange::for_listing(body.kind, page, from, to)
    };
    let [note, email] = [body.note, body.email].map(Option::unwrap_or_default);
    let (id, is_mailed) = context
        .services()
        .recommendations
        .submit_suggestion(&context.actor, context.build_submission(change, &note, &email))
        .await?;
    let state = match body.kind {
        _ if is_mailed => SuggestionState::Unconfirmed,
        SuggestionKind::Vote => SuggestionState::Approved,
        // Suspected spam is also reported as pending, so that a spammer learns nothing.
        _ => SuggestionState::Pending,
    };
    Ok(Accepted(SuggestionStatus { id, state }))
}

#[derive(Deserialize, JsonSchema)]
struct ConfirmRequest {
    token: String,
}

async fn confirm_suggestion(
    context: RequestContext,
    Json(ConfirmRequest { token }): Json<ConfirmRequest>,
) -> HttpResult<Json<EmptyResponse>> {
    Ok(context
        .directory()
        .commands
        .execute(&context.actor, Command::Confirm { token })
        .await
        .map(|_| Json(EmptyResponse {}))?)
}

async fn withdraw_vote(
    context: RequestContext,
    Json(page): Json<PageRef>,
) -> HttpResult<Json<EmptyResponse>> {
    Ok(context
        .directory()
        .suggestions
        .withdraw_vote(&context.actor, context.client, page.get_page_id()?)
        .await
        .map(|()| Json(EmptyResponse {}))?)
}

#[derive(Deserialize, JsonSchema)]
struct StateQuery {
    state: Option<SuggestionState>,
}

#[derive(Serialize, JsonSchema)]
struct SuggestionResponse {
    id: SuggestionId,
    kind: SuggestionKind,
    url: Option<PageUrl>,
    title: String,
    /// The destination, if one was named.
    category: Option<CategoryPath>,
    from: Option<CategoryPath>,
    note: String,
    confirmed: bool,
    made: Time,
}

async fn list_suggestions(
    Moderator(context): Moderator,
    Query(StateQuery { state }): Query<StateQuery>,
    Query(page): Query<PageQuery>,
) -> HttpResult<Json<Paginated<SuggestionResponse>>> {
    let directory = context.directory();
    let mut items = Vec::new();
    let Paginated { items: suggestions, next } = page.paginate(
        directory
            .queries
            .list_suggestions(&context.actor, state.unwrap_or(SuggestionState::Pending))
            .await?,
    );
    for suggestion in suggestions {
        let summary = summarize_suggestion(
            &context,
            &suggestion,
            &context.directory().queries.get_suggestion_page(&suggestion, &context.actor).await?,
        );
        let Suggestion { id, note, confirmed, created_at: made, .. } = suggestion;
        items.push(SuggestionResponse {
            id,
            kind: summary.kind,
            url: summary.listing.url,
            title: summary.listing.title,
            category: summary.to,
            from: summary.from,
            note,
            confirmed,
            made,
        });
    }
    Ok(Json(Paginated { items, next }))
}

#[derive(Deserialize, JsonSchema)]
struct DecisionPath {
    id: u64,
    verdict: Verdict,
}

#[derive(Serialize, JsonSchema)]
struct DecisionResponse {
    #[serde(flatten)]
    status: SuggestionStatus,
    #[serde(flatten)]
    change: ChangeResponse,
}

async fn decide_suggestion(
    Moderator(context): Moderator,
    PathParams(DecisionPath { id, verdict }): PathParams<DecisionPath>,
) -> HttpResult<Json<DecisionResponse>> {
    let id = SuggestionId(id);
    let Json(change) =
        execute_command(&context, Command::Decide(Decision::new(id, verdict))).await?;
    // A move out of the moderator's branch is still pending, in the other one's queue.
    let state = context
        .directory()
        .queries
        .get_unfiltered_suggestion(id)
        .await?
        .map_or(verdict.resulting_state(), |stored| stored.state);
    Ok(Json(DecisionResponse { status: SuggestionStatus { id, state }, change }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DecideSuggestionsRequest {
    suggestions: Vec<SuggestionId>,
    to: Option<CategoryPath>,
}

async fn decide_suggestions(
    Moderator(context): Moderator,
    PathParams(VerbPath { verb: verdict }): PathParams<VerbPath<Verdict>>,
    Json(DecideSuggestionsRequest { suggestions, to }): Json<DecideSuggestionsRequest>,
) -> HttpResult<Json<ChangeResponse>> {
    let to = to.map(|to| resolve_category(&context, &to)).transpose()?;
    execute_command(&context, Command::Decide(Decision { suggestions, verdict, to })).await
}
