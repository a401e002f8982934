//! Encodes texts as unit-length embeddings.

use std::path::Path;

use rayon::prelude::*;

use crate::Error;
use crate::config::{ModelConfig, TransformerConfig};
use crate::files::{TOKENIZER_FILE, WEIGHTS_FILE};
use crate::static_model::StaticModel;
use crate::tokenizer::Tokenizer;
use crate::transformer::Transformer;

pub struct Encoder {
    tokenizer: Tokenizer,
    model: Model,
}

enum Model {
    Transformer(Transformer),
    Static(StaticModel),
}

impl Encoder {
    pub fn open(model_directory: &Path) -> Result<Self, Error> {
        let config = ModelConfig::read(model_directory)?;
        let tokenizer_path = model_directory.join(TOKENIZER_FILE);
        let weights_path = model_directory.join(WEIGHTS_FILE);
        let (tokenizer, model) = rayon::join(
            || Tokenizer::open(&tokenizer_path, config),
            || match config {
                ModelConfig::Transformer(config) => {
                    Transformer::open(&weights_path, config).map(Model::Transformer)
                }
                ModelConfig::Static => StaticModel::open(&weights_path).map(Model::Static),
            },
        );
        let encoder = Self { tokenizer: tokenizer?, model: model? };
        let vocabulary_size = match &encoder.model {
            Model::Transformer(model) => model.config.bert.vocab_size,
            Model::Static(model) => model.vocabulary_size,
        };
        let max_id = encoder.tokenizer.max_id;
        if max_id as usize >= vocabulary_size {
            let reason = format!("token id {max_id} is out of range for {vocabulary_size} tokens");
            return Err(Error::corrupt(&tokenizer_path, reason));
        }
        Ok(encoder)
    }

    /// A checksum of the weights, vocabulary and settings, independent of the directory's path.
    pub fn compute_fingerprint(&self) -> String {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.tokenizer.checksum);
        let weights_checksum = match &self.model {
            Model::Transformer(model) => {
                let TransformerConfig { bert, pooling, max_tokens, lowercase } = model.config;
                for setting in [bert.num_attention_heads, bert.num_hidden_layers, max_tokens] {
                    hasher.update(&(setting as u64).to_le_bytes());
                }
                hasher.update(&[pooling as u8, u8::from(lowercase)]);
                model.bert.checksum
            }
            Model::Static(model) => model.checksum,
        };
        format!("{weights_checksum:08x}{:08x}", hasher.finalize())
    }

    /// Returns the token ids that the model receives for `text`, after truncation.
    pub fn tokenize(&self, text: &str) -> Vec<u32> {
        self.tokenizer.tokenize(text)
    }

    pub fn dimension_count(&self) -> usize {
        match &self.model {
            Model::Transformer(model) => model.config.bert.hidden_size,
            Model::Static(model) => model.dimension_count,
        }
    }

    /// Returns a unit vector for each text, independent of the other texts. A static model returns
    /// the zero vector for a text with no known token. Fails if the weights file has become
    /// unreadable since `open`.
    pub fn encode(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, Error> {
        let tokens = texts.par_iter().map(|text| self.tokenize(text));
        let mut vectors = match &self.model {
            Model::Transformer(model) => model.encode(&tokens.collect::<Vec<_>>()),
            Model::Static(model) => tokens.map(|tokens| model.sum_embeddings(&tokens)).collect(),
        }?;
        vectors.par_iter_mut().for_each(|vector| normalize_vector(vector));
        Ok(vectors)
    }
}

fn normalize_vector(vector: &mut [f32]) {
    let norm = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.iter_mut().for_each(|value| *value = if norm.is_normal() { *value / norm } else { 0.0 });
}
