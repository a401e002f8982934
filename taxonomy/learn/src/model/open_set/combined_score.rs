//! Combines a page's strength with its support among neighbours.

use foldhash::HashMap;
use hamcod_core::Document;
use rayon::prelude::*;

use super::exemplars::CompactVector;
use super::mixture::{Mixture, Normal};
use super::neighbours::{NeighbourIndex, Support};
use super::sample::SamplePage;
use crate::Model;
use crate::model::scored_page::ScoredPage;
use crate::training::compute_digest;

/// A category with fewer examples has no neighbourhood of its own yet.
const MIN_SUPPORTED_EXAMPLES: u32 = 3;
/// Between the strength and the support of on-topic pages.
const SUPPORT_CORRELATION: f32 = 0.5;
/// The weight of the absolute support, where the relative one has the rest.
const MAX_ABSOLUTE_FRACTION: f32 = 0.6;
/// The expected score of off-topic pages.
const OFF_TOPIC: Normal = Normal { mean: 0.47, deviation: 0.34 };
/// The weight of the exemplars' mean support in `typical_support`, in pages.
const TYPICAL_SUPPORT_PRIOR_COUNT: f32 = 3.0;
/// The weight of the estimate by strength in the on-topic share, in pages, besides the pages that
/// have no support.
const STRENGTH_SHARE_PRIOR_COUNT: f32 = 2.0;
const MIN_SHARE: f32 = 0.02;

pub struct CombinedScorer {
    index: NeighbourIndex,
    /// The position among the index's unlabelled pages, by document digest.
    sample_indices: HashMap<u64, usize>,
    /// The absolute support of exemplars near the batch's on-topic pages.
    typical_support: f32,
    /// The strength has the rest.
    support_fraction: f32,
    mixture: Mixture,
}

/// What the neighbours show about a sample.
pub struct SampleEstimate {
    pub on_topic_share: f32,
    /// One for each page, `None` where it has no support.
    pub off_topic_ratios: Vec<Option<f32>>,
}

impl CombinedScorer {
    /// `strength_share` is the on-topic share by strength alone. Only the pages that satisfy
    /// `has_informative_neighbours` get a support. Returns `None` if no page does.
    pub fn fit(
        model: &Model,
        sample: &[SamplePage],
        strength_share: f32,
        has_informative_neighbours: impl Fn(&Document) -> bool + Sync,
    ) -> Option<(Self, SampleEstimate)> {
        let mut this = Self::new(model, sample);
        let compute_support = |SamplePage { document, vector, scored }: &SamplePage| {
            has_informative_neighbours(document)
                .then(|| this.compute_support(model, document, scored, vector))?
        };
        let supports: Vec<_> = sample.par_iter().map(compute_support).collect();
        let known_supports: Vec<_> = supports.iter().flatten().copied().collect();
        if known_supports.is_empty() {
            return None;
        }

        let support_weight = model.calibration.strengths.compute_overlap()
            * known_supports.len() as f32
            / (sample.len() as f32 + STRENGTH_SHARE_PRIOR_COUNT);
        let support_share = this.index.estimate_share(&known_supports);
        let on_topic_share = (strength_share + support_weight * (support_share - strength_share))
            .clamp(MIN_SHARE, super::MAX_SHARE);

        let well_supported = known_supports.iter().filter(|support| support.is_high());
        let references: Vec<_> = well_supported.map(|support| support.reference).collect();
        let prior = Normal { mean: this.typical_support, deviation: 0.0 };
        this.typical_support = Normal::fit(&references, prior, TYPICAL_SUPPORT_PRIOR_COUNT).mean;

        let scores: Vec<_> = (sample.iter().zip(supports))
            .map(|(page, support)| this.compute_score(model, &page.scored, support?))
            .collect();
        let known_scores: Vec<_> = scores.iter().flatten().copied().collect();
        this.mixture = this.mixture.refine(&known_scores, on_topic_share);
        let to_ratio = |score: Option<f32>| Some(this.mixture.compute_off_topic_ratio(score?));
        let off_topic_ratios = scores.into_iter().map(to_ratio).collect();
        Some((this, SampleEstimate { on_topic_share, off_topic_ratios }))
    }

    fn new(model: &Model, sample: &[SamplePage]) -> Self {
        let exemplars: Vec<_> = (model.exemplars.iter())
            .filter_map(|exemplar| {
                Some((model.find_first_choice(exemplar.category)?, &exemplar.vector))
            })
            .collect();
        let index = NeighbourIndex::new(&exemplars, sample.iter().map(|page| &page.vector));
        let strengths = model.calibration.strengths;
        // The weight of the standardized support, where the standardized strength has 1.
        let weight = 1.0 + strengths.compute_overlap();
        let support_weight = weight / index.get_support_deviation();
        let total_weight = support_weight + strengths.deviation.recip();
        let variance = 1.0 + weight * (weight + 2.0 * SUPPORT_CORRELATION);
        Self {
            typical_support: index.compute_mean_exemplar_support(),
            index,
            sample_indices: sample
                .iter()
                .map(|page| compute_digest(page.document))
                .zip(0..)
                .collect(),
            support_fraction: support_weight / total_weight,
            mixture: Mixture {
                on_topic_deviation: variance.sqrt() / total_weight,
                off_topic: OFF_TOPIC,
            },
        }
    }

    /// Returns `None` if the predicted category has too few examples to give support.
    pub fn compute_off_topic_ratio(
        &self,
        model: &Model,
        document: &Document,
        scored: &ScoredPage,
        vector: &CompactVector,
    ) -> Option<f32> {
        let support = self.compute_support(model, document, scored, vector)?;
        Some(self.mixture.compute_off_topic_ratio(self.compute_score(model, scored, support)?))
    }

    fn compute_support(
        &self,
        model: &Model,
        document: &Document,
        scored: &ScoredPage,
        vector: &CompactVector,
    ) -> Option<Support> {
        let category = scored.get_best_category();
        if model.tree_snapshot.get_page_count(category) < MIN_SUPPORTED_EXAMPLES {
            return None;
        }
        let own_index = self.sample_indices.get(&compute_digest(document)).copied();
        self.index.compute_support(vector, model.find_first_choice(category)?, own_index)
    }

    /// The relative support alone would pass the pages of a missing topic that crowd around one
    /// category, since they dilute its exemplars' support too. The absolute one penalizes a
    /// category with many new pages, so it counts only as far as strength is ambiguous.
    fn compute_score(&self, model: &Model, scored: &ScoredPage, support: Support) -> Option<f32> {
        let strength = model.calibration.strengths.to_relative(scored.strength?);
        let absolute_support = support.absolute / self.typical_support.max(f32::EPSILON);
        let fraction = MAX_ABSOLUTE_FRACTION * model.calibration.strengths.compute_overlap();
        let support = support.relative + fraction * (absolute_support - support.relative);
        Some(strength + self.support_fraction * (support - strength))
    }
}
