//! The file names of a model directory, and helpers that read its JSON files.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::Error;

pub const CONFIG_FILE: &str = "config.json";
pub const TOKENIZER_FILE: &str = "tokenizer.json";
pub const WEIGHTS_FILE: &str = "model.safetensors";
pub const MODULES_FILE: &str = "modules.json";
pub const POOLING_FILE: &str = "1_Pooling/config.json";
pub const SENTENCE_CONFIG_FILE: &str = "sentence_bert_config.json";

pub const REQUIRED_FILES: [&str; 3] = [CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE];
pub const OPTIONAL_FILES: [&str; 3] = [MODULES_FILE, POOLING_FILE, SENTENCE_CONFIG_FILE];

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    parse_json(path, &std::fs::read(path).map_err(Error::io(path))?)
}

pub fn read_json_if_present<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    path.exists().then(|| read_json(path)).transpose()
}

pub fn parse_json<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(|error| Error::corrupt(path, error))
}
