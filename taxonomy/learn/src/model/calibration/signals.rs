//! Input features of the confidence model for one search step. All nodes share one model, so that
//! nodes with few pages benefit from the data of the others.

use super::logistic::LogisticRegression;
use crate::model::search::{Step, TreeSearch};

pub const SIGNAL_COUNT: usize = 13;

pub type Signals = [f32; SIGNAL_COUNT];

/// Without observations, a step's confidence is about its fraction of the probability mass.
pub const PRIOR: LogisticRegression =
    LogisticRegression([0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);

/// `step` must be on the best path.
pub fn extract_signals(search: &TreeSearch, step: &Step) -> Signals {
    let parent = &search.steps[step.parent];
    let best = search.terminals.first().map_or(step, |&end| &search.steps[end]);
    let log_odds = |part: f32, total: f32| {
        let fraction = part / total;
        ((fraction + 0.001) / ((1.0 - fraction).max(0.0) + 0.001)).ln()
    };
    let total = search.steps[0].mass;
    let is_first = f32::from(parent.choice_count == 0);
    [
        1.0,
        log_odds(step.mass, total),
        log_odds(step.mass, parent.mass),
        step.margin.clamp(-1.5, 1.5),
        step.margin_gap.clamp(-2.0, 2.0),
        step.lift.clamp(-1.0, 2.0),
        parent.cost.sqrt(),
        (best.cost - step.cost).max(0.0).sqrt(),
        (step.example_count as f32).ln_1p() / 4.0,
        is_first,
        is_first * log_odds(step.mass, total),
        f32::from(step.choice_count.min(4)) / 2.0,
        step.similarity.map_or(0.0, |similarity| 4.0 * (similarity - 0.4)),
    ]
}
