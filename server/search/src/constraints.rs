//! Applies a query's filters, phrases and exclusions, which are never relaxed.

use anyhow::Result;
use foldhash::HashSet;
use hamcod_core::{Audience, LinkIssue, ListingKey};
use tantivy::Term;

use super::document_set::DocumentSet;
use super::expansion::ExpandedWord;
use super::filters::{Filter, INBOX_TERM, get_privacy_term};
use super::phrase::match_phrase;
use super::snapshot::Snapshot;
use super::syntax::{Condition, ParsedQuery, QueryWord, WordKind};

/// Supplies the results of link checks, which are not in the change log and so not in the index.
#[async_trait::async_trait]
pub trait LinkIssueSource: Send + Sync {
    /// The listings that have an undismissed issue.
    async fn list_link_issues(&self) -> Result<Vec<(ListingKey, LinkIssue)>>;
}

impl Snapshot {
    /// The documents that `audience` may read and that satisfy every constraint of `query`.
    pub fn apply_constraints(
        &self,
        query: &ParsedQuery,
        audience: Audience,
        link_issues: &[(ListingKey, LinkIssue)],
    ) -> Result<DocumentSet> {
        let readable = self.get_readable_documents(audience)?;
        let mut documents = DocumentSet::clone(&readable);
        if let (Some(_), Audience::ModeratorsOf(branch)) = (query.moderator_filter, audience) {
            documents.intersect_with(self.find_branch_documents(branch)?.as_ref());
        }
        for constraint in &query.constraints {
            let matches = match &constraint.condition {
                Condition::Word(text) => {
                    let word =
                        QueryWord { text: text.clone(), kind: WordKind::Plain, is_last: false };
                    ExpandedWord::new(self, &readable, word)?.documents
                }
                Condition::Phrase(words) => match_phrase(self, words, &documents)?,
                Condition::Filter(Filter::Terms(range)) => {
                    self.read_documents(&self.find_range(self.fields.filters, range)?)?
                }
                &Condition::Filter(Filter::Privacy { is_private }) => {
                    self.find_filter_documents(get_privacy_term(is_private))?
                }
                &Condition::Filter(Filter::LinkIssue(rank)) => {
                    self.match_link_issue(rank, link_issues, &documents)
                }
            };
            if constraint.is_negated {
                documents.subtract(&matches);
            } else {
                documents.intersect_with(&matches);
            }
        }
        Ok(documents)
    }

    pub fn find_inbox_documents(&self) -> Result<DocumentSet> {
        self.find_filter_documents(INBOX_TERM)
    }

    fn find_filter_documents(&self, term: &str) -> Result<DocumentSet> {
        self.find_documents(&Term::from_field_text(self.fields.filters, term))
    }

    fn match_link_issue(
        &self,
        rank: Option<usize>,
        link_issues: &[(ListingKey, LinkIssue)],
        candidates: &DocumentSet,
    ) -> DocumentSet {
        let selected =
            link_issues.iter().filter(|(_, issue)| rank.is_none_or(|rank| rank == issue.rank()));
        let pages: HashSet<_> = selected.map(|(listing, _)| listing.page.0).collect();
        let candidates = candidates.to_vec();
        let mut matches = self.create_set();
        for (&document, page) in
            candidates.iter().zip(self.read_column(&candidates, |segment| &segment.page))
        {
            if pages.contains(&page) {
                matches.insert(document);
            }
        }
        matches
    }
}
