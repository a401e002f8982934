//! What a search matched, where that differs from what was typed.

const MAX_LISTED_CORRECTIONS: usize = 3;

#[derive(Clone, Default)]
pub struct Interpretation {
    /// The words that were searched, without stop words.
    pub(super) words: Vec<SearchedWord>,
    /// The words that the results after the first `complete_count` lack.
    pub dropped_words: Vec<String>,
    pub complete_count: u64,
}

#[derive(Clone, Default)]
pub struct SearchedWord {
    pub text: String,
    pub is_prefix: bool,
    /// Whether it matched only with a typo.
    pub is_misspelled: bool,
    /// The words of the results that it matched with a typo, the most frequent first.
    pub corrections: Vec<String>,
    pub document_count: usize,
}

impl SearchedWord {
    pub fn get_corrected_text(&self) -> &str {
        self.corrections.first().filter(|_| self.is_misspelled).unwrap_or(&self.text)
    }
}

impl Interpretation {
    /// The words that every result has, with misspellings corrected.
    pub fn list_searched_words(&self) -> Vec<String> {
        let kept = self.words.iter().filter(|word| !self.dropped_words.contains(&word.text));
        kept.map(|word| word.get_corrected_text().to_owned()).collect()
    }

    /// For each word, the most frequent of the similar spellings that it matched.
    pub fn list_corrections(&self) -> Vec<String> {
        let words = self.words.iter();
        words
            .flat_map(|word| word.corrections.iter().take(MAX_LISTED_CORRECTIONS))
            .cloned()
            .collect()
    }
}
