//! Summarizes a suggestion for pages and the API.

use hamcod_app::pages::SuggestionSummary;
use hamcod_core::{CategoryId, ListingSummary, Page, Suggestion};

use crate::extract::request_context::RequestContext;

/// A category that the caller may not see is replaced by its nearest visible ancestor.
pub fn summarize_suggestion(
    context: &RequestContext,
    suggestion: &Suggestion,
    page: &Page,
) -> SuggestionSummary {
    let change = &suggestion.change;
    let tree = context.directory().tree();
    let get_path = |id| tree.path(tree.find_visible_ancestor(id, context.audience()));
    SuggestionSummary {
        kind: change.kind(),
        listing: ListingSummary::new(page, change.from().unwrap_or(CategoryId::ROOT)),
        from: change.from().filter(|from| !from.is_root()).map(get_path),
        to: change.to().map(get_path),
        notes: Vec::from_iter(Some(suggestion.note.clone()).filter(|note| !note.is_empty())),
    }
}
