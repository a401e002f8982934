//! A table of pages, with where a change found them and where it left them.

use hamcod_core::{CategoryPath, PageId, PageUrl};
use leptos::prelude::*;

use crate::components::navigation::CategoryName;
use crate::components::prediction::{ConfidenceMeter, TermList};
use crate::{Links, routes};

pub struct PageMoveRow {
    pub page: PageLabel,
    pub from: Location,
    pub to: Location,
    /// The words behind the model's placement or proposal.
    pub reasons: Vec<String>,
}

pub struct PageLabel {
    pub id: PageId,
    /// `None` if the page no longer exists, or the reader may not see it.
    pub title: Option<String>,
    pub url: Option<PageUrl>,
    /// Whether its editor can be opened.
    pub is_available: bool,
}

pub struct Location {
    pub kind: LocationKind,
    /// The categories that list the page, or the one that is proposed for it.
    pub categories: Vec<CategoryPath>,
    /// Set for the model's placement or proposal.
    pub confidence: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LocationKind {
    Listed,
    Filed,
    Inbox,
    OffTopic,
    Removed,
    Absent,
    Unknown,
}

/// The page's title, as a link to its editor if it has one.
#[component]
pub fn PageTitle<'a>(links: &'a Links, page: &'a PageLabel) -> AnyView {
    let title = page.title.clone().unwrap_or_else(|| "A page that is no longer here".into());
    let title = if page.is_available {
        let href = links.build_url(&routes::build_page_editor_path(page.id));
        view! { <a href=href>{title}</a> }.into_any()
    } else {
        title.into_any()
    };
    let site = page.url.as_ref().map(|url| view! { <span class="site">{url.site_name()}</span> });
    (title, " ", site).into_any()
}

#[component]
pub fn PageMoveTable<'a>(links: &'a Links, rows: Vec<PageMoveRow>) -> AnyView {
    let has_predictions = rows.iter().any(|row| row.to.confidence.is_some());
    let render_row = |row: PageMoveRow| {
        let prediction_cell = has_predictions.then(|| {
            view! {
                <td class="prediction">
                    <ConfidenceMeter confidence=row.to.confidence />
                    <TermList terms=row.reasons />
                </td>
            }
        });
        view! {
            <tr>
                <th scope="row">
                    <PageTitle links page=&row.page />
                </th>
                <td data-label="From">{render_location(&row.from, "New page")}</td>
                <td data-label="To">{render_location(&row.to, "Deleted")}</td>
                {prediction_cell}
            </tr>
        }
    };
    let prediction_header =
        has_predictions.then(|| view! { <th scope="col">"Confidence and reasons"</th> });
    view! {
        <table class="data-table stacking">
            <thead>
                <tr>
                    <th scope="col">"Page"</th>
                    <th scope="col">"From"</th>
                    <th scope="col">"To"</th>
                    {prediction_header}
                </tr>
            </thead>
            <tbody>{rows.into_iter().map(render_row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

fn render_location(location: &Location, absent_label: &'static str) -> AnyView {
    let label = match location.kind {
        LocationKind::Listed | LocationKind::Filed => None,
        LocationKind::Inbox if location.categories.is_empty() => Some("Inbox"),
        LocationKind::Inbox => Some("Inbox, proposed for"),
        LocationKind::OffTopic => Some("Off topic"),
        LocationKind::Removed => Some("Removed"),
        LocationKind::Absent => Some(absent_label),
        LocationKind::Unknown => Some("Not recorded"),
    };
    let categories = location.categories.iter().map(|path| view! { <CategoryName path /> });
    view! {
        <div class="location">
            {label.map(|label| view! { <span>{label}</span> })} {categories.collect_view()}
        </div>
    }
    .into_any()
}
