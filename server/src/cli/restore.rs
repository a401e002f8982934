//! `hamcod restore`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use futures::TryFutureExt;
use hamcod_core::format_count;
use hamcod_directory::settings::Settings;
use hamcod_directory::{DataDirectory, create_private_file};
use hamcod_services::maintenance::backup::{self, Header};
use hamcod_store::StoreLocation;
use hamcod_store_surrealdb::Restore;
use indicatif::ProgressBar;
use serde_json::json;

use super::backup::require_regular_file;
use super::output::Output;
use crate::control::{ControlServer, acquire_lock};

const MAX_BATCH_RECORDS: usize = 2000;
const MAX_BATCH_BYTES: usize = 8 << 20;

pub async fn restore_backup(
    data_directory: &DataDirectory,
    file: &Path,
    replace: bool,
    output: Output,
) -> Result<()> {
    let (header, lines) = backup::read_backup(require_regular_file(file)?)
        .with_context(|| format!("cannot restore {}", file.display()))?;
    let lock = acquire_lock(data_directory)
        .await
        .context("stop the server before restoring into its folder")?;
    // This machine's settings decide, since the backup's may name the database it was made from.
    let (record_count, previous_store) = match Settings::load(data_directory)?
        .get_store_location(data_directory)
    {
        StoreLocation::Directory(store) => replace_store(&store, replace, &header, lines).await?,
        location => (load_records(&location, &header, lines).await?, None),
    };
    let settings = restore_settings(data_directory, &header)?;
    let server =
        ControlServer::start(data_directory, lock, Settings::load(data_directory)?, false).await?;
    let services = &server.services;
    let result = services
        .synchronizer
        .wait_until_synchronized()
        .and_then(|()| services.directory.listing_cache.save_file_if_stale())
        .await;
    server.drain_and_stop().await.and(result)?;

    let mut text = format!(
        "Restored {} from {}.",
        format_count(record_count, "record", "records"),
        header.created_at.format("%F %R UTC")
    );
    text.extend(
        settings.iter().map(|path| format!("\nThe backup's settings are in {}.", path.display())),
    );
    text.extend(
        previous_store
            .iter()
            .map(|path| format!("\nThe directory that was here is kept in {}.", path.display())),
    );
    output.print(
        &text,
        &json!({ "records": record_count, "settings": settings, "replaced": previous_store }),
    )
}

/// Restores into a sibling directory, which replaces `store` only once it is complete.
async fn replace_store(
    store: &Path,
    replace: bool,
    header: &Header,
    lines: impl Iterator<Item = io::Result<String>>,
) -> Result<(u64, Option<PathBuf>)> {
    let has_data = store.read_dir()?.next().is_some() && (replace || !is_blank(store).await);
    ensure!(
        replace || !has_data,
        "{} holds a directory already; restore into another folder with --data, or add --replace",
        store.parent().unwrap_or(store).display()
    );
    let staging_path = store.with_extension("restoring");
    if staging_path.exists() {
        std::fs::remove_dir_all(&staging_path)?;
    }
    std::fs::create_dir(&staging_path)?;
    std::fs::set_permissions(&staging_path, store.metadata()?.permissions())?;
    let record_count =
        load_records(&StoreLocation::Directory(staging_path.clone()), header, lines).await?;
    let previous_store = has_data.then(|| {
        store.with_extension(format!("replaced-{}", Utc::now().format("%Y%m%d-%H%M%S%.3f")))
    });
    match &previous_store {
        Some(previous_store) => std::fs::rename(store, previous_store)?,
        None => std::fs::remove_dir_all(store)?,
    }
    std::fs::rename(staging_path, store)?;
    Ok((record_count, previous_store))
}

/// Whether the store has been opened, as by a first `serve`, but never written to.
async fn is_blank(store: &Path) -> bool {
    let Ok(store) = hamcod_store_surrealdb::open(&StoreLocation::Directory(store.into())).await
    else {
        return false;
    };
    let is_blank = store.is_unused().await;
    store.close().await;
    is_blank.unwrap_or(false)
}

async fn load_records(
    location: &StoreLocation,
    header: &Header,
    lines: impl Iterator<Item = io::Result<String>>,
) -> Result<u64> {
    let (restore, progress) =
        (Restore::start(location, header.format).await?, ProgressBar::new_spinner());
    let (mut lines, mut batch, mut batch_bytes, mut record_count) =
        (lines.peekable(), Vec::new(), 0, 0);
    while let Some(line) = lines.next().transpose()? {
        batch_bytes += line.len();
        record_count += 1;
        batch.push(line);
        if batch.len() == MAX_BATCH_RECORDS
            || batch_bytes > MAX_BATCH_BYTES
            || lines.peek().is_none()
        {
            restore.load(&std::mem::take(&mut batch)).await?;
            progress.set_message(format_count(record_count, "record", "records"));
            batch_bytes = 0;
        }
    }
    restore.finish().await?;
    Ok(record_count)
}

/// Writes the backup's settings. They go to a separate file if settings exist here or if they name a database server.
fn restore_settings(data_directory: &DataDirectory, header: &Header) -> Result<Option<PathBuf>> {
    let Some(text) = &header.settings else { return Ok(None) };
    let default_path = data_directory.settings_path();
    let path = match std::fs::read_to_string(&default_path) {
        Ok(existing_text) if existing_text == *text => return Ok(None),
        Err(_) if !default_path.exists() && !text.contains("database_url") => default_path,
        _ => default_path.with_extension("restored.toml"),
    };
    create_private_file(&path)?.write_all(text.as_bytes())?;
    Ok(Some(path))
}
