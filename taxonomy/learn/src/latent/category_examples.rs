//! Compares a cluster with the examples of existing categories: whether it is one of them, and
//! otherwise beneath which it belongs.

use std::collections::BTreeMap;

use hamcod_core::{CategoryId, Tree};

use super::group::{Group, MIN_COHESION};
use super::vector_index::VectorIndex;

/// An example resembles a cluster if its similarity is at least this fraction of the cohesion.
const MIN_EXAMPLE_SIMILARITY: f32 = 0.2;
/// A cluster is not new if the examples clustered with it are this fraction of its size, or of
/// their category's.
const MIN_EXAMPLE_OVERLAP: f32 = 0.3;
/// A cluster is an existing category if their centroids have this cosine.
const MIN_SAME_TOPIC_COSINE: f32 = 0.45;
/// The weight of the prior in a category's cohesion, in ordered pairs of examples.
const PRIOR_PAIR_COUNT: f32 = 1.0;
/// The affinity that a cluster needs to go beneath a category with children, and beneath a leaf.
const MIN_BRANCH_AFFINITY: f32 = 0.5;
const MIN_LEAF_AFFINITY: f32 = 0.8;
/// The number of standard errors by which a cluster's similarity to its parent must exceed chance.
const MIN_STANDARD_ERRORS: f32 = 2.25;
/// Lower bound on the similarity between a branch's children, as a fraction of its cohesion. It
/// applies to a branch with one child, or with unrelated children.
const MIN_SIBLING_SIMILARITY: f32 = 0.2;

pub struct CategoryExamples<'a> {
    tree: &'a Tree,
    index: &'a VectorIndex,
    /// The examples directly in each category that has any, and their cohesion.
    direct: BTreeMap<CategoryId, (Vec<usize>, f32)>,
    /// The examples in each category's subtree, if it has any.
    subtrees: BTreeMap<CategoryId, Vec<usize>>,
    /// The category of each example, by page index.
    categories: BTreeMap<usize, CategoryId>,
    /// The cohesion that is assumed for a category with too few examples to measure it.
    prior_cohesion: f32,
}

impl<'a> CategoryExamples<'a> {
    pub fn new(
        tree: &'a Tree,
        index: &'a VectorIndex,
        categories: BTreeMap<usize, CategoryId>,
        prior_cohesion: f32,
    ) -> Self {
        let mut by_category = BTreeMap::<_, Vec<_>>::new();
        let mut subtrees = BTreeMap::<_, Vec<_>>::new();
        for (&page, &category) in &categories {
            by_category.entry(category).or_default().push(page);
            tree.ancestors(category).for_each(|id| subtrees.entry(id).or_default().push(page));
        }
        let add_cohesion = |(category, pages): (CategoryId, Vec<usize>)| {
            let cohesion = estimate_cohesion(index, &pages, prior_cohesion);
            (category, (pages, cohesion))
        };
        let direct = by_category.into_iter().map(add_cohesion).collect();
        Self { tree, index, direct, subtrees, categories, prior_cohesion }
    }

    pub fn example_count(&self) -> usize {
        self.categories.len()
    }

    /// Returns the examples directly in `category` as a group.
    pub fn build_group(&self, category: CategoryId) -> Option<Group> {
        let (pages, cohesion) = self.direct.get(&category)?;
        let mut group = Group::new(self.index, pages.clone());
        group.cohesion = *cohesion;
        Some(group)
    }

    /// Returns the categories with their cosine to `cluster`, the nearest first.
    pub fn rank_categories(&self, cluster: &Group) -> Vec<(CategoryId, f32)> {
        let mut ranked: Vec<_> = (self.direct.iter())
            .map(|(&id, (pages, cohesion))| (id, cluster.estimate_cosine(pages, *cohesion)))
            .collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    /// Returns the existing category that has the topic of `cluster`, if any. `community` has the
    /// pages that were clustered with it.
    pub fn find_same_topic(&self, cluster: &Group, community: &[usize]) -> Option<CategoryId> {
        let mut overlaps = BTreeMap::<_, f32>::new();
        for page in community {
            // Every example is in some community, even one that resembles no other page.
            if let Some(&category) = self.categories.get(page)
                && cluster.get_similarity(*page) >= MIN_EXAMPLE_SIMILARITY * cluster.cohesion
            {
                let size = cluster.members.len().min(self.get_subtree(category).len());
                *overlaps.entry(category).or_default() += 1.0 / size as f32;
            }
        }
        if overlaps.values().sum::<f32>() >= MIN_EXAMPLE_OVERLAP {
            return overlaps.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(id, _)| id);
        }
        let &(nearest, cosine) = self.rank_categories(cluster).first()?;
        (cosine >= MIN_SAME_TOPIC_COSINE).then_some(nearest)
    }

