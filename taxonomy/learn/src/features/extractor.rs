//! Extracts weighted terms from a document.

use hamcod_core::Document;

use super::bag::TermBag;
use super::stop_words::add_stop_word_terms;
use super::term::TermKind;
use super::tokens::{Field, TokenizedDocument};
use super::url_structure::add_url_structure_terms;
use super::{Lexicon, Term};
use crate::budget::MemoryBudget;
use crate::text::{self, Language, hash};

// Weights of the terms from a word in the text, headings or description.
const STEM_WEIGHT: f32 = 0.7;
const SURFACE_FORM_WEIGHT: f32 = 0.5;
const BIGRAM_WEIGHT: f32 = 0.5;
const NGRAM_WEIGHT: f32 = 0.33;
/// Multiplies those weights for a title word, which also yields a `TitleWord` term.
const TITLE_FACTOR: f32 = 0.8;
const TITLE_WORD_WEIGHT: f32 = 0.5;
// Weights of the terms from the URL.
const URL_STEM_WEIGHT: f32 = 0.7;
const URL_WORD_WEIGHT: f32 = 0.3;
const URL_NGRAM_WEIGHT: f32 = 0.3;
/// Applies to every field.
const NUMBER_SHAPE_WEIGHT: f32 = 0.6;
/// Maximum L2 norm of the terms from the text and headings, so that they do not dominate the title,
/// description and URL.
const MAX_BODY_NORM: f32 = 7.0;

/// Lengths of the character n-grams.
const NGRAM_SIZES: [u32; 1] = [4];
/// N-gram lengths for the URL of a page without a description, which needs more features.
const URL_NGRAM_SIZES: [u32; 3] = [3, 4, 5];
/// Only this many words per field yield n-grams. A long text has enough word features.
const MAX_NGRAM_WORDS: usize = 50;
/// N-grams of short URL words such as `com`, `org` or `htm` add no information.
const MAX_SHORT_WORD_BYTES: usize = 3;

/// Processes documents sequentially, reusing its buffers.
pub struct Extractor<'a> {
    lexicon: &'a Lexicon,
    new_words: Lexicon,
    tokens: TokenizedDocument,
    occurrences: Vec<Term>,
    /// Where each word's terms end in `occurrences`.
    ends: Vec<usize>,
    /// The number of words that yielded terms.
    content_word_count: usize,
    bag: TermBag,
}

impl<'a> Extractor<'a> {
    pub fn new(lexicon: &'a Lexicon) -> Self {
        Self {
            lexicon,
            new_words: Lexicon::default(),
            tokens: TokenizedDocument::default(),
            occurrences: Vec::new(),
            ends: Vec::new(),
            content_word_count: 0,
            bag: TermBag::default(),
        }
    }

    /// Returns the distinct terms of `document`.
    pub fn extract_terms(&mut self, document: &Document) -> &[Term] {
        self.extract_terms_with(document, |_| ())
    }

    /// Like `extract_terms`, but calls `on_key` with each key as soon as it is computed.
    pub fn extract_terms_with(
        &mut self,
        document: &Document,
        on_key: impl Fn(u32) + Copy,
    ) -> &[Term] {
        self.tokens.tokenize(document, |word| self.lexicon.prefetch(word, Language::default()));
        let language = self.tokens.detect_language();
        self.occurrences.clear();
        self.ends.clear();
        self.content_word_count = 0;
        self.add_text_terms(Field::Text, language);
        self.add_text_terms(Field::Headings, language);
        let body_end = self.occurrences.len();
        self.add_text_terms(Field::Title, language);
        self.add_text_terms(Field::Description, language);
        self.add_url_terms();
        add_stop_word_terms(
            &self.tokens,
            language,
            self.lexicon,
            self.content_word_count,
            &mut self.occurrences,
        );

        self.bag.reset(self.occurrences.len());
        let (body, head) = self.occurrences.split_at(body_end);
        if !body.is_empty() {
            self.bag.add(body, on_key);
            self.bag.clip_norm(MAX_BODY_NORM);
        }
        self.bag.add(head, on_key);
        self.bag.terms()
    }

