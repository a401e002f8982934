//! One history entry, with its pages and what the model learned from it.

use hamcod_core::{HistoryEntry, add_page_number, format_count};
use leptos::prelude::*;

use super::content::TitledSection;
use super::form::FormContext;
use super::history::{EntryLink, UndoForm, UndoneBadge, describe_origin};
use super::learning::{AnswerSection, ConsequenceSection, LearningView};
use super::page_moves::{PageMoveRow, PageMoveTable};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::pager::Pager;
use crate::{Links, Pagination, routes};

pub struct HistoryEntryPanel {
    pub entry: HistoryEntry,
    /// The entry that has undone it.
    pub undo_entry: Option<u64>,
    /// For the model's own entry, the changes that it had just trained on.
    pub causes: Vec<HistoryEntry>,
    /// For an import, the number of its pages that the model has filed and no person has reviewed.
    pub filed_count: u64,
    pub page_count: u64,
    pub moves: Vec<PageMoveRow>,
    pub pagination: Pagination,
    /// `None` if the change had no effect on the model.
    pub learning: Option<LearningView>,
}

impl Panel for HistoryEntryPanel {
    fn get_tab(&self) -> Tab {
        Tab::History
    }

    fn get_title(&self) -> String {
        format!("Change {}", self.entry.change)
    }

    /// A change without answers, such as an import, can be pending for minutes.
    fn is_loading(&self) -> bool {
        self.learning.as_ref().is_some_and(|learning| learning.is_pending && self.entry.has_answers)
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let header = self.render_header(context);
        let Self { entry, page_count, moves, pagination, learning, .. } = *self;
        let url = links.build_url(&routes::build_history_entry_path(entry.change));
        let build_url = |page| add_page_number(url.clone(), page);
        let page_section = (page_count > 0).then(|| {
            view! {
                <TitledSection
                    title="Pages in this change"
                    hint=format_count(page_count, "page", "pages")
                >
                    <PageMoveTable links rows=moves />
                    <Pager pagination build_url />
                </TitledSection>
            }
        });
        let learning_sections = learning.filter(|_| pagination.page == 1).map(|mut learning| {
            let answers = std::mem::take(&mut learning.answers);
            view! {
                <AnswerSection links answers />
                <ConsequenceSection links learning />
            }
        });
        (header, page_section, learning_sections).into_any()
    }
}

impl HistoryEntryPanel {
    fn render_header(&self, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let entry = &self.entry;
        let undo_link = self.undo_entry.map(|change| {
            let href = links.build_url(&routes::build_history_entry_path(change));
            (" · ", view! { <a href=href>{format!("Undone by change {change}")}</a> })
        });
        let filed_link = (self.filed_count > 0).then(|| {
            let pages = format_count(self.filed_count, "page", "pages");
            view! {
                <a class="button" href=links.build_filed_queue_url(Some(entry.change))>
                    {format!("Review the {pages} that the model filed")}
                </a>
            }
        });
        view! {
            <div class="entry-header">
                <div>
                    <p>{entry.summary.clone()} " " <UndoneBadge entry /></p>
                    <small>{describe_origin(entry)} {undo_link}</small>
                    {render_causes(links, &self.causes)}
                </div>
                {filed_link}
                <UndoForm context entry />
            </div>
        }
        .into_any()
    }
}

fn render_causes(links: &Links, causes: &[HistoryEntry]) -> AnyView {
    let render_cause = |entry| {
        view! { <small>"After: " <EntryLink links entry /></small> }
    };
    causes.iter().map(render_cause).collect_view().into_any()
}
