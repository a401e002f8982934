//! A category: its subcategories and one page of its listings.

use hamcod_core::{
    CategoryId, CategoryPath, ListingOrder, ListingSummary, add_page_number, format_count,
    format_number,
};
use leptos::prelude::*;

use crate::components::listing::{ListingActions, ListingContent};
use crate::components::navigation::{Breadcrumbs, BreakableName, CategoryLink, SearchBox};
use crate::components::pager::Pager;
use crate::moderation::{Selection, SelectionBar, SelectionCheckbox};
use crate::{CategoryCount, LayoutContext, Links, PageView, Pagination, routes};

const ORDERS: [(ListingOrder, &str); 3] = [
    (ListingOrder::Best, "Best first"),
    (ListingOrder::Name, "By name"),
    (ListingOrder::Newest, "Newest"),
];

pub struct CategoryPage {
    pub id: CategoryId,
    pub path: CategoryPath,
    pub description: String,
    pub children: Vec<Subcategory>,
    pub see_also: Vec<CategoryPath>,
    /// The number of listings in the category itself, excluding its subcategories.
    pub listing_count: u64,
    pub order: ListingOrder,
    pub listings: Vec<ListingSummary>,
    pub pagination: Pagination,
    pub selection: Selection,
}

/// A subcategory, or an @link that is listed with the subcategories.
pub struct Subcategory {
    pub name: String,
    pub category: CategoryCount,
}

impl PageView for CategoryPage {
    const HAS_SEARCH_BOX: bool = true;
    const IS_INDEXABLE: bool = true;

    fn get_title(&self) -> Option<String> {
        Some(self.path.to_breadcrumbs())
    }

    fn get_feed_url(&self, links: &Links) -> Option<String> {
        Some(links.build_feed_url("", &self.path))
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        let path = &self.path;
        let parent = path.parent();
        let is_empty = self.children.is_empty() && self.listings.is_empty();
        let edit_link = layout.viewer.moderates(path).then(|| {
            let href = links.build_url(&routes::build_category_editor_path(self.id));
            view! {
                <a class="edit" href=href>
                    "Edit this category"
                </a>
            }
        });
        let add_link = layout.viewer.can_suggest.then(|| {
            view! {
                <p class="invitation">
                    "Know a site that belongs here? "
                    <a rel="nofollow" href=links.build_add_site_url(path)>
                        {format!("Add it to {}", path.name())}
                    </a>
                </p>
            }
        });
        let selection_bar = layout.viewer.moderates(path).then(|| {
            let source_fields = vec![("category", path.to_string())];
            view! {
                <SelectionBar
                    layout
                    selection=&self.selection
                    match_count=self.listing_count
                    source_fields
                />
            }
        });
        let build_url = |page| add_page_number(links.build_sorted_url(path, self.order), page);
        view! {
            <Breadcrumbs links path=&parent />
            <div class="title">
                <div>
                    <h1>
                        <BreakableName name=path.name() />
                    </h1>
                    {(!self.description.is_empty())
                        .then(|| view! { <p class="lead">{self.description.clone()}</p> })}
                    {edit_link}
                </div>
                <SearchBox links scope=path />
            </div>
            {self.render_related_categories(links)}
            {(!self.listings.is_empty()).then(|| self.render_listings_header(links))}
            {selection_bar}
            {(!self.listings.is_empty()).then(|| self.render_listings(layout))}
            {is_empty.then(|| view! { <p class="nothing">"Nothing is listed here yet."</p> })}
            <Pager pagination=self.pagination build_url />
            {add_link}
        }
        .into_any()
    }
}

impl CategoryPage {
    fn render_related_categories(&self, links: &Links) -> AnyView {
        let render_child = |child: &Subcategory| {
            view! {
                <li>
                    <a href=links.build_category_url(&child.category.path)>
                        <span>
                            <BreakableName name=&child.name />
                        </span>
                        <span class="count">{format_number(child.category.count)}</span>
                    </a>
                </li>
            }
        };
        let children = (!self.children.is_empty()).then(|| {
            view! {
                <nav aria-label="Subcategories">
                    <ul class="subcategories">
                        {self.children.iter().map(render_child).collect_view()}
                    </ul>
                </nav>
            }
        });
        let see_also = (!self.see_also.is_empty()).then(|| {
            let category_links =
                self.see_also.iter().map(|path| view! { <CategoryLink links path /> });
            view! {
                <nav class="see-also" aria-label="See also">
                    <span>"See also"</span>
                    {category_links.collect_view()}
                </nav>
            }
        });
        (children, see_also).into_any()
    }

    fn render_listings_header(&self, links: &Links) -> AnyView {
        let render_order_link = |(order, label): (ListingOrder, &'static str)| {
            let current = (order == self.order).then_some("true");
            view! {
                <a
                    rel="nofollow"
                    href=links.build_sorted_url(&self.path, order)
                    aria-current=current
                >
                    {label}
                </a>
            }
        };
        view! {
            <div class="listings-header">
                <h2>{format_count(self.listing_count, "listing", "listings")}</h2>
                {(self.listing_count > 1)
                    .then(|| {
                        view! { <nav aria-label="Order">{ORDERS.map(render_order_link)}</nav> }
                    })}
            </div>
        }
        .into_any()
    }

    fn render_listings(&self, layout: &LayoutContext) -> AnyView {
        let path = &self.path;
        let render_listing = |listing: &ListingSummary| {
            view! {
                <li id=format!("p{}", listing.page)>
                    <SelectionCheckbox layout listing path />
                    <ListingContent links=&layout.links listing />
                    <ListingActions layout listing path />
                </li>
            }
        };
        view! { <ul class="listings">{self.listings.iter().map(render_listing).collect_view()}</ul> }
            .into_any()
    }
}
