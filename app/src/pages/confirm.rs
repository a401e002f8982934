//! Confirming a suggestion.

use leptos::prelude::*;

use crate::components::suggestion::{SuggestionContent, SuggestionSummary};
use crate::{LayoutContext, PageView};

/// The target of a confirmation link. Only its form confirms, because mail scanners open links.
pub struct ConfirmPage {
    pub suggestion: SuggestionSummary,
}

impl PageView for ConfirmPage {
    fn get_title(&self) -> Option<String> {
        Some("Confirm your suggestion".into())
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        view! {
            <div class="narrow">
                <h1>"Confirm your suggestion"</h1>
                <p class="lead">
                    "One press makes it count, and this browser will need no more links. If you did not make it, just close this page."
                </p>
                <h2 class="unseen">"Your suggestion"</h2>
                <div class="panel">
                    <SuggestionContent links=&layout.links suggestion=&self.suggestion />
                </div>
                <form class="buttons" method="post">
                    <button class="primary">"Confirm"</button>
                </form>
            </div>
        }
        .into_any()
    }
}
