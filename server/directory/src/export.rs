//! Streams the directory, or a branch of it, as entries that an import can read back.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use hamcod_core::{
    Audience, Category, CategoryEntry, CategoryId, CategoryLink, CategoryPath, Entry,
    EntryPlacement, LinkEntry, Page, PageEntry, PageStatus, Redirect, Tree,
};
use hamcod_formats::{ExportFormat, Writer};
use parking_lot::Mutex;

use crate::Directory;
use crate::error::Result;
use crate::queries::PageCursor;

const ROWS_PER_CHUNK: usize = 1000;
/// A category's pages are scattered across the store, so reading them saturates one core.
const MAX_CONCURRENT_CATEGORY_READS: usize = 4;

/// An export in progress.
pub struct Export {
    branch: CategoryId,
    audience: Audience,
    /// `None` once it has been finished.
    writer: Option<Writer<SharedBuffer>>,
    buffer: SharedBuffer,
    remaining: Remaining,
}

enum Remaining {
    /// These pages, and then the categories.
    Pages(PageCursor),
    /// A stack of categories, each exported with its listings.
    Categories(Vec<CategoryId>),
}

/// The writer's output since the previous chunk.
#[derive(Clone, Default)]
struct SharedBuffer(Arc<Mutex<Vec<u8>>>);

impl io::Write for SharedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Export {
    pub fn new(
        directory: &Directory,
        format: ExportFormat,
        branch: CategoryId,
        audience: Audience,
    ) -> Result<Self> {
        let tree = directory.tree();
        let buffer = SharedBuffer::default();
        let remaining = match format {
            ExportFormat::Jsonl => Remaining::Pages(PageCursor::new(branch)),
            _ => {
                let ancestors = tree.ancestors(branch).skip(1).filter(|id| !id.is_root());
                let mut categories: Vec<_> = tree.subtree(branch).collect();
                if format == ExportFormat::Bookmarks {
                    let is_in_toolbar = |&id: &CategoryId| {
                        let top = tree.ancestors(id).filter(|id| !id.is_root()).last();
                        top.and_then(|top| tree.get(top)).is_some_and(|top| top.in_toolbar)
                    };
                    categories.sort_by_cached_key(is_in_toolbar);
                }
                categories.reverse();
                Remaining::Categories(categories.into_iter().chain(ancestors).collect())
            }
        };
        let writer = Some(
            Writer::new(format, &directory.settings().name, buffer.clone())
                .map_err(anyhow::Error::from)?,
        );
        Ok(Self { branch, audience, writer, buffer, remaining })
    }

    /// The next chunk of the file, or `None` at its end.
    pub async fn next_chunk(&mut self, directory: &Directory) -> anyhow::Result<Option<String>> {
        let Some(mut writer) = self.writer.take() else { return Ok(None) };
        let entries = match &mut self.remaining {
            Remaining::Pages(cursor) => {
                match cursor.next_batch(&directory.queries, ROWS_PER_CHUNK).await? {
                    Some(pages) => self.build_page_entries(directory, pages),
                    None => {
                        self.remaining = Remaining::Categories(Vec::new());
                        self.build_category_entries(&directory.tree())
                    }
                }
            }
            Remaining::Categories(_) => self.read_next_categories(directory).await?,
        };
        entries.iter().try_for_each(|entry| writer.write(entry))?;
        match &self.remaining {
            Remaining::Categories(categories) if categories.is_empty() => drop(writer.finish()?),
            _ => self.writer = Some(writer),
        }
        Ok(Some(String::from_utf8(std::mem::take(&mut self.buffer.0.lock()))?))
    }

    fn build_page_entries(&self, directory: &Directory, pages: Vec<Page>) -> Vec<Entry> {
        let tree = &*directory.tree();
        let is_full_export = self.branch.is_root() && self.audience == Audience::ADMINS;
        let rows = |mut page: Page| {
            if is_full_export {
                // Another directory knows a removed page only by the hash of its current key.
                if page.state.status == PageStatus::Removed
                    && directory.state.page_aliases.resolve(page.document.id()) == page.id
                {
                    page.id = page.document.id();
                }
                convert_page(tree, page, |_| true)
            } else {
                self.build_listing_entries(tree, page, |category| {
                    tree.is_within(category, self.branch)
                })
            }
        };
        pages.into_iter().flat_map(rows).collect()
    }

