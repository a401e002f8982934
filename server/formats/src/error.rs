//! Errors of a single row and of a whole source.

use std::io;

use hamcod_core::{DocumentError, PageUrlError, PathError};

use crate::Location;

/// A source is unusable or ends early. The message includes the location.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{location}: {kind}")]
pub struct Error {
    pub location: Location,
    pub kind: ParseError,
}

/// The error of a row or a file. The message is worded to follow a [`Location`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ParseError {
    #[error("there is no such file or folder")]
    NotFound,
    #[error("it cannot be read: {0}")]
    Unreadable(String),
    #[error("the file ends early; it may have been cut short in a download or a copy")]
    Truncated,
    #[error("it is empty")]
    Empty,
    #[error("the folder holds no pages")]
    NoPages,
    #[error(
        "it looks like {0}; the formats read are JSON Lines, exports of browsers and bookmark \
         services, CSV, TSV, xlsx, Markdown, OPML, SKOS, DMOZ RDF, Curlie's archive, WARC, mail, \
         text, HTML, zip and folders"
    )]
    Unsupported(&'static str),
    #[error("it is larger than {} MiB, the limit for one {unit}", limit >> 20)]
    TooLarge { unit: &'static str, limit: usize },
    #[error("it has more than {0} MIME parts")]
    TooManyParts(usize),
    #[error("it has bytes that are not valid {0}; save the file as UTF-8")]
    Encoding(&'static str),

    #[error("it is a link to a folder, and those are not followed")]
    DirectorySymlink,
    #[error("it is neither a file nor a folder")]
    SpecialFile,
    #[error("its name is not valid UTF-8, so it cannot name a category")]
    InvalidDirectoryName,

    #[error("it is not valid JSON: {0}")]
    Json(String),
    #[error("it is not valid {language}: {message}")]
    Syntax { language: &'static str, message: String },
    #[error("it is a browser’s history, which is never imported")]
    BrowsingHistory,
    #[error("it names more than {0} categories")]
    TooManyCategories(usize),
    #[error("the concept is deprecated")]
    DeprecatedConcept,
    #[error("the archive has more than {0} files")]
    TooManyFiles(usize),
    #[error("it is not a JSON object, such as {{\"url\": \"https://example.org\"}}")]
    NotAnObject,
    #[error("a bracket opened here is never closed, so the rest of the file cannot be read")]
    UnclosedBracket,
    #[error("its {field} should be {expected}, not {found}")]
    InvalidValue { field: &'static str, expected: &'static str, found: String },
    #[error("it has two different values for {0}")]
    DuplicateField(&'static str),
    #[error("a row of this kind needs a {0}")]
    MissingField(&'static str),

    #[error("it is nested more than {0} levels deep")]
    TooDeep(usize),
    #[error("it is damaged in a way that stopped its parser")]
    ParserPanicked,
    #[error(
        "it looks like a table, but no row names its columns; add a header such as \
         url,title,description,category"
    )]
    NoColumns,
    #[error("it has a password column, “{0}”, and a table with one is never imported")]
    PasswordColumn(String),
    #[error("it has a password key, “{0}”, and a file with one is never imported")]
    PasswordKey(String),
    #[error(
        "it has {found} cells under a header of {expected}; quote any cell with a separator in it"
    )]
    ExtraCells { found: usize, expected: usize },
    #[error("a quotation mark opened here is not closed, so all up to line {0} is skipped")]
    UnclosedQuote(u64),
    #[error("its date {0} could have the day or the month first; write dates as 2024-05-31")]
    AmbiguousDate(String),
    #[error("the dump lists {0} here but never describes it")]
    UndescribedUrl(String),
    #[error("no category has its category id, {0}")]
    UnknownCategory(u64),
    #[error("its categories are in rdf-{0}-s.tsv, which is missing")]
    MissingStructureFile(String),
    #[error("it is not one of Curlie's files, rdf-X-s.tsv and rdf-X-c.tsv")]
    NotCurlieFile,
    #[error("no WARC record with a length begins at line {0}, so the rest cannot be read")]
    InvalidWarcRecord(u64),
    #[error("the response from {url} is no page: {reason}")]
    NotAPage { url: String, reason: String },

    #[error(transparent)]
    Url(#[from] PageUrlError),
    #[error(transparent)]
    Category(#[from] PathError),
    #[error(transparent)]
    Document(#[from] DocumentError),
}

impl ParseError {
    pub(crate) fn with_location(self, location: Location) -> Error {
        Error { location, kind: self }
    }
}

impl From<io::Error> for ParseError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            _ => error.downcast().unwrap_or_else(|error| Self::Unreadable(error.to_string())),
        }
    }
}
