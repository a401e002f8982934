//! `hamcod train`, `hamcod export`, `hamcod check` and `hamcod precision`

use std::io::Write;
use std::os::fd::AsRawFd;
use std::time::Instant;

use anyhow::{Result, bail};
use hamcod_core::{CategoryPath, format_count};
use hamcod_directory::DataDirectory;
use hamcod_directory::settings::precision_from_percent;
use hamcod_services::import::ExportOptions;
use serde_json::json;

use super::connection::{require_existing, send_request, with_client};
use super::output::Output;
use crate::control::requests::data::{CheckIntegrity, ReadExportChunk, Train, TrainingResult};
use crate::control::requests::edits::SetPrecision;

pub async fn train_model(data_directory: &DataDirectory, output: Output) -> Result<()> {
    let started = Instant::now();
    let TrainingResult { generation, node_count } =
        send_request(require_existing(data_directory)?, Train).await?;
    let seconds = started.elapsed().as_millis() as f64 / 1000.0;
    let text = format!(
        "Model {generation}: {} trained in {seconds:.2} s.",
        format_count(node_count as u64, "node", "nodes")
    );
    output
        .print(&text, &json!({ "generation": generation, "nodes": node_count, "seconds": seconds }))
}

pub async fn export_directory(
    data_directory: &DataDirectory,
    options: ExportOptions,
) -> Result<()> {
    with_client(require_existing(data_directory)?, async |client| {
        let mut out = std::io::stdout();
        while let Some(chunk) = client.send_request(ReadExportChunk(options.clone())).await? {
            out.write_all(chunk.as_bytes())?;
        }
        out.flush()?;
        Ok(close_stdout()?)
    })
    .await
}

/// In `hamcod export | hamcod classify -`, this process runs until the second disconnects, and the
/// second waits for the end of its input.
#[expect(unsafe_code, reason = "the standard library cannot close standard output")]
fn close_stdout() -> std::io::Result<()> {
    let null_device = std::fs::File::create("/dev/null")?;
    // SAFETY: both descriptors are open, and standard output stays a valid one.
    match unsafe { libc::dup2(null_device.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(std::io::Error::last_os_error()),
        _ => Ok(()),
    }
}

pub async fn set_precision(
    data_directory: &DataDirectory,
    branch: CategoryPath,
    percent: Option<f32>,
    output: Output,
) -> Result<()> {
    let precision = percent.map(precision_from_percent).transpose()?;
    send_request(
        require_existing(data_directory)?,
        SetPrecision { branch: branch.clone(), precision },
    )
    .await?;
    let text = match percent {
        Some(percent) => format!(
            "The model now files in {branch} where it expects to be right {percent}% of the time."
        ),
        None => format!("{branch} now has the precision of the branch above it."),
    };
    output.print(&text, &json!({ "category": branch, "precision": percent }))
}

pub async fn check_integrity(data_directory: &DataDirectory, output: Output) -> Result<()> {
    let report = send_request(require_existing(data_directory)?, CheckIntegrity).await?;
    let mut lines =
        Vec::from_iter(report.rebuilt.iter().map(|component| format!("Rebuilt {component}.")));
    lines.extend(report.errors.iter().map(|fault| format!("In the store, {fault}.")));
    if report.errors.is_empty() {
        lines.push(format!(
            "The store, the search index and the model agree on {} in {}.",
            format_count(report.page_count, "page", "pages"),
            format_count(report.category_count, "category", "categories")
        ));
    }
    output.print(&lines.join("\n"), &report)?;
    if !report.errors.is_empty() {
        bail!("the store is damaged; restore a backup, or export and import into a new folder");
    }
    Ok(())
}
