//! Runs a search: parses it, matches and ranks documents, and loads their listings.

use std::ops::Range;

use hamcod_core::{Audience, CategoryId, Document, LinkIssue, ListingKey, ListingSummary};
use hamcod_directory::{Error, Result};

use super::Search;
use super::document_set::RankedSet;
use super::facets::FacetCounts;
use super::filters::Filter;
use super::hits::ListingSelector;
use super::interpretation::{Interpretation, SearchedWord};
use super::matching::{Matcher, Matches};
use super::ranking::{Scorer, select_contenders};
use super::result_cache::{Ranking, ResultCacheKey};
use super::snapshot::Snapshot;
use super::syntax::{Condition, ParsedQuery};

#[derive(Clone, Copy)]
pub struct SearchRequest<'a> {
    pub text: &'a str,
    pub within: CategoryId,
    pub audience: Audience,
    /// The 1-based page number.
    pub page: usize,
}

#[derive(Default)]
pub struct SearchResults {
    pub total: u64,
    /// Each page with its listing in the searched branch, by descending score.
    pub results: Vec<(Document, ListingSummary)>,
    /// The subcategories with the most results, each with its result count.
    pub facets: Vec<(CategoryId, u64)>,
    /// The categories whose names match. Only the first page has them.
    pub categories: Vec<CategoryId>,
    pub interpretation: Interpretation,
}

/// Every result of a search.
pub struct MatchingListings {
    /// The number of matching pages, which can exceed [`MAX_RESULTS`].
    pub total: u64,
    /// The listing that each of the first [`MAX_RESULTS`] results shows.
    pub listings: Vec<ListingSummary>,
}

/// The part of a search's results to compute.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct RankingOptions {
    pub ranks: Range<usize>,
    pub counts_facets: bool,
    pub excludes_inbox: bool,
    /// A query without words is always in this order.
    pub is_newest_first: bool,
}

pub const RESULTS_PER_PAGE: usize = 20;
pub const MAX_RESULTS: usize = 10_000;
const MAX_FACETS: usize = 20;
const MAX_NEWEST_RESULTS: usize = 50;
const MAX_PAGES: usize = MAX_RESULTS / RESULTS_PER_PAGE;

impl Search {
    /// One page of results, without facets.
    pub async fn find_pages(&self, request: SearchRequest<'_>) -> Result<SearchResults> {
        let options = RankingOptions { ranks: request.get_ranks()?, ..Default::default() };
        self.run_search(request, options).await
    }

    /// The best `count` results, whatever the page of `request`.
    pub async fn find_best_pages(
        &self,
        request: SearchRequest<'_>,
        count: usize,
    ) -> Result<SearchResults> {
        self.run_search(request, RankingOptions { ranks: 0..count, ..Default::default() }).await
    }

    pub async fn find_pages_with_facets(
        &self,
        request: SearchRequest<'_>,
    ) -> Result<SearchResults> {
        let ranks = request.get_ranks()?;
        let options = RankingOptions { ranks, counts_facets: true, ..Default::default() };
        self.run_search(request, options).await
    }

    /// The results of all pages of `request`.
    pub async fn find_all_listings(&self, request: SearchRequest<'_>) -> Result<MatchingListings> {
        let options = RankingOptions { ranks: 0..MAX_RESULTS, ..Default::default() };
        let SearchResults { total, results, .. } = self.run_search(request, options).await?;
        let listings = results.into_iter().map(|(_, listing)| listing).collect();
        Ok(MatchingListings { total, listings })
    }

    /// The newest results or, if the query text is empty, the newest listings in the branch.
    pub async fn find_newest(&self, request: SearchRequest<'_>) -> Result<Vec<ListingSummary>> {
        let options = RankingOptions {
            ranks: 0..MAX_NEWEST_RESULTS,
            counts_facets: false,
            excludes_inbox: true,
            is_newest_first: true,
        };
        let results = self.run_search(request, options).await?.results.into_iter();
        Ok(results
            .map(|(_, listing)| listing)
            .filter(|listing| !listing.category.is_root())
            .collect())
    }

