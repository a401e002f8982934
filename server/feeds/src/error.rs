//! Errors of a feed, of an OPML file and of one of its outlines.

use hamcod_core::PageUrlError;

use crate::limits::MAX_BYTES;

/// The messages are worded to follow a file name or URL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is empty")]
    Empty,
    /// The page may link to its feed, so discovery is worth trying.
    #[error("it is a web page, not a feed or a list of feeds")]
    WebPage,
    #[error("it is a list of feeds (OPML), not a feed; import it instead")]
    ListOfFeeds,
    #[error("it is not an RSS, Atom or JSON feed")]
    NotAFeed,
    #[error("it is one feed, not a list of feeds (OPML); add it by its address instead")]
    SingleFeed,
    #[error("it is not a list of feeds (OPML)")]
    NotOpml,
    #[error("it ends early; it may have been cut short in a download or a copy")]
    Truncated,
    #[error("its XML is broken at line {0}: look for a stray < or a tag that is never closed")]
    MalformedXml(usize),
    #[error("it is not a valid feed: {0}")]
    Invalid(String),
    #[error("it is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it has more than {0} {1}")]
    TooMany(usize, &'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SkipReason {
    #[error("it has no feed address (xmlUrl)")]
    MissingUrl,
    #[error(transparent)]
    InvalidUrl(#[from] PageUrlError),
    #[error("feeds are fetched over http or https, not {0}")]
    Scheme(String),
    #[error("the same feed is on line {0}")]
    Duplicate(usize),
}
