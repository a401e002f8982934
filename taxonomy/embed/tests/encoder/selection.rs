//! The default model for a directory.

use hamcod_embed::{
    ENGLISH_MODEL, MULTILINGUAL_MODEL, STATIC_ENGLISH_MODEL, STATIC_MULTILINGUAL_MODEL,
    select_model,
};

#[test]
fn only_very_large_directories_get_a_static_model() {
    let select_models =
        |page_count| [true, false].map(|is_english| select_model(page_count, is_english));
    assert_eq!(select_models(0), [ENGLISH_MODEL, MULTILINGUAL_MODEL]);
    assert_eq!(select_models(150_000), [ENGLISH_MODEL, STATIC_MULTILINGUAL_MODEL]);
    assert_eq!(select_models(1_000_000), [STATIC_ENGLISH_MODEL, STATIC_MULTILINGUAL_MODEL]);
}
