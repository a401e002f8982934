//! Lazy greedy selection among candidates whose utility never increases.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Ordered by last computed utility. The lower index wins a tie.
pub struct LazyGreedyQueue(BinaryHeap<(u32, Reverse<usize>)>);

impl LazyGreedyQueue {
    pub fn new(candidate_count: usize) -> Self {
        Self((0..candidate_count).map(|index| (u32::MAX, Reverse(index))).collect())
    }

    /// Removes the best candidate. One that is still first after re-evaluation is the best, so few
    /// are re-evaluated.
    pub fn pop_best(&mut self, utility: impl Fn(usize) -> f32) -> Option<usize> {
        loop {
            let (_, Reverse(index)) = self.0.pop()?;
            let entry = (to_sort_key(utility(index)), Reverse(index));
            if self.0.peek().is_none_or(|next| *next < entry) {
                return Some(index);
            }
            self.0.push(entry);
        }
    }
}

/// Non-negative floats have the same order as their bit patterns.
pub fn to_sort_key(utility: f32) -> u32 {
    utility.abs().to_bits()
}
