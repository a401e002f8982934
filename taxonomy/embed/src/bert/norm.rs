//! Layer normalization.

use pulp::{Simd, WithSimd};

use super::activations::sum_by;
use crate::Error;
use crate::config::BertConfig;
use crate::tensors::TensorFile;

pub struct LayerNorm {
    scales: Vec<f32>,
    biases: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(tensors: &TensorFile, name: &str, config: BertConfig) -> Result<Self, Error> {
        let load_parameter =
            |part| tensors.load_tensor(&format!("{name}.{part}"), &[config.hidden_size]);
        Ok(Self {
            scales: load_parameter("weight")?,
            biases: load_parameter("bias")?,
            epsilon: config.layer_norm_eps,
        })
    }

    pub fn add_and_apply(&self, rows: &mut [f32], residual: &[f32]) {
        pulp::Arch::new().dispatch(Normalization { norm: self, rows, residual });
    }
}

struct Normalization<'a> {
    norm: &'a LayerNorm,
    rows: &'a mut [f32],
    residual: &'a [f32],
}

impl WithSimd for Normalization<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { norm, rows, residual } = self;
        let width = norm.scales.len();
        for (row, residual) in rows.chunks_exact_mut(width).zip(residual.chunks_exact(width)) {
            row.iter_mut().zip(residual).for_each(|(value, residual)| *value += residual);
            let mean = sum_by(row, |value| value) / width as f32;
            let variance = sum_by(row, |value| (value - mean) * (value - mean)) / width as f32;
            let inverse_std = 1.0 / (variance + norm.epsilon).sqrt();
            for ((value, scale), bias) in row.iter_mut().zip(&norm.scales).zip(&norm.biases) {
                *value = (*value - mean) * inverse_std * scale + bias;
            }
        }
    }
}
