//! Finds the documents that have given words in a row.

use std::ops::Range;

use anyhow::Result;
use tantivy::DocSet;
use tantivy::postings::{Postings, SegmentPostings};

use super::document_set::DocumentSet;
use super::snapshot::{PostingList, Snapshot};
use super::terms::get_spelling_range;

/// Reads the positions of one word, in all of its spellings, for ascending documents.
struct PositionReader(Vec<(SegmentPostings, Range<u32>)>);

impl PositionReader {
    fn read_positions(&mut self, document: u32, positions: &mut Vec<u32>) {
        positions.clear();
        for (postings, documents) in
            self.0.iter_mut().filter(|(_, range)| range.contains(&document))
        {
            let doc_id = document - documents.start;
            if postings.doc() <= doc_id && postings.seek(doc_id) == doc_id {
                postings.append_positions_with_offset(0, positions);
            }
        }
        positions.sort_unstable();
    }
}

/// The `candidates` that have `words` in a row, with or without accents.
pub fn match_phrase(
    snapshot: &Snapshot,
    words: &[String],
    candidates: &DocumentSet,
) -> Result<DocumentSet> {
    let mut matches = snapshot.create_set();
    let mut starts = Vec::new();
    let mut positions = Vec::new();
    for field in snapshot.fields.words {
        let mut candidates = candidates.clone();
        let mut readers = Vec::new();
        for word in words {
            let lists = snapshot.find_range(field, &get_spelling_range(word))?;
            candidates.intersect_with(&snapshot.read_documents(&lists)?);
            let postings = lists.iter().map(PostingList::open_positions);
            readers.push(PositionReader(postings.collect::<Result<_>>()?));
        }
        let Some((first, others)) = readers.split_first_mut() else { break };
        for document in candidates.to_vec() {
            first.read_positions(document, &mut starts);
            let is_match = (1..).zip(&mut *others).all(|(offset, reader)| {
                reader.read_positions(document, &mut positions);
                starts.retain(|start| positions.binary_search(&(start + offset)).is_ok());
                !starts.is_empty()
            });
            if is_match {
                matches.insert(document);
            }
        }
    }
    Ok(matches)
}
