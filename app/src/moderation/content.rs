//! The sections, messages and statistics that the panels share.

use leptos::prelude::*;

use crate::components::children::EagerChildren;

/// A box with a title and an optional line of explanation.
#[component]
pub fn TitledSection(
    title: &'static str,
    #[prop(optional, into)] hint: String,
    children: EagerChildren,
) -> AnyView {
    let hint = (!hint.is_empty()).then(|| view! { <p class="hint">{hint}</p> });
    view! {
        <section class="panel">
            <h2>{title}</h2>
            {hint}
            {children.into_inner()}
        </section>
    }
    .into_any()
}

#[component]
pub fn IntroParagraph(#[prop(into)] text: String) -> AnyView {
    view! { <p class="lead">{text}</p> }.into_any()
}

#[component]
pub fn EmptyState(text: &'static str) -> AnyView {
    view! { <p class="nothing">{text}</p> }.into_any()
}

#[component]
pub fn LoadingMessage() -> AnyView {
    view! {
        <EmptyState text="The model is working this out. The page will show it by itself in a moment." />
    }.into_any()
}

pub struct Statistic {
    pub label: &'static str,
    pub value: String,
    pub note: Option<String>,
}

#[component]
pub fn StatisticList(statistics: Vec<Statistic>) -> AnyView {
    let render_statistic = |Statistic { label, value, note }| {
        view! {
            <div class="panel">
                <dt>{label}</dt>
                <dd>{value} {note.map(|note| view! { <small>{note}</small> })}</dd>
            </div>
        }
    };
    view! { <dl class="figures">{statistics.into_iter().map(render_statistic).collect_view()}</dl> }
        .into_any()
}
