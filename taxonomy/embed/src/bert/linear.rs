//! Matrix multiplication in 32-bit floats.

use bytemuck::{Pod, Zeroable};
use pulp::{Simd, WithSimd};

const PANEL_WIDTH: usize = 32;

/// One input's weights for a panel of outputs, aligned so that no load straddles a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct PanelRow([f32; PANEL_WIDTH]);

impl PanelRow {
    #[inline(always)]
    fn load_vectors<S: Simd, const VECTORS: usize>(&self) -> [S::f32s; VECTORS] {
        let vectors: &[S::f32s] = bytemuck::cast_slice(std::slice::from_ref(self));
        std::array::from_fn(|index| vectors[index])
    }
}

/// `output = bias + weights × input`. A panel stores its biases, then a row for each input. The
/// product reads them in that order, while the accumulators of a few input rows stay in registers.
#[derive(Default)]
pub struct Linear {
    input_count: usize,
    output_count: usize,
    panel_rows: Vec<PanelRow>,
}

/// Matrix rows that start `stride` elements apart, such as a column range of a wider matrix.
#[derive(Clone, Copy)]
pub struct StridedRows<Values> {
    pub values: Values,
    pub stride: usize,
}

impl Linear {
    /// `weights` has a row for each bias.
    pub fn new(weights: &[f32], biases: &[f32]) -> Self {
        let input_count = weights.len() / biases.len();
        let mut linear = Self::default();
        let weights = StridedRows { values: weights, stride: input_count };
        linear.set_weights_by_output(input_count, biases.len(), weights);
        for (panel, biases) in
            linear.panel_rows.chunks_mut(input_count + 1).zip(biases.chunks(PANEL_WIDTH))
        {
            panel[0].0[..biases.len()].copy_from_slice(biases);
        }
        linear
    }

    /// `weights` has a row for each output. Sets the biases to zero.
    pub fn set_weights_by_output(
        &mut self,
        input_count: usize,
        output_count: usize,
        weights: StridedRows<&[f32]>,
    ) {
        self.reset(input_count, output_count);
        for output in 0..output_count {
            let panel = &mut self.panel_rows[output / PANEL_WIDTH * (input_count + 1) + 1..];
            let row = &weights.values[output * weights.stride..][..input_count];
            for (panel_row, &weight) in panel.iter_mut().zip(row) {
                panel_row.0[output % PANEL_WIDTH] = weight;
            }
        }
    }

    /// `weights` has a row for each input. Sets the biases to zero.
    pub fn set_weights_by_input(
        &mut self,
        input_count: usize,
        output_count: usize,
        weights: StridedRows<&[f32]>,
    ) {
        self.reset(input_count, output_count);
        for input in 0..input_count {
            let row = &weights.values[input * weights.stride..][..output_count];
            for (panel, weights) in row.chunks(PANEL_WIDTH).enumerate() {
                let panel_row = &mut self.panel_rows[panel * (input_count + 1) + 1 + input];
                panel_row.0[..weights.len()].copy_from_slice(weights);
            }
        }
    }

    fn reset(&mut self, input_count: usize, output_count: usize) {
        (self.input_count, self.output_count) = (input_count, output_count);
        self.panel_rows.clear();
        self.panel_rows
            .resize(output_count.div_ceil(PANEL_WIDTH) * (input_count + 1), PanelRow::zeroed());
    }

    pub fn apply(&self, input: &[f32], output: &mut [f32]) {
        let row_count = input.len() / self.input_count;
        let output = StridedRows { values: output, stride: self.output_count };
        self.apply_to_rows(
            row_count,
            StridedRows { values: input, stride: self.input_count },
            output,
        );
    }

    pub fn apply_to_rows(
        &self,
        row_count: usize,
        input: StridedRows<&[f32]>,
        output: StridedRows<&mut [f32]>,
    ) {
        pulp::Arch::new().dispatch(MatrixProduct { linear: self, row_count, input, output });
    }
}

struct MatrixProduct<'a> {
    linear: &'a Linear,
    row_count: usize,
    input: StridedRows<&'a [f32]>,
    output: StridedRows<&'a mut [f32]>,
}

impl WithSimd for MatrixProduct<'_> {
    type Output = ();

    /// Chooses the tile height that fits the CPU's SIMD registers.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match S::F32_LANES {
            16 => self.multiply_tiled::<S, 8, 2>(simd),
            8 => self.multiply_tiled::<S, 3, 4>(simd),
            4 => self.multiply_tiled::<S, 3, 8>(simd),
            _ => self.multiply_tiled::<_, 1, PANEL_WIDTH>(pulp::Scalar::new()),
        }
    }
}

