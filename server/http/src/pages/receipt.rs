//! The page that a suggestion form redirects to, so that a reload submits nothing.

use axum::extract::Query;
use axum::response::{IntoResponse, Redirect, Response};
use hamcod_app::pages::{NoticeKind, NoticePage};
use hamcod_core::{CategoryId, CategoryPath, SuggestedChange};
use serde::Deserialize;

use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReceiptKind {
    Mailed,
    Sent,
    Confirmed,
    Voted,
}

#[derive(Deserialize)]
pub struct ReceiptQuery {
    /// The category that the page links back to.
    #[serde(default)]
    category: CategoryPath,
}

pub fn redirect_to_receipt(
    context: &RequestContext,
    change: &SuggestedChange,
    kind: ReceiptKind,
) -> Response {
    let tree = context.directory().tree();
    let category = change.from().or(change.to()).unwrap_or(CategoryId::ROOT);
    let path = tree.path(tree.find_visible_ancestor(category, context.audience()));
    let segment = match kind {
        ReceiptKind::Mailed => "mailed",
        ReceiptKind::Sent => "sent",
        ReceiptKind::Confirmed => "confirmed",
        ReceiptKind::Voted => "voted",
    };
    Redirect::to(&context.links().build_receipt_url(segment, &path)).into_response()
}

pub async fn show_receipt(
    context: RequestContext,
    PathParams(kind): PathParams<ReceiptKind>,
    Query(ReceiptQuery { category }): Query<ReceiptQuery>,
) -> Response {
    let (heading, message) = match kind {
        ReceiptKind::Mailed => (
            "Check your mail",
            "Open the link that we mailed you to make your suggestion count. Each suggestion gets one link, until that expires.",
        ),
        ReceiptKind::Sent => ("Thank you", "Your suggestion is with the moderators."),
        ReceiptKind::Confirmed => (
            "Thank you",
            "Your suggestion is confirmed and with the moderators. We will mail you what they decide.",
        ),
        ReceiptKind::Voted => ("Thank you", "Your recommendation counts."),
    };
    let directory = context.directory();
    let category =
        directory.queries.find_category(&category, context.audience()).unwrap_or(CategoryId::ROOT);
    let path = directory.tree().path(category);
    let label = format!("Go to {}", if path.is_root() { "the directory" } else { path.name() });
    context.render(NoticePage {
        kind: NoticeKind::Success,
        heading: heading.into(),
        message: message.into(),
        next_link: (label, context.links().build_category_url(&path)),
    })
}
