//! One coordinate of a page's vector.

/// An id in the high 24 bits, and a value in the low 8. Training is memory-bound, and tolerates a
/// quantization error of 3%.
///
/// The value is a float with no sign, four bits of exponent and four of mantissa.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Feature(pub(super) u32);

/// Number of `f32` mantissa bits dropped by quantization.
const DROPPED_BITS: u32 = 19;
/// The smallest value is 2⁻¹³, and so the largest is nearly 8.
const MIN_VALUE_BITS: u32 = (1.0f32 / 8192.0).to_bits() >> DROPPED_BITS;

static VALUES: [f32; 256] = {
    let mut values = [0.0; 256];
    let mut code = 0;
    while code < values.len() {
        values[code] = f32::from_bits((MIN_VALUE_BITS + code as u32) << DROPPED_BITS);
        code += 1;
    }
    values
};

impl Feature {
    #[inline(always)]
    pub fn new(id: u32, value: f32) -> Self {
        let rounded = (value.abs().to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS;
        Self(id << 8 | (rounded.clamp(MIN_VALUE_BITS, MIN_VALUE_BITS + 255) - MIN_VALUE_BITS))
    }

    #[inline(always)]
    pub fn id(self) -> u32 {
        self.0 >> 8
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.id() as usize
    }

    #[inline(always)]
    pub fn value(self) -> f32 {
        VALUES[self.0 as u8 as usize]
    }

    #[inline(always)]
    pub fn with_id(self, id: u32) -> Self {
        Self(id << 8 | self.0 & 0xFF)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantization_error_is_below_one_thirtieth() {
        for value in [0.0002, 0.013, 0.25, 0.97, 1.0, 7.0] {
            let feature = Feature::new(0xFF_FFFF, value);
            assert_eq!(feature.id(), 0xFF_FFFF);
            assert!((feature.value() / value - 1.0).abs() < 1.0 / 30.0, "{value}");
        }
        assert_eq!(Feature::new(3, 1e9).id(), 3);
    }
}
