//! Keyboard shortcuts for the moderation pages. A key clicks the control that lists it in
//! `data-key`, so it can do nothing that a click cannot.

use leptos::ev::{KeyboardEvent, keydown};
use leptos::prelude::*;
use leptos::web_sys::{Element, HtmlElement};
use wasm_bindgen::JsCast;

const TEXT_FIELD_SELECTOR: &str = "input:not([type=checkbox], [type=radio]), textarea, select";

/// A page must have at most one, or each key would click twice.
#[island]
pub fn Shortcuts() -> impl IntoView {
    Effect::new(|| {
        window_event_listener(keydown, |event| {
            if handle_keydown(&event).is_some() {
                event.prevent_default();
            }
        });
    });
    view! { <span hidden></span> }
}

/// Returns `None` if the key is not a shortcut.
fn handle_keydown(event: &KeyboardEvent) -> Option<()> {
    let key = event.key();
    let target = event.target()?.dyn_into::<Element>().ok()?;
    let find_in_document = |selector: &str| document().query_selector(selector).ok().flatten();
    let card =
        target.closest(".review-item").ok().flatten().or_else(|| find_in_document(".review-item"));
    if target.matches(TEXT_FIELD_SELECTOR).ok()? {
        return card.filter(|_| key == "Escape").and_then(focus_element);
    }
    match key.as_bytes() {
        _ if event.ctrl_key() || event.meta_key() || event.alt_key() => None,
        b"j" => focus_element(card?.next_element_sibling()?),
        b"k" => focus_element(card?.previous_element_sibling()?),
        // Ignores key repeat, which would act on cards that the moderator has not read.
        [letter] if letter.is_ascii_alphanumeric() && !event.repeat() => {
            let selector = format!("[data-key~='{key}']");
            let card_control = card.and_then(|card| card.query_selector(&selector).ok().flatten());
            let control =
                card_control.or_else(|| find_in_document(&format!(".toast {selector}")))?;
            control.dyn_ref::<HtmlElement>().map(HtmlElement::click)
        }
        _ => None,
    }
}

fn focus_element(element: Element) -> Option<()> {
    element.dyn_ref::<HtmlElement>()?.focus().ok()
}
