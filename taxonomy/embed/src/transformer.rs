//! Batches texts for BERT, and pools each text's hidden states.

use std::path::Path;

use rayon::prelude::*;

use crate::Error;
use crate::bert::Bert;
use crate::config::{Pooling, TransformerConfig};

/// Large enough to amortize loading the weights from memory, and small enough to fit the CPU cache.
const TOKENS_PER_BATCH: usize = 192;

pub struct Transformer {
    pub config: TransformerConfig,
    pub bert: Bert,
}

impl Transformer {
    pub fn open(path: &Path, config: TransformerConfig) -> Result<Self, Error> {
        Ok(Self { config, bert: Bert::open(path, config.bert)? })
    }

    /// Returns the sum of each text's pooled hidden states. Each text has at least one token.
    pub fn encode(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>, Error> {
        let batches = split_into_batches(texts).into_par_iter().with_max_len(1);
        let vectors: Result<Vec<_>, _> = batches.map(|batch| self.encode_batch(batch)).collect();
        Ok(vectors?.into_iter().flatten().collect())
    }

    fn encode_batch(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>, Error> {
        let width = self.config.bert.hidden_size;
        let states = self.bert.forward(texts)?;
        let mut remaining_states = states.as_slice();
        let pool = |text: &Vec<u32>| {
            let text_states;
            (text_states, remaining_states) = remaining_states.split_at(text.len() * width);
            match self.config.pooling {
                Pooling::Mean => sum_rows(text_states, width),
                Pooling::FirstToken => sum_rows(&text_states[..width], width),
            }
        };
        Ok(texts.iter().map(pool).collect())
    }
}

/// Splits `texts` into contiguous batches of similar token counts, equally many for each thread.
fn split_into_batches(texts: &[Vec<u32>]) -> Vec<&[Vec<u32>]> {
    let total_tokens: usize = texts.iter().map(Vec::len).sum();
    let batch_count =
        total_tokens.div_ceil(TOKENS_PER_BATCH).next_multiple_of(rayon::current_num_threads());
    let mut batches = Vec::new();
    let mut start = 0;
    let mut tokens = 0;
    for (index, text) in texts.iter().enumerate() {
        tokens += text.len();
        if tokens * batch_count >= total_tokens * (batches.len() + 1) {
            batches.push(&texts[start..=index]);
            start = index + 1;
        }
    }
    batches
}

fn sum_rows(rows: &[f32], width: usize) -> Vec<f32> {
    let mut sum = vec![0.0; width];
    for row in rows.chunks_exact(width) {
        sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    sum
}
