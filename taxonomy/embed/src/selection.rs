//! Selects the default model for a directory.

use crate::{ENGLISH_MODEL, MULTILINGUAL_MODEL, STATIC_ENGLISH_MODEL, STATIC_MULTILINGUAL_MODEL};

/// A transformer is more accurate than a static model, but embedding this many pages takes it
/// several minutes on two cores.
const MAX_ENGLISH_TRANSFORMER_PAGES: u64 = 200_000;
/// The multilingual transformer has twice as many layers.
const MAX_MULTILINGUAL_TRANSFORMER_PAGES: u64 = MAX_ENGLISH_TRANSFORMER_PAGES / 2;

pub fn select_model(page_count: u64, is_english: bool) -> &'static str {
    match (is_english, page_count) {
        (true, ..=MAX_ENGLISH_TRANSFORMER_PAGES) => ENGLISH_MODEL,
        (true, _) => STATIC_ENGLISH_MODEL,
        (false, ..=MAX_MULTILINGUAL_TRANSFORMER_PAGES) => MULTILINGUAL_MODEL,
        (false, _) => STATIC_MULTILINGUAL_MODEL,
    }
}
