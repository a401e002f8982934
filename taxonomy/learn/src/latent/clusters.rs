//! Clusters unit vectors with smartcore's k-means, which minimizes `Σᵢ ‖xᵢ − centre(xᵢ)‖²`, and
//! selects `k` by silhouette score.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use rayon::prelude::*;
use smartcore::cluster::kmeans::{KMeans, KMeansParameters};
use smartcore::linalg::basic::matrix::DenseMatrix;

use super::point::{DIMENSIONS, Point, add_scaled, dot, normalize_prefix};
use super::sample_items;

/// Number of points sampled to fit the centres.
const SAMPLE_SIZE: usize = 1500;
/// A cluster needs this many pages, and at least 1% of all pages.
pub const MIN_CLUSTER_SIZE: usize = 4;
const MAX_ITERATIONS: usize = 15;
/// K-means finds a local optimum, so each `k` is run from several seeds. Their number is chosen to
/// fit about `CENTRE_BUDGET` centres in total, and clamped to this range.
const RESTART_RANGE: RangeInclusive<usize> = 2..=8;
const CENTRE_BUDGET: usize = 80;

/// The unit vector of each cluster's centre.
pub struct Clusters(Vec<Point>);

/// A page joins a cluster if its cosine to the centre is at least `cosine`, and exceeds that to any
/// other centre by `cosine_gap`.
#[derive(Clone, Copy)]
pub struct MembershipThresholds {
    pub cosine: f32,
    pub cosine_gap: f32,
}

/// The centre nearest to a point.
struct NearestCentre {
    cluster: usize,
    cosine: f32,
    /// Cosine to the second nearest centre.
    next_cosine: f32,
}

impl Clusters {
    /// Returns the point indices of each cluster, with the largest cluster and the most typical
    /// point first. Only the first `dimensions` coordinates are used.
    pub fn assign_points(
        points: &[Point],
        dimensions: usize,
        counts: RangeInclusive<usize>,
        thresholds: MembershipThresholds,
    ) -> Vec<Vec<usize>> {
        let sampled = sample_items(points, SAMPLE_SIZE).into_iter();
        let directions: Vec<_> =
            sampled.filter_map(|point| normalize_prefix(point, dimensions)).collect();
        let Some(clusters) = Self::fit_best(&directions, dimensions, counts) else {
            return Vec::new();
        };
        let mut groups = vec![Vec::new(); clusters.0.len()];
        for (page, point) in points.iter().enumerate() {
            let Some(direction) = normalize_prefix(point, dimensions) else { continue };
            let NearestCentre { cluster, cosine, next_cosine } = clusters.find_nearest(&direction);
            if cosine >= thresholds.cosine && cosine - next_cosine >= thresholds.cosine_gap {
                // Weight by the projection: one distinctive word gives a high cosine, but a short
                // vector.
                groups[cluster].push((cosine * dot(point, &direction), page));
            }
        }
        groups.retain(|group| group.len() >= MIN_CLUSTER_SIZE);
        groups.sort_by_key(|group| Reverse(group.len()));
        let sort_by_typicality = |mut group: Vec<(f32, usize)>| {
            group.sort_by(|a, b| b.0.total_cmp(&a.0));
            group.into_iter().map(|(_, page)| page).collect()
        };
        groups.into_iter().map(sort_by_typicality).collect()
    }

    /// Returns the clustering with the best silhouette score.
    fn fit_best(
        directions: &[Point],
        dimensions: usize,
        counts: RangeInclusive<usize>,
    ) -> Option<Self> {
        let values =
            directions.iter().flat_map(|point| &point[..dimensions]).map(|&value| f64::from(value));
        let matrix =
            DenseMatrix::new(directions.len(), dimensions, values.collect(), false).ok()?;
        let max_count = (*counts.end()).min(directions.len() / MIN_CLUSTER_SIZE);
        let counts = (*counts.start()).min(max_count).max(2)..=max_count;
        let restarts = CENTRE_BUDGET / counts.clone().sum::<usize>().max(1);
        let restarts = restarts.clamp(*RESTART_RANGE.start(), *RESTART_RANGE.end()) as u64;
        let runs: Vec<_> = counts.flat_map(|k| (0..restarts).map(move |seed| (k, seed))).collect();
        let scored = runs.into_par_iter().filter_map(|(k, seed)| {
            let parameters = KMeansParameters { k, max_iter: MAX_ITERATIONS, seed: Some(seed) };
            let labels: Vec<u32> = KMeans::fit(&matrix, parameters).ok()?.predict(&matrix).ok()?;
            let clusters = Self::from_labels(directions, &labels, k)?;
            Some((clusters.compute_silhouette(directions), clusters))
        });
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, clusters)| clusters)
    }

    fn find_nearest(&self, direction: &Point) -> NearestCentre {
        let mut nearest = NearestCentre { cluster: 0, cosine: -1.0, next_cosine: -1.0 };
        for (cluster, cosine) in self.0.iter().map(|centre| dot(centre, direction)).enumerate() {
            if cosine > nearest.cosine {
                nearest = NearestCentre { cluster, cosine, next_cosine: nearest.cosine };
            } else {
                nearest.next_cosine = nearest.next_cosine.max(cosine);
            }
        }
        nearest
    }

    /// Returns `None` unless at least two clusters reach the minimum size.
    fn from_labels(directions: &[Point], labels: &[u32], count: usize) -> Option<Self> {
        let mut sums = vec![([0.0; DIMENSIONS], 0); count];
        for (direction, &label) in directions.iter().zip(labels) {
            let (sum, members) = sums.get_mut(label as usize)?;
            add_scaled(sum, direction, 1.0);
            *members += 1;
        }
        sums.retain(|&(_, members)| members >= MIN_CLUSTER_SIZE.max(directions.len() / 100));
        let centres: Vec<_> =
            sums.iter().filter_map(|(sum, _)| normalize_prefix(sum, DIMENSIONS)).collect();
        (centres.len() > 1).then_some(Self(centres))
    }

    /// Returns the simplified silhouette: the mean of `(b − a) / b`, where `a` and `b` are the
    /// cosine distances to the nearest and second nearest centre.
    fn compute_silhouette(&self, directions: &[Point]) -> f32 {
        let nearest = directions.iter().map(|direction| self.find_nearest(direction));
        let silhouette = |NearestCentre { cosine, next_cosine, .. }| {
            (cosine - next_cosine) / (1.0 - next_cosine).max(f32::EPSILON)
        };
        nearest.map(silhouette).sum::<f32>() / directions.len() as f32
    }
}
