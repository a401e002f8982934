//! Breadcrumbs, category links and the search box.

use hamcod_core::CategoryPath;
use leptos::prelude::*;

use super::form::HiddenInput;
use crate::Links;
use crate::islands::search_input::SearchInput;

/// A category, with the number of listings in its subtree.
#[derive(Clone, Debug)]
pub struct CategoryCount {
    pub path: CategoryPath,
    pub count: u64,
}

/// Links to the home page and to each category down to `path`.
#[component]
pub fn Breadcrumbs<'a>(links: &'a Links, path: &'a CategoryPath) -> AnyView {
    let render_item = |ancestor: CategoryPath| {
        let name = if ancestor.is_root() { "Directory" } else { ancestor.name() }.to_owned();
        view! {
            <li>
                <a href=links.build_category_url(&ancestor)>{name}</a>
            </li>
        }
    };
    let items =
        (0..=path.names().len()).map(|depth| render_item(path.prefix(depth))).collect_view();
    view! {
        <nav class="breadcrumbs" aria-label="Breadcrumbs">
            <ol>{items}</ol>
        </nav>
    }
    .into_any()
}

/// A name that can wrap after each underscore, which DMOZ uses for a space.
#[component]
pub fn BreakableName<'a>(name: &'a str) -> AnyView {
    let words: Vec<_> = name.split_inclusive('_').collect();
    if words.len() < 2 {
        return name.to_owned().into_any();
    }
    words.iter().map(|&word| (word.to_owned(), view! { <wbr /> })).collect_view().into_any()
}

/// A category's path, with its last segment emphasized.
#[component]
pub fn CategoryName<'a>(path: &'a CategoryPath) -> AnyView {
    let parent = path.parent();
    view! {
        <span>
            {(!parent.is_root())
                .then(|| view! { <span class="above">{parent.to_breadcrumbs() + " › "}</span> })}
            <strong>{path.name().to_owned()}</strong>
        </span>
    }
    .into_any()
}

#[component]
pub fn CategoryLink<'a>(links: &'a Links, path: &'a CategoryPath) -> AnyView {
    view! {
        <a class="trail" href=links.build_category_url(path)>
            {path.to_breadcrumbs()}
        </a>
    }
    .into_any()
}

#[component]
pub fn SearchBox<'a>(
    links: &'a Links,
    scope: &'a CategoryPath,
    #[prop(optional)] query: &'a str,
) -> AnyView {
    let label = format!("Search {}", if scope.is_root() { "the directory" } else { scope.name() });
    view! {
        <form class="search" role="search" action=links.build_url("/search")>
            <SearchInput
                base=links.build_url("")
                scope=scope.to_string()
                query=query.to_owned()
                label
            />
            {(!scope.is_root())
                .then(|| view! { <HiddenInput name="in" value=scope.to_string() /> })}
            <button>"Search"</button>
        </form>
    }
    .into_any()
}
