//! The sentence encoder, with an in-memory cache of its vectors.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use hamcod_core::PageId;
use hamcod_embed::Encoder;
use hamcod_learn::{Embedder, Embedding};
use parking_lot::RwLock;

pub struct EmbeddingCache {
    encoder: Encoder,
    name: String,
    /// The number of unpinned vectors after which the older ones are evicted.
    transient_capacity: usize,
    vectors: RwLock<CachedVectors>,
}

/// Keyed by `hash_text`.
#[derive(Default)]
struct CachedVectors {
    pinned: HashMap<u64, Embedding>,
    /// The vectors of texts that are not stored, such as queries. When `recent` is full, it
    /// replaces `older`.
    recent: HashMap<u64, Embedding>,
    older: HashMap<u64, Embedding>,
}

pub fn hash_text(text: &str) -> u64 {
    PageId::from_digest("gist", &[text]).0
}

impl EmbeddingCache {
    pub fn open(
        model_directory: &Path,
        transient_capacity: usize,
    ) -> Result<Self, hamcod_embed::Error> {
        let encoder = Encoder::open(model_directory)?;
        Ok(Self {
            name: encoder.compute_fingerprint(),
            encoder,
            transient_capacity,
            vectors: RwLock::default(),
        })
    }

    pub fn is_pinned(&self, key: u64) -> bool {
        self.vectors.read().pinned.contains_key(&key)
    }

    pub fn pin_vectors(&self, entries: impl IntoIterator<Item = (u64, Embedding)>) {
        self.vectors.write().pinned.extend(entries);
    }

    /// No lock is held during encoding, so any thread may call it at any time.
    pub fn try_embed(&self, texts: &[String]) -> Result<Vec<Embedding>, hamcod_embed::Error> {
        let keys: Vec<_> = texts.iter().map(|text| hash_text(text)).collect();
        let vectors = self.vectors.read();
        let found: Vec<_> = keys.iter().map(|&key| vectors.get(key).cloned()).collect();
        drop(vectors);

        let mut unique_keys = HashSet::default();
        let missing = (0..keys.len())
            .filter(|&index| found[index].is_none() && unique_keys.insert(keys[index]));
        let (new_keys, new_texts): (Vec<_>, Vec<_>) =
            missing.map(|index| (keys[index], texts[index].clone())).unzip();
        let mut new = HashMap::default();
        if !new_texts.is_empty() {
            let encoded = self.encoder.encode(&new_texts)?;
            new.extend(
                new_keys.into_iter().zip(encoded.iter().map(|vector| Embedding::new(vector))),
            );
            let mut vectors = self.vectors.write();
            if vectors.recent.len() >= self.transient_capacity {
                vectors.older = std::mem::take(&mut vectors.recent);
            }
            vectors.recent.extend(new.clone());
        }
        let get_vector = |(found, key): (Option<_>, _)| found.or_else(|| new.get(&key).cloned());
        Ok(found.into_iter().zip(keys).filter_map(get_vector).collect())
    }
}

impl CachedVectors {
    fn get(&self, key: u64) -> Option<&Embedding> {
        [&self.pinned, &self.recent, &self.older].into_iter().find_map(|map| map.get(&key))
    }
}

impl Embedder for EmbeddingCache {
    fn name(&self) -> &str {
        &self.name
    }

    /// After an encoder error, a text that is not cached gets the zero vector, which callers treat as
    /// no embedding. Zero vectors are not cached.
    fn embed(&self, texts: &[String]) -> Vec<Embedding> {
        self.try_embed(texts).unwrap_or_else(|error| {
            tracing::warn!("cannot compute sentence vectors: {error}");
            let zero = Embedding::new(&vec![0.0; self.encoder.dimension_count()]);
            let vectors = self.vectors.read();
            texts.iter().map(|text| vectors.get(hash_text(text)).unwrap_or(&zero).clone()).collect()
        })
    }
}
