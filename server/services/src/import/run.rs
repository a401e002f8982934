//! The import loop, which the command line and uploads share.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use hamcod_core::Entry;

use super::batch_reader::{Batch, BatchReader};
use super::ingester::BatchResult;
use super::stats::{DirectoryTotals, FilingReport, ImportStats};

/// Where an import's batches go, and how its progress is shown.
pub trait ImportTarget {
    /// Called before `batch` is ingested. `Break` ends the import without it.
    fn inspect_batch(&mut self, batch: &Batch, stats: &ImportStats) -> ControlFlow<()>;

    fn ingest_batch(
        &mut self,
        entries: Vec<Entry>,
    ) -> impl Future<Output = Result<BatchResult>> + Send;

    fn report_progress(&mut self, stats: &ImportStats);

    /// Waits for training, filing and search.
    fn wait_until_synchronized(&mut self) -> impl Future<Output = Result<DirectoryTotals>> + Send;

    /// `import` is the number of the import's history entry.
    fn load_filing_report(
        &mut self,
        import: u64,
    ) -> impl Future<Output = Result<FilingReport>> + Send;
}

/// `stats` is up to date after an error or a cancellation too.
pub async fn run_import(
    reader: BatchReader,
    target: &mut impl ImportTarget,
    dry_run: bool,
    stats: &mut ImportStats,
) -> Result<()> {
    let ingested = ingest_batches(reader, target, stats).await;
    if dry_run {
        return ingested;
    }
    // The batches before an error are committed, so the model must learn them too.
    let synchronized = finish_import(target, stats).await;
    ingested.and(synchronized.context("every row was read, but training or indexing failed"))
}

async fn finish_import(target: &mut impl ImportTarget, stats: &mut ImportStats) -> Result<()> {
    let totals = target.wait_until_synchronized().await?;
    stats.inbox = Some(totals.inbox_count);
    stats.private = Some(totals.private_count);
    stats.filing = Some(match stats.change {
        Some(import) => target.load_filing_report(import).await?,
        None => FilingReport::default(),
    });
    Ok(())
}

async fn ingest_batches(
    mut reader: BatchReader,
    target: &mut impl ImportTarget,
    stats: &mut ImportStats,
) -> Result<()> {
    while let Some(batch) = reader.next_batch().await? {
        if target.inspect_batch(&batch, stats).is_break() {
            break;
        }
        let page_count =
            batch.entries.iter().filter(|entry| matches!(entry, Entry::Page(_))).count();
        let result = target.ingest_batch(batch.entries).await?;
        stats.format = batch.format;
        stats.add_ignored_fields(batch.ignored_fields);
        stats.change = result.entry;
        stats.categories = result.category_count as u64;
        stats.read += (page_count + batch.skipped.len()) as u64;
        stats.added += result.added_count as u64;
        stats.duplicates += (page_count - result.added_count) as u64;
        stats.skipped += batch.skipped.len() as u64;
        target.report_progress(stats);
    }
    Ok(())
}
