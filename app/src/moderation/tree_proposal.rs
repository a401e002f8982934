//! Proposed categories, which the moderator renames, moves, prunes and accepts.

use hamcod_core::{CategoryId, CategoryPath, EmbeddingStatus, PageId, format_count};
use leptos::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use super::content::{EmptyState, IntroParagraph, LoadingMessage};
use super::embeddings::EmbeddingProgress;
use super::form::{
    CategoryNameInput, FormContext, OfferedPagesInput, PostForm, ProposedCategoryCheckbox,
};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::HiddenInput;
use crate::components::prediction::TermList;
use crate::{Links, routes};

const MAX_EXAMPLE_TITLES: usize = 4;
const MAX_NOTICE_TOPICS: usize = 3;
const PARENT_LIST_ID: &str = "parent-options";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TreeSource {
    Inbox,
    Starter,
}

pub struct TreeProposalPanel {
    pub source: TreeSource,
    /// `None` while the model is computing them.
    pub topics: Option<Vec<ProposedTopic>>,
    /// The existing categories that are suggested as parents. Empty if there is no tree to extend.
    pub parent_options: Vec<CategoryPath>,
    pub embedding_status: EmbeddingStatus,
    /// The number of pages in the inbox that belong to no topic.
    pub unassigned_count: u64,
    /// Whether most of the pages have only a title.
    pub is_mostly_titles: bool,
}

#[derive(Default)]
pub struct ProposedTopic {
    pub name: String,
    /// The existing category above a top-level topic.
    pub parent_path: CategoryPath,
    /// Whether the category exists already, so that only its pages are proposed.
    pub exists: bool,
    pub description: String,
    pub terms: Vec<String>,
    /// The most typical first.
    pub pages: Vec<ProposedPage>,
    /// Whether the topic's pages are private, in which case a new category will be too.
    pub private: bool,
    pub children: Vec<ProposedTopic>,
}

pub struct ProposedPage {
    pub id: PageId,
    pub title: String,
    /// Where the model has filed the page. `None` in the inbox.
    pub current_category: Option<CategoryPath>,
}

impl Panel for TreeProposalPanel {
    fn get_tab(&self) -> Tab {
        Tab::Organise
    }

    fn get_title(&self) -> String {
        match self.source {
            TreeSource::Inbox => "Proposed categories".into(),
            TreeSource::Starter => "The starter taxonomy".into(),
        }
    }

    fn is_loading(&self) -> bool {
        self.topics.is_none()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let Self {
            source,
            topics,
            parent_options,
            embedding_status,
            unassigned_count,
            is_mostly_titles,
        } = *self;
        let Some(topics) = topics else {
            return view! {
                <LoadingMessage />
                <EmbeddingProgress status=&embedding_status />
            }
            .into_any();
        };
        let has_tree = !parent_options.is_empty();
        if topics.is_empty() {
            let text = if has_tree {
                "No new categories to propose. File any remaining pages from the inbox."
            } else {
                "The pages in the inbox are too few, or fall into no groups. File them from the inbox."
            };
            return view! { <EmptyState text /> }.into_any();
        }
        let (instructions, button_label) = match source {
            TreeSource::Inbox if has_tree => (
                format!(
                    "Rename a category, change its parent or untick it. Unticked pages stay where they are. No group was found for {} in the inbox.",
                    format_count(unassigned_count, "page", "pages")
                ),
                "Create the ticked and file their pages",
            ),
            TreeSource::Inbox => (
                format!(
                    "Rename what you like; two of one name become one. Whatever you untick stays in the inbox until a person files it. No group was found for {}.",
                    format_count(unassigned_count, "page", "pages")
                ),
                "Create the ticked and file their pages",
            ),
            TreeSource::Starter => (
                "Rename what you like, and untick what you have no use for. The model goes by the names and descriptions until it has examples.".into(),
                "Create the ticked",
            ),
        };
        let links = context.links;
        let context = FormContext { return_path: routes::INBOX, ..context };
        let starter_tip = (is_mostly_titles && !has_tree).then(|| {
            let href = links.build_url(&routes::build_tree_proposal_path("starter"));
            view! {
                <p class="tip">
                    "Most of these pages have only a title, which says little. If the groups are poor, try "
                    <a href=href>"the starter taxonomy"</a> "."
                </p>
            }
        });
        let lacks_embeddings =
            source == TreeSource::Inbox && embedding_status == EmbeddingStatus::Off;
        let embeddings_tip = lacks_embeddings.then(|| {
            view! {
                <p class="tip">
                    "These groups go by words alone. "
                    <a href=links.build_url(routes::EMBEDDINGS)>"Turn on sentence vectors"</a>
                    " for better groups and names."
                </p>
            }
        });
        let render_option =
            |path: &CategoryPath| view! { <option value=path.to_string()></option> };
        let parent_list = has_tree.then(|| {
            view! {
                <datalist id=PARENT_LIST_ID>
                    {parent_options.iter().map(render_option).collect_view()}
                </datalist>
            }
        });
        view! {
            <IntroParagraph text=instructions />
            {embeddings_tip}
            {starter_tip}
            <PostForm
                context
                action=routes::build_category_action_path(CategoryId::ROOT, "split")
                class="stack"
            >
                <ul class="topics">{render_topics("", topics, has_tree)}</ul>
                {parent_list}
                <div class="buttons pinned">
                    <button class="primary">{button_label}</button>
                    <small>"One Undo takes it all back."</small>
                </div>
            </PostForm>
        }
        .into_any()
    }
}

