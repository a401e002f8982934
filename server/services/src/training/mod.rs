//! Keeps the models up to date with the change log, retraining only the nodes that a change
//! invalidates.
//!
//! There is one model for each [`DataScope`]. They are trained in the same rounds and saved in one
//! file, and are the same model while the directory has no private training data.

mod artifact;
mod change_digest;
mod examples;
mod plan;
mod reclassification;
mod round;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use anyhow::Result;
use hamcod_core::{Audience, CategoryId};
use hamcod_directory::{DataScope, Directory, Generation, spawn_low_priority};
use hamcod_learn::{Model, Trainer, TrainingSnapshot};
use hamcod_store::TrainingRun;
use tokio::sync::{Mutex, MutexGuard, OnceCell, mpsc};
use tokio::task::spawn_blocking;

use self::examples::{ExampleFilter, ExampleReader};
use crate::embeddings::Embeddings;

pub struct Training {
    directory: Arc<Directory>,
    embeddings: Arc<Embeddings>,
    file: PathBuf,
    loaded: OnceCell<()>,
    /// The lock also serializes training rounds.
    trainers: Mutex<Trainers>,
    /// Each task that waits for `trainers` holds a clone, so the reference count shows contention.
    waiter_token: Arc<()>,
    /// The models that the file contains.
    saved_models: Mutex<[Weak<Model>; 2]>,
    reclassification_lock: Mutex<()>,
    pending_nodes: Mutex<PendingNodes>,
    /// The generation of the last `ModelArtifact` that this server could not use.
    skipped_generation: parking_lot::Mutex<u64>,
    /// The error from loading the file at startup, until `verify_or_save` reports it.
    load_error: parking_lot::Mutex<Option<String>>,
}

/// A trainer holds all examples in memory, so it is created lazily.
#[derive(Default)]
struct Trainers {
    public: Option<Trainer>,
    /// `None` while the complete model is the public one.
    complete: Option<Trainer>,
}

impl Trainers {
    fn get_mut(&mut self, scope: DataScope) -> &mut Option<Trainer> {
        match scope {
            DataScope::Public => &mut self.public,
            DataScope::Complete => &mut self.complete,
        }
    }
}

/// The nodes that await retraining. Cached, so that each request does not reread the changes of a
/// long import.
#[derive(Default)]
struct PendingNodes {
    /// The change numbers covered: `start` is exclusive and `end` is inclusive.
    changes: Range<u64>,
    /// The stale nodes of either model.
    nodes: BTreeSet<CategoryId>,
    public_nodes: BTreeSet<CategoryId>,
}

impl Training {
    pub fn new(file: PathBuf, directory: Arc<Directory>, embeddings: Arc<Embeddings>) -> Self {
        Self {
            // Before `load`, `save` must not replace the file with the empty model.
            saved_models: Mutex::new(downgrade_models(&directory.state.model.load())),
            directory,
            embeddings,
            file,
            loaded: OnceCell::new(),
            trainers: Mutex::default(),
            waiter_token: Arc::default(),
            reclassification_lock: Mutex::default(),
            pending_nodes: Mutex::default(),
            skipped_generation: Default::default(),
            load_error: Default::default(),
        }
    }

    /// Loads the saved model and its embedding model, once. If it is missing or incompatible, the
    /// next `catch_up` trains from the change log.
    pub async fn load(&self) -> Result<()> {
        let load = || async {
            self.embeddings.load().await?;
            let generation = self.read_file().await?.unwrap_or_else(|error| {
                let path = self.file.display();
                tracing::warn!("the model in {path} will be trained again: {error:#}");
                *self.load_error.lock() = Some(format!("{error:#}"));
                Generation::default()
            });
            let mut saved_models = self.saved_models.lock().await;
            *saved_models = downgrade_models(&generation);
            self.directory.state.model.store(Arc::new(generation));
            Ok(())
        };
        self.loaded.get_or_try_init(load).await.copied()
    }

    /// The outer error is the store's. The inner error means that the file is unusable.
    async fn read_file(&self) -> Result<Result<Generation>> {
        let (store, file, embedder) =
            (self.directory.store(), self.file.clone(), self.embeddings.get_embedder());
        let store_id = store.id();
        let last_run = store.get::<TrainingRun>(&()).await?.unwrap_or_default();
        Ok(spawn_blocking(move || Generation::read(&file, store_id, last_run, embedder)).await?)
    }

    /// Ensures that the file contains the current model. Returns the reason if it had to be
    /// rewritten.
    pub async fn verify_or_save(&self) -> Result<Option<String>> {
        let _trainers = self.lock_trainers().await;
        self.save().await?;
        let number = self.directory.state.model.load().run.generation;
        let reason = match self.read_file().await? {
            Ok(loaded) if loaded.run.generation == number => {
                return Ok(self.load_error.lock().take());
            }
            Ok(_) => "the file was missing or had another generation".to_owned(),
            Err(error) => format!("{error:#}"),
        };
        *self.saved_models.lock().await = Default::default();
        self.save().await.map(|()| Some(reason))
    }

