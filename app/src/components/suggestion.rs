//! A read-only view of a suggestion.

use hamcod_core::{CategoryPath, ListingSummary, SuggestionKind};
use leptos::prelude::*;

use super::listing::ListingContent;
use super::navigation::CategoryLink;
use crate::Links;

/// A suggestion, with its categories resolved to paths.
pub struct SuggestionSummary {
    pub kind: SuggestionKind,
    pub listing: ListingSummary,
    pub from: Option<CategoryPath>,
    pub to: Option<CategoryPath>,
    pub notes: Vec<String>,
}

/// The listing, followed by the suggested change.
#[component]
pub fn SuggestionContent<'a>(links: &'a Links, suggestion: &'a SuggestionSummary) -> AnyView {
    view! {
        <div class="listing">
            <ListingContent links listing=&suggestion.listing />
        </div>
        <SuggestionDetails links suggestion />
    }
    .into_any()
}

/// The suggested change and its notes, without the listing.
#[component]
pub fn SuggestionDetails<'a>(links: &'a Links, suggestion: &'a SuggestionSummary) -> AnyView {
    let (source_label, destination_label) = match suggestion.kind {
        SuggestionKind::Move => ("Move from", "To"),
        SuggestionKind::Flag => ("Misfiled in", ""),
        SuggestionKind::Delete => ("Remove from", ""),
        SuggestionKind::Add => ("", "Add to"),
        SuggestionKind::Vote => ("Recommend in", ""),
    };
    let render_row = |label: &'static str, value: AnyView| {
        view! {
            <dt>{label}</dt>
            <dd>{value}</dd>
        }
    };
    let render_link = |path: &CategoryPath| view! { <CategoryLink links path /> }.into_any();
    let render_note = |note: &String| view! { <q>{note.clone()}</q> }.into_any();
    let destination = suggestion.to.as_ref().map(render_link).or_else(|| {
        (suggestion.kind == SuggestionKind::Add).then(|| "Wherever the model files it".into_any())
    });
    view! {
        <dl class="wish">
            {suggestion.from.as_ref().map(|path| render_row(source_label, render_link(path)))}
            {destination.map(|destination| render_row(destination_label, destination))}
            {suggestion
                .notes
                .iter()
                .map(|note| render_row("Note", render_note(note)))
                .collect_view()}
        </dl>
    }
    .into_any()
}
