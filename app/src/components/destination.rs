//! The field that selects a destination category.

use hamcod_core::CategoryPath;
use leptos::prelude::*;

use super::form::CategoryInput;
use super::navigation::CategoryName;
use super::prediction::{CategoryChoice, ConfidenceMeter};
use crate::Links;

/// The minimum confidence at which a prediction is checked by default.
const MIN_PRESELECT_CONFIDENCE: f32 = 0.3;

/// Radio buttons named `choice`, and a type-ahead named `typed` that takes precedence over them.
#[component]
pub fn DestinationField<'a>(
    links: &'a Links,
    legend: &'static str,
    choices: Vec<CategoryChoice>,
    /// Checked if it is in `choices`. The default is the first choice that is not a low-confidence
    /// prediction.
    #[prop(optional)]
    selected: CategoryPath,
    /// The initial text of the type-ahead.
    #[prop(optional)]
    query: String,
    /// The label of a choice whose path is the root.
    #[prop(default = "Leave it to the model and the moderators")]
    root_label: &'static str,
) -> AnyView {
    let is_selected = |choice: &CategoryChoice| choice.path == selected && !choice.path.is_root();
    let is_confident = |choice: &CategoryChoice| {
        choice.confidence.is_none_or(|confidence| confidence >= MIN_PRESELECT_CONFIDENCE)
    };
    let checked_index =
        choices.iter().position(is_selected).or_else(|| choices.iter().position(is_confident));
    let label = if choices.is_empty() { "Find a category" } else { "Or find another category" };
    let render_choice = |(index, choice): (usize, CategoryChoice)| {
        let is_checked = Some(index) == checked_index;
        let name = if choice.path.is_root() {
            view! { <span>{root_label}</span> }.into_any()
        } else {
            view! { <CategoryName path=&choice.path /> }.into_any()
        };
        view! {
            <label class="choice">
                <input
                    type="radio"
                    name="choice"
                    value=choice.path.to_string()
                    checked=is_checked
                />
                {name}
                <ConfidenceMeter confidence=choice.confidence />
            </label>
        }
    };
    view! {
        <fieldset class="destination">
            <legend>{legend}</legend>
            {choices.into_iter().enumerate().map(render_choice).collect_view()}
            <label class="other" for="to">
                {label}
            </label>
            <CategoryInput links id="to" query />
        </fieldset>
    }
    .into_any()
}
