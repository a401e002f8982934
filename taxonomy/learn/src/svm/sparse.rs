//! Sparse weights optimized for scoring speed.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::features::Feature;
use crate::int_map::{IntMap, prefetch};
use crate::simd::LANES;

/// Quantization step of the weights.
pub const SPARSE_STEP: f32 = 0.0125;

/// One block's weights, in order of the node's features, with lanes for classes.
pub type Entries = Vec<(u32, Entry)>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Sparse {
    /// Maps a feature id plus one to its offset in `entries`, which is never zero.
    starts: IntMap,
    #[serde(with = "hamcod_frames::packed")]
    entries: Vec<Entry>,
}

/// From the high bits: 11 bits of signed weight, 20 of class, and a flag for a feature's last
/// entry.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Entry(i32);

impl Entry {
    pub const MAX_WEIGHT: f32 = 1023.0;

    pub fn new(class: usize, weight: i32) -> Self {
        Self(weight << 21 | (class as i32 & 0xF_FFFF) << 1)
    }

    pub fn weight(self) -> f32 {
        (self.0 >> 21) as f32
    }

    pub fn class(self) -> usize {
        (self.0 >> 1 & 0xF_FFFF) as usize
    }

    fn is_last(self) -> bool {
        self.0 & 1 == 1
    }
}

impl Sparse {
    /// `ids` holds the vocabulary's id for each of the node's features.
    pub fn new(blocks: &[Entries], ids: &[u32]) -> Self {
        // A counting sort by feature.
        let mut next = vec![0u32; ids.len()];
        for &(feature, _) in blocks.iter().flatten() {
            next[feature as usize] += 1;
        }
        let mut starts = IntMap::with_capacity(next.iter().filter(|&&count| count > 0).count());
        let mut total = 1;
        for (next, id) in next.iter_mut().zip(ids) {
            if *next > 0 {
                *starts.entry(id + 1) = total;
            }
            total += std::mem::replace(next, total);
        }
        let mut entries = vec![Entry::zeroed(); total as usize];
        for (first_class, block) in (0..).step_by(LANES).zip(blocks) {
            for &(feature, entry) in block {
                let next = &mut next[feature as usize];
                entries[*next as usize] = Entry(entry.0 | Entry::new(first_class, 0).0);
                *next += 1;
            }
        }
        for last in next.iter().filter_map(|end| end.checked_sub(1)) {
            entries[last as usize].0 |= 1;
        }
        Self { starts, entries }
    }

    pub fn add_margins(&self, margins: &mut [f32], features: &[Feature]) {
        let Self { starts, entries } = self;
        const BATCH_SIZE: usize = 128;
        for features in features.chunks(BATCH_SIZE) {
            // All the lookups first, so that the entries are in cache by the time they are read.
            features.iter().for_each(|feature| starts.prefetch(feature.id() + 1));
            let mut found = [(0, 0.0); BATCH_SIZE];
            let mut count = 0;
            for feature in features {
                let start = starts.get(feature.id() + 1);
                found[count % BATCH_SIZE] = (start, feature.value() * SPARSE_STEP);
                prefetch(entries, start as usize);
                count += usize::from(start != 0);
            }
            for &(start, value) in &found[..count] {
                for entry in &entries[start as usize..] {
                    margins[entry.class()] += entry.weight() * value;
                    if entry.is_last() {
                        break;
                    }
                }
            }
        }
    }
}
