//! Builds each node's training set from the corpus.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hamcod_core::{CategoryId, PageId, Tree};
use rayon::prelude::*;

use super::corpus::{Corpus, TrainingPage};
use super::targets::{NodeTarget, collect_label_targets, iter_path_targets};
use super::vector::DocumentVector;
use crate::features::ModelInput;
use crate::model::{Class, Model, Node, RecentChanges};
use crate::simd::LANES;
use crate::svm::{Polarity, Problem, Row, Weights};
use crate::text::hash;

/// Sample weight of a category name, relative to a page.
const NAME_WEIGHT: f32 = 3.0;

/// The training set of one node. Pages are indexed in order of id, followed by the other vectors.
pub struct NodeDataset<'a> {
    pub category: CategoryId,
    pub fingerprint: u64,
    /// The children by name, then the category itself.
    classes: Vec<Class>,
    rows: Vec<Row<'a>>,
}

impl<'a> NodeDataset<'a> {
    /// One for each category that has children, the largest first.
    pub fn build_all(tree: &Tree, corpus: &'a Corpus) -> Vec<Self> {
        Self::build(
            tree,
            tree.subtree(CategoryId::ROOT),
            corpus.pages.iter(),
            corpus.names.0.iter(),
        )
    }

    /// Like `build_all` for `categories` only, reading no page outside their branches.
    pub fn build_selected(
        tree: &Tree,
        corpus: &'a Corpus,
        categories: &BTreeSet<CategoryId>,
    ) -> Vec<Self> {
        let selected = categories.iter().copied();
        if categories.contains(&CategoryId::ROOT) {
            return Self::build(tree, selected, corpus.pages.iter(), corpus.names.0.iter());
        }
        let is_branch_root = |&id: &CategoryId| {
            !tree.ancestors(id).skip(1).any(|ancestor| categories.contains(&ancestor))
        };
        let branch_roots = selected.clone().filter(is_branch_root);
        let pages = branch_roots
            .clone()
            .flat_map(|branch_root| corpus.category_index.iter_branch(tree, branch_root))
            .collect();
        let names = branch_roots.flat_map(|branch_root| tree.subtree(branch_root)).collect();
        Self::build(
            tree,
            selected,
            select_entries(&corpus.pages, &pages).into_iter(),
            select_entries(&corpus.names.0, &names).into_iter(),
        )
    }

    /// `pages` must be in order of id. Classes and names are ordered by name, because the order
    /// affects the solution, and category ids depend on categories that `tree` may not contain.
    pub fn build(
        tree: &Tree,
        categories: impl Iterator<Item = CategoryId>,
        pages: impl ExactSizeIterator<Item = (&'a PageId, &'a TrainingPage)>,
        names: impl Iterator<Item = (&'a CategoryId, &'a DocumentVector)>,
    ) -> Vec<Self> {
        let mut datasets = Vec::new();
        // For each category, the index of its dataset, and its class index among its siblings.
        let mut indices = vec![(usize::MAX, 0); tree.next_id().index()];
        for category in categories.filter(|&id| !tree.children(id).is_empty()) {
            let mut members = tree.children(category).to_vec();
            (0..).zip(&members).for_each(|(class, child)| indices[child.index()].1 = class);
            members.push(category);
            indices[category.index()].0 = datasets.len();
            let classes =
                members.iter().map(|&category| Class { category, example_count: 0 }).collect();
            datasets.push(Self { category, fingerprint: 0, classes, rows: Vec::new() });
        }

        // `identity` is `None` for a category name.
        let mut add = |page: u32,
                       identity: Option<PageId>,
                       vector: &'a DocumentVector,
                       target: NodeTarget| {
            let Some(dataset) = datasets.get_mut(indices[target.node.index()].0) else { return };
            let terminal = dataset.classes.len() as u32 - 1;
            let class = if target.class == target.node {
                terminal
            } else {
                indices[target.class.index()].1
            };
            let NodeTarget { polarity, weight, .. } = target;
            dataset.classes[class as usize].example_count +=
                u32::from(polarity == Polarity::Positive);
            let target_bits =
                u64::from(target.class.0) << 32 | u64::from(weight.to_bits() ^ polarity as u32);
            let fingerprint =
                hash::chain(identity.map_or(0, |id| id.0) ^ vector.digest, target_bits);
            let ModelInput { features, embedding } = vector.as_input();
            dataset.rows.push(Row {
                features,
                embedding,
                page,
                fingerprint,
                class,
                polarity,
                weight,
                is_name: identity.is_none(),
            });
            dataset.fingerprint = hash::chain(dataset.fingerprint, fingerprint);
        };
        let mut targets = Vec::new();
        let mut extra_indices = pages.len() as u32..;
        for (index, (id, page)) in (0..).zip(pages) {
            collect_label_targets(tree, &page.label, &mut targets);
            targets.iter().for_each(|&target| add(index, Some(*id), &page.vector, target));
            for (text_vector, index) in page.text_vector.iter().zip(&mut extra_indices) {
                targets.iter().for_each(|&target| add(index, Some(*id), text_vector, target));
            }
        }
        let mut names: Vec<_> = names.collect();
        names.sort_by_cached_key(|&(&id, _)| tree.path(id));
        for (index, (&id, name)) in extra_indices.zip(names) {
            iter_path_targets(tree, id, NAME_WEIGHT)
                .for_each(|target| add(index, None, name, target));
        }

        for dataset in &mut datasets {
            if dataset.classes.pop_if(|terminal| terminal.example_count == 0).is_some() {
                // The node's own class has no positives and was removed, so drop its negative rows.
                dataset.rows.retain(|row| (row.class as usize) < dataset.classes.len());
            }
        }
        datasets.sort_by_key(|dataset| Reverse(dataset.count_steps()));
        datasets
    }

    /// Returns `None` if there is only one class.
    pub fn build_problem(&self, model: &Model) -> Option<Problem<'_>> {
        let class_count = self.classes.len();
        let vocabulary_size = model.vocabulary.len();
        let budget = model.lexicon.budget;
        (class_count > 1).then_some(Problem {
            rows: &self.rows,
            class_count,
            vocabulary_size,
            budget,
        })
    }

    /// Returns the number of solver steps per pass.
    pub fn count_steps(&self) -> usize {
        self.rows.len() * self.classes.len().div_ceil(LANES)
    }

    pub fn has_classes_of(&self, node: &Node) -> bool {
        self.classes
            .iter()
            .map(|class| class.category)
            .eq(node.classes.iter().map(|class| class.category))
    }

    pub fn build_node(&self, weights: Option<Weights>) -> Node {
        Node {
            classes: self.classes.clone(),
            weights,
            fingerprint: self.fingerprint,
            recent: RecentChanges::default(),
        }
    }
}

/// Returns the entries of `map` for those `keys` that it contains.
pub fn select_entries<'a, K: Ord, V>(
    map: &'a BTreeMap<K, V>,
    keys: &BTreeSet<K>,
) -> Vec<(&'a K, &'a V)> {
    keys.iter().filter_map(|key| map.get_key_value(key)).collect()
}

/// Maps `datasets` in parallel, starting them in order so that the largest is not last.
pub fn map_in_parallel<T: Send>(
    datasets: &[NodeDataset],
    operation: impl Fn(&NodeDataset) -> T + Sync,
) -> Vec<(CategoryId, T)> {
    datasets.iter().par_bridge().map(|dataset| (dataset.category, operation(dataset))).collect()
}
