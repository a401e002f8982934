//! Returns the browser to the page that a moderation form was submitted from.

use axum::Extension;
use axum::http::uri::PathAndQuery;
use axum::response::{IntoResponse, Redirect, Response};
use hamcod_app::moderation::Tab;
use hamcod_app::routes;
use serde::Deserialize;

use crate::error::ReturnPath;
use crate::extract::request_context::RequestContext;
use crate::form_error::FormError;

const SEARCH_PREFIX: &str = "/search?";

/// The hidden fields of every moderation form.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FormOrigin {
    #[serde(rename = "back")]
    return_path: String,
    /// The index of the review item that contained the form.
    #[serde(rename = "at")]
    item_index: String,
}

impl FormOrigin {
    /// Accepts only moderation, category and search paths, which prevents an open redirect.
    pub fn get_return_path(&self) -> String {
        let path = self.return_path.parse::<PathAndQuery>().ok().map(|path| path.to_string());
        let prefixes = [routes::PREFIX, "/browse/", SEARCH_PREFIX];
        path.filter(|path| prefixes.iter().any(|prefix| path.starts_with(prefix)))
            .unwrap_or_else(|| Tab::Suggestions.get_path().into())
    }

    pub fn is_search_page(&self) -> bool {
        self.return_path.starts_with(SEARCH_PREFIX)
    }

    pub fn is_page_editor(&self) -> bool {
        let prefix = routes::PAGE_EDITOR.trim_end_matches("{page}");
        self.return_path.starts_with(prefix)
    }

    /// Redirects back after an action that cannot be undone, or shows its error.
    pub fn redirect_back(
        &self,
        context: &RequestContext,
        result: Result<(), impl Into<FormError>>,
    ) -> Response {
        match result {
            Ok(()) => {
                Redirect::to(&context.links().build_url(&self.get_return_path())).into_response()
            }
            Err(error) => self.build_error_response(error),
        }
    }

    /// Redirects back, to a notice of `change` with an Undo button.
    pub fn redirect_back_with_undo(&self, context: &RequestContext, change: u64) -> Response {
        self.redirect_with_undo(&context.links().build_url(&self.get_return_path()), change)
    }

    /// Redirects to `url`, which then shows a notice of `change` with an Undo button.
    pub fn redirect_with_undo(&self, url: &str, change: u64) -> Response {
        let separator = if url.contains('?') { '&' } else { '?' };
        let index = self.item_index.parse::<usize>().map(|index| format!("&at={index}"));
        Redirect::to(&format!("{url}{separator}done={change}{}", index.unwrap_or_default()))
            .into_response()
    }

    /// The form again with `error` or, failing that, an error page that links back to it.
    pub fn build_error_response(&self, error: impl Into<FormError>) -> Response {
        (Extension(ReturnPath(self.get_return_path())), error.into()).into_response()
    }
}
