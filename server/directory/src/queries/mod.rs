//! Reads of categories, pages and suggestions, limited to what an audience may see.

mod accounts;
mod duplicates;
mod feed_items;
mod lookups;
mod page_cursor;
mod suggestions;

use std::collections::HashMap;
use std::sync::Arc;

use hamcod_core::{Audience, CategoryId, CategoryPath, Page, PageId};

pub(crate) use self::accounts::{create_unknown_link_error, hash_secret};
pub use self::feed_items::is_live;
pub use self::page_cursor::PageCursor;
use crate::change_log::ChangeLog;
use crate::error::{Error, Result};
use crate::state::DirectoryState;

/// Read-only access to the directory.
pub struct Queries {
    state: Arc<DirectoryState>,
    change_log: Arc<ChangeLog>,
}

impl Queries {
    pub(crate) fn new(state: Arc<DirectoryState>, change_log: Arc<ChangeLog>) -> Self {
        Self { state, change_log }
    }

    /// Follows redirects, so a former `path` resolves to the current category.
    pub fn find_category(&self, path: &CategoryPath, audience: Audience) -> Result<CategoryId> {
        let tree = self.state.tree();
        let found = tree.resolve_path(path).filter(|&id| tree.is_visible(id, audience));
        found.ok_or_else(|| Error::NotFound(format!("there is no category “{path}”")))
    }

    /// The current page for each of `ids`, following URL changes. The keys are the given ids.
    pub async fn get_current_pages(&self, ids: Vec<PageId>) -> Result<HashMap<PageId, Page>> {
        let stored = self.get_unfiltered_pages(&ids).await?;
        let stored: HashMap<_, _> = stored.into_iter().map(|page| (page.id, page)).collect();
        let mut pages = HashMap::new();
        for id in ids {
            if let Some(page) = stored.get(&self.state.page_aliases.resolve(id)) {
                pages.insert(
                    id,
                    self.list_successors(page).await?.pop().unwrap_or_else(|| page.clone()),
                );
            }
        }
        Ok(pages)
    }

    /// The pages that replaced `page` through URL changes, oldest first.
    pub(crate) async fn list_successors(&self, page: &Page) -> Result<Vec<Page>> {
        let mut chain = Vec::<Page>::new();
        while let Some(next) = chain.last().unwrap_or(page).state.successor
            && chain.iter().all(|earlier| earlier.id != next)
            && let Some(next) = self.state.store.get(&next).await?
        {
            chain.push(next);
        }
        Ok(chain)
    }

    /// The page without the listings that `audience` may not read.
    pub async fn find_page(&self, id: PageId, audience: Audience) -> Result<Page> {
        let page = self.get_unfiltered_page(id).await?;
        page.and_then(|page| page.filter_for_audience(audience, &self.state.tree()))
            .ok_or_else(Error::page_not_found)
    }
}
