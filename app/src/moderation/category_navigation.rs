//! The breadcrumbs and tabs of the moderation pages about one category.

use hamcod_core::{CategoryId, CategoryPath};
use leptos::prelude::*;

use crate::{Links, routes};

/// The category that a moderation page is about.
pub struct CurrentCategory {
    pub id: CategoryId,
    pub path: CategoryPath,
    /// From the root of the moderator's branch down to the category's parent.
    pub ancestors: Vec<CategoryRef>,
}

/// A category that a moderation page links to.
pub struct CategoryRef {
    pub id: CategoryId,
    pub path: CategoryPath,
    pub count: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CategoryTab {
    Editor,
    SplitAnalysis,
    Health,
}

impl CategoryTab {
    const LABELS: [(Self, &str); 3] = [
        (Self::Editor, "Edit"),
        (Self::SplitAnalysis, "Split and merge"),
        (Self::Health, "Health"),
    ];

    pub fn build_url(self, links: &Links, category: CategoryId) -> String {
        links.build_url(&match self {
            Self::Editor => routes::build_category_editor_path(category),
            Self::SplitAnalysis => routes::build_category_split_analysis_path(category),
            Self::Health => routes::build_category_health_path(category),
        })
    }
}

impl CurrentCategory {
    pub(super) fn get_title(&self) -> String {
        get_display_name(&self.path).to_owned()
    }
}

/// Links to the same tab of each ancestor, and to the category's other tabs.
#[component]
pub fn CategoryNavigation<'a>(
    links: &'a Links,
    category: &'a CurrentCategory,
    current_tab: CategoryTab,
) -> AnyView {
    let render_ancestor = |ancestor: &CategoryRef| {
        view! {
            <li>
                <a href=current_tab
                    .build_url(links, ancestor.id)>{get_display_name(&ancestor.path).to_owned()}</a>
            </li>
        }
    };
    let render_tab = |(tab, label): (CategoryTab, &'static str)| {
        view! {
            <a
                href=tab.build_url(links, category.id)
                aria-current=(tab == current_tab).then_some("page")
            >
                {label}
            </a>
        }
    };
    let breadcrumbs = (!category.ancestors.is_empty()).then(|| {
        view! {
            <nav class="breadcrumbs" aria-label="Above it">
                <ol>{category.ancestors.iter().map(render_ancestor).collect_view()}</ol>
            </nav>
        }
    });
    view! {
        {breadcrumbs}
        <nav class="tabs" aria-label="This category">
            {CategoryTab::LABELS.map(render_tab)}
            <a href=links.build_category_url(&category.path)>"View"</a>
        </nav>
    }
    .into_any()
}

fn get_display_name(path: &CategoryPath) -> &str {
    if path.is_root() { "The whole directory" } else { path.name() }
}
