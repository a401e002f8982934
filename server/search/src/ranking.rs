//! Orders the matches of a search. A score depends only on its own document and on counts of
//! readable documents, and ties go by page id, so private pages and segments cannot affect the order.

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::Result;
use foldhash::HashMap;

use super::document_set::{DocumentSet, RankedSet};
use super::expansion::{ExpandedWord, Form};
use super::schema::Section;
use super::snapshot::Snapshot;
use super::title_layout::compute_layout_costs;

/// The parameters of BM25.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// For each [`Section`]. They are constants so that they reveal nothing about private pages.
const TYPICAL_WORD_COUNTS: [f32; 3] = [4.0, 24.0, 500.0];
const SECTION_WEIGHTS: [f32; 3] = [2.5, 1.0, 0.5];
/// Scoring fewer matches takes less time than pruning them.
const MIN_MATCHES_FOR_PRUNING: usize = 500;
/// Exceeds the sum of any other penalties.
const MISSING_WORD_PENALTY: u16 = 1000;

impl Form {
    /// After other words, a completion is as good as the word itself, because they confirm it.
    fn get_penalty(&self, is_only_word: bool) -> u16 {
        match self {
            Self::Exact => 0,
            Self::Prefix => is_only_word.into(),
            Self::Folded => 2,
            Self::Stem => 3,
            Self::Typo(_) => 6,
        }
    }
}

pub fn compute_idf(match_count: usize, document_count: usize) -> f32 {
    ((document_count as f32 + 1.0) / (match_count as f32 + 0.5)).ln()
}

/// The part of a BM25 score that depends on the document.
pub fn weigh_frequency(section: Section, frequency: u32, word_count: u32) -> f32 {
    let relative_length = word_count as f32 / TYPICAL_WORD_COUNTS[section as usize];
    frequency as f32 / (frequency as f32 + K1 * (1.0 - B + B * relative_length))
}

/// A document's relevance. The fields are in descending order of precedence.
#[derive(Clone, Copy, Default)]
struct Score {
    /// The sum of each word's penalty for its closest form.
    penalty: u16,
    title_word_count: u8,
    /// The complement of the cost from [`compute_layout_costs`], or 0.
    title_layout: u16,
    bm25: f32,
}

impl Score {
    /// A greater key ranks first. The bits of non-negative floats sort like their values.
    fn to_sort_key(self) -> u64 {
        u64::from(!self.penalty) << 48
            | u64::from(self.title_word_count) << 42
            | u64::from(self.title_layout) << 26
            | u64::from(self.bm25.to_bits() >> 5)
    }
}

/// A subset of `matches` that contains the best `count`, and outranks all the others by the first two
/// fields of [`Score`]. Only it needs scoring, and finding it takes no posting list.
pub fn select_contenders(
    matches: &DocumentSet,
    words: &[ExpandedWord],
    count: usize,
) -> Option<DocumentSet> {
    // A completion may have no penalty either, and corrections are counted over all matches.
    let is_widened = |word: &ExpandedWord| {
        let mut forms = word.variants.iter().map(|variant| &variant.form);
        word.is_required() && forms.any(|form| matches!(form, Form::Prefix | Form::Typo(_)))
    };
    if matches.len() < MIN_MATCHES_FOR_PRUNING.max(count) || words.iter().any(is_widened) {
        return None;
    }
    let mut exact = matches.clone();
    for word in words.iter().filter(|word| word.is_required()) {
        exact.intersect_with(&word.exact_documents);
    }
    let (mut with_all_in_title, mut with_none_in_title) = (exact.clone(), exact.clone());
    for word in words {
        with_all_in_title.intersect_with(&word.title_documents);
        with_none_in_title.subtract(&word.title_documents);
    }
    let mut with_any_in_title = exact.clone();
    with_any_in_title.subtract(&with_none_in_title);
    [with_all_in_title, with_any_in_title, exact].into_iter().find(|tier| tier.len() >= count)
}

