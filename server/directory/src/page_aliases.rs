//! Finds pages by URL whose ids are from format 1, in which keys kept their percent-encoding and
//! every fragment. Such pages keep their ids, so history, suggestions and links to them stay valid.

use std::collections::HashMap;
use std::sync::Arc;

use hamcod_core::{Page, PageId};
use hamcod_store::{PageAlias, Store, Transaction};

use crate::queries::is_live;

/// Only the migration writes aliases, so they are loaded once.
#[derive(Clone, Default)]
pub struct PageAliases(Arc<HashMap<PageId, PageId>>);

impl PageAliases {
    pub(crate) async fn load(store: &Store) -> anyhow::Result<Self> {
        let records = store.get_all::<PageAlias>().await?;
        Ok(Self(Arc::new(records.into_iter().map(|record| (record.alias, record.page)).collect())))
    }

    /// The id under which the page with `id` is stored.
    pub fn resolve(&self, id: PageId) -> PageId {
        self.0.get(&id).copied().unwrap_or(id)
    }
}

/// Gives an alias to each of `pages` whose URL hashes to another id, unless that id is taken. Of
/// several pages with one key, a listed one gets it, and the others remain as its duplicates.
pub(crate) async fn write_aliases(
    store: &Store,
    pages: &[Page],
    transaction: &mut Transaction,
) -> anyhow::Result<()> {
    let mut targets = HashMap::<PageId, &Page>::new();
    for page in pages {
        if let Some(alias) =
            page.document.url.as_ref().map(PageId::from_url).filter(|&alias| alias != page.id)
            && targets.get(&alias).is_none_or(|other| !is_live(&other.state))
        {
            targets.insert(alias, page);
        }
    }
    let aliases: Vec<_> = targets.keys().copied().collect();
    for page in store.get_many::<Page>(&aliases).await? {
        targets.remove(&page.id);
    }
    for earlier in store.get_many::<PageAlias>(&aliases).await? {
        if store.get::<Page>(&earlier.page).await?.is_some_and(|page| is_live(&page.state)) {
            targets.remove(&earlier.alias);
        }
    }
    targets
        .into_iter()
        .for_each(|(alias, page)| transaction.put(&PageAlias { alias, page: page.id }));
    Ok(())
}