impl MatrixProduct<'_> {
    #[inline(always)]
    fn multiply_tiled<S: Simd, const ROWS: usize, const VECTORS: usize>(self, simd: S) {
        let Self {
            linear: &Linear { input_count, output_count, ref panel_rows },
            row_count,
            input,
            output,
        } = self;
        for (panel, column) in
            panel_rows.chunks_exact(input_count + 1).zip((0..output_count).step_by(PANEL_WIDTH))
        {
            let width = PANEL_WIDTH.min(output_count - column);
            for first in (0..row_count).step_by(ROWS) {
                // A partial last tile is padded by repeating its last row.
                let mut rows = [&input.values[..0]; ROWS];
                for (row, index) in rows.iter_mut().zip(first..) {
                    *row = &input.values[index.min(row_count - 1) * input.stride..][..input_count];
                }
                let sums = multiply_tile::<S, ROWS, VECTORS>(simd, panel, rows);
                for (sums, row) in sums.iter().zip(first..row_count) {
                    let sums: &[f32] = bytemuck::cast_slice(sums);
                    let destination = &mut output.values[row * output.stride + column..][..width];
                    match destination.as_mut_array::<PANEL_WIDTH>() {
                        Some(full_panel) => full_panel.copy_from_slice(sums),
                        None => copy_prefix(sums, destination),
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn multiply_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    panel: &[PanelRow],
    mut rows: [&[f32]; ROWS],
) -> [[S::f32s; VECTORS]; ROWS] {
    let biases = &panel[0];
    let panel_rows = &panel[1..];
    // Lets the compiler elide the bounds checks in the loop below.
    for row in &mut rows {
        *row = &row[..panel_rows.len()];
    }
    let mut sums = [biases.load_vectors::<S, VECTORS>(); ROWS];
    for input in 0..panel_rows.len() {
        let weights = panel_rows[input].load_vectors::<S, VECTORS>();
        for (sums, row) in sums.iter_mut().zip(&rows) {
            let value = simd.splat_f32s(row[input]);
            for (sum, weight) in sums.iter_mut().zip(&weights) {
                *sum = simd.mul_add_e_f32s(value, *weight, *sum);
            }
        }
    }
    sums
}

/// Out of line, or the compiler merges it with the store of a full panel into one `memcpy` call.
#[inline(never)]
pub fn copy_prefix(source: &[f32], destination: &mut [f32]) {
    destination.copy_from_slice(&source[..destination.len()]);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_matches_naive_product(run: impl Fn(MatrixProduct)) {
        let weight = |input: usize, output: usize| ((input * 7 + output * 3) % 11) as f32 - 5.0;
        for (row_count, input_count, output_count) in [(1, 1, 1), (8, 32, 32), (13, 5, 70)] {
            let weights: Vec<f32> = (0..input_count * output_count)
                .map(|index| weight(index / output_count, index % output_count))
                .collect();
            let weights = StridedRows { values: &weights[..], stride: output_count };
            let mut linear = Linear::default();
            linear.set_weights_by_input(input_count, output_count, weights);
            let values: Vec<f32> =
                (0..row_count * input_count).map(|index| (index % 9) as f32).collect();
            let mut actual = vec![0.0; row_count * output_count];
            let input = StridedRows { values: &values[..], stride: input_count };
            let output = StridedRows { values: &mut actual[..], stride: output_count };
            run(MatrixProduct { linear: &linear, row_count, input, output });
            for (index, actual) in actual.into_iter().enumerate() {
                let row =
                    values[index / output_count * input_count..][..input_count].iter().enumerate();
                assert_eq!(
                    actual,
                    row.map(|(column, x)| x * weight(column, index % output_count)).sum::<f32>()
                );
            }
        }
    }

    #[test]
    fn every_simd_width_matches_the_naive_product() {
        assert_matches_naive_product(|product| pulp::Arch::new().dispatch(product));
        assert_matches_naive_product(|product| product.with_simd(pulp::Scalar::new()));
        assert_matches_naive_product(|product| product.with_simd(pulp::Scalar128b));
        assert_matches_naive_product(|product| product.with_simd(pulp::Scalar256b));
        assert_matches_naive_product(|product| product.with_simd(pulp::Scalar512b));
    }
}