    fn build_category_entries(&self, tree: &Tree) -> Vec<Entry> {
        let merged_categories = group_merged_categories(tree);
        let selected = tree.categories().filter(|category| {
            tree.is_within(category.id, self.branch) || tree.is_within(self.branch, category.id)
        });
        let row = |category| {
            let row = self.build_category_entry(tree, &merged_categories, category)?;
            needs_category_entry(tree, category, &row).then_some(Entry::Category(row))
        };
        // Private ones first, so that an import creates them before a public one links to them.
        let (private, public): (Vec<_>, Vec<_>) = selected.partition(|category| category.private);
        private.into_iter().chain(public).filter_map(row).collect()
    }

    async fn read_next_categories(&mut self, directory: &Directory) -> Result<Vec<Entry>> {
        let tree = directory.tree();
        let mut batch = Vec::new();
        let mut row_count = 0;
        while let Remaining::Categories(categories) = &mut self.remaining
            && row_count < ROWS_PER_CHUNK as u64
            && let Some(id) = categories.pop()
        {
            row_count += 1 + tree.get(id).map_or(0, |category| category.direct_counts.sum(true));
            batch.push(id);
        }
        drop(tree);
        let reads = stream::iter(batch).map(|id| self.read_category_entries(directory, id));
        reads.buffered(MAX_CONCURRENT_CATEGORY_READS).try_concat().await
    }

    /// The category's entry, followed by those of its listings.
    async fn read_category_entries(
        &self,
        directory: &Directory,
        id: CategoryId,
    ) -> Result<Vec<Entry>> {
        let store = directory.store();
        let is_within = directory.tree().is_within(id, self.branch);
        let mut summaries =
            if is_within { store.get_listing_summaries(id, usize::MAX).await? } else { Vec::new() };
        summaries.sort_by_cached_key(|summary| summary.title.to_lowercase());
        let page_ids: Vec<_> = summaries.iter().map(|summary| summary.page).collect();
        let pages = store.get_many::<Page>(&page_ids).await?;
        let tree = directory.tree();
        let category = tree.get(id).filter(|_| !id.is_root());
        let row = category
            .and_then(|category| self.build_category_entry(&tree, &HashMap::new(), category));
        let listings = |page| self.build_listing_entries(&tree, page, |category| category == id);
        Ok(row
            .map(Entry::Category)
            .into_iter()
            .chain(pages.into_iter().flat_map(listings))
            .collect())
    }

    /// The entries for what the audience may read of `page` in the selected categories. The inbox
    /// counts as the root.
    fn build_listing_entries(
        &self,
        tree: &Tree,
        page: Page,
        is_selected: impl Fn(CategoryId) -> bool,
    ) -> Vec<Entry> {
        let Some(mut page) = page.filter_for_audience(self.audience, tree) else {
            return Vec::new();
        };
        let is_exported = |&id: &CategoryId| self.includes_category(tree, tree.resolve_merges(id));
        page.state.excluded_categories.retain(is_exported);
        page.state.vetoed_categories.retain(is_exported);
        convert_page(tree, page, is_selected)
    }

    fn includes_category(&self, tree: &Tree, category: CategoryId) -> bool {
        tree.is_within(category, self.branch) && tree.is_visible(category, self.audience)
    }

