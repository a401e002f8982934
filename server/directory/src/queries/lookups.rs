//! Reads of single records by id, for request handlers.

use hamcod_core::{
    Actor, Audience, ListingKey, ListingSummary, Page, PageId, Suggestion, SuggestionId,
};
use hamcod_store::{JobQueue, RecentSaves};

use super::Queries;
use crate::error::Result;

impl Queries {
    /// Omits missing pages, and the pages and listings that `audience` may not read.
    pub async fn get_readable_pages(
        &self,
        ids: &[PageId],
        audience: Audience,
    ) -> Result<Vec<Page>> {
        let pages = self.get_unfiltered_pages(ids).await?;
        let tree = self.state.tree();
        Ok(pages.into_iter().filter_map(|page| page.filter_for_audience(audience, &tree)).collect())
    }

    /// Omits missing listings, and those outside the branch of `actor`.
    pub async fn get_moderated_listings(
        &self,
        keys: &[ListingKey],
        actor: &Actor,
    ) -> Result<Vec<ListingSummary>> {
        let mut listings = self.state.store.get_many::<ListingSummary>(keys).await?;
        let tree = self.state.tree();
        listings.retain(|listing| actor.moderates(&tree, listing.responsible_category()));
        Ok(listings)
    }

    /// The page as stored, with its private listings. The caller must check visibility.
    pub async fn get_unfiltered_page(&self, id: PageId) -> Result<Option<Page>> {
        Ok(self.state.store.get(&self.state.page_aliases.resolve(id)).await?)
    }

    /// Like [`Self::get_unfiltered_page`], omitting missing pages.
    pub async fn get_unfiltered_pages(&self, ids: &[PageId]) -> Result<Vec<Page>> {
        let ids: Vec<_> = ids.iter().map(|&id| self.state.page_aliases.resolve(id)).collect();
        Ok(self.state.store.get_many(&ids).await?)
    }

    /// The saved pages that still exist and that `audience` may read, newest first.
    pub async fn list_recent_saves(&self, audience: Audience) -> Result<Vec<Page>> {
        let RecentSaves(ids) = self.state.store.get(&()).await?.unwrap_or_default();
        self.get_readable_pages(&ids, audience).await
    }

    /// The suggestion as stored, in any branch. The caller must check visibility.
    pub async fn get_unfiltered_suggestion(&self, id: SuggestionId) -> Result<Option<Suggestion>> {
        Ok(self.state.store.get(&id).await?)
    }

    /// The number of unsent mails, up to `limit`.
    pub async fn count_queued_mails(&self, limit: usize) -> Result<usize> {
        Ok(self.state.store.list_jobs(JobQueue::Mail, limit).await?.len())
    }
}
