//! `hamcod import`

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use hamcod_core::{Entry, format_count};
use hamcod_directory::DataDirectory;
use hamcod_services::import::{
    Batch, BatchReader, BatchResult, DirectoryTotals, FilingReport, ImportOptions, ImportStats,
    ImportTarget, run_import,
};

use super::arguments::ImportArgs;
use super::connection::with_client;
use super::output::Output;
use super::source_reader::ReadProgress;
use crate::control::ControlClient;
use crate::control::requests::data::{
    GetFilingReport, ImportBatch, Synchronize, WaitForEmbeddings,
};

pub async fn import_sources(
    data_directory: &DataDirectory,
    args: ImportArgs,
    output: Output,
) -> Result<()> {
    let ImportArgs { sources, branch, into, public, outside, review, fields, dry_run } = args;
    let fields = fields.into_iter().collect();
    let options = ImportOptions { branch: branch.clone(), into, public, outside, review, fields };
    let source_name = describe_sources(&sources);
    let reader = BatchReader::start(sources, options)?;
    // A dry run must not create a data directory.
    let temp_directory =
        (dry_run && !data_directory.store_path().exists()).then(tempfile::tempdir).transpose()?;
    let data_directory = match &temp_directory {
        Some(temp_directory) => &DataDirectory::new(temp_directory.path().into()),
        None => data_directory,
    };
    let mut stats = ImportStats::default();
    let result = with_client(data_directory, async |client| {
        let mut target = RemoteImport { client, source_name, dry_run, progress: ReadProgress::new()? };
        tokio::select! {
            result = run_import(reader, &mut target, dry_run, &mut stats) => result,
            _ = tokio::signal::ctrl_c() => Err(anyhow!("it was interrupted; run it again to finish")),
        }
    })
    .await;
    match result {
        Ok(())
            if stats.read == 0
                && let Some(branch) = branch =>
        {
            Err(anyhow!("no row lies in the branch “{branch}”"))
        }
        Ok(()) => output.print(&format_report(&stats, dry_run), &stats),
        Err(error) if stats.added == 0 || dry_run => Err(error),
        Err(error) => Err(error.context(format!(
            "the import stopped after adding at least {}",
            format_count(stats.added, "page", "pages")
        ))),
    }
}

/// The sources' names without their directories, which history must not disclose.
fn describe_sources(sources: &[PathBuf]) -> String {
    let get_name = |source: &Path| match source.file_name() {
        _ if source == Path::new("-") => "standard input".to_owned(),
        Some(name) => name.to_string_lossy().into_owned(),
        None => "a folder".to_owned(),
    };
    match sources {
        [] => String::new(),
        [only] => get_name(only),
        [first, others @ ..] => {
            let others = format_count(others.len() as u64, "other file", "other files");
            format!("{} and {others}", get_name(first))
        }
    }
}

fn format_report(stats: &ImportStats, dry_run: bool) -> String {
    let mut text = stats.format_report(dry_run);
    if !stats.ignored.is_empty() {
        text += "\nTo import a column or key that was left out, add --field NAME=FIELD.";
    }
    if let Some(url) = stats.filing.as_ref().and_then(|filing| filing.filed_url.as_ref()) {
        text += &format!("\nReview what the model filed: {url}");
    }
    if let Some(change) = stats.change {
        text += &format!("\nTo undo the import: hamcod undo {change}");
    }
    text
}

/// Sends the batches over the control socket.
struct RemoteImport<'a> {
    client: &'a mut ControlClient,
    source_name: String,
    dry_run: bool,
    progress: ReadProgress,
}

impl ImportTarget for RemoteImport<'_> {
    fn inspect_batch(&mut self, batch: &Batch, _: &ImportStats) -> ControlFlow<()> {
        self.progress.report_batch(batch);
        ControlFlow::Continue(())
    }

    async fn ingest_batch(&mut self, entries: Vec<Entry>) -> Result<BatchResult> {
        let source_name = self.source_name.clone();
        self.client.send_request(ImportBatch { entries, source_name, dry_run: self.dry_run }).await
    }

    fn report_progress(&mut self, stats: &ImportStats) {
        self.progress.bar.set_message(format_count(stats.read, "row", "rows"));
    }

    async fn wait_until_synchronized(&mut self) -> Result<DirectoryTotals> {
        // Embedding a directory for the first time can take minutes.
        while let Some(status) = self.client.send_request(WaitForEmbeddings).await? {
            if status.is_busy() {
                self.progress.bar.set_message(status.describe());
            }
        }
        self.progress.bar.set_message("training and filing");
        self.client.send_request(Synchronize).await
    }

    async fn load_filing_report(&mut self, import: u64) -> Result<FilingReport> {
        self.client.send_request(GetFilingReport(import)).await
    }
}
