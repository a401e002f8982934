//! A batch's scores as a mixture of two normal distributions, of on-topic and of off-topic pages.
//!
//! Scores are relative: their mean on labelled pages is 1. On that scale, off-topic pages score
//! about the same in every directory, so only their share has to be estimated.

use serde::{Deserialize, Serialize};

/// The on-topic share that is assumed of a page without a batch.
pub const PRIOR_SHARE: f32 = 0.8;
/// The weight of `PRIOR_SHARE` in an estimate, in pages.
const PRIOR_PAGE_COUNT: f32 = 4.0;
const EM_ITERATION_COUNT: usize = 40;
/// The weight of the expected off-topic distribution in `Mixture::refine`, in pages, per cubed
/// on-topic deviation. The more the two overlap, the more easily the off-topic pages that score
/// highest would pass for on topic.
const OFF_TOPIC_PRIOR_WEIGHT: f32 = 5000.0;
const MIN_OFF_TOPIC_PRIOR_WEIGHT: f32 = 15.0;
const REFINE_ITERATION_COUNT: usize = 6;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Normal {
    pub mean: f32,
    pub deviation: f32,
}

impl Normal {
    /// Fits `values`, with `prior` weighing as much as `prior_count` of them.
    pub fn fit(values: &[f32], prior: Self, prior_count: f32) -> Self {
        Self::fit_weighted(values.iter().map(|&value| (value, 1.0)), prior, prior_count)
    }

    fn fit_weighted(
        samples: impl Iterator<Item = (f32, f32)> + Clone,
        prior: Self,
        prior_weight: f32,
    ) -> Self {
        let sum = |get_term: &dyn Fn(f32) -> f32| -> f32 {
            samples.clone().map(|(value, weight)| weight * get_term(value)).sum()
        };
        let total_weight = sum(&|_| 1.0) + prior_weight;
        let mean = (sum(&|value| value) + prior_weight * prior.mean) / total_weight;
        let squares = sum(&|value| (value - mean).powi(2)) + prior_weight * prior.deviation.powi(2);
        Self { mean, deviation: (squares / total_weight).sqrt() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mixture {
    pub on_topic_deviation: f32,
    pub off_topic: Normal,
}

impl Mixture {
    /// Moves the off-topic distribution towards that of the off-topic pages among `scores`.
    pub fn refine(self, scores: &[f32], on_topic_share: f32) -> Self {
        let prior_weight = (OFF_TOPIC_PRIOR_WEIGHT * self.on_topic_deviation.powi(3))
            .max(MIN_OFF_TOPIC_PRIOR_WEIGHT);
        (0..REFINE_ITERATION_COUNT).fold(self, |mixture, _| {
            let samples = scores.iter().map(|&score| {
                let ratio = mixture.compute_off_topic_ratio(score);
                (score, 1.0 - compute_on_topic_probability(ratio, on_topic_share))
            });
            Self { off_topic: Normal::fit_weighted(samples, self.off_topic, prior_weight), ..self }
        })
    }

    /// Returns the density of `score` among off-topic pages over that among on-topic ones. It never
    /// increases with `score`.
    pub fn compute_off_topic_ratio(self, score: f32) -> f32 {
        let Normal { mean, deviation } = self.off_topic;
        let score = score.max(mean);
        let on_topic_distance = (1.0 - score).max(0.0) / self.on_topic_deviation;
        let off_topic_distance = (score - mean) / deviation;
        let exponent = (on_topic_distance.powi(2) - off_topic_distance.powi(2)) / 2.0;
        self.on_topic_deviation / deviation * exponent.clamp(-30.0, 30.0).exp()
    }
}

/// Returns the posterior probability that a page is on topic, where that is true of `share` of all.
pub fn compute_on_topic_probability(off_topic_ratio: f32, share: f32) -> f32 {
    share / (share + (1.0 - share) * off_topic_ratio)
}

/// Estimates the on-topic share by expectation maximization.
pub fn estimate_share(off_topic_ratios: &[f32]) -> f32 {
    (0..EM_ITERATION_COUNT).fold(PRIOR_SHARE, |share, _| {
        let probabilities =
            off_topic_ratios.iter().map(|&ratio| compute_on_topic_probability(ratio, share));
        (probabilities.sum::<f32>() + PRIOR_PAGE_COUNT * PRIOR_SHARE)
            / (off_topic_ratios.len() as f32 + PRIOR_PAGE_COUNT)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIXTURE: Mixture =
        Mixture { on_topic_deviation: 0.4, off_topic: Normal { mean: 0.25, deviation: 0.3 } };

    #[test]
    fn share_of_a_generated_mixture_is_recovered() {
        let mut rng = fastrand::Rng::with_seed(1);
        for share in [0.0, 0.2, 0.5, 0.9] {
            let generate_ratio = |_| {
                let noise = (0..12).map(|_| rng.f32()).sum::<f32>() - 6.0;
                let score = if rng.f32() < share { 1.0 + 0.4 * noise } else { 0.25 + 0.3 * noise };
                MIXTURE.compute_off_topic_ratio(score)
            };
            let estimate = estimate_share(&(0..3000).map(generate_ratio).collect::<Vec<_>>());
            assert!((estimate - share).abs() < 0.06, "estimated {estimate}, expected {share}");
        }
    }

    #[test]
    fn off_topic_ratio_never_increases_with_the_score() {
        let ratios = (-50..400).map(|step| MIXTURE.compute_off_topic_ratio(step as f32 / 50.0));
        assert!(ratios.is_sorted_by(|lower, higher| lower >= higher));
    }
}
