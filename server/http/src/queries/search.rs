//! The parameters of a search, for the page, the feed and the API.

use hamcod_core::CategoryPath;
use hamcod_directory::Result;
use hamcod_search::SearchRequest;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::extract::request_context::RequestContext;

/// The query parameters of a search or a feed.
#[derive(Deserialize, JsonSchema)]
pub struct SearchParams {
    #[serde(default)]
    pub q: String,
    #[serde(default, rename = "in")]
    pub within: CategoryPath,
    pub page: Option<usize>,
}

impl SearchParams {
    pub fn to_query(&self, context: &RequestContext) -> Result<SearchRequest<'_>> {
        let audience = context.audience();
        let within = context.directory().queries.find_category(&self.within, audience)?;
        Ok(SearchRequest { text: self.q.trim(), within, audience, page: self.page.unwrap_or(1) })
    }
}

/// Counts a submitted search for the health page, if it found nothing.
pub fn count_search(context: &RequestContext, request: SearchRequest<'_>, result_count: u64) {
    if result_count == 0 && request.page <= 1 {
        context.services().search_log.record_empty_search(request.text, request.within);
    }
}
