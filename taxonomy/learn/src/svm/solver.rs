//! Dual coordinate descent for sixteen linear SVMs that share their rows.
//!
//! Each lane minimizes `½‖w − w₀‖² + Σᵢ Cᵢ max(0, 1 − yᵢ w·xᵢ)²`, by Algorithm 1 of Hsieh, Chang, Lin,
//! Keerthi and Sundararajan, "A Dual Coordinate Descent Method for Large-scale Linear SVM" (2008).
//! With `Dᵢ = 1 / 2Cᵢ` and `w = w₀ + Σᵢ αᵢ yᵢ xᵢ`, the step for row `i` is
//! `αᵢ ← max(0, αᵢ − (yᵢ w·xᵢ − 1 + Dᵢ αᵢ) / (‖xᵢ‖² + Dᵢ))`.

use super::embedding_solver::EmbeddingSolver;
use super::vectors::prefetch_start;
use crate::features::Feature;
use crate::int_map::prefetch;
use crate::simd::{Lanes, dispatch_simd};

/// The value of the constant feature whose weight is an SVM's intercept.
const BIAS: f32 = 0.15;
/// With more features, the weights do not fit in a core's private cache.
const MAX_CACHED_FEATURES: usize = 16_384;
/// An update is skipped if it is smaller than this in every lane.
const MIN_STEP: f32 = 0.03;

/// A training row for one block of lanes.
pub struct Sample<'a> {
    pub features: &'a [Feature],
    pub cost: f32,
    /// Bit mask of the lanes in which the row is positive.
    pub positive: u16,
    /// Bit mask of the lanes that train on the row.
    pub active: u16,
}

pub struct Solver<'a> {
    samples: Vec<Sample<'a>>,
    /// Per-lane multiplier of `C` for positive rows.
    positive_costs: Lanes,
    pub duals: Vec<Lanes>,
    /// Indexed by feature.
    pub weights: Vec<Lanes>,
    /// Present if the rows have embeddings.
    pub embedding_solver: Option<EmbeddingSolver<'a>>,
    /// For a patch: each row's margins under the base weights. Otherwise empty.
    pub offsets: Vec<Lanes>,
    bias: Lanes,
    min_step: f32,
    rng: fastrand::Rng,
}

impl<'a> Solver<'a> {
    /// `prior` is `w₀`, indexed by feature.
    pub fn new(samples: Vec<Sample<'a>>, positive_costs: Lanes, prior: Vec<Lanes>) -> Self {
        Self {
            duals: vec![Lanes::default(); samples.len()],
            weights: prior,
            embedding_solver: None,
            offsets: Vec::new(),
            bias: Lanes::default(),
            min_step: MIN_STEP,
            rng: fastrand::Rng::with_seed(1),
            samples,
            positive_costs,
        }
    }

