//! Compares the titles that have all of a query's words by where they have them.

use anyhow::Result;

use super::document_set::{DocumentSet, RankedSet};
use super::expansion::{ExpandedWord, Form};
use super::schema::Section;
use super::snapshot::Snapshot;

/// Each measure takes four bits of a cost.
const MAX_MEASURE: u32 = 15;

/// The `matches` that have all required `words` in their titles, each with a cost. In descending
/// order of precedence, the cost grows with the gaps between the words, with a completed word, with
/// the position of the first word, and with the length of the title.
pub fn compute_layout_costs(
    snapshot: &Snapshot,
    matches: &DocumentSet,
    words: &[ExpandedWord],
) -> Result<Vec<(u32, u16)>> {
    let mut titles = matches.clone();
    for word in words.iter().filter(|word| word.is_required()) {
        titles.intersect_with(&word.title_documents);
    }
    let titles = RankedSet::new(titles);
    if titles.documents.is_empty() {
        return Ok(Vec::new());
    }
    let mut layouts = vec![Layout::default(); titles.documents.len()];
    for word in words {
        // For each title, whether the word occurs only as a prefix, and its first position.
        let mut occurrences = vec![None; layouts.len()];
        // Stems are indexed without positions.
        let variants = word.variants.iter().filter(|variant| !matches!(variant.form, Form::Stem));
        for variant in variants.filter(|variant| variant.section == Section::Title) {
            let is_prefix = matches!(variant.form, Form::Prefix);
            variant.postings.visit_first_positions(&titles, |index, position| {
                let first = occurrences[index].get_or_insert((is_prefix, position));
                *first = (is_prefix, position).min(*first);
            })?;
        }
        for (layout, occurrence) in layouts.iter_mut().zip(occurrences) {
            if let Some((is_prefix, position)) = occurrence {
                layout.add_word(is_prefix, position);
            }
        }
    }
    let compute_cost = |(&document, layout): (&u32, Layout)| {
        let (segment, doc_id) = snapshot.locate_document(document);
        let start = layout.span.map_or(MAX_MEASURE, |(first, _)| first);
        let length = segment.count_words(Section::Title, doc_id);
        let measures = [layout.gap_sum, layout.has_prefix.into(), start, length];
        let cost = measures.iter().fold(0, |cost, &measure| cost << 4 | measure.min(MAX_MEASURE));
        (document, cost as u16)
    };
    Ok(titles.documents.iter().zip(layouts).map(compute_cost).collect())
}

#[derive(Clone, Default)]
struct Layout {
    /// The positions of the first and of the latest word that was added.
    span: Option<(u32, u32)>,
    gap_sum: u32,
    has_prefix: bool,
}

impl Layout {
    fn add_word(&mut self, is_prefix: bool, position: u32) {
        let (first, previous) = self.span.unwrap_or((position, position));
        if self.span.is_some() {
            self.gap_sum += position.abs_diff(previous + 1);
        }
        self.span = Some((first, position));
        self.has_prefix |= is_prefix;
    }
}
