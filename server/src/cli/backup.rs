//! `hamcod backup`

use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use hamcod_core::format_count;
use hamcod_directory::DataDirectory;
use hamcod_services::maintenance::backup::{Header, Writer};
use hamcod_store::FORMAT_VERSION;
use indicatif::{HumanBytes, ProgressBar};
use serde_json::json;

use super::connection::{require_existing, with_client};
use super::output::Output;
use crate::control::requests::data::ReadDumpChunk;

pub async fn write_backup(
    data_directory: &DataDirectory,
    file: &Path,
    output: Output,
) -> Result<()> {
    // A symbolic link is resolved, not replaced.
    let file = &require_regular_file(file)?.canonicalize().unwrap_or_else(|_| file.into());
    let describe_failure = || format!("cannot write {}", file.display());
    let settings = require_existing(data_directory)?.settings_path();
    let settings = settings.exists().then(|| std::fs::read_to_string(settings)).transpose()?;
    let header = Header { format: FORMAT_VERSION, created_at: Utc::now(), settings };
    let mut writer = Writer::create(file, &header).with_context(describe_failure)?;
    let mut record_count = 0;
    let progress = ProgressBar::new_spinner();
    with_client(data_directory, async |client| {
        while let Some(lines) = client.send_request(ReadDumpChunk).await? {
            writer.write(&lines).with_context(describe_failure)?;
            record_count += lines.lines().count() as u64;
            progress.set_message(format_count(record_count, "record", "records"));
        }
        Ok(())
    })
    .await?;
    let byte_count = writer.finish(file).with_context(describe_failure)?;
    progress.finish_and_clear();
    let text = format!(
        "Wrote {} to {} ({}).",
        format_count(record_count, "record", "records"),
        file.display(),
        HumanBytes(byte_count)
    );
    output.print(&text, &json!({ "records": record_count, "bytes": byte_count }))
}

pub fn require_regular_file(file: &Path) -> Result<&Path> {
    let is_special = file == Path::new("-")
        || file.to_string_lossy().ends_with('/')
        || file.metadata().is_ok_and(|metadata| !metadata.is_file());
    ensure!(!is_special, "a backup is a plain file, which {} is not", file.display());
    Ok(file)
}
