//! The input of the search box, which lists the first results as the user types.

use gloo_net::http::Request;
use hamcod_core::{CategoryPath, Links, PageId, format_count};
use leptos::ev::KeyboardEvent;
use leptos::html::Input;
use leptos::prelude::*;
use serde::Deserialize;

use super::fetch::fetch_latest;
use super::listbox::{move_active_index, scroll_to_option};

const LIST_ID: &str = "search-options";

#[derive(Deserialize)]
struct SearchResponse {
    total: u64,
    results: Vec<ListingItem>,
    categories: Vec<CategoryPath>,
    searched: Vec<String>,
    corrections: Vec<String>,
    dropped: Vec<String>,
}

#[derive(Deserialize)]
struct ListingItem {
    id: PageId,
    url: Option<String>,
    title: String,
    category: CategoryPath,
}

#[derive(Clone)]
struct SearchOption {
    class: &'static str,
    label: String,
    detail: String,
    url: String,
}

impl SearchResponse {
    /// The categories, the listings, and a link to `all_results_url`.
    fn into_options(self, links: &Links, all_results_url: String) -> Vec<SearchOption> {
        let categories = self.categories.iter().map(|path| SearchOption {
            class: "category",
            label: path.to_breadcrumbs(),
            detail: "Category".into(),
            url: links.build_category_url(path),
        });
        let listings = self.results.into_iter().map(|item| SearchOption {
            class: "",
            label: item.title,
            detail: if item.category.is_root() { "Inbox" } else { item.category.name() }.into(),
            url: item.url.unwrap_or_else(|| links.build_page_url(item.id)),
        });
        let mut label = format!("See {}", format_count(self.total, "result", "results"));
        if !self.corrections.is_empty() || !self.dropped.is_empty() {
            label += &format!(" for “{}”", self.searched.join(" "));
        }
        let all_results =
            SearchOption { class: "all", label, detail: String::new(), url: all_results_url };
        categories.chain(listings).chain((self.total > 0).then_some(all_results)).collect()
    }
}

/// Fills the form's `q` field. `base` is the path of the site, and `scope` that of the searched
/// category.
#[island]
pub fn SearchInput(base: String, scope: String, query: String, label: String) -> impl IntoView {
    let input = NodeRef::<Input>::new();
    let options = RwSignal::new(Vec::<SearchOption>::new());
    let active_index = RwSignal::new(None::<usize>);
    let latest_request_id = StoredValue::new(0);
    let site = StoredValue::new((Links::new(&base), scope));
    let get_option_id = |index: usize| format!("{LIST_ID}-{index}");

    let set_options = move |items| {
        active_index.set(None);
        options.set(items);
    };
    let close_list = move || {
        latest_request_id.update_value(|id| *id += 1);
        set_options(Vec::new());
    };
    let fetch_options = move |text: String| {
        let (links, scope) = site.get_value();
        let all_results_url = links.build_search_url(&text, &scope.parse().unwrap_or_default());
        let request = Request::get(&links.build_url("/api/v1/search/instant"));
        let request = request.query([("q", text), ("in", scope)]).build();
        fetch_latest(latest_request_id, request, move |response: Option<SearchResponse>| {
            let items = response.map(|response| response.into_options(&links, all_results_url));
            set_options(items.unwrap_or_default());
        });
    };
    // The module can load after the user has started to type.
    input.on_load(move |input| {
        let has_focus = input.matches(":focus").unwrap_or(false);
        if has_focus && input.value() != input.default_value() {
            fetch_options(input.value());
        }
    });
    let handle_keydown = move |event: KeyboardEvent| {
        let (key, items) = (event.key(), options.get());
        let active = active_index.get().and_then(|index| items.get(index));
        match (key.as_str(), move_active_index(&key, active_index.get(), items.len()), active) {
            _ if items.is_empty() || event.is_composing() => return,
            (_, Some(index), _) => {
                active_index.set(Some(index));
                scroll_to_option(&get_option_id(index));
            }
            ("Enter", _, Some(option)) => drop(window().location().set_href(&option.url)),
            ("Escape", ..) => close_list(),
            _ => return,
        }
        event.prevent_default();
    };
    let render_option = move |(index, option): (usize, SearchOption)| {
        view! {
            <a
                id=get_option_id(index)
                class=option.class
                href=option.url
                role="option"
                tabindex="-1"
                aria-selected=move || (active_index.get() == Some(index)).to_string()
            >
                <strong>{option.label}</strong>
                <span>{option.detail}</span>
            </a>
        }
    };

    // `mousedown` would take the focus from the input, whose `blur` closes the list.
    view! {
        <input
            node_ref=input
            type="search"
            name="q"
            value=query
            placeholder=label.clone()
            aria-label=label
            autocomplete="off"
            role="combobox"
            aria-autocomplete="list"
            aria-controls=LIST_ID
            aria-expanded=move || (!options.read().is_empty()).to_string()
            aria-activedescendant=move || active_index.get().map(get_option_id)
            on:input=move |event| fetch_options(event_target_value(&event))
            on:keydown=handle_keydown
            on:blur=move |_| close_list()
        />
        <div
            id=LIST_ID
            role="listbox"
            aria-label="First results"
            hidden=move || options.read().is_empty()
            on:mousedown=|event| event.prevent_default()
        >
            {move || options.get().into_iter().enumerate().map(render_option).collect_view()}
        </div>
    }
}
