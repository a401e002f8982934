//! The inference pipeline, from a document to a prediction.

use hamcod_core::{CategoryId, Document, Proposal};

use super::calibration::OutlierScores;
use super::open_set::CompactVector;
use super::scored_page::{Candidate, ScoredPage};
use super::search::{StepState, TreeSearch};
use super::{BatchProfile, CategoryPrediction, ClassifyOptions, Model};
use crate::Embedding;
use crate::embedding::Embeddings;
use crate::features::{Extractor, Feature, ModelInput, Term};
use crate::int_map::prefetch;

/// Classifies documents sequentially, reusing its buffers.
pub struct Predictor<'a> {
    extractor: Extractor<'a>,
    scorer: Scorer<'a>,
}

/// Holds one page's vector, and computes its prediction.
struct Scorer<'a> {
    model: &'a Model,
    /// Empty if the page has no known word.
    features: Vec<Feature>,
    embedding: Option<&'a Embedding>,
    search: TreeSearch,
    confidences: Vec<f32>,
}

impl<'a> Predictor<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self {
            extractor: Extractor::new(&model.lexicon),
            scorer: Scorer {
                model,
                features: Vec::new(),
                embedding: None,
                search: TreeSearch::default(),
                confidences: Vec::new(),
            },
        }
    }

    pub fn classify(
        &mut self,
        document: &Document,
        embedding: Option<&'a Embedding>,
        options: &ClassifyOptions,
    ) -> CategoryPrediction {
        self.vectorize(document, embedding);
        self.scorer.predict(document, options)
    }

    /// Scores the last vectorized document.
    pub(super) fn score(&mut self, options: &ClassifyOptions) -> Option<ScoredPage> {
        self.scorer.score(options)
    }

    /// Returns the terms of `document` and its model input.
    pub fn vectorize(
        &mut self,
        document: &Document,
        embedding: Option<&'a Embedding>,
    ) -> (&[Term], ModelInput<'_>) {
        let vocabulary = &self.scorer.model.vocabulary;
        let terms = self.extractor.extract_terms_with(document, |key| vocabulary.prefetch(key));
        self.scorer.set_input(document, terms, embedding);
        (terms, ModelInput { features: &self.scorer.features, embedding })
    }

    /// Returns the cost difference between the two best paths of the last vectorized document.
    pub fn compute_cost_gap(&mut self) -> f32 {
        let Scorer { model, features, embedding, search, .. } = &mut self.scorer;
        let input = ModelInput { features, embedding: *embedding };
        search.run(&model.classifiers, input, &ClassifyOptions::default());
        match search.terminals[..] {
            [best, second, ..] if !input.is_empty() => {
                search.steps[second].total_cost - search.steps[best].total_cost
            }
            _ => 0.0,
        }
    }

    /// Returns the prediction and the cost of the best path, for a page known to be on topic.
    pub fn classify_input(&mut self, input: ModelInput<'a>) -> (CategoryPrediction, f32) {
        input.features.clone_into(&mut self.scorer.features);
        self.scorer.embedding = input.embedding;
        let prediction = self.scorer.predict_on_topic(&ClassifyOptions::default());
        let TreeSearch { steps, terminals, .. } = &self.scorer.search;
        (prediction, terminals.first().map_or(0.0, |&best| steps[best].cost))
    }

    /// Pipelines scoring with the next page's term extraction, so that each overlaps the other's
    /// prefetches. `first_index` is the offset of `documents` in `embeddings`.
    pub fn classify_chunk(
        &mut self,
        documents: &[Document],
        batch: &BatchProfile,
        embeddings: &'a Embeddings,
        first_index: usize,
        predictions: &mut [CategoryPrediction],
    ) {
        let vocabulary = &self.scorer.model.vocabulary;
        let options = ClassifyOptions { batch: Some(batch), ..ClassifyOptions::default() };
        for (index, document) in documents.iter().enumerate() {
            documents.get(index + 1).inspect(|next| prefetch_text(next));
            let terms = self.extractor.extract_terms_with(document, |key| vocabulary.prefetch(key));
            if let Some(previous) = index.checked_sub(1) {
                predictions[previous] = self.scorer.predict(&documents[previous], &options);
            }
            self.scorer.set_input(document, terms, embeddings.get(first_index + index));
        }
        if let Some((last, document)) = predictions.last_mut().zip(documents.last()) {
            *last = self.scorer.predict(document, &options);
        }
    }
}

fn prefetch_text(document: &Document) {
    let url = document.url.as_ref().map_or("", |url| url.as_str());
    for field in
        [url, &document.title, &document.description].into_iter().filter(|field| !field.is_empty())
    {
        prefetch(field.as_bytes(), 0);
        prefetch(field.as_bytes(), field.len() - 1);
    }
}

