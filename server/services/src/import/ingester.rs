//! Applies an import's batches to the directory, or to an uncommitted dry run.

use std::sync::Arc;

use hamcod_core::{Actor, Command, Entry};
use hamcod_directory::{ChangeGroup, Directory, DryRun, ImportGuard, Result};
use serde::{Deserialize, Serialize};

pub struct Ingester {
    directory: Arc<Directory>,
    mode: Mode,
    import_guard: Option<ImportGuard>,
}

enum Mode {
    Commit(Actor, ChangeGroup),
    /// Each batch sees the effects of the earlier ones.
    DryRun(Box<DryRun>),
}

#[derive(Serialize, Deserialize)]
pub struct BatchResult {
    /// The rows that added something.
    pub added_count: usize,
    /// In the whole directory, after the batch.
    pub category_count: usize,
    /// The import's history entry. `None` while it has changed nothing.
    pub entry: Option<u64>,
}

impl Ingester {
    /// Without an `importer`, it is a dry run. `source_name` is for the history entry.
    pub fn new(directory: Arc<Directory>, importer: Option<Actor>, source_name: &str) -> Self {
        let start_dry_run = || Mode::DryRun(Box::new(DryRun::new(&directory.commands)));
        let import_guard = importer.is_some().then(|| directory.state.begin_import());
        let start_import = |actor| Mode::Commit(actor, ChangeGroup::for_import(source_name));
        Self { mode: importer.map_or_else(start_dry_run, start_import), directory, import_guard }
    }

    /// Declares that the last batch has been ingested, as dropping the ingester does.
    pub fn finish(&mut self) {
        self.import_guard = None;
    }

    pub async fn ingest_batch(&mut self, entries: Vec<Entry>) -> Result<BatchResult> {
        let commands = &self.directory.commands;
        Ok(match &mut self.mode {
            Mode::DryRun(dry_run) => BatchResult {
                added_count: dry_run.import_entries(commands, entries).await?,
                category_count: dry_run.category_count(),
                entry: None,
            },
            Mode::Commit(actor, group) => BatchResult {
                added_count: commands
                    .execute_in_group(actor, Command::Import(entries), group)
                    .await?
                    .affected_count,
                category_count: self.directory.tree().categories().count(),
                entry: group.entry(),
            },
        })
    }
}
