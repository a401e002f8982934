//! Updates a very large node with a few rows, in time independent of its size.
//!
//! A patch `v` is a second set of term weights, added to the first. It minimizes
//! `½‖v‖² + Σᵢ Cᵢ max(0, 1 − yᵢ (oᵢ + v·xᵢ))²` over the recent rows and a sample of the others. The
//! offset `oᵢ` is the existing margin, raised to zero loss for a sampled row, so that only a
//! regression is penalized. That keeps a correction out of the terms that many pages share.

use rayon::prelude::*;

use super::block::{Block, Layout};
use super::problem::{PASSES, Problem};
use super::row::Row;
use super::solver::Solver;
use super::weights::Weights;
use crate::features::ModelInput;
use crate::simd::{LANES, Lanes};

impl Problem<'_> {
    /// `solved` must have the same classes. Its previous patch is replaced, not extended.
    pub fn solve_patch(self, solved: &Weights, is_recent: impl Fn(u32) -> bool + Sync) -> Weights {
        let base = solved.with_patch(None);
        let pages = self.group_rows();
        let vectors = self.build_vectors(&pages, 1.0, |_| false);
        let compute_margins = |rows: &&[Row]| {
            let Row { features, embedding, .. } = rows[0];
            let mut margins = Vec::new();
            base.compute_margins(ModelInput { features, embedding }, &mut margins);
            margins
        };
        let margins: Vec<_> = pages.par_iter().map(compute_margins).collect();
        let all = (0..pages.len() as u32).collect::<Vec<_>>();
        let cost = self.compute_cost(pages.len());
        let solve_block = |first_class: usize| {
            let sample_and_offsets = |(index, rows): (usize, &&[Row])| {
                let sample =
                    self.build_sample(rows, vectors.get_features(index), first_class, cost);
                let signs = sample.signs();
                let is_recent = is_recent(rows[0].page);
                let offsets = Lanes::from_fn(|lane| {
                    let margin = margins[index][first_class + lane];
                    let sign = signs.0[lane];
                    if is_recent || margin * sign > 1.0 { margin } else { sign }
                });
                (sample, offsets)
            };
            let (samples, offsets) = pages.iter().enumerate().map(sample_and_offsets).unzip();
            let zeros = vec![Lanes::default(); vectors.ids.len()];
            let mut solver = Solver::new(samples, Lanes::from_fn(|_| 1.0), zeros);
            solver.offsets = offsets;
            solver.run_passes(&all, PASSES);
            Block::new(&solver, &vectors, Layout::Sparse)
        };
        let blocks =
            (0..self.class_count).into_par_iter().step_by(LANES).map(solve_block).collect();
        base.with_patch(Some(Weights::new(blocks, &vectors.ids, None, Layout::Sparse)))
    }
}
