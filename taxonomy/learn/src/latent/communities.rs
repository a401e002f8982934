//! Finds the communities of a nearest-neighbour graph with the Louvain method (Blondel, Guillaume,
//! Lambiotte and Lefebvre, 2008). Unlike k-means, it needs no cluster count, and finds a topic of
//! ten pages among thousands.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::vector_index::VectorIndex;

const NEIGHBOUR_COUNT_RANGE: RangeInclusive<usize> = 3..=10;
/// The modularity's resolution is the page count divided by this, so that the size of a community
/// does not grow with the graph.
const PAGES_PER_RESOLUTION_UNIT: f32 = 70.0;
const MAX_PASSES: usize = 10;

/// Each node's neighbours and edge weights. It is symmetric.
type Graph = Vec<BTreeMap<usize, f32>>;

/// Partitions the first `page_count` pages of `index`, and returns each community's page indices in
/// ascending order.
pub fn find_communities(index: &VectorIndex, page_count: usize) -> Vec<Vec<usize>> {
    let resolution = (page_count as f32 / PAGES_PER_RESOLUTION_UNIT).max(1.0);
    let mut graph = build_graph(index, page_count);
    let mut communities: Vec<_> = (0..page_count).map(|page| vec![page]).collect();
    loop {
        let (labels, count) = renumber_labels(move_nodes(&graph, resolution));
        if count == graph.len() {
            communities.iter_mut().for_each(|community| community.sort_unstable());
            return communities;
        }
        let mut merged_graph: Graph = vec![BTreeMap::new(); count];
        let mut merged_communities = vec![Vec::new(); count];
        for ((edges, pages), &label) in graph.into_iter().zip(communities).zip(&labels) {
            merged_communities[label].extend(pages);
            for (neighbour, weight) in edges {
                *merged_graph[label].entry(labels[neighbour]).or_default() += weight;
            }
        }
        graph = merged_graph;
        communities = merged_communities;
    }
}

fn build_graph(index: &VectorIndex, page_count: usize) -> Graph {
    let count =
        page_count.isqrt().clamp(*NEIGHBOUR_COUNT_RANGE.start(), *NEIGHBOUR_COUNT_RANGE.end());
    // A page is usually its own nearest neighbour.
    let vectors = index.vectors()[..page_count].par_iter();
    let nearest: Vec<_> = vectors.map(|vector| index.find_nearest(vector, count + 1)).collect();
    let mut graph: Graph = vec![BTreeMap::new(); page_count];
    for (page, neighbours) in nearest.into_iter().enumerate() {
        for (neighbour, similarity) in neighbours {
            if neighbour != page && neighbour < page_count {
                *graph[page].entry(neighbour).or_default() += similarity;
                *graph[neighbour].entry(page).or_default() += similarity;
            }
        }
    }
    graph
}

/// Moves each node to the neighbouring community with the highest modularity gain, until none
/// moves. Returns each node's community.
fn move_nodes(graph: &Graph, resolution: f32) -> Vec<usize> {
    let degrees: Vec<f32> = graph.iter().map(|edges| edges.values().sum()).collect();
    let penalty = resolution / degrees.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let mut community_degrees = degrees.clone();
    let mut labels: Vec<_> = (0..graph.len()).collect();
    for _ in 0..MAX_PASSES {
        let mut has_moved = false;
        for (node, edges) in graph.iter().enumerate() {
            let current = labels[node];
            let mut weights = BTreeMap::from([(current, 0.0)]);
            for (&neighbour, weight) in edges.iter().filter(|&(&neighbour, _)| neighbour != node) {
                *weights.entry(labels[neighbour]).or_default() += weight;
            }
            community_degrees[current] -= degrees[node];
            let compute_gain = |label: usize| -> f32 {
                weights[&label] - degrees[node] * community_degrees[label] * penalty
            };
            let best = weights.keys().fold(current, |best, &label| {
                if compute_gain(label) > compute_gain(best) { label } else { best }
            });
            community_degrees[best] += degrees[node];
            labels[node] = best;
            has_moved |= best != current;
        }
        if !has_moved {
            break;
        }
    }
    labels
}

/// Makes `labels` consecutive from 0, and returns them with the number of distinct ones.
fn renumber_labels(mut labels: Vec<usize>) -> (Vec<usize>, usize) {
    let mut numbers = BTreeMap::new();
    for label in &mut labels {
        let next = numbers.len();
        *label = *numbers.entry(*label).or_insert(next);
    }
    (labels, numbers.len())
}
