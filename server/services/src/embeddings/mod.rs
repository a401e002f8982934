//! Sentence embeddings: which model is in use, and its activation for training once all pages are
//! embedded.

mod cache;
mod config;
mod download;
mod profile;
mod store;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hamcod_core::{Actor, EmbeddingStatus, Tree};
use hamcod_directory::settings::Settings;
use hamcod_directory::{Directory, Error, Result};
use hamcod_learn::Embedder;
use tokio::sync::{Mutex, OnceCell, watch};

pub use self::cache::EmbeddingCache;
use self::config::EmbeddingConfig;
pub use self::config::ModelChoice;
pub use self::download::{HubPolicy, fetch_model};
use self::profile::DirectoryProfile;
pub use self::profile::select_model_for;
use self::store::{EmbeddingStore, Superseded};

pub const RETRY_DELAY: Duration = Duration::from_secs(600);
/// Embeddings are recommended if at least half of the leaf categories have at most this many
/// listings.
const MAX_SMALL_CATEGORY_SIZE: u64 = 20;

pub struct Embeddings {
    directory: Arc<Directory>,
    /// Where downloaded models are stored.
    cache_directory: PathBuf,
    /// The model that should be in use. `None` if embeddings are off, or there is nothing to select
    /// a model by.
    configured_model: watch::Sender<Option<String>>,
    state: parking_lot::Mutex<State>,
    loaded: OnceCell<()>,
    /// Held while the configured model is determined.
    config_lock: Mutex<()>,
    /// Held while the model is downloaded and the pages are embedded.
    update_lock: Mutex<()>,
}

/// Reset when the configured model changes.
#[derive(Default)]
struct State {
    choice: ModelChoice,
    status: EmbeddingStatus,
    /// Set once every page has its vector.
    store: Option<Arc<EmbeddingStore>>,
    failed_at: Option<Instant>,
    /// Set by a failure and by an admin's request, after which a slow hub is waited for.
    waits_for_hub: bool,
    /// The automatically selected model that replaces the configured one once it is downloaded.
    successor: Option<&'static str>,
    successor_requested_at: Option<Instant>,
}

/// The models that an admin may select. Other names are rejected, because a name can be a path on
/// the server.
pub fn list_models(settings: &Settings) -> Vec<&str> {
    let configured = settings.embedding_model.as_deref();
    let others = hamcod_embed::MODELS.iter().map(|model| model.name);
    configured.into_iter().chain(others.filter(|&name| Some(name) != configured)).collect()
}

impl Embeddings {
    pub fn new(directory: Arc<Directory>, cache_directory: PathBuf) -> Self {
        Self {
            directory,
            cache_directory,
            configured_model: watch::Sender::new(None),
            state: parking_lot::Mutex::default(),
            loaded: OnceCell::new(),
            config_lock: Mutex::default(),
            update_lock: Mutex::default(),
        }
    }

    /// Activates the previously active model, so that the saved classifier stays compatible. Makes
    /// no network request, and does nothing after the first call.
    pub async fn load(&self) -> anyhow::Result<()> {
        let load = || async {
            self.reload_config().await?;
            if let Some(model) = self.get_configured_model()
                && let Some(path) = hamcod_embed::find_model(&model, &self.cache_directory)
                && EmbeddingStore::has_vectors(&self.directory).await?
            {
                match EmbeddingStore::open(model.clone(), path, &self.directory).await {
                    Ok(store) if store.is_initialized().await => self.activate_store(store),
                    Ok(_) => {}
                    Err(error) => self.record_failure(&model, &error),
                }
            }
            Ok(())
        };
        self.loaded.get_or_try_init(load).await.copied()
    }

    pub fn status(&self) -> EmbeddingStatus {
        self.state.lock().status.clone()
    }

    pub fn choice(&self) -> ModelChoice {
        self.state.lock().choice.clone()
    }

    /// The configured model, whether or not it is active yet.
    pub fn get_configured_model(&self) -> Option<String> {
        self.configured_model.borrow().clone()
    }

    pub fn get_embedder(&self) -> Option<Arc<dyn Embedder>> {
        Some(self.state.lock().store.as_ref()?.cache.clone())
    }

    /// Whether an admin has turned embeddings off, although they would improve accuracy.
    pub fn are_recommended(&self, tree: &Tree) -> bool {
        if self.directory.settings().embeddings.is_some() || self.choice() != ModelChoice::Off {
            return false;
        }
        let leaves = tree.categories().filter(|category| tree.children(category.id).is_empty());
        let (small, total) = leaves.fold((0, 0), |(small, total), leaf| {
            (
                small + usize::from(leaf.direct_counts.sum(true) <= MAX_SMALL_CATEGORY_SIZE),
                total + 1,
            )
        });
        2 * small >= total
    }

