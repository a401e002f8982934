//! Tokenizes pages for clustering. Unlike the SVM features, this omits the URL, which would cluster
//! pages by host, and character n-grams, which cannot label a cluster.

use std::ops::Range;

use hamcod_core::Document;
use rayon::prelude::*;

use crate::features::{Lexicon, Term};
use crate::text::{self, hash};

/// Longer fields are truncated.
const MAX_FIELD_BYTES: usize = 1500;

pub struct Word<'a> {
    /// Its key in the vocabulary.
    pub stem: u32,
    field: &'a str,
    span: Range<usize>,
}

impl<'a> Word<'a> {
    pub fn text(&self) -> &'a str {
        &self.field[self.span.clone()]
    }

    /// Whether it follows a dot within a name, like "js" in "Vue.js".
    pub fn is_suffix(&self) -> bool {
        let before = self.field[..self.span.start].strip_suffix('.');
        before.is_some_and(|before| before.ends_with(char::is_alphanumeric))
    }

    /// Returns the original text of both words, if at most a space, hyphen or dot separates them.
    pub fn join_phrase(&self, next: &Self) -> Option<&'a str> {
        let between = self.field.get(self.span.end..next.span.start.max(self.span.end))?;
        let is_joined =
            std::ptr::eq(self.field, next.field) && ["", " ", "-", "."].contains(&between);
        self.field.get(self.span.start..next.span.end).filter(|_| is_joined)
    }
}

/// Each document's words, in order.
pub fn tokenize_documents<'a>(documents: &[&'a Document], lexicon: &Lexicon) -> Vec<Vec<Word<'a>>> {
    let tokenize_one = |new_words: &mut Lexicon, document: &&'a Document| {
        tokenize_document(document, lexicon, new_words)
    };
    documents.par_iter().map_init(Lexicon::default, tokenize_one).collect()
}

fn tokenize_document<'a>(
    document: &'a Document,
    lexicon: &Lexicon,
    new_words: &mut Lexicon,
) -> Vec<Word<'a>> {
    let language = text::detect_language(document);
    let mut words = Vec::new();
    let fields = [&document.title, &document.description, &document.headings, &document.text];
    for field in fields.into_iter().chain(&document.tags) {
        let field = &field[..field.floor_char_boundary(MAX_FIELD_BYTES)];
        text::tokenize(field, |span, word| {
            if word.contains(char::is_alphabetic)
                && !text::is_stop_word(language, word)
                && let Some(stem) =
                    lexicon.get_stem_hash(word, hash::hash_text(word), language, new_words)
            {
                words.push(Word { stem: Term::compute_stem_key(stem), field, span });
            }
        });
    }
    words
}
