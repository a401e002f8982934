//! Opens the index, and writes pages to it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use arc_swap::ArcSwap;
use foldhash::HashSet;
use hamcod_core::{CategoryId, Page, PageId, Tree};
use tantivy::index::SegmentId;
use tantivy::{IndexReader, IndexWriter, ReloadPolicy, Term};

use super::schema::{Fields, build_schema};
use super::snapshot::Snapshot;
use super::terms::Analyser;
use super::views::list_views;

/// Increment it when the schema or the analysis changes. An index of another version is rebuilt.
const VERSION: u32 = 3;
const WRITER_MEMORY: usize = 64 << 20;

/// The index stores no text. Results are loaded from the directory, so a stale index cannot expose
/// stale content.
pub struct Index {
    /// Replaced at each commit.
    pub snapshot: ArcSwap<Snapshot>,
    reader: IndexReader,
    fields: Fields,
    index: tantivy::Index,
}

pub struct Indexer {
    /// Created on the first write, because it allocates threads and memory.
    writer: Option<IndexWriter>,
    /// The id of the store whose pages it indexes.
    store_id: u64,
    analyser: Analyser,
    last_indexed_change: u64,
    is_dirty: bool,
}

/// Tantivy's message is too detailed for users, so it is only logged.
fn convert_read_error(error: tantivy::TantivyError) -> anyhow::Error {
    tracing::debug!("{error}");
    anyhow!("one of its files is missing or damaged")
}

fn verify_checksums(index: &tantivy::Index) -> Result<()> {
    match index.validate_checksum().map_err(convert_read_error)?.iter().next() {
        Some(file) => bail!("{} is damaged", file.display()),
        None => Ok(()),
    }
}

impl Index {
    pub fn open(path: &Path, store_id: u64, last_change: u64) -> Result<(Self, Indexer)> {
        if path.read_dir()?.next().is_none() {
            return Self::create(path, store_id);
        }
        let index = tantivy::Index::open_in_dir(path).map_err(convert_read_error)?;
        let (version, indexed_store_id, last_indexed_change) =
            match index.load_metas().map_err(convert_read_error)?.payload {
                Some(payload) => {
                    serde_json::from_str(&payload).context("the commit payload is invalid")?
                }
                None => (VERSION, store_id, 0),
            };
        ensure!(version == VERSION, "it has format version {version}, expected {VERSION}");
        ensure!(index.schema() == build_schema().0, "its schema is outdated");
        ensure!(indexed_store_id == store_id, "it belongs to another store");
        ensure!(
            last_indexed_change <= last_change,
            "it is at change {last_indexed_change}, but the change log ends at {last_change}"
        );
        verify_checksums(&index)?;
        Self::from_tantivy(index, store_id, last_indexed_change)
    }

    /// Creates an empty index at `path`, replacing any existing one.
    pub fn create(path: &Path, store_id: u64) -> Result<(Self, Indexer)> {
        for file in path.read_dir()? {
            let path = file?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            // A segment's file names start with its id. Files that are not tantivy's are preserved.
            let is_segment =
                name.split_once('.').is_some_and(|(id, _)| SegmentId::from_uuid_string(id).is_ok());
            if is_segment || matches!(&*name, "meta.json" | ".managed.json") {
                std::fs::remove_file(path)?;
            }
        }
        Self::from_tantivy(tantivy::Index::create_in_dir(path, build_schema().0)?, store_id, 0)
    }

    fn from_tantivy(
        index: tantivy::Index,
        store_id: u64,
        last_indexed_change: u64,
    ) -> Result<(Self, Indexer)> {
        let reader: IndexReader =
            index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        let fields = build_schema().1;
        let snapshot = ArcSwap::from_pointee(Snapshot::new(&reader.searcher(), fields)?);
        Ok((
            Self { snapshot, reader, fields, index },
            Indexer {
                writer: None,
                store_id,
                analyser: Analyser::default(),
                last_indexed_change,
                is_dirty: false,
            },
        ))
    }

    /// The ids of all indexed pages.
    pub fn list_page_ids(&self) -> Result<HashSet<PageId>> {
        let snapshot = self.snapshot.load();
        Ok(snapshot
            .list_pages(snapshot.find_branch_documents(CategoryId::ROOT)?.into_owned())
            .collect())
    }

    /// The inbox pages that are indexed under one of `branches`.
    pub fn list_inbox_pages(&self, branches: &[CategoryId]) -> Result<Vec<PageId>> {
        let snapshot = self.snapshot.load();
        let mut documents = snapshot.create_set();
        for &branch in branches {
            documents.union_with(snapshot.find_branch_documents(branch)?.as_ref());
        }
        documents.intersect_with(&snapshot.find_inbox_documents()?);
        Ok(snapshot.list_pages(documents).collect())
    }
}

impl Indexer {
    /// The number of the last change that is reflected in the index.
    pub fn last_indexed_change(&self) -> u64 {
        self.last_indexed_change
    }

    /// Deletes the documents of `ids`, and indexes those of `pages` that are listed or in the inbox.
    pub fn replace_pages(
        &mut self,
        index: &Index,
        ids: &[PageId],
        pages: Vec<Page>,
        tree: &Tree,
    ) -> Result<()> {
        // A writer is unusable after an error, so it is put back only on success.
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => index.index.writer_with_num_threads(1, WRITER_MEMORY)?,
        };
        for id in ids {
            writer.delete_term(Term::from_field_u64(index.fields.page, id.0));
        }
        for view in pages.into_iter().flat_map(|page| list_views(page, tree)) {
            writer.add_document(index.fields.build_document(&view, tree, &mut self.analyser))?;
        }
        (self.writer, self.is_dirty) = (Some(writer), true);
        Ok(())
    }

    /// Commits the documents atomically with `last_indexed_change`, so that they stay consistent
    /// after a crash.
    pub fn commit(&mut self, index: &Index, last_indexed_change: u64) -> Result<()> {
        if let Some(mut writer) = self.writer.take_if(|_| std::mem::take(&mut self.is_dirty)) {
            let mut commit = writer.prepare_commit()?;
            commit.set_payload(&serde_json::to_string(&(
                VERSION,
                self.store_id,
                last_indexed_change,
            ))?);
            commit.commit()?;
            self.writer = Some(writer);
            index.reader.reload()?;
            index.snapshot.store(Arc::new(Snapshot::new(&index.reader.searcher(), index.fields)?));
        }
        self.last_indexed_change = last_indexed_change;
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        Ok(self.writer.take().map_or(Ok(()), IndexWriter::wait_merging_threads)?)
    }
}
