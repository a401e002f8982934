//! Reads a directory tree. Each subdirectory is the category of the files in it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, iter, vec};

use hamcod_core::{CategoryPath, Entry};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::context::ReadContext;
use crate::counter::SharedCounter;
use crate::file_name::is_hidden;
use crate::format::FileContext;
use crate::layout::services::OMNIVORE_DIRECTORIES;
use crate::maildir::{MaildirEntry, is_maildir};
use crate::raw_entry::RawEntry;
use crate::row::Rows;
use crate::source;
use crate::{Error, Location, ParseError, Row};

/// Large enough to use every core, and small enough to keep all files open and in memory.
const BATCH_FILES: usize = 64;
/// The directories in a Pocket export, which are not categories.
const POCKET_DIRECTORIES: [&str; 2] = ["annotations", "collections"];

pub(crate) struct DirectoryReader {
    pending: vec::IntoIter<PendingPath>,
    batch: Rows,
    files_read: SharedCounter,
    /// The final error, cleared when the first page is read.
    no_pages_error: Option<Error>,
    source: TreeSource,
}

struct TreeSource {
    root: PathBuf,
    /// The zip archive that was unpacked to `root`.
    archive: Option<Location>,
    context: ReadContext,
}

struct PendingPath {
    path: PathBuf,
    kind: Result<PathKind, ParseError>,
}

enum PathKind {
    File(DirectoryContext),
    EmptyDirectory(DirectoryContext),
}

/// The properties that a directory's entries inherit.
#[derive(Clone)]
struct DirectoryContext {
    category: Arc<CategoryPath>,
    file_context: FileContext,
    is_maildir: bool,
}

impl DirectoryReader {
    pub fn open(
        root: &Path,
        context: &ReadContext,
        files_read: SharedCounter,
    ) -> Result<Self, Error> {
        let source = TreeSource { root: root.into(), archive: None, context: context.clone() };
        Self::from_source(source, files_read)
    }

    /// Reads the files of `archive`, which are in `root`.
    pub fn open_unpacked(
        root: &Path,
        archive: Location,
        context: &ReadContext,
    ) -> Result<Self, Error> {
        let mut context = context.clone();
        context.is_in_archive = true;
        Self::from_source(
            TreeSource { root: root.into(), archive: Some(archive), context },
            SharedCounter::default(),
        )
    }

    fn from_source(source: TreeSource, files_read: SharedCounter) -> Result<Self, Error> {
        let root = &source.root;
        let location = Location::from_file(root.display());
        root.read_dir().map_err(|error| ParseError::from(error).with_location(location.clone()))?;
        let items = list_paths(root);
        let no_pages_error = ParseError::NoPages.with_location(location);
        if items.iter().all(|item| matches!(item.kind, Ok(PathKind::EmptyDirectory(_)))) {
            return Err(no_pages_error);
        }
        let batch = Box::new(iter::empty());
        // An archive may hold only a taxonomy.
        let no_pages_error = source.archive.is_none().then_some(no_pages_error);
        Ok(Self { pending: items.into_iter(), batch, files_read, no_pages_error, source })
    }

    pub fn iter_file_paths(&self) -> impl Iterator<Item = &Path> {
        let files = self
            .pending
            .as_slice()
            .iter()
            .filter(|item| matches!(item.kind, Ok(PathKind::File(_))));
        files.map(|item| item.path.as_path())
    }

    /// The number of files and empty directories not yet read.
    pub fn count_pending(&self) -> u64 {
        self.pending.len() as u64
    }
}

impl Iterator for DirectoryReader {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(row) = self.batch.next() {
                let row = row.unwrap_or_else(Row::from);
                if matches!(row.entry, Ok(Entry::Page(_))) {
                    self.no_pages_error = None;
                }
                return Some(Ok(row));
            }
            let items: Vec<PendingPath> = self.pending.by_ref().take(BATCH_FILES).collect();
            if items.is_empty() {
                return self.no_pages_error.take().map(Err);
            }
            let read = |item: PendingPath| {
                item.read_rows(&self.source).unwrap_or_else(|error| wrap_row(error.into()))
            };
            let files: Vec<Rows> = items.into_par_iter().map(read).collect();
            let files_read = self.files_read.clone();
            self.batch = Box::new(files.into_iter().inspect(move |_| files_read.add(1)).flatten());
        }
    }
}

