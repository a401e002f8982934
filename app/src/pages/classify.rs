//! A public form that classifies a text and explains the result.

use leptos::prelude::*;

use crate::components::navigation::CategoryLink;
use crate::components::prediction::{ConfidenceMeter, DecisionStep, PredictionMessage, StepList};
use crate::textarea::escape_text;
use crate::{CategoryChoice, LayoutContext, Links, PageView};

pub struct ClassifyPage {
    pub text: String,
    pub result: Option<ClassifyResult>,
}

pub struct ClassifyResult {
    /// The root if the model abstains.
    pub prediction: CategoryChoice,
    /// One step per level, down to the most probable category.
    pub steps: Vec<DecisionStep>,
    pub alternatives: Vec<CategoryChoice>,
}

impl PageView for ClassifyPage {
    fn get_title(&self) -> Option<String> {
        Some("Try the model".into())
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        view! {
            <div class="narrow">
                <h1>"Try the model"</h1>
                <p class="lead">
                    "It has learned from every page that a person filed here. See where it would put yours, and which words decide."
                </p>
                <form class="stack" method="post" action=links.build_url("/try")>
                    <label class="field">
                        "A description, or a whole page’s text"
                        <small>"Nothing is stored."</small>
                        <textarea
                            name="text"
                            rows="4"
                            required
                            inner_html=escape_text(&self.text)
                        ></textarea>
                    </label>
                    <div class="buttons">
                        <button class="primary">"File it"</button>
                    </div>
                </form>
                {self.result.map(|result| render_result(links, result))}
            </div>
        }
        .into_any()
    }
}

fn render_result(links: &Links, result: ClassifyResult) -> AnyView {
    let render_alternative = |choice: &CategoryChoice| {
        view! {
            <li>
                <CategoryLink links path=&choice.path />
                <ConfidenceMeter confidence=choice.confidence />
            </li>
        }
    };
    let explanation = if result.alternatives.is_empty() {
        view! { <p>"It knows none of these words."</p> }.into_any()
    } else {
        view! {
            <h2 class="rule">"Level by level"</h2>
            <StepList steps=result.steps />
            <h2 class="rule">"Likeliest categories"</h2>
            <ol class="alternatives">
                {result.alternatives.iter().map(render_alternative).collect_view()}
            </ol>
        }
        .into_any()
    };
    view! {
        <section class="answer" aria-label="The model’s answer">
            <PredictionMessage links prediction=&result.prediction />
            {explanation}
        </section>
    }
    .into_any()
}
