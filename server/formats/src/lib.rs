//! Reads collections of pages from files, directories and streams, and exports them.
//!
//! [`Reader`] detects the format from the content and yields one [`Row`] at a time. An invalid row
//! carries a [`ParseError`] and reading continues; an [`Error`] ends the source.

mod archive;
mod category_stack;
mod context;
mod counter;
mod date;
mod directory;
mod dmoz;
mod encoding;
mod error;
mod escaping;
mod export;
mod file_name;
mod folders;
mod format;
mod headers;
mod html;
mod input;
mod json;
mod layout;
mod limits;
mod lines;
mod lists;
mod location;
mod maildir;
mod markup;
mod opml_parser;
mod page;
mod password;
mod raw_entry;
mod reader;
mod row;
mod sink;
mod source;
mod table;

pub use context::FieldAssignments;
pub use date::parse_date;
pub use encoding::decode_text;
pub use error::{Error, ParseError};
pub use export::table::{write_csv_header, write_csv_row};
pub use export::{ExportFormat, Writer};
pub use html::{HtmlPage, read_html, read_html_fragment};
pub use location::Location;
pub use markup::Attributes;
pub use opml_parser::{Outline, for_each_outline};
pub use reader::{Progress, Reader};
pub use row::Row;
