//! Full training, and incremental updates after corrections.

mod category_index;
mod corpus;
mod dataset;
mod folds;
mod holdout;
mod names;
mod patch;
mod snapshot;
mod staleness;
mod targets;
mod vector;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use corpus::Corpus;
pub use corpus::TrainingPage;
use dataset::NodeDataset;
pub use folds::{PAGES_PER_BATCH, for_each_held_out_batch};
use hamcod_core::{CategoryId, Document, PageId, TrainingLabel, Tree};
pub use names::list_category_texts;
use rayon::iter::Either;
use rayon::prelude::*;
pub use snapshot::TrainingSnapshot;
use staleness::StaleNodes;
pub use targets::{NodeTarget, collect_label_targets, list_affected_nodes};
use vector::Vectorizer;
pub use vector::compute_digest;

use crate::budget::MemoryBudget;
use crate::embedding::Embeddings;
use crate::features::Lexicon;
use crate::model::{Exemplars, Node, TreeSnapshot, compute_unknown_site_factor};
use crate::svm::{Duals, Problem};
use crate::{Embedder, Model, Settings, embedding_text};

/// Steps per pass for which a warm start pays. Smaller nodes retrain in a few milliseconds, and
/// larger ones are patched.
const WARM_START_STEPS: Range<usize> = 10_000..patch::MIN_PATCH_STEPS;

const MAX_DUAL_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub page: PageId,
    pub document: Document,
    pub label: TrainingLabel,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    /// Adds the example, or replaces the one for the same page.
    Upsert(Example),
    Remove(PageId),
}

/// Keeps the examples as vectors, so that retraining a node needs no tokenization.
pub struct Trainer {
    /// Shared with snapshots. An update while one exists copies the index, but no vector.
    corpus: Arc<Corpus>,
    model: Arc<Model>,
    /// Warm-start duals of the large nodes that updates have retrained.
    duals: HashMap<CategoryId, Duals>,
}

impl Trainer {
    /// Runs a full refit. The result is independent of the order of `examples`. If owned, they are
    /// dropped before solving, when memory use peaks.
    pub fn fit(tree: &Tree, examples: impl AsRef<[Example]>, settings: &Settings) -> Self {
        Self::fit_with_embedder(tree, examples, settings, None)
    }

    /// Like `fit`, with embeddings as additional features. The model keeps `embedder`.
    pub fn fit_with_embedder(
        tree: &Tree,
        examples: impl AsRef<[Example]>,
        settings: &Settings,
        embedder: Option<Arc<dyn Embedder>>,
    ) -> Self {
        let budget =
            MemoryBudget::from_documents(examples.as_ref().iter().map(|example| &example.document));
        Self::fit_with_budget(budget, tree, examples, settings, embedder)
    }

    fn fit_with_budget(
        budget: MemoryBudget,
        tree: &Tree,
        examples: impl AsRef<[Example]>,
        settings: &Settings,
        embedder: Option<Arc<dyn Embedder>>,
    ) -> Self {
        let mut lexicon = Lexicon::new(settings, budget);
        let (corpus, vocabulary) =
            Corpus::fit(tree, examples.as_ref(), &mut lexicon, embedder.as_deref());
        let exemplars = Exemplars::from_pages(
            corpus.pages.iter().map(|(&id, page)| (id, &page.label, page.vector.as_input())),
        );
        let sample = examples.as_ref().iter().filter(|example| exemplars.contains(example.page));
        let unknown_site_factor = compute_unknown_site_factor(
            &sample.map(|example| &example.document).collect::<Vec<_>>(),
        );
        drop(examples);

        let untrained = Model {
            exemplars,
            unknown_site_factor,
            settings: settings.clone(),
            embedder,
            lexicon: Arc::new(lexicon),
            vocabulary,
            fitted_count: corpus.pages.len(),
            ..Model::default()
        };
        let (nodes, calibration) = holdout::fit(tree, &corpus, &untrained);
        let model = with_tree_snapshot(
            Model { classifiers: nodes, calibration: Arc::new(calibration), ..untrained },
            tree,
            &corpus,
        );
        Self { corpus: Arc::new(corpus), model, duals: HashMap::new() }
    }

    /// Resumes from a saved `model` and the examples that it was last trained on. Nothing is
    /// trained: the next update detects changes to the tree. `batches` avoids holding all text in
    /// memory at once.
    pub fn resume(
        model: Arc<Model>,
        tree: &Tree,
        batches: impl IntoIterator<Item = impl AsRef<[Example]>>,
    ) -> Self {
        let corpus = Corpus::resume(tree, batches, &model);
        Self { corpus: Arc::new(corpus), model, duals: HashMap::new() }
    }

