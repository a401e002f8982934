//! The precision on a set of pages as a function of the confidence threshold.

use serde::{Deserialize, Serialize};

/// Number of equal-width confidence bins.
const BIN_COUNT: usize = 500;
/// Lower bound on the threshold, so that no page is classified into a category that is more likely
/// wrong than correct.
const MIN_THRESHOLD: f32 = 0.5;
/// Number of pseudo-observations whose accuracy equals the threshold. They pull the threshold
/// towards the target precision for small samples, and barely affect large ones.
const HOLDOUT_PSEUDO_COUNT: f32 = 10.0;
/// Lower, since a batch's curve has no sampling error: it sums confidences.
const BATCH_PSEUDO_COUNT: f32 = 3.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PrecisionCurve {
    /// Per bin, the change in the classified and correct counts as the threshold drops to it.
    deltas: Vec<(f32, f32)>,
    pseudo_count: f32,
}

impl PrecisionCurve {
    pub fn for_holdout() -> Self {
        let deltas = vec![(0.0, 0.0); BIN_COUNT + 1];
        Self { deltas, pseudo_count: HOLDOUT_PSEUDO_COUNT }
    }

    pub fn for_batch() -> Self {
        Self { pseudo_count: BATCH_PSEUDO_COUNT, ..Self::for_holdout() }
    }

    /// Adds one page's best path from the top down: each step's confidence, and the probability
    /// that it is correct.
    pub fn add(&mut self, steps: impl Iterator<Item = (f32, f32)>) {
        let mut previous = (0.0, 0.0);
        for (confidence, correctness) in steps {
            let current = (1.0, correctness);
            let (classified, correct) =
                &mut self.deltas[((confidence * BIN_COUNT as f32) as usize).min(BIN_COUNT)];
            *classified += current.0 - previous.0;
            *correct += current.1 - previous.1;
            previous = current;
        }
    }

    /// Returns the lowest threshold at which the classified pages reach `precision`.
    pub fn find_threshold(&self, precision: f32) -> f32 {
        let mut classified = 0.0;
        let mut correct = 0.0;
        let mut lowest = 1.0;
        for (bin, delta) in self.deltas.iter().enumerate().rev() {
            let threshold = bin as f32 / BIN_COUNT as f32;
            if threshold < MIN_THRESHOLD.min(precision) {
                break;
            }
            (classified, correct) = (classified + delta.0, correct + delta.1);
            if correct + self.pseudo_count * threshold
                >= precision * (classified + self.pseudo_count)
            {
                lowest = threshold;
            }
        }
        lowest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_curve_uses_precision_as_threshold() {
        assert!((PrecisionCurve::for_holdout().find_threshold(0.9) - 0.9).abs() < 0.005);
    }

    #[test]
    fn threshold_excludes_inaccurate_steps() {
        let mut curve = PrecisionCurve::for_holdout();
        for page in 0..300 {
            curve.add(
                [(0.95, 1.0), (0.8, f32::from(page % 20 > 0)), (0.6, f32::from(page % 2 == 1))]
                    .into_iter(),
            );
        }
        assert!((0.6..0.61).contains(&curve.find_threshold(0.9)));
        assert!((0.8..0.81).contains(&curve.find_threshold(0.98)));
    }
}
