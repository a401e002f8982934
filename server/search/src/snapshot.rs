//! One commit of the index. Documents are numbered across segments, so that a search can combine
//! posting lists as bit sets.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use hamcod_core::{Audience, CategoryId, PageId};
use quick_cache::sync::Cache;
use tantivy::columnar::Column;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::{BlockSegmentPostings, Postings, SegmentPostings, TermInfo};
use tantivy::schema::{Field, FieldEntry, IndexRecordOption};
use tantivy::{DocSet, InvertedIndexReader, Searcher, SegmentReader, TERMINATED, Term};
use tantivy_fst::Automaton;
use tantivy_fst::automaton::AlwaysMatch;

use super::document_set::{DocumentSet, RankedSet};
use super::result_cache::ResultCache;
use super::schema::{ADDED, CATEGORY, Fields, PAGE, Section, WITHIN};
use super::views::get_audience_key;

const MAX_CACHED_AUDIENCES: usize = 64;

pub struct Snapshot {
    pub fields: Fields,
    pub result_cache: ResultCache,
    segments: Vec<Segment>,
    live_documents: DocumentSet,
    readable_documents: Cache<Audience, Arc<DocumentSet>>,
}

pub struct Segment {
    reader: SegmentReader,
    /// The snapshot's numbers for the segment's documents.
    documents: Range<u32>,
    pub page: Column<u64>,
    pub added: Column<u64>,
    pub category: Column<u64>,
    within: Column<u64>,
    /// Indexed by [`Section`].
    word_counts: Vec<FieldNormReader>,
    /// Indexed by field id. `None` for a field without terms.
    inverted_indexes: Vec<Option<Arc<InvertedIndexReader>>>,
}

/// The documents of one segment that contain one term.
#[derive(Clone)]
pub struct PostingList<'a> {
    segment: &'a Segment,
    index: &'a InvertedIndexReader,
    info: TermInfo,
}

impl Segment {
    fn open(reader: &SegmentReader, first_document: u32, fields: &Fields) -> Result<Self> {
        let open_column = |name| reader.fast_fields().u64(name);
        let word_counts = fields.words.iter().map(|&field| reader.get_fieldnorms_reader(field));
        let open_inverted_index = |(field, entry): (Field, &FieldEntry)| {
            let index = entry.is_indexed().then(|| reader.inverted_index(field)).transpose()?;
            Ok(index.filter(|index| index.terms().num_terms() > 0))
        };
        let inverted_indexes = reader.schema().fields().map(open_inverted_index);
        Ok(Self {
            reader: reader.clone(),
            inverted_indexes: inverted_indexes.collect::<Result<_>>()?,
            documents: first_document..first_document + reader.max_doc(),
            page: open_column(PAGE)?,
            added: open_column(ADDED)?,
            category: open_column(CATEGORY)?,
            within: open_column(WITHIN)?,
            word_counts: word_counts.collect::<Result<_, _>>()?,
        })
    }

    /// Approximate for long sections.
    pub fn count_words(&self, section: Section, doc_id: u32) -> u32 {
        self.word_counts[section as usize].fieldnorm(doc_id)
    }
}

impl Snapshot {
    pub fn new(searcher: &Searcher, fields: Fields) -> Result<Self> {
        let mut segments = Vec::new();
        let mut document_count = 0;
        for reader in searcher.segment_readers() {
            segments.push(Segment::open(reader, document_count, &fields)?);
            document_count += reader.max_doc();
        }
        let mut live_documents = DocumentSet::new(document_count);
        for Segment { reader, documents, .. } in &segments {
            let doc_ids = (0..reader.max_doc()).filter(|&doc_id| !reader.is_deleted(doc_id));
            doc_ids.for_each(|doc_id| live_documents.insert(documents.start + doc_id));
        }
        Ok(Self {
            fields,
            result_cache: ResultCache::default(),
            segments,
            live_documents,
            readable_documents: Cache::new(MAX_CACHED_AUDIENCES),
        })
    }

    /// Includes deleted documents.
    pub fn count_documents(&self) -> usize {
        self.segments.last().map_or(0, |segment| segment.documents.end as usize)
    }

    pub fn create_set(&self) -> DocumentSet {
        DocumentSet::new(self.count_documents() as u32)
    }

