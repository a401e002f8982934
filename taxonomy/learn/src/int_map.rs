//! A `u32` to `u32` hash map for the hot paths.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

const SLOTS: usize = 8;
/// Maximum mean number of keys per bucket. Above it, too many buckets would overflow.
const MAX_BUCKET_LOAD: usize = 5;

/// A hash table whose buckets are one cache line each. Unlike in a `HashMap`, a lookup touches only
/// that line, which can be prefetched, and does not branch on the key's presence. It is serialized
/// in its memory layout.
///
/// Zero is not a key: it marks a free slot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IntMap {
    #[serde(with = "hamcod_frames::packed")]
    buckets: Vec<Bucket>,
    len: usize,
}

/// Slots fill in order. A full bucket overflows into the next.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    keys: [u32; SLOTS],
    values: [u32; SLOTS],
}

impl Default for IntMap {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl IntMap {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { buckets: vec![Bucket::zeroed(); capacity / MAX_BUCKET_LOAD + 1], len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the value of `key`, or 0 if it is absent.
    #[inline(always)]
    pub fn get(&self, key: u32) -> u32 {
        let (bucket, slot) = self.find_slot(key);
        self.buckets[bucket].values[slot]
    }

    /// Returns the value of `key`, inserting 0 if it is absent.
    #[inline(always)]
    pub fn entry(&mut self, key: u32) -> &mut u32 {
        if self.len >= MAX_BUCKET_LOAD * self.buckets.len() {
            self.reserve(2 * self.len);
        }
        let (bucket, slot) = self.find_slot(key);
        let Bucket { keys, values } = &mut self.buckets[bucket];
        self.len += usize::from(keys[slot] == 0);
        keys[slot] = key;
        &mut values[slot]
    }

    /// Adds the entries of `other`, storing `combine(own_value, other_value)`.
    pub fn merge(&mut self, other: &Self, combine: impl Fn(u32, u32) -> u32) {
        // Reserve first: inserting keys in bucket order into a growing table causes long probe
        // chains.
        if self.len + other.len > MAX_BUCKET_LOAD * self.buckets.len() {
            self.reserve(other.len);
        }
        for (key, value) in other.iter() {
            let entry = self.entry(key);
            *entry = combine(*entry, value);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        let slots = |bucket: &Bucket| bucket.keys.into_iter().zip(bucket.values);
        self.buckets.iter().flat_map(move |bucket| slots(bucket).take_while(|&(key, _)| key != 0))
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u32) {
        prefetch(&self.buckets, self.get_home_bucket(key));
    }

    #[cold]
    fn reserve(&mut self, additional: usize) {
        let mut grown = Self::with_capacity(self.len + additional);
        self.iter().for_each(|(key, value)| *grown.entry(key) = value);
        *self = grown;
    }

    #[inline(always)]
    fn get_home_bucket(&self, key: u32) -> usize {
        ((u64::from(key.wrapping_mul(0x9E37_79B1)) * self.buckets.len() as u64) >> 32) as usize
    }

    /// Returns the bucket and slot that hold `key`, or where it would be inserted.
    #[inline(always)]
    fn find_slot(&self, key: u32) -> (usize, usize) {
        let mut bucket = self.get_home_bucket(key);
        loop {
            if let Some(slot) = self.buckets[bucket].find_slot(key) {
                return (bucket, slot);
            }
            bucket = if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 };
        }
    }
}

impl Bucket {
    /// Returns the first slot that holds `key` or is free.
    #[inline(always)]
    fn find_slot(&self, key: u32) -> Option<usize> {
        #[cfg(target_arch = "x86_64")]
        if let Some(sse) = pulp::core_arch::x86::Sse2::try_new() {
            let [low, high] = bytemuck::cast(self.keys);
            let equal = |key: u32| {
                let key = sse._mm_set1_epi32(key.cast_signed());
                sse._mm_packs_epi32(sse._mm_cmpeq_epi32(low, key), sse._mm_cmpeq_epi32(high, key))
            };
            let match_mask = sse._mm_movemask_epi8(sse._mm_or_si128(equal(key), equal(0)));
            let slot = match_mask.trailing_zeros() as usize / 2;
            return (slot < SLOTS).then_some(slot);
        }
        self.keys.iter().position(|&stored| stored == key || stored == 0)
    }
}

/// Prefetches the cache line of `values[index]`. `index` may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
            values.as_ptr().wrapping_add(index).cast(),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (values, index);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn counts_match_btree_map(keys in prop::collection::vec(1..200u32, 0..300)) {
            let mut expected = BTreeMap::new();
            let mut halves = [IntMap::default(), IntMap::default()];
            for (index, &key) in keys.iter().enumerate() {
                *expected.entry(key).or_insert(0) += 1;
                *halves[index % 2].entry(key) += 1;
            }
            let [mut table, other] = halves;
            table.merge(&other, |left, right| left + right);
            prop_assert_eq!(table.len(), expected.len());
            for key in 1..200 {
                prop_assert_eq!(table.get(key), expected.get(&key).copied().unwrap_or(0));
            }
        }
    }
}
