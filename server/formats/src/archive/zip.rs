//! Reads a zip archive: a workbook, or files that are unpacked and read as a directory tree.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::directory::DirectoryReader;
use crate::file_name::is_hidden;
use crate::sink::RowSink;
use crate::{ParseError, Row, table};

const MAX_BYTES: usize = 2 << 30;
const MAX_FILES: usize = 200_000;
const TOO_LARGE: ParseError =
    ParseError::TooLarge { unit: "unpacked zip archive", limit: MAX_BYTES };

pub(crate) fn read_zip(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    // A zip file's index is at its end, so a stream must be stored first.
    let mut file = tempfile::tempfile()?;
    if io::copy(&mut input.take(MAX_BYTES as u64), &mut file)? == MAX_BYTES as u64 {
        return Err(TOO_LARGE);
    }
    let archive = ZipArchive::new(io::BufReader::new(&file))
        .map_err(|_| ParseError::Unsupported("a zip archive that is cut short or damaged"))?;
    let has_member =
        |member: &[u8]| archive.file_names_raw().any(|name| name.eq_ignore_ascii_case(member));
    if has_member(b"xl/workbook.xml") {
        sink.context.layout_name.get_or_init(|| "Excel workbook");
        file.rewind()?;
        return table::workbook::read_workbook(file, sink);
    }
    if has_member(b"[Content_Types].xml") || has_member(b"mimetype") {
        return Err(ParseError::Unsupported("an office document other than an xlsx workbook"));
    }
    if sink.context.is_in_archive {
        return Err(ParseError::Unsupported("a zip archive inside another"));
    }
    let directory = tempfile::tempdir()?;
    unpack_archive(archive, directory.path(), sink)?;
    let root = find_root(directory.path())?;
    let rows = DirectoryReader::open_unpacked(&root, sink.file.clone(), &sink.context);
    for row in rows.map_err(|error| error.kind)? {
        let Row { location, entry } = row.map_err(|error| error.kind)?;
        sink.push_at(location, entry)?;
    }
    Ok(())
}

/// Counts the bytes that are written, because declared sizes may be false.
fn unpack_archive(
    mut archive: ZipArchive<impl Read + Seek>,
    directory: &Path,
    sink: &mut RowSink,
) -> Result<(), ParseError> {
    if archive.len() > MAX_FILES {
        return Err(ParseError::TooManyFiles(MAX_FILES));
    }
    if archive.decompressed_size().is_some_and(|size| size > MAX_BYTES as u128) {
        return Err(TOO_LARGE);
    }
    let mut remaining_bytes = MAX_BYTES as u64;
    for index in 0..archive.len() {
        let member =
            archive.by_index(index).map_err(|error| ParseError::Unreadable(error.to_string()))?;
        let Some(path) = member.enclosed_name().filter(|_| !member.is_symlink()) else {
            let location = sink.file.with_member(String::from_utf8_lossy(member.name_raw()));
            sink.push_at(location, Err(ParseError::SpecialFile))?;
            continue;
        };
        let path = directory.join(path);
        fs::create_dir_all(path.parent().filter(|_| !member.is_dir()).unwrap_or(&path))?;
        if !member.is_dir() {
            remaining_bytes -=
                io::copy(&mut member.take(remaining_bytes), &mut File::create(path)?)?;
        }
        if remaining_bytes == 0 {
            return Err(TOO_LARGE);
        }
    }
    Ok(())
}

/// A directory that holds everything else is not a category.
fn find_root(directory: &Path) -> io::Result<PathBuf> {
    let entries = directory.read_dir()?.flatten().filter(|entry| !is_hidden(&entry.file_name()));
    Ok(match &entries.take(2).collect::<Vec<_>>()[..] {
        [only] if only.file_type()?.is_dir() => only.path(),
        _ => directory.to_owned(),
    })
}
