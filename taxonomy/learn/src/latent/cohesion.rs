//! Measures the cohesion of a group of pages.

use hamcod_core::Document;

use super::lsa::LsaModel;
use super::page::Page;
use super::point::{DIMENSIONS, Point, add_scaled, dot, normalize_prefix};
use super::sample_items;
use crate::Model;

const MIN_PAGES: usize = 3;
/// Total sample size, divided equally so that a large sibling does not dominate the LSA.
const SAMPLE_SIZE: usize = 4000;
/// Lower bound on each sibling's sample size.
const MIN_GROUP_SAMPLE_SIZE: usize = 20;

impl Model {
    /// Returns the cohesion of each sibling's pages in `groups`, from 0 to 1, in their joint LSA
    /// space. `None` for a group with fewer than three pages that have words.
    pub fn compute_cohesions(&self, groups: &[Vec<Document>]) -> Vec<Option<f32>> {
        let group_sample_size = (SAMPLE_SIZE / groups.len().max(1)).max(MIN_GROUP_SAMPLE_SIZE);
        let read = |group| {
            let mut pages =
                Page::from_documents(&sample_items(group, group_sample_size), &self.lexicon, None);
            pages.retain(|page| !page.stems.is_empty());
            pages
        };
        let groups: Vec<_> = groups.iter().map(Vec::as_slice).map(read).collect();
        let lsa = LsaModel::fit(&groups.iter().flatten().collect::<Vec<_>>(), self);
        let compute_for_group = |pages: &Vec<Page>| {
            let lsa = lsa.as_ref()?;
            compute_cohesion(lsa.project_pages(&pages.iter().collect::<Vec<_>>()).into_iter())
        };
        groups.iter().map(compute_for_group).collect()
    }
}

/// Returns the square root of the mean pairwise cosine. This estimates the mean cosine to the
/// centroid without the bias of a small group, where each page influences the centroid.
pub fn compute_cohesion(points: impl ExactSizeIterator<Item = Point>) -> Option<f32> {
    let pages = points.len();
    let mut sum = [0.0; DIMENSIONS];
    let mut self_similarity = 0.0;
    for direction in points.filter_map(|point| normalize_prefix(&point, DIMENSIONS)) {
        add_scaled(&mut sum, &direction, 1.0);
        self_similarity += 1.0;
    }
    (pages >= MIN_PAGES).then(|| {
        let pairs = pages as f32 * (pages - 1) as f32;
        ((dot(&sum, &sum) - self_similarity) / pairs).clamp(0.0, 1.0).sqrt()
    })
}
