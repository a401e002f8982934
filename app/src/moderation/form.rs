//! The forms, buttons and fields that the panels share.

use hamcod_core::PageId;
use leptos::prelude::*;

use crate::Links;
use crate::components::children::EagerChildren;
use crate::components::form::{CategoryInput, HiddenInput};

/// What a form needs to build its URL and to redirect back to the current page.
#[derive(Clone, Copy)]
pub struct FormContext<'a> {
    pub(super) links: &'a Links,
    /// The path of the page that shows the form.
    pub(super) page_path: &'a str,
    pub(super) return_path: &'a str,
    /// The index of the review item to focus after the redirect.
    pub(super) item_index: Option<usize>,
}

/// A POST form with the hidden fields that redirect back to the current page, and that let the
/// server show the form again after a mistake.
#[component]
pub fn PostForm<'a>(
    context: FormContext<'a>,
    /// A path from `routes`.
    #[prop(into)]
    action: String,
    #[prop(optional)] class: &'static str,
    children: EagerChildren,
) -> AnyView {
    view! {
        <form class=class method="post" action=context.links.build_url(&action)>
            <HiddenInput name="back" value=context.return_path />
            {(context.page_path != context.return_path)
                .then(|| view! { <HiddenInput name="origin" value=context.page_path /> })}
            {context
                .item_index
                .map(|index| view! { <HiddenInput name="at" value=index.to_string() /> })}
            {children.into_inner()}
        </form>
    }
    .into_any()
}

/// A button that submits its form to `action` instead of the form's own URL.
#[component]
pub fn ActionButton<'a>(
    context: FormContext<'a>,
    /// A path from `routes`.
    #[prop(into)]
    action: String,
    #[prop(into)] label: String,
    /// The key that clicks the button. `a` also makes it the primary button.
    #[prop(optional)]
    shortcut: Option<&'static str>,
) -> AnyView {
    let class = (shortcut == Some("a")).then_some("primary");
    view! {
        <button class=class formaction=context.links.build_url(&action) data-key=shortcut>
            {label}
            <ShortcutHint shortcut />
        </button>
    }
    .into_any()
}

#[component]
pub fn SubmitButton(label: &'static str) -> AnyView {
    view! {
        <div class="buttons">
            <button>{label}</button>
        </div>
    }
    .into_any()
}

/// Renders nothing if `shortcut` is `None`.
#[component]
pub fn ShortcutHint(shortcut: Option<&'static str>) -> Option<AnyView> {
    shortcut.map(|key| view! { <kbd aria-hidden="true">{key}</kbd> }.into_any())
}

#[component]
pub fn NavigationHint() -> AnyView {
    view! {
        <p class="keys">
            <kbd>"j"</kbd>
            " "
            <kbd>"k"</kbd>
            " next and previous card"
        </p>
    }
    .into_any()
}

/// Lists the items of a preview, so that the server can show the same ones again after a mistake.
#[component]
pub fn PreviewedItemsInput(items: Vec<String>) -> AnyView {
    view! { <HiddenInput name="previewed" value=items.join(",") /> }.into_any()
}

/// A category type-ahead below its label.
#[component]
pub fn CategoryField<'a>(links: &'a Links, id: &'static str, label: &'static str) -> AnyView {
    view! {
        <div class="field">
            <label for=id>{label}</label>
            <CategoryInput links id />
        </div>
    }
    .into_any()
}

/// A label, a category type-ahead and a submit button, on one line.
#[component]
pub fn InlineCategoryField<'a>(
    links: &'a Links,
    #[prop(into)] id: String,
    label: &'static str,
    button_label: &'static str,
    /// The key that focuses the type-ahead.
    #[prop(optional)]
    shortcut: Option<&'static str>,
) -> AnyView {
    view! {
        <div class="finder">
            <label for=id.clone() data-key=shortcut>
                {label}
                <ShortcutHint shortcut />
            </label>
            <CategoryInput links id />
            <button>{button_label}</button>
        </div>
    }
    .into_any()
}

/// Lists the pages that a form has checkboxes for, so that the server can tell which were unchecked.
#[component]
pub fn OfferedPagesInput(pages: Vec<PageId>) -> AnyView {
    let ids: Vec<_> = pages.iter().map(ToString::to_string).collect();
    view! { <HiddenInput name="offered" value=ids.join(",") /> }.into_any()
}

#[component]
pub fn Checkbox(name: &'static str, label: &'static str) -> AnyView {
    view! {
        <label class="tick">
            <input type="checkbox" name=name />
            {label}
        </label>
    }
    .into_any()
}

/// The checkbox that includes a proposed category in its form.
#[component]
pub fn ProposedCategoryCheckbox<'a>(
    /// Identifies the category within its form.
    field_key: &'a str,
    name: &'a str,
    /// Whether the category exists already.
    #[prop(optional)]
    exists: bool,
) -> AnyView {
    let verb = if exists { "File pages in" } else { "Create" };
    view! {
        <input
            type="checkbox"
            name="part"
            value=field_key.to_owned()
            checked
            aria-label=format!("{verb} {name}")
        />
    }
    .into_any()
}

/// The name of a proposed category, in an input that is sized to fit it.
#[component]
pub fn CategoryNameInput<'a>(
    /// Identifies the category within its form.
    field_key: &'a str,
    value: String,
) -> AnyView {
    let size = value.chars().count().max(1).to_string();
    view! {
        <input
            type="text"
            name=format!("name-{field_key}")
            value=value
            size=size
            aria-label="Name"
        />
    }
    .into_any()
}

pub struct RadioOption<'a> {
    pub value: &'a str,
    pub label: &'a str,
    pub description: &'a str,
}

/// Radio buttons, of which the first is checked.
#[component]
pub fn RadioGroup<'a>(
    name: &'static str,
    legend: &'static str,
    options: &'a [RadioOption<'a>],
) -> AnyView {
    let render_option = |(index, option): (usize, &RadioOption<'_>)| {
        let is_checked = index == 0;
        view! {
            <label class="choice">
                <input type="radio" name=name value=option.value.to_owned() checked=is_checked />
                <span>
                    <strong>{option.label.to_owned()}</strong>
                    " "
                    <span class="above">{option.description.to_owned()}</span>
                </span>
            </label>
        }
    };
    view! {
        <fieldset class="options">
            <legend>{legend}</legend>
            {options.iter().enumerate().map(render_option).collect_view()}
        </fieldset>
    }
    .into_any()
}
