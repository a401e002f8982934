//! A dense vector quantized to bytes, for small size and fast dot products.

use serde::{Deserialize, Serialize};

use crate::Embedding;
use crate::simd::dot;

/// One byte per dimension. The default is empty, and represents a page without an embedding.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct QuantizedVector {
    #[serde(with = "hamcod_frames::packed")]
    pub bytes: Vec<i8>,
    /// The factor that normalizes `bytes` to unit length.
    pub unit_scale: f32,
    pub norm: f32,
}

impl QuantizedVector {
    pub fn new(vector: &[f32]) -> Self {
        let quantized = Embedding::new(vector);
        let norm = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
        Self { bytes: quantized.0.to_vec(), unit_scale: quantized.unit_scale(), norm }
    }

    /// Normalizes `embedding` to unit length and subtracts `centre`.
    pub fn from_centered(centre: &[f32], embedding: &Embedding) -> Self {
        let unit_scale = embedding.unit_scale();
        let offsets =
            embedding.0.iter().zip(centre).map(|(&byte, mean)| f32::from(byte) * unit_scale - mean);
        Self::new(&offsets.collect::<Vec<_>>())
    }

    #[inline(always)]
    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.bytes, &other.bytes) * self.unit_scale * other.unit_scale
    }
}
