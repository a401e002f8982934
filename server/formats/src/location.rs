//! The position of a row or an error in its source.

use std::fmt;
use std::sync::Arc;

/// A file, or a line in one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    file: Arc<str>,
    line: Option<u64>,
}

impl Location {
    pub(crate) fn from_file(name: impl fmt::Display) -> Self {
        Self { file: name.to_string().into(), line: None }
    }

    /// A member of an archive, or a sheet of a workbook.
    pub(crate) fn with_member(&self, name: impl fmt::Display) -> Self {
        Self::from_file(format_args!("{}, {name}", self.file))
    }

    pub(crate) fn with_line(&self, line: u64) -> Self {
        Self { file: Arc::clone(&self.file), line: Some(line) }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ", line {line}"))
    }
}
