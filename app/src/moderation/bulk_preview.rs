//! The preview of a bulk action, in which the moderator can exclude items.

use hamcod_core::{ListingSummary, SuggestionId};
use leptos::prelude::*;

use super::content::IntroParagraph;
use super::form::{FormContext, OfferedPagesInput, PostForm, PreviewedItemsInput};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::destination::DestinationField;
use crate::components::listing::ListingContent;
use crate::components::prediction::ConfidenceMeter;
use crate::components::suggestion::{SuggestionContent, SuggestionSummary};
use crate::{CategoryChoice, Links, routes};

pub struct BulkPreview {
    pub tab: Tab,
    pub heading: String,
    /// The path that the form posts to, relative to [`routes::PREFIX`].
    pub action: String,
    pub return_path: String,
    pub items: Vec<BulkItem>,
    /// The categories to choose from, if the action needs a destination.
    pub destination_choices: Option<Vec<CategoryChoice>>,
}

pub enum BulkItem {
    Page(ListingSummary),
    Suggestion(SuggestionId, SuggestionSummary),
}

impl Panel for BulkPreview {
    fn get_tab(&self) -> Tab {
        self.tab
    }

    fn get_title(&self) -> String {
        self.heading.clone()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let context = FormContext { return_path: &self.return_path, item_index: None, ..context };
        let action = format!("{}/{}", routes::PREFIX, self.action);
        let offered_input = self.destination_choices.is_some().then(|| {
            let pages = self.items.iter().filter_map(|item| match item {
                BulkItem::Page(listing) => Some(listing.page),
                BulkItem::Suggestion(..) => None,
            });
            view! { <OfferedPagesInput pages=pages.collect() /> }
        });
        let instructions = if offered_input.is_some() {
            "Nothing has changed yet. A page that you untick stays in the inbox until a person files it. One Undo takes it all back."
        } else {
            "Nothing has changed yet. Untick any that should stay as they are. One Undo takes it all back."
        };
        let destination_field = self
            .destination_choices
            .map(|choices| view! { <DestinationField links legend="File them in" choices /> });
        let previewed: Vec<_> = self.items.iter().map(|item| item.get_field().1).collect();
        let items = self.items.iter().map(|item| render_item(links, item)).collect_view();
        view! {
            <IntroParagraph text=instructions />
            <PostForm context action class="stack">
                {destination_field}
                {offered_input}
                <PreviewedItemsInput items=previewed />
                <h2 class="unseen">"What it would change"</h2>
                <ul class="ticked">{items}</ul>
                <div class="buttons pinned">
                    <button class="primary">"Go ahead with the ticked"</button>
                    <a href=links.build_url(context.return_path)>"Cancel"</a>
                </div>
            </PostForm>
        }
        .into_any()
    }
}

impl BulkItem {
    /// The name and value of the item's checkbox.
    fn get_field(&self) -> (&'static str, String) {
        match self {
            Self::Page(listing) => ("spot", listing.listing_key().to_string()),
            Self::Suggestion(id, _) => ("suggestion", id.to_string()),
        }
    }
}

fn render_item(links: &Links, item: &BulkItem) -> AnyView {
    let (name, value) = item.get_field();
    let title = match item {
        BulkItem::Page(listing) => &listing.title,
        BulkItem::Suggestion(_, suggestion) => &suggestion.listing.title,
    };
    let (content, placement) = match item {
        BulkItem::Page(listing) => (
            view! { <ListingContent links listing /> }.into_any(),
            listing.proposal.filter(|placement| !placement.category.is_root()),
        ),
        BulkItem::Suggestion(_, suggestion) => {
            (view! { <SuggestionContent links suggestion /> }.into_any(), None)
        }
    };
    let confidence = placement.map(|placement| placement.confidence);
    view! {
        <li>
            <input type="checkbox" name=name value=value checked aria-label=title.clone() />
            <div>{content}</div>
            <ConfidenceMeter confidence />
        </li>
    }
    .into_any()
}
