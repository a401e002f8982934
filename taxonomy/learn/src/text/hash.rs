//! Hashes that are saved with a model, and so must be the same in every build.

#[inline]
pub fn mix(state: u64, value: u64) -> u64 {
    let product = u128::from(state ^ value ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

/// Hashes two hashes, in order.
#[inline]
pub fn chain(first: u64, second: u64) -> u64 {
    mix(mix(first, 0), second)
}

#[inline]
pub fn hash_text(text: &str) -> u64 {
    hash_bytes(text.as_bytes())
}

#[inline]
pub fn hash_bytes(bytes: &[u8]) -> u64 {
    let start = (bytes.len() as u64).wrapping_mul(0xA409_3822_299F_31D1);
    // Overlapping reads cover a short word of any length without a loop.
    if let Some(last) = bytes.last_chunk() {
        let chunks = bytes.as_chunks().0.iter().chain([last]);
        chunks.fold(start, |state, &chunk| mix(state, u64::from_le_bytes(chunk)))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [first, last] = [first, last].map(|half| u64::from(u32::from_le_bytes(half)));
        mix(start, first << 32 | last)
    } else {
        mix(start, bytes.iter().fold(0, |packed, &byte| packed << 8 | u64::from(byte)))
    }
}

/// Converts `hash` to a nonzero key for an [`IntMap`](crate::int_map::IntMap).
#[inline]
pub fn to_key(hash: u64) -> u32 {
    (hash as u32).max(1)
}
