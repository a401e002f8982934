//! The prior `w₀` of the SVMs, their initial value and regularization target: scaled naive Bayes
//! weights.
//!
//! An SVM ignores examples beyond its margin, and with short texts those hold much of the
//! information about rare words.

use super::solver::Sample;
use crate::simd::{LANES, Lanes, dispatch_simd};

const PRIOR_STRENGTH: f32 = 0.08;
/// Pseudo-count per feature, distributed over the classes in proportion to their feature totals.
const SMOOTHING: f32 = 3.0;
/// Lower bound on the log ratio. A feature's absence from a class is weak evidence.
const MIN_LOG_RATIO: f32 = -1.0;

/// Returns, per feature and lane, the scaled log ratio of the feature's frequency in the class to
/// its overall frequency. `page_counts` holds the document frequencies among `samples`.
pub fn compute_naive_bayes_prior<'a>(
    samples: impl Iterator<Item = &'a Sample<'a>>,
    page_counts: &[f32],
) -> Vec<Lanes> {
    let mut counts = vec![Lanes::default(); page_counts.len()];
    let mut totals = Lanes::default();
    for sample in samples.filter(|sample| sample.positive != 0) {
        for lane in (0..LANES).filter(|lane| sample.positive >> lane & 1 == 1) {
            totals.0[lane] += sample.features.len() as f32;
            sample.features.iter().for_each(|feature| counts[feature.index()].0[lane] += 1.0);
        }
    }
    let total = page_counts.iter().map(|&count| f64::from(count)).sum::<f64>() as f32;
    let inverse_priors = Lanes::from_fn(|lane| total / totals.0[lane].max(1.0));
    let strengths = Lanes::from_fn(|lane| if totals.0[lane] > 0.0 { PRIOR_STRENGTH } else { 0.0 });
    dispatch_simd(
        #[inline(always)]
        || {
            for (counts, page_count) in counts.iter_mut().zip(page_counts) {
                // Keeps the compiler from vectorizing across features, with slow gathers.
                let counts = std::hint::black_box(counts);
                let scale = 1.0 / (page_count + SMOOTHING);
                *counts = Lanes::from_fn(
                    #[inline(always)]
                    |lane| {
                        let ratio = (counts.0[lane] * inverse_priors.0[lane] + SMOOTHING) * scale;
                        strengths.0[lane] * approximate_ln(ratio).max(MIN_LOG_RATIO)
                    },
                );
            }
        },
    );
    counts
}

/// Approximates `ln` from the float's bits: within 0.06, and exact at 1.
#[inline(always)]
fn approximate_ln(value: f32) -> f32 {
    let above_one = value.to_bits().cast_signed() - 1f32.to_bits().cast_signed();
    above_one as f32 * (std::f32::consts::LN_2 / (1 << 23) as f32)
}
