//! Reads Curlie's download: pairs of TSV files, one with categories and one with their sites.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use hamcod_core::{CategoryPath, truncate_text};

use super::{AttributingSink, build_category_entry, parse_topic_path};
use crate::counter::{CountingReader, SharedCounter};
use crate::file_name::{FileName, is_hidden};
use crate::input::decode_stream;
use crate::lines::{Lines, decode_utf8};
use crate::raw_entry::RawEntry;
use crate::sink::RowSink;
use crate::{Location, ParseError};

const ATTRIBUTION_TEXT: &str = "With content from Curlie.org - the largest human-edited directory of the web. \
    Contribute by submitting a website or becoming an editor.";
const ATTRIBUTION_URL: &str = "https://curlie.org/";
/// Size limit of a content file that precedes its structure file and is buffered in a temporary
/// file.
const MAX_PENDING_BYTES: usize = 4000 << 20;
/// Curlie's archive has only a few members besides its pairs. An archive with more is rejected.
const MAX_UNKNOWN_MEMBERS: usize = 20;
const UNSUPPORTED_TAR: ParseError =
    ParseError::Unsupported("a tar archive other than Curlie's (unpack it first)");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FileKind {
    Structure,
    Content,
}

/// Returns the pair name `X` and the kind of a file named `rdf-X-s.tsv` or `rdf-X-c.tsv`.
fn parse_file_name(file: &Path) -> Option<(String, FileKind)> {
    let name = FileName::from_path(Some(file)).name;
    let (pair, kind) = name.strip_circumfix("rdf-", ".tsv")?.rsplit_once('-')?;
    match kind {
        "s" => Some((pair.into(), FileKind::Structure)),
        "c" => Some((pair.into(), FileKind::Content)),
        _ => None,
    }
}

pub(crate) fn is_curlie_file(file: &Path) -> bool {
    parse_file_name(file).is_some()
}

/// Returns `file`, preceded by its sibling structure file if it is a content file.
pub(crate) fn list_with_structure_file(file: &Path) -> Vec<PathBuf> {
    let sites = parse_file_name(file).filter(|(_, kind)| *kind == FileKind::Content);
    let names =
        sites.iter().flat_map(|(pair, _)| ["", ".gz"].map(|gz| format!("rdf-{pair}-s.tsv{gz}")));
    let structure = names.map(|name| file.with_file_name(name)).find(|path| path.is_file());
    structure.into_iter().chain([file.to_owned()]).collect()
}

pub(crate) fn read_files(
    mut files: Vec<PathBuf>,
    bytes: SharedCounter,
    sink: &mut RowSink,
) -> Result<(), ParseError> {
    files.sort_by_cached_key(|file| parse_file_name(file));
    let mut parser = CurlieParser::new(sink)?;
    for file in files {
        parser.out.sink.file = Location::from_file(file.display());
        let input = CountingReader { input: File::open(&file)?, bytes: bytes.clone() };
        parser.read_member(&file, decode_stream(Box::new(input))?)?;
    }
    parser.finish()
}

pub(crate) fn read_tar(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let archive_location = sink.file.clone();
    let mut archive = tar::Archive::new(input);
    let mut parser = CurlieParser::new(sink)?;
    let mut unknown_members = Vec::new();
    for member in archive.entries()? {
        let member = member?;
        let file = member.path()?.into_owned();
        let is_hidden = file.file_name().is_none_or(is_hidden);
        if is_curlie_file(&file) {
            parser.out.sink.file = archive_location.with_member(file.display());
            let expected = member.size();
            parser.read_member(&file, ExactReader(member.take(expected)))?;
            parser.out.sink.file = archive_location.clone();
        } else if member.header().entry_type().is_file() && !is_hidden {
            unknown_members.push(file);
        }
        if unknown_members.len() > MAX_UNKNOWN_MEMBERS {
            return Err(UNSUPPORTED_TAR);
        }
    }
    // Gzip's checksum comes after the last member.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    if parser.loaded_pairs.is_empty() && parser.pending.is_empty() {
        return Err(UNSUPPORTED_TAR);
    }
    for file in unknown_members {
        parser.out.sink.file = archive_location.with_member(file.display());
        parser.read_member(&file, io::empty())?;
    }
    parser.finish()
}

/// Fails if the archive ends inside a member, so that a truncated row is never read as complete.
struct ExactReader<R>(io::Take<R>);

impl<R: Read> Read for ExactReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
            length => Ok(length),
        }
    }
}

