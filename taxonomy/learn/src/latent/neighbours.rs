//! Nearest-neighbour smoothing of LSA points. Short texts give noisy points, and few dimensions
//! lose rare words. Neighbours found with the full vectors compensate for both.

use rayon::prelude::*;

use super::joint_vector::JointVectorizer;
use super::page::Page;
use super::point::{DIMENSIONS, Point, add_scaled, dot, normalize_prefix};
use super::sample_items;
use super::vector_index::VectorIndex;

/// Number of pages sampled as neighbour candidates.
const MAX_ANCHORS: usize = 3000;
const MAX_NEIGHBOURS: usize = 10;

/// Projects each page's point onto the mean direction of its neighbourhood.
pub fn smooth_by_neighbours(
    pages: &[&Page],
    points: &[Point],
    vectorizer: &JointVectorizer,
) -> Vec<Point> {
    let anchors: Vec<_> = sample_items(pages, MAX_ANCHORS).into_iter().copied().collect();
    let anchors = VectorIndex::new(&anchors, vectorizer);
    let count = (pages.len().isqrt() / 2).clamp(2, MAX_NEIGHBOURS);
    let links: Vec<_> = pages
        .par_iter()
        .map(|page| anchors.find_nearest(&vectorizer.vectorize(page), count))
        .collect();

    // Average the pages linked to each anchor, then the anchors linked to each page.
    let normalize =
        |point: &Point| normalize_prefix(point, DIMENSIONS).unwrap_or([0.0; DIMENSIONS]);
    let mut centroids = vec![[0.0; DIMENSIONS]; anchors.vectors().len()];
    for (links, point) in links.iter().zip(points.iter().map(normalize)) {
        links
            .iter()
            .for_each(|&(anchor, weight)| add_scaled(&mut centroids[anchor], &point, weight));
    }
    centroids.iter_mut().for_each(|centroid| *centroid = normalize(centroid));
    let smooth = |(links, point): (&Vec<(usize, f32)>, &Point)| {
        let mut sum = [0.0; DIMENSIONS];
        links.iter().for_each(|&(anchor, weight)| add_scaled(&mut sum, &centroids[anchor], weight));
        let direction = normalize(&sum);
        let projection = dot(point, &direction).max(0.0);
        direction.map(|value| value * projection)
    };
    links.iter().zip(points).map(smooth).collect()
}
