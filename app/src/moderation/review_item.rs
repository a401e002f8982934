//! One item to review: a page, the reason for the review, and the model's prediction.

use hamcod_core::{
    CategoryPath, ListingSummary, PageUrl, SuggestionId, SuggestionKind, Time, format_count,
};
use leptos::prelude::*;

use super::form::{ActionButton, FormContext, InlineCategoryField, PostForm, ShortcutHint};
use crate::components::form::HiddenInput;
use crate::components::listing::ListingContent;
use crate::components::navigation::{CategoryLink, CategoryName};
use crate::components::prediction::{ConfidenceMeter, DecisionStep, StepList};
use crate::components::suggestion::{SuggestionDetails, SuggestionSummary};
use crate::format::format_timestamp;
use crate::routes::{self, build_listing_action_path, build_suggestion_action_path};
use crate::{CategoryChoice, Links};

const CHOICE_SHORTCUTS: [&str; 3] = ["1", "2", "3"];

pub struct ReviewItem {
    pub listing: ListingSummary,
    pub reason: ReviewReason,
    /// `None` if the review is not about the page's stored text.
    pub prediction: Option<ExplainedPrediction>,
}

pub enum ReviewReason {
    /// The group with the most suggestions comes first.
    Suggested(Vec<SuggestionGroup>),
    /// Held by the spam classifier.
    Held(Vec<SuggestionGroup>),
    /// No person has placed the page. `halves` are the predictions for the first and second half of
    /// its text, if they differ.
    Unreviewed {
        current_category: Option<CategoryPath>,
        half_predictions: Option<[CategoryPath; 2]>,
    },
    /// A person listed the page in this category, and the model disagrees.
    Disputed(CategoryPath),
    /// The model listed the page in this category.
    Filed(CategoryPath),
    /// The link checker found an issue.
    BrokenLink {
        issue: &'static str,
        detail: String,
        category: CategoryPath,
        new_url: Option<PageUrl>,
    },
}

/// All the suggestions that ask for the same change.
pub struct SuggestionGroup {
    pub suggestions: Vec<SuggestionId>,
    pub summary: SuggestionSummary,
    pub is_confirmed: bool,
    pub is_forwarded: bool,
    pub is_postponed: bool,
    /// A moderator has since moved or removed the listing, so the group can only be rejected.
    pub is_stale: bool,
    /// The group suggests a new site that a moderator previously removed or rejected.
    pub was_rejected: bool,
    pub created_at: Time,
}

/// The model's best categories for a page, and its decision at each level.
pub struct ExplainedPrediction {
    pub steps: Vec<DecisionStep>,
    pub choices: Vec<CategoryChoice>,
}

#[component]
pub fn ReviewCard<'a>(
    context: FormContext<'a>,
    item: ReviewItem,
    is_focused: bool,
    /// Whether the card has a checkbox for bulk actions.
    is_selectable: bool,
) -> AnyView {
    let checkbox = is_selectable.then(|| {
        let (name, value) = item.get_bulk_field();
        let label = format!("Tick {}", item.listing.title);
        view! { <input type="checkbox" form="bulk" name=name value=value data-key="x" aria-label=label /> }
    });
    let actions = item.render_actions(context);
    let explanation = item.prediction.map(|prediction| {
        let steps = if prediction.steps.is_empty() {
            view! { <p>"It knows none of this page’s words."</p> }.into_any()
        } else {
            view! { <StepList steps=prediction.steps /> }.into_any()
        };
        view! {
            <div class="opinion">
                <h4>"The model’s view"</h4>
                {steps}
            </div>
        }
    });
    view! {
        <li class="review-item panel" tabindex="-1" autofocus=is_focused>
            <div>
                <div class="listing">
                    {checkbox} <div>
                        <ListingContent links=context.links listing=&item.listing />
                    </div>
                </div>
                {actions}
            </div>
            {explanation}
        </li>
    }
    .into_any()
}

impl ReviewItem {
    /// Returns the name and value of the form field that identifies the item in a bulk action.
    pub(super) fn get_bulk_field(&self) -> (&'static str, String) {
        match &self.reason {
            ReviewReason::Suggested(groups) | ReviewReason::Held(groups) => {
                ("suggestion", join_suggestion_ids(groups.first()))
            }
            _ => ("spot", self.listing.listing_key().to_string()),
        }
    }

