//! The item vectors. They depend on document frequencies and not on labels, so they are cached
//! until an item is added or removed.

use std::ops::Range;

use super::items::{Item, ItemStore, RelevanceLabel, TermCounts};
use crate::binary_svm::compute_squared_norm;
use crate::features::Feature;

/// Only the latest decisions are training rows. Earlier ones contribute through the term counts.
const MAX_KEPT: usize = 2000;
const MAX_REJECTED: usize = 3000;
/// Added to every IDF, so that common words keep some weight.
const IDF_OFFSET: f32 = 0.5;

/// TF-IDF vectors. A term unique to one item counts only in the normalization.
#[derive(Default)]
pub struct Vectors {
    /// The unread items first, then the kept, then the rejected.
    pub rows: Vec<Row>,
    /// By index in the `ItemStore`: the range in `features`, and the squared norm.
    cache: Vec<Option<(Range<usize>, f32)>>,
    /// By document frequency.
    idfs: Vec<f32>,
    features: Vec<Feature>,
    /// If not empty, replaces `features` for the current rows.
    emphasized: Vec<Feature>,
}

pub struct Row {
    /// Index in the `ItemStore`.
    pub index: usize,
    pub label: RelevanceLabel,
    pub squared_norm: f32,
    span: Range<usize>,
}

impl Vectors {
    /// Has no rows until `select_rows` is called.
    pub fn new(store: &ItemStore) -> Self {
        let item_count = store.items.len();
        let compute_idf = |count| ((item_count + 1) as f32 / (count + 1) as f32).ln() + IDF_OFFSET;
        Self {
            cache: vec![None; item_count],
            idfs: (0..=item_count).map(compute_idf).collect(),
            ..Self::default()
        }
    }

    /// Selects the training rows for the current labels. `store` must have the same items as in
    /// `new`.
    pub fn select_rows(&mut self, store: &ItemStore) {
        let indices = [
            store.find_latest(RelevanceLabel::Unread, usize::MAX),
            store.find_latest(RelevanceLabel::Kept, MAX_KEPT),
            store.find_latest(RelevanceLabel::Rejected, MAX_REJECTED),
        ];
        self.rows.clear();
        self.emphasized.clear();
        let mut values = Vec::new();
        for index in indices.into_iter().flatten() {
            let item = &store.items[index];
            let (span, squared_norm) = (self.cache[index].take())
                .unwrap_or_else(|| self.append_vector(store, item, &mut values));
            self.cache[index] = Some((span.clone(), squared_norm));
            self.rows.push(Row { index, label: item.label, squared_norm, span });
        }
    }

    /// Scales up each term by how far its count in kept items exceeds the count expected by chance,
    /// and preserves each row's norm.
    pub fn emphasize_kept_terms(&mut self, store: &ItemStore, emphasis: f32) {
        if emphasis == 0.0 {
            return;
        }
        let kept_count = store.total.kept.max(1) as f32;
        let kept_fraction = kept_count / store.total.all as f32;
        let compute_scale = |counts: &TermCounts| {
            let expected = counts.all as f32 * kept_fraction;
            // One occurrence is no evidence: each kept item has hundreds of rare terms.
            let excess = (counts.kept as f32 - expected - 1.0).max(0.0);
            1.0 + emphasis * excess / ((expected + 1.0) * kept_count).sqrt()
        };
        let scales: Vec<_> = store.term_counts.iter().map(compute_scale).collect();
        self.emphasized.resize(self.features.len(), Feature::default());
        let mut values = Vec::new();
        for row in &self.rows {
            let features = &self.features[row.span.clone()];
            values.clear();
            values.extend(features.iter().map(|feature| feature.value() * scales[feature.index()]));
            let squared_norm: f32 = values.iter().map(|value| value * value).sum();
            let correction = (row.squared_norm / squared_norm).sqrt();
            let outputs = &mut self.emphasized[row.span.clone()];
            for ((output, feature), value) in outputs.iter_mut().zip(features).zip(&values) {
                *output = Feature::new(feature.id(), value * correction);
            }
        }
    }

    pub fn get_features(&self, row: &Row) -> &[Feature] {
        let features = if self.emphasized.is_empty() { &self.features } else { &self.emphasized };
        &features[row.span.clone()]
    }

    pub fn iter_labelled(&self, label: RelevanceLabel) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.label == label)
    }

    /// `values` is a scratch buffer.
    fn append_vector(
        &mut self,
        store: &ItemStore,
        item: &Item,
        values: &mut Vec<(f32, bool)>,
    ) -> (Range<usize>, f32) {
        values.clear();
        values.extend(item.terms.iter().map(|term| {
            let count = store.term_counts[term.index()].all as usize;
            (term.value() * self.idfs[count], count > 1)
        }));
        let scale = values.iter().map(|(value, _)| value * value).sum::<f32>().sqrt().recip();
        let start = self.features.len();
        let mut end = start;
        self.features.resize(start + values.len(), Feature::default());
        for (term, &(value, is_shared)) in item.terms.iter().zip(&*values) {
            self.features[end] = Feature::new(term.id(), value * scale);
            end += usize::from(is_shared);
        }
        self.features.truncate(end);
        (start..end, compute_squared_norm(&self.features[start..]))
    }
}

#[cfg(test)]
mod tests {
    use hamcod_core::{Document, PageId};

    use super::*;

    #[test]
    fn emphasis_scales_up_terms_of_kept_items_and_preserves_the_norm() {
        // Each letter is in 10 items. `x` is in all 9 kept items, and `z` in none.
        let groups = [
            ("x z", RelevanceLabel::Unread, 1),
            ("x", RelevanceLabel::Kept, 9),
            ("z", RelevanceLabel::Unread, 9),
            ("", RelevanceLabel::Unread, 71),
        ];
        let mut store = ItemStore::default();
        for (description, label, count) in groups {
            let document = Document { description: description.to_owned(), ..Document::default() };
            let ids = (store.items.len() as u64..).take(count);
            store.extend(ids.map(|id| (PageId(id), &document, label)));
        }
        let mut vectors = Vectors::new(&store);
        let [plain, emphasized] = [0.0, 1.0].map(|emphasis| {
            vectors.select_rows(&store);
            vectors.emphasize_kept_terms(&store, emphasis);
            vectors.get_features(&vectors.rows[0]).to_vec()
        });
        let compute_ratio = |is_kept_term: bool| {
            let is_selected =
                |feature: &Feature| (store.term_counts[feature.index()].kept > 0) == is_kept_term;
            let index = plain.iter().position(is_selected).unwrap();
            emphasized[index].value() / plain[index].value()
        };
        // 1 + (9 − 1 − 1) / √((1 + 1) × 9) = 2.65, with quantization error.
        std::assert_matches!(compute_ratio(true) / compute_ratio(false), 2.45..2.85);
        let norm_ratio = compute_squared_norm(&emphasized) / compute_squared_norm(&plain);
        std::assert_matches!(norm_ratio, 0.93..1.07);
    }
}
