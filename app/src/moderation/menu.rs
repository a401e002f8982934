//! The menu of the moderation pages. On a narrow screen it is a popover, which needs no script.

use hamcod_core::format_number;
use leptos::prelude::*;

use super::tab::Tab;
use crate::{Account, LayoutContext, routes};

#[component]
pub fn Menu<'a>(
    layout: &'a LayoutContext,
    current_tab: Tab,
    pending_counts: &'a [(Tab, u64)],
    /// Lines of status below the groups.
    notes: Vec<String>,
) -> AnyView {
    let links = &layout.links;
    let count_pending = |tabs: &[Tab]| -> u64 {
        pending_counts.iter().filter(|(tab, _)| tabs.contains(tab)).map(|(_, count)| count).sum()
    };
    let render_count = |tabs: &[Tab]| {
        let count = count_pending(tabs);
        (count > 0).then(|| view! { <span class="count">{format_number(count)}</span> })
    };
    let render_tab = |&tab: &Tab| {
        let is_current = tab == current_tab;
        let is_shown =
            is_current || tab.is_shown_by_default(&layout.viewer) || count_pending(&[tab]) > 0;
        is_shown.then(|| {
            view! {
                <a href=links.build_url(tab.get_path()) aria-current=is_current.then_some("page")>
                    {tab.get_label()}
                    {render_count(&[tab])}
                </a>
            }
        })
    };
    let render_group = |(label, tabs): (&'static str, &[Tab])| {
        view! {
            <details name="menu-group" open=tabs.contains(&current_tab)>
                <summary>{label} {render_count(tabs)}</summary>
                {tabs.iter().map(render_tab).collect_view()}
            </details>
        }
        .into_any()
    };
    let sharing_link = matches!(layout.viewer.account, Account::SoleOwner).then(|| {
        view! {
            <p>
                <a href=links.build_url(routes::USERS)>"Invite people or make an API token"</a>
            </p>
        }
    });
    view! {
        <button class="menu-button" popovertarget="menu">
            "Menu"
        </button>
        <nav id="menu" class="rail" aria-label="Desk" popover="auto">
            {Tab::GROUPS.map(render_group)}
            {notes.into_iter().map(|note| view! { <p>{note}</p> }).collect_view()}
            {sharing_link}
        </nav>
    }
    .into_any()
}
