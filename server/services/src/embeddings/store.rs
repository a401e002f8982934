//! Stores one model's embeddings of all pages and categories, and updates them from the change log.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hamcod_core::{Change, Page};
use hamcod_directory::{Directory, spawn_low_priority};
use hamcod_learn::{Embedder, Embedding, embedding_text, list_category_texts};
use hamcod_store::{Transaction, records};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::cache::{EmbeddingCache, hash_text};

/// About one second of encoding.
const TEXTS_PER_COMMIT: usize = 256;
/// Holds several batches of texts that are being classified.
const TRANSIENT_CAPACITY: usize = 10_000;
/// Increment it when `embedding_text` changes, since vectors are stored by the hash of that text.
const TEXT_VERSION: u32 = 1;

pub struct EmbeddingStore {
    /// The model name as configured.
    pub model: String,
    pub cache: Arc<EmbeddingCache>,
    /// The number of the last change that it reflects. `None` until the initial embedding
    /// completes.
    seen: Mutex<Option<u64>>,
}

/// The table of vectors now belongs to another model.
#[derive(Debug)]
pub struct Superseded;

impl std::fmt::Display for Superseded {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("another server has stored the vectors of a different model")
    }
}

impl std::error::Error for Superseded {}

/// The embedder of the stored vectors, and the last change that they reflect.
#[derive(Serialize, Deserialize)]
struct EmbeddingCheckpoint {
    embedder: String,
    seen: Option<u64>,
    #[serde(default)]
    text_version: u32,
}

impl EmbeddingCheckpoint {
    fn new(cache: &EmbeddingCache, seen: Option<u64>) -> Self {
        Self { embedder: cache.name().into(), seen, text_version: TEXT_VERSION }
    }

    fn belongs_to(&self, cache: &EmbeddingCache) -> bool {
        self.embedder == cache.name() && self.text_version == TEXT_VERSION
    }
}

#[derive(Serialize, Deserialize)]
struct EmbeddingRecord {
    key: u64,
    base64: String,
}

records! {
    EmbeddingCheckpoint: "embedding_run" by () = |_| ();
    EmbeddingRecord: "embedding" by u64 = |record| record.key;
}

impl EmbeddingRecord {
    fn new((key, embedding): &(u64, Embedding)) -> Self {
        let bytes = Vec::from_iter(embedding.0.iter().map(|byte| byte.cast_unsigned()));
        Self { key: *key, base64: BASE64_STANDARD.encode(bytes) }
    }

    /// `None` if the vector is undecodable or zero.
    fn decode(self) -> Option<(u64, Embedding)> {
        let bytes = BASE64_STANDARD.decode(self.base64).ok()?;
        let embedding = Embedding(bytes.into_iter().map(u8::cast_signed).collect());
        (!is_zero(&embedding)).then_some((self.key, embedding))
    }
}

fn is_zero(embedding: &Embedding) -> bool {
    embedding.0.iter().all(|&value| value == 0)
}

impl EmbeddingStore {
    /// Whether some model's initial embedding has completed.
    pub async fn has_vectors(directory: &Directory) -> Result<bool> {
        let checkpoint = directory.store().get::<EmbeddingCheckpoint>(&()).await?;
        Ok(checkpoint.is_some_and(|checkpoint| checkpoint.seen.is_some()))
    }

    /// Loads the stored vectors, or deletes them if they belong to another model. An invalid vector
    /// is deleted, and the next `catch_up` then looks for missing vectors from the first change on.
    pub async fn open(
        model: String,
        model_directory: PathBuf,
        directory: &Directory,
    ) -> Result<Self> {
        let cache = Arc::new(
            spawn_blocking(move || EmbeddingCache::open(&model_directory, TRANSIENT_CAPACITY))
                .await??,
        );
        let store = directory.store();
        let _lease = store.acquire_lease("embedding").await?;
        let checkpoint = store.get::<EmbeddingCheckpoint>(&()).await?;
        let mut checkpoint = checkpoint.filter(|checkpoint| checkpoint.belongs_to(&cache));
        let mut invalid_keys = Vec::new();
        if checkpoint.is_some() {
            let load_vector = |stored: EmbeddingRecord| {
                let key = stored.key;
                match stored.decode() {
                    Some(vector) => cache.pin_vectors([vector]),
                    None => invalid_keys.push(key),
                }
            };
            store.scan(load_vector).await?;
        } else {
            // First, so that the previous model can store no further vector.
            let delete_checkpoint =
                |transaction: &mut Transaction| transaction.delete::<EmbeddingCheckpoint>(&());
            directory.writer.write(delete_checkpoint).await?;
            store.clear_table::<EmbeddingRecord>().await?;
        }
        if checkpoint.is_none() || !invalid_keys.is_empty() {
            let reset = checkpoint.insert(EmbeddingCheckpoint::new(&cache, None));
            let reset_checkpoint = |transaction: &mut Transaction| {
                invalid_keys.iter().for_each(|key| transaction.delete::<EmbeddingRecord>(key));
                transaction.put(reset);
            };
            directory.writer.write(reset_checkpoint).await?;
        }
        let seen = Mutex::new(checkpoint.and_then(|checkpoint| checkpoint.seen));
        Ok(Self { model, cache, seen })
    }

