//! The entry point for reading every format.

use std::fs::File;
use std::io::{self, Read};
use std::iter;
use std::path::{Path, PathBuf};

use hamcod_core::IgnoredField;

use crate::context::{FieldAssignments, ReadContext};
use crate::counter::{CountingReader, SharedCounter};
use crate::directory::DirectoryReader;
use crate::dmoz::curlie;
use crate::format::{Collection, FileContext};
use crate::maildir::is_maildir;
use crate::row::Rows;
use crate::source;
use crate::{Error, Location, ParseError, Row, sink};

/// The rows of one file, directory or stream, in order. An [`Error`] is the last item.
pub struct Reader {
    rows: Rows,
    format: &'static str,
    context: ReadContext,
    done: SharedCounter,
    total: Option<u64>,
}

/// Measured in stored bytes for a file, and in files for a directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: Option<u64>,
}

impl Reader {
    /// Opens a file in any supported format, or a directory tree of such files.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::open_with_assignments(path, &FieldAssignments::new())
    }

    /// The path `-` means standard input.
    pub fn open_with_assignments(
        path: &Path,
        assignments: &FieldAssignments,
    ) -> Result<Self, Error> {
        let context = ReadContext::new(assignments);
        if path == Path::new("-") {
            return Self::from_input(
                Location::from_file("standard input"),
                context,
                io::stdin(),
                None,
            );
        }
        let location = Location::from_file(path.display());
        let to_error = |error| ParseError::from(error).with_location(location.clone());
        let metadata = path.metadata().map_err(to_error)?;
        if metadata.is_dir() {
            let done = SharedCounter::default();
            let directory = DirectoryReader::open(path, &context, done.clone())?;
            if directory.iter_file_paths().any(curlie::is_curlie_file) {
                return Self::from_curlie_files(
                    location,
                    directory.iter_file_paths().map(Path::to_owned).collect(),
                );
            }
            let format = if is_maildir(path) { "Maildir" } else { "folder tree" };
            return Ok(Self {
                total: Some(directory.count_pending()),
                rows: Box::new(directory),
                format,
                context,
                done,
            });
        }
        if curlie::is_curlie_file(path) {
            return Self::from_curlie_files(location, curlie::list_with_structure_file(path));
        }
        let file = File::open(path).map_err(to_error)?;
        Self::from_input(
            location,
            context.with_path(path),
            file,
            metadata.is_file().then_some(metadata.len()),
        )
    }

    /// Reads any single-file format. `name` is used only in messages.
    pub fn from_stream(name: &str, input: impl Read + Send + 'static) -> Result<Self, Error> {
        Self::from_input(Location::from_file(name), ReadContext::default(), input, None)
    }

    /// The format's display name, such as "browser bookmarks".
    pub fn format(&self) -> &'static str {
        self.context.layout_name.get().copied().unwrap_or(self.format)
    }

    /// The columns and keys that had values in the rows parsed so far, and were not imported.
    pub fn list_ignored_fields(&self) -> Vec<IgnoredField> {
        self.context.list_ignored()
    }

    pub fn progress(&self) -> Progress {
        Progress { done: self.done.get(), total: self.total }
    }

    fn from_input(
        location: Location,
        context: ReadContext,
        input: impl Read + Send + 'static,
        total: Option<u64>,
    ) -> Result<Self, Error> {
        let done = SharedCounter::default();
        let input = CountingReader { input, bytes: done.clone() };
        let (format, rows) =
            source::open_source(location, context.clone(), FileContext::Standalone, input)?;
        Self { rows, format: format.name(), context, done, total }.prefetch_first_row()
    }

    fn from_curlie_files(location: Location, files: Vec<PathBuf>) -> Result<Self, Error> {
        let total =
            files.iter().map(|file| file.metadata().ok().map(|metadata| metadata.len())).sum();
        let done = SharedCounter::default();
        let bytes = done.clone();
        let context = ReadContext::default();
        let rows = sink::spawn_parser(location.clone(), context.clone(), |sink| {
            curlie::read_files(files, bytes, sink)
        });
        let rows = rows.map_err(|error| error.with_location(location))?;
        Self { rows, format: Collection::Curlie.name(), context, done, total }.prefetch_first_row()
    }

    /// Reports an error before the first row here, so that the caller has not started any work.
    fn prefetch_first_row(mut self) -> Result<Self, Error> {
        let first = self.rows.next().transpose()?;
        Ok(Self { rows: Box::new(iter::chain(first.map(Ok), self.rows)), ..self })
    }
}

impl Iterator for Reader {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.rows.next()
    }
}
