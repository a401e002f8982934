//! Sentence embeddings from a BERT model or a static model2vec model, computed in process.

mod bert;
mod catalog;
mod config;
mod encoder;
mod error;
mod files;
mod hub;
mod normalizer;
mod selection;
mod static_model;
mod tensors;
mod tokenizer;
mod transformer;

pub use catalog::{MODELS, ModelInfo};
pub use encoder::Encoder;
pub use error::Error;
pub use hub::{HubClient, fetch_model, find_model};
pub use selection::select_model;

/// Six layers, 91 MB.
pub const ENGLISH_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Twelve layers, 480 MB.
pub const MULTILINGUAL_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
/// A token table, 129 MB.
pub const STATIC_ENGLISH_MODEL: &str = "minishlab/potion-base-32M";
/// A token table, 512 MB.
pub const STATIC_MULTILINGUAL_MODEL: &str = "minishlab/potion-multilingual-128M";
