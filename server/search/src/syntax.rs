//! The query language: words, `"phrases"`, `#tags` and `name:value` filters. A leading `-` excludes
//! any of them.

use hamcod_core::{Document, PageUrl};
use hamcod_directory::{Error, Result};
use hamcod_learn::text::{Language, detect_language, is_stop_word};

use super::filters::{Filter, MODERATOR_FILTERS, get_host};
use super::terms::list_words;

const MAX_QUERY_CHARS: usize = 500;
/// Further words are ignored.
const MAX_WORDS: usize = 32;
/// Counts each filter, and each word of an exclusion or a phrase.
const MAX_CONSTRAINT_TERMS: usize = 32;
const QUOTES: [char; 4] = ['"', '“', '”', '„'];

#[derive(Default)]
pub struct ParsedQuery {
    /// Distinct, and in the order of the query.
    pub words: Vec<QueryWord>,
    /// The words beyond [`MAX_WORDS`].
    pub ignored_words: Vec<String>,
    pub constraints: Vec<Constraint>,
    /// A moderator's filter in the query, if there is one.
    pub moderator_filter: Option<&'static str>,
    pub language: Language,
}

#[derive(Clone)]
pub struct QueryWord {
    pub text: String,
    pub kind: WordKind,
    /// Whether it ends the query, and so may be incomplete.
    pub is_last: bool,
}

/// In ascending order of strictness.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WordKind {
    /// Only affects the order of results.
    Stop,
    Plain,
    /// Part of a host name or a URL. It is never dropped, since the rest would name another site.
    Address,
    /// Matches no other stem, prefix or spelling.
    Quoted,
}

pub struct Constraint {
    pub condition: Condition,
    pub is_negated: bool,
}

pub enum Condition {
    /// Any form of a word.
    Word(String),
    Phrase(Vec<String>),
    Filter(Filter),
}

/// Splits `text` at white space, except within quotes. An unclosed quote extends to the end.
pub fn split_clauses(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let after_clause = match rest.trim_start_matches(['-', '#']).strip_prefix(QUOTES) {
            Some(quoted) => quoted.split_once(QUOTES).map_or("", |(_, after)| after),
            None => rest.trim_start_matches(|c: char| !c.is_whitespace()),
        };
        let clause = &rest[..rest.len() - after_clause.len()];
        rest = after_clause;
        Some(clause).filter(|clause| !clause.is_empty())
    })
}

/// A URL is searched in its indexed form, without the scheme and `www.`.
fn normalize_url(text: &str) -> String {
    text.parse::<PageUrl>().map_or_else(|_| text.to_lowercase(), |url| url.canonical_key())
}

impl ParsedQuery {
    pub fn parse(text: &str) -> Result<Self> {
        if text.chars().count() > MAX_QUERY_CHARS {
            let message = format!("a search is at most {MAX_QUERY_CHARS} characters long");
            return Err(Error::Invalid(message));
        }
        let mut query = Self::default();
        split_clauses(text).try_for_each(|clause| query.add_clause(clause))?;
        let count_terms = |constraint: &Constraint| match &constraint.condition {
            Condition::Phrase(words) => words.len(),
            _ => 1,
        };
        if query.constraints.iter().map(count_terms).sum::<usize>() > MAX_CONSTRAINT_TERMS {
            return Err(Error::Invalid(format!(
                "a search has at most {MAX_CONSTRAINT_TERMS} filters, excluded words and words in phrases"
            )));
        }
        query.mark_stop_words(text);
        let ignored = query.words.drain(query.words.len().min(MAX_WORDS)..);
        query.ignored_words = ignored.map(|word| word.text).collect();
        Ok(query)
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty() && self.constraints.is_empty()
    }

    /// The value of `private` that the query requires of a listing.
    pub fn get_required_privacy(&self) -> Option<bool> {
        self.constraints.iter().find_map(|constraint| match constraint.condition {
            Condition::Filter(Filter::Privacy { is_private }) => {
                Some(is_private != constraint.is_negated)
            }
            _ => None,
        })
    }

    fn add_clause(&mut self, clause: &str) -> Result<()> {
        let (clause, is_negated) = match clause.strip_prefix('-') {
            Some(rest) if !rest.starts_with('-') => (rest, true),
            _ => (clause, false),
        };
        let Some(condition) = self.parse_operator(clause)? else {
            self.add_text(clause, is_negated);
            return Ok(());
        };
        self.constraints.push(Constraint { condition, is_negated });
        Ok(())
    }

    fn parse_operator(&mut self, clause: &str) -> Result<Option<Condition>> {
        if let Some(tag) = clause.strip_prefix('#').filter(|tag| !tag.is_empty()) {
            return Ok(Some(Condition::Filter(Filter::from_tag(tag.trim_matches(QUOTES)))));
        }
        let clause = clause.to_lowercase();
        let Some((name, value)) = clause.split_once(':').filter(|(_, value)| !value.is_empty())
        else {
            return Ok(None);
        };
        if name == "site" {
            let url_key = normalize_url(value.trim_start_matches(['*', '.']));
            if get_host(&url_key) != url_key {
                let message = format!("“site:” takes a host, such as example.org, not “{value}”");
                return Err(Error::Invalid(message));
            }
            return Ok(Some(Condition::Filter(Filter::from_host(&url_key))));
        }
        let Some(&name) = MODERATOR_FILTERS.iter().find(|&&other| other == name) else {
            return Ok(None);
        };
        self.moderator_filter = Some(name);
        Ok(Some(Condition::Filter(Filter::parse(name, value)?)))
    }

    fn add_text(&mut self, clause: &str, is_negated: bool) {
        let is_url = clause.contains("://") || clause.starts_with("www.");
        let text = clause.trim_matches(QUOTES);
        let words = if is_url { list_words(&normalize_url(text)) } else { list_words(text) };
        let kind = if clause.starts_with(QUOTES) {
            WordKind::Quoted
        } else if is_url || clause.trim_matches('.').contains('.') {
            WordKind::Address
        } else {
            WordKind::Plain
        };
        if !is_negated {
            words.iter().for_each(|word| self.add_word(word, kind));
        }
        let condition = match &words[..] {
            [] => return,
            [word] if is_negated && kind != WordKind::Quoted => Condition::Word(word.clone()),
            [_, _, ..] if kind == WordKind::Quoted => Condition::Phrase(words),
            _ if is_negated => Condition::Phrase(words),
            _ => return,
        };
        self.constraints.push(Constraint { condition, is_negated });
    }

    fn add_word(&mut self, text: &str, kind: WordKind) {
        self.words.iter_mut().for_each(|word| word.is_last = word.text == text);
        match self.words.iter_mut().find(|word| word.is_last) {
            Some(word) => word.kind = word.kind.max(kind),
            None => self.words.push(QueryWord { text: text.to_owned(), kind, is_last: true }),
        }
    }

    /// A query of nothing but stop words requires them all.
    fn mark_stop_words(&mut self, text: &str) {
        let language = detect_language(&Document { text: text.to_owned(), ..Document::default() });
        self.language = language;
        // The stop lists omit single letters, but a question often has this pronoun.
        let is_stop = |word: &QueryWord| {
            word.kind == WordKind::Plain && (word.text == "i" || is_stop_word(language, &word.text))
        };
        if !self.words.iter().all(is_stop) {
            for word in self.words.iter_mut().filter(|word| is_stop(word)) {
                word.kind = WordKind::Stop;
            }
        }
    }
}
