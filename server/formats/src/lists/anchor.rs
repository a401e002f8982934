//! Reads the attributes of a link in a bookmarks file or an HTML list.

use crate::ParseError;
use crate::context::ReadContext;
use crate::layout::RecordValues;
use crate::layout::services::ANCHOR;
use crate::markup::Attributes;
use crate::raw_entry::{RawEntry, parse_machine_confidence};

/// Attributes that are read here, or that only say how the link is displayed.
const UNREPORTED_ATTRIBUTES: [&str; 9] =
    ["placed_by", "confidence", "icon", "icon_uri", "class", "id", "rel", "style", "target"];

pub(super) fn read_anchor(
    attributes: Attributes,
    context: &ReadContext,
) -> Result<RawEntry, ParseError> {
    let pairs = attributes.iter().filter(|(name, _)| !UNREPORTED_ATTRIBUTES.contains(&&**name));
    let mut entry =
        RecordValues::from_pairs(&ANCHOR, context, &pairs.collect::<Vec<_>>())?.raw_entry;
    // Bookmark services give notes relative URLs, which are meaningless outside the service.
    if entry.url.starts_with(['?', '/']) && !entry.url.starts_with("//") {
        entry.url.clear();
    }
    entry.machine_confidence =
        parse_machine_confidence(&attributes.get(&["placed_by"]), &attributes.get(&["confidence"]));
    Ok(entry)
}
