//! Merges the clusters that are fragments of one topic.

use std::collections::BTreeMap;

use super::frequencies::{BackgroundFrequencies, DocumentFrequencies};
use super::group::Group;
use super::page::Page;
use super::select_by_index;

/// Clusters merge if their centroids have this cosine, by words alone and with embeddings.
const MIN_WORD_COSINE: f32 = 0.22;
const MIN_JOINT_COSINE: f32 = 0.32;

/// `clusters` are indices into `pages`. `examples` has the frequencies in existing categories.
pub fn merge_fragments(
    clusters: Vec<Group>,
    pages: &[&Page],
    examples: &DocumentFrequencies,
) -> Vec<Group> {
    let mut merged = Vec::<Group>::new();
    let mut indices_by_stem = BTreeMap::new();
    for cluster in clusters {
        let stem = find_key_stem(&select_by_index(pages, &cluster.members), examples);
        let next = merged.len();
        match stem.map_or(next, |stem| *indices_by_stem.entry(stem).or_insert(next)) {
            index if index == next => merged.push(cluster),
            index => merged[index].merge(cluster),
        }
    }
    let has_embeddings = pages.iter().any(|page| page.embedding.is_some());
    merge_by_cosine(merged, if has_embeddings { MIN_JOINT_COSINE } else { MIN_WORD_COSINE })
}

/// Returns the stem that best distinguishes `cluster` from `examples`, among those that most of
/// its pages have. Two clusters with the same one would compete for one name.
fn find_key_stem(cluster: &[&Page], examples: &DocumentFrequencies) -> Option<u32> {
    let score = |(stem, count): (u32, usize)| {
        let fraction = count as f32 / cluster.len() as f32;
        let example_count = examples.counts.get(&stem).copied().unwrap_or(0);
        let example_fraction = (example_count + 1) as f32 / (examples.page_count() + 1) as f32;
        (fraction > 0.5 && fraction > 2.0 * example_fraction)
            .then(|| (fraction * (fraction / example_fraction).ln(), stem))
    };
    let scored = DocumentFrequencies::from_pages(cluster).counts.into_iter().filter_map(score);
    scored.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map(|(_, stem)| stem)
}

/// Agglomerative clustering, which stops when no two clusters have `min_cosine`.
fn merge_by_cosine(mut clusters: Vec<Group>, min_cosine: f32) -> Vec<Group> {
    let compute_cosine = |a: &Group, b: &Group| a.estimate_cosine(&b.members, b.cohesion);
    // The lower triangle of the matrix.
    let mut cosines: Vec<Vec<f32>> = (clusters.iter().enumerate())
        .map(|(row, a)| clusters[..row].iter().map(|b| compute_cosine(a, b)).collect())
        .collect();
    while let Some((removed, kept)) = find_maximum(&cosines, min_cosine) {
        let fragment = clusters.remove(removed);
        clusters[kept].merge(fragment);
        cosines.remove(removed);
        cosines[removed..].iter_mut().for_each(|row| _ = row.remove(removed));
        for other in (0..clusters.len()).filter(|&other| other != kept) {
            cosines[other.max(kept)][other.min(kept)] =
                compute_cosine(&clusters[kept], &clusters[other]);
        }
    }
    clusters
}

/// Returns the row and column of the greatest value, if it is at least `minimum`.
fn find_maximum(rows: &[Vec<f32>], minimum: f32) -> Option<(usize, usize)> {
    let cells = rows.iter().enumerate().flat_map(|(row, values)| {
        values.iter().enumerate().map(move |(column, &value)| (value, (row, column)))
    });
    let candidates = cells.filter(|&(value, _)| value >= minimum);
    candidates.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cell)| cell)
}
