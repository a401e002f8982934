//! Charts. Each is an HTML table, so screen readers can read it and it needs no script or inline
//! style.

use leptos::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::content::EmptyState;

#[derive(Serialize, JsonSchema)]
pub struct Bar {
    pub label: String,
    pub link: Option<String>,
    /// From 0 to 1; `None` if there is no data.
    pub length: Option<f32>,
    #[serde(rename = "figure")]
    pub value_label: String,
}

#[component]
pub fn BarChart(bars: Vec<Bar>) -> AnyView {
    render_chart("bars", bars, |percentage| {
        view! {
            <svg viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">
                <rect width=percentage.to_string() height="1" />
            </svg>
        }
        .into_any()
    })
}

/// Vertical bars, for a time series.
#[component]
pub fn ColumnChart(bars: Vec<Bar>) -> AnyView {
    render_chart("columns", bars, |percentage| {
        let top = (100.0 - percentage).to_string();
        view! {
            <svg viewBox="0 0 1 100" preserveAspectRatio="none" aria-hidden="true">
                <rect y=top width="1" height="100" />
            </svg>
        }
        .into_any()
    })
}

fn render_chart(class: &'static str, bars: Vec<Bar>, draw_bar: fn(f32) -> AnyView) -> AnyView {
    if bars.is_empty() {
        return view! { <EmptyState text="There is nothing to show yet." /> }.into_any();
    }
    let render_row = |bar: Bar| {
        let label = match bar.link {
            Some(link) => view! { <a href=link>{bar.label}</a> }.into_any(),
            None => bar.label.into_any(),
        };
        let percentage = (bar.length.unwrap_or(0.0) * 100.0).round();
        view! {
            <tr>
                <th scope="row">{label}</th>
                <td>{draw_bar(percentage)}</td>
                <td>{bar.value_label}</td>
            </tr>
        }
    };
    view! {
        <table class=class>
            <tbody>{bars.into_iter().map(render_row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}
