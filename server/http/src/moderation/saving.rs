//! Saving a link from the bookmarklet or a share sheet, and the list of recent saves.

use axum::extract::Query;
use axum::http::header::REFRESH;
use axum::response::{IntoResponse, Redirect, Response};
use chrono::{TimeDelta, Utc};
use hamcod_app::moderation::{SaveLinkPanel, SavedLinkPanel, SavedLinksPanel, SavedPage};
use hamcod_app::{CategoryChoice, routes};
use hamcod_core::{CategoryPath, Document, Page, PageId, PageUrl, validate_note};
use hamcod_directory::Error;
use hamcod_services::saving::SaveRequest;
use serde::Deserialize;
use url::Url;

use crate::actions::edits::{parse_tags, resolve_existing_prefix};
use crate::error::HttpResult;
use crate::extract::form::{FormData, deserialize_flag};
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Editor;
use crate::form_error::{FieldResultExt, FormResult};
use crate::queries::classification::{get_predicted_choice, list_choices};

/// Long enough to read where the link went. A redirect would violate `form-action`.
const RETURN_DELAY_SECONDS: u64 = 2;
/// After this, the confirmation stays, so that the browser's Back button can reach Undo.
const MAX_RETURN_AGE: TimeDelta = TimeDelta::seconds(2);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SaveForm {
    url: String,
    title: String,
    description: String,
    tags: String,
    note: String,
    new_category: String,
    #[serde(deserialize_with = "deserialize_flag")]
    private: bool,
    #[serde(rename = "return", deserialize_with = "deserialize_flag")]
    returns_to_link: bool,
}

impl SaveForm {
    fn parse_document(&self) -> FormResult<Document> {
        Ok(Document {
            url: Some(self.url.parse::<PageUrl>()?),
            title: self.title.clone(),
            description: self.description.clone(),
            tags: parse_tags(std::slice::from_ref(&self.tags)).in_field("tags")?,
            ..Document::default()
        }
        .validate()?)
    }
}

pub async fn show_save_form(
    _: Editor,
    mut moderator: ModeratorContext,
    Query(form): Query<SaveForm>,
) -> FormResult<Response> {
    let context = &moderator.context;
    let (directory, saving) = (context.directory(), &context.services().saving);
    let document = form.parse_document()?;
    if let Some(page) =
        directory.queries.get_readable_pages(&[document.id()], context.audience()).await?.pop()
    {
        return Ok(Redirect::to(
            &context.links().build_url(&routes::build_saved_link_path(page.id)),
        )
        .into_response());
    }
    // The page that shows the form again after a mistake.
    let query = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("url", &form.url)
        .extend_pairs(form.returns_to_link.then_some(("return", "on")))
        .finish();
    let (document, fetch_error) = saving.complete_document(document).await;
    let classification = directory.classifier.classify_page(&document, &[], context.audience());
    let mut choices = list_choices(&classification, &classification.category, None);
    choices.insert(0, CategoryChoice { path: CategoryPath::default(), confidence: None });
    let panel = SaveLinkPanel {
        private: saving.is_private_by_default(&classification.category),
        prediction: get_predicted_choice(&classification),
        returns_to_link: form.returns_to_link,
        document,
        fetch_error,
        choices,
    };
    moderator.return_path = format!("{}?{query}", routes::SAVE_LINK);
    Ok(moderator.render(panel).await?)
}

pub async fn save_link(
    Editor(context): Editor,
    FormData(form, raw_form): FormData<SaveForm>,
) -> FormResult<Response> {
    let new_category = form.new_category.parse::<CategoryPath>().in_field("new_category")?;
    let category = match new_category.is_root().then(|| raw_form.resolve_category(&context)) {
        Some(Ok(id)) => context.directory().tree().path(id),
        Some(Err(choice_page)) => return Ok(*choice_page),
        None => resolve_existing_prefix(&context, new_category).in_field("new_category")?,
    };
    let note = validate_note(&form.note).in_field("note")?;
    let request = SaveRequest {
        document: form.parse_document()?,
        note,
        category,
        private: Some(form.private),
    };
    let saved = context.services().saving.save_link(&context.actor, request).await?;
    let mut url = context.links().build_url(&routes::build_saved_link_path(saved.page.id));
    if let Some(change) = saved.change {
        url += &format!("?done={change}{}", if form.returns_to_link { "&return=on" } else { "" });
    }
    Ok(Redirect::to(&url).into_response())
}

pub async fn show_saved_link(
    _: Editor,
    mut moderator: ModeratorContext,
    PathParams(id): PathParams<PageId>,
    Query(form): Query<SaveForm>,
) -> HttpResult<Response> {
    // The page is gone after an undo.
    moderator.return_path = routes::SAVED_LINKS.into();
    let context = &moderator.context;
    let page = context.directory().queries.find_page(id, context.audience()).await?;
    let entry = match moderator.query.last_change {
        Some(change) => {
            context.directory().change_log.get_history_entry(&context.actor, change).await?
        }
        None => None,
    };
    let is_fresh =
        entry.as_ref().is_some_and(|entry| Utc::now() - entry.created_at < MAX_RETURN_AGE);
    // Parsing converts the URL to ASCII, which a header needs.
    let target = page.document.url.as_ref().and_then(|url| Url::parse(url.as_str()).ok());
    let target = target.filter(|_| form.returns_to_link && is_fresh);
    let page = summarize_page(context, page).ok_or_else(Error::page_not_found)?;
    let panel = SavedLinkPanel { page, is_new: entry.is_some(), returns_to_link: target.is_some() };
    let refresh = target.map(|url| [(REFRESH, format!("{RETURN_DELAY_SECONDS}; url={url}"))]);
    Ok((refresh, moderator.render(panel).await?).into_response())
}

pub async fn show_saved_links(_: Editor, moderator: ModeratorContext) -> HttpResult<Response> {
    let context = &moderator.context;
    let pages = context.directory().queries.list_recent_saves(context.audience()).await?;
    let panel = SavedLinksPanel {
        pages: pages.into_iter().filter_map(|page| summarize_page(context, page)).collect(),
        bookmarklet: context.directory().state.get_public_links().build_bookmarklet(),
        site_name: context.settings().name.clone(),
    };
    moderator.render(panel).await
}

fn summarize_page(context: &RequestContext, page: Page) -> Option<SavedPage> {
    let listing = page.listing_summaries().into_iter().next()?;
    Some(SavedPage {
        path: context.directory().tree().path(listing.category),
        listing,
        note: page.state.note,
    })
}
