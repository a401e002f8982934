//! The model's predictions and their explanations.

use hamcod_core::CategoryPath;
use leptos::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::navigation::CategoryLink;
use crate::Links;
use crate::format::format_percent;

/// A selectable category (the root leaves the choice to the model), with the model's confidence if the model proposed it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename = "Choice")]
pub struct CategoryChoice {
    #[serde(rename = "category")]
    pub path: CategoryPath,
    pub confidence: Option<f32>,
}

/// The model's decision at one level of the tree, and the terms that contributed most to it.
pub struct DecisionStep {
    pub category: CategoryPath,
    pub confidence: Option<f32>,
    pub terms: Vec<String>,
}

/// A meter and a percentage. Renders nothing if `confidence` is `None`.
#[component]
pub fn ConfidenceMeter(confidence: Option<f32>) -> Option<AnyView> {
    confidence.map(|confidence| {
        view! {
            <span class="confidence">
                <meter value=format!("{confidence:.2}") aria-hidden="true"></meter>
                {format_percent(confidence)}
            </span>
        }
        .into_any()
    })
}

/// One sentence on where the model would file a page. The root means that it abstains.
#[component]
pub fn PredictionMessage<'a>(links: &'a Links, prediction: &'a CategoryChoice) -> AnyView {
    let message = if prediction.path.is_root() {
        "The model is not sure enough to file this anywhere.".into_any()
    } else {
        let confidence = format_percent(prediction.confidence.unwrap_or_default());
        view! {
            "The model would file this in "
            <CategoryLink links path=&prediction.path />
            {format!(" ({confidence}\u{a0}sure).")}
        }
        .into_any()
    };
    view! { <p class="guess shown">{message}</p> }.into_any()
}

#[component]
pub fn TermList(terms: Vec<String>) -> AnyView {
    let terms = terms.into_iter().map(|term| {
        view! {
            <span>{term}</span>
            " "
        }
    });
    view! { <span class="terms">{terms.collect_view()}</span> }.into_any()
}

#[component]
pub fn StepList(steps: Vec<DecisionStep>) -> AnyView {
    let render_step = |step: DecisionStep| {
        view! {
            <li>
                <strong>{step.category.name().to_owned()}</strong>
                <TermList terms=step.terms />
                <ConfidenceMeter confidence=step.confidence />
            </li>
        }
    };
    view! { <ol class="steps">{steps.into_iter().map(render_step).collect_view()}</ol> }.into_any()
}
