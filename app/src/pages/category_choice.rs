//! The category type-ahead's fallback for browsers without JavaScript.

use hamcod_core::CategoryPath;
use leptos::prelude::*;

use crate::components::destination::DestinationField;
use crate::components::form::HiddenInput;
use crate::{CategoryChoice, LayoutContext, PageView};

/// Lists the categories that match `query`, or one level of the tree, and resubmits the original form
/// with the selected one.
pub struct CategoryChoicePage {
    pub action: String,
    pub fields: Vec<(String, String)>,
    pub query: String,
    /// The category whose subcategories are listed instead of the matches of `query`.
    pub browsed: Option<CategoryPath>,
    /// The subcategories of `browsed`, or of the root, that have subcategories of their own.
    pub branches: Vec<CategoryPath>,
    pub matches: Vec<CategoryChoice>,
}

impl PageView for CategoryChoicePage {
    const HAS_ISLANDS: bool = true;

    fn get_title(&self) -> Option<String> {
        Some("Which category?".into())
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let query = self.query;
        let (message, query) = match &self.browsed {
            Some(path) if path.is_root() => ("These are the top categories.".into(), String::new()),
            Some(path) => (format!("These are in {}.", path.to_breadcrumbs()), String::new()),
            None if self.matches.is_empty() => (
                format!("No category matches “{query}”. Try fewer letters, or another word."),
                query,
            ),
            None => (format!("These match “{query}”."), String::new()),
        };
        let parent = self.browsed.filter(|path| !path.is_root()).map(|path| path.parent());
        let up = parent.map(|path| {
            (format!("← {}", if path.is_root() { "Top categories" } else { path.name() }), path)
        });
        let down = self.branches.into_iter().map(|path| (format!("{} ›", path.name()), path));
        let render_button = |(label, path): (String, CategoryPath)| {
            view! {
                <button name="browse" value=path.to_string()>
                    {label}
                </button>
            }
        };
        let buttons: Vec<_> = up.into_iter().chain(down).map(render_button).collect();
        // It follows "Continue", because Enter submits a form by its first button.
        let tree_navigation = (!buttons.is_empty()).then(|| {
            view! {
                <fieldset class="destination branches">
                    <legend>"Open a category"</legend>
                    <div class="buttons">{buttons}</div>
                </fieldset>
            }
        });
        let hidden_inputs =
            self.fields.into_iter().map(|(name, value)| view! { <HiddenInput name value /> });
        view! {
            <div class="narrow">
                <h1>"Which category?"</h1>
                <p class="lead">{message}</p>
                <form class="stack" method="post" action=self.action>
                    {hidden_inputs.collect_view()}
                    <DestinationField
                        links=&layout.links
                        legend="Category"
                        choices=self.matches
                        query
                    />
                    <div class="buttons">
                        <button class="primary">"Continue"</button>
                    </div>
                    {tree_navigation}
                </form>
            </div>
        }
        .into_any()
    }
}