    /// Yields the original text and the terms of each word of the last extracted document, except
    /// stop words.
    pub fn iter_word_terms<'d>(
        &self,
        document: &'d Document,
    ) -> impl Iterator<Item = (&'d str, &[Term])> {
        let original = Field::ALL.into_iter().flat_map(move |field| {
            self.tokens
                .iter_words(field)
                .map(move |(word, _)| word.get_original_text(field, document))
        });
        let spans = [&0].into_iter().chain(&self.ends).zip(&self.ends);
        original.zip(spans).filter_map(|(original, (&start, &end))| {
            (start < end).then_some((original?, &self.occurrences[start..end]))
        })
    }

    /// Returns the stems of the words that were not in the lexicon.
    pub fn into_new_words(self) -> Lexicon {
        self.new_words
    }

    #[inline]
    fn add_text_terms(&mut self, field: Field, language: Language) {
        let terms = &mut self.occurrences;
        let factor = if field == Field::Title { TITLE_FACTOR } else { 1.0 };
        let has_ngrams = field == Field::Title || self.lexicon.budget == MemoryBudget::Standard;
        let ngram_word_count = if has_ngrams { MAX_NGRAM_WORDS } else { 0 };
        let mut previous = None;
        for (index, (word, normalized)) in self.tokens.iter_words(field).enumerate() {
            if !word.stop_word_languages.contains(language)
                && let Some(stem) =
                    self.lexicon.get_stem_hash(normalized, word.hash, language, &mut self.new_words)
            {
                self.content_word_count += 1;
                let stem = u64::from(stem);
                let weight = factor * compute_position_weight(index);
                terms.push(Term::new(TermKind::Stem, stem, weight * STEM_WEIGHT));
                terms.push(Term::new(
                    TermKind::SurfaceForm,
                    word.hash,
                    weight * SURFACE_FORM_WEIGHT,
                ));
                if field == Field::Title {
                    terms.push(Term::new(TermKind::TitleWord, stem, TITLE_WORD_WEIGHT));
                }
                if let Some(previous) = previous.replace(stem) {
                    terms.push(Term::new(
                        TermKind::Bigram,
                        previous << 32 | stem,
                        weight * BIGRAM_WEIGHT,
                    ));
                }
                add_number_shape(normalized, field, terms);
                if index < ngram_word_count {
                    add_char_ngrams(normalized, NGRAM_SIZES, weight * NGRAM_WEIGHT, terms);
                }
            }
            self.ends.push(terms.len());
        }
    }

    fn add_url_terms(&mut self) {
        let has_description = self.tokens.iter_words(Field::Description).next().is_some();
        let terms = &mut self.occurrences;
        for (word, normalized) in self.tokens.iter_words(Field::Url) {
            if !self.lexicon.is_ignored(word.hash) {
                self.content_word_count += 1;
                // Not stemmed: most URL words are concatenations, for which n-grams are more
                // informative.
                terms.push(Term::new(
                    TermKind::Stem,
                    hash::to_key(word.hash).into(),
                    URL_STEM_WEIGHT,
                ));
                terms.push(Term::new(TermKind::UrlWord, word.hash, URL_WORD_WEIGHT));
                add_number_shape(normalized, Field::Url, terms);
                if normalized.len() > MAX_SHORT_WORD_BYTES {
                    if has_description {
                        add_char_ngrams(normalized, NGRAM_SIZES, URL_NGRAM_WEIGHT, terms);
                    } else {
                        add_char_ngrams(normalized, URL_NGRAM_SIZES, URL_NGRAM_WEIGHT, terms);
                    }
                }
            }
            self.ends.push(terms.len());
        }
        add_url_structure_terms(self.tokens.url(), terms);
    }
}

/// Course codes, years and postcodes rarely recur, but their number of digits does.
#[inline]
fn add_number_shape(word: &str, field: Field, terms: &mut Vec<Term>) {
    if word.as_bytes().first().is_some_and(u8::is_ascii_digit)
        || word.as_bytes().last().is_some_and(u8::is_ascii_digit)
    {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let shape = digits << 4 | (field as usize) << 1 | usize::from(digits < word.len());
        terms.push(Term::new(TermKind::NumberShape, shape as u64, NUMBER_SHAPE_WEIGHT));
    }
}

/// A field starts with its topic, so its first word has 1.6 times the weight of a late one.
fn compute_position_weight(index: usize) -> f32 {
    0.77 + 2.3 / (5 + index) as f32
}

/// Adds the character n-grams of `word` for the ascending `sizes`. The word is padded with a space
/// on each side, so that prefixes and suffixes are distinct n-grams.
#[inline(always)]
fn add_char_ngrams<const N: usize>(
    word: &str,
    sizes: [u32; N],
    weight: f32,
    terms: &mut Vec<Term>,
) {
    let mut window = u64::from(b' ');
    let mut push_letter = |letter: u8| {
        window = window << 8 | u64::from(letter);
        sizes.map(|size| Term::new(TermKind::CharNgram, window & ((1 << (8 * size)) - 1), weight))
    };
    let skipped = sizes[0] as usize - 2;
    if word.is_ascii() {
        if let Some((prefix, rest)) = word.as_bytes().split_at_checked(skipped) {
            prefix.iter().for_each(|&letter| _ = push_letter(letter));
            terms.extend(rest.iter().flat_map(|&letter| push_letter(letter)));
            terms.extend(push_letter(b' '));
        }
    } else if word.starts_with(text::is_unspaced_script) {
        // The word is a character bigram, and each character may be meaningful alone.
        terms.extend(word.chars().map(|c| Term::new(TermKind::CharNgram, c.into(), weight)));
    } else {
        // Seven bits distinguish the letters within one alphabet.
        let letters = word.chars().map(|c| if c.is_ascii() { c as u8 } else { c as u8 | 0x80 });
        terms.extend(letters.chain(*b" ").map(push_letter).skip(skipped).flatten());
    }
}
