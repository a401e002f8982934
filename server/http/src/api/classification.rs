//! The calls that classify a text, and the one that teaches the model a text.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use axum::Json;
use hamcod_core::{CategoryPath, Command, Document, PageUrl};
use hamcod_directory::{Classification, ClassifyParams, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::block_in_place;

use super::common::{ChangeResponse, Paginated, execute_command, resolve_category};
use super::openapi::with_summary;
use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Moderator;

const MAX_BATCH_SIZE: usize = 1000;

pub fn create_routes() -> ApiRouter {
    ApiRouter::new()
        .api_route(
            "/classify",
            post_with(classify_page, with_summary("Classify a page, with an explanation")),
        )
        .api_route(
            "/classify/batch",
            post_with(
                classify_batch,
                with_summary("Classify up to 1,000 pages, without fetching them"),
            ),
        )
        .api_route(
            "/teach",
            post_with(teach_text, with_summary("List a text with no URL as a training example")),
        )
}

// The parameters are not flattened, because serde's error would then not name the field.
#[derive(Deserialize, JsonSchema)]
struct ClassifyRequest {
    /// Fetched if the caller is a user and gives neither `description` nor `text`.
    url: Option<String>,
    title: Option<String>,
    description: Option<String>,
    text: Option<String>,
    /// Choose only inside this branch.
    within: Option<CategoryPath>,
    /// The largest number of alternatives, from 1 to 100. The default is 5.
    limit: Option<usize>,
    /// Replaces the directory's target precision, in percent from 50 to 99.9.
    precision: Option<f32>,
}

impl ClassifyRequest {
    fn get_params(&self, defaults: &ClassifyParams) -> ClassifyParams {
        ClassifyParams {
            within: self.within.clone().or_else(|| defaults.within.clone()),
            limit: self.limit.or(defaults.limit),
            precision: self.precision.or(defaults.precision),
        }
    }

    fn into_document(self) -> Result<Document> {
        let [url, title, description, mut text] =
            [self.url, self.title, self.description, self.text].map(Option::unwrap_or_default);
        let parsed_url = url.parse::<PageUrl>().ok();
        if parsed_url.is_none() {
            // An invalid URL may still contain useful words.
            text = format!("{text} {url}");
        }
        Ok(Document { url: parsed_url, title, description, text, ..Document::default() }
            .validate()?)
    }
}

async fn classify_page(
    context: RequestContext,
    Json(page): Json<ClassifyRequest>,
) -> HttpResult<Json<Classification>> {
    let classifier = &context.directory().classifier;
    let audience = context.audience();
    let options = classifier.resolve_params(&page.get_params(&Default::default()), audience)?;
    let should_fetch =
        page.description.is_none() && page.text.is_none() && context.actor.role().is_some();
    let document = match page.url.as_deref().filter(|_| should_fetch).map(str::parse) {
        Some(Ok(url)) => context.services().fetcher.fetch_document(&url).await?,
        _ => page.into_document()?,
    };
    Ok(Json(block_in_place(|| classifier.classify_with(&document, &options, audience))))
}

#[derive(Deserialize, JsonSchema)]
struct ClassifyBatchRequest {
    // Parsed one at a time, so that a malformed row fails alone.
    #[schemars(with = "Vec<ClassifyRequest>")]
    pages: Vec<Value>,
    /// For each page that has none.
    within: Option<CategoryPath>,
    /// For each page that has none.
    limit: Option<usize>,
    /// For each page that has none.
    precision: Option<f32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum BatchItem {
    Classified(Classification),
    Failed { error: String },
}

async fn classify_batch(
    context: RequestContext,
    Json(request): Json<ClassifyBatchRequest>,
) -> HttpResult<Json<Paginated<BatchItem>>> {
    let ClassifyBatchRequest { pages, within, limit, precision } = request;
    if pages.len() > MAX_BATCH_SIZE {
        return Err(Error::Invalid(format!("a batch has at most {MAX_BATCH_SIZE} pages")).into());
    }
    let classifier = &context.directory().classifier;
    let audience = context.audience();
    let defaults = ClassifyParams { within, limit, precision };
    // An invalid default fails the request, and not each row.
    classifier.resolve_params(&defaults, audience)?;
    let parse_row = |row: Value| -> Result<_> {
        let page: ClassifyRequest =
            serde_json::from_value(row).map_err(|error| Error::Invalid(error.to_string()))?;
        let options = classifier.resolve_params(&page.get_params(&defaults), audience)?;
        Ok((page.into_document()?, options))
    };
    let mut valid_rows = Vec::new();
    let outcomes: Vec<Result<()>> =
        pages.into_iter().map(|row| parse_row(row).map(|row| valid_rows.push(row))).collect();

    let mut classifications = classifier.classify_pages(&valid_rows, audience).await?.into_iter();
    let to_item = |(index, outcome): (usize, Result<()>)| match outcome {
        Ok(()) => classifications.next().map(BatchItem::Classified),
        Err(error) => Some(BatchItem::Failed { error: format!("pages[{index}]: {error}") }),
    };
    let items = outcomes.into_iter().enumerate().filter_map(to_item).collect();
    Ok(Json(Paginated { items, next: None }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TeachRequest {
    category: CategoryPath,
    #[serde(default)]
    title: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    text: String,
    /// Hides the listing from visitors, and from the model that answers them.
    #[serde(default)]
    private: bool,
}

async fn teach_text(
    Moderator(context): Moderator,
    Json(request): Json<TeachRequest>,
) -> HttpResult<Json<ChangeResponse>> {
    let TeachRequest { category, title, description, text, private } = request;
    let category = resolve_category(&context, &category)?;
    let document = Document { title, description, text, ..Document::default() };
    execute_command(&context, Command::AddListing { document, category, private }).await
}