/// Adds up the scores of the matches, one word at a time.
pub struct Scorer<'a> {
    matches: &'a RankedSet,
    words: &'a [ExpandedWord<'a>],
    readable_count: usize,
    scores: Vec<Score>,
}

impl<'a> Scorer<'a> {
    pub fn new(
        matches: &'a RankedSet,
        words: &'a [ExpandedWord<'a>],
        readable_count: usize,
    ) -> Self {
        Self {
            matches,
            words,
            readable_count,
            scores: vec![Score::default(); matches.documents.len()],
        }
    }

    /// Returns the spellings by which typos matched, the most frequent first. They come from the
    /// matches alone, since the term dictionary also has the words of private pages.
    pub fn add_word(&mut self, word: &ExpandedWord) -> Result<Vec<String>> {
        let mut penalties = vec![MISSING_WORD_PENALTY; self.scores.len()];
        let mut section_weights = vec![[0.0f32; 3]; self.scores.len()];
        let mut spelling_counts = HashMap::<&str, usize>::default();
        for variant in &word.variants {
            let (section, penalty) =
                (variant.section, variant.form.get_penalty(self.words.len() == 1));
            let mut hit_count = 0;
            variant.postings.visit_matches(self.matches, section, |index, frequency, length| {
                let weight = &mut section_weights[index][section as usize];
                *weight = weight.max(weigh_frequency(section, frequency, length));
                penalties[index] = penalties[index].min(penalty);
                hit_count += 1;
            })?;
            if let (Form::Typo(spelling), 1..) = (&variant.form, hit_count) {
                *spelling_counts.entry(spelling).or_default() += hit_count;
            }
        }
        let idf = compute_idf(word.document_count, self.readable_count);
        for ((score, weights), penalty) in
            self.scores.iter_mut().zip(section_weights).zip(penalties)
        {
            score.penalty += if word.is_required() { penalty } else { 0 };
            score.title_word_count += u8::from(weights[Section::Title as usize] > 0.0);
            score.bm25 +=
                idf * weights.iter().zip(SECTION_WEIGHTS).map(|(a, b)| a * b).sum::<f32>();
        }
        let mut spellings = Vec::from_iter(spelling_counts);
        spellings.sort_unstable_by_key(|&(spelling, count)| (Reverse(count), spelling));
        Ok(spellings.into_iter().map(|(spelling, _)| spelling.to_owned()).collect())
    }

    pub fn into_sort_keys(mut self, snapshot: &Snapshot) -> Result<Vec<u64>> {
        if self.words.len() > 1 {
            for (document, cost) in compute_layout_costs(snapshot, &self.matches.set, self.words)? {
                if let Some(index) = self.matches.get_index(document) {
                    self.scores[index].title_layout = !cost;
                }
            }
        }
        Ok(self.scores.into_iter().map(Score::to_sort_key).collect())
    }
}

impl Snapshot {
    /// The documents at `ranks`, by descending sort key and then by page id. `documents` must be
    /// ascending.
    pub fn select_ranks(&self, documents: &[u32], keys: &[u64], ranks: Range<usize>) -> Vec<u32> {
        let min_key = match keys.len().checked_sub(ranks.end) {
            Some(index) => *keys.to_vec().select_nth_unstable(index).1,
            None => 0,
        };
        let (documents, keys): (Vec<u32>, Vec<u64>) =
            documents.iter().zip(keys).filter(|&(_, &key)| key >= min_key).unzip();
        let pages = self.read_column(&documents, |segment| &segment.page);
        let mut ranked: Vec<_> = keys.into_iter().map(Reverse).zip(pages).zip(documents).collect();
        if ranked.len() > ranks.end {
            ranked.select_nth_unstable(ranks.end);
            ranked.truncate(ranks.end);
        }
        ranked.sort_unstable();
        ranked.into_iter().skip(ranks.start).map(|(_, document)| document).collect()
    }
}
