//! Builds one node's training problem and runs the solver on sixteen classes at a time.

use rayon::prelude::*;

use super::block::{Block, Layout};
use super::centered_embeddings::CenteredEmbeddings;
use super::duals::Duals;
use super::embedding_solver::EmbeddingSolver;
use super::prior::compute_naive_bayes_prior;
use super::row::{Polarity, Row};
use super::solver::{Sample, Solver};
use super::vectors::NodeVectors;
use super::weights::Weights;
use crate::budget::MemoryBudget;
use crate::features::Feature;
use crate::simd::{LANES, Lanes};

/// `C` for an imported page, at a mean class size of 1.
const BASE_COST: f32 = 2.5;
/// `C` is divided by the mean class size to this power.
const COST_DECAY_EXPONENT: f32 = 0.17;
/// Multiplies `C` with embeddings, which increase the norm of a page's vector.
const EMBEDDING_COST_FACTOR: f32 = 0.6;
/// In a node with a kernel whose pages have fewer features than this on average, term features are
/// scaled down in proportion: a few words are weak evidence, and the embedding covers them all.
const FULL_SCALE_FEATURE_COUNT: f32 = 100.0;
const MIN_TERM_SCALE: f32 = 0.45;
/// Multiplies `C` for positives by the ratio of the mean class size to their class's size, to this
/// power.
const BALANCE_EXPONENT: f32 = 0.3;
pub(super) const PASSES: usize = 4;
/// Pass counts before and after the held-out pages are added.
const PASSES_BEFORE_HOLDOUT: usize = 3;
const PASSES_AFTER_HOLDOUT: usize = 2;

/// The training input of one node's SVMs.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub rows: &'a [Row<'a>],
    pub class_count: usize,
    /// One past the highest feature id.
    pub vocabulary_size: usize,
    pub budget: MemoryBudget,
}

/// A subset of the pages, and the number of passes over it.
#[derive(Clone, Copy)]
enum Passes {
    Training(usize),
    HeldOut(usize),
    All(usize),
}

impl<'a> Problem<'a> {
    pub fn solve(self) -> Weights {
        self.solve_without(|_| false)
    }

    pub fn solve_without(self, is_held_out: impl Fn(u32) -> bool) -> Weights {
        let [weights] = self.solve_in_stages(is_held_out, [&[Passes::Training(PASSES)]], None);
        weights
    }

    /// Warm-starts from `duals`, which must come from a problem with the same classes, and
    /// overwrites them.
    pub fn solve_warm(self, duals: &mut Duals) -> Weights {
        let [weights] = self.solve_in_stages(|_| false, [&[Passes::Training(PASSES)]], Some(duals));
        weights
    }

    /// Returns the weights without the held-out pages, then with them. The second solution is
    /// warm-started from the first, so it adds little time.
    pub fn solve_with_holdout(self, is_held_out: impl Fn(u32) -> bool) -> [Weights; 2] {
        let stages = [
            &[Passes::Training(PASSES_BEFORE_HOLDOUT)][..],
            &[Passes::HeldOut(1), Passes::All(PASSES_AFTER_HOLDOUT)],
        ];
        self.solve_in_stages(is_held_out, stages, None)
    }

    /// Returns the weights after each of `stages`.
    fn solve_in_stages<const N: usize>(
        self,
        is_held_out: impl Fn(u32) -> bool,
        stages: [&[Passes]; N],
        duals: Option<&mut Duals>,
    ) -> [Weights; N] {
        let pages = self.group_rows();
        let centered = CenteredEmbeddings::new(&pages, self.class_count, self.budget, &is_held_out);
        let has_kernel = centered.as_ref().is_some_and(|centered| !centered.gram.is_empty());
        let term_scale = if has_kernel { compute_term_scale(&pages) } else { 1.0 };
        let vectors = self.build_vectors(&pages, term_scale, &is_held_out);
        let all: Vec<u32> = (0..pages.len() as u32).collect();
        let (held_out, training): (Vec<u32>, Vec<u32>) =
            all.iter().partition(|&&index| is_held_out(pages[index as usize][0].page));

        let layout =
            Layout::choose(self.class_count, vectors.ids.len(), self.vocabulary_size, self.budget);
        let cost = self.compute_cost(pages.len())
            * if centered.is_some() { EMBEDDING_COST_FACTOR / term_scale } else { 1.0 };
        let positive_costs = self.compute_positive_costs();
        let fingerprint =
            |rows: &&[Row]| rows.iter().fold(0, |fingerprint, row| fingerprint ^ row.fingerprint);
        let fingerprints =
            duals.is_some().then(|| pages.iter().map(fingerprint).collect::<Vec<_>>());
        let warm_start =
            duals.as_deref().zip(fingerprints.as_ref()).and_then(|(duals, fingerprints)| {
                Some((duals, duals.find_previous_indices(fingerprints)?))
            });
        let solve_block = |first_class: usize| {
            let samples: Vec<_> = (pages.iter().enumerate())
                .map(|(index, rows)| {
                    self.build_sample(rows, vectors.get_features(index), first_class, cost)
                })
                .collect();
            let prior = compute_naive_bayes_prior(
                training.iter().map(|&index| &samples[index as usize]),
                &vectors.page_counts,
            );
            let costs =
                Lanes::from_fn(|lane| *positive_costs.get(first_class + lane).unwrap_or(&1.0));
            let mut solver = Solver::new(samples, costs, prior);
            solver.embedding_solver =
                centered.as_ref().map(|centered| EmbeddingSolver::new(centered, first_class));
            if let Some((duals, indices)) = &warm_start {
                let block = &duals.blocks[first_class / LANES];
                solver.restore_duals(
                    indices
                        .iter()
                        .map(|index| index.map_or(Lanes::default(), |index| block[index as usize])),
                );
                let new: Vec<_> =
                    all.iter().copied().filter(|&page| indices[page as usize].is_none()).collect();
                [&new, &all, &new].into_iter().for_each(|pages| solver.run_passes(pages, 1));
            }
            let blocks = stages.map(|stage| {
                for &passes in stage.iter().filter(|_| warm_start.is_none()) {
                    match passes {
                        Passes::Training(count) => solver.run_passes(&training, count),
                        Passes::HeldOut(count) => solver.run_passes(&held_out, count),
                        Passes::All(count) => solver.run_passes(&all, count),
                    }
                }
                Block::new(&solver, &vectors, layout)
            });
            (blocks, if fingerprints.is_some() { solver.duals } else { Vec::new() })
        };
        let (blocks, final_duals): (Vec<_>, Vec<_>) =
            (0..self.class_count).into_par_iter().step_by(LANES).map(solve_block).unzip();
        if let Some((duals, fingerprints)) = duals.zip(fingerprints) {
            *duals = Duals { fingerprints, blocks: final_duals };
        }
        let mut blocks: Vec<_> = blocks.into_iter().map(<[Block; N]>::into_iter).collect();
        std::array::from_fn(|_| {
            Weights::new(
                blocks.iter_mut().filter_map(Iterator::next).collect(),
                &vectors.ids,
                centered.as_ref(),
                layout,
            )
        })
    }

