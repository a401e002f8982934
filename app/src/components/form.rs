//! Basic form fields.

use leptos::prelude::*;

use crate::Links;
use crate::islands::picker::CategoryPicker;
use crate::textarea::escape_text;

#[component]
pub fn HiddenInput(#[prop(into)] name: String, #[prop(into)] value: String) -> AnyView {
    view! { <input type="hidden" name=name value=value /> }.into_any()
}

/// Renders nothing if `message` is `None`.
#[component]
pub fn ErrorMessage(message: Option<String>) -> Option<AnyView> {
    message.map(|message| {
        view! {
            <p class="problem" role="alert">
                {message}
            </p>
        }
        .into_any()
    })
}

/// A category type-ahead without a label. The caller's `<label>` refers to `id`.
#[component]
pub fn CategoryInput<'a>(
    links: &'a Links,
    #[prop(into)] id: String,
    #[prop(optional)] query: String,
) -> AnyView {
    view! { <CategoryPicker id endpoint=links.build_url("/api/v1/categories") typed=query /> }
        .into_any()
}

#[component]
pub fn TextField(
    label: &'static str,
    name: &'static str,
    #[prop(optional, into)] value: String,
) -> AnyView {
    view! { <label class="field">{label} <input type="text" name=name value=value /></label> }
        .into_any()
}

#[component]
pub fn TextAreaField<'a>(
    label: &'static str,
    name: &'static str,
    #[prop(optional)] value: &'a str,
) -> AnyView {
    view! {
        <label class="field">
            {label} <textarea name=name rows="3" inner_html=escape_text(value)></textarea>
        </label>
    }
    .into_any()
}
