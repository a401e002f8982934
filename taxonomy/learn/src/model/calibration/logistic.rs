//! Logistic regression with a Gaussian prior, which is stable with few or no observations.

use serde::{Deserialize, Serialize};
use smartcore::linalg::basic::arrays::Array;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linalg::traits::cholesky::CholeskyDecomposable;

use super::signals::{SIGNAL_COUNT, Signals};

/// Precision (inverse variance) of the prior, `λ`.
const PRIOR_PRECISION: f32 = 12.0;
const MAX_ITERATIONS: usize = 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LogisticRegression(pub Signals);

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

impl LogisticRegression {
    pub fn predict_probability(&self, signals: &Signals) -> f32 {
        sigmoid(self.0.iter().zip(signals).map(|(weight, signal)| weight * signal).sum())
    }

    /// Returns the MAP estimate by Newton's method. With `self` as `w₀`, it minimizes
    /// `½λ‖w − w₀‖² + Σᵢ ln(1 + exp(−yᵢ w·xᵢ))`.
    pub fn refine(self, observations: &[(Signals, bool)]) -> Self {
        let mut fitted = self;
        for _ in 0..MAX_ITERATIONS {
            let Some(step) = fitted.compute_newton_step(&self, observations) else {
                break;
            };
            // Clip the step to unit norm: overshooting into a flat region would prevent
            // convergence.
            let norm = step.iter().map(|component| component * component).sum::<f32>().sqrt();
            fitted
                .0
                .iter_mut()
                .zip(step)
                .for_each(|(weight, component)| *weight += component / norm.max(1.0));
            if norm < 0.02 {
                break;
            }
        }
        fitted
    }

    fn compute_newton_step(
        &self,
        prior: &Self,
        observations: &[(Signals, bool)],
    ) -> Option<Signals> {
        let mut gradient: Signals =
            std::array::from_fn(|index| PRIOR_PRECISION * (prior.0[index] - self.0[index]));
        let mut hessian = [[0.0; SIGNAL_COUNT]; SIGNAL_COUNT];
        (0..SIGNAL_COUNT).for_each(|index| hessian[index][index] = PRIOR_PRECISION);
        for (signals, is_correct) in observations {
            let probability = self.predict_probability(signals);
            for ((gradient, row), signal) in gradient.iter_mut().zip(&mut hessian).zip(signals) {
                *gradient += (f32::from(*is_correct) - probability) * signal;
                let scale = probability * (1.0 - probability) * signal;
                row.iter_mut().zip(signals).for_each(|(cell, other)| *cell += scale * other);
            }
        }
        let matrix = |columns, values: &[f32]| {
            DenseMatrix::new(
                SIGNAL_COUNT,
                columns,
                values.iter().map(|&v| f64::from(v)).collect(),
                true,
            )
        };
        let hessian = matrix(SIGNAL_COUNT, hessian.as_flattened()).ok()?;
        let step = hessian.cholesky_solve_mut(matrix(1, &gradient).ok()?).ok()?;
        Some(std::array::from_fn(|index| *step.get((index, 0)) as f32))
    }
}
