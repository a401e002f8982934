//! Text with highlighted matches.

use std::ops::Range;

#[derive(Debug, Default, PartialEq)]
pub struct HighlightedText {
    pub text: String,
    /// The byte ranges to highlight, sorted and disjoint.
    pub marks: Vec<Range<usize>>,
}
