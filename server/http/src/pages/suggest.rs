//! Suggesting a change to a listing, and confirming a suggestion.

use axum::extract::Query;
use axum::response::{IntoResponse, Redirect, Response};
use hamcod_app::Submitter;
use hamcod_app::pages::{ConfirmPage, SuggestionPage};
use hamcod_core::{
    Actor, CategoryId, CategoryPath, Command, Decision, ListingOrder, ListingSummary, PageId,
    PlacementError, SuggestedChange, Suggestion, SuggestionKind, Verdict,
};
use hamcod_directory::{Error, Result};
use serde::Deserialize;

use super::receipt::{ReceiptKind, redirect_to_receipt};
use crate::error::HttpResult;
use crate::extract::cookies::CookieKind;
use crate::extract::form::{FormData, deserialize_flag, render_form_error};
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::queries::browse::LISTINGS_PER_PAGE;
use crate::queries::classification::list_destinations;
use crate::queries::suggestions::summarize_suggestion;

#[derive(Deserialize)]
pub struct SourceQuery {
    from: CategoryPath,
}

/// The fields of every form that submits a suggestion.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SuggestionForm {
    pub note: String,
    pub email: String,
    /// Withdraws the caller's vote instead of submitting a suggestion.
    #[serde(deserialize_with = "deserialize_flag")]
    withdraw: bool,
}

type SuggestionPath = PathParams<(PageId, SuggestionKind)>;

pub async fn show_form(
    context: RequestContext,
    PathParams((page, kind)): SuggestionPath,
    Query(SourceQuery { from }): Query<SourceQuery>,
) -> HttpResult<Response> {
    let from = context.directory().queries.find_category(&from, context.audience())?;
    let form = SuggestionForm::default();
    let view =
        build_suggestion_page(&context, page, kind, from, CategoryPath::default(), &form).await?;
    Ok(context.render(view))
}

pub async fn submit_form(
    context: RequestContext,
    PathParams((page, kind)): SuggestionPath,
    Query(SourceQuery { from }): Query<SourceQuery>,
    FormData(form, raw_form): FormData<SuggestionForm>,
) -> HttpResult<Response> {
    let from = context.directory().queries.find_category(&from, context.audience())?;
    if form.withdraw {
        context.directory().suggestions.withdraw_vote(&context.actor, context.client, page).await?;
        return redirect_to_listing(&context, page, from).await;
    }
    let to = match raw_form.resolve_category(&context) {
        Ok(to) => to,
        Err(choice_page) => return Ok(*choice_page),
    };
    match submit_suggestion(&context, SuggestedChange::for_listing(kind, page, from, to), &form)
        .await
    {
        Ok(response) => Ok(response),
        Err(error) => {
            let selected = raw_form.get_category_path();
            let view = build_suggestion_page(&context, page, kind, from, selected, &form).await?;
            render_form_error(&context, error.0, |error| SuggestionPage { error, ..view })
        }
    }
}

async fn build_suggestion_page(
    context: &RequestContext,
    page: PageId,
    kind: SuggestionKind,
    from: CategoryId,
    selected: CategoryPath,
    form: &SuggestionForm,
) -> Result<SuggestionPage> {
    if kind == SuggestionKind::Add {
        return Err(Error::page_not_found());
    }
    require_suggestions_open(context)?;
    let directory = context.directory();
    let page = directory.queries.find_page(page, context.audience()).await?;
    page.state.listing(from).ok_or(PlacementError::NotListed)?;
    let has_voted = context.actor.email().is_some_and(|email| page.votes.contains(email));
    Ok(SuggestionPage {
        kind,
        listing: ListingSummary::new(&page, from),
        choices: list_destinations(context, &page, from, &selected),
        from: directory.tree().path(from),
        selected,
        note: form.note.clone(),
        submitter: get_submitter(context, kind, from, form),
        has_voted,
        error: None,
    })
}

/// Fails before a form is shown if submitting it would be rejected.
pub fn require_suggestions_open(context: &RequestContext) -> Result<()> {
    context
        .directory()
        .suggestions
        .may_suggest(&context.actor)
        .then_some(())
        .ok_or_else(Error::suggestions_closed)
}

