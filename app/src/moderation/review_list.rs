//! A paginated list of review items, such as the suggestion queue or the inbox.

use hamcod_core::{
    CategoryId, CategoryPath, HistoryEntry, add_page_number, format_count, format_number,
};
use leptos::prelude::*;

use super::content::{EmptyState, IntroParagraph, LoadingMessage, Statistic, StatisticList};
use super::form::{ActionButton, FormContext, NavigationHint};
use super::history::EntryLink;
use super::panel::Panel;
use super::review_item::{ReviewCard, ReviewItem};
use super::tab::Tab;
use super::tree_proposal::NewTopicsNotice;
use crate::components::form::HiddenInput;
use crate::components::navigation::CategoryName;
use crate::components::pager::Pager;
use crate::{Links, Pagination, routes};

pub struct ReviewList {
    pub kind: ReviewListKind,
    /// `None` while the model is selecting the items.
    pub items: Option<Vec<ReviewItem>>,
    pub pagination: Pagination,
}

/// The kind of list, with the data that is shown above its items.
pub enum ReviewListKind {
    Suggestions,
    Inbox {
        groups: Vec<InboxGroup>,
        new_topics: Vec<CategoryPath>,
    },
    Spam {
        true_positives: u64,
        false_positives: u64,
        false_negatives: u64,
    },
    LinkIssues {
        counts: Vec<(u64, &'static str)>,
        can_check: bool,
    },
    ActiveLearning,
    Misfiled,
    /// With `import`, only the pages of the import with that history entry.
    Filed {
        page_count: u64,
        import: Option<HistoryEntry>,
    },
}

/// Pages in the inbox for which the model proposes the same category.
pub struct InboxGroup {
    pub category: CategoryId,
    pub path: CategoryPath,
    pub page_count: u64,
    /// The titles of the pages with the highest confidence.
    pub examples: Vec<String>,
}

impl Panel for ReviewList {
    fn get_tab(&self) -> Tab {
        match self.kind {
            ReviewListKind::Suggestions => Tab::Suggestions,
            ReviewListKind::Inbox { .. } => Tab::Inbox,
            ReviewListKind::Spam { .. } => Tab::Spam,
            ReviewListKind::LinkIssues { .. } => Tab::LinkIssues,
            ReviewListKind::ActiveLearning => Tab::ActiveLearning,
            ReviewListKind::Misfiled => Tab::Misfiled,
            ReviewListKind::Filed { .. } => Tab::Filed,
        }
    }

    fn is_loading(&self) -> bool {
        self.items.is_none()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let url = match &self.kind {
            ReviewListKind::Filed { import: Some(import), .. } => {
                context.links.build_filed_queue_url(Some(import.change))
            }
            _ => context.links.build_url(self.get_tab().get_path()),
        };
        let (introduction, empty_text) = self.kind.get_introduction_and_empty_text();
        let list = match self.items {
            None => view! { <LoadingMessage /> }.into_any(),
            Some(items) if items.is_empty() => view! { <EmptyState text=empty_text /> }.into_any(),
            Some(items) => render_items(context, items, self.kind.list_bulk_actions()),
        };
        let build_url = |page| add_page_number(url.clone(), page);
        view! {
            <IntroParagraph text=introduction />
            {self.kind.render_header(context.links)}
            {list}
            <Pager pagination=self.pagination build_url />
        }
        .into_any()
    }
}

impl ReviewListKind {
    fn get_introduction_and_empty_text(&self) -> (&'static str, &'static str) {
        match self {
            Self::Suggestions => (
                "What readers ask for, oldest first. Nothing changes until you agree.",
                "No suggestions are waiting.",
            ),
            Self::Inbox { .. } => (
                "The spider’s finds, and pages that the model is not sure enough to file. Visitors do not see them.",
                "The inbox is empty.",
            ),
            Self::Spam { .. } => (
                "Submissions that resemble what moderators have rejected as spam.",
                "Nothing has been set aside.",
            ),
            Self::LinkIssues { .. } => (
                "Listings whose links no longer lead where they did. Nothing is removed unless you say so.",
                "No link is known to be in trouble.",
            ),
            Self::ActiveLearning => (
                "The pages whose place would teach the model most.",
                "There is nothing to ask: a person has placed every page.",
            ),
            Self::Misfiled => (
                "People’s placements that the model disputes when it has not trained on them, the likeliest mistake first.",
                "The model disputes nothing.",
            ),
            Self::Filed { .. } => (
                "Listings that the model placed and no person has reviewed, the least sure first.",
                "There is nothing to review.",
            ),
        }
    }