    /// Repeating the choice after a failure retries the model.
    pub async fn set_choice(&self, actor: &Actor, choice: ModelChoice) -> Result<()> {
        if !actor.is_admin() {
            return Err(Error::permission_denied(actor));
        }
        let settings = self.directory.settings();
        if settings.embeddings.is_none() {
            let models = list_models(settings);
            if matches!(&choice, ModelChoice::Named(model) if !models.contains(&model.as_str())) {
                return Err(Error::Invalid(format!("the model is one of {}", models.join(", "))));
            }
            EmbeddingConfig::update(&self.directory, |config| config.set_choice(choice)).await?;
        } else if choice != self.choice()
            && Some(choice) != self.get_configured_model().map(ModelChoice::Named)
        {
            let message = "the setting `embeddings` decides this; change it there, or remove it";
            return Err(Error::Conflict(message.into()));
        }
        self.reload_config().await?;
        let mut state = self.state.lock();
        state.waits_for_hub = true;
        state.successor_requested_at = None;
        if state.failed_at.take().is_some() {
            state.status = EmbeddingStatus::PREPARING;
        }
        self.directory.state.signals.embedding.notify_one();
        Ok(())
    }

    /// Determines the configured model from the settings, the admin's choice and the directory.
    pub async fn reload_config(&self) -> anyhow::Result<()> {
        let _guard = self.config_lock.lock().await;
        let settings = self.directory.settings();
        let config = EmbeddingConfig::load(&self.directory).await?;
        let choice = config.get_choice(settings);
        let (model, successor) = match (&choice, &settings.embedding_model) {
            (ModelChoice::Off, _) => (None, None),
            (ModelChoice::Named(model), _) | (ModelChoice::Default, Some(model)) => {
                (Some(model.clone()), None)
            }
            (ModelChoice::Default, None) => self.select_model(config.profile).await?,
        };
        let signals = &self.directory.state.signals;
        let mut state = self.state.lock();
        if self.get_configured_model() != model {
            *state = State { status: EmbeddingStatus::PREPARING, ..State::default() };
            self.configured_model.send_replace(model.clone());
            signals.embedding.notify_one();
            // Otherwise the classifier stays in use until the next change, or the new model is ready.
            if model.is_none() {
                signals.training.notify_one();
            }
        }
        if model.is_none() {
            let is_off = choice == ModelChoice::Off;
            state.status = if is_off { EmbeddingStatus::Off } else { EmbeddingStatus::On };
        }
        state.choice = choice;
        state.successor = successor;
        Ok(())
    }

    /// Returns the model to use now, and its successor if that has yet to be downloaded.
    async fn select_model(
        &self,
        stored: Option<DirectoryProfile>,
    ) -> anyhow::Result<(Option<String>, Option<&'static str>)> {
        let profile = DirectoryProfile::update(stored, &self.directory).await?;
        if profile != stored {
            let is_cached = |profile: DirectoryProfile| {
                hamcod_embed::find_model(profile.select_model(), &self.cache_directory).is_some()
            };
            if let Some((old, new)) = stored.zip(profile)
                && old.is_public == new.is_public
                && is_cached(old)
                && !is_cached(new)
            {
                return Ok((Some(old.select_model().into()), Some(new.select_model())));
            }
            EmbeddingConfig::update(&self.directory, |config| config.profile = profile).await?;
        }
        Ok((profile.map(|profile| profile.select_model().into()), None))
    }

    /// Like [`Self::catch_up`], but leaves the retry of a failed model to the background worker.
    pub async fn wait_until_ready(&self) -> anyhow::Result<()> {
        self.load().await?;
        self.reload_config().await?;
        if matches!(self.status(), EmbeddingStatus::Failed { .. }) {
            return Ok(());
        }
        self.catch_up().await
    }

    /// Returns when all pages are embedded, embeddings are disabled, or the model is unavailable.
    pub async fn catch_up(&self) -> anyhow::Result<()> {
        self.load().await?;
        let _guard = self.update_lock.lock().await;
        let mut configured_model = self.configured_model.subscribe();
        loop {
            self.reload_config().await?;
            let Some(model) = configured_model.borrow_and_update().clone() else { return Ok(()) };
            let successor = self.take_due_successor();
            let update = async {
                match successor {
                    Some(successor) => {
                        self.fetch_successor(&model, successor).await;
                        Ok(())
                    }
                    None => self.prepare_model(&model).await,
                }
            };
            tokio::select! {
                biased;
                _ = configured_model.changed() => continue,
                result = update => result?,
            }
            if successor.is_none() {
                return Ok(());
            }
        }
    }