struct CurlieParser<'a> {
    out: AttributingSink<'a>,
    /// Category paths by id. They stay unparsed, which uses less memory than separate names.
    topics: HashMap<u64, Box<str>>,
    /// The pairs whose structure file has been read.
    loaded_pairs: HashSet<String>,
    pending: Vec<(String, Location, File)>,
}

impl<'a> CurlieParser<'a> {
    fn new(sink: &'a mut RowSink) -> Result<Self, ParseError> {
        Ok(Self {
            out: AttributingSink::new(sink, ATTRIBUTION_TEXT, ATTRIBUTION_URL)?,
            topics: HashMap::new(),
            loaded_pairs: HashSet::new(),
            pending: Vec::new(),
        })
    }

    fn read_member(&mut self, file: &Path, input: impl Read) -> Result<(), ParseError> {
        match parse_file_name(file) {
            None => self.out.sink.push(0, Err(ParseError::NotCurlieFile)),
            Some((pair, FileKind::Content)) if self.loaded_pairs.contains(&pair) => {
                self.read_sites(input)
            }
            Some((pair, FileKind::Content)) => {
                let mut copy = io::BufWriter::new(tempfile::tempfile()?);
                let limit = MAX_PENDING_BYTES;
                if io::copy(&mut input.take(limit as u64), &mut copy)? == limit as u64 {
                    return Err(ParseError::TooLarge { unit: "file of sites", limit });
                }
                copy.flush()?;
                self.pending.push((pair, self.out.sink.file.clone(), copy.into_parts().0));
                Ok(())
            }
            Some((pair, FileKind::Structure)) => {
                self.read_categories(input)?;
                let ready: Vec<_> =
                    self.pending.extract_if(.., |(other, ..)| *other == pair).collect();
                self.loaded_pairs.insert(pair);
                ready.into_iter().try_for_each(|(_, location, mut copy)| {
                    self.out.sink.file = location;
                    copy.rewind()?;
                    self.read_sites(copy)
                })
            }
        }
    }

    fn read_categories(&mut self, input: impl Read) -> Result<(), ParseError> {
        for_each_row(input, |line, cells| {
            let entry = cells.and_then(|[id, topic, _sites, description]| {
                let id = parse_category_id(id)?;
                if topic.trim().is_empty() {
                    return Err(ParseError::MissingField("path"));
                }
                self.topics.insert(id, topic.into());
                build_category_entry(topic, description)
            });
            self.out.push_category(line, entry)
        })
    }

    fn read_sites(&mut self, input: impl Read) -> Result<(), ParseError> {
        // A category's sites are consecutive, so its path is parsed once.
        let mut cached_path: Option<(u64, CategoryPath)> = None;
        for_each_row(input, |line, cells| match cells {
            Err(error) => self.out.sink.push(line, Err(error)),
            Ok([url, title, description, id]) => {
                let path = parse_category_id(id).and_then(|id| match &cached_path {
                    Some((cached_id, path)) if *cached_id == id => Ok(path.clone()),
                    _ => {
                        let topic = self.topics.get(&id).ok_or(ParseError::UnknownCategory(id))?;
                        Ok(cached_path.insert((id, parse_topic_path(topic)?)).1.clone())
                    }
                });
                let [url, title, description] = [url, title, description].map(str::to_owned);
                self.out.push_page(
                    line,
                    RawEntry { url, title, description, ..RawEntry::default() },
                    path,
                )
            }
        })
    }

    fn finish(self) -> Result<(), ParseError> {
        self.pending.into_iter().next().map_or(Ok(()), |(pair, location, _)| {
            self.out.sink.file = location;
            Err(ParseError::MissingStructureFile(pair))
        })
    }
}

/// Calls `visit` with the first four cells of each row, padded with empty cells. The format has no
/// quoting.
fn for_each_row(
    input: impl Read,
    mut visit: impl FnMut(u64, Result<[&str; 4], ParseError>) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let mut lines = Lines::new(input);
    let mut line = Vec::new();
    while lines.read_line(&mut line)? {
        let cells = decode_utf8(line.trim_ascii_end()).map(|row| {
            let mut cells = row.trim_start_matches('\u{feff}').split('\t');
            [(); 4].map(|()| cells.next().unwrap_or_default())
        });
        if cells != Ok([""; 4]) {
            visit(lines.line_number, cells)?;
        }
    }
    Ok(())
}

fn parse_category_id(cell: &str) -> Result<u64, ParseError> {
    cell.trim().parse().map_err(|_| match cell {
        "" => ParseError::MissingField("category id"),
        _ => ParseError::InvalidValue {
            field: "category id",
            expected: "a number",
            found: truncate_text(cell, 60),
        },
    })
}