    /// Returns the preview path and the label of each bulk action.
    fn list_bulk_actions(&self) -> Vec<(String, &'static str)> {
        match self {
            Self::Suggestions => vec![
                (routes::build_suggestion_preview_path("approve"), "Approve…"),
                (routes::build_suggestion_preview_path("reject"), "Reject…"),
                (routes::build_suggestion_preview_path("spam"), "Spam…"),
            ],
            Self::Inbox { .. } | Self::Filed { .. } => vec![
                (routes::build_listing_preview_path("move"), "File…"),
                (routes::build_listing_preview_path("off_topic"), "Off topic…"),
                (routes::build_listing_preview_path("remove"), "Remove…"),
            ],
            Self::Spam { .. } => vec![
                (routes::build_suggestion_preview_path("rescue"), "Not spam…"),
                (routes::build_suggestion_preview_path("spam"), "Spam…"),
            ],
            Self::LinkIssues { .. } | Self::ActiveLearning | Self::Misfiled => Vec::new(),
        }
    }

    fn render_header(self, links: &Links) -> AnyView {
        match self {
            Self::Inbox { groups, new_topics } => {
                let render_group = |group: InboxGroup| {
                    view! {
                        <li class="panel">
                            <a href=links
                                .build_url(
                                    &routes::build_inbox_group_path(group.category),
                                )>
                                {format!("These {} look like ", format_number(group.page_count))}
                                <CategoryName path=&group.path />
                            </a>
                            <p>{group.examples.join(" · ")}</p>
                        </li>
                    }
                };
                let group_list = (!groups.is_empty()).then(|| {
                    view! {
                        <ul class="groups strip" aria-label="Groups to accept together">
                            {groups.into_iter().map(render_group).collect_view()}
                        </ul>
                    }
                });
                view! {
                    <NewTopicsNotice links paths=new_topics />
                    {group_list}
                }
                .into_any()
            }
            Self::Spam {
                true_positives: caught,
                false_positives: false_alarms,
                false_negatives: misses,
            } => render_counts(&[
                (caught, "Caught"),
                (false_alarms, "False alarms"),
                (misses, "Misses"),
            ]),
            Self::LinkIssues { counts, can_check: may_check } => {
                let check_link = may_check.then(|| {
                    view! {
                        <a class="edit" href=links.build_url(routes::CRAWLER) + "#links">
                            "Check links now"
                        </a>
                    }
                });
                (check_link, render_counts(&counts)).into_any()
            }
            Self::Filed { page_count, import } => {
                let import_filter = import.map(|entry| {
                    view! {
                        " from: "
                        <EntryLink links entry=&entry />
                        " · "
                        <a href=links.build_filed_queue_url(None)>"Show all"</a>
                    }
                });
                let count = format_count(page_count, "page", "pages");
                view! { <p class="hint">{count} {import_filter}</p> }.into_any()
            }
            _ => ().into_any(),
        }
    }
}

fn render_counts(counts: &[(u64, &'static str)]) -> AnyView {
    let statistics = counts
        .iter()
        .map(|&(count, label)| Statistic { label, value: format_number(count), note: None })
        .collect();
    view! { <StatisticList statistics /> }.into_any()
}

fn render_items(
    context: FormContext<'_>,
    items: Vec<ReviewItem>,
    bulk_actions: Vec<(String, &str)>,
) -> AnyView {
    let focused_index = context.item_index.map(|index| index.min(items.len() - 1));
    let is_selectable = !bulk_actions.is_empty() && items.len() > 1;
    let bulk_form = is_selectable.then(|| render_bulk_form(context, &items, bulk_actions));
    let render_card = |(index, item): (usize, ReviewItem)| {
        let context = FormContext { item_index: Some(index), ..context };
        let is_focused = focused_index == Some(index);
        view! { <ReviewCard context item is_focused is_selectable /> }
    };
    view! {
        <h2 class="unseen">"One at a time"</h2>
        <div class="toolbar">{bulk_form} <NavigationHint /></div>
        <ul class="review-items">
            {items.into_iter().enumerate().map(render_card).collect_view()}
        </ul>
    }
    .into_any()
}

fn render_bulk_form(
    context: FormContext<'_>,
    items: &[ReviewItem],
    actions: Vec<(String, &str)>,
) -> AnyView {
    let all_values: Vec<_> = items.iter().map(|item| item.get_bulk_field().1).collect();
    let buttons =
        actions.into_iter().map(|(action, label)| view! { <ActionButton context action label /> });
    view! {
        <form id="bulk" class="buttons" method="post">
            <HiddenInput name="back" value=context.return_path />
            <HiddenInput name="all" value=all_values.join(",") />
            <span>"The ticked, or all on this page:"</span>
            {buttons.collect_view()}
        </form>
    }
    .into_any()
}
