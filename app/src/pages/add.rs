//! Adding a site takes two steps, so that the model's prediction is shown without JavaScript too.

use hamcod_core::{CategoryPath, ListingSummary};
use leptos::prelude::*;

use crate::components::destination::DestinationField;
use crate::components::form::{ErrorMessage, HiddenInput};
use crate::components::listing::ListingContent;
use crate::components::prediction::PredictionMessage;
use crate::components::submitter::SubmitterFields;
use crate::islands::site_fields::{SiteFields, SiteInput};
use crate::{CategoryChoice, LayoutContext, Links, PageView, Submitter};

pub struct AddSiteDetailsPage {
    pub site: SiteInput,
    /// The category that the visitor came from.
    pub category: CategoryPath,
    pub error: Option<String>,
    /// Builds absolute URLs for the bookmarklet, which runs on other sites.
    pub public_links: Links,
}

pub struct AddSiteCategoryPage {
    pub site: SiteInput,
    /// A preview of the listing.
    pub listing: ListingSummary,
    /// The root if the model abstains.
    pub prediction: CategoryChoice,
    pub choices: Vec<CategoryChoice>,
    pub selected: CategoryPath,
    pub note: String,
    pub submitter: Submitter,
    pub error: Option<String>,
}

impl PageView for AddSiteDetailsPage {
    const HAS_ISLANDS: bool = true;

    fn get_title(&self) -> Option<String> {
        Some("Add a site".into())
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        view! {
            <div class="narrow">
                <p class="step">"Step 1 of 2"</p>
                <h1>"Add a site"</h1>
                <p class="lead">
                    "Describe it, and the directory will show you where it would go."
                </p>
                <form class="stack" method="post" action=links.build_url("/add")>
                    <ErrorMessage message=self.error />
                    <SiteFields endpoint=links.build_url("/api/v1/classify") site=self.site />
                    <HiddenInput name="choice" value=self.category.to_string() />
                    <div class="buttons">
                        <button class="primary">"Find its place"</button>
                        <button formaction=links.build_url("/add/read") formnovalidate>
                            "Fill in from the site"
                        </button>
                    </div>
                </form>
                <p class="invitation">
                    "Drag "
                    <a href=self
                        .public_links
                        .build_bookmarklet()>{format!("Add to {}", layout.site_name)}</a>
                    " to your bookmarks bar, and one click brings any page that you are reading here."
                </p>
            </div>
        }
        .into_any()
    }
}

impl PageView for AddSiteCategoryPage {
    const HAS_ISLANDS: bool = true;

    fn get_title(&self) -> Option<String> {
        Some("Add a site".into())
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        view! {
            <div class="narrow">
                <p class="step">"Step 2 of 2"</p>
                <h1>"Choose its place"</h1>
                <h2 class="unseen">"The listing"</h2>
                <div class="panel listing">
                    <ListingContent links listing=&self.listing />
                </div>
                <form class="stack" method="post" action=links.build_url("/add/send")>
                    <ErrorMessage message=self.error />
                    <PredictionMessage links prediction=&self.prediction />
                    <HiddenInput name="url" value=self.site.url />
                    <HiddenInput name="title" value=self.site.title />
                    <HiddenInput name="description" value=self.site.description />
                    <DestinationField
                        links
                        legend="Where does it belong?"
                        choices=self.choices
                        selected=self.selected
                    />
                    <SubmitterFields
                        submitter=self.submitter
                        note=Some(self.note)
                        action_label="Add it"
                    />
                </form>
            </div>
        }
        .into_any()
    }
}