    /// Retrains the nodes whose examples changed, by these updates or by a change to the tree,
    /// and returns them in order of id.
    pub fn update(&mut self, tree: &Tree, updates: Vec<Update>) -> Vec<CategoryId> {
        let mut next = Model::clone(&self.model);
        let mut stale = self.apply_updates(tree, updates, &mut next);
        next.tree_snapshot = build_tree_snapshot(&next, tree, &self.corpus);
        stale.record_tree_changes(&self.model.tree_snapshot, &next.tree_snapshot);

        let patch = |(&category, changes): (&CategoryId, _)| {
            let is_patchable = !stale.restructured.contains(&category);
            let patched = || patch::patch_node(tree, &self.corpus, &next, category, changes);
            is_patchable
                .then(patched)
                .flatten()
                .map_or(Either::Right(category), |node| Either::Left((category, node)))
        };
        let (mut nodes, unpatched): (Vec<_>, BTreeSet<_>) =
            stale.nodes.par_iter().partition_map(patch);
        nodes.extend(self.solve_nodes(tree, &next, &unpatched));
        self.trim_duals();

        let childless = unpatched.into_iter().filter(|&id| tree.children(id).is_empty());
        childless.for_each(|category| next.classifiers.remove(category));
        let mut retrained = Vec::new();
        for (category, node) in nodes {
            retrained.extend(node.weights.is_some().then_some(category));
            next.classifiers.insert(category, Arc::new(node));
        }
        self.model = Arc::new(next);
        retrained.sort_unstable();
        retrained
    }

    /// Applies `updates` to the corpus, and extends the vocabulary of `next`.
    fn apply_updates(&mut self, tree: &Tree, updates: Vec<Update>, next: &mut Model) -> StaleNodes {
        let mut vectorizer = Vectorizer::new(&self.model.lexicon);
        let corpus = Arc::make_mut(&mut self.corpus);
        let embeddings =
            Embeddings::compute(next.embedder.as_deref(), &updates, |update| match update {
                Update::Upsert(example) => embedding_text(&example.document),
                Update::Remove(_) => String::new(),
            });
        let mut stale = StaleNodes::default();
        for (index, update) in updates.into_iter().enumerate() {
            let (id, before) = match update {
                Update::Upsert(example) if corpus.contains(&example) => continue,
                Update::Upsert(example) => {
                    let embedding = embeddings.get(index);
                    (
                        example.page,
                        corpus.insert(&example, embedding, &mut vectorizer, &mut next.vocabulary),
                    )
                }
                Update::Remove(id) => (id, corpus.remove(id)),
            };
            let after = corpus.pages.get(&id);
            next.exemplars.update(id, after.map(|page| (&page.label, page.vector.as_input())));
            next.changed_count += usize::from(before.is_some() || after.is_some());
            stale.record_page_change(tree, id, before.as_ref(), after);
        }
        corpus.names.sync_with_tree(tree, &mut vectorizer, &mut next.vocabulary);
        corpus.names.embed(tree, next.embedder.as_deref());
        stale
    }

    /// Keeps the duals of the largest nodes, which most updates affect, within `MAX_DUAL_BYTES`.
    fn trim_duals(&mut self) {
        let mut all: Vec<_> = self.duals.drain().collect();
        all.sort_by_key(|(category, duals)| (Reverse(duals.byte_size()), *category));
        let mut bytes = 0;
        self.duals.extend(all.into_iter().take_while(|(_, duals)| {
            bytes += duals.byte_size();
            bytes <= MAX_DUAL_BYTES
        }));
    }

    /// Retrains those of `categories` whose training data has changed.
    fn solve_nodes(
        &mut self,
        tree: &Tree,
        next: &Model,
        categories: &BTreeSet<CategoryId>,
    ) -> Vec<(CategoryId, Node)> {
        let mut stale = Vec::new();
        for dataset in NodeDataset::build_selected(tree, &self.corpus, categories) {
            let known = next.classifiers.get(dataset.category);
            if known.is_none_or(|node| node.fingerprint != dataset.fingerprint) {
                let duals = self.duals.remove(&dataset.category);
                let duals =
                    duals.filter(|_| known.is_some_and(|node| dataset.has_classes_of(node)));
                stale.push((dataset, duals.unwrap_or_default()));
            }
        }
        let solve = |(dataset, mut duals): (NodeDataset, Duals)| {
            let solve = |problem: Problem| {
                if WARM_START_STEPS.contains(&dataset.count_steps()) {
                    problem.solve_warm(&mut duals)
                } else {
                    problem.solve()
                }
            };
            let node = dataset.build_node(dataset.build_problem(next).map(solve));
            ((dataset.category, node), (dataset.category, duals))
        };
        let (nodes, duals): (_, Vec<_>) = stale.into_iter().par_bridge().map(solve).unzip();
        self.duals.extend(duals.into_iter().filter(|(_, duals)| duals.byte_size() > 0));
        nodes
    }

    /// A trainer that continues independently from the same model. The two share their vectors.
    pub fn fork(&self) -> Self {
        Self { corpus: Arc::clone(&self.corpus), model: self.model(), duals: HashMap::new() }
    }

    /// The latest generation. It shares its unchanged nodes with earlier ones.
    pub fn model(&self) -> Arc<Model> {
        Arc::clone(&self.model)
    }

    /// Returns the current model and corpus, unaffected by later updates.
    pub fn snapshot(&self) -> TrainingSnapshot {
        TrainingSnapshot { model: self.model(), corpus: Arc::clone(&self.corpus) }
    }
}

fn build_tree_snapshot(model: &Model, tree: &Tree, corpus: &Corpus) -> TreeSnapshot {
    let find_threshold = |precision| model.calibration.precision_curve.find_threshold(precision);
    TreeSnapshot::new(tree, model.settings.precision, find_threshold, |id| {
        corpus.category_index.count_listings(id)
    })
}

fn with_tree_snapshot(model: Model, tree: &Tree, corpus: &Corpus) -> Arc<Model> {
    Arc::new(Model { tree_snapshot: build_tree_snapshot(&model, tree, corpus), ..model })
}

#[cfg(test)]
mod tests;
