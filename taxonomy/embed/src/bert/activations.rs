//! GELU, softmax and sums, without branches or library calls so that their loops vectorize.

use std::f32::consts::{LN_2, LOG2_E};

use pulp::{Simd, WithSimd};

/// The lane count of the widest SIMD vector.
pub const SOFTMAX_ALIGNMENT: usize = 16;

pub fn apply_gelu(values: &mut [f32]) {
    pulp::Arch::new().dispatch(Gelu(values));
}

/// Replaces the first `width` values of each row with the softmax of `scale` times them. Each row
/// is padded to a multiple of [`SOFTMAX_ALIGNMENT`], and the padding is overwritten.
pub fn apply_softmax(rows: &mut [f32], width: usize, scale: f32) {
    pulp::Arch::new().dispatch(Softmax { rows, width, scale });
}

struct Gelu<'a>(&'a mut [f32]);

impl WithSimd for Gelu<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (vectors, remainder) = S::as_mut_simd_f32s(self.0);
        for vector in vectors {
            *vector = gelu(simd, *vector);
        }
        simd.partial_store_f32s(remainder, gelu(simd, simd.partial_load_f32s(remainder)));
    }
}

struct Softmax<'a> {
    rows: &'a mut [f32],
    width: usize,
    scale: f32,
}

impl WithSimd for Softmax<'_> {
    type Output = ();

    /// Each pass covers all rows, so that the processor overlaps their long dependency chains.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { rows, width, scale } = self;
        let stride = width.next_multiple_of(SOFTMAX_ALIGNMENT);
        for row in rows.chunks_exact_mut(stride) {
            row[width..].fill(f32::MIN);
        }
        let (vectors, _) = S::as_mut_simd_f32s(rows);
        for row in vectors.chunks_exact_mut(stride / S::F32_LANES) {
            let mut maxima = row[0];
            for &vector in &row[1..] {
                maxima = simd.max_f32s(maxima, vector);
            }
            let row_max = simd.splat_f32s(simd.reduce_max_f32s(maxima));
            for vector in row {
                *vector = simd.mul_f32s(simd.sub_f32s(*vector, row_max), simd.splat_f32s(scale));
            }
        }
        for vector in vectors.iter_mut() {
            *vector = exp(simd, *vector);
        }
        for row in vectors.chunks_exact_mut(stride / S::F32_LANES) {
            let mut sums = row[0];
            for &vector in &row[1..] {
                sums = simd.add_f32s(sums, vector);
            }
            let factor = simd.splat_f32s(1.0 / simd.reduce_sum_f32s(sums));
            for vector in row {
                *vector = simd.mul_f32s(*vector, factor);
            }
        }
    }
}

#[inline(always)]
pub fn sum_by(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (chunks, remainder) = values.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, &value)| *lane += term(value));
    }
    lanes.iter().sum::<f32>() + remainder.iter().map(|&value| term(value)).sum::<f32>()
}

/// `max(x, 0) − |x| Φ(−|x|)`, with `Φ` from formula 26.2.19 of Abramowitz and Stegun.
#[inline(always)]
fn gelu<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // Clamped so that the quotient is not subnormal, which is slow.
    let magnitude = simd.min_f32s(simd.abs_f32s(x), simd.splat_f32s(8.0));
    let coefficients =
        [5.383e-6, 4.889_06e-5, 3.800_36e-5, 3.277_626_3e-3, 0.021_141_006, 0.049_867_347, 1.0];
    let mut power = evaluate_polynomial(simd, coefficients, magnitude);
    for _ in 0..4 {
        power = simd.mul_f32s(power, power);
    }
    let positive_part = simd.max_f32s(x, simd.splat_f32s(0.0));
    simd.mul_add_e_f32s(simd.div_f32s(magnitude, power), simd.splat_f32s(-0.5), positive_part)
}

/// For `x ≤ 0`: an integer power of two, times a Taylor series for the remainder.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // Adding this rounds to an integer, and leaves its biased exponent in the low mantissa bits.
    let rounding_bias = simd.splat_f32s(((3 << 22) + 127) as f32);
    // Clamped so that no later product is subnormal, which is slow.
    let x = simd.max_f32s(x, simd.splat_f32s(-50.0));
    let shifted = simd.mul_add_e_f32s(x, simd.splat_f32s(LOG2_E), rounding_bias);
    let power = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(shifted), simd.splat_u32s(23));
    let exponent = simd.sub_f32s(shifted, rounding_bias);
    let remainder = simd.mul_add_e_f32s(exponent, simd.splat_f32s(-LN_2), x);
    let series = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    simd.mul_f32s(simd.transmute_f32s_u32s(power), evaluate_polynomial(simd, series, remainder))
}

/// Horner's method. `coefficients` starts with the highest degree.
#[inline(always)]
fn evaluate_polynomial<S: Simd>(simd: S, coefficients: [f32; 7], x: S::f32s) -> S::f32s {
    let mut sum = simd.splat_f32s(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = simd.mul_add_e_f32s(sum, x, simd.splat_f32s(coefficient));
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_standard_library() {
        for x in (0..4000).map(|step| step as f32 / -100.0) {
            assert!((exp(pulp::Scalar::new(), x) / x.exp() - 1.0).abs() < 3e-6, "{x}");
        }
    }

    #[test]
    fn softmax_ignores_the_padding() {
        let mut rows = [900.0; 2 * SOFTMAX_ALIGNMENT];
        rows[..2].copy_from_slice(&[-400.0, -400.0 + 2.0 * 3_f32.ln()]);
        apply_softmax(&mut rows, 2, 0.5);
        for (index, expected) in [(0, 0.25), (1, 0.75), (16, 0.5), (17, 0.5)] {
            assert!((rows[index] - expected).abs() < 1e-5, "{rows:?}");
        }
    }

    #[test]
    fn gelu_is_x_times_the_normal_cdf() {
        let mut values = [-30.0, -1.0, 0.0, 0.5, 2.0, 30.0];
        apply_gelu(&mut values);
        for (actual, expected) in
            values.iter().zip([0.0, -0.158_655_3, 0.0, 0.345_731_2, 1.954_5, 30.0])
        {
            assert!((actual - expected).abs() < 2e-6, "got {actual}, expected {expected}");
        }
    }
}