    /// The pages of the `documents` that are not deleted.
    pub fn list_pages(&self, mut documents: DocumentSet) -> impl Iterator<Item = PageId> + use<> {
        documents.intersect_with(&self.live_documents);
        self.read_column(&documents.to_vec(), |segment| &segment.page).into_iter().map(PageId)
    }

    /// One document for each page that `audience` may read. A search takes every count from this
    /// set, so other documents cannot affect it.
    pub fn get_readable_documents(&self, audience: Audience) -> Result<Arc<DocumentSet>> {
        let find_hidden = |audience| {
            let term = Term::from_field_u64(self.fields.hidden_from, get_audience_key(audience));
            self.find_documents(&term)
        };
        self.readable_documents.get_or_insert_with(&audience, || {
            let mut readable = self.live_documents.clone();
            readable.subtract(&find_hidden(audience)?);
            if let Audience::ModeratorsOf(branch) = audience {
                // A view names only the moderators of the branches that contain its page.
                let mut private_elsewhere = find_hidden(Audience::Visitors)?;
                private_elsewhere.subtract(self.find_branch_documents(branch)?.as_ref());
                readable.subtract(&private_elsewhere);
            }
            Ok(Arc::new(readable))
        })
    }

    pub fn find_branch_documents(&self, branch: CategoryId) -> Result<Cow<'_, DocumentSet>> {
        if branch.is_root() {
            return Ok(Cow::Borrowed(&self.live_documents));
        }
        let term = Term::from_field_u64(self.fields.within, branch.0.into());
        self.find_documents(&term).map(Cow::Owned)
    }

    /// Includes deleted documents.
    pub fn find_documents(&self, term: &Term) -> Result<DocumentSet> {
        self.read_documents(&self.find_postings(term)?)
    }

    pub fn read_documents<'a>(
        &self,
        lists: impl IntoIterator<Item = &'a PostingList<'a>>,
    ) -> Result<DocumentSet> {
        let mut documents = self.create_set();
        lists.into_iter().try_for_each(|list| list.insert_into(&mut documents))?;
        Ok(documents)
    }

    /// The segments that have terms in `field`.
    fn list_inverted_indexes(
        &self,
        field: Field,
    ) -> impl Iterator<Item = (&Segment, &InvertedIndexReader)> {
        self.segments.iter().filter_map(move |segment| {
            Some((segment, segment.inverted_indexes[field.field_id() as usize].as_deref()?))
        })
    }

    pub fn find_postings(&self, term: &Term) -> Result<Vec<PostingList<'_>>> {
        let mut lists = Vec::new();
        for (segment, index) in self.list_inverted_indexes(term.field()) {
            if let Some(info) = index.get_term_info(term)? {
                lists.push(PostingList { segment, index, info });
            }
        }
        Ok(lists)
    }

    /// The posting lists of all terms in `range`.
    pub fn find_range(&self, field: Field, range: &Range<String>) -> Result<Vec<PostingList<'_>>> {
        let mut lists = Vec::new();
        self.scan_terms(field, range, &AlwaysMatch, |_, list| lists.push(list))?;
        Ok(lists)
    }

    /// Visits each term in `range` that `automaton` accepts, once for each segment that has it.
    pub fn scan_terms<'a>(
        &'a self,
        field: Field,
        range: &Range<String>,
        automaton: &impl Automaton<State: Clone>,
        mut visit: impl FnMut(&str, PostingList<'a>),
    ) -> Result<()> {
        for (segment, index) in self.list_inverted_indexes(field) {
            let terms = index.terms().search(automaton).ge(&range.start).lt(&range.end);
            let mut terms = terms.into_stream()?;
            while let Some((term, info)) = terms.next() {
                let list = PostingList { segment, index, info: info.clone() };
                visit(str::from_utf8(term)?, list);
            }
        }
        Ok(())
    }

    /// The segment of `document`, and its id there.
    pub fn locate_document(&self, document: u32) -> (&Segment, u32) {
        let index = self.segments.partition_point(|segment| segment.documents.end <= document);
        let segment = &self.segments[index];
        (segment, document - segment.documents.start)
    }

    /// The categories whose subtrees contain `document`. Much slower than [`Self::read_column`].
    pub fn list_branches(&self, document: u32) -> Vec<CategoryId> {
        let (segment, doc_id) = self.locate_document(document);
        segment.within.values_for_doc(doc_id).map(|id| CategoryId(id as u32)).collect()
    }

    /// The value of a single-valued column for each of `documents`, which must be ascending.
    pub fn read_column(
        &self,
        mut documents: &[u32],
        select_column: impl Fn(&Segment) -> &Column<u64>,
    ) -> Vec<u64> {
        let mut values = Vec::with_capacity(documents.len());
        for segment in &self.segments {
            let count = documents.partition_point(|&document| document < segment.documents.end);
            let (own, rest) = documents.split_at(count);
            let doc_ids: Vec<_> = own.iter().map(|id| id - segment.documents.start).collect();
            let mut batch = vec![None; count];
            select_column(segment).first_vals(&doc_ids, &mut batch);
            values.extend(batch.into_iter().map(Option::unwrap_or_default));
            documents = rest;
        }
        values
    }
}

