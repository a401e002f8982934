//! The bag-of-words representation of a page.

use std::collections::BTreeMap;

use hamcod_core::Document;
use hamcod_learn::{LabelledDocument, text};
use rayon::prelude::*;

/// The terms are stems, bigrams of stems joined by a space, and URL words prefixed with `url:`.
pub type TermCounts = Vec<(String, u32)>;

pub fn count_terms(pages: &[LabelledDocument], include_bigrams: bool) -> Vec<TermCounts> {
    pages.par_iter().map(|page| count_document_terms(&page.document, include_bigrams)).collect()
}

fn count_document_terms(document: &Document, include_bigrams: bool) -> TermCounts {
    let language = text::detect_language(document);
    let mut counts = BTreeMap::new();
    let mut add_term = |term: String| *counts.entry(term).or_insert(0) += 1;
    let fields = [&document.title, &document.description, &document.headings, &document.text];
    for line in fields.into_iter().flat_map(|field| field.lines()) {
        let mut previous = None;
        text::tokenize(line, |_, word| {
            let stem = (!text::is_stop_word(language, word))
                .then(|| text::stem(language, word).into_owned());
            if let Some(stem) = &stem {
                add_term(stem.clone());
                if let Some(previous) = previous.as_ref().filter(|_| include_bigrams) {
                    add_term(format!("{previous} {stem}"));
                }
            }
            previous = stem;
        });
    }
    if let Some(url) = &document.url {
        text::tokenize(&url.canonical_key(), |_, word| add_term(format!("url:{word}")));
    }
    counts.into_iter().collect()
}
