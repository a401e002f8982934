//! The category tree, with the number of listings in each subtree.

mod lookup;
mod mutation;
mod name_index;
mod redirects;

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub use self::mutation::TreeEditError;
use self::name_index::NameIndex;
use crate::{Attribution, Category, CategoryId, CategoryPath, ListingCounts};

/// Every category, indexed by id. Methods treat an unknown id as an empty category with no parent.
#[derive(Clone, Debug)]
pub struct Tree {
    /// Includes deleted and merged categories, which are not children of any live category.
    nodes: Vec<Option<Node>>,
    /// Maps a lowercase former name to the categories that had it.
    former_names: HashMap<String, Vec<CategoryId>>,
    /// Built lazily, and invalidated when a name or a parent changes.
    name_index: OnceLock<Arc<NameIndex>>,
}

#[derive(Clone, Debug)]
struct Node {
    category: Category,
    /// Sorted by `compare_names`, for binary search.
    children: Vec<CategoryId>,
    total: ListingCounts,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TreeError {
    #[error("category {0} is not reachable from the root")]
    Detached(CategoryId),
}

/// Case-insensitive order, with case as the tie-breaker so that distinct names are never equal.
fn compare_names(a: &str, b: &str) -> Ordering {
    compare_ignoring_case(a, b).then_with(|| a.cmp(b))
}

fn compare_ignoring_case(a: &str, b: &str) -> Ordering {
    a.chars().flat_map(char::to_lowercase).cmp(b.chars().flat_map(char::to_lowercase))
}

impl Default for Tree {
    fn default() -> Self {
        let root = Node::new(Category::new(CategoryId::ROOT, CategoryId::ROOT, ""));
        Self { nodes: vec![Some(root)], former_names: HashMap::new(), name_index: OnceLock::new() }
    }
}

impl Node {
    fn new(category: Category) -> Self {
        Self { total: category.direct_counts, category, children: Vec::new() }
    }
}

impl Tree {
    /// Builds the tree from stored categories, in any order.
    pub fn from_categories(categories: Vec<Category>) -> Result<Self, TreeError> {
        let mut unattached = HashMap::<CategoryId, Vec<Category>>::new();
        let mut tree = Self::default();
        for category in categories {
            if category.id.is_root() || category.tombstone.is_some() {
                tree.upsert_category(category);
            } else {
                unattached.entry(category.parent).or_default().push(category);
            }
        }
        let mut parents = vec![CategoryId::ROOT];
        while let Some(parent) = parents.pop() {
            for category in unattached.remove(&parent).unwrap_or_default() {
                parents.push(category.id);
                tree.upsert_category(category);
            }
        }
        match unattached.values().flatten().next() {
            Some(orphan) => Err(TreeError::Detached(orphan.id)),
            None => Ok(tree),
        }
    }

    /// The category at `path`, created together with any missing ancestors.
    pub fn get_or_create_path(&mut self, path: &CategoryPath) -> CategoryId {
        path.names().iter().fold(CategoryId::ROOT, |parent, name| {
            self.find_child(parent, name).unwrap_or_else(|| {
                let id = self.next_id();
                self.upsert_category(Category::new(id, parent, name));
                id
            })
        })
    }

    /// One past the highest id: the length of a table indexed by category.
    pub fn next_id(&self) -> CategoryId {
        CategoryId(self.nodes.len() as u32)
    }

    /// All ids in ascending order, including the root and deleted categories.
    pub fn ids(&self) -> impl Iterator<Item = CategoryId> + use<> {
        (0..self.next_id().0).map(CategoryId)
    }

    pub fn get(&self, id: CategoryId) -> Option<&Category> {
        self.node(id).map(|node| &node.category)
    }

    /// Like `get`, but includes deleted and merged categories.
    pub fn get_including_deleted(&self, id: CategoryId) -> Option<&Category> {
        self.nodes.get(id.index())?.as_ref().map(|node| &node.category)
    }

    /// Every live category except the root, in id order.
    pub fn categories(&self) -> impl Iterator<Item = &Category> {
        self.categories_including_deleted().filter(|category| category.tombstone.is_none())
    }

    /// Like `categories`, but includes deleted and merged categories.
    pub fn categories_including_deleted(&self) -> impl Iterator<Item = &Category> {
        self.nodes.iter().skip(1).flatten().map(|node| &node.category)
    }

    pub fn name(&self, id: CategoryId) -> &str {
        self.get(id).map_or("", |category| &category.name)
    }

    pub fn parent(&self, id: CategoryId) -> Option<CategoryId> {
        self.get(id).filter(|_| !id.is_root()).map(|category| category.parent)
    }

    /// In alphabetical order.
    pub fn children(&self, id: CategoryId) -> &[CategoryId] {
        self.node(id).map_or(&[], |node| &node.children)
    }

