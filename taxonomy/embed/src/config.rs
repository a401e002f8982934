//! A model's configuration files: its architecture, dimensions, sequence length and pooling mode.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Error;
use crate::files::{
    CONFIG_FILE, MODULES_FILE, POOLING_FILE, SENTENCE_CONFIG_FILE, read_json, read_json_if_present,
};

#[derive(Clone, Copy)]
pub enum ModelConfig {
    Transformer(TransformerConfig),
    /// A model2vec model, which its tensors describe completely.
    Static,
}

#[derive(Clone, Copy)]
pub struct TransformerConfig {
    pub bert: BertConfig,
    pub pooling: Pooling,
    pub max_tokens: usize,
    pub lowercase: bool,
}

#[derive(Clone, Copy, Deserialize)]
pub struct BertConfig {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: usize,
    pub vocab_size: usize,
    pub layer_norm_eps: f32,
}

#[derive(Clone, Copy)]
pub enum Pooling {
    Mean,
    FirstToken,
}

#[derive(Default, Deserialize)]
struct SentenceConfig {
    max_seq_length: Option<usize>,
    #[serde(default)]
    do_lower_case: bool,
}

#[derive(Deserialize)]
struct Module {
    #[serde(rename = "type")]
    class: String,
}

impl ModelConfig {
    pub fn read(model_directory: &Path) -> Result<Self, Error> {
        let config: Value = read_json(&model_directory.join(CONFIG_FILE))?;
        if config["model_type"] == "model2vec" {
            check_modules(model_directory, &[".StaticEmbedding", ".Normalize"])?;
            return Ok(Self::Static);
        }
        TransformerConfig::read(model_directory, &config).map(Self::Transformer)
    }
}

impl TransformerConfig {
    fn read(model_directory: &Path, config: &Value) -> Result<Self, Error> {
        let bert = parse_bert_config(&model_directory.join(CONFIG_FILE), config)?;
        let sentence_config: SentenceConfig =
            read_json_if_present(&model_directory.join(SENTENCE_CONFIG_FILE))?.unwrap_or_default();
        let max_tokens = sentence_config.max_seq_length.unwrap_or(usize::MAX);
        if max_tokens < MIN_TOKENS {
            let reason = format!("max_seq_length is {max_tokens}, below the minimum {MIN_TOKENS}");
            return Err(Error::corrupt(&model_directory.join(SENTENCE_CONFIG_FILE), reason));
        }
        Ok(Self {
            bert,
            pooling: read_pooling(model_directory)?,
            max_tokens: max_tokens.min(bert.max_position_embeddings),
            lowercase: sentence_config.do_lower_case,
        })
    }
}

/// One token between `[CLS]` and `[SEP]`.
const MIN_TOKENS: usize = 3;

fn parse_bert_config(path: &Path, config: &Value) -> Result<BertConfig, Error> {
    let supported =
        [("model_type", "bert"), ("hidden_act", "gelu"), ("position_embedding_type", "absolute")];
    for (key, expected) in supported {
        if let Some(actual) = config.get(key).filter(|&actual| actual != expected) {
            return Err(Error::unsupported(path, format!("{key} is {actual}, not \"{expected}\"")));
        }
    }
    let bert = BertConfig::deserialize(config).map_err(|error| Error::corrupt(path, error))?;
    let sizes = [bert.hidden_size, bert.intermediate_size, bert.type_vocab_size];
    let is_valid = !sizes.contains(&0)
        && bert.num_hidden_layers > 0
        && bert.hidden_size.is_multiple_of(bert.num_attention_heads)
        && bert.max_position_embeddings >= MIN_TOKENS;
    is_valid.then_some(bert).ok_or_else(|| Error::corrupt(path, "the layer sizes are invalid"))
}

/// Checks that each module's class ends with one of `supported_suffixes`, and returns their count.
fn check_modules(model_directory: &Path, supported_suffixes: &[&str]) -> Result<usize, Error> {
    let path = model_directory.join(MODULES_FILE);
    let modules: Vec<Module> = read_json_if_present(&path)?.unwrap_or_default();
    let is_supported =
        |class: &str| supported_suffixes.iter().any(|suffix| class.ends_with(suffix));
    match modules.iter().find(|module| !is_supported(&module.class)) {
        Some(module) => Err(Error::unsupported(&path, format!("module {}", module.class))),
        None => Ok(modules.len()),
    }
}

fn read_pooling(model_directory: &Path) -> Result<Pooling, Error> {
    let module_count = check_modules(model_directory, &[".Transformer", ".Pooling", ".Normalize"])?;
    let path = model_directory.join(POOLING_FILE);
    if module_count == 0 && !path.exists() {
        // The sentence-transformers default for a plain BERT model.
        return Ok(Pooling::Mean);
    }
    // Older files have a boolean flag for each mode, and newer ones a `pooling_mode` string.
    let config: Map<String, Value> = read_json(&path)?;
    let enabled_flags = config.iter().filter(|(_, value)| **value == true);
    let modes: Vec<&str> = match config.get("pooling_mode").and_then(Value::as_str) {
        Some(mode) => vec![mode],
        None => enabled_flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).collect(),
    };
    match modes[..] {
        ["mean" | "mean_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::FirstToken),
        _ => Err(Error::unsupported(&path, format!("pooling mode {modes:?}"))),
    }
}
