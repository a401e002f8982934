//! Reclassifies the pages that no person has placed, after training or a change of logit offset.

use std::collections::BTreeMap;

use anyhow::Result;
use hamcod_core::{Actor, Command, Tree};
use hamcod_directory::{BatchKey, ChangeGroup, DataScope};
use hamcod_store::{AutoClassifiedPage, Job, JobQueue, Task};

use super::Training;

/// Small enough that a moderator's command never waits long behind one.
const PAGES_PER_COMMAND: usize = 500;

impl Training {
    /// Runs all pending reclassification jobs in one pass.
    pub async fn reclassify_pages(&self) -> Result<()> {
        let _guard = self.reclassification_lock.lock().await;
        let (directory, store) = (&self.directory, self.directory.store());
        if store.list_jobs(JobQueue::Reclassification, 1).await?.is_empty() {
            return Ok(());
        }
        let _lease = store.acquire_lease("refiling").await?;
        let jobs = store.list_jobs(JobQueue::Reclassification, u32::MAX as usize).await?;
        if store.is_shared() {
            // The jobs may belong to a model generation that this server does not have yet.
            directory.replication.synchronize().await?;
            self.catch_up().await?;
        }
        let mut batches = BTreeMap::<_, Vec<_>>::new();
        store
            .scan(|record: AutoClassifiedPage| {
                let tree = directory.tree();
                if jobs.iter().any(|job| is_selected_by_job(job, &record, &tree)) {
                    batches
                        .entry(BatchKey::from_record(&record, &tree))
                        .or_default()
                        .push(record.page);
                }
            })
            .await?;
        // Chunks of equal size, so that each is large enough to stand for its batch.
        let chunks = batches.values().flat_map(|pages| {
            pages.chunks(pages.len().div_ceil(pages.len().div_ceil(PAGES_PER_COMMAND)))
        });
        let chunks: Vec<_> = chunks.collect();
        let previous_change = jobs.iter().filter_map(|job| job.task.get_previous_change()).min();
        let mut group = ChangeGroup::for_reclassification(previous_change);
        for pages in chunks {
            let command = Command::Reclassify(pages.to_vec());
            directory.commands.execute_in_group(&Actor::Owner, command, &mut group).await?;
        }
        for job in &jobs {
            store.complete_job(job).await?;
        }
        Ok(())
    }
}

fn is_selected_by_job(job: &Job, page: &AutoClassifiedPage, tree: &Tree) -> bool {
    let (branches, private_branches, as_of) = match &job.task {
        Task::Reclassify { branches, private_branches, as_of, .. } => {
            (branches, private_branches, as_of)
        }
        &Task::ReclassifySource { source, private } => {
            return page.source == source && page.private.unwrap_or(false) == private;
        }
        Task::Mail(_) => return false,
    };
    let is_imported_later = page.import_change.is_some_and(|change| change > *as_of);
    let is_requested = |private: bool| {
        let branches = if private { private_branches } else { branches };
        let is_in_branches = || {
            tree.ancestors(page.category).any(|ancestor| branches.binary_search(&ancestor).is_ok())
        };
        let has_proposal = DataScope::from_privacy(private).has_proposed(page.category, tree);
        !has_proposal || (!is_imported_later && is_in_branches())
    };
    page.private.map_or_else(|| is_requested(false) || is_requested(true), is_requested)
}
