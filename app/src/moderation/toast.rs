//! The notice of the change that the moderator has just made.

use hamcod_core::HistoryEntry;
use leptos::prelude::*;

use super::form::FormContext;
use super::history::{DetailsLink, UndoForm};

/// Renders nothing if `entry` is `None`.
#[component]
pub fn Toast<'a>(context: FormContext<'a>, entry: Option<&'a HistoryEntry>) -> Option<AnyView> {
    entry.map(|entry| {
        view! {
            <div class="toast" role="status">
                <span>{entry.summary.clone()}</span>
                <DetailsLink links=context.links entry />
                <UndoForm context entry has_shortcut=true />
            </div>
        }
        .into_any()
    })
}
