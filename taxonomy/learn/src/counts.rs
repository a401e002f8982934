//! Counts occurrences, with a deterministic result order.

/// Returns each distinct item with its count, in ascending order of item.
pub fn count_occurrences<T: Copy + Ord>(items: &[T]) -> Vec<(T, usize)> {
    let mut sorted = items.to_vec();
    sorted.sort_unstable();
    sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}
