//! The category tree and a category's listings, filtered for one audience.

use std::cmp::Reverse;

use hamcod_app::pages::{CategoryPage, HomeSection, Subcategory};
use hamcod_app::{CategoryCount, Pagination};
use hamcod_core::{Audience, CategoryId, CategoryLink, CategoryPath, ListingOrder, Resource, Tree};
use hamcod_directory::Result;

use crate::extract::request_context::RequestContext;

pub const LISTINGS_PER_PAGE: usize = 50;
const MAX_CHILDREN_PER_SECTION: usize = 5;

/// The part of `tree` that is visible to `audience`.
pub struct TreeView<'a> {
    pub tree: &'a Tree,
    pub audience: Audience,
}

impl TreeView<'_> {
    pub fn list_children(&self, id: CategoryId) -> Vec<CategoryId> {
        self.tree.visible_children(id, self.audience)
    }

    pub fn count_listings(&self, id: CategoryId) -> u64 {
        self.tree.count_listings(id, self.audience)
    }

    fn get_category_count(&self, id: CategoryId) -> CategoryCount {
        CategoryCount { path: self.tree.path(id), count: self.count_listings(id) }
    }

    fn get_description(&self, id: CategoryId) -> String {
        self.tree.get(id).map(|category| category.description.clone()).unwrap_or_default()
    }

    /// The links whose target still exists and is visible.
    fn list_links(&self, id: CategoryId) -> impl Iterator<Item = (CategoryId, Option<&str>)> {
        let links = self.tree.get(id).into_iter().flat_map(|category| &category.links);
        let links =
            links.map(|CategoryLink { to, name }| (self.tree.resolve_merges(*to), name.as_deref()));
        links.filter(move |&(to, _)| to != id && self.tree.is_visible(to, self.audience))
    }

    fn list_children_and_links(&self, id: CategoryId) -> Vec<Subcategory> {
        let children = self
            .list_children(id)
            .into_iter()
            .map(|child| (child, self.tree.name(child).to_owned()));
        let linked = self.list_links(id).filter_map(|(to, name)| Some((to, format!("{}@", name?))));
        let mut entries: Vec<_> = children
            .chain(linked)
            .map(|(id, name)| Subcategory { name, category: self.get_category_count(id) })
            .collect();
        entries.sort_by_cached_key(|child| child.name.to_lowercase());
        entries
    }

    /// The visible ancestor that replaces the deleted category at `path`. `None` if the audience
    /// could not read that category.
    pub fn find_replacement(&self, path: &CategoryPath) -> Option<CategoryId> {
        let deleted = self
            .tree
            .get_including_deleted(self.tree.resolve_path(path)?)
            .filter(|category| category.tombstone.is_some())?;
        self.audience
            .can_read(self.tree, Resource::Category(deleted.id))
            .then(|| self.tree.find_visible_ancestor(deleted.id, self.audience))
    }

    /// The first category with several visible children, so that the home page does not show a
    /// single section.
    pub fn find_common_prefix(&self) -> CategoryId {
        let mut prefix = CategoryId::ROOT;
        while let [only_child] = self.list_children(prefix)[..]
            && !self.list_children(only_child).is_empty()
        {
            prefix = only_child;
        }
        prefix
    }

    pub fn build_section(&self, id: CategoryId) -> HomeSection {
        let mut children = self.list_children(id);
        let omitted_count = children.len().saturating_sub(MAX_CHILDREN_PER_SECTION);
        if omitted_count > 0 {
            children.sort_by_key(|&child| Reverse(self.count_listings(child)));
        }
        let children = children
            .into_iter()
            .take(MAX_CHILDREN_PER_SECTION)
            .map(|child| self.tree.path(child))
            .collect();
        HomeSection {
            category: self.get_category_count(id),
            description: self.get_description(id),
            children,
            omitted_count,
        }
    }
}

/// The root gets no listings, since its entries in the listing cache are the inbox.
pub async fn load_category_page(
    context: &RequestContext,
    id: CategoryId,
    order: ListingOrder,
    page: Option<usize>,
) -> Result<CategoryPage> {
    let directory = context.directory();
    let audience = context.audience();
    let page_ids = if id.is_root() {
        Vec::new()
    } else {
        directory.listing_cache.list_pages(id, order, audience).await?
    };
    let pagination = Pagination::new(page, page_ids.len() as u64, LISTINGS_PER_PAGE);
    let mut listings =
        directory.listing_cache.get_summaries(id, pagination.slice_items(&page_ids)).await?;
    let tree = directory.tree();
    listings.retain(|card| audience.can_read(&tree, card));
    let view = TreeView { tree: &tree, audience };
    let see_also =
        view.list_links(id).filter(|(_, name)| name.is_none()).map(|(to, _)| tree.path(to));
    Ok(CategoryPage {
        id,
        path: tree.path(id),
        description: view.get_description(id),
        children: view.list_children_and_links(id),
        see_also: see_also.collect(),
        listing_count: page_ids.len() as u64,
        order,
        listings,
        pagination,
        selection: Default::default(),
    })
}
