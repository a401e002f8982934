//! The saved dual variables of a large node, for warm starts. After a correction, a warm start
//! takes one pass instead of four. Dropping a removed page's duals removes its contribution to the
//! weights.

use foldhash::HashMap;

use crate::simd::Lanes;

/// A cold start is better if more than `1 / MAX_NEW_PAGE_DIVISOR` of the pages are new.
const MAX_NEW_PAGE_DIVISOR: usize = 20;

#[derive(Default)]
pub struct Duals {
    /// The fingerprint of each page's rows, in solver order.
    pub(super) fingerprints: Vec<u64>,
    /// For each block, a value for each page.
    pub(super) blocks: Vec<Vec<Lanes>>,
}

impl Duals {
    pub fn byte_size(&self) -> usize {
        self.fingerprints.len() * (size_of::<u64>() + self.blocks.len() * size_of::<Lanes>())
    }

    /// Returns the previous index of each of `fingerprints`, or `None` if too many are new.
    pub(super) fn find_previous_indices(&self, fingerprints: &[u64]) -> Option<Vec<Option<u32>>> {
        let known: HashMap<u64, u32> = self.fingerprints.iter().copied().zip(0..).collect();
        let indices: Vec<_> =
            fingerprints.iter().map(|fingerprint| known.get(fingerprint).copied()).collect();
        (indices.iter().filter(|index| index.is_none()).count() * MAX_NEW_PAGE_DIVISOR
            <= indices.len())
        .then_some(indices)
    }
}
