//! SIMD helpers. `Lanes` holds one value for each of sixteen sibling SVMs.

use bytemuck::{Pod, Zeroable};

pub const LANES: usize = 16;

/// Exactly one cache line, so that a feature costs one memory access for all sixteen. The compiler
/// auto-vectorizes these loops with the instructions that [`dispatch_simd`] enables.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "a plain loop is sure to be inlined whole")]
    pub fn from_fn(mut get_value: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = Self::default();
        for lane in 0..LANES {
            lanes.0[lane] = get_value(lane);
        }
        lanes
    }

    #[inline(always)]
    pub fn add_scaled(&mut self, other: &Self, scale: f32) {
        *self = Self::from_fn(|lane| self.0[lane] + other.0[lane] * scale);
    }

    /// Yields the lanes whose values are outside `low..=high`.
    #[inline(always)]
    pub fn iter_outside(&self, low: f32, high: f32) -> impl Iterator<Item = usize> {
        let mut bits =
            Self::from_fn(|lane| (self.0[lane] - low) * (high - self.0[lane])).sign_bits();
        std::iter::from_fn(move || {
            let lane = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(lane)
        })
    }

    /// A bit for each lane that is negative.
    #[inline(always)]
    fn sign_bits(self) -> u16 {
        // The compiler does not find this instruction by itself.
        #[cfg(target_arch = "x86_64")]
        if let Some(sse) = pulp::core_arch::x86::Sse2::try_new() {
            let [a, b, c, d] = bytemuck::cast(self.0);
            let bytes = sse._mm_packs_epi16(sse._mm_packs_epi32(a, b), sse._mm_packs_epi32(c, d));
            return sse._mm_movemask_epi8(bytes) as u16;
        }
        (0..LANES).fold(0, |bits, lane| bits | u16::from(self.0[lane].is_sign_negative()) << lane)
    }

    #[inline(always)]
    pub fn max_abs(&self) -> f32 {
        // Non-negative floats have the same order as their bits, and an integer maximum vectorizes.
        f32::from_bits(self.0.iter().fold(0, |largest, value| largest.max(value.abs().to_bits())))
    }
}

/// Runs `operation` compiled for the widest SIMD instructions of this processor. It and its callees
/// must be `#[inline(always)]`.
#[inline(always)]
pub fn dispatch_simd<T>(operation: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(operation)
}

/// Returns the dot product over the length of the shorter slice.
#[inline(always)]
pub fn dot(left: &[i8], right: &[i8]) -> f32 {
    let product = |sum: i32, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b));
    left.iter().zip(right).fold(0, product) as f32
}
