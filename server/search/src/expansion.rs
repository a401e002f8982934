//! Expands one query word to the terms that may stand for it.

use std::sync::LazyLock;

use anyhow::Result;
use hamcod_core::fold_accents;
use hamcod_learn::text::Language;
use levenshtein_automata::{DFA, Distance, LevenshteinAutomatonBuilder, SINK_STATE};
use tantivy::Term;
use tantivy_fst::Automaton;
use tantivy_fst::automaton::AlwaysMatch;

use super::document_set::DocumentSet;
use super::schema::Section;
use super::snapshot::{PostingList, Snapshot};
use super::syntax::{QueryWord, WordKind};
use super::terms::{
    MAX_WORD_BYTES, SPELLING_SEPARATOR, format_stem_term, get_prefix_range, get_spelling,
    get_spelling_range, is_syllabic, list_stems,
};

/// For each [`Section`]. A shorter prefix matches too many terms of a longer section.
const MIN_PREFIX_CHARS: [usize; 3] = [1, 3, 4];
const MIN_CHARS_FOR_ONE_TYPO: usize = 5;
const MIN_CHARS_FOR_TWO_TYPOS: usize = 9;

/// A transposition counts as one edit.
static ONE_TYPO: LazyLock<LevenshteinAutomatonBuilder> =
    LazyLock::new(|| LevenshteinAutomatonBuilder::new(1, true));
static TWO_TYPOS: LazyLock<LevenshteinAutomatonBuilder> =
    LazyLock::new(|| LevenshteinAutomatonBuilder::new(2, true));

/// How a term relates to the query word.
#[derive(Clone)]
pub enum Form {
    Exact,
    Prefix,
    /// Differs in accents.
    Folded,
    Stem,
    /// Holds the term's spelling.
    Typo(String),
}

#[derive(Clone)]
pub struct Variant<'a> {
    pub form: Form,
    pub section: Section,
    pub postings: PostingList<'a>,
}

/// A query word, with the readable documents that have one of its variants.
#[derive(Clone)]
pub struct ExpandedWord<'a> {
    snapshot: &'a Snapshot,
    readable: &'a DocumentSet,
    pub word: QueryWord,
    pub variants: Vec<Variant<'a>>,
    pub documents: DocumentSet,
    pub title_documents: DocumentSet,
    /// The documents with a variant of the form [`Form::Exact`], including unreadable ones.
    pub exact_documents: DocumentSet,
    pub document_count: usize,
    /// The number of documents that have the word itself, with or without accents.
    pub spelling_count: usize,
    pub is_prefix: bool,
    /// Whether it matches only with a typo.
    pub is_misspelled: bool,
}

/// Accepts the word terms whose form without accents the DFA accepts.
struct TypoAutomaton(DFA);

impl Automaton for TypoAutomaton {
    /// `None` after the accepted part of a term.
    type State = Option<u32>;

    fn start(&self) -> Self::State {
        Some(self.0.initial_state())
    }

    fn is_match(&self, state: &Self::State) -> bool {
        state.is_none_or(|state| matches!(self.0.distance(state), Distance::Exact(_)))
    }

    fn can_match(&self, state: &Self::State) -> bool {
        *state != Some(SINK_STATE)
    }

    fn accept(&self, state: &Self::State, byte: u8) -> Self::State {
        if char::from(byte) == SPELLING_SEPARATOR {
            return (!self.is_match(state)).then_some(SINK_STATE);
        }
        state.map(|state| self.0.transition(state, byte))
    }
}

impl<'a> ExpandedWord<'a> {
    /// Matches the whole word with or without accents and, unless it is quoted, its stem.
    pub fn new(snapshot: &'a Snapshot, readable: &'a DocumentSet, word: QueryWord) -> Result<Self> {
        let mut expanded = Self {
            snapshot,
            readable,
            word,
            variants: Vec::new(),
            documents: snapshot.create_set(),
            title_documents: snapshot.create_set(),
            exact_documents: snapshot.create_set(),
            document_count: 0,
            spelling_count: 0,
            is_prefix: false,
            is_misspelled: false,
        };
        expanded.add_variants(expanded.find_spellings()?)?;
        expanded.spelling_count = expanded.document_count;
        let text = &expanded.word.text;
        // A single syllable is indexed among the stems.
        let is_syllable = text.parse().is_ok_and(is_syllabic);
        if is_syllable || matches!(expanded.word.kind, WordKind::Plain | WordKind::Address) {
            expanded.add_variants(expanded.find_stems()?)?;
        }
        Ok(expanded)
    }

    pub fn is_required(&self) -> bool {
        self.word.kind != WordKind::Stop
    }

