//! The changes in the moderator's branch, each with an Undo button.

use hamcod_core::HistoryEntry;
use leptos::prelude::*;

use super::content::{EmptyState, IntroParagraph};
use super::form::{ActionButton, FormContext, PostForm};
use super::panel::Panel;
use super::tab::Tab;
use crate::format::format_timestamp;
use crate::{Links, routes};

pub struct HistoryPanel {
    pub entries: Vec<HistoryEntry>,
    /// The cursor of the next page, which lists the changes before this one.
    pub next_cursor: Option<u64>,
}

impl Panel for HistoryPanel {
    fn get_tab(&self) -> Tab {
        Tab::History
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let render_entry = |entry: &HistoryEntry| {
            view! {
                <li>
                    <div>
                        <p>
                            <EntryLink links=context.links entry />
                            " "
                            <UndoneBadge entry />
                        </p>
                        <small>
                            {format!("Change {} · {}", entry.change, describe_origin(entry))}
                        </small>
                    </div>
                    <UndoForm context entry />
                </li>
            }
        };
        let next_link = self.next_cursor.map(|cursor| {
            let href = format!("{}?before={cursor}", context.links.build_url(routes::HISTORY));
            view! {
                <nav class="pager" aria-label="Pages">
                    <a class="button" rel="next" href=href>
                        "Earlier →"
                    </a>
                </nav>
            }
        });
        view! {
            <IntroParagraph text="Undoing a change also takes back what it taught the model." />
            {self.entries.is_empty().then(|| view! { <EmptyState text="No changes to show." /> })}
            <ul class="rows">{self.entries.iter().map(render_entry).collect_view()}</ul>
            {next_link}
        }
        .into_any()
    }
}

/// The entry's time and author.
pub(super) fn describe_origin(entry: &HistoryEntry) -> String {
    let author = entry.author.as_deref().map(|name| format!(" · {name}")).unwrap_or_default();
    format_timestamp(entry.created_at) + &author
}

/// The entry's summary, as a link to its page.
#[component]
pub fn EntryLink<'a>(links: &'a Links, entry: &'a HistoryEntry) -> AnyView {
    let href = links.build_url(&routes::build_history_entry_path(entry.change));
    view! { <a href=href>{entry.summary.clone()}</a> }.into_any()
}

/// Renders nothing if `entry` is in effect.
#[component]
pub fn UndoneBadge<'a>(entry: &'a HistoryEntry) -> Option<AnyView> {
    let label = if entry.is_undone { "Undone" } else { "Partly undone" };
    (entry.is_undone || entry.is_partly_undone)
        .then(|| view! { <span class="badge">{label}</span> }.into_any())
}

/// A short link to the entry's page, for the notice of a change.
#[component]
pub fn DetailsLink<'a>(links: &'a Links, entry: &'a HistoryEntry) -> AnyView {
    let href = links.build_url(&routes::build_history_entry_path(entry.change));
    let label = if entry.has_answers { "What the model learned" } else { "Details" };
    view! {
        <a class="details" href=href>
            {label}
        </a>
    }
    .into_any()
}

/// An Undo or Redo button. Renders nothing if `entry` cannot be undone.
#[component]
pub fn UndoForm<'a>(
    context: FormContext<'a>,
    entry: &'a HistoryEntry,
    #[prop(optional)] has_shortcut: bool,
) -> Option<AnyView> {
    let action = routes::build_undo_path(entry.change);
    let label = if entry.is_undo { "Redo" } else { "Undo" };
    // Redo has no shortcut, so that a second key press does not apply the change again.
    let shortcut = (has_shortcut && !entry.is_undo).then_some("u");
    entry.can_be_undone.then(|| {
        view! {
            <PostForm context action=action.clone()>
                <ActionButton context action label nostrip:shortcut=shortcut />
            </PostForm>
        }
        .into_any()
    })
}
