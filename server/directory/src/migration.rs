//! The data migration from stored format 1 to 2. The store itself migrates the schema.
//!
//! Each batch commits together with its cursor, so an interrupted migration resumes at the next start.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use hamcod_core::{Action, Change, ChangeSummary, Document, Page, PageState, PageStatus, Votes};
use hamcod_store::{DataMigration, FORMAT_VERSION, Record, Store, Transaction};

use crate::page_aliases::write_aliases;

/// One change can hold thousands of pages.
const CHANGES_PER_BATCH: usize = 32;
const PAGES_PER_BATCH: usize = 500;

/// Completes the pending data migration, if there is one.
pub async fn migrate_data(store: &Arc<Store>) -> Result<()> {
    let _write_lease = store.acquire_lease("turn").await?;
    // Another server may have completed it while this one waited for the lease.
    let Some(mut migration) = store.get_pending_migration().await? else { return Ok(()) };
    tracing::info!("migrating the store to format {FORMAT_VERSION}");
    while migrate_change_batch(store, &mut migration).await? {}
    while migrate_page_batch(store, &mut migration).await? {}
    Ok(store.finish_migration().await?)
}

/// Returns `false` if no change remains.
async fn migrate_change_batch(store: &Store, migration: &mut DataMigration) -> Result<bool> {
    let changes =
        store.get_after::<Change>(Some(&migration.last_change), CHANGES_PER_BATCH).await?;
    let Some(last) = changes.last() else { return Ok(false) };
    migration.last_change = last.number;
    let mut transaction = Transaction::default();
    set_admin_requirements(store, &changes, &mut transaction).await?;
    enable_model_undo(store, &changes, &mut transaction).await?;
    for original in changes {
        let mut change = original.clone();
        for page in &mut change.deleted_pages {
            page.votes = Votes::default();
            complete_text_overrides(&mut page.state, &page.document);
        }
        complete_revisions(store, &mut change).await?;
        if change != original {
            transaction.put(&change);
        }
    }
    commit_batch(store, transaction, migration).await?;
    Ok(true)
}

async fn set_admin_requirements(
    store: &Store,
    changes: &[Change],
    transaction: &mut Transaction,
) -> Result<()> {
    let mut requirements = HashMap::<u64, bool>::new();
    let mut summary_keys = Vec::new();
    for change in changes {
        let requires_admin = match change.action {
            Action::Undo(target) | Action::Redo(target) => match requirements.get(&target) {
                Some(&requires_admin) => requires_admin,
                // An earlier batch has migrated the target.
                None => {
                    let summary =
                        store.get::<ChangeSummary>(&ChangeSummary::descending_key(target)).await?;
                    summary.is_some_and(|summary| summary.requires_admin)
                }
            },
            _ => change.action.requires_admin(),
        };
        requirements.insert(change.number, requires_admin);
        if requires_admin {
            summary_keys.push(ChangeSummary::descending_key(change.number));
        }
    }
    for summary in store.get_many::<ChangeSummary>(&summary_keys).await? {
        transaction.put(&ChangeSummary { requires_admin: true, ..summary });
    }
    Ok(())
}

/// Format 1 marks the model's entries as irreversible.
async fn enable_model_undo(
    store: &Store,
    changes: &[Change],
    transaction: &mut Transaction,
) -> Result<()> {
    let reclassifications = changes.iter().filter(|change| change.action == Action::Reclassify);
    let keys: Vec<_> =
        reclassifications.map(|change| ChangeSummary::descending_key(change.number)).collect();
    for summary in store.get_many::<ChangeSummary>(&keys).await? {
        transaction.put(&ChangeSummary { can_be_undone: true, ..summary });
    }
    Ok(())
}

/// Undo restores a revision's listings, so their overrides must be complete too.
async fn complete_revisions(store: &Store, change: &mut Change) -> Result<()> {
    for revision in &mut change.updated_pages {
        if !has_text_override(&revision.before) && !has_text_override(&revision.after) {
            continue;
        }
        let public_document = match &revision.previous_document {
            Some(document) => (!revision.before.private).then(|| document.clone()),
            None => {
                let page = store.get::<Page>(&revision.page).await?;
                page.filter(|page| !page.state.private).map(|page| page.document)
            }
        };
        if let Some(document) = public_document {
            complete_text_overrides(&mut revision.before, &document);
            complete_text_overrides(&mut revision.after, &document);
        }
    }
    Ok(())
}

/// Returns `false` if no page remains.
async fn migrate_page_batch(store: &Store, migration: &mut DataMigration) -> Result<bool> {
    let pages = store.get_after::<Page>(migration.last_page.as_ref(), PAGES_PER_BATCH).await?;
    let Some(last) = pages.last() else { return Ok(false) };
    migration.last_page = Some(last.id);
    let mut transaction = Transaction::default();
    write_aliases(store, &pages, &mut transaction).await?;
    for mut page in pages.into_iter().filter(|page| has_text_override(&page.state)) {
        complete_text_overrides(&mut page.state, &page.document);
        transaction.put(&page);
        page.listing_summaries().iter().for_each(|card| transaction.put(card));
    }
    commit_batch(store, transaction, migration).await?;
    Ok(true)
}

fn has_text_override(state: &PageState) -> bool {
    state.listings().iter().any(|listing| listing.text_override.is_some())
}

/// In format 1, an empty field of an override falls back to the page's `document`. A private page's
/// document belongs to another private listing, so it is not copied.
fn complete_text_overrides(state: &mut PageState, document: &Document) {
    let PageState { private: false, status: PageStatus::Listed(listings), .. } = state else {
        return;
    };
    for text_override in listings.iter_mut().filter_map(|listing| listing.text_override.as_mut()) {
        if text_override.title.is_empty() {
            text_override.title.clone_from(&document.title);
        }
        if text_override.description.is_empty() {
            text_override.description = document.summary();
        }
    }
}

async fn commit_batch(
    store: &Store,
    mut transaction: Transaction,
    migration: &DataMigration,
) -> Result<()> {
    if !transaction.is_empty() {
        // Rejects the batch if this server lost its lease and another completed the migration.
        transaction.require_record::<DataMigration>(&migration.key());
        transaction.put(migration);
        store.commit(transaction).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
