//! The extractor for a public page on which a moderator can select listings.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use hamcod_app::moderation::Selection;
use hamcod_directory::Error;

use super::request_context::RequestContext;
use crate::error::{HttpError, HttpResult};

pub struct PageSelection(pub Selection);

impl<S: Sync> FromRequestParts<S> for PageSelection {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> HttpResult<Self> {
        let context = RequestContext::from_request_parts(parts, state).await?;
        if context.actor.branch().is_none() {
            return Ok(Self(Selection::default()));
        }
        let pairs = parts.uri.query().unwrap_or_default().split('&');
        let (done, others): (Vec<_>, Vec<_>) = pairs.partition(|pair| pair.starts_with("done="));
        let return_path = match others.join("&") {
            query if query.is_empty() => parts.uri.path().to_owned(),
            query => format!("{}?{query}", parts.uri.path()),
        };
        let number = done.last().and_then(|pair| pair.strip_prefix("done=")?.parse().ok());
        let last_change = match number {
            Some(number) => {
                match context.directory().change_log.get_history_entry(&context.actor, number).await
                {
                    Err(Error::NotFound(_)) => None,
                    result => result?,
                }
            }
            None => None,
        };
        Ok(Self(Selection { return_path, last_change }))
    }
}
