//! Feed items to keep or reject, and an estimate of how many relevant items remain.

use hamcod_core::{CategoryPath, ListingSummary, Prediction, format_count, format_number};
use leptos::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::content::{EmptyState, IntroParagraph, Statistic, StatisticList};
use super::form::{ActionButton, FormContext, NavigationHint, PostForm};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::HiddenInput;
use crate::components::listing::ListingContent;
use crate::routes::{self, build_pick_action_path};

/// Each order's query value, label and description.
const ORDERS: [(&str, &str, &str); 3] = [
    ("best", "Best first", "The likeliest keepers first, and now and then one drawn at random."),
    ("teach", "Teach", "The items that train the ranking fastest."),
    ("random", "At random", "Each of these narrows the estimate of what is left."),
];

pub struct PicksPanel {
    /// The value of the `order` query parameter.
    pub order: &'static str,
    pub items: Vec<PickCandidate>,
    pub unread_count: u64,
    pub remaining: Option<RemainingSummary>,
    pub precision: Option<f32>,
    pub recall: Option<f32>,
}

pub struct PickCandidate {
    pub listing: ListingSummary,
    pub feeds: Vec<String>,
    /// The category that the item would be filed in.
    pub topic: CategoryPath,
    pub prediction: Prediction,
}

/// The estimated number of relevant items among the unread ones, with a 95% interval.
#[derive(Serialize, JsonSchema)]
#[serde(rename = "Remaining")]
pub struct RemainingSummary {
    #[serde(rename = "fewest")]
    pub lower_bound: usize,
    #[serde(rename = "likely")]
    pub expected: usize,
    #[serde(rename = "most")]
    pub upper_bound: usize,
    #[serde(rename = "draws")]
    pub sample_count: usize,
}

impl Panel for PicksPanel {
    fn get_tab(&self) -> Tab {
        Tab::Picks
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let description = ORDERS
            .iter()
            .find(|(order, ..)| *order == self.order)
            .map_or("", |(.., description)| description);
        let render_tab = |(order, label, _): (&str, &'static str, _)| {
            let href = format!("{}?order={order}", context.links.build_url(routes::PICKS));
            view! {
                <a href=href aria-current=(order == self.order).then_some("page")>
                    {label}
                </a>
            }
        };
        view! {
            <StatisticList statistics=self.list_statistics() />
            <nav class="tabs" aria-label="Order">
                {ORDERS.map(render_tab)}
            </nav>
            <IntroParagraph text=description />
            {self.render_items(context)}
        }
        .into_any()
    }
}

impl PicksPanel {
    fn list_statistics(&self) -> Vec<Statistic> {
        let format_ratio = |ratio: Option<f32>| {
            ratio.map_or("–".into(), |ratio| format!("{:.0}%", ratio * 100.0))
        };
        let (estimate, estimate_note) = match &self.remaining {
            _ if self.unread_count == 0 => ("0".into(), None),
            Some(remaining) => {
                let samples = format_count(remaining.sample_count as u64, "draw", "draws");
                let interval = format!(
                    "{} to {}, from {samples}",
                    remaining.lower_bound, remaining.upper_bound
                );
                (format!("About {}", remaining.expected), Some(interval))
            }
            None => ("–".into(), Some("Needs a random draw".into())),
        };
        vec![
            Statistic { label: "Unread", value: format_number(self.unread_count), note: None },
            Statistic { label: "Keepers left", value: estimate, note: estimate_note },
            Statistic {
                label: "Precision",
                value: format_ratio(self.precision),
                note: Some("Of its picks, you kept".into()),
            },
            Statistic {
                label: "Recall",
                value: format_ratio(self.recall),
                note: Some("Of yours, it picked".into()),
            },
        ]
    }

    fn render_items(&self, context: FormContext<'_>) -> AnyView {
        if self.unread_count == 0 {
            return view! { <EmptyState text="Nothing is unread. New items arrive from the feeds." /> }.into_any();
        }
        // Each decision re-ranks the list, so the focus returns to the first item.
        let follows_decision = context.item_index.is_some();
        let context = FormContext { item_index: Some(0), ..context };
        let items = self.items.iter().enumerate();
        let cards =
            items.map(|(index, item)| render_item(context, item, follows_decision && index == 0));
        let label = format!("Set all {} aside, unread", format_number(self.unread_count));
        view! {
            <h2 class="unseen">"Next to read"</h2>
            <div class="toolbar">
                <PostForm context action=build_pick_action_path("set_aside")>
                    <ActionButton context action=build_pick_action_path("set_aside") label />
                </PostForm>
                <NavigationHint />
            </div>
            <ul class="review-items">{cards.collect_view()}</ul>
        }
        .into_any()
    }
}

fn render_item(context: FormContext<'_>, item: &PickCandidate, is_focused: bool) -> AnyView {
    let listing = &item.listing;
    let badges = [
        (item.prediction.score > 0.0, "badge machine", "A likely keeper"),
        (item.prediction.is_random_sample, "badge", "Drawn at random"),
    ];
    let badges = badges
        .map(|(applies, class, text)| applies.then(|| view! { <span class=class>{text}</span> }));
    view! {
        <li class="review-item pick panel" tabindex="-1" autofocus=is_focused>
            <div>
                <ListingContent links=context.links listing />
                <p class="byline">
                    <time datetime=listing
                        .added_at
                        .to_rfc3339()>{listing.added_at.format("%-d %b").to_string()}</time>
                    {(!item.feeds.is_empty())
                        .then(|| view! { <span>{item.feeds.join(", ")}</span> })}
                    {(!item.topic.is_root())
                        .then(|| view! { <span>{item.topic.to_breadcrumbs()}</span> })}
                    {badges}
                </p>
            </div>
            <PostForm context action=build_pick_action_path("reject") class="buttons">
                <HiddenInput name="item" value=listing.page.to_string() />
                <ActionButton
                    context
                    action=build_pick_action_path("keep")
                    label="Keep"
                    shortcut="a"
                />
                <ActionButton
                    context
                    action=build_pick_action_path("reject")
                    label="Reject"
                    shortcut="r"
                />
            </PostForm>
        </li>
    }
    .into_any()
}
