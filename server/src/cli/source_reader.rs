//! Reads the sources that a command names, with a progress bar and a line for each skipped row.

use std::path::PathBuf;

use anyhow::Result;
use hamcod_services::import::{Batch, BatchReader, ImportOptions};
use indicatif::{ProgressBar, ProgressStyle};

/// The bar is cleared when this is dropped.
pub struct ReadProgress {
    pub bar: ProgressBar,
}

impl ReadProgress {
    pub fn new() -> Result<Self> {
        let style = ProgressStyle::with_template("{wide_bar:.cyan/dim} {percent:>3}%  {msg}")?
            .progress_chars("━╸─");
        Ok(Self { bar: ProgressBar::no_length().with_style(style) })
    }

    pub fn report_batch(&self, Batch { skipped, progress, .. }: &Batch) {
        self.bar.suspend(|| skipped.iter().for_each(|row| eprintln!("skipped {row}")));
        self.bar.update(|state| {
            state.set_len(progress.total.unwrap_or(u64::MAX));
            state.set_pos(progress.done);
        });
    }
}

impl Drop for ReadProgress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

pub struct SourceReader {
    batches: BatchReader,
    pub progress: ReadProgress,
}

impl SourceReader {
    pub fn start(sources: Vec<PathBuf>) -> Result<Self> {
        let batches = BatchReader::start(sources, ImportOptions::default())?;
        Ok(Self { batches, progress: ReadProgress::new()? })
    }

    pub async fn next_batch(&mut self) -> Result<Option<Batch>> {
        Ok(self.batches.next_batch().await?.inspect(|batch| self.progress.report_batch(batch)))
    }
}
