//! Saving a link, and the list of recent saves.

use hamcod_core::{CategoryPath, Document, ListingSummary};
use leptos::prelude::*;

use super::content::{EmptyState, TitledSection};
use super::form::{FormContext, PostForm};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::destination::DestinationField;
use crate::components::form::{HiddenInput, TextAreaField, TextField};
use crate::components::listing::{ListingContent, PersonalNote};
use crate::components::navigation::CategoryLink;
use crate::{CategoryChoice, Links, routes};

pub struct SaveLinkPanel {
    pub document: Document,
    pub fetch_error: Option<String>,
    /// The root if the model abstains.
    pub prediction: CategoryChoice,
    pub choices: Vec<CategoryChoice>,
    pub private: bool,
    /// Whether the browser returns to the link after saving it.
    pub returns_to_link: bool,
}

/// A page's first listing, or its entry in the inbox.
pub struct SavedPage {
    pub path: CategoryPath,
    pub listing: ListingSummary,
    pub note: String,
}

pub struct SavedLinkPanel {
    pub page: SavedPage,
    /// False if the link had been saved before.
    pub is_new: bool,
    /// Whether the browser is about to return to the link.
    pub returns_to_link: bool,
}

pub struct SavedLinksPanel {
    pub pages: Vec<SavedPage>,
    pub bookmarklet: String,
    pub site_name: String,
}

impl Panel for SaveLinkPanel {
    fn get_tab(&self) -> Tab {
        Tab::SavedLinks
    }

    fn get_title(&self) -> String {
        "Save a link".into()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let Self { document, fetch_error, prediction, choices, private, returns_to_link } = *self;
        let Document { url, title, description, .. } = document;
        let url = url.map(String::from).unwrap_or_default();
        let destination = match prediction.path.is_root() {
            true => "The model is not sure where this belongs. Unless you choose a category, it goes to the inbox.".into_any(),
            false => view! {
                "The model suggests "
                <CategoryLink links path=&prediction.path />
                "."
            }.into_any(),
        };
        let fetch_error = fetch_error.map(|reason| {
            view! {
                <p class="hint">
                    {format!(
                        "The page could not be read, so only these details are saved: {reason}.",
                    )}
                </p>
            }
        });
        view! {
            <PostForm context action=routes::SAVE_LINK class="stack save-link">
                <HiddenInput name="url" value=url.clone() />
                {returns_to_link.then(|| view! { <HiddenInput name="return" value="on" /> })}
                <p class="site">{url}</p>
                <div class="save-bar">
                    <p class="guess shown">{destination}</p>
                    <button class="primary" autofocus>
                        "Save"
                    </button>
                </div>
                {fetch_error}
                <div class="halves">
                    <div class="stack">
                        <TextField label="Title" name="title" value=title />
                        <TextField label="Tags, separated by commas" name="tags" />
                        <TextAreaField label="Note, which visitors never see" name="note" />
                        <TextAreaField label="Description" name="description" value=&description />
                        <label class="tick">
                            <input type="checkbox" name="private" checked=private />
                            "Hide it from visitors"
                        </label>
                    </div>
                    <div class="stack">
                        <DestinationField
                            links
                            legend="Category"
                            choices
                            root_label="Let the model file it"
                        />
                        <TextField label="Or create one, as A/B/C" name="new_category" />
                    </div>
                </div>
                <div class="buttons">
                    <button>"Save"</button>
                </div>
            </PostForm>
        }
        .into_any()
    }
}

impl Panel for SavedLinkPanel {
    fn get_tab(&self) -> Tab {
        Tab::SavedLinks
    }

    fn get_title(&self) -> String {
        let verb = if self.is_new { "Saved" } else { "Already saved" };
        match &self.page.path {
            path if path.is_root() => format!("{verb} to the inbox"),
            path => format!("{verb} in {}", path.name()),
        }
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let return_link = self.page.listing.url.as_ref().map(|url| {
            view! {
                <a class="button primary" href=url.to_string()>
                    "Back to the page"
                </a>
            }
        });
        view! {
            {self
                .returns_to_link
                .then(|| view! { <p class="lead">"Returning to the page in a moment."</p> })}
            <h2 class="unseen">"The link"</h2>
            <ul class="listings">{render_saved_page(links, self.page)}</ul>
            <div class="buttons report-actions">
                {return_link} <a class="button" href=links.build_url(routes::SAVED_LINKS)>
                    "Recent saves"
                </a>
            </div>
        }
        .into_any()
    }
}

impl Panel for SavedLinksPanel {
    fn get_tab(&self) -> Tab {
        Tab::SavedLinks
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let list = match self.pages.is_empty() {
            true => view! { <EmptyState text="The links that you save appear here." /> }.into_any(),
            false => {
                let rows = self.pages.into_iter().map(|page| render_saved_page(links, page));
                view! { <ul class="listings">{rows.collect_view()}</ul> }.into_any()
            }
        };
        view! {
            <form class="finder" method="get" action=links.build_url(routes::SAVE_LINK)>
                <label for="saved-url">"Address"</label>
                <input id="saved-url" type="text" inputmode="url" name="url" required />
                <button class="primary">"Save a link"</button>
            </form>
            <p class="hint">
                "To save the page that you are reading, drag "
                <a href=self.bookmarklet>{format!("Save to {}", self.site_name)}</a>
                " to your bookmarks bar. On an Android phone, install this site from the browser’s menu, and share links to it."
            </p>
            <TitledSection title="Recent saves">{list}</TitledSection>
        }
        .into_any()
    }
}

fn render_saved_page(links: &Links, SavedPage { path, listing, note }: SavedPage) -> AnyView {
    let location = match path.is_root() {
        true => view! { <a href=links.build_url(routes::INBOX)>"Inbox"</a> }.into_any(),
        false => view! { <CategoryLink links path=&path /> }.into_any(),
    };
    view! {
        <li>
            <ListingContent links listing=&listing />
            <PersonalNote note />
            <div class="meta">
                {location}
                <time class="site">{listing.added_at.format("%-d %B %Y").to_string()}</time>
                <a
                    href=links.build_url(&routes::build_page_editor_path(listing.page))
                    aria-label=format!("Edit {}", listing.title)
                >
                    "Edit"
                </a>
            </div>
        </li>
    }
    .into_any()
}
