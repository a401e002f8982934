//! Candidate words and phrases for a cluster label, in their original spelling.

use super::page::Page;
use crate::Embedding;
use crate::counts::count_occurrences;

/// Thresholds on the fraction of a word's occurrences that are in one bigram. From these, in order:
/// the bigram is a candidate, it gets the word's full score, and the word alone is no candidate.
const MIN_PHRASE_FRACTION: f32 = 0.2;
const FULL_SCORE_PHRASE_FRACTION: f32 = 0.3;
const PHRASE_ONLY_FRACTION: f32 = 0.5;
/// Terms with a higher embedding cosine are synonyms, like "Math" and "Mathematics".
const SYNONYM_COSINE: f32 = 0.7;
/// Anything longer is not a word.
const MAX_TERM_BYTES: usize = 40;

/// A word or a bigram.
pub struct LabelTerm<'a> {
    pub text: &'a str,
    pub stems: [u32; 2],
    pub score: f32,
    pub embedding: Option<Embedding>,
}

impl<'a> LabelTerm<'a> {
    /// Returns the candidates for `stem`: its most frequent bigram, and the word alone.
    pub fn list_candidates(stem: u32, score: f32, pages: &[&Page<'a>]) -> Vec<Self> {
        let words = pages.iter().flat_map(|page| &page.words);
        let occurrences: Vec<_> = words.filter(|word| word.stem == stem).collect();
        let fraction = |count: usize| count as f32 / occurrences.len() as f32;
        let mut terms = Vec::new();
        let mut add = |text, partner, weight: f32| {
            terms.push(Self {
                text,
                stems: [stem, partner],
                score: score * weight,
                embedding: None,
            });
        };
        let phrase = find_most_frequent_bigram(stem, pages);
        let phrase_fraction = phrase.map_or(0.0, |(.., count)| fraction(count));
        if let Some((text, partner, _)) = phrase.filter(|_| phrase_fraction >= MIN_PHRASE_FRACTION)
        {
            add(text, partner, (phrase_fraction / FULL_SCORE_PHRASE_FRACTION).min(1.0).sqrt());
        }
        let standalone: Vec<_> =
            occurrences.iter().filter(|word| !word.is_suffix()).map(|word| word.text()).collect();
        if let Some(text) =
            choose_spelling(&standalone).filter(|_| phrase_fraction < PHRASE_ONLY_FRACTION)
        {
            add(text, stem, fraction(standalone.len()));
        }
        terms.retain(|term| term.text.len() <= MAX_TERM_BYTES);
        terms
    }

    pub fn occurs_in(&self, page: &Page) -> bool {
        page.stems.contains(&self.stems[0])
    }

    pub fn is_redundant_with(&self, other: &Self) -> bool {
        let embeddings = self.embedding.as_ref().zip(other.embedding.as_ref());
        self.stems.iter().any(|stem| other.stems.contains(stem))
            || embeddings.is_some_and(|(own, other)| own.cosine(other) > SYNONYM_COSINE)
    }
}

/// Returns the text, the other stem and the count of the most frequent bigram with `stem`.
fn find_most_frequent_bigram<'a>(stem: u32, pages: &[&Page<'a>]) -> Option<(&'a str, u32, usize)> {
    let pairs = pages.iter().flat_map(|page| page.words.array_windows());
    let (partners, phrases): (Vec<u32>, Vec<&str>) = pairs
        .filter(|[a, b]| (a.stem == stem) != (b.stem == stem))
        .filter_map(|[a, b]| {
            Some((if a.stem == stem { b.stem } else { a.stem }, a.join_phrase(b)?))
        })
        .unzip();
    let (partner, count) = find_mode(&partners).filter(|&(_, count)| count > 2)?;
    let with_partner = phrases.into_iter().zip(partners).filter(|&(_, other)| other == partner);
    Some((
        choose_spelling(&with_partner.map(|(phrase, _)| phrase).collect::<Vec<_>>())?,
        partner,
        count,
    ))
}

/// Returns the most frequent spelling, counting those with capitals three times: URLs and package
/// names have "ios" and "react-native" for "iOS" and "React Native".
fn choose_spelling<'a>(spellings: &[&'a str]) -> Option<&'a str> {
    let votes = |&(text, count): &(&str, usize)| {
        if text.contains(char::is_uppercase) { 3 * count } else { count }
    };
    count_occurrences(spellings).into_iter().max_by_key(votes).map(|(text, _)| text)
}

fn find_mode<T: Copy + Ord>(items: &[T]) -> Option<(T, usize)> {
    count_occurrences(items).into_iter().max_by_key(|&(_, count)| count)
}