    pub async fn is_initialized(&self) -> bool {
        self.seen.lock().await.is_some()
    }

    /// Embeds the texts of the new changes. Unless they are a few additions, it calls
    /// `report_progress` with the completed and the total count.
    pub async fn catch_up(
        &self,
        directory: &Directory,
        report_progress: impl Fn(usize, usize),
    ) -> Result<()> {
        let (mut seen, head) = (self.seen.lock().await, directory.state.last_change());
        if *seen == Some(head) {
            return Ok(());
        }
        let mut cursor = directory.change_log.read_changes(seen.unwrap_or(0), head);
        let mut pages = Vec::new();
        let mut has_new_names = false;
        while let Some(changes) = cursor.next_batch().await? {
            pages.extend(changes.iter().flat_map(Change::pages_with_new_text));
            has_new_names |=
                changes.iter().any(|change| change.affected_categories().next().is_some());
        }
        pages.sort_unstable();
        pages.dedup();
        let names = if has_new_names { list_category_texts(&directory.tree()) } else { Vec::new() };

        let (mut done, total) = (0, pages.len() + names.len());
        let is_slow = seen.is_none() || total > TEXTS_PER_COMMIT;
        let report_progress = |done| {
            if is_slow {
                report_progress(done, total);
            }
        };
        for ids in pages.chunks(TEXTS_PER_COMMIT) {
            report_progress(done);
            let pages = directory.store().get_many::<Page>(ids).await?;
            self.embed_and_store(
                directory,
                pages.iter().map(|page| embedding_text(&page.document)).collect(),
            )
            .await?;
            done += ids.len();
        }
        for names in names.chunks(TEXTS_PER_COMMIT) {
            report_progress(done);
            self.embed_and_store(directory, names.to_vec()).await?;
            done += names.len();
        }
        if total > 0 || seen.is_none() {
            let checkpoint = EmbeddingCheckpoint::new(&self.cache, Some(head));
            self.write_if_owner(directory, |transaction| transaction.put(&checkpoint)).await?;
        }
        *seen = Some(head);
        Ok(())
    }

    async fn embed_and_store(&self, directory: &Directory, texts: Vec<String>) -> Result<()> {
        let mut missing: BTreeMap<_, _> =
            texts.into_iter().map(|text| (hash_text(&text), text)).collect();
        missing.retain(|&key, _| !self.cache.is_pinned(key));
        // Another server may have stored them already.
        let keys = Vec::from_iter(missing.keys().copied());
        let stored = directory.store().get_many::<EmbeddingRecord>(&keys).await?;
        ensure!(stored.is_empty() || self.owns_table(directory).await?, Superseded);
        self.cache.pin_vectors(stored.into_iter().filter_map(EmbeddingRecord::decode));
        missing.retain(|&key, _| !self.cache.is_pinned(key));
        if missing.is_empty() {
            return Ok(());
        }
        let (cache, (keys, texts)): (_, (Vec<_>, Vec<_>)) =
            (self.cache.clone(), missing.into_iter().unzip());
        let embeddings = spawn_low_priority(move || cache.try_embed(&texts)).await??;
        let vectors: Vec<_> = keys.into_iter().zip(embeddings).collect();
        let write = self.write_if_owner(directory, |transaction| {
            for vector in vectors.iter().filter(|(_, embedding)| !is_zero(embedding)) {
                transaction.put(&EmbeddingRecord::new(vector));
            }
        });
        write.await.context("cannot store the vectors")?;
        self.cache.pin_vectors(vectors);
        Ok(())
    }

    async fn owns_table(&self, directory: &Directory) -> hamcod_directory::Result<bool> {
        let checkpoint = directory.store().get::<EmbeddingCheckpoint>(&()).await?;
        Ok(checkpoint.is_some_and(|checkpoint| checkpoint.belongs_to(&self.cache)))
    }

    /// Fails with [`Superseded`] after a switch of model, which another server may have made.
    async fn write_if_owner(
        &self,
        directory: &Directory,
        build_transaction: impl FnOnce(&mut Transaction),
    ) -> Result<()> {
        let mut transaction = Transaction::default();
        build_transaction(&mut transaction);
        let prepare = async {
            let is_owner = self.owns_table(directory).await?;
            Ok((if is_owner { transaction } else { Transaction::default() }, is_owner))
        };
        ensure!(directory.writer.run_write_transaction(prepare).await?, Superseded);
        Ok(())
    }
}
