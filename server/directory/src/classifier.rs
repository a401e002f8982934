//! Classifies documents on request. Results name only categories that the audience may read.

use std::sync::Arc;

use hamcod_core::{Audience, CategoryId, CategoryPath, Document, Proposal, Tree};
use hamcod_learn::{BatchProfile, CategoryPrediction, ClassifyOptions, embedding_text};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use crate::error::{Error, Result};
use crate::model::{DataScope, Generation};
use crate::queries::Queries;
use crate::settings::precision_from_percent;
use crate::state::DirectoryState;
use crate::thread_pool::spawn_low_priority;

const DOCUMENTS_PER_CHUNK: usize = 128;
const MAX_ALTERNATIVES: usize = 100;

/// A caller's parameters for one classification, before validation.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ClassifyParams {
    pub within: Option<CategoryPath>,
    /// The largest number of alternatives.
    pub limit: Option<usize>,
    /// In percent.
    pub precision: Option<f32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Judgement")]
pub struct Classification {
    /// As deep as is safe; the root if the page fits nowhere.
    pub category: CategoryPath,
    pub confidence: f32,
    /// The likeliest exact categories, best first.
    pub alternatives: Vec<ScoredCategory>,
    /// The words of `levels`, most specific first.
    pub terms: Vec<String>,
    /// The way down to `category`, and on to the likeliest category beneath it.
    pub levels: Vec<ClassificationLevel>,
    pub generation: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Likelihood")]
pub struct ScoredCategory {
    pub category: CategoryPath,
    pub confidence: f32,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Level")]
pub struct ClassificationLevel {
    pub category: CategoryPath,
    pub confidence: f32,
    pub terms: Vec<String>,
}

/// Classifies documents with the model that the caller may use.
pub struct Classifier {
    state: Arc<DirectoryState>,
    queries: Arc<Queries>,
    /// Visitors' batches are classified one at a time.
    batch_lock: tokio::sync::Mutex<()>,
}

impl Classifier {
    pub(crate) fn new(state: Arc<DirectoryState>, queries: Arc<Queries>) -> Self {
        Self { state, queries, batch_lock: Default::default() }
    }

    /// A branch that `audience` may not read gives the same error as a missing one.
    pub fn resolve_params(
        &self,
        params: &ClassifyParams,
        audience: Audience,
    ) -> Result<ClassifyOptions<'static>> {
        let mut options = ClassifyOptions::default();
        if let Some(path) = &params.within {
            options.within = (self.queries.find_category(path, audience))
                .map_err(|error| Error::Invalid(format!("within: {error}")))?;
        }
        if let Some(limit) = params.limit {
            if !(1..=MAX_ALTERNATIVES).contains(&limit) {
                let message = format!("limit is from 1 to {MAX_ALTERNATIVES}, not {limit}");
                return Err(Error::Invalid(message));
            }
            options.max_alternatives = limit;
        }
        options.precision = (params.precision.map(precision_from_percent).transpose())
            .map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(options)
    }

