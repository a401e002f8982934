//! Merges the repeated terms of one page, with sublinear term frequency.

use std::hint::select_unpredictable;
use std::sync::LazyLock;

use super::Term;

/// Indexed by previous count: the increase in `1 + ln(count)` from one more occurrence.
static TF_INCREMENTS: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|count| if count == 0 { 1.0 } else { (1.0 / count as f32).ln_1p() })
});

#[derive(Default)]
pub struct TermBag {
    /// The terms are at `1..=len`. Index 0 is the sentinel for an absent term.
    terms: Vec<Term>,
    len: usize,
    /// Occurrences of each term in the current field.
    counts: Vec<u8>,
    /// An open-addressed index into `terms`.
    slots: Vec<u16>,
}

impl TermBag {
    /// Clears the bag and reserves capacity for `occurrences` terms.
    pub fn reset(&mut self, occurrences: usize) {
        fn reset_buffer<T: Clone + Default>(values: &mut Vec<T>, len: usize) {
            values.clear();
            values.resize(len, T::default());
        }
        let capacity = occurrences.min(u16::MAX.into());
        self.len = 0;
        reset_buffer(&mut self.terms, capacity + 1);
        reset_buffer(&mut self.counts, capacity + 1);
        reset_buffer(&mut self.slots, (16 * capacity).next_power_of_two().min(1 << 17));
    }

    /// Calls `on_key` with each key, so that its prefetch overlaps this work.
    pub fn add(&mut self, occurrences: &[Term], on_key: impl Fn(u32)) {
        let increments = &*TF_INCREMENTS;
        let terms = &mut *self.terms;
        let counts = &mut *self.counts;
        let slots = &mut *self.slots;
        let mask = slots.len() - 1;
        let mut len = self.len;
        for term in occurrences.iter().take(terms.len() - 1 - len) {
            on_key(term.key);
            // With the key in the sentinel, one comparison finds either the term or a free slot.
            terms[0].key = term.key;
            let mut slot = (term.key >> 1) as usize & mask;
            while terms[usize::from(slots[slot])].key != term.key {
                slot = (slot + 1) & mask;
            }
            let is_new = slots[slot] == 0;
            len += usize::from(is_new);
            let index = select_unpredictable(is_new, len, slots[slot].into());
            slots[slot] = index as u16;
            terms[index].key = term.key;
            terms[index].weight += term.weight * increments[usize::from(counts[index])];
            counts[index] = counts[index].saturating_add(1);
        }
        self.len = len;
    }

    /// Scales the weights down to an L2 norm of at most `max_norm`, and resets the counts.
    pub fn clip_norm(&mut self, max_norm: f32) {
        let norm = self.terms().iter().map(|term| term.weight.powi(2)).sum::<f32>().sqrt();
        if norm > max_norm {
            self.terms.iter_mut().for_each(|term| term.weight *= max_norm / norm);
        }
        self.counts[..=self.len].fill(0);
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms[1..=self.len]
    }
}
