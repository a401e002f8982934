//! Resolves index hits to the current listings.

use std::cmp::Reverse;

use foldhash::HashMap;
use hamcod_core::{Audience, CategoryId, Document, ListingKey, ListingSummary, Page, PageId, Tree};
use hamcod_directory::Result;

use super::interpretation::Interpretation;
use super::schema::Section;
use super::snapshot::Snapshot;
use super::{Highlighter, Search};

#[derive(Clone, Copy)]
pub struct Hit {
    pub document: u32,
    pub page: PageId,
    /// The category of the page's only listing, if its `ListingSummary` contains all of the page's
    /// text.
    pub summary_category: Option<CategoryId>,
}

/// Selects the listing that a result shows.
pub struct ListingSelector<'a> {
    pub within: CategoryId,
    pub audience: Audience,
    /// The required value of the listing's `private` flag.
    pub privacy: Option<bool>,
    pub interpretation: &'a Interpretation,
}

impl Snapshot {
    pub fn read_hits(&self, documents: &[u32]) -> Vec<Hit> {
        let read_hit = |&document: &u32| {
            let (segment, doc_id) = self.locate_document(document);
            let has_text = segment.count_words(Section::Text, doc_id) > 0;
            let category = segment.category.first(doc_id).filter(|&id| id > 0 && !has_text);
            Some(Hit {
                document,
                page: PageId(segment.page.first(doc_id)?),
                summary_category: category.map(|id| CategoryId(id as u32)),
            })
        };
        documents.iter().filter_map(read_hit).collect()
    }
}

impl Search {
    /// Loads the document and listing of each hit for which `selector` accepts a listing.
    pub(super) async fn load_hits(
        &self,
        selector: &ListingSelector<'_>,
        hits: &[Hit],
    ) -> Result<Vec<(Document, ListingSummary)>> {
        let get_key =
            |hit: &Hit| Some(ListingKey { page: hit.page, category: hit.summary_category? });
        let keys: Vec<_> = hits.iter().filter_map(get_key).collect();
        let cached = self.directory.listing_cache.get_cached_summaries(&keys).await?;
        let tree = self.directory.tree();
        let readable =
            cached.into_iter().flatten().filter(|summary| selector.accepts_listing(summary, &tree));
        let mut found: HashMap<_, _> =
            readable.map(|summary| (summary.page, (summary.to_document(), summary))).collect();
        drop(tree);

        let uncached_ids = hits.iter().map(|hit| hit.page).filter(|page| !found.contains_key(page));
        let pages = self.directory.store().get_many::<Page>(&Vec::from_iter(uncached_ids)).await?;
        let tree = self.directory.tree();
        for page in
            pages.into_iter().filter_map(|page| page.filter_for_audience(selector.audience, &tree))
        {
            if let Some(summary) = selector.select_best_listing(&page, &tree) {
                found.insert(page.id, (page.document, summary));
            }
        }
        Ok(hits.iter().filter_map(|hit| found.remove(&hit.page)).collect())
    }
}

impl ListingSelector<'_> {
    /// An inbox page counts as being in the category that is proposed for it.
    fn accepts_listing(&self, summary: &ListingSummary, tree: &Tree) -> bool {
        tree.is_within(tree.find_live_category(summary.responsible_category()), self.within)
            && self.audience.can_read(tree, summary)
            && self.privacy.is_none_or(|private| private == summary.private)
    }

    /// Prefers a listing that the audience moderates, and then the one whose title and description
    /// have the most matches.
    fn select_best_listing(&self, page: &Page, tree: &Tree) -> Option<ListingSummary> {
        let mut summaries = page.listing_summaries();
        summaries.retain(|summary| self.accepts_listing(summary, tree));
        if summaries.len() > 1 {
            let highlighter = Highlighter::new(self.interpretation, &page.document);
            summaries.sort_by_cached_key(|summary| {
                let text = format!("{} {}", summary.title, summary.description);
                let match_count = highlighter.mark_matches(text).marks.len();
                Reverse((self.audience.moderates(tree, summary.category), match_count))
            });
        }
        summaries.into_iter().next()
    }
}
