//! The training rows of a node.

use crate::Embedding;
use crate::features::Feature;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polarity {
    /// Positive for the class, and negative for every class without a positive row for the page.
    Positive,
    /// Negative for the class, and ignored by the others.
    Negative,
}

/// One page's label for one class. A page's rows are contiguous.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub features: &'a [Feature],
    pub embedding: Option<&'a Embedding>,
    /// Identifies the page within the problem.
    pub page: u32,
    /// Stable across problems while the page's text and label are unchanged.
    pub fingerprint: u64,
    pub class: u32,
    pub polarity: Polarity,
    pub weight: f32,
    /// Whether it is a category's name, and not a page.
    pub is_name: bool,
}