/// Whether the caller's suggestion about `category` is applied at once, needs email confirmation or
/// is queued.
pub fn get_submitter(
    context: &RequestContext,
    kind: SuggestionKind,
    category: CategoryId,
    form: &SuggestionForm,
) -> Submitter {
    if context.actor.moderates(&context.directory().tree(), category) {
        Submitter::Moderator
    } else if context.directory().suggestions.needs_confirmation(&context.actor, kind) {
        Submitter::Unverified { email: form.email.clone() }
    } else {
        Submitter::Direct
    }
}

/// Submits the suggestion, and approves it at once if the caller moderates its category.
pub async fn submit_suggestion(
    context: &RequestContext,
    change: SuggestedChange,
    form: &SuggestionForm,
) -> HttpResult<Response> {
    let directory = context.directory();
    let actor = &context.actor;
    let email = form.email.trim();
    let (id, is_mailed) = context
        .services()
        .recommendations
        .submit_suggestion(actor, context.build_submission(change.clone(), &form.note, email))
        .await?;
    let moderates = |category: Option<CategoryId>| {
        actor.moderates(&directory.tree(), category.unwrap_or(CategoryId::ROOT))
    };
    let final_category = change.to().or(change.from());
    if is_mailed {
        return Ok(redirect_to_receipt(context, &change, ReceiptKind::Mailed));
    }
    if let SuggestedChange::Vote { page, from } = change {
        return redirect_to_listing(context, page, from).await;
    }
    // A duplicate's original may be in another branch's queue already.
    let stored = directory.queries.get_unfiltered_suggestion(id).await?;
    if stored.is_some_and(|stored| moderates(Some(stored.responsible_category()))) {
        let receipt = directory
            .commands
            .execute(actor, Command::Decide(Decision::new(id, Verdict::Approve)))
            .await?;
        if final_category.is_none() && actor.is_editor() {
            let path = hamcod_app::routes::build_saved_link_path(change.page());
            return Ok(Redirect::to(
                &context.links().build_url(&format!("{path}?done={}", receipt.change)),
            )
            .into_response());
        }
        if moderates(final_category) {
            return redirect_to_listing(
                context,
                change.page(),
                final_category.unwrap_or(CategoryId::ROOT),
            )
            .await;
        }
    }
    Ok(redirect_to_receipt(context, &change, ReceiptKind::Sent))
}

/// Redirects to the page of `category` that contains the listing, or else to its first page.
async fn redirect_to_listing(
    context: &RequestContext,
    page: PageId,
    category: CategoryId,
) -> HttpResult<Response> {
    let directory = context.directory();
    let audience = context.audience();
    let category = directory.tree().find_visible_ancestor(category, audience);
    // The root's entries in the listing cache are the inbox.
    let page_ids = if category.is_root() {
        Vec::new()
    } else {
        directory.listing_cache.list_pages(category, ListingOrder::default(), audience).await?
    };
    let index = page_ids.iter().position(|&other| other == page).unwrap_or(0);
    let path = directory.tree().path(category);
    Ok(Redirect::to(&context.links().build_listing_url(&path, index / LISTINGS_PER_PAGE + 1, page))
        .into_response())
}

pub async fn show_confirmation(
    context: RequestContext,
    PathParams(token): PathParams<String>,
) -> HttpResult<Response> {
    let (_, suggestion) = context.directory().queries.validate_confirmation_link(&token).await?;
    let page = context.directory().queries.get_suggestion_page(&suggestion, &context.actor).await?;
    Ok(context
        .render(ConfirmPage { suggestion: summarize_suggestion(&context, &suggestion, &page) }))
}

pub async fn confirm_suggestion(
    mut context: RequestContext,
    PathParams(token): PathParams<String>,
) -> HttpResult<Response> {
    let directory = context.directory().clone();
    let (_, Suggestion { change, email, .. }) =
        directory.queries.validate_confirmation_link(&token).await?;
    directory.commands.execute(&context.actor, Command::Confirm { token }).await?;
    let mut cookie = None;
    if let Some(email) = email.filter(|_| context.actor.role().is_none())
        && let Some((visitor, secret)) = directory.auth.issue_visitor_token(&email).await?
    {
        context.actor = Actor::VerifiedVisitor(visitor);
        cookie = Some(context.build_cookie_header(CookieKind::Visitor, Some(secret)));
    }
    let kind = match change {
        SuggestedChange::Vote { .. } => ReceiptKind::Voted,
        _ => ReceiptKind::Confirmed,
    };
    Ok((cookie, redirect_to_receipt(&context, &change, kind)).into_response())
}
