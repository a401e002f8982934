//! Storing the crawler's results: new pages, and the text of listed ones.

use hamcod_core::{
    Action, Audience, CrawledPage, Document, Page, PageId, PageSource, Proposal, Tree,
};

use hamcod_learn::{BatchProfile, ClassifyOptions};

use super::Commands;
use super::classification::PlacementDecision;
use super::draft::Draft;
use crate::error::Result;
use crate::model::Generation;

/// Classifies `document` before its command runs, so that the write lock is not held meanwhile.
pub fn classify_crawled_page(
    document: Document,
    generation: &Generation,
    tree: &Tree,
    batch: &BatchProfile,
    logit_offset: f32,
) -> CrawledPage {
    let options =
        ClassifyOptions { logit_offset, batch: Some(batch), ..ClassifyOptions::default() };
    let PlacementDecision { safe, most_likely, .. } =
        PlacementDecision::new(generation, tree, &document, false, &options);
    CrawledPage { document, safe, most_likely, logit_offset }
}

impl Commands {
    /// A stored page is left unchanged, even if it was removed.
    pub(super) async fn add_crawled_pages(
        &self,
        draft: &mut Draft,
        pages: Vec<CrawledPage>,
        may_publish: bool,
    ) -> Result<Action> {
        draft
            .load_pages(&self.state.store, pages.iter().map(|page| page.document.id()).collect())
            .await?;
        for CrawledPage { document, safe, most_likely, logit_offset } in pages {
            let mut page = Page::from_source(document, draft.now, PageSource::Crawl);
            page.state.logit_offset = logit_offset;
            let safe = if draft.tree.is_visible(safe.category, Audience::Visitors) {
                safe
            } else {
                Proposal::NONE
            };
            page.state.is_held = !may_publish;
            page.state.apply_classification(&draft.tree, safe, most_likely, |_| 0.0);
            draft.get_or_insert_page(page);
        }
        Ok(Action::AddCrawledPages)
    }

    pub(super) async fn add_fetched_text(
        &self,
        draft: &mut Draft,
        texts: Vec<(PageId, Document)>,
    ) -> Result<Action> {
        draft.load_pages(&self.state.store, texts.iter().map(|&(page, _)| page).collect()).await?;
        for (page, fetched) in texts {
            draft.get_page_mut(page).into_iter().for_each(|page| page.apply_fetched_text(&fetched));
        }
        Ok(Action::AddFetchedText)
    }
}
