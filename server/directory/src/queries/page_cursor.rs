//! A branch's pages in order of id, a batch at a time.

use std::collections::BTreeSet;

use hamcod_core::{CategoryId, Page, PageId};

use super::Queries;
use crate::error::Result;

/// For the root, it returns every stored page, listed or not.
pub struct PageCursor {
    branch: CategoryId,
    /// The id of the last page returned.
    pub after: Option<PageId>,
    /// For any other branch, the pages that it listed when the first batch was read.
    listed: Option<Vec<PageId>>,
}

impl PageCursor {
    pub fn new(branch: CategoryId) -> Self {
        Self { branch, after: None, listed: None }
    }

    pub async fn next_batch(
        &mut self,
        queries: &Queries,
        limit: usize,
    ) -> Result<Option<Vec<Page>>> {
        if self.branch.is_root() {
            let pages = queries.state.store.get_after::<Page>(self.after.as_ref(), limit).await?;
            let Some(last) = pages.last() else { return Ok(None) };
            self.after = Some(last.id);
            return Ok(Some(pages));
        }
        let listed = match self.listed.take() {
            Some(listed) => listed,
            None => queries.list_pages_in_branches([self.branch]).await?.into_iter().collect(),
        };
        let listed = self.listed.insert(listed);
        let remaining = &listed[listed.partition_point(|&id| Some(id) <= self.after)..];
        let batch = &remaining[..limit.min(remaining.len())];
        let Some(&last) = batch.last() else { return Ok(None) };
        self.after = Some(last);
        Ok(Some(queries.state.store.get_many(batch).await?))
    }
}

impl Queries {
    /// The pages that are listed in these branches.
    pub async fn list_pages_in_branches(
        &self,
        branches: impl IntoIterator<Item = CategoryId>,
    ) -> Result<BTreeSet<PageId>> {
        let tree = self.state.tree();
        let categories: BTreeSet<_> =
            branches.into_iter().flat_map(|branch| tree.subtree(branch)).collect();
        drop(tree);
        let mut pages = BTreeSet::new();
        for category in categories {
            pages.extend(
                self.state
                    .store
                    .get_listing_summaries(category, usize::MAX)
                    .await?
                    .iter()
                    .map(|summary| summary.page),
            );
        }
        Ok(pages)
    }
}