impl PostingList<'_> {
    fn open_blocks(&self, option: IndexRecordOption) -> Result<BlockSegmentPostings> {
        Ok(self.index.read_block_postings_from_terminfo(&self.info, option)?)
    }

    /// Includes deleted and private documents.
    pub fn count_documents(&self) -> usize {
        self.info.doc_freq as usize
    }

    pub fn visit_documents(&self, mut visit: impl FnMut(u32)) -> Result<()> {
        let first_document = self.segment.documents.start;
        let mut blocks = self.open_blocks(IndexRecordOption::Basic)?;
        while !blocks.docs().is_empty() {
            blocks.docs().iter().for_each(|doc_id| visit(first_document + doc_id));
            blocks.advance();
        }
        Ok(())
    }

    pub fn insert_into(&self, set: &mut DocumentSet) -> Result<()> {
        self.visit_documents(|document| set.insert(document))
    }

    pub fn count_in(&self, set: &DocumentSet) -> Result<usize> {
        let mut count = 0;
        self.visit_documents(|document| count += usize::from(set.contains(document)))?;
        Ok(count)
    }

    /// Calls `visit` with the index in `matches`, the term frequency and the length of `section`,
    /// for each document that is in `matches`. Blocks without one are not decoded.
    pub fn visit_matches(
        &self,
        matches: &RankedSet,
        section: Section,
        mut visit: impl FnMut(usize, u32, u32),
    ) -> Result<()> {
        let Range { start, end } = self.segment.documents;
        let mut blocks = self.open_blocks(IndexRecordOption::WithFreqs)?;
        while let Some(&last) = blocks.docs().last() {
            for (&doc_id, &frequency) in blocks.docs().iter().zip(blocks.freqs()) {
                if let Some(index) = matches.get_index(start + doc_id) {
                    visit(index, frequency, self.segment.count_words(section, doc_id));
                }
            }
            let Some(next) = matches.find_next(start + last).filter(|&next| next < end) else {
                break;
            };
            blocks.seek(next - start);
            // A seek past the end stays in the last block.
            if blocks.docs().last() == Some(&last) {
                break;
            }
        }
        Ok(())
    }

    /// Calls `visit` with the index in `matches` and the term's first position, for each document
    /// that is in `matches`.
    pub fn visit_first_positions(
        &self,
        matches: &RankedSet,
        mut visit: impl FnMut(usize, u32),
    ) -> Result<()> {
        let (mut postings, Range { start, end }) = self.open_positions()?;
        let mut positions = Vec::new();
        while postings.doc() != TERMINATED {
            let document = start + postings.doc();
            if let Some(index) = matches.get_index(document) {
                postings.positions(&mut positions);
                visit(index, positions.first().copied().unwrap_or_default());
            }
            let Some(next) = matches.find_next(document).filter(|&next| next < end) else { break };
            postings.seek(next - start);
        }
        Ok(())
    }

    /// The postings with their positions, and the snapshot's numbers for the segment's documents.
    pub fn open_positions(&self) -> Result<(SegmentPostings, Range<u32>)> {
        let option = IndexRecordOption::WithFreqsAndPositions;
        let postings = self.index.read_postings_from_terminfo(&self.info, option)?;
        Ok((postings, self.segment.documents.clone()))
    }
}
