//! One generation of the trained tree, and inference with it.

pub mod calibration;
mod explanation;
mod file;
mod fit_score;
mod node;
mod open_set;
mod options;
mod prediction;
mod predictor;
mod scored_page;
mod search;
mod tree_snapshot;

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

pub use explanation::LevelExplanation;
use hamcod_core::{CategoryId, Document, Tree};
pub use node::{Class, MarginComparison, Node, Nodes, RecentChanges};
pub use open_set::{BatchProfile, Exemplars, compute_unknown_site_factor};
pub use options::ClassifyOptions;
pub use prediction::CategoryPrediction;
pub use predictor::Predictor;
use rayon::prelude::*;
pub use search::{Step, TreeSearch, compute_step_cost};
use serde::{Deserialize, Serialize};
pub use tree_snapshot::{TreeSnapshot, compute_name_digests};

use crate::embedding::Embeddings;
use crate::features::{Lexicon, Vocabulary};
use crate::{Embedder, Settings, embedding_text};
use calibration::Calibration;

/// A category with fewer examples has low recall.
const MIN_EXAMPLES: u32 = 20;
const MIN_EXAMPLES_WITH_EMBEDDINGS: u32 = 5;

/// An immutable classifier. The default is empty, and classifies no page.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Model {
    pub(crate) settings: Settings,
    #[serde(skip)]
    pub(crate) embedder: Option<Arc<dyn Embedder>>,
    pub(crate) lexicon: Arc<Lexicon>,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) tree_snapshot: TreeSnapshot,
    /// Serialized separately, one frame per node.
    #[serde(skip)]
    pub(crate) classifiers: Nodes,
    pub(crate) calibration: Arc<Calibration>,
    pub(crate) exemplars: Exemplars,
    /// From `compute_unknown_site_factor`.
    pub(crate) unknown_site_factor: f32,
    /// The number of examples at the last full refit.
    pub(crate) fitted_count: usize,
    /// The number of examples added, changed or removed since.
    pub(crate) changed_count: usize,
}

impl Model {
    /// Never predicts a category in `excluded`, but may predict a descendant of one.
    pub fn classify(&self, document: &Document, excluded: &[CategoryId]) -> CategoryPrediction {
        self.classify_with(document, &ClassifyOptions { excluded, ..ClassifyOptions::default() })
    }

    pub fn classify_with(
        &self,
        document: &Document,
        options: &ClassifyOptions,
    ) -> CategoryPrediction {
        let embeddings = self.embed(std::slice::from_ref(document));
        Predictor::new(self).classify(document, embeddings.get(0), options)
    }

    /// Classifies `documents` in parallel as one batch, preserving their order.
    pub fn classify_all(&self, documents: &[Document]) -> Vec<CategoryPrediction> {
        const CHUNK_SIZE: usize = 32;
        let embeddings = self.embed(documents);
        let batch = BatchProfile::fit_with_embeddings(self, documents, &embeddings);
        let mut predictions: Vec<_> =
            documents.par_iter().map(|_| CategoryPrediction::NONE).collect();
        let chunks = documents.par_chunks(CHUNK_SIZE).zip(predictions.par_chunks_mut(CHUNK_SIZE));
        chunks.enumerate().for_each_init(
            || Predictor::new(self),
            |predictor, (chunk_index, (chunk, predictions))| {
                predictor.classify_chunk(
                    chunk,
                    &batch,
                    &embeddings,
                    chunk_index * CHUNK_SIZE,
                    predictions,
                )
            },
        );
        predictions
    }

    /// Returns the number of categories with trained SVMs.
    pub fn node_count(&self) -> usize {
        self.classifiers.count_trained()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The embedder used in training. Without one, the model uses only term features.
    pub fn embedder(&self) -> Option<&Arc<dyn Embedder>> {
        self.embedder.as_ref()
    }

    /// Whether the branch of `category` has too few examples for good recall. True for a category
    /// unknown to the model.
    pub fn needs_examples(&self, category: CategoryId) -> bool {
        let min_examples =
            if self.embedder.is_some() { MIN_EXAMPLES_WITH_EMBEDDINGS } else { MIN_EXAMPLES };
        !category.is_root() && self.tree_snapshot.get_page_count(category) < min_examples
    }

    /// The categories that `tree` has added, removed or edited since the model was trained, in
    /// order of id. An edit is a change of name, parent, description or precision.
    pub fn list_edited_categories(&self, tree: &Tree) -> Vec<CategoryId> {
        let get_threshold = |precision| self.calibration.precision_curve.find_threshold(precision);
        self.tree_snapshot.list_edits(&TreeSnapshot::new(
            tree,
            self.settings.precision,
            get_threshold,
            |_| 0,
        ))
    }

    pub(crate) fn embed(&self, documents: &[impl Borrow<Document> + Sync]) -> Embeddings {
        Embeddings::compute(self.embedder.as_deref(), documents, |document| {
            embedding_text(document.borrow())
        })
    }

    /// Returns the topmost category on the path to `category` that has a sibling.
    fn find_first_choice(&self, category: CategoryId) -> Option<CategoryId> {
        let has_choice = |parent| {
            self.classifiers.get(parent).is_some_and(|node| {
                node.classes.iter().filter(|class| !class.category.is_root()).count() > 1
            })
        };
        let edges = self.tree_snapshot.list_path_edges(category);
        edges.into_iter().find_map(|(parent, child)| has_choice(parent).then_some(child))
    }

    /// Whether, after `pending_count` more changed examples, the IDF and calibration are stale
    /// enough to require a full refit instead of an update.
    pub fn needs_refit(&self, pending_count: usize) -> bool {
        let max_changed = (self.fitted_count / 10).max((self.fitted_count / 2).min(20));
        self.changed_count.saturating_add(pending_count) > max_changed
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("nodes", &self.node_count())
            .field("features", &self.vocabulary.len())
            .finish_non_exhaustive()
    }
}