impl PendingPath {
    fn read_rows(self, source: &TreeSource) -> Result<Rows, Error> {
        let relative_path = self.path.strip_prefix(&source.root).unwrap_or(&self.path);
        let location = match &source.archive {
            Some(archive) => archive.with_member(relative_path.display()),
            None => Location::from_file(self.path.display()),
        };
        match self.kind.map_err(|error| error.with_location(location.clone()))? {
            PathKind::EmptyDirectory(DirectoryContext { category, file_context, .. }) => {
                let raw_entry = RawEntry {
                    private: file_context == FileContext::Maildir,
                    ..RawEntry::default()
                };
                let entry = raw_entry.to_category_entry(Ok(Arc::unwrap_or_clone(category)));
                Ok(Box::new(entry.map(|entry| Ok(Row { location, entry })).into_iter()))
            }
            PathKind::File(DirectoryContext { category, file_context, .. }) => {
                let file = File::open(&self.path)
                    .map_err(|e| ParseError::from(e).with_location(location.clone()))?;
                let prefix_category = move |row: Row| Row {
                    entry: row.entry.and_then(|entry| Ok(entry.prepend_path(&category)?)),
                    location: row.location,
                };
                // A file at the top of an archive is read as if it had been given itself.
                let is_standalone = source.archive.is_some() && relative_path.iter().count() == 1;
                let file_context =
                    if is_standalone { FileContext::Standalone } else { file_context };
                let context = source.context.with_path(&self.path);
                let (_, rows) = source::open_source(location, context, file_context, file)?;
                Ok(Box::new(rows.map(move |row| row.map(&prefix_category))))
            }
        }
    }
}

fn wrap_row(row: Row) -> Rows {
    Box::new(iter::once(Ok(row)))
}

/// Lists every file and empty directory under `root`, sorted by name.
fn list_paths(root: &Path) -> Vec<PendingPath> {
    let mut items: Vec<PendingPath> = Vec::new();
    let root_context = DirectoryContext {
        category: Arc::default(),
        file_context: FileContext::Directory,
        is_maildir: is_maildir(root),
    };
    // The context of each directory from below `root` down to the current one.
    let mut ancestors: Vec<DirectoryContext> = Vec::new();
    let mut walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    while let Some(result) = walk.next() {
        let item = match result {
            Err(error) => PendingPath {
                path: error.path().unwrap_or(root).to_owned(),
                kind: Err(error.into_io_error().unwrap_or(io::ErrorKind::Other.into()).into()),
            },
            Ok(entry) => {
                ancestors.truncate(entry.depth() - 1);
                let kind =
                    classify_entry(&entry, ancestors.last().unwrap_or(&root_context)).transpose();
                match &kind {
                    Some(Ok(PathKind::EmptyDirectory(context))) => ancestors.push(context.clone()),
                    _ if entry.file_type().is_dir() => walk.skip_current_dir(),
                    _ => {}
                }
                let Some(kind) = kind else { continue };
                PendingPath { path: entry.into_path(), kind }
            }
        };
        // A directory is listed as empty until an entry is found in it.
        items.pop_if(|last| item.path.starts_with(&last.path));
        items.push(item);
    }
    items
}

fn has_sibling(path: &Path, name_prefix: &str) -> bool {
    let mut siblings = path.parent().into_iter().flat_map(Path::read_dir).flatten().flatten();
    siblings.any(|sibling| sibling.file_name().to_string_lossy().starts_with(name_prefix))
}

/// Returns `None` for an ignored entry.
fn classify_entry(
    entry: &DirEntry,
    parent: &DirectoryContext,
) -> Result<Option<PathKind>, ParseError> {
    let name = entry.file_name();
    let maildir_entry = parent.is_maildir.then(|| MaildirEntry::from_path(name, entry.path()));
    if maildir_entry.as_ref().map_or_else(
        || is_hidden(name),
        |maildir_entry| matches!(maildir_entry, MaildirEntry::Ignored),
    ) {
        return Ok(None);
    }
    if entry.file_type().is_dir() {
        let is_part_of_export = |names: [&str; 2], file_prefix: &str| {
            names.iter().any(|known| name == *known) && has_sibling(entry.path(), file_prefix)
        };
        // The layout of Omnivore's JSON files reads these.
        if is_part_of_export(OMNIVORE_DIRECTORIES, "metadata_0_to_") {
            return Ok(None);
        }
        let relative_path = match &maildir_entry {
            _ if is_part_of_export(POCKET_DIRECTORIES, "part_000000.csv") => {
                CategoryPath::default()
            }
            Some(MaildirEntry::Mailbox(names)) => CategoryPath::new(names)?,
            Some(_) => CategoryPath::default(),
            None => CategoryPath::new([name.to_str().ok_or(ParseError::InvalidDirectoryName)?])?,
        };
        return Ok(Some(PathKind::EmptyDirectory(DirectoryContext {
            category: parent.category.join(&relative_path)?.into(),
            file_context: if matches!(maildir_entry, Some(MaildirEntry::Messages)) {
                FileContext::Maildir
            } else {
                parent.file_context
            },
            is_maildir: is_maildir(entry.path()),
        })));
    }
    match entry.path().metadata()? {
        target if target.is_file() => Ok(Some(PathKind::File(parent.clone()))),
        // A directory symlink can form a loop, or expose files that were not meant to be published.
        target if target.is_dir() => Err(ParseError::DirectorySymlink),
        _ => Err(ParseError::SpecialFile),
    }
}
