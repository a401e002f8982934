//! Samples the pages and examples from which new topics are proposed.

use std::cmp::Reverse;
use std::collections::HashMap;

use hamcod_core::{CategoryId, Document, ListingSummary, Page, PageId, Tree};
use hamcod_directory::{DataScope, Directory};

/// The most that one form can submit. Once these are placed, the model can classify the rest.
const MAX_INBOX_PAGES: usize = 10_000;
/// Extending a tree takes time quadratic in the sum of these three limits.
const MAX_INBOX_PAGES_WITH_EXAMPLES: usize = 5000;
const MAX_MACHINE_LISTINGS: usize = 2000;
const MAX_EXAMPLES: usize = 4000;
/// Bounds on the number of examples that are taken from one category.
const MIN_CATEGORY_QUOTA: usize = 10;
const MAX_CATEGORY_QUOTA: usize = 100;
const MAX_MACHINE_LISTINGS_PER_CATEGORY: usize = 400;
/// The number of a category's listings that are read to find those of each kind.
const MAX_SCANNED_LISTINGS: usize = 1000;

#[derive(Default)]
pub(super) struct TopicSample {
    /// People's listings, and the name and description of each leaf that has none.
    pub examples: Vec<(CategoryId, Document)>,
    /// Pages that are in the inbox or that the model has listed.
    pub pages: Vec<Page>,
}

impl TopicSample {
    /// The public scope has public pages and examples. The complete scope has the private pages,
    /// and all examples. `tree` is filtered for `scope`.
    pub async fn load(
        directory: &Directory,
        tree: &Tree,
        scope: DataScope,
    ) -> anyhow::Result<Self> {
        let store = directory.store();
        let is_private = scope == DataScope::Complete;
        let inbox_counts = tree.get(CategoryId::ROOT).map_or_default(|root| root.direct_counts);
        if is_private && inbox_counts.private + tree.subtree_counts(CategoryId::ROOT).private == 0 {
            return Ok(Self::default());
        }
        let mut inbox = store.get_listing_summaries(CategoryId::ROOT, MAX_INBOX_PAGES).await?;
        inbox.retain(|summary| summary.private == is_private);

        let categories = rank_categories(tree, &inbox);
        let quota =
            (MAX_EXAMPLES / categories.len().max(1)).clamp(MIN_CATEGORY_QUOTA, MAX_CATEGORY_QUOTA);
        let mut examples = Vec::new();
        let mut page_ids = Vec::new();
        for category in categories.into_iter().filter_map(|id| tree.get(id)) {
            if examples.len() >= MAX_EXAMPLES {
                break;
            }
            let summaries = if category.direct_counts.sum(is_private) > 0 {
                store.get_listing_summaries(category.id, MAX_SCANNED_LISTINGS).await?
            } else {
                Vec::new()
            };
            let (by_person, by_model): (Vec<_>, Vec<_>) =
                summaries.iter().partition(|summary| summary.proposal.is_none());
            let by_model = by_model.into_iter().filter(|summary| summary.private == is_private);
            let limit =
                MAX_MACHINE_LISTINGS_PER_CATEGORY.min(MAX_MACHINE_LISTINGS - page_ids.len());
            page_ids.extend(list_page_ids(by_model.take(limit)));

            let readable = by_person.into_iter().filter(|summary| is_private || !summary.private);
            let pages = store.get_many::<Page>(&list_page_ids(readable.take(quota))).await?;
            let documents = pages.iter().map(|page| page.listing_document(category.id).clone());
            examples.extend(documents.map(|document| (category.id, document)));
            if pages.is_empty() && tree.children(category.id).is_empty() {
                let title = category.name.clone();
                let description = category.description.clone();
                examples
                    .push((category.id, Document { title, description, ..Document::default() }));
            }
        }
        if !examples.is_empty() {
            inbox.truncate(MAX_INBOX_PAGES_WITH_EXAMPLES);
        }
        page_ids.extend(list_page_ids(&inbox));
        // The model may have moved a page between two reads.
        page_ids.sort_unstable();
        page_ids.dedup();
        let mut pages = store.get_many::<Page>(&page_ids).await?;
        pages.retain(|page| page.state.private == is_private);
        Ok(Self { examples, pages })
    }
}

fn list_page_ids<'a>(summaries: impl IntoIterator<Item = &'a ListingSummary>) -> Vec<PageId> {
    summaries.into_iter().map(|summary| summary.page).collect()
}

/// Orders the categories by the number of `inbox` pages that the model proposes for their subtrees,
/// and then by depth. The sample of a large tree then has the categories that a cluster might be.
fn rank_categories(tree: &Tree, inbox: &[ListingSummary]) -> Vec<CategoryId> {
    let mut counts = HashMap::<_, usize>::new();
    for id in inbox.iter().flat_map(|summary| tree.ancestors(summary.responsible_category())) {
        *counts.entry(id).or_default() += 1;
    }
    let mut ids: Vec<_> = tree.categories().map(|category| category.id).collect();
    ids.sort_by_cached_key(|&id| (Reverse(counts.get(&id).copied()), tree.depth(id)));
    ids
}
