//! The figures that an owner reports: who filed the listings, growth, and searches without results.

use hamcod_core::{CategoryPath, Time, format_count, format_number};
use leptos::prelude::*;

use super::content::{EmptyState, Statistic, TitledSection};

const MAX_SHOWN_SEARCHES: usize = 10;

pub struct ListingFigures {
    pub listing_count: u64,
    /// The listings that the model placed and no person has confirmed.
    pub machine_count: u64,
    /// The listings whose page was added in the last 30 days.
    pub recent_count: u64,
    /// The start of each month, oldest first, and the listings whose page was added in it.
    pub monthly_counts: Vec<(Time, u64)>,
}

pub struct EmptySearchRow {
    pub query: String,
    /// The category that was searched.
    pub within: CategoryPath,
    pub count: u64,
}

impl ListingFigures {
    /// From 0 to 1. `None` if there are no listings.
    pub fn compute_machine_share(&self) -> Option<f32> {
        (self.listing_count > 0).then(|| self.machine_count as f32 / self.listing_count as f32)
    }

    pub(super) fn list_statistics(&self) -> Vec<Statistic> {
        let share = self.compute_machine_share();
        vec![
            Statistic { label: "Listings", value: format_number(self.listing_count), note: None },
            Statistic {
                label: "Filed without a person",
                value: share.map_or("–".into(), |share| format!("{:.1}%", share * 100.0)),
                note: Some(format_count(self.machine_count, "listing", "listings")),
            },
            Statistic {
                label: "Added in the last 30 days",
                value: format_number(self.recent_count),
                note: None,
            },
        ]
    }
}

#[component]
pub fn EmptySearchSection(searches: Vec<EmptySearchRow>) -> AnyView {
    let render_row = |search: &EmptySearchRow| {
        let scope = (!search.within.is_root())
            .then(|| view! { <small>{format!(" in {}", search.within.to_breadcrumbs())}</small> });
        view! {
            <tr>
                <th scope="row">{search.query.clone()} {scope}</th>
                <td>{format_number(search.count)}</td>
            </tr>
        }
    };
    let content = if searches.is_empty() {
        view! { <EmptyState text="None so far." /> }.into_any()
    } else {
        view! {
            <table class="data-table search-counts">
                <thead>
                    <tr>
                        <th scope="col">"Search"</th>
                        <th scope="col">"Times"</th>
                    </tr>
                </thead>
                <tbody>
                    {searches.iter().take(MAX_SHOWN_SEARCHES).map(render_row).collect_view()}
                </tbody>
            </table>
        }
        .into_any()
    };
    let hint = "The commonest first. Who searched is not recorded.";
    view! {
        <TitledSection title="Searches that found nothing" hint>
            {content}
        </TitledSection>
    }
    .into_any()
}
