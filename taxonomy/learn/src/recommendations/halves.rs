//! Detects pages whose top and bottom halves are classified differently.

use hamcod_core::{CategoryId, Document};

use crate::features::MAX_FIELD_BYTES;
use crate::{CategoryPrediction, Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UncertaintyKind {
    /// The page is near the margin.
    NearMargin,
    /// The page's halves are classified differently.
    HalvesDisagree { top: CategoryId, bottom: CategoryId },
}

/// Returns `HalvesDisagree` for each document whose halves are classified into categories of which
/// neither contains the other.
pub fn compare_halves<'a>(
    model: &Model,
    documents: impl Iterator<Item = &'a Document>,
) -> Vec<UncertaintyKind> {
    let predictions = model.classify_all(&documents.flat_map(split_in_halves).collect::<Vec<_>>());
    let to_uncertainty = |halves: &[CategoryPrediction; 2]| {
        let [top, bottom] = halves.each_ref().map(|half| half.assigned.category);
        let agree = model.tree_snapshot.is_within(top, bottom)
            || model.tree_snapshot.is_within(bottom, top);
        if agree {
            UncertaintyKind::NearMargin
        } else {
            UncertaintyKind::HalvesDisagree { top, bottom }
        }
    };
    predictions.as_chunks().0.iter().map(to_uncertainty).collect()
}

/// Splits the longer of the text and the description. The title goes with the top half.
fn split_in_halves(document: &Document) -> [Document; 2] {
    let uses_text = document.text.len() > document.description.len();
    let body = if uses_text { &document.text } else { &document.description };
    let middle = body.floor_char_boundary(body.len() / 2);
    let (top, bottom) = body.split_at(
        body[..middle]
            .rfind(char::is_whitespace)
            .filter(|&space| space > middle / 2)
            .unwrap_or(middle),
    );
    [(document.title.as_str(), top), ("", bottom)].map(|(title, half)| {
        // Copy only the prefix that feature extraction reads.
        let half = half[..half.floor_char_boundary(MAX_FIELD_BYTES)].to_owned();
        let (text, description) =
            if uses_text { (half, String::new()) } else { (String::new(), half) };
        Document { title: title.to_owned(), description, text, ..Document::default() }
    })
}
