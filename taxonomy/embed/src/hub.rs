//! Finds models on disk and downloads them from the Hugging Face hub.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::TryStreamExt;
use hf_hub::{HFClient, HFError, HFRepository, RepoTypeModel};
use reqwest::Client;

use crate::config::ModelConfig;
use crate::files::{CONFIG_FILE, OPTIONAL_FILES, REQUIRED_FILES, TOKENIZER_FILE, WEIGHTS_FILE};
use crate::{Encoder, Error};

/// Several times the size of the largest BERT. Stops an unbounded response from filling the disk.
const MAX_FILE_BYTES: u64 = 8 << 30;
const USER_AGENT: &str = concat!("hamcod/", env!("CARGO_PKG_VERSION"));

/// Returns `model` if it is a directory, or else its complete copy in `cache_directory`. Never uses
/// the network.
pub fn find_model(model: &str, cache_directory: &Path) -> Option<PathBuf> {
    if Path::new(model).is_dir() {
        return Some(model.into());
    }
    let model_directory = cache_directory.join(to_cache_name(model)?);
    REQUIRED_FILES
        .iter()
        .all(|file| model_directory.join(file).is_file())
        .then_some(model_directory)
}

/// Calls [`HubClient::fetch_model`] with the endpoint and timeout from the environment.
pub fn fetch_model(
    model: &str,
    cache_directory: &Path,
    on_progress: impl Fn(u64, u64),
) -> Result<PathBuf, Error> {
    HubClient::from_env().fetch_model(model, cache_directory, on_progress)
}

pub struct HubClient {
    pub endpoint: String,
    /// The timeout of each request and each read.
    pub timeout: Duration,
}

