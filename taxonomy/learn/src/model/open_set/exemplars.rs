//! A bounded sample of the labelled pages, with which unlabelled pages are compared.

use std::collections::BTreeMap;
use std::sync::Arc;

use hamcod_core::{CategoryId, PageId, Provenance, TrainingLabel};
use serde::{Deserialize, Serialize};

use crate::Embedding;
use crate::features::{Feature, ModelInput};
use crate::text::hash;

/// The neighbour search is quadratic in this.
const MAX_EXEMPLARS: usize = 1000;
/// Only a long page has more features, and its lightest add little to a cosine.
const MAX_FEATURES: usize = 200;

/// Corrections sort first. The rest are in pseudo-random order.
type SampleKey = (bool, u64);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Exemplars(BTreeMap<SampleKey, Arc<Exemplar>>);

#[derive(Serialize, Deserialize)]
pub struct Exemplar {
    pub category: CategoryId,
    pub vector: CompactVector,
}

/// An owned [`ModelInput`] with at most `MAX_FEATURES` features.
#[derive(Serialize, Deserialize)]
pub struct CompactVector {
    #[serde(with = "hamcod_frames::packed")]
    pub features: Vec<Feature>,
    /// Empty without an embedding.
    #[serde(with = "hamcod_frames::packed")]
    embedding: Vec<i8>,
}

impl CompactVector {
    pub fn new(input: ModelInput) -> Self {
        let mut features = input.features.to_vec();
        if features.len() > MAX_FEATURES {
            features.select_nth_unstable_by(MAX_FEATURES, |a, b| b.value().total_cmp(&a.value()));
            features.truncate(MAX_FEATURES);
            features.shrink_to_fit();
        }
        Self { features, embedding: input.embedding.map_or_default(|bytes| bytes.0.to_vec()) }
    }

    pub fn get_embedding(&self) -> Option<Embedding> {
        (!self.embedding.is_empty()).then(|| Embedding(self.embedding.as_slice().into()))
    }
}

impl Exemplars {
    pub fn from_pages<'a>(
        pages: impl Iterator<Item = (PageId, &'a TrainingLabel, ModelInput<'a>)>,
    ) -> Self {
        let mut sample = BTreeMap::new();
        for (id, label, input) in pages {
            if let Some((key, category)) = get_sample_entry(id, label) {
                insert_bounded(&mut sample, key, || (category, input));
            }
        }
        let to_exemplar = |(key, (category, input))| (key, Exemplar::new(category, input));
        Self(sample.into_iter().map(to_exemplar).collect())
    }

    /// `page` is `None` if `id` is no longer an example.
    pub fn update(&mut self, id: PageId, page: Option<(&TrainingLabel, ModelInput)>) {
        for is_ordinary in [false, true] {
            self.0.remove(&(is_ordinary, hash_page_id(id)));
        }
        if let Some((label, input)) = page
            && let Some((key, category)) = get_sample_entry(id, label)
        {
            insert_bounded(&mut self.0, key, || Exemplar::new(category, input));
        }
    }

    pub fn contains(&self, id: PageId) -> bool {
        [false, true]
            .into_iter()
            .any(|is_ordinary| self.0.contains_key(&(is_ordinary, hash_page_id(id))))
    }

    /// Whether the sample has room for every labelled page.
    pub fn is_complete(&self) -> bool {
        self.0.len() < MAX_EXEMPLARS
    }

    pub fn iter(&self) -> impl Iterator<Item = &Exemplar> {
        self.0.values().map(Arc::as_ref)
    }
}

impl Exemplar {
    fn new(category: CategoryId, input: ModelInput) -> Arc<Self> {
        Arc::new(Self { category, vector: CompactVector::new(input) })
    }
}

/// Differs from the hash that assigns folds.
fn hash_page_id(id: PageId) -> u64 {
    hash::chain(id.0, 1)
}

fn get_sample_entry(id: PageId, label: &TrainingLabel) -> Option<(SampleKey, CategoryId)> {
    let TrainingLabel::Positive(listings) = label else { return None };
    let &(category, provenance) = listings.first()?;
    Some(((provenance != Provenance::Chosen, hash_page_id(id)), category))
}

/// Keeps the `MAX_EXEMPLARS` lowest keys.
fn insert_bounded<T>(sample: &mut BTreeMap<SampleKey, T>, key: SampleKey, get: impl FnOnce() -> T) {
    if sample.len() >= MAX_EXEMPLARS {
        if sample.last_key_value().is_some_and(|(last, _)| *last < key) {
            return;
        }
        sample.pop_last();
    }
    sample.insert(key, get());
}