    fn render_actions(&self, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let render_key_input = || {
            view! { <HiddenInput name="spot" value=self.listing.listing_key().to_string() /> }
                .into_any()
        };
        let choices = self.prediction.as_ref().map_or(&[][..], |prediction| &prediction.choices);
        let render_move_forms = |legend| {
            let action = build_listing_action_path("move");
            render_destination_forms(
                context,
                &action,
                legend,
                &self.listing,
                choices,
                &render_key_input,
            )
        };
        let render_confirm_form = |path: &CategoryPath,
                                   label: &'static str,
                                   shortcut: &'static str| {
            view! {
                <PostForm context action=build_listing_action_path("move") class="buttons">
                    {render_key_input()}
                    <HiddenInput name="choice" value=path.to_string() />
                    <ActionButton context action=build_listing_action_path("move") label shortcut />
                </PostForm>
            }
        };
        let render_removal_form = || {
            view! {
                <PostForm context action=build_listing_action_path("remove") class="buttons">
                    {render_key_input()}
                    <ActionButton
                        context
                        action=build_listing_action_path("off_topic")
                        label="Off topic"
                        shortcut="o"
                    />
                    <ActionButton
                        context
                        action=build_listing_action_path("remove")
                        label="Remove"
                        shortcut="d"
                    />
                </PostForm>
            }
            .into_any()
        };
        match &self.reason {
            ReviewReason::Suggested(groups) => {
                let destination_forms =
                    groups.first().filter(|first| !first.is_stale).map(|first| {
                        let action = build_suggestion_action_path("approve");
                        let render_inputs = || first.render_hidden_inputs(groups);
                        render_destination_forms(
                            context,
                            &action,
                            "Or file it in",
                            &self.listing,
                            choices,
                            &render_inputs,
                        )
                    });
                (self.render_groups(context, groups, false), destination_forms).into_any()
            }
            ReviewReason::Held(groups) => self.render_groups(context, groups, true),
            ReviewReason::Unreviewed { current_category: filed, half_predictions: halves } => {
                let current_row =
                    filed.as_ref().map(|path| view! { <CategoryRow links label="Now in" path /> });
                let half_rows = halves.as_ref().map(|[top, bottom]| {
                    view! {
                        <CategoryRow links label="Its top half suggests" path=top />
                        <CategoryRow links label="Its bottom half" path=bottom />
                    }
                });
                view! {
                    <dl class="wish">{current_row} {half_rows}</dl>
                    {render_move_forms("File it in")}
                    {render_removal_form()}
                }
                .into_any()
            }
            ReviewReason::Filed(path) => view! {
                <dl class="wish">
                    <CategoryRow links label="Filed in" path />
                </dl>
                {render_confirm_form(path, "Confirm", "a")}
                {render_move_forms("Or move it to")}
                {render_removal_form()}
            }
            .into_any(),
            ReviewReason::BrokenLink {
                issue: issue_name,
                detail,
                category: listed,
                new_url: new_address,
            } => {
                let update_url_button = new_address.as_ref().map(|url| {
                    view! {
                        <HiddenInput name="url" value=url.as_str() />
                        <ActionButton
                            context
                            action=build_listing_action_path("edit")
                            label="Use the new address"
                            shortcut="a"
                        />
                    }
                });
                view! {
                    <div class="review-reason">
                        <p class="kind">
                            <strong>{*issue_name}</strong>
                            <span>{detail.clone()}</span>
                        </p>
                        <dl class="wish">
                            <CategoryRow links label="Listed in" path=listed />
                        </dl>
                        <PostForm context action=routes::LINK_ISSUE_DISMISS class="buttons">
                            {render_key_input()}
                            {update_url_button}
                            <ActionButton
                                context
                                action=build_listing_action_path("remove")
                                label="Remove"
                                shortcut="d"
                            />
                            <ActionButton
                                context
                                action=routes::LINK_ISSUE_DISMISS
                                label="Let it stand"
                                shortcut="r"
                            />
                        </PostForm>
                    </div>
                    <PostForm context action=build_listing_action_path("move")>
                        {render_key_input()}
                        {render_category_field(links, &self.listing, "Move")}
                    </PostForm>
                }
                .into_any()
            }
            ReviewReason::Disputed(path) => view! {
                <dl class="wish">
                    <CategoryRow links label="Listed in" path />
                </dl>
                {render_move_forms("Move it to")}
                {render_confirm_form(path, "It is right where it is", "r")}
            }
            .into_any(),
        }
    }

    fn render_groups(
        &self,
        context: FormContext<'_>,
        groups: &[SuggestionGroup],
        is_held: bool,
    ) -> AnyView {
        let links = context.links;
        let render_group = |(index, group): (usize, &SuggestionGroup)| {
            let render_button = |(verdict, label, key): (&str, &str, &'static str)| {
                let shortcut = (index == 0).then_some(key);
                view! {
                    <ActionButton
                        context
                        action=build_suggestion_action_path(verdict)
                        label
                        nostrip:shortcut=shortcut
                    />
                }
            };
            let buttons =
                group.list_verdicts(is_held).into_iter().map(render_button).collect_view();
            // Two visitors can describe the same site differently.
            let listing = &group.summary.listing;
            let has_different_text = (&listing.url, &listing.title, &listing.description)
                != (&self.listing.url, &self.listing.title, &self.listing.description);
            view! {
                <div class="review-reason">
                    {group.render_status()}
                    {has_different_text.then(|| view! { <ListingContent links listing /> })}
                    <SuggestionDetails links suggestion=&group.summary />
                    <PostForm context action=build_suggestion_action_path("reject") class="buttons">
                        {group.render_hidden_inputs(groups)}
                        {buttons}
                    </PostForm>
                </div>
            }
        };
        groups.iter().enumerate().map(render_group).collect_view().into_any()
    }
}

