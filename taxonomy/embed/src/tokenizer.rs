//! Converts text to the model's token ids.

use std::path::Path;

use tokenizers::pipeline::Model;
use tokenizers::{EncodeOptions, Override, TruncationParams};

use crate::Error;
use crate::config::ModelConfig;
use crate::normalizer::expand_whitespace_regexes;

/// Bounds the bytes that are tokenized of a very long text. No real text exceeds this ratio.
const MAX_BYTES_PER_TOKEN: usize = 128;
/// A static model has no length limit of its own. This is about 6,000 English words.
const MAX_STATIC_TOKENS: usize = 8192;

pub struct Tokenizer {
    pub checksum: u32,
    pub max_id: u32,
    inner: tokenizers::Tokenizer,
    options: EncodeOptions,
    max_bytes: usize,
    lowercase: bool,
    /// The tokens of the empty text, such as `[CLS] [SEP]`.
    special_tokens: Vec<u32>,
    /// The unknown token, which a static model leaves out of its mean.
    ignored_token: Option<u32>,
}

impl Tokenizer {
    /// For a transformer, checks that every text yields at least one token.
    pub fn open(path: &Path, config: ModelConfig) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(Error::io(path))?;
        let inner = parse_tokenizer(&bytes).map_err(|error| Error::corrupt(path, error))?;
        let (max_tokens, lowercase, ignored_token) = match config {
            ModelConfig::Transformer(config) => (config.max_tokens, config.lowercase, None),
            ModelConfig::Static => (MAX_STATIC_TOKENS, false, find_unknown_token(&inner)),
        };
        let is_transformer = matches!(config, ModelConfig::Transformer(_));
        let mut options = EncodeOptions::default();
        options.add_special_tokens = is_transformer;
        options.padding = Override::Off;
        options.truncation = TruncationParams::new(max_tokens).into();
        let mut tokenizer = Self {
            checksum: crc32fast::hash(&bytes),
            max_id: 0,
            inner,
            options,
            max_bytes: max_tokens * MAX_BYTES_PER_TOKEN,
            lowercase,
            special_tokens: Vec::new(),
            ignored_token,
        };
        tokenizer.special_tokens = tokenizer.tokenize("");
        if is_transformer && tokenizer.special_tokens.is_empty() {
            return Err(Error::unsupported(path, "a post_processor that adds no tokens"));
        }
        let vocabulary_ids = tokenizer.inner.get_vocab(true).map(|(_, id)| id);
        tokenizer.max_id =
            vocabulary_ids.chain(tokenizer.special_tokens.iter().copied()).max().unwrap_or(0);
        Ok(tokenizer)
    }

    /// A text that cannot be tokenized is treated as empty.
    pub fn tokenize(&self, text: &str) -> Vec<u32> {
        let text = text.trim();
        let text = &text[..text.floor_char_boundary(self.max_bytes)];
        let text = if self.lowercase { text.to_lowercase() } else { text.to_owned() };
        let encodings = self.inner.encode(text, &self.options).wait().unwrap_or_default();
        let tokens = encodings.first().map_or(&self.special_tokens[..], |encoding| encoding.ids());
        tokens.iter().copied().filter(|&token| Some(token) != self.ignored_token).collect()
    }
}

fn parse_tokenizer(bytes: &[u8]) -> tokenizers::Result<tokenizers::Tokenizer> {
    let mut config: serde_json::Value = serde_json::from_slice(bytes)?;
    if let Some(normalizer) = config.get_mut("normalizer") {
        expand_whitespace_regexes(normalizer);
    }
    tokenizers::canonicalize_value(&mut config)?;
    let canonical_json = serde_json::to_string(&config)?;
    // A large vocabulary's tree takes hundreds of megabytes.
    drop(config);
    tokenizers::from_json(&canonical_json)
}

fn find_unknown_token(tokenizer: &tokenizers::Tokenizer) -> Option<u32> {
    match tokenizer.get_model() {
        Model::WordPiece(model) => tokenizer.token_to_id(model.unk_token()?),
        Model::Unigram(model) => model.unk_id(),
        _ => None,
    }
}
