//! The extractor for moderation pages: a moderator, a category in their branch, and the query
//! parameters that those pages share.

use axum::extract::{FromRequestParts, Query, RawPathParams};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use hamcod_app::Pagination;
use hamcod_core::CategoryId;
use hamcod_directory::{Error, Result};
use serde::Deserialize;

use super::request_context::RequestContext;
use super::roles::Moderator;
use crate::actions::news::PickRanking;
use crate::actions::users::UserVerb;
use crate::error::HttpError;

pub const REVIEW_ITEMS_PER_PAGE: usize = 20;

pub struct ModeratorContext {
    pub context: RequestContext,
    /// The `{category}` path parameter, or else the root of the moderator's branch.
    pub category: CategoryId,
    pub query: ModerationQuery,
    /// The current path and query, without the parameters that describe the last action.
    pub return_path: String,
}

#[derive(Default, Deserialize)]
pub struct ModerationQuery {
    pub page: Option<usize>,
    /// The change that the moderator has just made.
    #[serde(rename = "done")]
    pub last_change: Option<u64>,
    /// The index of the review item that `last_change` was about.
    #[serde(rename = "at")]
    pub item_index: Option<usize>,
    pub before: Option<u64>,
    /// Limits the queue of the model's placements to the import with this history entry.
    pub import: Option<u64>,
    /// The user action that has just completed.
    #[serde(rename = "did")]
    pub completed_action: Option<UserVerb>,
    #[serde(default)]
    pub order: PickRanking,
}

impl<S: Send + Sync> FromRequestParts<S> for ModeratorContext {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let Moderator(context) = Moderator::from_request_parts(parts, state).await?;
        Self::from_url(context, parts).await.map_err(|error| HttpError(error).into_response())
    }
}

impl ModeratorContext {
    async fn from_url(context: RequestContext, parts: &mut Parts) -> Result<Self> {
        let Query(query) =
            Query::try_from_uri(&parts.uri).map_err(|error| Error::Invalid(error.body_text()))?;
        let parameters =
            RawPathParams::from_request_parts(parts, &()).await.map_err(|_| Error::not_found())?;
        let tree = context.directory().tree();
        let category = match parameters.iter().find(|(name, _)| *name == "category") {
            Some((_, id)) => id
                .parse()
                .ok()
                .map(|id| tree.find_live_category(CategoryId(id)))
                .filter(|&id| tree.get(id).is_some()),
            None => context.actor.branch(),
        };
        let category = category.ok_or_else(Error::not_found)?;
        let pairs = parts.uri.query().unwrap_or_default().split('&');
        let persistent_pairs = pairs.filter(|pair| {
            matches!(pair.split('=').next(), Some("page" | "before" | "order" | "import"))
        });
        let return_path =
            format!("{}?{}", parts.uri.path(), persistent_pairs.collect::<Vec<_>>().join("&"))
                .trim_end_matches('?')
                .to_owned();
        Ok(Self { query, return_path, ..Self::new(context, category, None)? })
    }

    /// Fails if the caller does not moderate `category`. The API uses this to run the same queries
    /// as the pages.
    pub fn new(context: RequestContext, category: CategoryId, page: Option<usize>) -> Result<Self> {
        if !context.actor.moderates(&context.directory().tree(), category) {
            return Err(Error::outside_branch());
        }
        Ok(Self {
            context,
            category,
            query: ModerationQuery { page, ..ModerationQuery::default() },
            return_path: String::new(),
        })
    }

    pub fn paginate(&self, item_count: usize) -> Pagination {
        Pagination::new(self.query.page, item_count as u64, REVIEW_ITEMS_PER_PAGE)
    }
}
