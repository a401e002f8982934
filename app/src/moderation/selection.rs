//! The controls with which a moderator selects listings on a search or category page.

use hamcod_core::{CategoryPath, HistoryEntry, ListingSummary, format_number};
use leptos::prelude::*;
use serde::Deserialize;

use super::form::{ActionButton, FormContext};
use super::toast::Toast;
use crate::components::form::HiddenInput;
use crate::islands::shortcuts::Shortcuts;
use crate::{LayoutContext, routes};

const FORM_ID: &str = "selection";

/// The state of a page that offers bulk actions. It is empty unless the viewer is a moderator.
#[derive(Default)]
pub struct Selection {
    /// The page's own path and query, to which an action returns.
    pub return_path: String,
    /// The change that the moderator has just made.
    pub last_change: Option<HistoryEntry>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BulkAction {
    Move,
    Tag,
    Confirm,
    Publish,
    Hide,
    SendToInbox,
    Remove,
}

impl BulkAction {
    const ALL: [Self; 7] = [
        Self::Move,
        Self::Tag,
        Self::Confirm,
        Self::Publish,
        Self::Hide,
        Self::SendToInbox,
        Self::Remove,
    ];

    /// The last segment of the action's URL, and its label.
    pub(super) fn get_verb_and_label(self) -> (&'static str, &'static str) {
        match self {
            Self::Move => ("move", "Move"),
            Self::Tag => ("tag", "Tag"),
            Self::Confirm => ("confirm", "Confirm"),
            Self::Publish => ("publish", "Publish"),
            Self::Hide => ("hide", "Hide"),
            Self::SendToInbox => ("send_to_inbox", "Send to inbox"),
            Self::Remove => ("remove", "Remove"),
        }
    }
}

/// "Select all", the actions on the selected listings, and the notice of the last action. Renders
/// nothing unless the viewer is a moderator.
#[component]
pub fn SelectionBar<'a>(
    layout: &'a LayoutContext,
    selection: &'a Selection,
    /// The number of listings on all pages of the list.
    match_count: u64,
    /// The fields from which the server finds those listings again.
    source_fields: Vec<(&'static str, String)>,
) -> Option<AnyView> {
    layout.viewer.branch.as_ref()?;
    let path = &selection.return_path;
    let context =
        FormContext { links: &layout.links, page_path: path, return_path: path, item_index: None };
    let render_button = |action: BulkAction| {
        let (verb, label) = action.get_verb_and_label();
        let action = routes::build_selection_preview_path(verb);
        view! { <ActionButton context action label=format!("{label}…") /> }
    };
    let form = (match_count > 0).then(|| {
        let inputs =
            source_fields.into_iter().map(|(name, value)| view! { <HiddenInput name value /> });
        view! {
            <form id=FORM_ID class="selection" method="post">
                <HiddenInput name="back" value=path />
                {inputs.collect_view()}
                <label class="tick">
                    <input type="checkbox" name="all" />
                    {format!("Select all {}", format_number(match_count))}
                </label>
                <div class="buttons" role="group" aria-label="Act on the selected listings">
                    {BulkAction::ALL.map(render_button)}
                </div>
            </form>
        }
    });
    let bar = view! {
        {form}
        <Toast context entry=selection.last_change.as_ref() />
        <Shortcuts />
    };
    Some(bar.into_any())
}

/// Renders nothing unless the viewer moderates `listing`, whose category is at `path`.
#[component]
pub fn SelectionCheckbox<'a>(
    layout: &'a LayoutContext,
    listing: &'a ListingSummary,
    path: &'a CategoryPath,
) -> Option<AnyView> {
    // An inbox page is shown only to those who moderate it.
    (layout.viewer.moderates(path) || listing.category.is_root()).then(|| {
        view! {
            <input
                type="checkbox"
                class="select"
                form=FORM_ID
                name="spot"
                value=listing.listing_key().to_string()
                aria-label=format!("Select {}", listing.title)
            />
        }
        .into_any()
    })
}
