//! Weights for a node that uses much of the vocabulary. Scoring needs no hash lookup.

use serde::{Deserialize, Serialize};

use crate::features::Feature;
use crate::int_map::prefetch;
use crate::simd::{LANES, Lanes, dispatch_simd};

/// Quantization step of the weights.
pub const DENSE_STEP: f32 = 0.04;

/// Sixteen classes' weights, indexed by the vocabulary's ids.
#[derive(Debug, Serialize, Deserialize)]
pub struct DenseBlock(#[serde(with = "hamcod_frames::packed")] pub Vec<[i8; LANES]>);

impl DenseBlock {
    pub fn prefetch(&self, features: &[Feature]) {
        features.iter().for_each(|feature| prefetch(&self.0, feature.index()));
    }

    pub fn add_margins(&self, margins: &mut [f32; LANES], features: &[Feature]) {
        // Issues more loads at once than out-of-order execution of the loop does.
        self.prefetch(features);
        let sums = dispatch_simd(
            #[inline(always)]
            || {
                let mut sums = Lanes::default();
                for feature in features {
                    // A feature appended since this node was trained has no weights here.
                    if let Some(bytes) = self.0.get(feature.index()) {
                        sums.add_scaled(
                            &Lanes::from_fn(|lane| bytes[lane].into()),
                            feature.value(),
                        );
                    }
                }
                sums
            },
        );
        margins.iter_mut().zip(sums.0).for_each(|(margin, sum)| *margin += sum * DENSE_STEP);
    }
}
