//! The hyperparameters that depend on the length of the items.

use super::items::ItemStore;

/// The mean terms per item up to which `SHORT` applies, and from which `LONG` does: about 200 and
/// 450 bytes of English.
const SHORT_TERM_COUNT: f32 = 170.0;
const LONG_TERM_COUNT: f32 = 330.0;

pub struct Parameters {
    /// `C` for a rejected item.
    pub rejected_cost: f32,
    /// Scale of the naive Bayes weights that form the prior `w₀`.
    pub prior_strength: f32,
    /// How much the terms that are over-represented in kept items are scaled up.
    pub emphasis: f32,
}

impl Parameters {
    const SHORT: Self = Self { rejected_cost: 0.15, prior_strength: 0.05, emphasis: 0.0 };
    /// Most terms of a long item are irrelevant to the decision. They would dilute the relevant
    /// ones, and their prior weights would sum to a penalty on length.
    const LONG: Self = Self { rejected_cost: 0.1, prior_strength: 0.0, emphasis: 1.0 };

    /// Interpolates between `SHORT` and `LONG`.
    pub fn from_items(store: &ItemStore) -> Self {
        let term_count: usize = store.items.iter().map(|item| item.terms.len()).sum();
        let mean = term_count as f32 / store.items.len().max(1) as f32;
        let fraction =
            ((mean - SHORT_TERM_COUNT) / (LONG_TERM_COUNT - SHORT_TERM_COUNT)).clamp(0.0, 1.0);
        let interpolate = |short: f32, long: f32| (1.0 - fraction) * short + fraction * long;
        Self {
            rejected_cost: interpolate(Self::SHORT.rejected_cost, Self::LONG.rejected_cost),
            prior_strength: interpolate(Self::SHORT.prior_strength, Self::LONG.prior_strength),
            emphasis: interpolate(Self::SHORT.emphasis, Self::LONG.emphasis),
        }
    }
}

#[cfg(test)]
mod tests {
    use hamcod_core::{Document, PageId};

    use super::*;
    use crate::ranking::RelevanceLabel;

    #[test]
    fn emphasis_replaces_the_prior_for_long_items() {
        let [short, long] = [10, 200].map(|word_count| {
            let description = (0..word_count).map(|index| format!("word{index} ")).collect();
            let document = Document { description, ..Document::default() };
            let mut store = ItemStore::default();
            store.extend([(PageId(0), &document, RelevanceLabel::Unread)].into_iter());
            Parameters::from_items(&store)
        });
        assert!(short.prior_strength > 0.0 && short.emphasis == 0.0);
        assert!(long.prior_strength == 0.0 && long.emphasis > 0.0);
    }
}
