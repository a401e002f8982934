//! A type-ahead over the category tree, which can also browse it.

use gloo_net::http::Request;
use hamcod_core::CategoryPath;
use leptos::ev::KeyboardEvent;
use leptos::html::Input;
use leptos::prelude::*;
use serde::Deserialize;

use super::fetch::fetch_latest;
use super::listbox::{move_active_index, scroll_to_option};

#[derive(Deserialize)]
struct CategoryList {
    items: Vec<CategoryItem>,
}

#[derive(Clone, Deserialize)]
struct CategoryItem {
    category: CategoryPath,
    has_subcategories: bool,
}

/// Fills the form's `typed` field. Until it is hydrated it is a plain text input with a checkbox, and
/// the server responds with the matching categories or with the top of the tree.
#[island]
pub fn CategoryPicker(id: String, endpoint: String, typed: String) -> impl IntoView {
    let input = NodeRef::<Input>::new();
    let options = RwSignal::new(Vec::<CategoryItem>::new());
    // The category whose subcategories are listed.
    let browsed = RwSignal::new(None::<CategoryPath>);
    let active_index = RwSignal::new(None::<usize>);
    let is_hydrated = RwSignal::new(false);
    Effect::new(move || is_hydrated.set(true));
    let latest_request_id = StoredValue::new(0);
    let endpoint = StoredValue::new(endpoint);
    let list_id = format!("{id}-matches");
    let get_option_id = {
        let id = StoredValue::new(id.clone());
        move |index: usize| format!("{}-match-{index}", id.get_value())
    };

    let set_options = move |parent: Option<CategoryPath>, mut items: Vec<CategoryItem>| {
        if let Some(parent) = parent.as_ref().filter(|parent| !parent.is_root()) {
            items.insert(0, CategoryItem { category: parent.parent(), has_subcategories: true });
        }
        active_index.set(None);
        browsed.set(parent);
        options.set(items);
    };
    let close_list = move || {
        latest_request_id.update_value(|id| *id += 1);
        set_options(None, Vec::new());
    };
    let fetch_options = move |parameter: (&str, String), parent: Option<CategoryPath>| {
        let request = Request::get(&endpoint.get_value()).query([parameter]).build();
        fetch_latest(latest_request_id, request, move |response: Option<CategoryList>| {
            set_options(parent, response.map(|list| list.items).unwrap_or_default());
        });
    };
    let browse_category =
        move |path: CategoryPath| fetch_options(("parent", path.to_string()), Some(path));
    let select_option = move |index: usize| {
        let (Some(input), Some(item)) = (input.get(), options.get().get(index).cloned()) else {
            return;
        };
        input.set_value(&item.category.to_string());
        if item.has_subcategories && browsed.get().is_some() {
            browse_category(item.category);
        } else {
            close_list();
        }
    };
    let toggle_browsing = move || {
        if browsed.get().is_some() {
            close_list();
        } else if input.get().is_some_and(|input| input.focus().is_ok()) {
            browse_category(CategoryPath::default());
        }
    };
    let handle_keydown = move |event: KeyboardEvent| {
        let (key, count) = (event.key(), options.read().len());
        match (key.as_str(), move_active_index(&key, active_index.get(), count)) {
            ("ArrowDown", _) if count == 0 => toggle_browsing(),
            _ if count == 0 => return,
            (_, Some(index)) => {
                active_index.set(Some(index));
                scroll_to_option(&get_option_id(index));
            }
            ("Enter", _) if active_index.get().is_none() && browsed.get().is_some() => close_list(),
            ("Enter", _) => select_option(active_index.get().unwrap_or(0)),
            ("Escape", _) => close_list(),
            _ => return,
        }
        event.prevent_default();
    };
    let render_option = move |(index, item): (usize, CategoryItem)| {
        let path = item.category;
        let (name, detail) = match browsed.get_untracked() {
            None => (path.name().to_owned(), path.parent().to_breadcrumbs()),
            Some(_) if path.is_root() => ("← Top categories".into(), String::new()),
            Some(parent) if parent.parent() == path => {
                (format!("← {}", path.name()), String::new())
            }
            Some(_) if item.has_subcategories => (path.name().to_owned(), "›".into()),
            Some(_) => (path.name().to_owned(), String::new()),
        };
        view! {
            <li
                id=get_option_id(index)
                role="option"
                aria-selected=move || (active_index.get() == Some(index)).to_string()
                on:click=move |_| select_option(index)
            >
                <strong>{name}</strong>
                <span>{detail}</span>
            </li>
        }
    };
    let render_browse_control = move || {
        if is_hydrated.get() {
            let button = view! {
                <button
                    type="button"
                    class="browse"
                    on:mousedown=|event| event.prevent_default()
                    on:click=move |_| toggle_browsing()
                >
                    "Browse"
                </button>
            };
            button.into_any()
        } else {
            let checkbox = view! {
                <label class="browse">
                    <input type="checkbox" name="browse" value="" />
                    "Browse"
                </label>
            };
            checkbox.into_any()
        }
    };

    // `mousedown` would take the focus from the input, whose `blur` closes the list.
    view! {
        <div class="picker">
            <input
                node_ref=input
                id=id
                name="typed"
                value=typed
                type="text"
                placeholder="Type a name or a topic"
                autocomplete="off"
                role="combobox"
                aria-autocomplete="list"
                aria-controls=list_id.clone()
                aria-expanded=move || (!options.read().is_empty()).to_string()
                aria-activedescendant=move || active_index.get().map(get_option_id)
                on:input=move |event| fetch_options(("q", event_target_value(&event)), None)
                on:keydown=handle_keydown
                on:blur=move |_| close_list()
            />
            {render_browse_control}
            <ul
                id=list_id
                role="listbox"
                aria-label="Categories"
                hidden=move || options.read().is_empty()
                on:mousedown=|event| event.prevent_default()
            >
                {move || options.get().into_iter().enumerate().map(render_option).collect_view()}
            </ul>
        </div>
    }
}
