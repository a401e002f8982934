//! One randomly drawn placement to judge, and the precision that the answers measure.

use hamcod_core::{CategoryPath, ListingSummary};
use leptos::prelude::*;

use super::content::{EmptyState, IntroParagraph};
use super::form::{ActionButton, FormContext, PostForm};
use super::panel::Panel;
use super::precision::{MeasuredPrecision, PrecisionSummary, SourceTable};
use super::review_item::{CategoryRow, render_destination_forms};
use super::tab::Tab;
use crate::CategoryChoice;
use crate::components::form::HiddenInput;
use crate::components::listing::ListingContent;
use crate::routes::build_spot_check_action_path;

/// It shows a single placement, because a choice among several would bias the sample.
pub struct SpotCheckPanel {
    pub precision: MeasuredPrecision,
    pub placement: Option<DrawnPlacement>,
}

pub struct DrawnPlacement {
    pub ticket: String,
    pub listing: ListingSummary,
    pub category: CategoryPath,
    /// Other likely categories, best first.
    pub alternatives: Vec<CategoryPath>,
}

impl Panel for SpotCheckPanel {
    fn get_tab(&self) -> Tab {
        Tab::SpotCheck
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let Self { precision, placement } = *self;
        let card = match placement {
            Some(placement) => render_card(context, placement),
            None => view! { <EmptyState text="There are no machine-filed pages left to check." /> }
                .into_any(),
        };
        view! {
            <IntroParagraph text="Pages that the model filed, drawn at random. Your answers measure its precision and correct it." />
            {card}
            <PrecisionSummary precision=&precision />
            <SourceTable sources=precision.sources />
        }
        .into_any()
    }
}

fn render_card(context: FormContext<'_>, placement: DrawnPlacement) -> AnyView {
    let DrawnPlacement { ticket, listing, category, alternatives } = placement;
    // The model's confidences are omitted, so that they do not influence the answer.
    let listing = ListingSummary { proposal: None, ..listing };
    let choices: Vec<_> =
        alternatives.into_iter().map(|path| CategoryChoice { path, confidence: None }).collect();
    let render_ticket = || view! { <HiddenInput name="ticket" value=ticket.clone() /> }.into_any();
    let render_button = |(verb, label, shortcut): (&str, &str, &'static str)| {
        view! { <ActionButton context action=build_spot_check_action_path(verb) label shortcut /> }
    };
    let buttons = [
        ("right", "Right", "a"),
        ("wrong", "Wrong", "w"),
        ("off_topic", "Off topic", "o"),
        ("skip", "Skip", "s"),
    ];
    let destination_forms = render_destination_forms(
        context,
        &build_spot_check_action_path("move"),
        "Or move it to",
        &listing,
        &choices,
        &render_ticket,
    );
    view! {
        <h2 class="unseen">"Page to check"</h2>
        <ul class="review-items">
            <li class="review-item panel" tabindex="-1">
                <div>
                    <div class="listing">
                        <div>
                            <ListingContent links=context.links listing=&listing />
                        </div>
                    </div>
                    <div class="review-reason">
                        <p class="kind">
                            <strong>
                                "Does it belong in this category, or in one beneath it?"
                            </strong>
                        </p>
                        <dl class="wish">
                            <CategoryRow links=context.links label="Filed in" path=&category />
                        </dl>
                        <PostForm
                            context
                            action=build_spot_check_action_path("skip")
                            class="buttons"
                        >
                            {render_ticket()}
                            {buttons.map(render_button)}
                        </PostForm>
                    </div>
                    {destination_forms}
                </div>
            </li>
        </ul>
    }
    .into_any()
}