    async fn run_search(
        &self,
        request: SearchRequest<'_>,
        options: RankingOptions,
    ) -> Result<SearchResults> {
        let SearchRequest { text, within, audience, .. } = request;
        let query = ParsedQuery::parse(text)?;
        if let (Some(name), Audience::Visitors) = (query.moderator_filter, audience) {
            return Err(Error::Invalid(format!("only moderators can search by “{name}:”")));
        }
        let link_issues = self.load_link_issues(&query, audience).await?;
        let snapshot = self.get_snapshot();
        let rank = || {
            let link_issues = link_issues.as_deref().unwrap_or_default();
            self.rank_documents(&snapshot, &request, &query, &options, link_issues)
        };
        let Ranking { total, hits, mut facets, interpretation } = if query.is_empty()
            && !(text.is_empty() && options.is_newest_first)
        {
            Ranking::default()
        } else if link_issues.is_some() {
            // Link checks change without a commit to the index, so they cannot be cached.
            rank()?
        } else {
            let key =
                ResultCacheKey { text: text.into(), within, audience, options: options.clone() };
            snapshot.result_cache.get_or_compute(key, rank)?
        };
        // The index may still count listings that have just been hidden.
        facets.retain(|&(id, _)| self.directory.tree().is_visible(id, audience));
        let mut categories = Vec::new();
        let is_first_page = options.ranks.start == 0 && options.ranks.end <= RESULTS_PER_PAGE;
        if is_first_page && query.constraints.is_empty() {
            categories = self.match_category_names(&request, &query, &interpretation);
        }
        let privacy = query.get_required_privacy();
        let selector =
            ListingSelector { within, audience, privacy, interpretation: &interpretation };
        let results = self.load_hits(&selector, &hits).await?;
        Ok(SearchResults { total, results, facets, categories, interpretation })
    }

    /// The link issues in the audience's branch. `None` if `query` does not filter by them.
    async fn load_link_issues(
        &self,
        query: &ParsedQuery,
        audience: Audience,
    ) -> Result<Option<Vec<(ListingKey, LinkIssue)>>> {
        let mut conditions = query.constraints.iter().map(|constraint| &constraint.condition);
        if !conditions.any(|condition| matches!(condition, Condition::Filter(Filter::LinkIssue(_))))
        {
            return Ok(None);
        }
        let mut issues = self.link_issues.list_link_issues().await?;
        let tree = self.directory.tree();
        issues.retain(|(listing, _)| audience.moderates(&tree, listing.category));
        Ok(Some(issues))
    }

    pub(super) fn rank_documents(
        &self,
        snapshot: &Snapshot,
        request: &SearchRequest,
        query: &ParsedQuery,
        options: &RankingOptions,
        link_issues: &[(ListingKey, LinkIssue)],
    ) -> anyhow::Result<Ranking> {
        let readable = snapshot.get_readable_documents(request.audience)?;
        let mut candidates = snapshot.apply_constraints(query, request.audience, link_issues)?;
        if options.excludes_inbox {
            candidates.subtract(&snapshot.find_inbox_documents()?);
        }
        let branch = snapshot.find_branch_documents(request.within)?;
        let matcher = Matcher { snapshot, readable: &readable, candidates, branch: &branch };
        let Matches { documents, words, mut dropped_words, complete_count } =
            matcher.match_words(&query.words)?;
        let total = documents.len() as u64;
        let mut facets = Vec::new();
        if options.counts_facets {
            let counts = FacetCounts::from_documents(snapshot, &documents.to_vec());
            facets = counts.count_subcategories(&self.directory.tree(), request.within, total);
            facets.truncate(MAX_FACETS);
        }

        let is_by_date = options.is_newest_first || words.is_empty();
        let contenders =
            (!is_by_date).then(|| select_contenders(&documents, &words, options.ranks.end));
        let matches = RankedSet::new(contenders.flatten().unwrap_or(documents));
        let documents = &matches.documents;
        let mut scorer = Scorer::new(&matches, &words, readable.len());
        let mut searched_words = Vec::new();
        for word in &words {
            let corrections = scorer.add_word(word)?;
            searched_words.extend(word.is_required().then(|| SearchedWord {
                text: word.word.text.clone(),
                is_prefix: word.is_prefix,
                is_misspelled: word.is_misspelled,
                corrections,
                document_count: word.document_count,
            }));
        }
        let keys = if is_by_date {
            snapshot.read_column(documents, |segment| &segment.added)
        } else {
            scorer.into_sort_keys(snapshot)?
        };
        let hits =
            snapshot.read_hits(&snapshot.select_ranks(documents, &keys, options.ranks.clone()));

        dropped_words.extend_from_slice(&query.ignored_words);
        let complete_count = if query.ignored_words.is_empty() { complete_count as u64 } else { 0 };
        let interpretation =
            Interpretation { words: searched_words, dropped_words, complete_count };
        Ok(Ranking { total, hits, facets, interpretation })
    }
}

impl SearchRequest<'_> {
    fn get_ranks(&self) -> Result<Range<usize>> {
        if !(1..=MAX_PAGES).contains(&self.page) {
            return Err(Error::Invalid(format!(
                "results have pages 1 to {MAX_PAGES}; narrow the search instead"
            )));
        }
        Ok((self.page - 1) * RESULTS_PER_PAGE..self.page * RESULTS_PER_PAGE)
    }
}
