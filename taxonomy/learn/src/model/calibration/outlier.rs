//! Detects pages that resemble the off-topic examples more than the directory.

use serde::{Deserialize, Serialize};

use super::logistic::sigmoid;
use crate::model::search::{Step, TreeSearch};

/// With fewer held-out pages, the default thresholds apply.
const MIN_PAGES: usize = 20;
/// Maximum fraction of on-topic pages rejected for resembling the off-topic examples.
const MAX_FALSE_REJECTION_RATE: f32 = 0.05;
/// Weight of the best category's margin, which is subtracted from the off-topic margin.
const MARGIN_WEIGHT: f32 = 0.3;
/// By words, a class with this many examples lifts its pages half as much as a large one.
const HALF_LIFT_EXAMPLE_COUNT: f32 = 2.0;

/// The outlier scores of one page, derived from its tree search.
#[derive(Clone, Copy, Debug)]
pub struct OutlierScores {
    /// Similarity to the off-topic examples, if there are any.
    off_topic_score: Option<f32>,
    /// The mean lift on the best path, times the embedding's similarity to the final class if there
    /// is an embedding. `None` if the path has no choice.
    pub strength: Option<f32>,
}

impl OutlierScores {
    pub fn from_search(search: &TreeSearch) -> Self {
        let (count, lift_sum) = search
            .iter_best_choices()
            .fold((0.0, 0.0), |(count, sum), step| (count + 1.0, sum + normalize_lift(step)));
        let last_margin = search.iter_best_choices().next().map_or(0.0, |last| last.margin);
        let similarity = search.iter_best_choices().next().and_then(|last| last.similarity);
        Self {
            off_topic_score: search
                .off_topic_margin
                .map(|margin| margin - MARGIN_WEIGHT * last_margin),
            strength: (count > 0.0).then(|| lift_sum / count * similarity.unwrap_or(1.0).max(0.0)),
        }
    }
}

/// Makes the lifts of small and large classes comparable. With embeddings they already are.
fn normalize_lift(step: &Step) -> f32 {
    match step.similarity {
        Some(_) => step.lift,
        None => step.lift * (1.0 + HALF_LIFT_EXAMPLE_COUNT / step.example_count.max(1) as f32),
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct OutlierDetector {
    /// `None` until there are enough off-topic examples to calibrate it.
    max_off_topic_score: Option<f32>,
}

impl OutlierDetector {
    /// Fits the threshold to the scores of held-out pages.
    pub fn fit(on_topic: &[OutlierScores], off_topic: &[OutlierScores]) -> Self {
        let sort_scores = |pages: &[OutlierScores]| {
            let mut scores: Vec<_> = pages.iter().filter_map(|page| page.off_topic_score).collect();
            scores.sort_by(f32::total_cmp);
            Some(scores).filter(|scores| scores.len() >= MIN_PAGES)
        };
        let max_off_topic_score = sort_scores(on_topic)
            .zip(sort_scores(off_topic))
            .and_then(|(on_topic, off_topic)| find_equal_error_threshold(&on_topic, &off_topic));
        Self { max_off_topic_score }
    }

    /// Whether the off-topic threshold was fitted to enough examples for acceptance to be
    /// informative.
    pub fn is_calibrated(self) -> bool {
        self.max_off_topic_score.is_some()
    }

    pub fn is_outlier(self, outlier_scores: OutlierScores) -> bool {
        self.compute_excess(outlier_scores) > 0.0
    }

    /// Returns the probability that the page is on topic.
    pub fn get_inlier_confidence(self, outlier_scores: OutlierScores) -> f32 {
        if self.is_outlier(outlier_scores) {
            sigmoid(-4.0 * self.compute_excess(outlier_scores))
        } else {
            1.0
        }
    }

    fn compute_excess(self, outlier_scores: OutlierScores) -> f32 {
        outlier_scores.off_topic_score.map_or(0.0, |off_topic_score| {
            off_topic_score - self.max_off_topic_score.unwrap_or(0.0)
        })
    }
}

/// Returns the threshold at which the false acceptance rate equals the false rejection rate,
/// independently of class sizes. Both slices are sorted in ascending order.
fn find_equal_error_threshold(on_topic: &[f32], off_topic: &[f32]) -> Option<f32> {
    let fraction = |count: usize, scores: &[f32]| count as f32 / scores.len() as f32;
    let (_, &threshold) = on_topic.iter().rev().enumerate().find(|&(rejected, &threshold)| {
        let accepted = off_topic.partition_point(|&off_topic_score| off_topic_score <= threshold);
        fraction(rejected, on_topic) >= fraction(accepted, off_topic).min(MAX_FALSE_REJECTION_RATE)
    })?;
    // If the two sets are separable, use the midpoint of the gap.
    Some(threshold.max(threshold.midpoint(*off_topic.first()?)))
}