impl ProposedTopic {
    /// Returns the number of pages in the topic and its descendants.
    pub fn count_pages(&self) -> u64 {
        self.pages.len() as u64 + self.children.iter().map(Self::count_pages).sum::<u64>()
    }

    /// Like [`Self::count_pages`], for the pages that the model has filed.
    pub fn count_listed_pages(&self) -> u64 {
        let listed = self.pages.iter().filter(|page| page.current_category.is_some());
        listed.count() as u64 + self.children.iter().map(Self::count_listed_pages).sum::<u64>()
    }
}

/// Links to the proposal that has new categories at `paths`. Renders nothing if there are none.
#[component]
pub fn NewTopicsNotice<'a>(links: &'a Links, paths: Vec<CategoryPath>) -> Option<AnyView> {
    if paths.is_empty() {
        return None;
    }
    let count = format_count(paths.len() as u64, "new category is", "new categories are");
    let names: Vec<_> = paths
        .iter()
        .take(MAX_NOTICE_TOPICS)
        .map(|path| format!("“{}”", path.to_breadcrumbs()))
        .collect();
    let separator = if paths.len() > names.len() { ", such as" } else { ":" };
    let notice = view! {
        <p class="tip">
            {format!("{count} proposed{separator} {}. ", names.join(", "))}
            <a href=links
                .build_url(&routes::build_tree_proposal_path("inbox"))>"Review the proposal"</a>
        </p>
    };
    Some(notice.into_any())
}

/// `key_prefix` is empty at the top level and, for example, `2.` below the third topic.
fn render_topics(key_prefix: &str, topics: Vec<ProposedTopic>, has_parent_field: bool) -> AnyView {
    let topics = topics.into_iter().enumerate();
    topics
        .map(|(index, topic)| {
            render_topic(&format!("{key_prefix}{index}"), topic, has_parent_field)
        })
        .collect_view()
        .into_any()
}

fn render_parent_field(field_key: &str, topic: &ProposedTopic) -> AnyView {
    view! {
        <label class="parent">
            "in"
            <input
                type="text"
                name=format!("parent-{field_key}")
                value=topic.parent_path.to_string()
                list=PARENT_LIST_ID
                placeholder="Top level"
                autocomplete="off"
                aria-label=format!("{} in parent category", topic.name)
            />
        </label>
    }
    .into_any()
}

fn render_topic(field_key: &str, topic: ProposedTopic, has_parent_field: bool) -> AnyView {
    let parent_field = has_parent_field.then(|| render_parent_field(field_key, &topic));
    let existence_badge = has_parent_field.then(|| {
        let (class, text) =
            if topic.exists { ("badge", "Existing category") } else { ("badge good", "New") };
        view! { <span class=class>{text}</span> }
    });
    let listed_count = topic.count_listed_pages();
    let moved_badge = (listed_count > 0).then(|| {
        let pages = format_count(listed_count, "page", "pages");
        let text = format!("Moves {pages} that the model filed");
        view! { <span class="badge machine">{text}</span> }
    });
    let page_count = topic.count_pages();
    let examples: Vec<_> =
        topic.pages.iter().take(MAX_EXAMPLE_TITLES).map(|page| page.title.as_str()).collect();
    let examples = examples.join(" · ");
    let render_page = |ProposedPage { id, title, current_category }: ProposedPage| {
        let origin = current_category.map(|path| {
            view! { <small>{format!(" (now in {})", path.to_breadcrumbs())}</small> }
        });
        view! {
            <label class="tick">
                <input
                    type="checkbox"
                    name=format!("pages-{field_key}")
                    value=id.to_string()
                    checked
                />
                <span>{title} {origin}</span>
            </label>
        }
    };
    let page_list = (!topic.pages.is_empty()).then(|| {
        let pages = topic.pages.iter().map(|page| page.id).collect();
        view! {
            <OfferedPagesInput pages />
            <details>
                <summary>{examples}</summary>
                <div>{topic.pages.into_iter().map(render_page).collect_view()}</div>
            </details>
        }
    });
    let description = (!topic.description.is_empty()).then(|| {
        view! {
            <HiddenInput name=format!("about-{field_key}") value=&topic.description />
            <p>{topic.description}</p>
        }
    });
    let subtopics = (!topic.children.is_empty()).then(
        || view! { <ul>{render_topics(&format!("{field_key}."), topic.children, false)}</ul> },
    );
    let name = topic.name;
    view! {
        <li>
            <ProposedCategoryCheckbox field_key name=&name exists=topic.exists />
            <div class="part">
                <CategoryNameInput field_key value=name.clone() />
                {parent_field}
                {existence_badge}
                {topic.private.then(|| view! { <span class="badge">"Private"</span> })}
                {(page_count > 0)
                    .then(|| {
                        view! {
                            <span class="count">{format_count(page_count, "page", "pages")}</span>
                        }
                    })}
                {moved_badge}
                <TermList terms=topic.terms />
                {description}
                {page_list}
            </div>
            {subtopics}
        </li>
    }
    .into_any()
}
