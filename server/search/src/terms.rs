//! Converts text to index terms, with the learner's tokenizer and stemmer.
//!
//! Each word yields two kinds of term. A *word term* is the word without accents, followed by the
//! word as written if that differs, so that all spellings of a word are adjacent in the dictionary.
//! A *stem term* is a language code and a stem. A query has no language, so each of its words
//! expands to stem terms of every language, and matches each page in that page's language.

use std::ops::Range;

use foldhash::HashMap;
use hamcod_core::fold_accents;
use hamcod_learn::text::{Language, stem, tokenize};
use quick_cache::unsync::Cache;
use unicode_normalization::UnicodeNormalization;

/// Longer tokens are not natural-language words, and are not indexed.
pub const MAX_WORD_BYTES: usize = 64;
/// The number of cached words for each language.
const TERM_CACHE_CAPACITY: usize = 50_000;
/// Precedes the written form in a word term. It sorts before every letter.
pub const SPELLING_SEPARATOR: char = '\u{1}';

/// Like [`tokenize`], but first composes kana with their voicing marks, and Hangul letters into
/// syllables. Otherwise their bigrams would differ from those of the usual spelling.
pub fn split_words(text: &str, mut on_word: impl FnMut(Range<usize>, &str)) {
    let is_continuation = |character| {
        matches!(character, '\u{1160}'..='\u{11FF}' | '\u{3099}' | '\u{309A}' | 'ﾞ' | 'ﾟ')
    };
    if text.is_ascii() || !text.contains(is_continuation) {
        return tokenize(text, on_word);
    }
    let mut composed = String::new();
    // For each byte of `composed`, the offset of its cluster in `text`.
    let mut offsets = Vec::new();
    let mut characters = text.char_indices().peekable();
    while let Some((start, first)) = characters.next() {
        let mut cluster = vec![first];
        while let Some((_, next)) = characters.next_if(|&(_, next)| is_continuation(next)) {
            cluster.push(next);
        }
        if cluster.len() > 1 {
            composed.extend(cluster.into_iter().nfkc());
        } else {
            composed.push(first);
        }
        offsets.resize(composed.len(), start);
    }
    offsets.push(text.len());
    tokenize(&composed, |range, word| on_word(offsets[range.start]..offsets[range.end], word));
}

pub fn list_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    split_words(text, |_, word| words.push(word.to_owned()));
    words
}

/// Whether one such character can be a word: a Han character or a Hangul syllable.
pub fn is_syllabic(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}

/// The word of a word term, as it was written.
pub fn get_spelling(term: &str) -> &str {
    term.rsplit(SPELLING_SEPARATOR).next().unwrap_or(term)
}

/// The word terms that differ from `word` at most in accents.
pub fn get_spelling_range(word: &str) -> Range<String> {
    let folded = fold_accents(word);
    folded.to_string()..format!("{folded}{SPELLING_SEPARATOR}{}", char::MAX)
}

/// The terms that start with `prefix`.
pub fn get_prefix_range(prefix: &str) -> Range<String> {
    prefix.to_owned()..format!("{prefix}{}", char::MAX)
}

/// One or two stems without accents. A stemmer recognizes some suffixes only with their accents, so
/// the word is stemmed both as written and as it is typed without them.
pub fn list_stems(language: Language, word: &str) -> Vec<String> {
    let mut stems = vec![fold_accents(&stem(language, word)).into_owned()];
    let folded = fold_accents(word);
    if folded != word {
        stems.push(fold_accents(&stem(language, &folded)).into_owned());
        stems.dedup();
    }
    stems
}

pub fn format_stem_term(language: Language, stem: &str) -> String {
    [language.code(), ":", stem].concat()
}

/// Terms, each followed by a space.
#[derive(Default)]
pub struct Terms {
    pub words: String,
    pub stems: String,
}

impl Terms {
    fn from_word(language: Language, word: &str) -> Self {
        let words = match fold_accents(word) {
            folded if folded == word => format!("{word} "),
            folded => format!("{folded}{SPELLING_SEPARATOR}{word} "),
        };
        let syllables = word.matches(is_syllabic).filter(|&syllable| syllable != word);
        let stems = list_stems(language, word).into_iter().chain(syllables.map(str::to_owned));
        Self { words, stems: stems.map(|stem| format_stem_term(language, &stem) + " ").collect() }
    }

    fn append(&mut self, other: &Self) {
        self.words.push_str(&other.words);
        self.stems.push_str(&other.stems);
    }
}

/// Caches each word's terms, because stemming dominates indexing time.
#[derive(Default)]
pub struct Analyser {
    caches: HashMap<Language, Cache<Box<str>, Terms>>,
    buffer: Terms,
}

impl Analyser {
    pub fn analyse(&mut self, language: Language, text: &str) -> &Terms {
        let cache = self.caches.entry(language).or_insert_with(|| Cache::new(TERM_CACHE_CAPACITY));
        let terms = &mut self.buffer;
        terms.words.clear();
        terms.stems.clear();
        split_words(text, |_, word| match cache.get(word) {
            Some(cached) => terms.append(cached),
            None if word.len() > MAX_WORD_BYTES => {}
            None => {
                let word_terms = Terms::from_word(language, word);
                terms.append(&word_terms);
                cache.insert(word.into(), word_terms);
            }
        });
        terms
    }
}
