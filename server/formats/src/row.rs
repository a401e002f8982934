//! One entry of a source, with its location.

use hamcod_core::Entry;

use crate::{Error, Location, ParseError};

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub location: Location,
    pub entry: Result<Entry, ParseError>,
}

pub(crate) type Rows = Box<dyn Iterator<Item = Result<Row, Error>> + Send>;

/// Within a directory, an unusable file is reported as one invalid row.
impl From<Error> for Row {
    fn from(error: Error) -> Self {
        Self { location: error.location, entry: Err(error.kind) }
    }
}