    /// Sets `duals`, one per row, and adds their contribution to the weights.
    pub fn restore_duals(&mut self, duals: impl Iterator<Item = Lanes>) {
        self.duals.clear();
        self.duals.extend(duals);
        dispatch_simd(
            #[inline(always)]
            || {
                for (row, (sample, duals)) in self.samples.iter().zip(&self.duals).enumerate() {
                    for feature in self.samples.get(row + 1).map_or(&[][..], |next| next.features) {
                        prefetch(&self.weights, feature.index());
                    }
                    if duals.max_abs() > 0.0 {
                        let signs = sample.signs();
                        let steps = Lanes::from_fn(|lane| duals.0[lane] * signs.0[lane]);
                        sample.add_to_weights(&mut self.weights, &mut self.bias, &steps);
                        if let Some(embedding_solver) = &mut self.embedding_solver {
                            embedding_solver.load_page(row);
                            embedding_solver.apply_step(row, &steps);
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    pub fn intercepts(&self) -> Lanes {
        Lanes::from_fn(|lane| self.bias.0[lane] * BIAS)
    }

    /// Runs `passes` shuffled passes over `rows`, continuing from the current duals.
    pub fn run_passes(&mut self, rows: &[u32], passes: usize) {
        let mut order = rows.to_vec();
        for _ in 0..passes {
            self.rng.shuffle(&mut order);
            dispatch_simd(
                #[inline(always)]
                || {
                    for (index, &row) in order.iter().enumerate() {
                        self.prefetch_rows(&order[index..]);
                        self.update_row(row as usize);
                    }
                },
            );
        }
    }

    /// Rows are visited in random order, so their memory is prefetched a few steps ahead.
    #[inline(always)]
    fn prefetch_rows(&self, upcoming: &[u32]) {
        if let [_, next, _, soon, _, _, later, ..] = *upcoming {
            prefetch(&self.samples, later as usize);
            prefetch(&self.duals, later as usize);
            prefetch_start(self.samples[soon as usize].features);
            if self.weights.len() > MAX_CACHED_FEATURES {
                for feature in self.samples[next as usize].features {
                    prefetch(&self.weights, feature.index());
                }
            }
        }
    }

    #[inline(always)]
    fn update_row(&mut self, row: usize) {
        let mut margins = self.intercepts();
        if let Some(offsets) = self.offsets.get(row) {
            margins.add_scaled(offsets, 1.0);
        }
        let sample = &self.samples[row];
        let weights = self.weights.as_mut_slice();
        let mut squared_norm = BIAS * BIAS;
        for feature in sample.features {
            margins.add_scaled(&weights[feature.index()], feature.value());
            squared_norm += feature.value() * feature.value();
        }
        if let Some(embedding_solver) = &mut self.embedding_solver {
            squared_norm += embedding_solver.load_page(row);
            embedding_solver.add_margins(row, &mut margins);
        }

        let signs = sample.signs();
        let active = u32::from(sample.active);
        let duals = &mut self.duals[row];
        let changes = Lanes::from_fn(
            #[inline(always)]
            |lane| {
                let y = signs.0[lane];
                let alpha = duals.0[lane];
                let boost = self.positive_costs.0[lane];
                let cost = sample.cost * if y > 0.0 { boost } else { 1.0 };
                let change = compute_dual_step(y * margins.0[lane], alpha, cost, squared_norm);
                if active & 1 << lane != 0 { change } else { 0.0 }
            },
        );
        if changes.max_abs() < self.min_step {
            return;
        }
        duals.add_scaled(&changes, 1.0);
        let steps = Lanes::from_fn(|lane| changes.0[lane] * signs.0[lane]);
        sample.add_to_weights(weights, &mut self.bias, &steps);
        if let Some(embedding_solver) = &mut self.embedding_solver {
            embedding_solver.apply_step(row, &steps);
        }
    }
}

impl Sample<'_> {
    #[inline(always)]
    pub(super) fn signs(&self) -> Lanes {
        let positive = u32::from(self.positive);
        Lanes::from_fn(|lane| if positive & 1 << lane != 0 { 1.0 } else { -1.0 })
    }

    #[inline(always)]
    fn add_to_weights(&self, weights: &mut [Lanes], bias: &mut Lanes, steps: &Lanes) {
        bias.add_scaled(steps, BIAS);
        for feature in self.features {
            weights[feature.index()].add_scaled(steps, feature.value());
        }
    }
}

/// The step in `αᵢ`, given `yᵢ w·xᵢ`, `αᵢ`, `Cᵢ` and `‖xᵢ‖²`.
#[inline(always)]
pub fn compute_dual_step(signed_margin: f32, alpha: f32, cost: f32, squared_norm: f32) -> f32 {
    let d = 0.5 / cost;
    let change = (1.0 - signed_margin - d * alpha) / (squared_norm + d);
    if change > -alpha { change } else { -alpha }
}

#[cfg(test)]
mod tests {
    use smartcore::linalg::basic::matrix::DenseMatrix;
    use smartcore::svm::Kernels;
    use smartcore::svm::svc::{SVC, SVCParameters};

    use super::*;

    const DIMENSIONS: usize = 6;

    /// Returns points from three overlapping clusters, and their labels. Coordinates are multiples
    /// of 1/8, which a `Feature` represents exactly. The last is constant, to emulate the SVC's
    /// unregularized intercept.
    fn generate_clusters(count: usize, rng: &mut fastrand::Rng) -> (Vec<Vec<f32>>, Vec<usize>) {
        let mut point = |cluster| {
            let eighths =
                (0..DIMENSIONS - 1).map(|axis| rng.u8(1..9) + 5 * u8::from(axis == cluster));
            eighths.map(|eighths| f32::from(eighths) / 8.0).chain([2.0]).collect()
        };
        (0..count).map(|index| (point(index % 3), index % 3)).unzip()
    }

    fn to_features(point: &[f32]) -> Vec<Feature> {
        (0..).zip(point).map(|(id, &value)| Feature::new(id, value)).collect()
    }

    fn train_solver<'a>(rows: &'a [Vec<Feature>], classes: &[usize]) -> Solver<'a> {
        let samples = rows.iter().zip(classes).map(|(features, class)| Sample {
            features,
            cost: 1.0,
            positive: 1 << class,
            active: 0b111,
        });
        let mut solver = Solver::new(
            samples.collect(),
            Lanes::from_fn(|_| 1.0),
            vec![Lanes::default(); DIMENSIONS],
        );
        solver.min_step = 0.0;
        solver.run_passes(&(0..rows.len() as u32).collect::<Vec<_>>(), 300);
        solver
    }

    fn compute_margin(solver: &Solver, lane: usize, point: &[f32]) -> f32 {
        let products = point.iter().zip(&solver.weights).map(|(x, weights)| x * weights.0[lane]);
        products.sum::<f32>() + solver.intercepts().0[lane]
    }

    #[test]
    fn each_lane_matches_smartcore_svc() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (points, classes) = generate_clusters(150, &mut rng);
        let (test_points, _) = generate_clusters(300, &mut rng);
        let rows: Vec<_> = points.iter().map(|point| to_features(point)).collect();
        let solver = train_solver(&rows, &classes);
        let [dense, dense_test_points] = [&points, &test_points]
            .map(|rows| DenseMatrix::from_2d_vec(rows).expect("rows of one length"));
        for lane in 0..3 {
            let signs: Vec<i32> =
                classes.iter().map(|&class| if class == lane { 1 } else { -1 }).collect();
            let linear = SVCParameters::default().with_kernel(Kernels::linear());
            let parameters = linear.with_c(2.0).with_epoch(5).with_seed(Some(1));
            let expected = SVC::fit(&dense, &signs, &parameters)
                .and_then(|svc| svc.predict(&dense_test_points))
                .expect("two classes");
            let agrees = |(test_point, sign): &(&Vec<f32>, f32)| {
                compute_margin(&solver, lane, test_point) * sign > 0.0
            };
            let agreed = test_points.iter().zip(expected).filter(agrees).count();
            assert!(agreed >= 288, "lane {lane} agrees on {agreed} of 300");
        }
    }

    #[test]
    fn solution_satisfies_kkt_conditions() {
        let (points, classes) = generate_clusters(90, &mut fastrand::Rng::with_seed(2));
        let rows: Vec<_> = points.iter().map(|point| to_features(point)).collect();
        let solver = train_solver(&rows, &classes);
        for ((point, &class), duals) in points.iter().zip(&classes).zip(&solver.duals) {
            for (lane, dual) in duals.0[..3].iter().enumerate() {
                let sign = if class == lane { 1.0 } else { -1.0 };
                let slack = (1.0 - sign * compute_margin(&solver, lane, point)).max(0.0);
                assert!((dual - 2.0 * slack).abs() < 0.001);
            }
            assert_eq!(duals.0[3..], [0.0; 13]);
        }
    }
}
