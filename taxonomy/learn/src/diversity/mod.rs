//! Diversity-aware selection of a batch of pages to label.

mod novelty;
mod queue;

pub use novelty::NoveltyScorer;
pub use queue::{LazyGreedyQueue, to_sort_key};

/// Shortlist size as a multiple of the batch size.
pub const SHORTLIST_FACTOR: usize = 6;
