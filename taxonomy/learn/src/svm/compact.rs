//! Sparse weights optimized for size: about five bytes each, against twelve in the sparse layout.

use serde::{Deserialize, Serialize};

use super::sparse::{Entries, SPARSE_STEP};
use crate::features::{Feature, MAX_FEATURES};
use crate::int_map::prefetch;
use crate::simd::LANES;

const KEY_BITS: u32 = MAX_FEATURES.ilog2();
const KEY_MASK: u32 = (1 << KEY_BITS) - 1;
/// Maximum mean number of entries per bucket.
const MAX_BUCKET_LOAD: usize = 6;

/// The low bits of a feature's key select its bucket. An entry stores its class in those bits, so
/// there are at least as many buckets as classes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compact {
    /// Each bucket's offset in `entries`, then the end of the last. The bucket count is a power of
    /// two.
    #[serde(with = "hamcod_frames::packed")]
    starts: Vec<u32>,
    /// From the high bits: a signed 8-bit weight, the key's high bits, and the class.
    #[serde(with = "hamcod_frames::packed")]
    entries: Vec<u32>,
    /// Quantization step of the weights.
    step: f32,
}

impl Compact {
    /// `ids` holds the vocabulary's id for each of the node's features.
    pub fn new(blocks: &[Entries], ids: &[u32]) -> Self {
        let count: usize = blocks.iter().map(Vec::len).sum();
        let buckets = (count / MAX_BUCKET_LOAD)
            .max(blocks.len() * LANES)
            .next_power_of_two()
            .min(MAX_FEATURES);
        let mask = buckets as u32 - 1;
        let get_key = |feature: u32| scramble_id(ids[feature as usize]);

        // A counting sort by bucket, which fills each from its end.
        let mut starts = vec![0u32; buckets + 1];
        let mut largest = 1.0f32;
        for &(feature, entry) in blocks.iter().flatten() {
            starts[(get_key(feature) & mask) as usize] += 1;
            largest = largest.max(entry.weight().abs());
        }
        (0..buckets).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
        let mut entries = vec![0; count];
        let scale = f32::from(i8::MAX) / largest;
        for (first_class, block) in (0..).step_by(LANES).zip(blocks) {
            for &(feature, entry) in block {
                let key = get_key(feature);
                let weight = entry.weight() * scale;
                let steps = ((weight + 0.5f32.copysign(weight)) as i32).cast_unsigned();
                let start = &mut starts[(key & mask) as usize];
                *start -= 1;
                entries[*start as usize] =
                    steps << KEY_BITS | key & !mask | (first_class + entry.class()) as u32;
            }
        }
        Self { starts, entries, step: SPARSE_STEP / scale }
    }

    pub fn add_margins(&self, margins: &mut [f32], features: &[Feature]) {
        let mask = self.starts.len() as u32 - 2;
        let bucket = |feature: &Feature| (scramble_id(feature.id()) & mask) as usize;
        features.iter().for_each(|feature| prefetch(&self.starts, bucket(feature)));
        features
            .iter()
            .for_each(|feature| prefetch(&self.entries, self.starts[bucket(feature)] as usize));
        for feature in features {
            let key = scramble_id(feature.id());
            let bucket = bucket(feature);
            let value = feature.value() * self.step;
            for &entry in
                &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
            {
                // Another feature's entry adds zero, which is faster than a branch.
                let is_match = (entry ^ key) & KEY_MASK <= mask;
                let steps = (entry.cast_signed() >> KEY_BITS) * i32::from(is_match);
                margins[(entry & mask) as usize] += steps as f32 * value;
            }
        }
    }
}

/// A bijective hash of the id.
fn scramble_id(id: u32) -> u32 {
    let product = id.wrapping_mul(0x9E37_79B1) & KEY_MASK;
    product ^ product >> (KEY_BITS / 2)
}

#[cfg(test)]
mod tests {
    use super::super::sparse::{Entry, Sparse};
    use super::*;

    #[test]
    fn margins_match_sparse_layout() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (blocks, features) in [(1, 0), (1, 3), (3, 40), (2, 5000)] {
            let ids: Vec<u32> = (0..features).map(|index| KEY_MASK - index * 3001).collect();
            let mut entry = |index| {
                (index, Entry::new(rng.usize(..LANES), [127, -127, 5, -60][index as usize % 4]))
            };
            let blocks: Vec<Entries> =
                (0..blocks).map(|_| (0..features).map(&mut entry).collect()).collect();
            let page =
                ids.iter().step_by(2).copied().chain(0..500).map(|id| Feature::new(id, 0.25));
            let page: Vec<_> = page.collect();
            let [mut compact, mut sparse] = [[0.0; 3 * LANES]; 2];
            Compact::new(&blocks, &ids).add_margins(&mut compact, &page);
            Sparse::new(&blocks, &ids).add_margins(&mut sparse, &page);
            assert!(compact.iter().zip(sparse).all(|(a, b)| (a - b).abs() < 1e-3), "{features}");
            assert_eq!(compact.iter().any(|&margin| margin != 0.0), features > 0);
        }
    }
}
