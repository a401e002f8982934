//! The preview of an action on the listings that a moderator selected.

use hamcod_core::{CategoryPath, ListingSummary, format_count, format_number};
use leptos::prelude::*;

use super::content::{EmptyState, IntroParagraph};
use super::form::{ActionButton, CategoryField, FormContext, PostForm, PreviewedItemsInput};
use super::panel::Panel;
use super::selection::BulkAction;
use super::tab::Tab;
use crate::components::form::TextField;
use crate::components::listing::ListingHeading;
use crate::{Links, routes};

pub struct SelectionPreview {
    pub action: BulkAction,
    /// The listings that the action would change, each with its category.
    pub listings: Vec<(CategoryPath, ListingSummary)>,
    /// The number of selected listings that it would not change.
    pub skipped_count: u64,
    /// Whether more were selected than one change takes.
    pub is_truncated: bool,
    pub return_path: String,
}

impl Panel for SelectionPreview {
    fn get_tab(&self) -> Tab {
        Tab::Categories
    }

    fn get_title(&self) -> String {
        let listings = format_count(self.listings.len() as u64, "listing", "listings");
        match self.action {
            BulkAction::SendToInbox => format!("Send {listings} to the inbox"),
            action => format!("{} {listings}", action.get_verb_and_label().1),
        }
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let context = FormContext { return_path: &self.return_path, item_index: None, ..context };
        let return_url = links.build_url(&self.return_path);
        let notices = self.list_notices().map(|text| view! { <p class="tip">{text}</p> });
        let notices = notices.collect_view();
        if self.listings.is_empty() {
            return view! {
                {notices}
                <EmptyState text="There is nothing to change." />
                <a class="button" href=return_url>
                    "Go back"
                </a>
            }
            .into_any();
        }
        let (verb, label) = self.action.get_verb_and_label();
        let field = match self.action {
            BulkAction::Move => {
                view! { <CategoryField links id="to" label="Move them to" /> }.into_any()
            }
            BulkAction::Tag => {
                view! { <TextField label="Tags, separated by commas" name="tags" /> }.into_any()
            }
            _ => ().into_any(),
        };
        let untag_button = (self.action == BulkAction::Tag).then(|| {
            let action = routes::build_listing_action_path("untag");
            view! { <ActionButton context action label="Remove these tags" /> }
        });
        let class = if self.action == BulkAction::Remove { "danger" } else { "primary" };
        let label = match self.action {
            BulkAction::SendToInbox => "Send the ticked to the inbox".to_owned(),
            _ => format!("{label} the ticked"),
        };
        let keys = self.listings.iter().map(|(_, listing)| listing.listing_key().to_string());
        let items = self.listings.iter().map(|(path, listing)| render_item(links, path, listing));
        view! {
            <IntroParagraph text=format!(
                "Nothing has changed yet. {} One Undo takes it all back.",
                describe_effect(self.action),
            ) />
            {notices}
            <PostForm context action=routes::build_listing_action_path(verb) class="stack preview">
                <PreviewedItemsInput items=keys.collect() />
                {field}
                <h2 class="unseen">"What it would change"</h2>
                <ul class="ticked">{items.collect_view()}</ul>
                <div class="buttons pinned">
                    <button class=class>{label}</button>
                    {untag_button}
                    <a href=return_url>"Cancel"</a>
                </div>
            </PostForm>
        }
        .into_any()
    }
}

impl SelectionPreview {
    fn list_notices(&self) -> impl Iterator<Item = String> + use<> {
        let reason = match self.action {
            BulkAction::Confirm => "not filed by the model, or ",
            BulkAction::Publish => "public already, or ",
            BulkAction::Hide => "private already, or ",
            BulkAction::SendToInbox => "in the inbox already, or ",
            BulkAction::Move | BulkAction::Tag | BulkAction::Remove => "",
        };
        let skipped = format_count(self.skipped_count, "listing is", "listings are");
        let shown = format_number(self.listings.len() as u64);
        let notices = [
            (self.skipped_count > 0).then(|| {
                format!("{skipped} left out: {reason}not in a category that you moderate.")
            }),
            self.is_truncated.then(|| {
                format!("More are selected than one change can take. These are the first {shown}.")
            }),
        ];
        notices.into_iter().flatten()
    }
}

fn describe_effect(action: BulkAction) -> &'static str {
    match action {
        BulkAction::Move => "The model learns from the move.",
        BulkAction::Tag => "Their other tags stay.",
        BulkAction::Confirm => "They will count as filed by you, and the model will not move them.",
        BulkAction::Publish => "Visitors will see them, and the names of their categories.",
        BulkAction::Hide => "Only moderators will see them.",
        BulkAction::SendToInbox => {
            "They leave their categories. A page with no other listing waits until a person files it."
        }
        BulkAction::Remove => "No import brings them back.",
    }
}

fn render_item(links: &Links, path: &CategoryPath, listing: &ListingSummary) -> AnyView {
    let key = listing.listing_key().to_string();
    view! {
        <li>
            <input type="checkbox" name="spot" value=key checked aria-label=listing.title.clone() />
            <div>
                <ListingHeading links listing title=listing.title.clone().into_any() />
                <small>{describe_location(path)}</small>
            </div>
        </li>
    }
    .into_any()
}

pub(super) fn describe_location(path: &CategoryPath) -> String {
    if path.is_root() { "In the inbox".into() } else { path.to_breadcrumbs() }
}
