//! A linear SVM for two classes, trained by dual coordinate descent.
//!
//! It minimizes `½‖w − w₀‖² + Σᵢ Cᵢ max(0, 1 − yᵢ w·xᵢ)²`, as `svm::solver` does for sixteen
//! classes at once. The caller stores the dual variables and chooses the order of the updates.

use crate::features::Feature;
use crate::svm::compute_dual_step;

/// The value of the constant feature whose weight is the intercept.
const BIAS: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct BinarySample<'a> {
    pub features: &'a [Feature],
    pub squared_norm: f32,
    pub is_positive: bool,
    /// `C` in the objective.
    pub cost: f32,
}

#[derive(Debug, Default)]
pub struct BinarySvm {
    weights: Vec<f32>,
    intercept: f32,
}

impl BinarySvm {
    /// `prior` is `w₀`, indexed by feature id.
    pub fn new(prior: Vec<f32>) -> Self {
        Self { weights: prior, intercept: 0.0 }
    }

    /// Adds the contribution of `sample` with the dual variable `dual`.
    pub fn add_sample(&mut self, sample: BinarySample, dual: f32) {
        if dual != 0.0 {
            let scale = sample.sign() * dual;
            self.intercept += scale * BIAS * BIAS;
            for feature in sample.features {
                self.weights[feature.index()] += scale * feature.value();
            }
        }
    }

    pub fn update_dual(&mut self, sample: BinarySample, dual: &mut f32) {
        let signed_margin = sample.sign() * self.compute_margin(sample.features);
        let squared_norm = sample.squared_norm + BIAS * BIAS;
        let change = compute_dual_step(signed_margin, *dual, sample.cost, squared_norm);
        *dual += change;
        self.add_sample(sample, change);
    }

    pub fn compute_margin(&self, features: &[Feature]) -> f32 {
        self.intercept + self.compute_dot_product(features)
    }

    /// Returns the margin without the intercept.
    pub fn compute_dot_product(&self, features: &[Feature]) -> f32 {
        let multiply = |feature: &Feature| self.weights[feature.index()] * feature.value();
        // Independent sums hide the latency of floating-point addition.
        let (chunks, remainder) = features.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for chunk in chunks {
            sums.iter_mut().zip(chunk).for_each(|(sum, feature)| *sum += multiply(feature));
        }
        sums.into_iter().chain(remainder.iter().map(multiply)).sum()
    }
}

impl BinarySample<'_> {
    fn sign(self) -> f32 {
        if self.is_positive { 1.0 } else { -1.0 }
    }
}

pub fn compute_squared_norm(features: &[Feature]) -> f32 {
    features.iter().map(|feature| feature.value().powi(2)).sum()
}