    /// Returns the rows grouped by page and sorted by class.
    pub(super) fn group_rows(self) -> Vec<&'a [Row<'a>]> {
        let mut pages: Vec<_> = self.rows.chunk_by(|a, b| a.page == b.page).collect();
        pages.sort_by_cached_key(|rows| rows[0].class);
        pages
    }

    /// `pages` is the result of `group_rows`.
    pub(super) fn build_vectors(
        self,
        pages: &[&[Row]],
        term_scale: f32,
        is_held_out: impl Fn(u32) -> bool,
    ) -> NodeVectors {
        let labelled = pages.iter().map(|rows| {
            let Row { features, page, class, polarity, .. } = rows[0];
            (features, (polarity == Polarity::Positive && !is_held_out(page)).then_some(class))
        });
        NodeVectors::new(&labelled.collect::<Vec<_>>(), self.vocabulary_size, term_scale)
    }

    pub(super) fn compute_cost(self, page_count: usize) -> f32 {
        BASE_COST * (page_count as f32 / self.class_count as f32).powf(-COST_DECAY_EXPONENT)
    }

    /// Builds one page's sample for the sixteen classes starting at `first_class`.
    pub(super) fn build_sample<'v>(
        self,
        rows: &[Row],
        features: &'v [Feature],
        first_class: usize,
        cost: f32,
    ) -> Sample<'v> {
        let all_lanes = u16::MAX >> (first_class + LANES).saturating_sub(self.class_count);
        let mut sample = Sample { features, cost: 0.0, positive: 0, active: 0 };
        for row in rows {
            let lane = (row.class as usize).wrapping_sub(first_class);
            let bit = if lane < LANES { 1 << lane } else { 0 };
            sample.cost = sample.cost.max(row.weight);
            match row.polarity {
                Polarity::Positive => {
                    (sample.positive, sample.active) = (sample.positive | bit, all_lanes)
                }
                Polarity::Negative => sample.active |= bit,
            }
        }
        sample.cost *= cost;
        sample
    }

    fn compute_positive_costs(self) -> Vec<f32> {
        let mut sizes = vec![0.0; self.class_count];
        for row in self.rows.iter().filter(|row| row.polarity == Polarity::Positive) {
            sizes[row.class as usize] += 1.0;
        }
        let mean = sizes.iter().sum::<f32>() / self.class_count as f32;
        sizes.iter().map(|size| (mean.max(1.0) / size.max(1.0)).powf(BALANCE_EXPONENT)).collect()
    }
}

/// Category names are excluded from the mean. A node that has only names is not scaled.
fn compute_term_scale(pages: &[&[Row]]) -> f32 {
    let (page_count, feature_count) = (pages.iter().filter(|rows| !rows[0].is_name))
        .fold((0, 0), |(count, sum), rows| (count + 1, sum + rows[0].features.len()));
    if page_count == 0 {
        return 1.0;
    }
    (feature_count as f32 / page_count as f32 / FULL_SCALE_FEATURE_COUNT).clamp(MIN_TERM_SCALE, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn term_scale_follows_page_length_and_ignores_names() {
        let features = [Feature::default(); 300];
        let create_row = |feature_count: usize, is_name| Row {
            features: &features[..feature_count],
            embedding: None,
            page: 0,
            fingerprint: 0,
            class: 0,
            polarity: Polarity::Positive,
            weight: 1.0,
            is_name,
        };
        let name = [create_row(5, true)];
        let scales = [10, 75, 300]
            .map(|feature_count| compute_term_scale(&[&[create_row(feature_count, false)], &name]));
        assert_eq!(scales, [MIN_TERM_SCALE, 0.75, 1.0]);
        assert_eq!(compute_term_scale(&[&name]), 1.0);
    }
}
