//! Terms from the stop words of a short document. In a query such as "who made you", they hold
//! much of the meaning. In a longer document they add time and no accuracy.

use super::term::TermKind;
use super::tokens::{Field, TokenizedDocument};
use super::{Lexicon, Term};
use crate::text::{Language, hash};

const WORD_WEIGHT: f32 = 0.8;
const BIGRAM_WEIGHT: f32 = 0.55;
/// The weights are constant up to this number of content words, and then decrease linearly.
const FULL_WEIGHT_WORD_COUNT: usize = 6;
const ZERO_WEIGHT_WORD_COUNT: usize = 11;

/// Adds a term for each stop word of `language`, and for each bigram that contains one.
/// `content_word_count` is the number of other words. Configured stop words yield no terms.
pub fn add_stop_word_terms(
    tokens: &TokenizedDocument,
    language: Language,
    lexicon: &Lexicon,
    content_word_count: usize,
    terms: &mut Vec<Term>,
) {
    if content_word_count >= ZERO_WEIGHT_WORD_COUNT {
        return;
    }
    let factor = (ZERO_WEIGHT_WORD_COUNT - content_word_count.max(FULL_WEIGHT_WORD_COUNT)) as f32
        / (ZERO_WEIGHT_WORD_COUNT - FULL_WEIGHT_WORD_COUNT) as f32;
    for field in Field::ALL.into_iter().filter(|&field| field != Field::Url) {
        let mut previous = None;
        for (word, _) in tokens.iter_words(field).filter(|(word, _)| !lexicon.is_ignored(word.hash))
        {
            let is_stop_word = word.stop_word_languages.contains(language);
            if is_stop_word {
                terms.push(Term::new(TermKind::SurfaceForm, word.hash, factor * WORD_WEIGHT));
            }
            if let Some((previous_hash, follows_stop_word)) =
                previous.replace((word.hash, is_stop_word))
                && (is_stop_word || follows_stop_word)
            {
                let bigram = hash::chain(previous_hash, word.hash);
                terms.push(Term::new(TermKind::Bigram, bigram, factor * BIGRAM_WEIGHT));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use hamcod_core::Document;

    use crate::Settings;
    use crate::budget::MemoryBudget;
    use crate::features::{Extractor, Lexicon};

    fn extract_keys(description: &str, settings: &Settings) -> Vec<u32> {
        let lexicon = Lexicon::new(settings, MemoryBudget::Standard);
        let document = Document { description: description.into(), ..Document::default() };
        Extractor::new(&lexicon).extract_terms(&document).iter().map(|term| term.key).collect()
    }

    #[test]
    fn stop_words_distinguish_only_short_documents() {
        let extract = |description: &str| extract_keys(description, &Settings::default());
        assert_ne!(extract("who are you"), extract("how are you"));
        assert_ne!(extract("flights to Oslo"), extract("flights from Oslo"));
        let long_text = "cheap direct daily morning winter charter cargo airline tickets flights";
        assert_eq!(
            extract(&format!("{long_text} to Oslo")),
            extract(&format!("{long_text} from Oslo"))
        );
    }

    #[test]
    fn configured_stop_words_yield_no_terms_in_short_documents() {
        let settings =
            Settings { stop_words: vec!["the".into(), "official".into()], ..Settings::default() };
        assert_eq!(
            extract_keys("the official map of the official city", &settings),
            extract_keys("map of city", &settings)
        );
    }
}
