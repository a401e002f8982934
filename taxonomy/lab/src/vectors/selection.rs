//! Feature selection: ranks terms by a metric and keeps the best.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use foldhash::HashMap;
use hamcod_learn::BaselineSvm;

use super::InvertedIndex;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum SelectionMetric {
    /// Occurrences in all pages
    WordCount,
    /// Pages that hold the term
    DocumentFrequency,
    /// The rarest first
    Idf,
    /// What the term's presence or absence tells of the class
    InformationGain,
    /// How far the term moves the classes' shares; a pair must move them beyond its words
    KlDivergence,
    /// How many times likelier one class is to use the term than the rest are
    UseRatio,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct SelectionOptions {
    /// How to rank terms
    #[arg(long, value_name = "MEASURE", default_value = "information-gain")]
    select: SelectionMetric,
    /// Keep only this many of the best terms
    #[arg(long, value_name = "TERMS")]
    pub keep: Option<NonZeroUsize>,
    /// Drop terms that are in fewer pages
    #[arg(long, value_name = "PAGES", default_value_t = 2)]
    pub min_pages: usize,
}

impl SelectionOptions {
    /// Returns the selected terms and their scores, best first. `classes` holds the class index of
    /// each page in `index`.
    pub fn select_terms<'a>(
        self,
        index: &InvertedIndex<'a>,
        classes: &[usize],
        is_new: impl Fn(&str) -> bool,
    ) -> Vec<(&'a str, f64)> {
        let mut scorer = TermScorer::new(index, classes);
        let mut ranked: Vec<_> = (index.iter_terms())
            .filter(|term| index.postings(term).len() >= self.min_pages && is_new(term))
            .map(|term| (term, scorer.score_term(self.select, term)))
            .collect();
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        ranked.truncate(
            self.keep.map_or(usize::MAX, NonZeroUsize::get).min(BaselineSvm::MAX_FEATURES),
        );
        ranked
    }
}

/// Page counts by class. Sparse, because most terms occur in few classes.
#[derive(Default)]
struct ClassDistribution {
    page_count: f64,
    by_class: BTreeMap<usize, f64>,
}

impl ClassDistribution {
    fn from_classes(classes: impl Iterator<Item = usize>) -> Self {
        let mut distribution = Self::default();
        for class in classes {
            distribution.page_count += 1.0;
            *distribution.by_class.entry(class).or_default() += 1.0;
        }
        distribution
    }

    /// Yields each class's page count in `self` and in `superset`.
    fn zip_counts(&self, superset: &Self) -> impl Iterator<Item = (f64, f64)> {
        let pair =
            |(class, &count)| (count, superset.by_class.get(class).copied().unwrap_or(count));
        self.by_class.iter().map(pair)
    }

    /// In bits.
    fn compute_kl_divergence(&self, superset: &Self) -> f64 {
        let probabilities = self
            .zip_counts(superset)
            .map(|(count, total)| (count / self.page_count, total / superset.page_count));
        probabilities.map(|(p, q)| p * (p / q).log2()).sum()
    }
}

struct TermScorer<'a> {
    index: &'a InvertedIndex<'a>,
    classes: &'a [usize],
    all: ClassDistribution,
    /// Cached, because a common word occurs in many bigrams.
    word_cache: HashMap<&'a str, ClassDistribution>,
}

impl<'a> TermScorer<'a> {
    fn new(index: &'a InvertedIndex, classes: &'a [usize]) -> Self {
        Self {
            index,
            classes,
            all: ClassDistribution::from_classes(classes.iter().copied()),
            word_cache: HashMap::default(),
        }
    }

    fn score_term(&mut self, metric: SelectionMetric, term: &'a str) -> f64 {
        let get_distribution = |term| {
            ClassDistribution::from_classes(
                self.index.postings(term).iter().map(|posting| self.classes[posting.page]),
            )
        };
        let with_term = get_distribution(term);
        let all = &self.all;
        match metric {
            SelectionMetric::WordCount => self.index.count_occurrences(term) as f64,
            SelectionMetric::DocumentFrequency => with_term.page_count,
            SelectionMetric::Idf => (all.page_count / with_term.page_count).ln(),
            SelectionMetric::InformationGain => {
                let n_log_n = |n: f64| n * n.max(1.0).log2();
                // The bits needed to encode which `subset_size` of `total_size` pages have the
                // term.
                let bits = |(subset_size, total_size): (f64, f64)| {
                    n_log_n(total_size) - n_log_n(subset_size) - n_log_n(total_size - subset_size)
                };
                let given_class: f64 = with_term.zip_counts(all).map(bits).sum();
                (bits((with_term.page_count, all.page_count)) - given_class) / all.page_count
            }
            SelectionMetric::KlDivergence => {
                let words = term.split_once(' ').into_iter().flat_map(<[&str; 2]>::from);
                let from_words = words.map(|word| {
                    with_term.compute_kl_divergence(
                        self.word_cache.entry(word).or_insert_with(|| get_distribution(word)),
                    )
                });
                with_term.page_count / all.page_count
                    * from_words.fold(with_term.compute_kl_divergence(all), f64::min)
            }
            SelectionMetric::UseRatio => {
                // Add-one smoothing outside the class, so that a term seen once does not rank
                // first.
                let ratio = |(count, size): (f64, f64)| {
                    (count / size)
                        / ((with_term.page_count - count + 1.0) / (all.page_count - size + 1.0))
                };
                with_term.zip_counts(all).map(ratio).fold(0.0, f64::max)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vectors::TermCounts;

    fn compute_score(metric: SelectionMetric, pages: [&str; 4], term: &str) -> f64 {
        let parse_page =
            |page: &str| page.split(',').map(|term| (term.to_owned(), 3)).collect::<TermCounts>();
        let term_counts = pages.map(parse_page);
        TermScorer::new(&InvertedIndex::new(&term_counts), &[0, 0, 1, 1]).score_term(metric, term)
    }

    #[test]
    fn each_metric_matches_its_formula() {
        let pages = ["half,most,all", "half,most,all", "most,all", "all"];
        for (metric, expected) in [
            (SelectionMetric::WordCount, [6.0, 9.0, 12.0]),
            (SelectionMetric::DocumentFrequency, [2.0, 3.0, 4.0]),
            (SelectionMetric::Idf, [std::f64::consts::LN_2, 0.2877, 0.0]),
            (SelectionMetric::InformationGain, [1.0, 0.3113, 0.0]),
            (SelectionMetric::KlDivergence, [0.5, 0.0613, 0.0]),
            (SelectionMetric::UseRatio, [3.0, 1.5, 1.0]),
        ] {
            for (term, expected) in ["half", "most", "all"].into_iter().zip(expected) {
                let score = compute_score(metric, pages, term);
                assert!((score - expected).abs() < 1e-4, "{metric:?} of {term} is {score}");
            }
        }
    }

    #[test]
    fn bigram_scores_only_for_information_beyond_its_words() {
        let first = "hot,dog,hot dog,sausage,hot sausage";
        let pages = [first, first, "hot,dog", "hot,dog"];
        assert_eq!(compute_score(SelectionMetric::KlDivergence, pages, "hot dog"), 0.5);
        assert_eq!(compute_score(SelectionMetric::KlDivergence, pages, "hot sausage"), 0.0);
    }
}