    /// The embedder for training, updated with all committed pages. It is `None` until the initial
    /// embedding completes, and training then uses word features only.
    pub async fn get_training_embedder(&self) -> anyhow::Result<Option<Arc<dyn Embedder>>> {
        // The changes to train on may call for another model.
        self.reload_config().await?;
        let mut configured_model = self.configured_model.subscribe();
        let Some(store) = self.state.lock().store.clone() else { return Ok(None) };
        let is_complete = tokio::select! {
            biased;
            _ = configured_model.changed() => false,
            is_complete = self.update_vectors(&store) => is_complete?,
        };
        Ok(is_complete.then(|| store.cache.clone() as Arc<dyn Embedder>))
    }

    /// Returns `false` after an error that takes the model out of use until it is reopened.
    async fn update_vectors(&self, store: &EmbeddingStore) -> anyhow::Result<bool> {
        let report_progress = |done, total| {
            self.update_state(&store.model, |state| {
                state.status = EmbeddingStatus::Embedding { done, total };
            });
        };
        match store.catch_up(&self.directory, report_progress).await {
            Ok(()) => {
                self.update_state(&store.model, |state| {
                    if state.store.is_some() {
                        state.status = EmbeddingStatus::On;
                    }
                });
                Ok(true)
            }
            Err(error) if error.is::<hamcod_embed::Error>() || error.is::<Superseded>() => {
                self.record_failure(&store.model, &error);
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    async fn prepare_model(&self, model: &str) -> anyhow::Result<()> {
        let active_store = self.state.lock().store.clone();
        if let Some(store) = active_store {
            return self.update_vectors(&store).await.map(drop);
        }
        if is_backing_off(self.state.lock().failed_at) {
            return Ok(());
        }
        let waits_for_hub = self.state.lock().waits_for_hub;
        let policy = if waits_for_hub { HubPolicy::Wait } else { HubPolicy::FailFast };
        let open_store = async {
            let report_progress = |status| self.update_state(model, |state| state.status = status);
            let path = fetch_model(model, &self.cache_directory, policy, report_progress).await?;
            EmbeddingStore::open(model.to_owned(), path, &self.directory).await
        };
        match open_store.await {
            Ok(store) => {
                if self.update_vectors(&store).await? {
                    self.activate_store(store);
                }
            }
            Err(error) => self.record_failure(model, &error),
        }
        Ok(())
    }

    /// Returns the successor at most once per `RETRY_DELAY`.
    fn take_due_successor(&self) -> Option<&'static str> {
        let mut state = self.state.lock();
        let successor =
            state.successor.filter(|_| !is_backing_off(state.successor_requested_at))?;
        state.successor_requested_at = Some(Instant::now());
        Some(successor)
    }

    async fn fetch_successor(&self, model: &str, successor: &str) {
        let previous_status = self.status();
        let report_progress = |status| self.update_state(model, |state| state.status = status);
        let result =
            fetch_model(successor, &self.cache_directory, HubPolicy::FailFast, report_progress)
                .await;
        if let Err(error) = result {
            tracing::warn!(
                "embedding model {successor} is unavailable, so {model} stays in use: {error:#}"
            );
            self.update_state(model, |state| state.status = previous_status);
        }
    }

    fn record_failure(&self, model: &str, error: &anyhow::Error) {
        self.update_state(model, |state| {
            tracing::warn!(
                "embedding model {model} is unavailable, so classification uses word features only: {error:#}"
            );
            state.status = EmbeddingStatus::Failed { error: format!("{error:#}") };
            state.store = None;
            state.failed_at = Some(Instant::now());
            state.waits_for_hub = true;
            self.directory.state.signals.training.notify_one();
        });
    }

    fn activate_store(&self, store: EmbeddingStore) {
        self.update_state(&store.model.clone(), |state| {
            state.status = EmbeddingStatus::On;
            state.store = Some(Arc::new(store));
            state.failed_at = None;
            self.directory.state.signals.training.notify_one();
        });
    }

    /// Does nothing if `model` is no longer the configured one.
    fn update_state(&self, model: &str, update: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        if self.get_configured_model().as_deref() == Some(model) {
            update(&mut state);
        }
    }
}

fn is_backing_off(last_attempt: Option<Instant>) -> bool {
    last_attempt.is_some_and(|time| time.elapsed() < RETRY_DELAY)
}
