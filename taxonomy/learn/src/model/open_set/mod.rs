//! Open-set classification: the probability that a page belongs in the directory at all.
//!
//! The SVMs only choose among the categories that exist. A [`BatchProfile`] estimates from a batch
//! of unlabelled pages how many are on topic, and which topics the directory lacks.

mod combined_score;
mod exemplars;
mod mixture;
mod neighbours;
mod sample;
mod sites;
mod strength;

use std::borrow::Borrow;

use foldhash::HashMap;
use hamcod_core::{CategoryId, Document};

use self::combined_score::CombinedScorer;
pub use self::exemplars::{CompactVector, Exemplars};
use self::mixture::{PRIOR_SHARE, compute_on_topic_probability};
use self::sample::{SamplePage, score_sample};
use self::sites::UnknownSites;
pub use self::sites::compute_unknown_site_factor;
pub use self::strength::StrengthReference;
use super::Model;
use super::calibration::PrecisionCurve;
use super::scored_page::ScoredPage;
use crate::embedding::Embeddings;

/// A smaller batch says too little, and its pages are classified singly.
const MIN_BATCH_SIZE: usize = 10;
const MAX_SHARE: f32 = 0.995;
/// From this share by strength on, the neighbours change too little to be worth their cost.
const MIN_SHARE_WITHOUT_NEIGHBOURS: f32 = 0.9;
/// With few examples, strength can miss a neighbouring topic that fills half of a batch. From this
/// sample size on, the neighbours show it.
const MIN_CROSS_CHECKED_SAMPLE_SIZE: usize = 50;
/// The weight of the batch's share in the estimate for one category, in pages.
const CATEGORY_PRIOR_PAGE_COUNT: f32 = 10.0;
/// The target precision is raised by up to this fraction of the allowed errors, because confidences
/// are less certain the more they rest on the estimated share.
const MAX_SAFETY_FRACTION: f32 = 0.7;
/// The off-topic share from which `MAX_SAFETY_FRACTION` applies in full.
const FULL_SAFETY_OFF_TOPIC_SHARE: f32 = 0.8;

/// What a batch of unlabelled pages shows about pages from the same source. It is valid only for
/// the model that made it. The default stands for a page that arrives alone.
pub struct BatchProfile {
    on_topic_share: f32,
    /// The same among the pages that are predicted for each category.
    category_shares: HashMap<CategoryId, f32>,
    unknown_sites: UnknownSites,
    /// `None` if nearly all pages are on topic.
    combined_scorer: Option<CombinedScorer>,
    /// The batch's expected precision at each threshold.
    precision_curve: Option<PrecisionCurve>,
    /// The default precision, and the curve's threshold for it, which most pages need.
    default_threshold: Option<(f32, f32)>,
}

impl Default for BatchProfile {
    fn default() -> Self {
        Self {
            on_topic_share: PRIOR_SHARE,
            category_shares: HashMap::default(),
            unknown_sites: UnknownSites::default(),
            combined_scorer: None,
            precision_curve: None,
            default_threshold: None,
        }
    }
}

impl BatchProfile {
    pub fn fit(model: &Model, documents: &[impl Borrow<Document> + Sync]) -> Self {
        if documents.len() < MIN_BATCH_SIZE {
            return Self::default();
        }
        Self::fit_with_embeddings(model, documents, &model.embed(documents))
    }

    pub(super) fn fit_with_embeddings(
        model: &Model,
        documents: &[impl Borrow<Document> + Sync],
        embeddings: &Embeddings,
    ) -> Self {
        let mut this = Self::default();
        let sample = score_sample(model, documents, embeddings);
        if sample.len() < MIN_BATCH_SIZE {
            return this;
        }
        this.unknown_sites =
            UnknownSites::new(sample.iter().map(|page| page.document), &model.vocabulary);
        let mut ratios: Vec<_> = sample
            .iter()
            .map(|page| this.compute_strength_ratio(model, page.document, &page.scored))
            .collect();
        this.on_topic_share = model.calibration.strengths.estimate_share(&ratios).min(MAX_SHARE);
        let needs_cross_check = model.calibration.strengths.compute_overlap() > 0.5
            && model.exemplars.is_complete()
            && sample.len() >= MIN_CROSS_CHECKED_SAMPLE_SIZE;
        if this.on_topic_share < MIN_SHARE_WITHOUT_NEIGHBOURS || needs_cross_check {
            this.fit_combined_scorer(model, &sample, &mut ratios);
        }
        this.fit_category_shares(&sample, &ratios);
        this.fit_precision_curve(&sample, &ratios, model.settings.precision);
        this
    }

