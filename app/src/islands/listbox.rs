//! Keyboard navigation in the list of a combobox.

use leptos::prelude::document;
use leptos::web_sys::HtmlElement;
use wasm_bindgen::JsCast;

/// The option that `key` makes active among `count`. `None` unless it is a vertical arrow key.
pub fn move_active_index(key: &str, active_index: Option<usize>, count: usize) -> Option<usize> {
    match key {
        "ArrowDown" => active_index.map_or(0, |index| index + 1).checked_rem(count),
        "ArrowUp" => (active_index.unwrap_or(0) + count).checked_sub(1)?.checked_rem(count),
        _ => None,
    }
}

/// Centres the option in its list, without scrolling the page.
pub fn scroll_to_option(id: &str) {
    if let Some(option) = document().get_element_by_id(id)
        && let (Some(list), Some(option)) =
            (option.parent_element(), option.dyn_ref::<HtmlElement>())
    {
        list.set_scroll_top(option.offset_top() - list.client_height() / 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrow_keys_wrap_around() {
        let move_from =
            |key| [None, Some(0), Some(2)].map(|index| move_active_index(key, index, 3));
        assert_eq!(move_from("ArrowDown"), [Some(0), Some(1), Some(0)]);
        assert_eq!(move_from("ArrowUp"), [Some(2), Some(2), Some(1)]);
        assert_eq!(move_active_index("ArrowUp", None, 0), None);
    }
}
