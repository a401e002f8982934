//! Highlights query words in a result, and selects the passage with the most matches.

use std::ops::Range;

use hamcod_core::{Document, HighlightedText, fold_accents, normalize_whitespace};
use hamcod_learn::text::{Language, detect_language};

use super::interpretation::{Interpretation, SearchedWord};
use super::terms::{is_syllabic, list_stems, split_words};

const SNIPPET_BYTES: usize = 260;
/// The length of the context before the first match.
const CONTEXT_BYTES: usize = 60;
/// The length of the prefix of a text that is scanned for matches.
const MAX_SCANNED_BYTES: usize = 32 << 10;

/// Matches one query against one page, in that page's language.
pub struct Highlighter<'a> {
    language: Language,
    /// Each word with its form without accents.
    words: Vec<(&'a SearchedWord, String)>,
    stems: Vec<String>,
}

impl<'a> Highlighter<'a> {
    pub fn new(interpretation: &'a Interpretation, document: &Document) -> Self {
        Self::from_language(interpretation, detect_language(document))
    }

    fn from_language(Interpretation { words, .. }: &'a Interpretation, language: Language) -> Self {
        Self {
            language,
            words: words.iter().map(|word| (word, fold_accents(&word.text).into_owned())).collect(),
            stems: words.iter().flat_map(|word| list_stems(language, &word.text)).collect(),
        }
    }

    pub fn mark_matches(&self, text: String) -> HighlightedText {
        let mut marks: Vec<Range<usize>> = Vec::new();
        split_words(&text, |range, word| {
            match marks.last_mut() {
                _ if !self.is_match(word) => {}
                // The bigrams of a script without spaces overlap.
                Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
                _ => marks.push(range),
            }
        });
        HighlightedText { text, marks }
    }

    fn is_match(&self, word: &str) -> bool {
        let folded = fold_accents(word);
        let matches_word = |(searched, text): &(&SearchedWord, String)| {
            *text == folded
                || searched.is_prefix && folded.starts_with(text)
                || text.starts_with(is_syllabic) && folded.contains(text)
                || searched.corrections.iter().any(|correction| correction == word)
        };
        self.words.iter().any(matches_word) || self.has_matching_stem(word)
    }

    /// Stemming is slow and preserves an ASCII first letter, so most words are rejected by that
    /// letter.
    fn has_matching_stem(&self, word: &str) -> bool {
        let first = word.get(..1).unwrap_or_default();
        self.stems.iter().any(|stem| stem.starts_with(first))
            && list_stems(self.language, word).iter().any(|stem| self.stems.contains(stem))
    }

    /// A passage of `description`, or of `text` if only that has a match.
    pub fn build_snippet(&self, description: &str, text: &str) -> HighlightedText {
        let mark_prefix = |text: &str| {
            self.mark_matches(normalize_whitespace(
                &text[..text.floor_char_boundary(MAX_SCANNED_BYTES)],
            ))
        };
        let from_description = mark_prefix(description);
        let from_text = from_description
            .marks
            .is_empty()
            .then(|| mark_prefix(text))
            .filter(|text| !text.marks.is_empty());
        let source = from_text.unwrap_or(from_description);
        if source.text.len() <= SNIPPET_BYTES {
            source
        } else {
            self.mark_matches(extract_passage(&source))
        }
    }
}

/// The passage with the most matches, truncated at word boundaries.
fn extract_passage(HighlightedText { text, marks }: &HighlightedText) -> String {
    let count_marks_from = |first: usize| {
        marks[first..]
            .partition_point(|mark| mark.end <= marks[first].start + SNIPPET_BYTES - CONTEXT_BYTES)
    };
    let first = (0..marks.len())
        .rev()
        .max_by_key(|&first| count_marks_from(first))
        .map_or(0, |first| marks[first].start);
    let mut start = text.floor_char_boundary(first.saturating_sub(CONTEXT_BYTES));
    let mut end = text.floor_char_boundary(start + SNIPPET_BYTES);
    if start > 0 {
        start += text[start..first].find(' ').map_or(0, |space| space + 1);
    }
    if end < text.len() {
        end = text[first..end].rfind(' ').map_or(end, |space| first + space);
    }
    let ellipsis = |is_truncated| if is_truncated { "…" } else { "" };
    [ellipsis(start > 0), &text[start..end], ellipsis(end < text.len())].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terms::list_words;

    fn interpret_query(query: &str) -> Interpretation {
        let to_word = |text| SearchedWord { text, ..SearchedWord::default() };
        let words = list_words(query).into_iter().map(to_word).collect();
        Interpretation { words, ..Interpretation::default() }
    }

    fn list_marked_words(marked: &HighlightedText) -> Vec<&str> {
        marked.marks.iter().map(|mark| &marked.text[mark.clone()]).collect()
    }

    #[test]
    fn inflected_forms_are_marked() {
        let query = interpret_query("baking");
        let highlighter = Highlighter::new(&query, &Document::default());
        assert_eq!(
            list_marked_words(&highlighter.mark_matches("Bakes, baked and a bakery".into())),
            ["Bakes", "baked"]
        );
    }

    #[test]
    fn a_word_matches_its_own_stem_in_every_language() {
        let (mut random, letters) = (fastrand::Rng::with_seed(1), "abcdegilnorstuyéßıاλя");
        for language in Language::ALL {
            for _ in 0..2000 {
                let length = random.usize(1..8);
                let word = String::from_iter(
                    (0..length).flat_map(|_| random.choice(Vec::from_iter(letters.chars()))),
                );
                let query = interpret_query(&word);
                let highlighter = Highlighter::from_language(&query, language);
                assert!(
                    highlighter.stems.contains(&String::new())
                        || highlighter.has_matching_stem(&word),
                    "{word} in {}",
                    language.code()
                );
            }
        }
    }

    #[test]
    fn snippet_contains_a_match_far_into_the_text() {
        let text = format!("{}rye loaves {}", "détour ".repeat(200), "après ".repeat(200));
        let snippet = Highlighter::new(&interpret_query("rye"), &Document::default())
            .build_snippet("About bread.", &text);
        assert_eq!(list_marked_words(&snippet), ["rye"]);
        assert!(
            snippet.text.starts_with("…détour") && snippet.text.ends_with("après…"),
            "{}",
            snippet.text
        );
    }

    #[test]
    fn overlapping_bigrams_are_merged_into_one_mark() {
        let query = interpret_query("図書館");
        let highlighter = Highlighter::new(&query, &Document::default());
        assert_eq!(
            list_marked_words(&highlighter.mark_matches("国立図書館の案内".into())),
            ["図書館"]
        );
    }
}