impl<'a> Scorer<'a> {
    fn set_input(&mut self, document: &Document, terms: &[Term], embedding: Option<&'a Embedding>) {
        self.embedding = embedding;
        let Model { vocabulary, classifiers, .. } = self.model;
        // N-gram matches without a known word are noise, except in a URL, whose words are
        // concatenated.
        let is_known_word =
            |term: &Term| Term::is_stem(term.key) && vocabulary.get_id(term.key).is_some();
        let is_known = document.url.is_some() || terms.iter().any(is_known_word);
        vocabulary.vectorize(if is_known { terms } else { &[] }, &mut self.features);
        if let Some(weights) =
            classifiers.get(CategoryId::ROOT).and_then(|root| root.weights.as_ref())
        {
            weights.prefetch(&self.features);
        }
    }

    /// `document` is the page whose input is set.
    fn predict(&mut self, document: &Document, options: &ClassifyOptions) -> CategoryPrediction {
        if !options.within.is_root() {
            return self.predict_on_topic(options);
        }
        let Some(scored) = self.score(options) else { return CategoryPrediction::NONE };
        let single = BatchProfile::default();
        let batch = options.batch.unwrap_or(&single);
        let get_vector = || {
            CompactVector::new(ModelInput { features: &self.features, embedding: self.embedding })
        };
        let probability =
            batch.compute_on_topic_probability(self.model, document, &scored, get_vector);
        scored.into_prediction(self.model, batch, probability, options)
    }

    fn predict_on_topic(&mut self, options: &ClassifyOptions) -> CategoryPrediction {
        self.score(options).map_or(CategoryPrediction::NONE, |scored| {
            scored.into_prediction(self.model, &BatchProfile::default(), 1.0, options)
        })
    }

    /// Returns `None` if the input is empty or the search finds no path.
    fn score(&mut self, options: &ClassifyOptions) -> Option<ScoredPage> {
        let input = ModelInput { features: &self.features, embedding: self.embedding };
        if input.is_empty() {
            return None;
        }
        self.search.run(&self.model.classifiers, input, options);
        let &best = self.search.terminals.first()?;
        let calibration = &self.model.calibration;
        let outlier_scores = OutlierScores::from_search(&self.search);
        calibration.compute_confidences(&self.search, outlier_scores, &mut self.confidences);
        let prediction = CategoryPrediction {
            assigned: Proposal::NONE,
            alternatives: self.list_alternatives(options.max_alternatives),
            off_topic: calibration.outlier_detector.is_outlier(outlier_scores),
            on_topic_confidence: self.confidences[0],
            other_confidences: self.list_other_confidences(options.max_alternatives),
        };
        let candidates = self.list_candidates(best, options.excluded);
        Some(ScoredPage { prediction, candidates, strength: outlier_scores.strength })
    }

    fn get_proposal(&self, index: usize) -> Proposal {
        Proposal {
            category: self.search.steps[index].category,
            confidence: self.confidences[index],
        }
    }

    fn list_candidates(&self, terminal: usize, excluded: &[CategoryId]) -> Vec<Candidate> {
        let steps = &self.search.steps;
        // Levels common to all pages are uninformative, unless the outlier detector is calibrated.
        let is_informative = |index: usize| {
            steps[index].choice_count > 0 || self.model.calibration.outlier_detector.is_calibrated()
        };
        let to_candidate = |index: usize| {
            let step = &steps[index];
            let parent = &steps[step.parent];
            let stays_at_parent = parent.category == step.category && parent.choice_count > 0;
            Candidate {
                proposal: self.get_proposal(if stays_at_parent { step.parent } else { index }),
                step_confidence: self.confidences[index],
            }
        };
        (self.search.iter_path(terminal))
            .filter(|&index| is_informative(index) && !excluded.contains(&steps[index].category))
            .map(to_candidate)
            .collect()
    }

    fn list_alternatives(&self, max_alternatives: usize) -> Vec<Proposal> {
        let mut max_confidence = 1.0f32;
        let best = self.search.terminals.iter().take(max_alternatives);
        best.map(|&terminal| {
            max_confidence = max_confidence.min(self.confidences[terminal]);
            Proposal { confidence: max_confidence, ..self.get_proposal(terminal) }
        })
        .collect()
    }

    /// Returns the confidences of the reached categories that are not alternatives.
    fn list_other_confidences(&self, max_alternatives: usize) -> Vec<Proposal> {
        let TreeSearch { steps, terminals, .. } = &self.search;
        let inner = (1..steps.len())
            .filter(|&index| matches!(steps[index].state, StepState::Open | StepState::Expanded));
        let unlikely = terminals.iter().skip(max_alternatives).copied();
        inner.chain(unlikely).map(|index| self.get_proposal(index)).collect()
    }
}
