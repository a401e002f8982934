//! The confusion matrix of one node.

use std::collections::BTreeMap;

use hamcod_core::CategoryId;

/// Minimum fraction of two siblings' pages confused with each other to propose a merge.
const MIN_CONFUSED_FRACTION: f32 = 0.2;
/// Minimum count in each direction. Errors in one direction only indicate class imbalance.
const MIN_COUNT_PER_DIRECTION: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfusionMatrix {
    /// The node's children, then the node itself if it has direct pages. At the root, those are the
    /// off-topic examples.
    pub classes: Vec<CategoryId>,
    /// Sorted nonzero cells: actual class index, predicted class index and count.
    pub cells: Vec<(u32, u32, u32)>,
    /// Whether the last class is the node itself.
    pub(super) has_parent_class: bool,
}

impl ConfusionMatrix {
    /// Returns merge candidates: pairs of siblings with the fraction of their pages confused with
    /// each other, highest first.
    pub fn find_confused_pairs(&self) -> Vec<(CategoryId, CategoryId, f32)> {
        let siblings =
            &self.classes[..self.classes.len().saturating_sub(self.has_parent_class.into())];
        let (mut counts, mut sizes) = (BTreeMap::new(), BTreeMap::<u32, f32>::new());
        for &(actual, predicted, count) in &self.cells {
            counts.insert((actual, predicted), count);
            *sizes.entry(actual).or_default() += count as f32;
        }
        let to_confused_pair = |&(a, b, forward): &(u32, u32, u32)| {
            let backward = *counts.get(&(b, a))?;
            let fraction = (forward as f32 + backward as f32) / (sizes.get(&a)? + sizes.get(&b)?);
            let is_confused = a < b
                && forward.min(backward) >= MIN_COUNT_PER_DIRECTION
                && fraction >= MIN_CONFUSED_FRACTION;
            is_confused.then_some((
                *siblings.get(a as usize)?,
                *siblings.get(b as usize)?,
                fraction,
            ))
        };
        let mut pairs: Vec<_> = self.cells.iter().filter_map(to_confused_pair).collect();
        pairs.sort_by(|a, b| b.2.total_cmp(&a.2));
        pairs
    }
}
