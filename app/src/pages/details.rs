//! One page in full. A document without a URL can only be read here.

use hamcod_core::{CategoryPath, ListingSummary, Page};
use leptos::prelude::*;

use crate::components::listing::{ListingActions, ListingBadges, ListingContent, PersonalNote};
use crate::components::navigation::{Breadcrumbs, CategoryLink};
use crate::{LayoutContext, PageView};

pub struct DetailsPage {
    pub page: Page,
    pub listings: Vec<(CategoryPath, ListingSummary)>,
    pub similar: Vec<(CategoryPath, ListingSummary)>,
}

impl PageView for DetailsPage {
    fn get_title(&self) -> Option<String> {
        Some(self.page.document.display_title())
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        let document = self.page.document;
        let first_path = self.listings.first().map(|(path, _)| path.clone()).unwrap_or_default();
        let render_listing = |(path, listing): &(CategoryPath, ListingSummary)| {
            view! {
                <li>
                    <div class="meta">
                        <span>
                            <CategoryLink links path />
                            " "
                            <ListingBadges links listing />
                        </span>
                        <ListingActions layout listing path has_similar_link=false />
                    </div>
                </li>
            }
        };
        let render_similar = |(path, listing): &(CategoryPath, ListingSummary)| {
            view! {
                <li>
                    <ListingContent links listing />
                    <div class="meta">
                        <CategoryLink links path />
                    </div>
                </li>
            }
        };
        let external_link = document.url.as_ref().map(|url| {
            view! {
                <p>
                    <a rel="nofollow" href=url.to_string()>
                        {url.to_string()}
                    </a>
                </p>
            }
        });
        let similar = (!self.similar.is_empty()).then(|| {
            view! {
                <h2 class="rule" id="similar">
                    "Similar sites"
                </h2>
                <ul class="listings">{self.similar.iter().map(render_similar).collect_view()}</ul>
            }
        });
        let listings_heading =
            if self.listings.is_empty() { "Waiting in the inbox" } else { "Listed in" };
        // The text of an external page belongs to its publisher, and is not republished.
        let shows_text = document.url.is_none() && !document.text.is_empty();
        view! {
            <Breadcrumbs links path=&first_path />
            <article class="details">
                <h1>{document.display_title()}</h1>
                {external_link}
                {(!document.description.is_empty())
                    .then(|| view! { <p class="lead">{document.description}</p> })}
                <PersonalNote note=self.page.state.note />
                {shows_text.then(|| view! { <div class="text">{document.text}</div> })}
                <h2 class="rule">{listings_heading}</h2>
                <ul class="listings">{self.listings.iter().map(render_listing).collect_view()}</ul>
                {similar}
                <p class="invitation">
                    {format!("Added on {}.", self.page.added_at.format("%-d %B %Y"))}
                </p>
            </article>
        }
        .into_any()
    }
}
