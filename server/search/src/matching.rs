//! Decides which documents match a query's words. The search is widened in steps, each only while
//! there are too few results: by completing the last word, by typos, and by dropping words.

use anyhow::Result;

use super::document_set::DocumentSet;
use super::expansion::ExpandedWord;
use super::snapshot::Snapshot;
use super::syntax::{QueryWord, WordKind};

/// With fewer results, the last word is also a prefix.
const MIN_WHOLE_WORD_RESULTS: usize = 50;
/// With fewer results, a rare word may be a typo, and the last word may be superfluous.
const MIN_RESULTS: usize = 5;
/// So many words besides stop words identify a title, however rare the next word is.
const MIN_WORDS_OF_A_TITLE: usize = 3;
/// Each costs a scan of the term dictionaries.
const MAX_WORDS_WITH_TYPOS: usize = 4;

pub struct Matches<'a> {
    pub documents: DocumentSet,
    /// The words that affect the order.
    pub words: Vec<ExpandedWord<'a>>,
    /// The words that some or all of the documents lack.
    pub dropped_words: Vec<String>,
    /// The number of documents that lack no word.
    pub complete_count: usize,
}

pub struct Matcher<'a> {
    pub snapshot: &'a Snapshot,
    pub readable: &'a DocumentSet,
    /// The documents that satisfy the query's constraints.
    pub candidates: DocumentSet,
    /// The documents of the searched branch. Steps are chosen by the results in all branches while
    /// this one has any, so that narrowing a search gives the count that its link showed.
    pub branch: &'a DocumentSet,
}

impl<'a> Matcher<'a> {
    pub fn match_words(&self, query_words: &[QueryWord]) -> Result<Matches<'a>> {
        let expand =
            |word: &QueryWord| ExpandedWord::new(self.snapshot, self.readable, word.clone());
        let mut words = query_words.iter().map(expand).collect::<Result<Vec<_>>>()?;
        let mut documents = self.intersect_words(&words);
        let has_enough = self.has_enough(&documents, MIN_WHOLE_WORD_RESULTS);
        // Completing a stop word adds no results, and only affects their order.
        if let Some(last) = words.iter_mut().find(|word| word.word.is_last)
            && !(has_enough && last.is_required())
        {
            last.add_completions()?;
            documents = self.intersect_words(&words);
        }
        if !self.has_enough(&documents, MIN_RESULTS) {
            words = self.correct_typos(words)?;
            documents = self.intersect_words(&words);
        }
        let complete_count = documents.count_common(self.branch);

