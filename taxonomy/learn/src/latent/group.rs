//! A group of pages, with its similarity to every page of an index.

use super::vector_index::VectorIndex;

/// Lower bound on a cohesion, which is a divisor.
pub const MIN_COHESION: f32 = 0.005;

pub struct Group {
    pub members: Vec<usize>,
    /// The mean similarity of two distinct members.
    pub cohesion: f32,
    /// For each page, the sum of its similarities to the members other than itself.
    sums: Vec<f32>,
}

impl Group {
    pub fn new(index: &VectorIndex, members: Vec<usize>) -> Self {
        let sums = index.sum_similarities(&members);
        Self::from_sums(members, sums)
    }

    fn from_sums(mut members: Vec<usize>, sums: Vec<f32>) -> Self {
        members.sort_unstable();
        let pair_count = members.len() * members.len().saturating_sub(1);
        let pair_sum: f32 = members.iter().map(|&page| sums[page]).sum();
        let cohesion = (pair_sum / pair_count.max(1) as f32).max(MIN_COHESION);
        Self { members, cohesion, sums }
    }

    /// Adds the members of `other`, which must be disjoint from this group.
    pub fn merge(&mut self, other: Self) {
        let sums = self.sums.iter().zip(other.sums).map(|(own, other)| own + other).collect();
        *self = Self::from_sums([&self.members[..], &other.members].concat(), sums);
    }

    pub fn contains(&self, page: usize) -> bool {
        self.members.binary_search(&page).is_ok()
    }

    /// Returns the mean similarity of `page` to the members other than itself.
    pub fn get_similarity(&self, page: usize) -> f32 {
        self.sums[page] / (self.members.len() - usize::from(self.contains(page))).max(1) as f32
    }

    /// Returns the sum of the similarities of `pages` to the members other than themselves.
    pub fn sum_similarities(&self, pages: &[usize]) -> f32 {
        pages.iter().map(|&page| self.sums[page]).sum()
    }

    /// Returns the mean similarity of a member to one of `pages`, which must not be members.
    pub fn compute_mean_similarity(&self, pages: &[usize]) -> f32 {
        self.sum_similarities(pages) / (self.members.len() * pages.len()).max(1) as f32
    }

    /// Returns the standard deviation of the similarities of `pages`, which must not be members.
    pub fn compute_standard_deviation(&self, pages: &[usize]) -> f32 {
        let mean = self.compute_mean_similarity(pages);
        let squares = pages.iter().map(|&page| (self.get_similarity(page) - mean).powi(2));
        (squares.sum::<f32>() / pages.len().max(1) as f32).sqrt()
    }

    /// Estimates the cosine between this group's centroid and that of `pages`, whose cohesion is
    /// `cohesion`. The cosine of the sample centroids would be lower the smaller the groups are.
    pub fn estimate_cosine(&self, pages: &[usize], cohesion: f32) -> f32 {
        self.compute_mean_similarity(pages) / (self.cohesion * cohesion).sqrt()
    }
}
