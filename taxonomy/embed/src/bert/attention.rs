//! Self-attention within each text.

use super::activations::{SOFTMAX_ALIGNMENT, apply_softmax};
use super::linear::{Linear, StridedRows};
use crate::config::BertConfig;

pub struct Attention {
    width: usize,
    head_width: usize,
    /// One head's keys, then its values, packed as the weights of a matrix product.
    packed: Linear,
    scores: Vec<f32>,
}

impl Attention {
    pub fn new(config: BertConfig) -> Self {
        let width = config.hidden_size;
        let head_width = config.hidden_size / config.num_attention_heads;
        Self { width, head_width, packed: Linear::default(), scores: Vec::new() }
    }

    /// Each row of `projected` is a token's query, key and value.
    pub fn apply(&mut self, projected: &[f32], lengths: &[usize], attended: &mut [f32]) {
        let mut first_token = 0;
        for &length in lengths {
            for head_offset in (0..self.width).step_by(self.head_width) {
                let start = first_token * self.width;
                self.apply_head(
                    &projected[3 * start + head_offset..],
                    length,
                    &mut attended[start + head_offset..],
                );
            }
            first_token += length;
        }
    }

    fn apply_head(&mut self, projected: &[f32], length: usize, attended: &mut [f32]) {
        let Self { width, head_width, ref mut packed, ref mut scores } = *self;
        let [queries, keys, values] = [0, width, 2 * width]
            .map(|offset| StridedRows { values: &projected[offset..], stride: 3 * width });
        let stride = length.next_multiple_of(SOFTMAX_ALIGNMENT);
        scores.resize(length * stride, 0.0);

        packed.set_weights_by_output(head_width, length, keys);
        packed.apply_to_rows(length, queries, StridedRows { values: scores, stride });
        apply_softmax(scores, length, 1.0 / (head_width as f32).sqrt());

        packed.set_weights_by_input(length, head_width, values);
        let probabilities = StridedRows { values: scores.as_slice(), stride };
        packed.apply_to_rows(
            length,
            probabilities,
            StridedRows { values: attended, stride: width },
        );
    }
}
