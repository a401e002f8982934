//! The polynomial kernel on embeddings, for small nodes. It lets a class cover several topics,
//! which a linear boundary cannot.

use rayon::prelude::*;

use super::quantized::QuantizedVector;
use crate::simd::dispatch_simd;

/// Training time and memory are quadratic in the point count, and the node stores its support
/// vectors.
const MAX_POINTS: usize = 2000;
/// The weights of the cosine's square and of its cube.
const QUADRATIC_WEIGHT: f32 = 0.6;
const CUBIC_WEIGHT: f32 = 0.2;

/// Adds the kernel of `point` with each of `others` to `kernels`.
pub fn append_kernels(kernels: &mut Vec<f32>, point: &QuantizedVector, others: &[QuantizedVector]) {
    dispatch_simd(
        #[inline(always)]
        || {
            for other in others {
                let cosine = point.cosine(other);
                kernels.push(cosine * cosine * (QUADRATIC_WEIGHT + CUBIC_WEIGHT * cosine));
            }
        },
    );
}

/// Returns the row-major Gram matrix, or an empty one for more than `MAX_POINTS` points.
pub fn compute_gram_matrix(points: &[QuantizedVector]) -> Vec<f32> {
    let count = if points.len() <= MAX_POINTS { points.len() } else { 0 };
    let row_to_diagonal = |row: usize| {
        let mut kernels = Vec::with_capacity(row + 1);
        append_kernels(&mut kernels, &points[row], &points[..=row]);
        kernels
    };
    let lower_triangle: Vec<_> =
        (0..count).into_par_iter().with_min_len(64).map(row_to_diagonal).collect();
    let mut gram = Vec::with_capacity(count * count);
    for (row, start) in lower_triangle.iter().enumerate() {
        gram.extend_from_slice(start);
        gram.extend(lower_triangle[row + 1..].iter().map(|later| later[row]));
    }
    gram
}
