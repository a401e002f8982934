//! The form for flagging, moving, removing or recommending one listing.

use hamcod_core::{CategoryPath, ListingSummary, SuggestionKind};
use leptos::prelude::*;

use crate::components::destination::DestinationField;
use crate::components::form::{ErrorMessage, HiddenInput};
use crate::components::listing::{ListingContent, SUGGESTION_ACTIONS};
use crate::components::navigation::Breadcrumbs;
use crate::components::submitter::SubmitterFields;
use crate::{CategoryChoice, LayoutContext, PageView, Submitter};

pub struct SuggestionPage {
    pub kind: SuggestionKind,
    pub listing: ListingSummary,
    pub from: CategoryPath,
    pub choices: Vec<CategoryChoice>,
    pub selected: CategoryPath,
    pub note: String,
    pub submitter: Submitter,
    pub has_voted: bool,
    pub error: Option<String>,
}

impl PageView for SuggestionPage {
    const HAS_ISLANDS: bool = true;

    fn get_title(&self) -> Option<String> {
        Some(format!("Suggest a change to {}", self.listing.title))
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        let listing = &self.listing;
        let build_form_url = |kind| links.build_suggestion_url(kind, listing.page, &self.from);
        let render_tab = |(kind, label): (SuggestionKind, &'static str)| {
            view! {
                <a href=build_form_url(kind) aria-current=(kind == self.kind).then_some("page")>
                    {label}
                </a>
            }
        };
        let render_paragraph = |text: String| view! { <p>{text}</p> }.into_any();
        let category_name = self.from.name();
        let is_vote = self.kind == SuggestionKind::Vote;
        let (fields, action_label) = match self.kind {
            SuggestionKind::Vote if self.has_voted => (
                view! {
                    <p>"You recommend this site."</p>
                    <HiddenInput name="withdraw" value="yes" />
                }
                .into_any(),
                "Withdraw it",
            ),
            SuggestionKind::Vote => (
                render_paragraph(format!(
                    "Sites that many readers recommend rise in {category_name}. Each email address counts once."
                )),
                "Recommend it",
            ),
            SuggestionKind::Flag => (
                render_paragraph(format!(
                    "It does not belong in {category_name}, and you need not say where it does. The model learns that, and files it anew."
                )),
                "Take it out and refile it",
            ),
            SuggestionKind::Delete => (
                render_paragraph(format!(
                    "It should not be listed: it is gone, has changed, or was never any good. It leaves {category_name} and is not filed again."
                )),
                "Remove it",
            ),
            SuggestionKind::Move | SuggestionKind::Add => (
                view! {
                    <DestinationField
                        links
                        legend="Where does it belong?"
                        choices=self.choices
                        selected=self.selected
                    />
                }
                .into_any(),
                "Move it",
            ),
        };
        view! {
            <div class="narrow">
                <Breadcrumbs links path=&self.from />
                <h1>{if is_vote { "Recommend a site" } else { "Suggest a change" }}</h1>
                <h2 class="unseen">"The listing"</h2>
                <div class="panel listing">
                    <ListingContent links listing />
                </div>
                {(!is_vote)
                    .then(|| {
                        view! {
                            <nav class="tabs" aria-label="Kind of change">
                                {SUGGESTION_ACTIONS.map(render_tab)}
                            </nav>
                        }
                    })}
                <form class="stack" method="post" action=build_form_url(self.kind)>
                    <ErrorMessage message=self.error />
                    {fields}
                    <SubmitterFields
                        submitter=self.submitter
                        note=(!is_vote).then_some(self.note)
                        action_label
                    />
                </form>
            </div>
        }
        .into_any()
    }
}
