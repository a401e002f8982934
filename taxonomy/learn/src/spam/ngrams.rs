//! The terms of the spam classifier: character n-grams of the raw text.
//!
//! Spam is marked by what topic features discard: stop words ("check out my"), punctuation,
//! currency signs and the format of numbers.

use hamcod_core::Document;
use unicode_normalization::UnicodeNormalization;

use crate::features::Term;
use crate::text::{hash, is_unspaced_script};

const NGRAM_SIZE: usize = 4;
/// In a script without spaces, two characters are about one word.
const UNSPACED_NGRAM_SIZE: usize = 2;
/// Applies to each field, after normalization.
const MAX_FIELD_CHARS: usize = 4000;

/// Returns the distinct n-grams of all fields, with sublinear term frequency.
pub fn extract_ngrams(document: &Document) -> Vec<Term> {
    let url = document.url.as_ref().map(|url| url.canonical_key()).unwrap_or_default();
    let mut keys = Vec::new();
    for field in [&url, &document.title, &document.description, &document.headings, &document.text]
    {
        keys.extend(normalize_field(field).array_windows().map(hash_ngram));
    }
    keys.sort_unstable();
    let to_term = |run: &[u32]| Term { key: run[0], weight: 1.0 + (run.len() as f32).ln() };
    keys.chunk_by(|a, b| a == b).map(to_term).collect()
}

/// Applies NFKC and lower case, maps digits to `0`, collapses white space and pads with spaces.
fn normalize_field(field: &str) -> Vec<char> {
    let mut characters = vec![' '];
    let folded = field.nfkc().flat_map(char::to_lowercase).take(MAX_FIELD_CHARS);
    for character in folded.chain([' ']) {
        if !character.is_whitespace() {
            characters.push(if character.is_numeric() { '0' } else { character });
        } else if characters.last() != Some(&' ') {
            characters.push(' ');
        }
    }
    characters
}

fn hash_ngram(window: &[char; NGRAM_SIZE]) -> u32 {
    let suffix = &window[NGRAM_SIZE - UNSPACED_NGRAM_SIZE..];
    let ngram = if suffix.iter().copied().all(is_unspaced_script) { suffix } else { window };
    hash::to_key(ngram.iter().fold(0, |state, &character| hash::chain(state, character.into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extract_from_text(text: &str) -> Vec<Term> {
        extract_ngrams(&Document { text: text.to_owned(), ..Document::default() })
    }

    #[test]
    fn case_width_spacing_and_digit_values_are_ignored() {
        let expected = extract_from_text("call 0800 now");
        assert_eq!(expected.len(), 12);
        assert_eq!(extract_from_text(" ＣＡＬＬ\n 9125  Now "), expected);
        assert_ne!(extract_from_text("call 08 now"), expected);
        assert_ne!(extract_from_text("call 0800 now!"), expected);
    }

    #[test]
    fn unspaced_scripts_share_character_bigrams() {
        let [first, second] = ["今すぐ無料で登録", "完全に無料です"].map(extract_from_text);
        assert_eq!(first.iter().filter(|term| second.contains(term)).count(), 2);
    }

    #[test]
    fn blank_text_has_no_ngrams() {
        assert_eq!(extract_from_text(" \n"), []);
    }
}
