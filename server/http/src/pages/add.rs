//! Suggesting a site, in three steps: enter its details, choose a category, submit.

use axum::response::{IntoResponse, Redirect, Response};
use hamcod_app::CategoryChoice;
use hamcod_app::pages::{AddSiteCategoryPage, AddSiteDetailsPage, SiteInput};
use hamcod_app::routes;
use hamcod_core::{
    CategoryId, CategoryPath, Document, ListingSummary, Page, SuggestedChange, SuggestionKind,
    truncate_text,
};
use hamcod_directory::{Error, Result};
use serde::Deserialize;

use super::suggest::{SuggestionForm, get_submitter, require_suggestions_open, submit_suggestion};
use crate::error::HttpResult;
use crate::extract::form::{FormData, render_form_error};
use crate::extract::request_context::RequestContext;
use crate::queries::classification::{get_predicted_choice, list_choices};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SiteForm {
    url: Option<String>,
    title: String,
    description: String,
    /// From a share sheet, which on Android puts the URL here.
    text: String,
    /// The category that the first step was opened from.
    to: String,
    #[serde(flatten)]
    suggestion: SuggestionForm,
}

impl SiteForm {
    /// Takes a missing URL from the shared text, and the title from the rest of that.
    fn extract_shared_url(&mut self) {
        let is_url = |word: &&str| word.starts_with("http://") || word.starts_with("https://");
        if self.url.as_deref().is_none_or(str::is_empty)
            && let Some(url) =
                self.text.split_whitespace().chain(self.title.split_whitespace()).find(is_url)
        {
            let title = if self.title.is_empty() { &self.text } else { &self.title };
            (self.url, self.title) =
                (Some(url.to_owned()), truncate_text(&title.replace(url, ""), 200));
        }
    }

    fn to_site_input(&self) -> SiteInput {
        SiteInput {
            url: self.url.clone().unwrap_or_default(),
            title: self.title.clone(),
            description: self.description.clone(),
        }
    }

    fn parse_document(&self) -> Result<Document> {
        let SiteInput { url, title, description } = self.to_site_input();
        Ok(Document { url: Some(url.parse()?), title, description, ..Document::default() }
            .validate()?)
    }
}

/// The bookmarklet and a share sheet supply the details, and so skip the first step. Someone who
/// moderates the whole tree saves the link instead of suggesting it.
pub async fn show_form(
    context: RequestContext,
    FormData(mut form, raw_form): FormData<SiteForm>,
) -> HttpResult<Response> {
    form.extract_shared_url();
    if let Some(url) = form.url.as_deref().filter(|_| context.actor.is_editor()) {
        let fields = [
            ("url", url),
            ("title", &form.title),
            ("description", &form.description),
            ("return", "on"),
        ];
        let query =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        return Ok(Redirect::to(
            &context.links().build_url(&format!("{}?{query}", routes::SAVE_LINK)),
        )
        .into_response());
    }
    if form.url.is_some() {
        return show_category_step(context, FormData(form, raw_form)).await;
    }
    require_suggestions_open(&context)?;
    Ok(context.render(build_details_page(&context, SiteInput::default(), form.to.parse()?, None)))
}

fn build_details_page(
    context: &RequestContext,
    site: SiteInput,
    to: CategoryPath,
    error: Option<String>,
) -> AddSiteDetailsPage {
    AddSiteDetailsPage {
        site,
        category: to,
        error,
        public_links: context.directory().state.get_public_links(),
    }
}

/// Fetches the site, and fills in the title and description if they are empty.
pub async fn fetch_site_details(
    context: RequestContext,
    FormData(form, raw_form): FormData<SiteForm>,
) -> HttpResult<Response> {
    let fetch = async {
        context.directory().suggestions.admit_suggestion(&context.actor, context.client)?;
        context
            .services()
            .fetcher
            .fetch_document(&form.url.as_deref().unwrap_or_default().parse()?)
            .await
    };
    let mut site = form.to_site_input();
    let to = raw_form.get_category_path();
    match fetch.await {
        Ok(fetched) => {
            let defaults = [
                (&mut site.title, truncate_text(&fetched.title, 199)),
                (&mut site.description, truncate_text(&fetched.summary(), 500)),
            ];
            defaults
                .into_iter()
                .filter(|(value, _)| value.trim().is_empty())
                .for_each(|(value, fetched_value)| *value = fetched_value);
            Ok(context.render(build_details_page(&context, site, to, None)))
        }
        // The original error could reveal what a host name resolves to in the server's network.
        Err(Error::Invalid(_)) if context.actor.role().is_none() => {
            let error = Error::Invalid(
                "that site could not be read; check the address, or describe it yourself".into(),
            );
            render_form_error(&context, error, |error| {
                build_details_page(&context, site, to, error)
            })
        }
        Err(error) => render_form_error(&context, error, |error| {
            build_details_page(&context, site, to, error)
        }),
    }
}

pub async fn show_category_step(
    context: RequestContext,
    FormData(form, raw_form): FormData<SiteForm>,
) -> HttpResult<Response> {
    require_suggestions_open(&context)?;
    let validation = async {
        let document = form.parse_document()?;
        let change = SuggestedChange::Add { document: document.clone(), to: CategoryId::ROOT };
        context
            .directory()
            .queries
            .validate_suggested_change(&change, &context.actor)
            .await
            .map(|()| document)
    };
    match validation.await {
        Ok(document) => Ok(context.render(build_category_page(
            &context,
            document,
            raw_form.get_category_path(),
            &form,
        ))),
        Err(error) => render_form_error(&context, error, |error| {
            build_details_page(&context, form.to_site_input(), raw_form.get_category_path(), error)
        }),
    }
}

pub async fn submit_site(
    context: RequestContext,
    FormData(form, raw_form): FormData<SiteForm>,
) -> HttpResult<Response> {
    let document = form.parse_document()?;
    let to = match raw_form.resolve_category(&context) {
        Ok(to) => to,
        Err(choice_page) => return Ok(*choice_page),
    };
    let result = submit_suggestion(
        &context,
        SuggestedChange::Add { document: document.clone(), to },
        &form.suggestion,
    )
    .await;
    result.or_else(|error| {
        render_form_error(&context, error.0, |error| AddSiteCategoryPage {
            error,
            ..build_category_page(&context, document, raw_form.get_category_path(), &form)
        })
    })
}

fn build_category_page(
    context: &RequestContext,
    document: Document,
    selected: CategoryPath,
    form: &SiteForm,
) -> AddSiteCategoryPage {
    let classification =
        context.directory().classifier.classify_page(&document, &[], context.audience());

    let mut choices = list_choices(&classification, &selected, None);
    choices.push(CategoryChoice { path: CategoryPath::default(), confidence: None });
    AddSiteCategoryPage {
        site: form.to_site_input(),
        listing: ListingSummary::new(&Page::new(document, chrono::Utc::now()), CategoryId::ROOT),
        prediction: get_predicted_choice(&classification),
        choices,
        selected,
        note: form.suggestion.note.clone(),
        submitter: get_submitter(context, SuggestionKind::Add, CategoryId::ROOT, &form.suggestion),
        error: None,
    }
}