        let mut dropped_words = Vec::new();
        if complete_count == 0 {
            if let Some(kept) = self.select_words(&words) {
                let dropped;
                (words, dropped) = words
                    .into_iter()
                    .partition(|word| !word.is_required() || kept.contains(&word.word.text));
                dropped_words = dropped.into_iter().map(|word| word.word.text).collect();
                documents = self.intersect_words(&words);
            }
        } else if documents.len() < MIN_RESULTS
            && (words.len() > 2 || !self.has_any(&self.intersect_titles(&words)))
            && let Some((last, titles)) = self.find_titles_without_last_word(&words)
        {
            documents.union_with(&titles);
            if documents.count_common(self.branch) > complete_count {
                dropped_words.push(last.to_owned());
            }
        }
        documents.intersect_with(self.branch);
        Ok(Matches { documents, words, dropped_words, complete_count })
    }

    fn has_any(&self, documents: &DocumentSet) -> bool {
        !documents.is_disjoint(self.branch)
    }

    fn has_enough(&self, documents: &DocumentSet, min_count: usize) -> bool {
        self.has_any(documents) && documents.len() >= min_count
    }

    fn intersect_sets<'b>(&self, sets: impl Iterator<Item = &'b DocumentSet>) -> DocumentSet {
        let mut documents = self.candidates.clone();
        sets.for_each(|set| documents.intersect_with(set));
        documents
    }

    fn intersect_words<'b>(
        &self,
        words: impl IntoIterator<Item = &'b ExpandedWord<'b>>,
    ) -> DocumentSet {
        let required = words.into_iter().filter(|word| word.is_required());
        self.intersect_sets(required.map(|word| &word.documents))
    }

    fn intersect_titles<'b>(
        &self,
        words: impl IntoIterator<Item = &'b ExpandedWord<'b>>,
    ) -> DocumentSet {
        let required = words.into_iter().filter(|word| word.is_required());
        self.intersect_sets(required.map(|word| &word.title_documents))
    }

    /// Adds typos to the rare words and then, without results, to the others. If that finds nothing,
    /// only the misspelled words keep them.
    fn correct_typos(&self, words: Vec<ExpandedWord<'a>>) -> Result<Vec<ExpandedWord<'a>>> {
        let mut suspects: Vec<_> =
            (0..words.len()).filter(|&index| words[index].allows_typos()).collect();
        suspects.sort_by_key(|&index| words[index].spelling_count);
        suspects.truncate(MAX_WORDS_WITH_TYPOS);
        let (rare, frequent) = suspects
            .split_at(suspects.partition_point(|&index| words[index].spelling_count < MIN_RESULTS));
        let mut corrected = words.clone();
        for indices in [rare, frequent] {
            indices.iter().try_for_each(|&index| corrected[index].add_typos())?;
            if self.has_any(&self.intersect_words(&corrected)) {
                return Ok(corrected);
            }
        }
        let pairs = words.into_iter().zip(corrected);
        Ok(pairs.map(|(word, other)| if other.is_misspelled { other } else { word }).collect())
    }

    /// The last word and the titles that have all others, if those are many, or together more
    /// specific than the last word, like "chess" in "chess sites".
    fn find_titles_without_last_word<'b>(
        &self,
        words: &'b [ExpandedWord<'b>],
    ) -> Option<(&'b str, DocumentSet)> {
        let index = words.iter().rposition(ExpandedWord::is_required)?;
        let (last, others) = (&words[index], &words[..index]);
        let required_count = others.iter().filter(|word| word.is_required()).count();
        let is_superfluous = last.word.kind == WordKind::Plain
            && required_count > 0
            && (required_count >= MIN_WORDS_OF_A_TITLE
                || self.intersect_words(others).len() < last.document_count);
        let titles = is_superfluous.then(|| self.intersect_titles(others))?;
        self.has_any(&titles).then_some((&last.word.text, titles))
    }

    /// The required words to keep when no document has them all. `None` if no subset has results.
    fn select_words(&self, words: &[ExpandedWord]) -> Option<Vec<String>> {
        let required = words.iter().filter(|word| word.is_required());
        let (mut optional, mut kept): (Vec<_>, Vec<_>) =
            required.partition(|word| word.word.kind == WordKind::Plain);
        let has_results = |words: &[&ExpandedWord], more_words: &[&ExpandedWord]| {
            self.has_any(&self.intersect_words(words.iter().chain(more_words).copied()))
        };
        optional.retain(|word| has_results(&kept, &[word]));
        // The most informative word comes first.
        let superfluous = self.find_titles_without_last_word(words).map(|(last, _)| last);
        optional.sort_by_key(|word| {
            (Some(word.word.text.as_str()) == superfluous, word.is_misspelled, word.document_count)
        });
        if !has_results(&kept, &optional) {
            let omit_word = |index| [&optional[..index], &optional[index + 1..]].concat();
            let subset =
                (0..optional.len()).rev().map(omit_word).find(|subset| has_results(&kept, subset));
            optional = subset.unwrap_or(optional);
        }
        for word in optional {
            if has_results(&kept, &[word]) {
                kept.push(word);
            }
        }
        (!kept.is_empty() && has_results(&kept, &[]))
            .then(|| kept.into_iter().map(|word| word.word.text.clone()).collect())
    }
}
