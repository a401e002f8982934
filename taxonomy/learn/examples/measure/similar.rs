//! Retrieves the training rows most similar to each test row: by BM25, by embeddings and by both.

use std::collections::{BTreeMap, HashMap};

use hamcod_core::Document;
use hamcod_learn::{Embedder, LabelledDocument, embedding_text, text};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::percent_true;

const MAX_LISTINGS: usize = 25_000;
const MAX_QUERIES: usize = 2000;
const RESULT_COUNT: usize = 5;
/// BM25 parameters, with tantivy's values.
const BM25_K1: f32 = 1.2;
const BM25_B: f32 = 0.75;

/// Reports precision at `RESULT_COUNT`, by exact category and by second-level category.
pub fn measure_similarity(
    mut train: Vec<LabelledDocument>,
    mut test: Vec<LabelledDocument>,
    embedder: &dyn Embedder,
) -> Value {
    let [listing_embeddings, query_embeddings] =
        [(&mut train, MAX_LISTINGS), (&mut test, MAX_QUERIES)].map(|(rows, limit)| {
            fastrand::Rng::with_seed(1).shuffle(rows);
            rows.truncate(limit);
            embedder
                .embed(&rows.iter().map(|row| embedding_text(&row.document)).collect::<Vec<_>>())
        });
    let bm25 = Bm25Index::from_rows(&train);
    let run_query = |index: usize| {
        let rank_by_cosine =
            |indices: &[usize]| {
                sort_by_score(indices.iter().map(|&other| {
                    (other, listing_embeddings[other].cosine(&query_embeddings[index]))
                }))
            };
        let bm25_ranking = bm25.search(&test[index].document);
        let rerank = |limit: usize| rank_by_cosine(&bm25_ranking[..limit.min(bm25_ranking.len())]);
        let rankings = [
            ("vectors", rank_by_cosine(&(0..train.len()).collect::<Vec<_>>())),
            ("words_50_then_vectors", rerank(50)),
            ("words_100_then_vectors", rerank(100)),
            ("words", bm25_ranking),
        ];
        rankings.map(|(method, ranking)| {
            (method, index, ranking.iter().take(RESULT_COUNT).copied().collect::<Vec<_>>())
        })
    };
    let results: Vec<_> = (0..test.len()).into_par_iter().flat_map_iter(run_query).collect();

    let mut outcomes = BTreeMap::<_, Vec<_>>::new();
    for (method, index, top_results) in results {
        for (level, depth) in [("category", usize::MAX), ("second_level", 2)] {
            let is_same_category = |&other: &usize| {
                train[other].category.prefix(depth) == test[index].category.prefix(depth)
            };
            // A missing result counts as a miss.
            let hits =
                (0..RESULT_COUNT).map(|rank| top_results.get(rank).is_some_and(is_same_category));
            outcomes.entry(format!("{level} by {method}")).or_default().extend(hits);
        }
    }
    json!(
        outcomes
            .into_iter()
            .map(|(method, hits)| (method, percent_true(hits.into_iter())))
            .collect::<BTreeMap<_, _>>()
    )
}

/// Maps each stem to its postings: a row index and a BM25 weight.
struct Bm25Index(HashMap<String, Vec<(usize, f32)>>);

impl Bm25Index {
    fn from_rows(rows: &[LabelledDocument]) -> Self {
        let rows: Vec<_> = rows.iter().map(|row| count_stems(&row.document)).collect();
        let lengths: Vec<f32> = rows.iter().map(|stems| stems.values().sum()).collect();
        let mean_length = lengths.iter().sum::<f32>() / rows.len() as f32;
        let mut postings = HashMap::<_, Vec<_>>::new();
        for (index, (stems, length)) in rows.into_iter().zip(&lengths).enumerate() {
            let damping = BM25_K1 * (1.0 - BM25_B + BM25_B * length / mean_length);
            for (stem, count) in stems {
                postings.entry(stem).or_default().push((index, count / (count + damping)));
            }
        }
        for stem_postings in postings.values_mut() {
            let idf = ((lengths.len() as f32 + 1.0) / (stem_postings.len() as f32 + 0.5)).ln();
            stem_postings.iter_mut().for_each(|(_, weight)| *weight *= idf);
        }
        Self(postings)
    }

    fn search(&self, document: &Document) -> Vec<usize> {
        let mut scores = HashMap::<usize, f32>::new();
        for &(index, weight) in
            count_stems(document).keys().filter_map(|stem| self.0.get(stem)).flatten()
        {
            *scores.entry(index).or_default() += weight;
        }
        sort_by_score(scores.into_iter())
    }
}

fn count_stems(document: &Document) -> BTreeMap<String, f32> {
    let language = text::detect_language(document);
    let mut counts = BTreeMap::new();
    text::tokenize(&embedding_text(document), |_, word| {
        if !text::is_stop_word(language, word) {
            *counts.entry(text::stem(language, word).into_owned()).or_default() += 1.0;
        }
    });
    counts
}

fn sort_by_score(scored: impl Iterator<Item = (usize, f32)>) -> Vec<usize> {
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    scored.into_iter().map(|(index, _)| index).collect()
}
