//! BERT's forward pass (Devlin et al., 2019). The tokens of all texts are concatenated as the rows
//! of one matrix, so there is no padding, and only attention depends on text boundaries.

mod activations;
mod attention;
mod dense;
mod layer;
mod linear;
mod norm;
#[cfg(target_arch = "x86_64")]
mod quantized;

use std::path::Path;

use layer::{Layer, ScratchBuffers};
use norm::LayerNorm;

use crate::Error;
use crate::config::BertConfig;
use crate::tensors::{TensorFile, TensorLocation};

pub struct Bert {
    pub checksum: u32,
    config: BertConfig,
    tensors: TensorFile,
    /// Read from disk on demand: it is up to 80% of the file, and a text needs only a few rows.
    word_embeddings: TensorLocation,
    /// Position embeddings plus the embedding of segment 0, since every text is one segment.
    positions: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn open(path: &Path, config: BertConfig) -> Result<Self, Error> {
        let tensors = TensorFile::open(path)?;
        let width = config.hidden_size;
        let load_embeddings = |name, row_count| {
            tensors.load_tensor(&format!("embeddings.{name}.weight"), &[row_count, width])
        };
        let segments = load_embeddings("token_type_embeddings", config.type_vocab_size)?;
        let mut positions = load_embeddings("position_embeddings", config.max_position_embeddings)?;
        let first_segment = segments[..width].iter().cycle();
        positions.iter_mut().zip(first_segment).for_each(|(sum, value)| *sum += value);
        let layers =
            (0..config.num_hidden_layers).map(|index| Layer::load(&tensors, index, config));
        Ok(Self {
            config,
            word_embeddings: tensors
                .find_tensor("embeddings.word_embeddings.weight", &[config.vocab_size, width])?,
            positions,
            norm: LayerNorm::load(&tensors, "embeddings.LayerNorm", config)?,
            layers: layers.collect::<Result<_, _>>()?,
            checksum: tensors.compute_checksum()?,
            tensors,
        })
    }

    /// Returns the last layer's hidden state for each token of each text.
    pub fn forward(&self, texts: &[Vec<u32>]) -> Result<Vec<f32>, Error> {
        let width = self.config.hidden_size;
        let lengths: Vec<usize> = texts.iter().map(Vec::len).collect();
        let mut states = vec![0.0; lengths.iter().sum::<usize>() * width];
        for (&token, row) in texts.iter().flatten().zip(states.chunks_exact_mut(width)) {
            self.tensors.read_values(self.word_embeddings, token as usize * width, row)?;
        }
        let positions = lengths.iter().map(|length| &self.positions[..length * width]);
        self.norm.add_and_apply(&mut states, &positions.collect::<Vec<_>>().concat());
        let mut scratch = ScratchBuffers::new(states.len() / width, self.config);
        for layer in &self.layers {
            layer.apply(&mut states, &lengths, &mut scratch);
        }
        Ok(states)
    }
}
