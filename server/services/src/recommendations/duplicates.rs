//! Finds the pages that have one title, and URLs that are variants of each other, and the
//! pages from format 1 whose URLs now have one key.

use std::collections::{HashMap, HashSet};

use hamcod_core::{Audience, CategoryId, ListingKey, ListingSummary, PageId, Tree};
use hamcod_directory::Directory;

/// The listings that share their title and variant key with a listing of another page.
pub struct DuplicateIndex {
    /// Sorted by `digest`, then by page.
    entries: Vec<IndexEntry>,
}

#[derive(Clone, Copy)]
struct IndexEntry {
    digest: u64,
    key: ListingKey,
    responsible_category: CategoryId,
}

impl DuplicateIndex {
    pub(super) async fn load(directory: &Directory) -> anyhow::Result<Self> {
        let mut entries = Vec::new();
        let mut current_ids = HashMap::new();
        let add_entry = |summary: ListingSummary| {
            let Some(url) = &summary.url else { return };
            let current_id = PageId::from_url(url);
            current_ids.extend((current_id != summary.page).then_some((summary.page, current_id)));
            let parts = [summary.title.to_lowercase(), url.variant_key()];
            entries.push(IndexEntry {
                digest: PageId::from_digest("duplicate", &[&parts[0], &parts[1]]).0,
                key: summary.listing_key(),
                responsible_category: summary.responsible_category(),
            });
        };
        directory.store().scan(add_entry).await?;
        group_by_current_id(&mut entries, &current_ids);
        entries.sort_unstable_by_key(|entry| (entry.digest, entry.key.page, entry.key.category));
        Ok(Self { entries: iter_groups(&entries).flatten().copied().collect() })
    }

    /// The groups that the listings in the branch of `audience` form by themselves.
    pub fn list_groups(&self, tree: &Tree, audience: Audience) -> Vec<Vec<ListingKey>> {
        let mut entries = self.entries.clone();
        entries.retain(|entry| audience.moderates(tree, entry.responsible_category));
        iter_groups(&entries).map(|group| group.iter().map(|entry| entry.key).collect()).collect()
    }
}

/// Gives one digest to the pages whose URLs hash to one id, whatever their titles. `current_ids`
/// has that id for each page that is stored under another.
fn group_by_current_id(entries: &mut [IndexEntry], current_ids: &HashMap<PageId, PageId>) {
    let get_current_id = |page| current_ids.get(&page).copied().unwrap_or(page);
    let mut pages_by_id: HashMap<_, _> =
        current_ids.values().map(|&id| (id, HashSet::new())).collect();
    for page in entries.iter().map(|entry| entry.key.page) {
        pages_by_id.entry(get_current_id(page)).and_modify(|pages| _ = pages.insert(page));
    }
    for entry in entries {
        let id = get_current_id(entry.key.page);
        if pages_by_id.get(&id).is_some_and(|pages| pages.len() > 1) {
            entry.digest = id.0;
        }
    }
}

/// The runs of equal digests that have more than one page.
fn iter_groups(entries: &[IndexEntry]) -> impl Iterator<Item = &[IndexEntry]> {
    let runs = entries.chunk_by(|a, b| a.digest == b.digest);
    runs.filter(|run| run.iter().any(|entry| entry.key.page != run[0].key.page))
}
