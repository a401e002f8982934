//! Latent semantic analysis by randomized SVD (Halko, Martinsson and Tropp, 2011). Power iteration
//! on the sparse rows finds a small subspace, and smartcore's dense SVD finds the axes within it.

use rayon::prelude::*;
use smartcore::linalg::basic::arrays::Array;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linalg::traits::svd::SVDDecomposable;

use super::frequencies::BackgroundFrequencies;
use super::joint_vector::JointVectorizer;
use super::neighbours::smooth_by_neighbours;
use super::page::Page;
use super::point::{DIMENSIONS, MIN_NORM, Point, add_scaled, dot};
use super::sample_items;
use super::tf_idf::Row;
use crate::counts::count_occurrences;

/// Number of pages sampled for fitting.
const SAMPLE_SIZE: usize = 6000;
const POWER_ITERATIONS: usize = 6;
/// A dimension is significant if its singular value exceeds that of permuted data by this factor.
const SIGNIFICANCE_RATIO: f32 = 1.03;

pub struct LsaModel {
    vectorizer: JointVectorizer,
    /// The coordinates of each input column, by descending singular value.
    components: Vec<Point>,
    /// The singular value of each dimension.
    singular_values: Point,
}

impl LsaModel {
    pub fn fit(pages: &[&Page], background: &dyn BackgroundFrequencies) -> Option<Self> {
        let pages: Vec<&Page> = sample_items(pages, SAMPLE_SIZE).into_iter().copied().collect();
        let vectorizer = JointVectorizer::new(&pages, background);
        let rows: Vec<Row> = pages.iter().map(|page| vectorizer.to_row(page)).collect();
        let basis = find_dominant_subspace(&rows, vectorizer.column_count());
        let mut gram = vec![0.0; DIMENSIONS * DIMENSIONS];
        for point in rows.iter().map(|row| project(row, &basis)) {
            for (cells, a) in gram.chunks_mut(DIMENSIONS).zip(point) {
                cells.iter_mut().zip(point).for_each(|(cell, b)| *cell += f64::from(a * b));
            }
        }
        let svd = DenseMatrix::new(DIMENSIONS, DIMENSIONS, gram, true).ok()?.svd().ok()?;
        let singular_vectors: [Point; DIMENSIONS] = std::array::from_fn(|axis| {
            std::array::from_fn(|index| *svd.V.get((index, axis)) as f32)
        });
        Some(Self {
            vectorizer,
            components: basis
                .iter()
                .map(|column| singular_vectors.each_ref().map(|axis| dot(axis, column)))
                .collect(),
            singular_values: std::array::from_fn(|axis| svd.s[axis].sqrt() as f32),
        })
    }

    /// A point's norm shows how much of the page the components explain.
    pub fn project_pages(&self, pages: &[&Page]) -> Vec<Point> {
        pages
            .par_iter()
            .map(|page| project(&self.vectorizer.to_row(page), &self.components))
            .collect()
    }

    /// Returns the points after neighbour smoothing, which cluster better.
    pub fn project_smoothed(&self, pages: &[&Page]) -> Vec<Point> {
        smooth_by_neighbours(pages, &self.project_pages(pages), &self.vectorizer)
    }

    /// Counts the dimensions whose singular values exceed those with the words permuted across
    /// pages (Horn's parallel analysis). The first, which is common to all pages, always counts.
    pub fn count_significant_dimensions(
        pages: &[&Page],
        background: &dyn BackgroundFrequencies,
    ) -> Option<usize> {
        let fit_stems = |stems: Vec<Vec<u32>>| {
            let pages: Vec<_> =
                stems.into_iter().map(|stems| Page { stems, ..Page::default() }).collect();
            Self::fit(&pages.iter().collect::<Vec<_>>(), background)
        };
        let pages = sample_items(pages, SAMPLE_SIZE);
        let observed = fit_stems(pages.iter().map(|page| page.stems.clone()).collect())?;
        let distinct: Vec<_> = pages.iter().map(|page| count_occurrences(&page.stems)).collect();
        let mut shuffled_stems = distinct.concat();
        fastrand::Rng::with_seed(1).shuffle(&mut shuffled_stems);
        let mut shuffled_stems = shuffled_stems.into_iter();
        let take_stems = |page: &Vec<_>| {
            shuffled_stems
                .by_ref()
                .take(page.len())
                .flat_map(|(stem, count)| std::iter::repeat_n(stem, count))
                .collect()
        };
        let permuted = fit_stems(distinct.iter().map(take_stems).collect())?;
        let is_significant = |&axis: &usize| {
            observed.singular_values[axis]
                > SIGNIFICANCE_RATIO * permuted.singular_values[axis].max(1.0)
        };
        Some(1 + (1..DIMENSIONS).take_while(is_significant).count())
    }
}

/// Returns an orthonormal basis of the dominant subspace, as each column's coordinates.
fn find_dominant_subspace(rows: &[Row], columns: usize) -> Vec<Point> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut basis: Vec<Point> =
        (0..columns).map(|_| std::array::from_fn(|_| rng.f32() - 0.5)).collect();
    for _ in 0..POWER_ITERATIONS {
        let mut next = vec![[0.0; DIMENSIONS]; columns];
        for row in rows {
            let point = project(row, &basis);
            row.iter().for_each(|&(column, value)| add_scaled(&mut next[column], &point, value));
        }
        orthonormalize(&mut next);
        basis = next;
    }
    basis
}

/// Modified Gram–Schmidt on the columns. One that depends on those before it becomes zero.
fn orthonormalize(rows: &mut [Point]) {
    let norm =
        |rows: &[Point], axis: usize| rows.iter().map(|row| row[axis].powi(2)).sum::<f32>().sqrt();
    let norms: Point = std::array::from_fn(|axis| norm(rows, axis));
    for axis in 0..DIMENSIONS {
        let residual = norm(rows, axis);
        let scale = if residual > MIN_NORM * norms[axis] { residual.recip() } else { 0.0 };
        let mut overlaps = [0.0; DIMENSIONS];
        for row in rows.iter_mut() {
            row[axis] *= scale;
            add_scaled(&mut overlaps, row, row[axis]);
        }
        overlaps[..=axis].fill(0.0);
        rows.iter_mut().for_each(|row| add_scaled(row, &overlaps, -row[axis]));
    }
}

fn project(row: &Row, columns: &[Point]) -> Point {
    let mut point = [0.0; DIMENSIONS];
    row.iter().for_each(|&(column, value)| add_scaled(&mut point, &columns[column], value));
    point
}