    pub fn find_child(&self, parent: CategoryId, name: &str) -> Option<CategoryId> {
        self.search_children(parent, name).ok().map(|index| self.children(parent)[index])
    }

    /// The category at a user-entered `path`. An exact name takes precedence over a
    /// case-insensitive match.
    pub fn find_by_path(&self, path: &CategoryPath) -> Option<CategoryId> {
        path.names()
            .iter()
            .try_fold(CategoryId::ROOT, |parent, name| self.find_child_ignoring_case(parent, name))
    }

    fn find_child_ignoring_case(&self, parent: CategoryId, name: &str) -> Option<CategoryId> {
        let siblings = self.children(parent);
        let order = |id| compare_ignoring_case(self.name(id), name);
        let first = siblings.get(siblings.partition_point(|&id| order(id).is_lt())).copied();
        self.find_child(parent, name).or(first.filter(|&id| order(id).is_eq()))
    }

    /// A child of `parent`, other than `except`, whose name differs from `name` only in case.
    pub fn find_case_variant(
        &self,
        parent: CategoryId,
        name: &str,
        except: Option<CategoryId>,
    ) -> Option<CategoryId> {
        let siblings = self.children(parent);
        let order = |id| compare_ignoring_case(self.name(id), name);
        let from_first = &siblings[siblings.partition_point(|&id| order(id).is_lt())..];
        let mut matches = from_first.iter().copied().take_while(|&id| order(id).is_eq());
        matches.find(|&id| Some(id) != except && self.name(id) != name)
    }

    /// The category itself, then each ancestor, ending with the root.
    pub fn ancestors(&self, id: CategoryId) -> impl Iterator<Item = CategoryId> {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    /// The root has depth 0.
    pub fn depth(&self, id: CategoryId) -> usize {
        self.ancestors(id).count() - 1
    }

    /// Whether `id` is `branch` or one of its descendants.
    pub fn is_within(&self, id: CategoryId, branch: CategoryId) -> bool {
        self.ancestors(id).any(|ancestor| ancestor == branch)
    }

    /// The highest ancestor that has a sibling, or else `id`. Levels that the whole directory
    /// shares carry no information about a page.
    pub fn find_topic(&self, id: CategoryId) -> CategoryId {
        let has_sibling = |&id: &CategoryId| {
            self.parent(id).is_some_and(|parent| self.children(parent).len() > 1)
        };
        self.ancestors(id).filter(has_sibling).last().unwrap_or(id)
    }

    /// The lowest common ancestor of `a` and `b`.
    pub fn find_common_ancestor(&self, a: CategoryId, b: CategoryId) -> CategoryId {
        self.ancestors(a).find(|&ancestor| self.is_within(b, ancestor)).unwrap_or(CategoryId::ROOT)
    }

    /// The subtree of `root` in pre-order, with siblings in alphabetical order.
    pub fn subtree(&self, root: CategoryId) -> impl Iterator<Item = CategoryId> {
        let mut stack = vec![root];
        std::iter::from_fn(move || {
            let id = stack.pop()?;
            stack.extend(self.children(id).iter().rev());
            Some(id)
        })
    }

    /// For a deleted or merged category, its last path.
    pub fn path(&self, id: CategoryId) -> CategoryPath {
        let ancestors = std::iter::successors(self.get_including_deleted(id), |child| {
            self.get_including_deleted(child.parent)
        });
        let below_root =
            ancestors.take_while(|category| !category.id.is_root()).take(self.nodes.len());
        let mut names: Vec<String> = below_root.map(|category| category.name.clone()).collect();
        names.reverse();
        CategoryPath::new_unchecked(names)
    }

    /// The number of listings in the category's subtree.
    pub fn subtree_counts(&self, id: CategoryId) -> ListingCounts {
        self.node(id).map(|node| node.total).unwrap_or_default()
    }

    pub fn attributions(&self) -> Vec<Attribution> {
        let mut attributions: Vec<_> =
            self.categories().filter_map(|category| category.attribution.clone()).collect();
        attributions.sort_by(|a, b| a.text.cmp(&b.text));
        attributions.dedup();
        attributions
    }

    /// The number of pages in the inbox.
    pub fn inbox_count(&self) -> u64 {
        self.get(CategoryId::ROOT).map_or(0, |root| root.direct_counts.sum(true))
    }

    fn node(&self, id: CategoryId) -> Option<&Node> {
        self.nodes.get(id.index())?.as_ref().filter(|node| node.category.tombstone.is_none())
    }

    fn search_children(&self, parent: CategoryId, name: &str) -> Result<usize, usize> {
        self.children(parent).binary_search_by(|&child| compare_names(self.name(child), name))
    }
}

#[cfg(test)]
mod tests;
