//! Vectors with named features, unlike the production classifier's hashed features.

mod dictionary;
mod index;
mod selection;
mod term_counts;

pub use dictionary::{Dictionary, FeatureOptions, TermWeighting};
pub use index::InvertedIndex;
pub use selection::SelectionOptions;
pub use term_counts::{TermCounts, count_terms};
