//! Matrix multiplication in 8-bit integers, for processors with AVX2.
//!
//! `vpmaddubsw` multiplies 32 pairs of bytes and adds adjacent products into 16-bit lanes. Widening
//! each result would halve its throughput, so a lane accumulates a whole block of inputs first. The
//! scales bound the Euclidean norms of the weights and activations that share a lane, so by the
//! Cauchy-Schwarz inequality their dot product fits an `i16`.
//!
//! Weights have a scale for each output. Activations have one for each block of each row, so an
//! outlier coarsens only its own block, and a row's result is independent of the other rows.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable, cast};
use pulp::x86::V3;
use pulp::{f32x8, i8x32, i16x16};

use super::linear::copy_prefix;

/// A block is 16 words of four bytes. The low halves of the words accumulate in one 16-bit lane,
/// and the high halves in the next.
const BLOCK_WORDS: usize = 16;
const BLOCK_INPUTS: usize = 4 * BLOCK_WORDS;
const LANES: usize = 8;
/// A tile's 16-bit accumulators stay in registers.
const TILE_ROWS: usize = 5;
const PANEL_VECTORS: usize = 2;
const PANEL_WIDTH: usize = PANEL_VECTORS * LANES;

const MAX_MAGNITUDE: f32 = 127.0;
const MAX_ACTIVATION_NORM: f32 = 160.0;
const MAX_WEIGHT_NORM: f32 = i16::MAX as f32 / MAX_ACTIVATION_NORM;
/// Rounding a lane's 32 values adds at most `√32 / 2` to their norm.
const ROUNDING_NORM: f32 = 2.9;
/// Keeps the reciprocal finite for a block of zeros.
const MIN_SCALE: f32 = 1e-15;
/// Added to each activation, because the instruction's first operand is unsigned.
const ZERO_POINT: i8 = i8::MIN;

type Block = [f32x8; BLOCK_INPUTS / LANES];

/// One block of inputs' weights for a panel of outputs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct WeightBlock {
    /// The accumulators' initial values, which cancel `ZERO_POINT` modulo 2¹⁶.
    offsets: [i16x16; PANEL_VECTORS],
    words: [[u32; PANEL_WIDTH]; BLOCK_WORDS],
}

/// One block of inputs for a tile of rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ActivationBlock {
    words: [[u32; BLOCK_WORDS]; TILE_ROWS],
    scales: [f32; TILE_ROWS],
}

struct Panel {
    blocks: Vec<WeightBlock>,
    scales: [f32; PANEL_WIDTH],
    biases: [f32; PANEL_WIDTH],
}

/// `output = bias + weights × input`.
pub struct QuantizedLinear {
    simd: V3,
    input_count: usize,
    output_count: usize,
    panels: Vec<Panel>,
}

impl QuantizedLinear {
    /// `weights` has a row for each bias. Returns `None` if the processor lacks AVX2.
    pub fn new(weights: &[f32], biases: &[f32]) -> Option<Self> {
        let simd = V3::try_new()?;
        let input_count = weights.len() / biases.len();
        let panels = weights.chunks(PANEL_WIDTH * input_count).zip(biases.chunks(PANEL_WIDTH));
        let panels = panels.map(|(weights, biases)| {
            simd.vectorize(
                #[inline(always)]
                || quantize_panel(simd, weights, biases),
            )
        });
        Some(Self { simd, input_count, output_count: biases.len(), panels: panels.collect() })
    }

