//! Labels clusters of pages with their most distinctive words.

use foldhash::HashSet;

use super::frequencies::{BackgroundFrequencies, DocumentFrequencies};
use super::page::Page;
use super::select_by_index;
use super::term::LabelTerm;
use crate::Embedder;
use crate::embedding::Embeddings;

/// Number of stems scored per cluster.
const MAX_CANDIDATE_STEMS: usize = 16;
const MAX_TERMS: usize = 8;
/// A name gets a second term if most pages lack the first, and the second has this fraction of its
/// score.
const MIN_SECOND_TERM_RATIO: f32 = 0.25;
/// Labels clusters sequentially. No two names have the same first term.
pub struct ClusterLabeler<'a> {
    pages: &'a [&'a Page<'a>],
    background: &'a dyn BackgroundFrequencies,
    embedder: Option<&'a dyn Embedder>,
    overall: DocumentFrequencies,
    used_stems: HashSet<u32>,
    used_names: HashSet<String>,
}

pub struct ClusterLabel {
    pub name: String,
    /// The most distinctive words, in their original spelling.
    pub terms: Vec<String>,
    /// The stems in `name`.
    stems: Vec<u32>,
}

impl<'a> ClusterLabeler<'a> {
    pub fn new(
        pages: &'a [&'a Page<'a>],
        background: &'a dyn BackgroundFrequencies,
        embedder: Option<&'a dyn Embedder>,
    ) -> Self {
        Self {
            pages,
            background,
            embedder,
            overall: DocumentFrequencies::from_pages(pages),
            used_stems: HashSet::default(),
            used_names: HashSet::default(),
        }
    }

    /// Excludes the stems in the name of `parent`.
    pub fn with_parent(mut self, parent: &ClusterLabel) -> Self {
        self.used_stems.extend(&parent.stems);
        self
    }

    /// Returns `None` if the cluster has no unused distinctive word, or if the name's terms occur
    /// in less than `min_coverage` of its pages.
    pub fn label_cluster(&mut self, members: &[usize], min_coverage: f32) -> Option<ClusterLabel> {
        let group = select_by_index(self.pages, members);
        let mut candidates = self.list_candidates(&group);
        self.reweight_by_similarity(&mut candidates, &group);
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let is_unused =
            |term: &&LabelTerm| !term.stems.iter().all(|stem| self.used_stems.contains(stem));
        let unused = deduplicate_terms(candidates.iter().filter(is_unused));
        let (&first, others) = unused.split_first()?;
        let name_terms: Vec<_> =
            [first].into_iter().chain(find_second_term(first, others, &group)).collect();
        let covered =
            group.iter().filter(|page| name_terms.iter().any(|term| term.occurs_in(page)));
        // A comma is language-independent.
        let name = name_terms
            .iter()
            .map(|term| capitalize_words(term.text))
            .collect::<Vec<_>>()
            .join(", ");
        // The same word has two stems if it occurs in pages of two languages.
        if (covered.count() as f32) < min_coverage * group.len() as f32
            || !self.used_names.insert(name.to_lowercase())
        {
            return None;
        }
        self.used_stems.extend(first.stems);
        Some(ClusterLabel {
            name,
            terms: deduplicate_terms(candidates.iter())
                .iter()
                .map(|term| term.text.to_owned())
                .collect(),
            stems: name_terms.iter().flat_map(|term| term.stems).collect(),
        })
    }

    /// Returns the most distinctive words, alone and in their most frequent bigrams.
    fn list_candidates(&self, group: &[&'a Page<'a>]) -> Vec<LabelTerm<'a>> {
        let others = (self.pages.len() - group.len()) as f32;
        let score = |(stem, count): (u32, usize)| {
            let inside_fraction = count as f32 / group.len() as f32;
            let overall = *self.overall.counts.get(&stem)?;
            let outside_fraction = ((overall - count) as f32 + 1.0) / (others + 1.0);
            let topicality =
                self.background.compute_topicality(stem, overall, self.pages.len()).sqrt();
            (count > 1 && inside_fraction > outside_fraction).then(|| {
                (topicality * inside_fraction * (inside_fraction / outside_fraction).ln(), stem)
            })
        };
        let mut stems: Vec<_> =
            DocumentFrequencies::from_pages(group).counts.into_iter().filter_map(score).collect();
        stems.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

        let strongest = stems.into_iter().take(MAX_CANDIDATE_STEMS);
        strongest.flat_map(|(score, stem)| LabelTerm::list_candidates(stem, score, group)).collect()
    }

    /// Discounts terms that are frequent in `group` but far from its pages' embeddings.
    fn reweight_by_similarity(&self, terms: &mut [LabelTerm], group: &[&Page]) {
        let embeddings = Embeddings::compute(self.embedder, terms, |term| term.text.to_owned());
        let page_embeddings: Vec<_> =
            group.iter().filter_map(|page| page.embedding.as_ref()).collect();
        for (index, term) in terms.iter_mut().enumerate() {
            let Some(term_embedding) = embeddings.get(index) else { continue };
            let similarity = page_embeddings
                .iter()
                .map(|embedding| embedding.cosine(term_embedding))
                .sum::<f32>();
            term.score *= (similarity / group.len() as f32).max(0.0).powi(2);
            term.embedding = Some(term_embedding.clone());
        }
    }
}

/// Returns the term that best covers the pages without `first`.
fn find_second_term<'t, 'a>(
    first: &LabelTerm,
    others: &[&'t LabelTerm<'a>],
    group: &[&Page],
) -> Option<&'t LabelTerm<'a>> {
    let uncovered: Vec<_> = group.iter().copied().filter(|page| !first.occurs_in(page)).collect();
    let coverage_score = |term: &LabelTerm| {
        let count =
            |pages: &[&Page]| pages.iter().filter(|page| term.occurs_in(page)).count() as f32;
        term.score * count(&uncovered) / count(group)
    };
    // Next to another word, a single letter looks like an initial.
    let words = others.iter().copied().filter(|term| term.text.len() > 1);
    let best = words.max_by(|a, b| coverage_score(a).total_cmp(&coverage_score(b)))?;
    (2 * uncovered.len() > group.len()
        && coverage_score(best) >= MIN_SECOND_TERM_RATIO * first.score)
        .then_some(best)
}

/// Returns the first `MAX_TERMS` terms that are not redundant with an earlier one.
fn deduplicate_terms<'t, 'a>(
    terms: impl Iterator<Item = &'t LabelTerm<'a>>,
) -> Vec<&'t LabelTerm<'a>> {
    let mut kept: Vec<&LabelTerm> = Vec::new();
    for term in terms {
        if kept.len() < MAX_TERMS && !kept.iter().any(|earlier| earlier.is_redundant_with(term)) {
            kept.push(term);
        }
    }
    kept
}

/// Words that already contain a capital, like "iOS", are unchanged.
fn capitalize_words(term: &str) -> String {
    let capitalize = |word: &str| match word.chars().next() {
        Some(first) if !word.contains(char::is_uppercase) => {
            first.to_uppercase().chain(word.chars().skip(1)).collect()
        }
        _ => word.to_owned(),
    };
    term.split(' ').map(capitalize).collect::<Vec<_>>().join(" ")
}
