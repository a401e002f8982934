//! How strongly the classifier responds to a page, compared with held-out pages.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::mixture::{Mixture, Normal, estimate_share};

/// Typical of a small directory. It stands in where few pages or none could be held out.
const PRIOR: Normal = Normal { mean: 0.3, deviation: 0.25 };
const PRIOR_PAGE_COUNT: f32 = 5.0;
const MIN_MEAN: f32 = 0.05;
/// Bounds on the relative deviation. Near-duplicate examples would understate it.
const MIN_DEVIATION: f32 = 0.25;
const MAX_DEVIATION: f32 = 0.9;
/// The deviations over which `compute_overlap` rises.
const OVERLAP_DEVIATIONS: Range<f32> = 0.35..0.6;
/// The relative strength of off-topic pages.
const OFF_TOPIC: Normal = Normal { mean: 0.25, deviation: 0.32 };

/// The distribution of the held-out pages' strengths.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StrengthReference {
    mean: f32,
    /// Relative to `mean`.
    pub deviation: f32,
    /// The share that is estimated for the held-out pages. It is below 1 because their strengths
    /// are not normally distributed.
    held_out_share: f32,
}

impl StrengthReference {
    pub fn fit(strengths: &[f32]) -> Self {
        let Normal { mean, deviation } = Normal::fit(strengths, PRIOR, PRIOR_PAGE_COUNT);
        let mean = mean.max(MIN_MEAN);
        let deviation = (deviation / mean).clamp(MIN_DEVIATION, MAX_DEVIATION);
        let biased = Self { mean, deviation, held_out_share: 1.0 };
        if strengths.is_empty() {
            return biased;
        }
        let ratios: Vec<_> =
            strengths.iter().map(|&strength| biased.compute_off_topic_ratio(strength)).collect();
        Self { held_out_share: estimate_share(&ratios), ..biased }
    }

    /// From 0 where strength alone separates on-topic from off-topic pages, to 1 where it cannot.
    pub fn compute_overlap(self) -> f32 {
        let Range { start, end } = OVERLAP_DEVIATIONS;
        ((self.deviation - start) / (end - start)).clamp(0.0, 1.0)
    }

    pub fn to_relative(self, strength: f32) -> f32 {
        strength / self.mean
    }

    pub fn compute_off_topic_ratio(self, strength: f32) -> f32 {
        Mixture { on_topic_deviation: self.deviation, off_topic: OFF_TOPIC }
            .compute_off_topic_ratio(self.to_relative(strength))
    }

    /// The result can exceed 1.
    pub fn estimate_share(self, off_topic_ratios: &[f32]) -> f32 {
        estimate_share(off_topic_ratios) / self.held_out_share
    }
}