    /// Updates `off_topic_ratios` and the share with the pages' combined scores.
    fn fit_combined_scorer(
        &mut self,
        model: &Model,
        sample: &[SamplePage],
        off_topic_ratios: &mut [f32],
    ) {
        let is_informative = |document: &Document| self.has_informative_neighbours(document);
        let Some((scorer, estimate)) =
            CombinedScorer::fit(model, sample, self.on_topic_share, is_informative)
        else {
            return;
        };
        for (ratio, combined_ratio) in off_topic_ratios.iter_mut().zip(estimate.off_topic_ratios) {
            *ratio = combined_ratio.unwrap_or(*ratio);
        }
        self.on_topic_share = estimate.on_topic_share;
        self.combined_scorer = Some(scorer);
    }

    fn fit_category_shares(&mut self, sample: &[SamplePage], off_topic_ratios: &[f32]) {
        let prior = (CATEGORY_PRIOR_PAGE_COUNT * self.on_topic_share, CATEGORY_PRIOR_PAGE_COUNT);
        let mut totals = HashMap::default();
        for (page, &ratio) in sample.iter().zip(off_topic_ratios) {
            let (sum, count) = totals.entry(page.scored.get_best_category()).or_insert(prior);
            *sum += compute_on_topic_probability(ratio, self.on_topic_share);
            *count += 1.0;
        }
        let shares = totals.into_iter().map(|(category, (sum, count))| (category, sum / count));
        self.category_shares = shares.collect();
    }

    fn fit_precision_curve(
        &mut self,
        sample: &[SamplePage],
        off_topic_ratios: &[f32],
        precision: f32,
    ) {
        let mut curve = PrecisionCurve::for_batch();
        for (page, &ratio) in sample.iter().zip(off_topic_ratios) {
            let probability = compute_on_topic_probability(ratio, self.get_share(&page.scored));
            let confidences = page.scored.iter_path_confidences().map(|step| step * probability);
            curve.add(confidences.map(|confidence| (confidence, confidence)));
        }
        self.precision_curve = Some(curve);
        self.default_threshold = Some((precision, self.find_threshold(precision)));
    }

    /// The estimated share of the batch that belongs in the directory.
    pub fn get_on_topic_share(&self) -> f32 {
        self.on_topic_share
    }

    /// `get_vector` is called only if the page's neighbours are needed.
    pub(super) fn compute_on_topic_probability(
        &self,
        model: &Model,
        document: &Document,
        scored: &ScoredPage,
        get_vector: impl FnOnce() -> CompactVector,
    ) -> f32 {
        let ratio = if let Some(scorer) = &self.combined_scorer
            && self.has_informative_neighbours(document)
            && let Some(ratio) =
                scorer.compute_off_topic_ratio(model, document, scored, &get_vector())
        {
            ratio
        } else {
            self.compute_strength_ratio(model, document, scored)
        };
        compute_on_topic_probability(ratio, self.get_share(scored))
    }

    fn get_share(&self, scored: &ScoredPage) -> f32 {
        self.category_shares
            .get(&scored.get_best_category())
            .copied()
            .unwrap_or(self.on_topic_share)
    }

    /// Returns the lowest threshold at which the batch is expected to reach `precision`.
    pub(super) fn find_threshold(&self, precision: f32) -> f32 {
        if let Some((default_precision, threshold)) = self.default_threshold
            && default_precision == precision
        {
            return threshold;
        }
        let uncertainty = ((1.0 - self.on_topic_share) / FULL_SAFETY_OFF_TOPIC_SHARE).min(1.0);
        let target = precision + MAX_SAFETY_FRACTION * uncertainty * (1.0 - precision);
        self.precision_curve.as_ref().map_or(0.0, |curve| curve.find_threshold(target))
    }

    /// The pages of one site are each other's neighbours whatever their topics.
    fn has_informative_neighbours(&self, document: &Document) -> bool {
        !self.unknown_sites.contains(document)
    }

    /// Returns the off-topic ratio by the page's strength alone, or 0 if it has none.
    fn compute_strength_ratio(
        &self,
        model: &Model,
        document: &Document,
        scored: &ScoredPage,
    ) -> f32 {
        let factor =
            if self.unknown_sites.contains(document) { model.unknown_site_factor } else { 1.0 };
        let reference = model.calibration.strengths;
        scored.strength.map_or(0.0, |strength| reference.compute_off_topic_ratio(factor * strength))
    }
}
