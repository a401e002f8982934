//! Parses, deduplicates, schedules and writes feeds. The crate does no I/O and never reads the
//! clock.
//!
//! A fetched feed goes through [`read_feed`], then its [`SeenItems`], which returns the new items,
//! then its [`Schedule`].

mod discovery;
mod error;
mod item;
mod limits;
mod read;
mod schedule;
mod seen_items;
mod title;
mod write;

pub use discovery::guess_feed_urls;
pub use error::{Error, SkipReason};
pub use item::Item;
pub use limits::MAX_BYTES;
pub use read::{Feed, Opml, SkippedOutline, Subscription, read_feed, read_opml};
pub use schedule::{Failure, Schedule};
pub use seen_items::SeenItems;
pub use write::{Channel, Entry, write_atom, write_digest, write_opml};

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
use pattern;
