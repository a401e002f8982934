//! Downloads an embedding model, without making every command wait for an unreachable hub.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use hamcod_core::EmbeddingStatus;
use hamcod_embed::HubClient;
use tokio::sync::{oneshot, watch};

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
/// In the model cache. It contains the endpoint that timed out, and its modification time says when.
const TIMEOUT_MARKER_FILE: &str = "hub-timeout";
const TIMEOUT_MARKER_LIFETIME: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HubPolicy {
    /// Fails if the hub does not answer within `PROBE_TIMEOUT`, or has timed out recently.
    FailFast,
    /// Waits for the download's own timeouts.
    Wait,
}

/// Returns the directory of `model`, which is downloaded unless it is cached. After a cancellation
/// the download continues.
pub async fn fetch_model(
    model: &str,
    cache_directory: &Path,
    policy: HubPolicy,
    report_progress: impl Fn(EmbeddingStatus),
) -> Result<PathBuf> {
    if let Some(model_directory) = hamcod_embed::find_model(model, cache_directory) {
        return Ok(model_directory);
    }
    let model = model.to_owned();
    let cache_directory = cache_directory.to_owned();
    let (progress_sender, mut progress) = watch::channel(EmbeddingStatus::PREPARING);
    let (result_sender, mut result) = oneshot::channel();
    // Detached, because the runtime's shutdown would wait for a blocking task.
    std::thread::Builder::new().name("model download".into()).spawn(move || {
        let on_progress = |bytes, total| {
            progress_sender.send_replace(EmbeddingStatus::Fetching { bytes, total });
        };
        let _ = result_sender.send(download_model(&model, &cache_directory, policy, on_progress));
    })?;
    loop {
        tokio::select! {
            result = &mut result => return result?,
            Ok(()) = progress.changed() => report_progress(progress.borrow().clone()),
        }
    }
}

fn download_model(
    model: &str,
    cache_directory: &Path,
    policy: HubPolicy,
    on_progress: impl Fn(u64, u64),
) -> Result<PathBuf> {
    let client = HubClient::from_env();
    let marker = cache_directory.join(TIMEOUT_MARKER_FILE);
    ensure!(
        policy == HubPolicy::Wait || !is_marker_current(&marker, &client.endpoint),
        "the hub timed out within the last hour; delete {} to try again now",
        marker.display()
    );
    let started = Instant::now();
    let probed = match policy {
        HubPolicy::FailFast => client.probe(model, PROBE_TIMEOUT),
        HubPolicy::Wait => Ok(()),
    };
    let result = probed.and_then(|()| client.fetch_model(model, cache_directory, on_progress));
    // The marker only saves time, so errors are ignored. A quick failure costs nothing to repeat.
    let _ = match &result {
        Err(hamcod_embed::Error::Download { .. }) if started.elapsed() >= PROBE_TIMEOUT => {
            fs::create_dir_all(cache_directory).and_then(|()| fs::write(&marker, &client.endpoint))
        }
        _ => fs::remove_file(&marker),
    };
    Ok(result?)
}

fn is_marker_current(marker: &Path, endpoint: &str) -> bool {
    let modified_at = fs::metadata(marker).and_then(|metadata| metadata.modified());
    modified_at.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < TIMEOUT_MARKER_LIFETIME))
        && fs::read_to_string(marker).is_ok_and(|content| content == endpoint)
}
