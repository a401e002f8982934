//! From a document to a sparse vector: words, then terms, then TF-IDF features of unit length.

mod bag;
mod extractor;
mod feature;
mod input;
mod lexicon;
mod stop_words;
mod term;
mod tokens;
mod url_structure;
mod vocabulary;

pub use extractor::Extractor;
pub use feature::Feature;
pub use input::ModelInput;
pub use lexicon::Lexicon;
pub use term::Term;
pub use tokens::MAX_FIELD_BYTES;
pub use url_structure::compute_host_key;
pub use vocabulary::{DocumentFrequencies, MAX_FEATURES, Vocabulary};
