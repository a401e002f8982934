//! K-fold cross-validation of the tree.
//!
//! Only the nodes on a page's own path trained on it, so the others need no retraining. A large
//! tree is therefore processed in batches of branches. Nodes too large for a batch train on a
//! sample.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;
use hamcod_core::{CategoryId, PageId, Tree};

use super::build_tree_snapshot;
use super::corpus::{Corpus, TrainingPage};
use super::dataset::{NodeDataset, map_in_parallel, select_entries};
use crate::Model;
use crate::text::hash;

const FOLD_COUNT: usize = 5;
/// Bounds the memory of cross-validation.
pub const PAGES_PER_BATCH: u32 = 100_000;
/// Minimum sample size per class, if the class is that large.
const MIN_CLASS_SAMPLE_SIZE: usize = 500;

pub fn assign_fold(page: PageId, fold_count: usize) -> usize {
    (hash::chain(page.0, 0) % fold_count as u64) as usize
}

/// Calls `visit` with disjoint groups of pages, and `model` retrained without each group. A page
/// listed in several batches is visited only in the first.
pub fn for_each_held_out_batch(
    tree: &Tree,
    corpus: &Corpus,
    model: &Model,
    batch_page_count: u32,
    mut visit: impl FnMut(&Model, &[(PageId, &TrainingPage)]),
) {
    let model = Model { tree_snapshot: build_tree_snapshot(model, tree, corpus), ..model.clone() };
    let size = |id| model.tree_snapshot.get_page_count(id);
    let large_nodes: BTreeSet<_> = tree
        .subtree(CategoryId::ROOT)
        .filter(|&id| size(id) > batch_page_count && !tree.children(id).is_empty())
        .collect();
    let mut fold_models: [Model; FOLD_COUNT] = std::array::from_fn(|_| model.clone());
    for &category in &large_nodes {
        let fraction = f64::from(batch_page_count) / f64::from(size(category));
        let batch = Batch::from_sample(tree, corpus, category, fraction);
        fold_models.iter_mut().enumerate().for_each(|(fold, model)| batch.solve(model, fold));
    }

    let mut visited = HashSet::default();
    let mut visit_batch = |batch: Batch| {
        for (fold, model) in fold_models.iter().enumerate() {
            let mut model = model.clone();
            batch.solve(&mut model, fold);
            let is_held_out =
                |&(id, _): &(PageId, _)| assign_fold(id, FOLD_COUNT) == fold && visited.insert(id);
            let pages = batch.pages.iter().map(|&(&id, page)| (id, page));
            visit(&model, &pages.filter(is_held_out).collect::<Vec<_>>());
        }
    };
    let branch_roots =
        large_nodes.iter().flat_map(|&id| tree.children(id)).chain([&CategoryId::ROOT]);
    let mut categories = BTreeSet::new();
    let mut pages = 0;
    for &branch_root in branch_roots.filter(|branch_root| !large_nodes.contains(branch_root)) {
        if pages > 0 && pages + size(branch_root) > batch_page_count {
            visit_batch(Batch::from_branches(tree, corpus, &std::mem::take(&mut categories)));
            pages = 0;
        }
        categories.extend(tree.subtree(branch_root));
        pages += size(branch_root);
    }
    visit_batch(Batch::from_branches(tree, corpus, &categories));
    let direct_pages =
        large_nodes.iter().flat_map(|&id| corpus.category_index.get_pages(id)).copied().collect();
    visit_batch(Batch {
        pages: select_entries(&corpus.pages, &direct_pages),
        datasets: Vec::new(),
    });
}

/// A set of nodes and their training pages.
struct Batch<'a> {
    pages: Vec<(&'a PageId, &'a TrainingPage)>,
    datasets: Vec<NodeDataset<'a>>,
}

impl<'a> Batch<'a> {
    fn new(
        tree: &Tree,
        corpus: &'a Corpus,
        nodes: impl Iterator<Item = CategoryId>,
        pages: &BTreeSet<PageId>,
        names: &BTreeSet<CategoryId>,
    ) -> Self {
        let pages = select_entries(&corpus.pages, pages);
        let names = select_entries(&corpus.names.0, names);
        Self {
            datasets: NodeDataset::build(tree, nodes, pages.iter().copied(), names.into_iter()),
            pages,
        }
    }

    /// `categories` are whole branches.
    fn from_branches(tree: &Tree, corpus: &'a Corpus, categories: &BTreeSet<CategoryId>) -> Self {
        let pages = categories
            .iter()
            .flat_map(|&id| corpus.category_index.get_pages(id))
            .copied()
            .collect();
        Self::new(tree, corpus, categories.iter().copied(), &pages, categories)
    }

    /// Builds a batch of one node, with `fraction` of each class's pages.
    fn from_sample(tree: &Tree, corpus: &'a Corpus, category: CategoryId, fraction: f64) -> Self {
        let children = tree.children(category).iter().copied().collect::<BTreeSet<_>>();
        let classes =
            children.iter().map(|&child| corpus.category_index.iter_branch(tree, child).collect());
        let sample = |mut pages: Vec<PageId>| {
            // Ids are hashes, so the first are a random sample.
            pages.sort_unstable();
            pages.truncate(MIN_CLASS_SAMPLE_SIZE.max((pages.len() as f64 * fraction) as usize));
            pages
        };
        let direct_pages = corpus.category_index.get_pages(category).to_vec();
        let pages = classes.chain([direct_pages]).flat_map(sample).collect();
        Self::new(tree, corpus, [category].into_iter(), &pages, &children)
    }

    /// Replaces the nodes of `model` by ones trained without `fold`.
    fn solve(&self, model: &mut Model, fold: usize) {
        // Ordered as the dataset's page indices: a correction's text vector is held out with its
        // page.
        let with_text_vector = self.pages.iter().filter(|(_, page)| page.text_vector.is_some());
        let held_out: Vec<_> = self
            .pages
            .iter()
            .chain(with_text_vector)
            .map(|(id, _)| assign_fold(**id, FOLD_COUNT) == fold)
            .collect();
        let is_held_out = |page: u32| held_out.get(page as usize) == Some(&true);
        let solve = |dataset: &NodeDataset| {
            dataset.build_node(
                dataset.build_problem(model).map(|problem| problem.solve_without(is_held_out)),
            )
        };
        for (category, node) in map_in_parallel(&self.datasets, solve) {
            model.classifiers.insert(category, Arc::new(node));
        }
    }
}
