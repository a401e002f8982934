//! Distributes the model file to the other servers of a shared store, in parts.
//!
//! A full refit is always uploaded. After an incremental update, a large model is not: each server
//! repeats the update from the change log, which is faster than a download.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hamcod_directory::{DataScope, Generation, create_private_file, drop_in_background};
use hamcod_store::{TrainingRun, Transaction, records};
use serde::{Deserialize, Serialize};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::spawn_blocking;

use super::round::filter_embedder;
use super::{Training, downgrade_models};

const PART_BYTES: u64 = 1 << 20;
const MAX_INCREMENTAL_PARTS: u64 = 8;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct ModelArtifact {
    run: TrainingRun,
    /// The keys of its parts. Artifacts alternate between two key ranges, so an interrupted upload
    /// does not corrupt the previous artifact.
    parts: std::ops::Range<u64>,
}

#[derive(Serialize, Deserialize)]
struct ModelPart {
    key: u64,
    base64: String,
}

records! {
    ModelArtifact: "release" by () = |_| ();
    ModelPart: "release_part" by u64 = |record| record.key;
}

/// Uploading and downloading require the training lease.
impl Training {
    /// Stores the current model's parts, unless the upload is skipped. The caller publishes them by
    /// writing the returned record.
    pub(super) async fn upload_model(&self, is_refit: bool) -> Result<Option<ModelArtifact>> {
        let store = self.directory.store();
        if !store.is_shared() {
            return Ok(None);
        }
        let previous_parts = store.get::<ModelArtifact>(&()).await?.unwrap_or_default().parts;
        if !is_refit && previous_parts.end - previous_parts.start > MAX_INCREMENTAL_PARTS {
            return Ok(None);
        }
        self.save().await?;
        let mut file = File::open(&self.file).await?;
        let start = previous_parts.start ^ (1 << 32);
        let parts = start..start + file.metadata().await?.len().div_ceil(PART_BYTES);
        for key in parts.clone() {
            let (mut bytes, mut transaction) = (Vec::new(), Transaction::default());
            (&mut file).take(PART_BYTES).read_to_end(&mut bytes).await?;
            transaction.put(&ModelPart { key, base64: BASE64_STANDARD.encode(bytes) });
            store.commit(transaction).await?;
        }
        Ok(Some(ModelArtifact { run: self.directory.state.model.load().run.clone(), parts }))
    }

    /// Installs a newer artifact, if there is a usable one. Returns whether it did.
    pub(super) async fn download_model(&self) -> Result<bool> {
        let Some(artifact) = self.find_newer_artifact().await? else { return Ok(false) };
        let store = self.directory.store();
        let download_path = self.file.with_extension("arriving");
        let mut file = File::from_std(create_private_file(&download_path)?);
        for key in artifact.parts {
            let part = store
                .get::<ModelPart>(&key)
                .await?
                .with_context(|| format!("model part {key} is missing"))?;
            file.write_all(&BASE64_STANDARD.decode(part.base64)?).await?;
        }
        file.sync_all().await?;

        let store_id = store.id();
        let embedder = self.embeddings.get_training_embedder().await?;
        let path = download_path.clone();
        let number = artifact.run.generation;
        let settings = self.directory.settings().get_learner_settings();
        let expected_embedders = [DataScope::Public, DataScope::Complete].map(|scope| {
            (scope, filter_embedder(embedder.as_ref(), scope, &self.directory.tree()).is_some())
        });
        let read = move || {
            let generation = Generation::read(&path, store_id, artifact.run, embedder)?;
            let is_compatible = |(scope, has_embedder)| {
                let model = generation.get_model(scope);
                (model.node_count() == 0 || *model.settings() == settings)
                    && model.embedder().is_some() == has_embedder
            };
            ensure!(
                expected_embedders.into_iter().all(is_compatible),
                "its learner settings or embedder differ from this server's"
            );
            Ok(generation)
        };
        match spawn_blocking(read).await? {
            Ok(generation) => {
                let mut saved_models = self.saved_models.lock().await;
                tokio::fs::rename(download_path, &self.file).await?;
                *saved_models = downgrade_models(&generation);
                let public_number = generation.get_number(DataScope::Public);
                let replaced = self.directory.state.model.swap(Arc::new(generation));
                if replaced.get_number(DataScope::Public) != public_number {
                    self.directory.listing_cache.invalidate_all_scores(DataScope::Public);
                }
                self.directory.listing_cache.invalidate_all_scores(DataScope::Complete);
                drop_in_background(replaced);
                tracing::info!("model {number}: taken from another server");
                Ok(true)
            }
            Err(error) => {
                tracing::warn!("skipping model {number} from another server: {error:#}");
                *self.skipped_generation.lock() = number;
                Ok(false)
            }
        }
    }

    pub(super) async fn find_newer_artifact(&self) -> Result<Option<ModelArtifact>> {
        let store = self.directory.store();
        let artifact =
            if store.is_shared() { store.get::<ModelArtifact>(&()).await? } else { None };
        let known_generation =
            self.directory.state.model.load().run.generation.max(*self.skipped_generation.lock());
        Ok(artifact.filter(|artifact| artifact.run.generation > known_generation))
    }
}