    /// The number of nodes that await retraining, in the data scope of `audience`.
    pub async fn count_pending_nodes(&self, audience: Audience) -> Result<usize> {
        let mut pending = self.pending_nodes.lock().await;
        let (seen, head) = (
            self.directory.state.model.load().run.last_seen_change,
            self.directory.state.last_change(),
        );
        if pending.changes.start != seen {
            *pending = PendingNodes { changes: seen..seen, ..PendingNodes::default() };
        }
        let mut cursor = self.directory.change_log.read_changes(pending.changes.end, head);
        while let Some(changes) = cursor.next_batch().await? {
            for change in changes {
                pending.changes.end = change.number;
                let public_nodes = change
                    .public_training
                    .as_ref()
                    .map_or(&change.stale_nodes, |public| &public.stale_nodes);
                pending.nodes.extend(change.stale_nodes.iter().chain(public_nodes));
                pending.public_nodes.extend(public_nodes);
            }
        }
        Ok(match self.directory.state.get_data_scope(audience) {
            DataScope::Public => pending.public_nodes.len(),
            DataScope::Complete => pending.nodes.len(),
        })
    }

    /// Trains on all committed changes, in a single round.
    pub async fn catch_up(&self) -> Result<()> {
        self.train(false).await
    }

    /// Retrains all nodes from scratch.
    pub async fn refit(&self) -> Result<()> {
        self.train(true).await
    }

    /// Loads the examples, so that the first approval does not wait for that.
    pub async fn warm_up(&self) -> Result<()> {
        let mut trainers = self.trainers.lock().await;
        let seen = self.directory.state.model.load().run.last_seen_change;
        let is_urgent = || {
            Arc::strong_count(&self.waiter_token) > 1 || self.directory.state.last_change() > seen
        };
        for scope in [DataScope::Public, DataScope::Complete] {
            let scope = self.directory.state.model.load().resolve_scope(scope);
            let slot = trainers.get_mut(scope);
            *slot = Some(self.get_or_resume_trainer(slot.take(), scope, &is_urgent).await?);
        }
        Ok(())
    }

    /// A snapshot of the model and its examples, for long-running analyses.
    pub async fn take_snapshot(&self, scope: DataScope) -> Result<TrainingSnapshot> {
        self.catch_up().await?;
        let mut trainers = self.lock_trainers().await;
        let scope = self.directory.state.model.load().resolve_scope(scope);
        let slot = trainers.get_mut(scope);
        let trainer = self.get_or_resume_trainer(slot.take(), scope, || true).await?;
        Ok(slot.insert(trainer).snapshot())
    }

    pub async fn save(&self) -> Result<()> {
        let mut saved_models = self.saved_models.lock().await;
        let (generation, file) = (self.directory.state.model.load_full(), self.file.clone());
        let current = downgrade_models(&generation);
        if !saved_models.iter().zip(&current).all(|(old, new)| old.ptr_eq(new)) {
            let store = self.directory.store().id();
            spawn_low_priority(move || generation.save(&file, store)).await??;
            *saved_models = current;
        }
        Ok(())
    }

    async fn lock_trainers(&self) -> MutexGuard<'_, Trainers> {
        let _waiter = self.waiter_token.clone();
        self.trainers.lock().await
    }

    async fn get_or_resume_trainer(
        &self,
        trainer: Option<Trainer>,
        scope: DataScope,
        is_urgent: impl Fn() -> bool,
    ) -> Result<Trainer> {
        if let Some(trainer) = trainer {
            return Ok(trainer);
        }
        let current = self.directory.state.model.load_full();
        let tree = self.directory.tree();
        let filter =
            ExampleFilter { scope, tree: tree.clone(), as_of: current.run.last_seen_change };
        let mut batches = ExampleReader::new(&self.directory, filter);
        let tree = spawn_low_priority(move || scope.filter_tree(tree)).await??;
        let (sender, mut receiver) = mpsc::channel(1);
        let read_examples = async move {
            let mut probe = self.directory.state.load_monitor.create_probe();
            while let Some(batch) = batches.next_batch().await? {
                sender.send(batch).await?;
                probe.wait_until_idle(&is_urgent).await;
            }
            Ok(())
        };
        let resume_trainer = spawn_low_priority(move || {
            Trainer::resume(
                current.get_model(scope).clone(),
                &tree,
                std::iter::from_fn(|| receiver.blocking_recv()),
            )
        });
        Ok(tokio::try_join!(read_examples, resume_trainer)?.1)
    }
}

fn downgrade_models(generation: &Generation) -> [Weak<Model>; 2] {
    [&generation.public_model, &generation.model].map(Arc::downgrade)
}