    /// Classifies `pages` as one batch, whose on-topic share affects each confidence.
    pub async fn classify_pages(
        &self,
        pages: &[(Document, ClassifyOptions<'_>)],
        audience: Audience,
    ) -> Result<Vec<Classification>> {
        let is_visitor = audience == Audience::Visitors;
        let _guard = if is_visitor { Some(self.batch_lock.lock().await) } else { None };
        let generation = self.state.model.load_full();
        let model = generation.get_model(self.state.get_data_scope(audience));
        if let Some(embedder) = model.embedder() {
            // In chunks, so that little work continues after the request is cancelled. Each page
            // then finds its vector in the cache.
            for chunk in pages.chunks(DOCUMENTS_PER_CHUNK) {
                let texts: Vec<_> = chunk.iter().map(|page| embedding_text(&page.0)).collect();
                let embedder = embedder.clone();
                spawn_low_priority(move || embedder.embed(&texts)).await?;
            }
        }
        Ok(block_in_place(|| {
            let unrestricted = pages.iter().filter(|(_, options)| options.within.is_root());
            let documents: Vec<_> = unrestricted.map(|(document, _)| document).collect();
            let batch = BatchProfile::fit(model, &documents);
            let classify = |(document, options): &(Document, ClassifyOptions)| {
                let options = ClassifyOptions { batch: Some(&batch), ..*options };
                self.classify_with_generation(&generation, document, &options, audience)
            };
            pages.par_iter().map(classify).collect()
        }))
    }

    pub fn classify_page(
        &self,
        document: &Document,
        excluded_categories: &[CategoryId],
        audience: Audience,
    ) -> Classification {
        // Exclusions can reveal private data: moving or removing a private listing of a public page
        // adds one.
        let excluded = if audience == Audience::Visitors { &[] } else { excluded_categories };
        let options = ClassifyOptions { excluded, ..ClassifyOptions::default() };
        self.classify_with(document, &options, audience)
    }

    /// The likeliest category in each other top-level branch than that of `category`, best first.
    /// Levels that the whole directory shares do not count as top-level.
    pub fn classify_in_other_branches(
        &self,
        document: &Document,
        category: CategoryId,
        audience: Audience,
        limit: usize,
    ) -> Vec<ScoredCategory> {
        let tree = self.state.tree();
        let scope = DataScope::from_audience(audience, &tree);
        let mut branches = tree.visible_children(CategoryId::ROOT, scope.audience());
        while let [only] = branches[..] {
            branches = tree.visible_children(only, scope.audience());
        }
        branches.retain(|&branch| !tree.is_within(category, branch));
        let prediction = self.state.get_model(scope).classify(document, &[]);
        let get_confidence = |branch| prediction.get_branch_confidence(branch, &tree);
        branches.sort_by(|&a, &b| get_confidence(b).total_cmp(&get_confidence(a)));
        let classify_within = |within| {
            let options = ClassifyOptions { within, ..ClassifyOptions::default() };
            let alternatives = self.classify_with(document, &options, audience).alternatives;
            let best = alternatives.into_iter().next()?;
            Some(ScoredCategory { confidence: best.confidence * get_confidence(within), ..best })
        };
        branches.into_iter().take(limit).filter_map(classify_within).collect()
    }

    pub fn classify_with(
        &self,
        document: &Document,
        options: &ClassifyOptions,
        audience: Audience,
    ) -> Classification {
        self.classify_with_generation(&self.state.model.load_full(), document, options, audience)
    }

    fn classify_with_generation(
        &self,
        generation: &Generation,
        document: &Document,
        options: &ClassifyOptions,
        audience: Audience,
    ) -> Classification {
        let tree = self.state.tree();
        let scope = DataScope::from_audience(audience, &tree);
        let model = generation.get_model(scope);
        let mut prediction = model.classify_with(document, options);
        let within = options.within;
        if !within.is_root() && tree.visible_children(within, scope.audience()).is_empty() {
            // The branch offers no choice, and the page is assumed to belong to it.
            prediction.assigned = Proposal { category: within, confidence: 1.0 };
            prediction.alternatives = vec![prediction.assigned];
        }
        let is_visible = |id: &CategoryId| tree.is_visible(*id, audience);

        let assigned = get_visible_assignment(&prediction, &tree, audience);
        let alternatives =
            || prediction.alternatives.iter().filter(|proposal| is_visible(&proposal.category));
        let deepest = alternatives()
            .map(|proposal| proposal.category)
            .find(|&id| tree.is_within(id, assigned.category));
        let levels: Vec<ClassificationLevel> =
            (model.explain(document, deepest.unwrap_or(assigned.category)).into_iter())
                .map(|level| ClassificationLevel {
                    category: tree.path(level.category),
                    confidence: prediction.get_branch_confidence(level.category, &tree),
                    terms: level.terms,
                })
                .collect();
        let terms = merge_terms(levels.iter().map(|level| &level.terms));
        let to_alternative = |proposal: &Proposal| ScoredCategory {
            category: tree.path(proposal.category),
            confidence: proposal.confidence,
        };
        Classification {
            category: tree.path(assigned.category),
            confidence: assigned.confidence,
            alternatives: alternatives().map(to_alternative).collect(),
            terms,
            levels,
            generation: generation.get_number(scope),
        }
    }
}

/// The distinct terms of `levels`, which lead down from the root, with the deepest level's first.
pub(crate) fn merge_terms<'a>(
    levels: impl DoubleEndedIterator<Item = &'a Vec<String>>,
) -> Vec<String> {
    let mut terms = Vec::new();
    for term in levels.rev().flatten() {
        if !terms.contains(term) {
            terms.push(term.clone());
        }
    }
    terms
}

/// The predicted category, or its nearest ancestor that `audience` may read.
pub(crate) fn get_visible_assignment(
    prediction: &CategoryPrediction,
    tree: &Tree,
    audience: Audience,
) -> Proposal {
    match tree.find_visible_ancestor(prediction.assigned.category, audience) {
        category if category == prediction.assigned.category => prediction.assigned,
        CategoryId::ROOT => Proposal::NONE,
        category => {
            Proposal { category, confidence: prediction.get_branch_confidence(category, tree) }
        }
    }
}
