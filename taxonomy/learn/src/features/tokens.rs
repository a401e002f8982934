//! Tokenizes the fields of a document.

use std::ops::Range;

use hamcod_core::Document;

use crate::text::{self, Language, LanguageDetector, LanguageSet, hash};

/// Longer fields are truncated.
pub const MAX_FIELD_BYTES: usize = 8000;
const MAX_URL_BYTES: usize = 300;

/// Returns `url` from its host on, without `www.`.
pub fn strip_scheme(url: &str) -> &str {
    let host = url.bytes().position(|byte| byte == b'/').map_or(0, |slashes| slashes + 2);
    let rest = url.get(host..).unwrap_or(url);
    rest.strip_prefix("www.").unwrap_or(rest)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Text,
    Headings,
    Title,
    Description,
    /// The URL from its host on.
    Url,
}

impl Field {
    /// The body first, and the URL last.
    pub const ALL: [Self; 5] =
        [Self::Text, Self::Headings, Self::Title, Self::Description, Self::Url];

    #[inline]
    fn get_text(self, document: &Document) -> &str {
        let (text, limit) = match self {
            Self::Text => (document.text.as_str(), MAX_FIELD_BYTES),
            Self::Headings => (document.headings.as_str(), MAX_FIELD_BYTES),
            Self::Title => (document.title.as_str(), MAX_FIELD_BYTES),
            Self::Description => (document.description.as_str(), MAX_FIELD_BYTES),
            Self::Url => {
                let url = document.url.as_ref().map_or("", |url| url.as_str());
                (strip_scheme(url), MAX_URL_BYTES)
            }
        };
        &text[..text.floor_char_boundary(limit)]
    }
}

pub struct Word {
    /// Byte range in its field.
    span: Range<usize>,
    /// Byte range in `TokenizedDocument::normalized`. Empty for an ASCII word.
    normalized: Range<usize>,
    pub hash: u64,
    pub stop_word_languages: LanguageSet,
}

impl Word {
    pub fn get_original_text<'d>(&self, field: Field, document: &'d Document) -> Option<&'d str> {
        field.get_text(document).get(self.span.clone())
    }
}

/// The words of one document. The buffers are reused for the next.
#[derive(Default)]
pub struct TokenizedDocument {
    /// By field. Lower-casing the ASCII of a whole field at once saves copying each word.
    lowercase: [String; Field::ALL.len()],
    words: [Vec<Word>; Field::ALL.len()],
    normalized: String,
}

impl TokenizedDocument {
    /// Calls `on_hash` with each word's hash as soon as it is computed.
    pub fn tokenize(&mut self, document: &Document, on_hash: impl Fn(u64)) {
        self.normalized.clear();
        for ((field, lowercase), words) in
            Field::ALL.iter().zip(&mut self.lowercase).zip(&mut self.words)
        {
            words.clear();
            lowercase.clear();
            let text = field.get_text(document);
            if text.is_empty() {
                continue;
            }
            lowercase.push_str(text);
            lowercase.make_ascii_lowercase();
            let is_ascii = lowercase.is_ascii();
            text::tokenize(lowercase, |span, word| {
                let hash = hash::hash_text(word);
                let mut stop_word_languages = LanguageSet::default();
                if *field != Field::Url {
                    on_hash(hash);
                    stop_word_languages = LanguageSet::from_stop_word(hash);
                }
                let start = self.normalized.len();
                if !is_ascii && !lowercase[span.clone()].is_ascii() {
                    self.normalized.push_str(word);
                }
                words.push(Word {
                    span,
                    normalized: start..self.normalized.len(),
                    hash,
                    stop_word_languages,
                });
            });
        }
    }

    pub fn url(&self) -> &str {
        &self.lowercase[Field::Url as usize]
    }

    /// Yields each word of `field` with its normalized, lower-case text.
    #[inline]
    pub fn iter_words(&self, field: Field) -> impl Iterator<Item = (&Word, &str)> {
        self.words[field as usize].iter().map(move |word| {
            if word.normalized.is_empty() {
                (word, &self.lowercase[field as usize][word.span.clone()])
            } else {
                (word, &self.normalized[word.normalized.clone()])
            }
        })
    }

    pub fn detect_language(&self) -> Language {
        let is_foreign = |word: &Word| word.stop_word_languages.excludes(Language::English);
        if self.normalized.is_empty() && !self.words.iter().flatten().any(is_foreign) {
            return Language::English;
        }
        let mut detector = LanguageDetector::default();
        for field in Field::ALL.into_iter().filter(|&field| field != Field::Url) {
            self.iter_words(field).for_each(|(word, normalized)| {
                detector.add_word(normalized, word.stop_word_languages)
            });
        }
        detector.detect()
    }
}
