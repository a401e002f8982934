//! The syntax reference and the filter links below the search box.

use hamcod_core::CategoryPath;
use leptos::prelude::*;

use crate::Links;

const OPERATORS: [(&str, &str); 4] = [
    ("\"rye bread\"", "These exact words, in this order"),
    ("-yeast", "Without this word. It also negates a phrase or a filter"),
    ("site:example.org", "On this site or its subdomains"),
    ("#recipes", "With this tag"),
];

const MODERATOR_FILTERS: [(&str, &str); 7] = [
    ("placed:machine", "Also person or inbox"),
    ("confidence:<80", "The model’s confidence, in percent"),
    ("is:private", "Also public"),
    ("link:dead", "Also failing, moved, parked, blocked, changed-topic or problem"),
    ("after:2027-01-31", "Added on or after this day"),
    ("before:2027-01-31", "Added before this day"),
    ("import:12", "Added by the import with this number in the history"),
];

/// Alternative values of one filter.
pub struct FilterGroup {
    pub label: &'static str,
    pub options: Vec<FilterOption>,
}

pub struct FilterOption {
    pub label: &'static str,
    /// The query with this option toggled.
    pub query: String,
    pub is_active: bool,
}

#[component]
pub fn SearchTips(is_moderator: bool) -> AnyView {
    let render_row = |(example, meaning): (&'static str, &'static str)| {
        view! {
            <dt>
                <code>{example}</code>
            </dt>
            <dd>{meaning}</dd>
        }
    };
    let rows = OPERATORS.into_iter().chain(MODERATOR_FILTERS.into_iter().filter(|_| is_moderator));
    view! {
        <details class="search-help">
            <summary>"Search tips"</summary>
            <dl>{rows.map(render_row).collect_view()}</dl>
        </details>
    }
    .into_any()
}

/// Renders nothing if `groups` is empty.
#[component]
pub fn SearchFilters<'a>(
    links: &'a Links,
    scope: &'a CategoryPath,
    groups: Vec<FilterGroup>,
) -> Option<AnyView> {
    let has_active = groups.iter().flat_map(|group| &group.options).any(|option| option.is_active);
    let render_option = |option: FilterOption| {
        let href = links.build_search_url(&option.query, scope);
        view! {
            <a href=href aria-current=option.is_active.then_some("true")>
                {option.label}
            </a>
        }
    };
    let render_group = |group: FilterGroup| {
        view! {
            <dt>{group.label}</dt>
            <dd>{group.options.into_iter().map(render_option).collect_view()}</dd>
        }
    };
    (!groups.is_empty()).then(|| {
        view! {
            <details class="search-help" open=has_active>
                <summary>"Filters"</summary>
                <dl>{groups.into_iter().map(render_group).collect_view()}</dl>
            </details>
        }
        .into_any()
    })
}