    /// Descends from the root while `cluster` has enough affinity with the most similar child.
    /// `matches` has the category of each unclassified page whose cluster is an existing category.
    pub fn find_parent(
        &self,
        cluster: &Group,
        matches: &BTreeMap<usize, CategoryId>,
    ) -> CategoryId {
        let mut parent = CategoryId::ROOT;
        let all_pages = 0..self.index.vectors().len();
        let mut context: Vec<_> = all_pages.filter(|&page| !cluster.contains(page)).collect();
        while let Some(child) = self.find_nearest_child(cluster, parent) {
            let branch = Group::new(self.index, self.get_subtree(child).to_vec());
            // A child is contrasted with its siblings, and an only child with its parent's.
            if !parent.is_root() && self.get_subtree(parent).len() > branch.members.len() {
                context = self.get_subtree(parent).to_vec();
            }
            let is_matched =
                |page| matches.get(&page).is_some_and(|&id| self.tree.is_within(id, child));
            context.retain(|&page| !branch.contains(page) && !is_matched(page));
            if !self.belongs_beneath(cluster, child, &branch, &context) {
                break;
            }
            parent = child;
        }
        parent
    }

    fn find_nearest_child(&self, cluster: &Group, parent: CategoryId) -> Option<CategoryId> {
        let score =
            |&id: &CategoryId| Some((id, cluster.compute_mean_similarity(self.subtrees.get(&id)?)));
        let scored = self.tree.children(parent).iter().filter_map(score);
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(id, _)| id)
    }

    /// The affinity is 0 if `cluster` is no more similar to `branch` than either is to the pages in
    /// `context`, and 1 if it is as similar as the branch's own children are.
    fn belongs_beneath(
        &self,
        cluster: &Group,
        category: CategoryId,
        branch: &Group,
        context: &[usize],
    ) -> bool {
        let branch_baseline = branch.compute_mean_similarity(context);
        let baseline = branch_baseline.midpoint(cluster.compute_mean_similarity(context));
        let excess = cluster.compute_mean_similarity(&branch.members) - baseline;
        let standard_error =
            cluster.compute_standard_deviation(context) / (branch.members.len() as f32).sqrt();
        if excess < MIN_STANDARD_ERRORS * standard_error {
            return false;
        }
        let cohesion = estimate_cohesion(self.index, &branch.members, self.prior_cohesion);
        let own_excess = (cohesion - branch_baseline).max(MIN_COHESION);
        if self.tree.children(category).is_empty() {
            return excess >= MIN_LEAF_AFFINITY * own_excess;
        }
        let sibling_excess = self
            .compute_sibling_similarity(category, branch)
            .map_or(0.0, |similarity| similarity - branch_baseline);
        excess >= MIN_BRANCH_AFFINITY * sibling_excess.max(MIN_SIBLING_SIMILARITY * own_excess)
    }

    /// Returns the mean similarity of a child of `category` to the rest of `branch`, its subtree.
    fn compute_sibling_similarity(&self, category: CategoryId, branch: &Group) -> Option<f32> {
        let compare_with_rest = |&child: &CategoryId| {
            let pages = self.get_subtree(child);
            let pair_count = pages.len() * (branch.members.len() - pages.len());
            let sum = branch.sum_similarities(pages) - self.index.sum_pair_similarities(pages);
            (pair_count > 0).then(|| sum / pair_count as f32)
        };
        let similarities: Vec<_> =
            self.tree.children(category).iter().filter_map(compare_with_rest).collect();
        (!similarities.is_empty())
            .then(|| similarities.iter().sum::<f32>() / similarities.len() as f32)
    }

    fn get_subtree(&self, category: CategoryId) -> &[usize] {
        self.subtrees.get(&category).map_or(&[], Vec::as_slice)
    }
}

/// Returns the mean similarity of two of `pages`, shrunk towards `prior`.
fn estimate_cohesion(index: &VectorIndex, pages: &[usize], prior: f32) -> f32 {
    let pair_count = (pages.len() * pages.len().saturating_sub(1)) as f32;
    let sum = index.sum_pair_similarities(pages) + PRIOR_PAIR_COUNT * prior;
    (sum / (pair_count + PRIOR_PAIR_COUNT)).max(MIN_COHESION)
}