impl HubClient {
    pub fn from_env() -> Self {
        let read_variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let timeout_seconds =
            read_variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|value| value.parse::<u32>().ok());
        Self {
            endpoint: read_variable("HF_ENDPOINT")
                .unwrap_or_else(|| "https://huggingface.co".into()),
            timeout: Duration::from_secs(timeout_seconds.unwrap_or(30).into()),
        }
    }

    /// Checks that `model` is a valid name, and that the hub sends any response within `timeout`.
    /// Blocks.
    pub fn probe(&self, model: &str, timeout: Duration) -> Result<(), Error> {
        to_cache_name(model).ok_or_else(|| Error::InvalidModelName(model.to_owned()))?;
        let url = &self.endpoint;
        let to_error = |error: reqwest::Error| to_download_error(url, &error.without_url());
        let client = Client::builder().user_agent(USER_AGENT).timeout(timeout).build();
        let client = client.map_err(to_error)?;
        block_on(url, async { client.head(url).send().await.map(drop).map_err(to_error) })
    }

    /// Like [`find_model`], but downloads a model that is not cached. `on_progress` receives the
    /// downloaded and total bytes of the weights file. Blocks, so async code must call it from a
    /// blocking thread.
    pub fn fetch_model(
        &self,
        model: &str,
        cache_directory: &Path,
        on_progress: impl Fn(u64, u64),
    ) -> Result<PathBuf, Error> {
        if let Some(model_directory) = find_model(model, cache_directory) {
            return Ok(model_directory);
        }
        let name = to_cache_name(model).ok_or_else(|| Error::InvalidModelName(model.to_owned()))?;
        let [model_directory, partial_directory, lock_path] =
            ["", ".partial", ".lock"].map(|suffix| cache_directory.join(format!("{name}{suffix}")));
        fs::create_dir_all(cache_directory).map_err(Error::io(cache_directory))?;
        let lock_file = File::create(&lock_path).map_err(Error::io(&lock_path))?;
        lock_file.lock().map_err(Error::io(&lock_path))?;
        if let Some(model_directory) = find_model(model, cache_directory) {
            return Ok(model_directory);
        }

        // The directory is renamed atomically into the cache, and only after the model has loaded.
        remove_directory(&partial_directory)?;
        if let Err(error) = self.download_model(model, &partial_directory, &on_progress) {
            remove_directory(&partial_directory)?;
            return Err(error);
        }
        remove_directory(&model_directory)?;
        fs::rename(&partial_directory, &model_directory).map_err(Error::io(&model_directory))?;
        Ok(model_directory)
    }

    fn download_model(
        &self,
        model: &str,
        output_directory: &Path,
        on_progress: &dyn Fn(u64, u64),
    ) -> Result<(), Error> {
        let client = HFClient::builder().endpoint(&self.endpoint).user_agent(USER_AGENT);
        // The callers retry, on their own schedule.
        let client = client.retry_max_attempts(0).build();
        let client = client.map_err(|error| to_download_error(&self.endpoint, &error))?;
        let (owner, name) = hf_hub::split_id(model);
        let repository = client.model(owner, name);
        let fetch = async |file, on_progress| {
            self.download_file(&repository, file, output_directory, on_progress).await
        };
        let result = block_on(&self.endpoint, async {
            for file in [CONFIG_FILE].into_iter().chain(OPTIONAL_FILES) {
                fetch(file, None).await?;
            }
            // Reject an unsupported model before downloading its large files.
            ModelConfig::read(output_directory)?;
            fetch(TOKENIZER_FILE, None).await?;
            fetch(WEIGHTS_FILE, Some(on_progress)).await
        });
        result.and_then(|()| Encoder::open(output_directory)).map(drop)
    }

    async fn download_file(
        &self,
        repository: &HFRepository<RepoTypeModel>,
        name: &str,
        model_directory: &Path,
        on_progress: Option<&dyn Fn(u64, u64)>,
    ) -> Result<(), Error> {
        let endpoint = self.endpoint.trim_end_matches('/');
        let url = format!("{endpoint}/{}/resolve/main/{name}", repository.repo_path());
        let request = repository.download_file_stream().filename(name).send();
        let (content_length, mut chunks) = match self.apply_timeout(request).await {
            Err(HFError::EntryNotFound { .. }) if OPTIONAL_FILES.contains(&name) => return Ok(()),
            response => response.map_err(|error| to_download_error(&url, &error))?,
        };
        let content_length = content_length.unwrap_or(0);
        let path = model_directory.join(name);
        fs::create_dir_all(path.parent().unwrap_or(model_directory))
            .map_err(Error::io(model_directory))?;
        let mut file = File::create(&path).map_err(Error::io(&path))?;
        let mut written_bytes = 0;
        while let Some(chunk) = (self.apply_timeout(chunks.try_next()).await)
            .map_err(|error| to_download_error(&url, &error))?
        {
            written_bytes += chunk.len() as u64;
            let total_bytes = written_bytes.max(content_length);
            if total_bytes > MAX_FILE_BYTES {
                let reason = format!("file size exceeds {MAX_FILE_BYTES} bytes");
                return Err(Error::Download { url, reason });
            }
            file.write_all(&chunk).map_err(Error::io(&path))?;
            on_progress.inspect(|on_progress| on_progress(written_bytes, total_bytes));
        }
        file.sync_all().map_err(Error::io(&path))
    }

    /// hf-hub has no timeout of its own.
    async fn apply_timeout<T>(
        &self,
        operation: impl Future<Output = Result<T, HFError>>,
    ) -> Result<T, HFError> {
        let result = tokio::time::timeout(self.timeout, operation).await;
        result.map_err(|_| HFError::Other(format!("timed out after {:?}", self.timeout)))?
    }
}

/// Runs `requests` to `url` on a runtime of their own.
fn block_on(url: &str, requests: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| to_download_error(url, &error))?;
    let result = runtime.block_on(requests);
    // Dropping the runtime would block on a hung DNS lookup.
    runtime.shutdown_background();
    result
}

/// Joins the messages of the whole `source` chain, because reqwest's top-level message is generic.
fn to_download_error(url: &str, error: &(dyn std::error::Error + 'static)) -> Error {
    let messages = std::iter::successors(Some(error), |error| error.source());
    let mut messages: Vec<String> = messages.map(ToString::to_string).collect();
    messages.dedup();
    Error::Download { url: url.to_owned(), reason: messages.join(": ") }
}

/// Converts `owner/model` to a cache directory name, or `None` if it is not a valid hub model name.
fn to_cache_name(model: &str) -> Option<String> {
    let is_valid_segment = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    let (owner, name) = model.split_once('/')?;
    (is_valid_segment(owner) && is_valid_segment(name)).then(|| format!("{owner}--{name}"))
}

fn remove_directory(path: &Path) -> Result<(), Error> {
    if path.exists() { fs::remove_dir_all(path).map_err(Error::io(path)) } else { Ok(()) }
}
