//! Previews of bulk actions. The handlers take a form, and change nothing.

use std::collections::HashSet;
use std::str::FromStr;

use axum::response::Response;
use hamcod_app::format_count;
use hamcod_app::moderation::{BulkAction, BulkItem, BulkPreview, SelectionPreview, Tab};
use hamcod_core::{ListingKey, SuggestionState, Verdict};
use hamcod_directory::{Error, MAX_LISTINGS_PER_EDIT, Result};

use super::form_origin::FormOrigin;
use crate::actions::edits::ListingVerb;
use crate::error::HttpResult;
use crate::extract::form::{FormData, RawForm};
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::queries::search::SearchParams;
use crate::queries::selection::{SelectedListings, SelectionSource, select_listings};
use crate::queries::suggestions::summarize_suggestion;

pub async fn preview_suggestions(
    moderator: ModeratorContext,
    PathParams(verdict): PathParams<Verdict>,
    FormData(origin, raw_form): FormData<FormOrigin>,
) -> HttpResult<Response> {
    let context = &moderator.context;
    let directory = context.directory();
    let (segment, prefix, suffix) = match verdict {
        Verdict::Approve => ("approve", "Approve", ""),
        Verdict::Reject => ("reject", "Reject", ""),
        Verdict::Spam => ("spam", "Reject", " as spam"),
        Verdict::Rescue => ("rescue", "Rescue", ""),
        Verdict::OffTopic | Verdict::Postpone => return Err(Error::not_found().into()),
    };
    let return_path = origin.get_return_path();
    let (tab, state) = if return_path.starts_with(Tab::Spam.get_path()) {
        (Tab::Spam, SuggestionState::Held)
    } else {
        (Tab::Suggestions, SuggestionState::Pending)
    };
    let ids = HashSet::<u64>::from_iter(get_selected_items(&raw_form, "suggestion")?);
    let mut items = Vec::new();
    for suggestion in directory.queries.list_suggestions(&context.actor, state).await? {
        if ids.contains(&suggestion.id.0) {
            let page = context
                .directory()
                .queries
                .get_suggestion_page(&suggestion, &context.actor)
                .await?;
            items.push(BulkItem::Suggestion(
                suggestion.id,
                summarize_suggestion(context, &suggestion, &page),
            ));
        }
    }
    let heading = format!(
        "{prefix} {}{suffix}",
        format_count(items.len() as u64, "suggestion", "suggestions")
    );
    moderator
        .render(BulkPreview {
            tab,
            heading,
            action: format!("suggestions/{segment}"),
            return_path,
            items,
            destination_choices: None,
        })
        .await
}

pub async fn preview_listings(
    moderator: ModeratorContext,
    PathParams(verb): PathParams<ListingVerb>,
    FormData(origin, raw_form): FormData<FormOrigin>,
) -> HttpResult<Response> {
    let context = &moderator.context;
    let directory = context.directory();
    let (segment, prefix, suffix) = match verb {
        ListingVerb::Move => ("move", "File", ""),
        ListingVerb::Remove => ("remove", "Remove", ""),
        ListingVerb::OffTopic => ("off_topic", "Turn away", " as off topic"),
        _ => return Err(Error::not_found().into()),
    };
    let keys: Vec<ListingKey> = get_selected_items(&raw_form, "spot")?;
    let listings = directory.queries.get_moderated_listings(&keys, &context.actor).await?;
    let preview = BulkPreview {
        tab: Tab::Inbox,
        heading: format!(
            "{prefix} {}{suffix}",
            format_count(listings.len() as u64, "page", "pages")
        ),
        action: format!("listings/{segment}"),
        return_path: origin.get_return_path(),
        items: listings.into_iter().map(BulkItem::Page).collect(),
        destination_choices: (verb == ListingVerb::Move).then(Vec::new),
    };
    moderator.render(preview).await
}

pub async fn preview_selection(
    moderator: ModeratorContext,
    PathParams((action,)): PathParams<(BulkAction,)>,
    PathParams((verb,)): PathParams<(ListingVerb,)>,
    FormData(origin, raw_form): FormData<FormOrigin>,
) -> HttpResult<Response> {
    let parse_path = |name| raw_form.get(name).unwrap_or_default().parse();
    let source = match (raw_form.get("all"), raw_form.get("q")) {
        (None, _) => SelectionSource::Listings(get_selected_items(&raw_form, "spot")?),
        (Some(_), None) => SelectionSource::Category(parse_path("category")?),
        (Some(_), Some(q)) => SelectionSource::Search(SearchParams {
            q: q.into(),
            within: parse_path("in")?,
            page: None,
        }),
    };
    let SelectedListings { listings, skipped_count, is_truncated } =
        select_listings(&moderator.context, source, verb).await?;
    let tree = moderator.context.directory().tree();
    let listings = listings.into_iter().map(|listing| (tree.path(listing.category), listing));
    let listings = listings.collect();
    drop(tree);
    let return_path = origin.get_return_path();
    moderator
        .render(SelectionPreview { action, listings, skipped_count, is_truncated, return_path })
        .await
}

/// The items of the preview that is shown again, or else the checked ones, or else all that were
/// on the page.
fn get_selected_items<T: FromStr>(raw_form: &RawForm, name: &str) -> Result<Vec<T>> {
    let field = ["previewed", name].into_iter().find(|field| raw_form.get(field).is_some());
    let mut items = raw_form.parse_list(field.unwrap_or("all"))?;
    items.truncate(MAX_LISTINGS_PER_EDIT);
    Ok(items)
}
