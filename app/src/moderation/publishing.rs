//! The preview of publishing or hiding a branch.

use hamcod_core::{
    CategoryId, CategoryPath, ListingSummary, VisibilityEdit, format_count, format_number,
};
use leptos::prelude::*;

use super::content::{EmptyState, IntroParagraph};
use super::form::{FormContext, PostForm};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::HiddenInput;
use crate::components::listing::ListingContent;
use crate::components::navigation::CategoryLink;
use crate::components::pager::Pager;
use crate::{Pagination, routes};

const MAX_CATEGORIES_SHOWN: usize = 100;

pub struct PublishingPreview {
    pub id: CategoryId,
    pub path: CategoryPath,
    pub edit: VisibilityEdit,
    pub total: u64,
    /// How many of `total` no person has placed.
    pub unreviewed_count: u64,
    /// The categories that visitors would start or stop seeing.
    pub categories: Vec<CategoryPath>,
    /// One page of the listings, each with its category.
    pub listings: Vec<(CategoryPath, ListingSummary)>,
    pub pagination: Pagination,
}

impl Panel for PublishingPreview {
    fn get_tab(&self) -> Tab {
        Tab::Categories
    }

    fn get_title(&self) -> String {
        let verb = if self.edit.is_private() { "Hide" } else { "Publish" };
        let name = if self.path.is_root() { "the whole directory" } else { self.path.name() };
        format!("{verb} {name}")
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let editor_path = routes::build_category_editor_path(self.id);
        let context = FormContext { return_path: &editor_path, item_index: None, ..context };
        let links = context.links;
        let is_hiding = self.edit.is_private();
        let action = if is_hiding {
            routes::build_category_hide_path(self.id)
        } else {
            routes::build_category_publish_path(self.id)
        };
        let build_preview_url = |is_reviewed_only: bool, page: usize| {
            let filter = if is_reviewed_only { "&reviewed_only=true" } else { "" };
            links.build_url(&format!("{action}?page={page}{filter}"))
        };
        let is_reviewed_only = self.edit == VisibilityEdit::PublishReviewed;

        let filter_notice = if is_reviewed_only {
            Some((
                "Pages that no person has filed are left out, and stay private. ".to_owned(),
                "Include them",
            ))
        } else if self.unreviewed_count > 0 && !is_hiding {
            let count = format_count(self.unreviewed_count, "page", "pages");
            Some((
                format!("This includes {count} that no person has filed, shown first. "),
                "Keep those private",
            ))
        } else {
            None
        };
        let filter_notice = filter_notice.map(|(text, label)| {
            view! { <p class="tip">{text} <a href=build_preview_url(!is_reviewed_only, 1)>{label}</a></p> }
        });
        if self.total == 0 && self.categories.is_empty() {
            let text = if is_hiding {
                "There is nothing to hide here."
            } else {
                "There is nothing to publish here."
            };
            return view! {
                {filter_notice}
                <EmptyState text />
            }
            .into_any();
        }

        let category_count = format_count(self.categories.len() as u64, "category", "categories");
        let page_count = format_count(self.total, "page", "pages");
        let affected = match (self.total, self.categories.len()) {
            (0, _) => category_count,
            (_, 0) => page_count,
            _ => format!("{page_count} and {category_count}"),
        };
        let effect = if is_hiding { "will be hidden from visitors" } else { "will become public" };

        let omitted_count = self.categories.len().saturating_sub(MAX_CATEGORIES_SHOWN) as u64;
        let categories = (!self.categories.is_empty()).then(|| {
            let shown = self.categories.iter().take(MAX_CATEGORIES_SHOWN);
            view! {
                <h2>"Categories"</h2>
                <ul class="paths">
                    {shown
                        .map(|path| {
                            view! {
                                <li>
                                    <CategoryLink links path />
                                </li>
                            }
                        })
                        .collect_view()}
                    {(omitted_count > 0)
                        .then(|| {
                            view! {
                                <li>{format!("and {} more", format_number(omitted_count))}</li>
                            }
                        })}
                </ul>
            }
        });
        let render_listing = |(path, listing): &(CategoryPath, ListingSummary)| {
            let location = if path.is_root() {
                "In the inbox".into_any()
            } else {
                view! { <CategoryLink links path /> }.into_any()
            };
            view! {
                <li>
                    <div>
                        <ListingContent links listing />
                        <small>{location}</small>
                    </div>
                </li>
            }
        };
        let build_url = |page| build_preview_url(is_reviewed_only, page);
        let listings = (!self.listings.is_empty()).then(|| {
            view! {
                <h2>"Pages"</h2>
                <ul class="rows">{self.listings.iter().map(render_listing).collect_view()}</ul>
                <Pager pagination=self.pagination build_url />
            }
        });
        let total = self.total.to_string();
        view! {
            <IntroParagraph text=format!(
                "Nothing has changed yet. If you go ahead, {affected} {effect}.",
            ) />
            {filter_notice}
            <PostForm context action class="stack">
                <HiddenInput name="total" value=total />
                {is_reviewed_only
                    .then(|| view! { <HiddenInput name="reviewed_only" value="true" /> })}
                {categories}
                {listings}
                <div class="buttons pinned">
                    <button class="primary">
                        {if is_hiding { "Hide " } else { "Publish " }} {affected}
                    </button>
                    <a href=links.build_url(context.return_path)>"Cancel"</a>
                </div>
            </PostForm>
        }
        .into_any()
    }
}