    /// Omits links and redirects whose target is outside the export.
    fn build_category_entry(
        &self,
        tree: &Tree,
        merged_categories: &HashMap<CategoryId, Vec<&Category>>,
        category: &Category,
    ) -> Option<CategoryEntry> {
        let redirect = |Redirect { parent, name }: &Redirect| {
            let parent = Some(tree.resolve_merges(*parent))
                .filter(|&parent| self.includes_category(tree, parent))?;
            let path = tree.path(parent).join(&CategoryPath::new([name]).ok()?).ok();
            path.filter(|_| tree.find_child(parent, name).is_none())
        };
        let link = |CategoryLink { to, name }: &CategoryLink| {
            let to =
                Some(tree.resolve_merges(*to)).filter(|&to| self.includes_category(tree, to))?;
            Some(LinkEntry { category: tree.path(to), name: name.clone() })
        };
        let sources =
            merged_categories.get(&category.id).into_iter().flatten().copied().chain([category]);
        let sources =
            sources.filter(|category| !category.private || self.audience != Audience::Visitors);
        tree.is_visible(category.id, self.audience).then(|| CategoryEntry {
            path: tree.path(category.id),
            description: category.description.clone(),
            precision: category.precision,
            private: category.private,
            links: category.links.iter().filter_map(link).collect(),
            attribution: category.attribution.clone(),
            in_toolbar: category.in_toolbar,
            redirects: sources
                .flat_map(|category| &category.redirects)
                .filter_map(redirect)
                .collect(),
        })
    }
}

fn convert_page(tree: &Tree, page: Page, is_selected: impl Fn(CategoryId) -> bool) -> Vec<Entry> {
    let get_paths =
        |ids: &[CategoryId]| ids.iter().filter_map(|&id| get_live_path(tree, id)).collect();
    let row = |placement| PageEntry {
        document: page.document.clone(),
        placement,
        private: page.state.private,
        featured: false,
        edited: page.state.is_text_edited,
        held: page.state.is_held,
        excluded_categories: get_paths(&page.state.excluded_categories),
        vetoed_categories: get_paths(&page.state.vetoed_categories),
        added_at: Some(page.added_at),
        note: page.state.note.clone(),
        in_toolbar: page.state.in_toolbar,
    };
    let rows = match &page.state.status {
        PageStatus::Removed => return vec![Entry::Removed(page.id)],
        &PageStatus::OffTopic(provenance) => vec![row(EntryPlacement::OffTopic(provenance))],
        PageStatus::Inbox(_) if !is_selected(CategoryId::ROOT) => Vec::new(),
        PageStatus::Inbox(proposal) => {
            vec![row(EntryPlacement::Inbox {
                proposed: tree.path(tree.find_live_category(proposal.category)),
            })]
        }
        PageStatus::Listed(listings) => {
            // On import, a page's first entry becomes its document.
            let first_category = listings.first().map(|listing| listing.category);
            let mut listings = listings.clone();
            listings.retain(|listing| is_selected(listing.category));
            listings.sort_by_key(|listing| (listing.private, listing.text_override.is_some()));
            let listed = listings.into_iter().map(|listing| {
                let category = tree.path(listing.category);
                let mut row =
                    row(EntryPlacement::Listed { category, placement: listing.placement });
                row.private = listing.private;
                row.featured = listing.featured;
                row.in_toolbar &= Some(listing.category) == first_category;
                row.document =
                    listing.text_override.map_or(row.document, |text_override| *text_override);
                row
            });
            listed.collect()
        }
    };
    let private_texts = page.state.private_texts.iter().filter(|_| is_selected(CategoryId::ROOT));
    let bookmarks = private_texts.map(|text| PageEntry {
        document: text.clone(),
        private: true,
        ..PageEntry::default()
    });
    rows.into_iter().chain(bookmarks).map(|row| Entry::Page(Box::new(row))).collect()
}

/// The merged categories, keyed by the category that they were merged into.
fn group_merged_categories(tree: &Tree) -> HashMap<CategoryId, Vec<&Category>> {
    let mut merged_categories = HashMap::<_, Vec<_>>::new();
    for merged in
        tree.categories_including_deleted().filter(|category| category.tombstone.is_some())
    {
        merged_categories.entry(tree.resolve_merges(merged.id)).or_default().push(merged);
    }
    merged_categories
}

/// Whether `row` has data that importing the category's listings would not restore.
fn needs_category_entry(tree: &Tree, category: &Category, row: &CategoryEntry) -> bool {
    let is_empty =
        category.direct_counts == Default::default() && tree.children(category.id).is_empty();
    is_empty
        || *row
            != CategoryEntry {
                path: row.path.clone(),
                private: row.private,
                ..CategoryEntry::default()
            }
}

fn get_live_path(tree: &Tree, id: CategoryId) -> Option<CategoryPath> {
    tree.get(tree.resolve_merges(id)).map(|category| tree.path(category.id))
}
