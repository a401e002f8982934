//! Statistics on the model and the moderation queue in one branch.

use hamcod_core::format_number;
use leptos::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::category_navigation::{CategoryNavigation, CategoryTab, CurrentCategory};
use super::chart::{Bar, BarChart, ColumnChart};
use super::content::{EmptyState, LoadingMessage, TitledSection};
use super::form::FormContext;
use super::health_figures::{EmptySearchRow, EmptySearchSection, ListingFigures};
use super::panel::Panel;
use super::precision::{MeasuredPrecision, PrecisionSummary, SourceTable};
use super::tab::Tab;
use crate::components::children::EagerChildren;
use crate::routes;

pub struct HealthPanel {
    pub category: CurrentCategory,
    pub precision: MeasuredPrecision,
    /// Whether the statistics that are computed from the history are available yet.
    pub has_history_stats: bool,
    pub figures: ListingFigures,
    pub growth: Vec<Bar>,
    /// `None` for the moderator of a branch.
    pub empty_searches: Option<Vec<EmptySearchRow>>,
    pub agreement_over_time: Vec<Bar>,
    pub agreement_by_branch: Vec<Bar>,
    pub depths: Vec<Bar>,
    pub queue_ages: Vec<Bar>,
    /// `None` while the model is computing it.
    pub matrix: Option<ConfusionTable>,
}

/// A class's name, and the URL of its own confusion matrix if it has one.
type ClassLabel = (String, Option<String>);

/// A confusion matrix. Rows are people's placements, and columns are the model's predictions.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename = "Matrix")]
pub struct ConfusionTable {
    pub classes: Vec<ClassLabel>,
    pub counts: Vec<Vec<u64>>,
}

impl Panel for HealthPanel {
    fn get_tab(&self) -> Tab {
        Tab::Health
    }

    fn get_title(&self) -> String {
        self.category.get_title()
    }

    fn is_loading(&self) -> bool {
        !self.has_history_stats || self.matrix.is_none()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let panel = *self;
        let is_loaded = panel.has_history_stats;
        let agreement_hint = "How often a moderator put a page where the model had, or beneath. Bulk actions do not count.";
        let confusion_hint = "Rows are where people put pages; columns are where the model does, when it has not trained on them.";
        let other_statistics = if is_loaded { panel.figures.list_statistics() } else { Vec::new() };
        let csv_path = routes::build_category_health_csv_path(panel.category.id);
        let matrix = panel.matrix.map_or_else(LoadingMessage, render_matrix);
        view! {
            <CategoryNavigation
                links=context.links
                category=&panel.category
                current_tab=CategoryTab::Health
            />
            <PrecisionSummary precision=&panel.precision other_statistics />
            <div class="buttons report-actions">
                <a class="button" href=context.links.build_url(&csv_path)>
                    "Download as CSV"
                </a>
                <a class="button" href=context.links.build_url(Tab::SpotCheck.get_path())>
                    "Spot check some pages"
                </a>
            </div>
            <TitledSection
                title="Growth"
                hint="Today’s listings, by the month in which they were added."
            >
                <LoadingFallback is_loaded>
                    <ColumnChart bars=panel.growth />
                </LoadingFallback>
            </TitledSection>
            {panel.empty_searches.map(|searches| view! { <EmptySearchSection searches /> })}
            <SourceTable sources=panel.precision.sources />
            <TitledSection title="Agreement over time" hint=agreement_hint>
                <LoadingFallback is_loaded>
                    <ColumnChart bars=panel.agreement_over_time />
                </LoadingFallback>
            </TitledSection>
            <div class="halves">
                <TitledSection title="Depth filed" hint="The machine’s placements at each level.">
                    <LoadingFallback is_loaded>
                        <BarChart bars=panel.depths />
                    </LoadingFallback>
                </TitledSection>
                <TitledSection title="Queue age" hint="How long suggestions have waited.">
                    <BarChart bars=panel.queue_ages />
                </TitledSection>
            </div>
            <TitledSection title="Agreement by branch">
                <LoadingFallback is_loaded>
                    <BarChart bars=panel.agreement_by_branch />
                </LoadingFallback>
            </TitledSection>
            <TitledSection title="Confusion" hint=confusion_hint>
                {matrix}
            </TitledSection>
        }
        .into_any()
    }
}

/// Shows `children` if `is_loaded`, and otherwise a loading message.
#[component]
fn LoadingFallback(is_loaded: bool, children: EagerChildren) -> AnyView {
    if is_loaded { children.into_inner() } else { view! { <LoadingMessage /> }.into_any() }
}

fn render_matrix(matrix: ConfusionTable) -> AnyView {
    if matrix.classes.is_empty() {
        return view! { <EmptyState text="The model has no choice to make here." /> }.into_any();
    }
    let render_column_header = |(index, (name, _)): (usize, &ClassLabel)| {
        view! {
            <th scope="col" title=name.clone()>
                {index + 1}
            </th>
        }
    };
    let render_row = |(actual, ((name, url), counts)): (usize, (&ClassLabel, &Vec<u64>))| {
        let total = counts.iter().sum::<u64>().max(1);
        let render_cell = |(predicted, &count): (usize, &u64)| {
            let outcome = if predicted == actual { "right" } else { "wrong" };
            let class = format!("{outcome} heat-{}", (4 * count).div_ceil(total));
            view! { <td class=class>{(count > 0).then(|| format_number(count))}</td> }
        };
        view! {
            <tr>
                <th scope="row">
                    <span class="count">{actual + 1}</span>
                    " "
                    <a href=url.clone()>{name.clone()}</a>
                </th>
                {counts.iter().enumerate().map(render_cell).collect_view()}
            </tr>
        }
    };
    let column_headers = matrix.classes.iter().enumerate().map(render_column_header);
    let rows = matrix.classes.iter().zip(&matrix.counts).enumerate().map(render_row);
    view! {
        <div class="scrolls" tabindex="0" role="group" aria-label="Confusion matrix">
            <table class="matrix">
                <thead>
                    <tr>
                        <td></td>
                        {column_headers.collect_view()}
                    </tr>
                </thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