    pub fn apply(&self, input: &[f32], output: &mut [f32]) {
        let Self { simd, input_count, output_count, ref panels } = *self;
        let activations = simd.vectorize(
            #[inline(always)]
            || quantize_activations(simd, input, input_count),
        );
        simd.vectorize(
            #[inline(always)]
            || {
                for (panel, column) in panels.iter().zip((0..).step_by(PANEL_WIDTH)) {
                    let tiles = activations.chunks_exact(panel.blocks.len());
                    for (tile, rows) in tiles.zip(output.chunks_mut(TILE_ROWS * output_count)) {
                        let sums = multiply_tile(simd, &panel.blocks, tile);
                        for (index, sums) in sums.iter().enumerate() {
                            let row = index * output_count..(index + 1) * output_count;
                            if let Some(row) = rows.get_mut(row) {
                                store_outputs(simd, panel, sums, &mut row[column..]);
                            }
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn multiply_tile(
    simd: V3,
    weights: &[WeightBlock],
    activations: &[ActivationBlock],
) -> [[f32x8; PANEL_VECTORS]; TILE_ROWS] {
    let mut sums = [[simd.splat_f32x8(0.0); PANEL_VECTORS]; TILE_ROWS];
    for (weights, activations) in weights.iter().zip(activations) {
        let mut block_sums = [weights.offsets; TILE_ROWS];
        for word in 0..BLOCK_WORDS {
            let weights: [i8x32; PANEL_VECTORS] = cast(weights.words[word]);
            for (sums, words) in block_sums.iter_mut().zip(&activations.words) {
                let values = cast(simd.splat_u32x8(words[word]));
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    let products = simd.multiply_saturating_add_adjacent_i8x32(values, weights);
                    *sum = simd.wrapping_add_i16x16(*sum, products);
                }
            }
        }
        for row in 0..TILE_ROWS {
            let scale = simd.splat_f32x8(activations.scales[row]);
            for (sum, lanes) in sums[row].iter_mut().zip(block_sums[row]) {
                let wide = simd.multiply_wrapping_add_adjacent_i16x16(lanes, simd.splat_i16x16(1));
                *sum = simd.mul_add_f32x8(simd.convert_i32x8_to_f32x8(wide), scale, *sum);
            }
        }
    }
    sums
}

/// Writes the panel's outputs to the start of `output`, or as many as fit.
#[inline(always)]
fn store_outputs(simd: V3, panel: &Panel, sums: &[f32x8; PANEL_VECTORS], output: &mut [f32]) {
    let scales: [f32x8; PANEL_VECTORS] = cast(panel.scales);
    let mut values: [f32x8; PANEL_VECTORS] = cast(panel.biases);
    for (index, value) in values.iter_mut().enumerate() {
        *value = simd.mul_add_f32x8(sums[index], scales[index], *value);
    }
    match output.as_chunks_mut::<LANES>().0 {
        [first, second, ..] => (*first, *second) = (cast(values[0]), cast(values[1])),
        _ => copy_prefix(&cast::<_, [f32; PANEL_WIDTH]>(values), output),
    }
}

#[inline(always)]
fn quantize_panel(simd: V3, weights: &[f32], biases: &[f32]) -> Panel {
    let input_count = weights.len() / biases.len();
    let mut blocks = vec![WeightBlock::zeroed(); input_count.div_ceil(BLOCK_INPUTS)];
    let mut scales = [0.0; PANEL_WIDTH];
    for (output, row) in weights.chunks_exact(input_count).enumerate() {
        // The instruction saturates unless 255 times the sum of two adjacent weights fits an `i16`.
        let pair_sums = row.as_chunks().0.iter().map(|[first, second]| (first + second).abs());
        let max_pair_sum = f32::from_bits(pair_sums.map(f32::to_bits).fold(0, u32::max));
        let mut scale = max_pair_sum / MAX_MAGNITUDE;
        for values in row.chunks(BLOCK_INPUTS) {
            scale = scale.max(compute_scale(simd, &load_block(values), MAX_WEIGHT_NORM));
        }
        scales[output] = scale;
        for (block, values) in blocks.iter_mut().zip(row.chunks(BLOCK_INPUTS)) {
            let words: [u32; BLOCK_WORDS] = cast(quantize_block(simd, &load_block(values), scale));
            block.words.iter_mut().zip(words).for_each(|(slots, word)| slots[output] = word);
        }
    }
    let zero_points = simd.splat_i8x32(ZERO_POINT);
    for WeightBlock { offsets, words } in &mut blocks {
        for words in words {
            for (offset, weights) in offsets.iter_mut().zip(cast::<_, [_; PANEL_VECTORS]>(*words)) {
                let products = simd.multiply_saturating_add_adjacent_i8x32(zero_points, weights);
                *offset = simd.wrapping_sub_i16x16(*offset, products);
            }
        }
    }
    Panel { blocks, scales, biases: from_fn(|output| biases.get(output).copied().unwrap_or(0.0)) }
}

/// Returns the blocks of each tile in turn. The last tile is padded with rows whose scale is zero.
#[inline(always)]
fn quantize_activations(simd: V3, input: &[f32], input_count: usize) -> Vec<ActivationBlock> {
    let block_count = input_count.div_ceil(BLOCK_INPUTS);
    let tile_count = input.len().div_ceil(TILE_ROWS * input_count);
    let mut blocks = vec![ActivationBlock::zeroed(); tile_count * block_count];
    for (index, row) in input.chunks_exact(input_count).enumerate() {
        let tile = &mut blocks[index / TILE_ROWS * block_count..];
        for (block, values) in tile.iter_mut().zip(row.chunks(BLOCK_INPUTS)) {
            let values = load_block(values);
            let scale = compute_scale(simd, &values, MAX_ACTIVATION_NORM);
            let mut bytes = quantize_block(simd, &values, scale);
            for bytes in &mut bytes {
                *bytes = simd.wrapping_add_i8x32(*bytes, simd.splat_i8x32(ZERO_POINT));
            }
            block.words[index % TILE_ROWS] = cast(bytes);
            block.scales[index % TILE_ROWS] = scale;
        }
    }
    blocks
}

/// Pads a partial block with zeros.
#[inline(always)]
fn load_block(values: &[f32]) -> Block {
    cast::<[f32; BLOCK_INPUTS], _>(match values.as_array() {
        Some(full_block) => *full_block,
        None => from_fn(|index| values.get(index).copied().unwrap_or(0.0)),
    })
}

/// Returns the smallest scale at which each quantized value fits a byte, and the norm of each
/// lane's values is at most `max_norm`.
#[inline(always)]
fn compute_scale(simd: V3, block: &Block, max_norm: f32) -> f32 {
    let mut magnitudes = simd.splat_f32x8(0.0);
    let mut squares = simd.splat_f32x8(0.0);
    for &values in block {
        magnitudes = simd.max_f32x8(magnitudes, simd.abs_f32x8(values));
        squares = simd.mul_add_f32x8(values, values, squares);
    }
    let [low, high] = cast(squares);
    let squares: [f32; 4] = cast(simd.add_f32x4(low, high));
    let norm = (squares[0] + squares[1]).max(squares[2] + squares[3]).sqrt();
    let magnitude = pulp::Simd::reduce_max_f32s(simd, magnitudes);
    let norm_scale = norm * (max_norm - ROUNDING_NORM).recip();
    norm_scale.max(magnitude * MAX_MAGNITUDE.recip()).max(MIN_SCALE)
}

/// Rounds `block / scale` to bytes. Packing permutes the words, identically for both operands.
#[inline(always)]
fn quantize_block(simd: V3, block: &Block, scale: f32) -> [i8x32; 2] {
    let factor = simd.splat_f32x8(scale.recip());
    let mut integers = [simd.splat_i32x8(0); BLOCK_INPUTS / LANES];
    for (integers, &values) in integers.iter_mut().zip(block) {
        *integers = cast(simd.avx._mm256_cvtps_epi32(cast(simd.mul_f32x8(values, factor))));
    }
    let mut bytes = [simd.splat_i8x32(0); 2];
    for (bytes, &[first, second, third, fourth]) in bytes.iter_mut().zip(integers.as_chunks().0) {
        *bytes = simd.pack_with_signed_saturation_i16x16(
            simd.pack_with_signed_saturation_i32x8(first, second),
            simd.pack_with_signed_saturation_i32x8(third, fourth),
        );
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks each output against the exact product, relative to the product of the norms.
    fn assert_close_to_exact(weights: &[f32], input: &[f32], input_count: usize, tolerance: f32) {
        let output_count = weights.len() / input_count;
        let biases: Vec<f32> = (0..output_count).map(|output| output as f32).collect();
        let Some(linear) = QuantizedLinear::new(weights, &biases) else { return };
        let mut outputs = vec![f32::NAN; input.len() / input_count * output_count];
        linear.apply(input, &mut outputs);
        let dot = |left: &[f32], right: &[f32]| -> f32 {
            left.iter().zip(right).map(|(left, right)| left * right).sum()
        };
        for (row, outputs) in input.chunks(input_count).zip(outputs.chunks(output_count)) {
            for ((weights, bias), actual) in weights.chunks(input_count).zip(&biases).zip(outputs) {
                let expected = bias + dot(row, weights);
                let max_error = tolerance * (dot(row, row) * dot(weights, weights)).sqrt();
                assert!((actual - expected).abs() <= max_error, "got {actual}, not {expected}");
            }
        }
    }

    #[test]
    fn partial_tiles_panels_and_blocks_match_the_exact_product() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random_values = |count| (0..count).map(|_| rng.f32() - 0.5).collect::<Vec<_>>();
        for (row_count, input_count, output_count) in [(1, 1, 1), (5, 64, 16), (13, 201, 43)] {
            let weights = random_values(input_count * output_count);
            let input = random_values(row_count * input_count);
            assert_close_to_exact(&weights, &input, input_count, 0.005);
        }
    }

    /// Parallel vectors reach the Cauchy-Schwarz bound, and two adjacent values the pair bound.
    #[test]
    fn extreme_products_neither_overflow_nor_saturate() {
        let mut rows = Vec::new();
        for nonzero_count in 0..=BLOCK_INPUTS {
            for value in [-3.0, 3.0] {
                rows.extend(
                    (0..BLOCK_INPUTS).map(|index| value * f32::from(index < nonzero_count)),
                );
            }
        }
        assert_close_to_exact(&rows, &rows, BLOCK_INPUTS, 0.04);
    }

    #[test]
    fn outlier_does_not_coarsen_other_blocks() {
        let mut weights = [1.0; 2 * BLOCK_INPUTS];
        let mut input = [0.5; 2 * BLOCK_INPUTS];
        weights[..BLOCK_INPUTS].fill(0.0);
        input[0] = 1e4;
        let Some(linear) = QuantizedLinear::new(&weights, &[0.0]) else { return };
        let mut output = [0.0];
        linear.apply(&input, &mut output);
        assert!((output[0] - 32.0).abs() < 1.0, "{output:?}");
    }
}