    /// A stop word is too frequent to mean anything outside a title.
    fn list_sections(&self) -> &'static [Section] {
        if self.is_required() { &Section::ALL } else { &[Section::Title] }
    }

    fn add_variants(&mut self, variants: Vec<Variant<'a>>) -> Result<()> {
        for Variant { form, section, postings } in &variants {
            let is_title = *section == Section::Title;
            let documents = if is_title { &mut self.title_documents } else { &mut self.documents };
            if let Form::Exact = form {
                postings.visit_documents(|document| {
                    documents.insert(document);
                    self.exact_documents.insert(document);
                })?;
            } else {
                postings.insert_into(documents)?;
            }
        }
        self.title_documents.intersect_with(self.readable);
        self.documents.intersect_with(self.readable);
        self.documents.union_with(&self.title_documents);
        self.document_count = self.documents.len();
        self.variants.extend(variants);
        Ok(())
    }

    fn find_spellings(&self) -> Result<Vec<Variant<'a>>> {
        let text = &self.word.text;
        let range = get_spelling_range(text);
        let mut variants = Vec::new();
        for &section in self.list_sections() {
            let field = self.snapshot.fields.words[section as usize];
            self.snapshot.scan_terms(field, &range, &AlwaysMatch, |term, postings| {
                let form = if get_spelling(term) == text { Form::Exact } else { Form::Folded };
                variants.push(Variant { form, section, postings });
            })?;
        }
        Ok(variants)
    }

    fn find_stems(&self) -> Result<Vec<Variant<'a>>> {
        let mut variants = Vec::new();
        for language in Language::ALL {
            for stem in list_stems(language, &self.word.text) {
                let text = format_stem_term(language, &stem);
                for &section in self.list_sections() {
                    let field = self.snapshot.fields.stems[section as usize];
                    let lists =
                        self.snapshot.find_postings(&Term::from_field_text(field, &text))?;
                    let to_variant = |postings| Variant { form: Form::Stem, section, postings };
                    variants.extend(lists.into_iter().map(to_variant));
                }
            }
        }
        Ok(variants)
    }

    /// Also matches the words that start with this one.
    pub fn add_completions(&mut self) -> Result<()> {
        let text = &self.word.text;
        let folded = fold_accents(text);
        if self.word.kind == WordKind::Quoted || folded.is_empty() {
            return Ok(());
        }
        let range = get_spelling_range(text).end..get_prefix_range(&folded).end;
        let mut variants = Vec::new();
        for &section in self.list_sections() {
            if folded.chars().count() < MIN_PREFIX_CHARS[section as usize] {
                break;
            }
            let field = self.snapshot.fields.words[section as usize];
            self.snapshot.scan_terms(field, &range, &AlwaysMatch, |term, postings| {
                let is_as_typed = get_spelling(term).starts_with(text);
                let form = if is_as_typed { Form::Prefix } else { Form::Folded };
                variants.push(Variant { form, section, postings });
            })?;
        }
        self.is_prefix = true;
        self.add_variants(variants)
    }

    /// A number with another digit is another number.
    pub fn allows_typos(&self) -> bool {
        let QueryWord { text, kind, .. } = &self.word;
        matches!(kind, WordKind::Plain | WordKind::Address)
            && text.chars().count() >= MIN_CHARS_FOR_ONE_TYPO
            && text.len() <= MAX_WORD_BYTES
            && !text.chars().all(char::is_numeric)
    }

    /// Also matches the words that are one edit away. The slower scans run only while nothing
    /// matches: with another first letter, with two edits, and with an edit in a prefix.
    pub fn add_typos(&mut self) -> Result<()> {
        let folded = fold_accents(&self.word.text).into_owned();
        let first_letter = &folded[..folded.ceil_char_boundary(1)];
        self.is_misspelled = self.document_count == 0;
        let prefix = if self.is_misspelled { "" } else { first_letter };
        self.add_accepted_terms(ONE_TYPO.build_dfa(&folded), prefix)?;
        if self.document_count == 0 && folded.chars().count() >= MIN_CHARS_FOR_TWO_TYPOS {
            self.add_accepted_terms(TWO_TYPOS.build_dfa(&folded), first_letter)?;
        }
        if self.document_count == 0 && self.word.is_last {
            self.add_accepted_terms(ONE_TYPO.build_prefix_dfa(&folded), first_letter)?;
        }
        Ok(())
    }

    fn add_accepted_terms(&mut self, dfa: DFA, prefix: &str) -> Result<()> {
        let automaton = TypoAutomaton(dfa);
        let range = get_prefix_range(prefix);
        let own_spellings = get_spelling_range(&self.word.text);
        let own_spellings = own_spellings.start.as_str()..own_spellings.end.as_str();
        let mut variants = Vec::new();
        for section in Section::ALL {
            let field = self.snapshot.fields.words[section as usize];
            self.snapshot.scan_terms(field, &range, &automaton, |term, postings| {
                if !own_spellings.contains(&term) {
                    let form = Form::Typo(get_spelling(term).to_owned());
                    variants.push(Variant { form, section, postings });
                }
            })?;
        }
        self.add_variants(variants)
    }
}