/// Renders a form with a button for each predicted category, and a form with a type-ahead.
pub(super) fn render_destination_forms(
    context: FormContext<'_>,
    action: &str,
    legend: &'static str,
    listing: &ListingSummary,
    choices: &[CategoryChoice],
    render_hidden_inputs: &dyn Fn() -> AnyView,
) -> AnyView {
    let render_choice = |(choice, key): (&CategoryChoice, &'static str)| {
        // Unless a suggestion's button precedes it, `a` approves the best prediction.
        let keys = if key == "1" { "1 a" } else { key };
        view! {
            <button class="choice" name="choice" value=choice.path.to_string() data-key=keys>
                <ShortcutHint shortcut=Some(key) />
                <CategoryName path=&choice.path />
                <ConfidenceMeter confidence=choice.confidence />
            </button>
        }
    };
    let buttons = choices.iter().zip(CHOICE_SHORTCUTS).map(render_choice).collect_view();
    let choices_form = (!buttons.is_empty()).then(|| {
        view! {
            <PostForm context action class="choices">
                {render_hidden_inputs()}
                <h4>{legend}</h4>
                {buttons}
            </PostForm>
        }
    });
    view! {
        {choices_form}
        <PostForm context action>
            {render_hidden_inputs()}
            {render_category_field(context.links, listing, "File")}
        </PostForm>
    }
    .into_any()
}

fn render_category_field(
    links: &Links,
    listing: &ListingSummary,
    button_label: &'static str,
) -> AnyView {
    let id = format!("to-{}", listing.listing_key());
    view! { <InlineCategoryField links id label="Another category" button_label shortcut="m" /> }
        .into_any()
}

impl SuggestionGroup {
    /// Returns the URL segment, label and shortcut of each verdict that applies to the group.
    fn list_verdicts(&self, is_held: bool) -> Vec<(&'static str, &'static str, &'static str)> {
        let reject = ("reject", "Reject", "r");
        let spam = ("spam", "Spam", "s");
        if is_held {
            return vec![("rescue", "Not spam", "a"), spam];
        }
        if self.is_stale {
            return vec![reject];
        }
        let mut verdicts =
            vec![("approve", "Approve", "a"), reject, ("postpone", "Postpone", "p"), spam];
        if self.summary.kind == SuggestionKind::Add {
            verdicts.push(("off_topic", "Off topic", "o"));
        }
        verdicts
    }

    /// `rival` lists the listing's other suggestions, because postponing one postpones them all.
    fn render_hidden_inputs(&self, groups: &[Self]) -> AnyView {
        let competing_groups = groups.iter().filter(|other| {
            other.suggestions != self.suggestions && other.summary.from == self.summary.from
        });
        view! {
            <HiddenInput name="suggestion" value=join_suggestion_ids([self]) />
            <HiddenInput name="rival" value=join_suggestion_ids(competing_groups) />
        }
        .into_any()
    }

    fn render_status(&self) -> AnyView {
        let kind = match self.summary.kind {
            SuggestionKind::Move => "Move",
            SuggestionKind::Flag => "Misfiled",
            SuggestionKind::Delete => "Removal",
            SuggestionKind::Add | SuggestionKind::Vote => "New site",
        };
        let count = self.suggestions.len() as u64;
        let badges = [
            Some(if self.is_confirmed {
                ("badge good", "Confirmed".into())
            } else {
                ("badge warning", "Unconfirmed".into())
            }),
            (count > 1)
                .then(|| ("badge", format!("Suggested {}", format_count(count, "time", "times")))),
            self.is_forwarded.then(|| ("badge", "Passed on from another branch".into())),
            self.is_stale.then(|| ("badge warning", "The listing has left since".into())),
            self.was_rejected.then(|| ("badge warning", "A moderator removed it before".into())),
            self.is_postponed.then(|| ("badge", "Postponed".into())),
        ];
        let render_badge =
            |(class, text): (&'static str, String)| view! { <span class=class>{text}</span> };
        view! {
            <p class="kind">
                <strong>{kind}</strong>
                {badges.into_iter().flatten().map(render_badge).collect_view()}
                <time datetime=self
                    .created_at
                    .to_rfc3339()>{format_timestamp(self.created_at)}</time>
            </p>
        }
        .into_any()
    }
}

/// A row of a description list that links to a category.
#[component]
pub fn CategoryRow<'a>(links: &'a Links, label: &'static str, path: &'a CategoryPath) -> AnyView {
    view! {
        <dt>{label}</dt>
        <dd>
            <CategoryLink links path />
        </dd>
    }
    .into_any()
}

fn join_suggestion_ids<'a>(groups: impl IntoIterator<Item = &'a SuggestionGroup>) -> String {
    let ids = groups.into_iter().flat_map(|group| &group.suggestions);
    ids.map(ToString::to_string).collect::<Vec<_>>().join(",")
}
