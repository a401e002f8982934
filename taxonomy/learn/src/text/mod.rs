//! Words, their language and their stems, for the model and the search index alike.

pub(crate) mod hash;
mod language;
mod tokenizer;

pub use language::{Language, detect_language, is_stop_word, stem};
pub(crate) use language::{LanguageDetector, LanguageSet};
pub(crate) use tokenizer::is_unspaced_script;
pub use tokenizer::tokenize;
