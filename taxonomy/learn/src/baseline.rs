//! A baseline one-vs-rest linear SVM for experiments, with a given `C` and no prior or feature
//! scaling. Each class minimizes `½‖w‖² + Σᵢ Cᵢ max(0, 1 − yᵢ w·xᵢ)²`.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use crate::counts::count_occurrences;
use crate::features::{Feature, MAX_FEATURES};
use crate::simd::{LANES, Lanes};
use crate::svm::{Sample, Solver};

/// Feature ids and their values, which are not negative.
pub type SparseVector = Vec<(u32, f32)>;

/// Vectors are scaled to this norm and `C` by its inverse square, which is an equivalent problem.
/// The solver's bias feature then acts as 1, and the steps that it skips are negligible.
const VECTOR_NORM: f32 = 0.15;
const PASSES: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct BaselineSvm {
    pub cost: f32,
    /// Whether to weight each class's positives to the same total cost as its negatives.
    pub balanced: bool,
}

impl BaselineSvm {
    /// Supported values of `cost`. Below, the solver skips its steps as too small; above, it needs
    /// more passes.
    pub const COSTS: RangeInclusive<f32> = 0.01..=100.0;
    /// One past the highest feature id.
    pub const MAX_FEATURES: usize = MAX_FEATURES;

    /// Trains on `train`, and returns the class of each vector in `test`. All vectors are
    /// normalized.
    pub fn predict(
        self,
        train: &[SparseVector],
        classes: &[usize],
        test: &[SparseVector],
    ) -> Vec<usize> {
        let [train, test] =
            [train, test].map(|set| set.iter().map(to_scaled_features).collect::<Vec<_>>());
        let feature_count =
            train.iter().chain(&test).flatten().map(|feature| feature.index() + 1).max();
        let sizes = count_occurrences(classes);

        // Predict block by block, so that the weights of all classes are never in memory together.
        let predict_block = |block: &[(usize, usize)]| {
            let solver = self.solve(&train, classes, block, feature_count.unwrap_or(0));
            let best = |features: &Vec<Feature>| {
                let mut margins = solver.intercepts();
                for feature in features {
                    margins.add_scaled(&solver.weights[feature.index()], feature.value());
                }
                margins
                    .0
                    .into_iter()
                    .zip(block.iter().map(|&(class, _)| class))
                    .fold(NO_PREDICTION, max_by_margin)
            };
            test.iter().map(best).collect::<Vec<_>>()
        };
        let best = sizes.par_chunks(LANES).map(predict_block).reduce(
            || vec![NO_PREDICTION; test.len()],
            |left, right| left.into_iter().zip(right).map(|(a, b)| max_by_margin(a, b)).collect(),
        );
        best.into_iter().map(|(_, class)| class).collect()
    }

    /// `block` holds up to sixteen classes, each with its size.
    fn solve<'a>(
        self,
        train: &'a [Vec<Feature>],
        classes: &[usize],
        block: &[(usize, usize)],
        feature_count: usize,
    ) -> Solver<'a> {
        let sample = |(features, class): (&'a Vec<Feature>, &usize)| Sample {
            features,
            cost: self.cost / (VECTOR_NORM * VECTOR_NORM),
            positive: block.iter().position(|(own, _)| own == class).map_or(0, |lane| 1 << lane),
            active: u16::MAX >> (LANES - block.len()),
        };
        let samples: Vec<_> = train.iter().zip(classes).map(sample).collect();
        let rows: Vec<_> = (0..samples.len() as u32).collect();
        let positive_costs = Lanes::from_fn(|lane| match block.get(lane) {
            Some(&(_, size)) if self.balanced => (classes.len() - size).max(1) as f32 / size as f32,
            _ => 1.0,
        });
        let mut solver =
            Solver::new(samples, positive_costs, vec![Lanes::default(); feature_count]);
        solver.run_passes(&rows, PASSES);
        solver
    }
}

const NO_PREDICTION: (f32, usize) = (f32::NEG_INFINITY, 0);

fn max_by_margin(first: (f32, usize), second: (f32, usize)) -> (f32, usize) {
    if second.0 > first.0 { second } else { first }
}

fn to_scaled_features(vector: &SparseVector) -> Vec<Feature> {
    let norm = vector.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
    let present = vector.iter().filter(|(_, value)| *value > 0.0);
    present.map(|&(id, value)| Feature::new(id, VECTOR_NORM * value / norm)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn learns_multiple_blocks_at_every_cost() {
        let vectors: Vec<_> = (0..40).map(|id| vec![(id, 3.0), (40, 1.0)]).collect();
        let classes: Vec<_> = (0..40).map(|index| 100 - 2 * index).collect();
        for cost in [*BaselineSvm::COSTS.start(), 1.0, *BaselineSvm::COSTS.end()] {
            let svm = BaselineSvm { cost, balanced: true };
            assert_eq!(svm.predict(&vectors, &classes, &vectors), classes, "C = {cost}");
        }
    }

    #[test]
    fn rare_class_requires_high_cost_or_balancing() {
        let classes: Vec<_> = (0..50).map(|index| usize::from(index < 2)).collect();
        let vectors: Vec<_> = classes.iter().map(|&class| vec![(class as u32, 1.0)]).collect();
        let predict = |cost, balanced| {
            BaselineSvm { cost, balanced }.predict(&vectors, &classes, &vectors)[0]
        };
        assert_eq!([predict(0.02, false), predict(0.02, true), predict(10.0, false)], [0, 1, 1]);
    }
}
