//! Trades a little accuracy for much less memory and time on very large directories.

use hamcod_core::Document;
use serde::{Deserialize, Serialize};

/// The text of about 280,000 sites, each with a URL, a title and a description.
const MAX_STANDARD_BYTES: usize = 60_000_000;
/// Bytes counted per field. The rest of a long field yields few features for its size.
const MAX_FIELD_BYTES: usize = 2000;

/// Chosen at each full refit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MemoryBudget {
    #[default]
    Standard,
    /// Only titles and URLs yield character n-grams, more rare terms and small weights are pruned,
    /// weights use the compact layout, and no node has a kernel.
    Reduced,
}

impl MemoryBudget {
    pub fn from_documents<'a>(documents: impl Iterator<Item = &'a Document>) -> Self {
        let lengths = documents.flat_map(|page| {
            let url = page.url.as_ref().map_or("", |url| url.as_str());
            [url, &page.title, &page.description, &page.headings, &page.text].map(str::len)
        });
        let bytes: usize = lengths.map(|length| length.min(MAX_FIELD_BYTES)).sum();
        if bytes > MAX_STANDARD_BYTES { Self::Reduced } else { Self::Standard }
    }
}
