//! Importing entries from any file format. Importing an entry again adds nothing, and never
//! overrides a person's later decision.

use hamcod_core::{
    Actor, CategoryEntry, CategoryId, CategoryLink, Document, Entry, EntryPlacement, Listing, Page,
    PageEntry, PageSource, PageStatus, Placement, Proposal, Provenance, Redirect,
};

use super::Commands;
use super::draft::Draft;
use crate::error::Result;

/// An import that is applied to a draft and never committed.
pub struct DryRun(Draft);

impl DryRun {
    pub fn new(commands: &Commands) -> Self {
        Self(Draft::new(
            (*commands.state.tree()).clone(),
            commands.state.page_aliases.clone(),
            Actor::Owner,
            0,
        ))
    }

    pub async fn import_entries(
        &mut self,
        commands: &Commands,
        entries: Vec<Entry>,
    ) -> Result<usize> {
        commands.import_entries(&mut self.0, entries).await
    }

    pub fn category_count(&self) -> usize {
        self.0.tree.categories().count()
    }
}

impl Commands {
    /// Returns the number of page entries that added something.
    pub(super) async fn import_entries(
        &self,
        draft: &mut Draft,
        entries: Vec<Entry>,
    ) -> Result<usize> {
        let page = |entry: &Entry| match entry {
            Entry::Page(row) => Some(row.document.id()),
            Entry::Removed(page) => Some(*page),
            Entry::Category(_) => None,
        };
        let pages: Vec<_> = entries.iter().filter_map(page).collect();
        draft.load_pages(&self.state.store, pages).await?;

        let mut added_count = 0;
        for entry in entries {
            match entry {
                Entry::Page(row) => added_count += usize::from(import_page(draft, *row)),
                Entry::Removed(id) => {
                    let mut removed = Page { id, ..Page::new(Document::default(), draft.now) };
                    removed.state.status = PageStatus::Removed;
                    draft.get_or_insert_page(removed);
                }
                Entry::Category(row) => import_category(draft, row)?,
            }
        }
        Ok(added_count)
    }
}

/// Whether the row added a page, a listing, a note or a private text. It never replaces the text of a
/// stored page, nor publishes a private listing or inbox page.
fn import_page(draft: &mut Draft, mut row: PageEntry) -> bool {
    let id = row.document.id();
    let Some(stored_state) = draft.get_page_mut(id).map(|page| page.state.clone()) else {
        let mut page = Page::new(row.document.clone(), row.added_at.unwrap_or(draft.now));
        page.import = Some(draft.group.entry().unwrap_or(draft.number));
        page.state.private = row.private;
        page.state.is_held = row.held;
        page.state.note = std::mem::take(&mut row.note);
        page.state.in_toolbar = row.in_toolbar;
        page.state.is_text_edited = row.edited;
        page.state.excluded_categories = row
            .excluded_categories
            .iter()
            .map(|path| draft.get_or_create_placeholder(path))
            .collect();
        let vetoed = row.vetoed_categories.iter().map(|path| draft.get_or_create_placeholder(path));
        page.state.vetoed_categories = vetoed.collect();
        draft.get_or_insert_page(page);
        apply_placement(draft, &row);
        return true;
    };

    let category = row.labelled_category().and_then(|path| draft.tree.resolve_path(path));
    let existing_listing = category.and_then(|category| stored_state.listing(category));
    let is_excluded = existing_listing.is_none()
        && stored_state
            .excluded_categories
            .iter()
            .any(|&excluded| Some(draft.tree.resolve_merges(excluded)) == category);
    let is_auto_classified = stored_state.model_proposal().is_some();
    let is_manual = match &row.placement {
        EntryPlacement::Listed { placement: Placement::Person(_), .. } => {
            !is_excluded && (is_auto_classified || existing_listing.is_none())
        }
        EntryPlacement::OffTopic(_) => is_auto_classified && (row.private || !stored_state.private),
        _ => false,
    };
    match stored_state.status {
        // An imported listing overrides an imported off-topic label.
        PageStatus::OffTopic(Provenance::Imported) if is_manual => {
            draft.restore_or_insert_page(&row.document, row.private, PageSource::Import);
        }
        PageStatus::OffTopic(_) | PageStatus::Removed => return false,
        PageStatus::Listed(_) | PageStatus::Inbox(_) => {}
    }

    let Some(page) = draft.get_page_mut(id) else { return false };
    // A private row with its own listing must not add to another private listing's text.
    let keeps_own_text = row.private
        && row.labelled_category().is_some()
        && if is_manual {
            !is_auto_classified
        } else {
            stored_state.is_text_edited || has_override(existing_listing)
        };
    if !keeps_own_text {
        page.merge_duplicate(&row.document, row.private);
    }
    // A row that adds a second listing has its own tags.
    if !is_manual || is_auto_classified {
        page.merge_tags(category.unwrap_or(CategoryId::ROOT), &row.document.tags, row.private);
    }
    page.state.merge_note(&row.note);
    if is_manual {
        if is_auto_classified && (stored_state.private || !row.private) {
            row.private = stored_state.private;
            row.document = page.document.clone();
        }
        apply_placement(draft, &row);
    }
    draft.get_page_mut(id).is_some_and(|page| {
        page.normalize_text_overrides();
        let has_added = page.state != stored_state;
        page.state.in_toolbar |= row.in_toolbar;
        has_added
    })
}

fn has_override(listing: Option<&Listing>) -> bool {
    listing.is_some_and(|listing| listing.text_override.is_some())
}

fn apply_placement(draft: &mut Draft, row: &PageEntry) {
    let category = match &row.placement {
        EntryPlacement::Listed { category, .. } => {
            draft.get_or_create_category(category, row.private)
        }
        _ => CategoryId::ROOT,
    };
    let Some(page) = draft.get_page_mut(row.document.id()) else { return };
    match row.placement {
        EntryPlacement::Listed { placement: Placement::Machine { confidence }, .. } => {
            page.state.set_machine_listing(Proposal { category, confidence });
        }
        EntryPlacement::Listed { placement, .. } => {
            let listing = Listing {
                featured: row.featured,
                ..Listing::new(category, placement, row.private)
            };
            // Otherwise the row is a duplicate, which must not replace a private listing.
            if page.state.listing(category).is_none_or(|old| old.placement.is_machine()) {
                let _ = page.add_listing(listing, &row.document);
            }
        }
        EntryPlacement::OffTopic(provenance) => {
            page.state.status = PageStatus::OffTopic(provenance)
        }
        EntryPlacement::Unclassified | EntryPlacement::Inbox { .. } => {}
    }
}

fn import_category(draft: &mut Draft, row: CategoryEntry) -> Result<()> {
    let CategoryEntry {
        path,
        description,
        precision,
        private,
        links,
        attribution,
        redirects,
        in_toolbar,
    } = row;
    if draft.tree.resolve_path(&path).is_some_and(|id| draft.tree.get(id).is_none()) {
        // A moderator has deleted it.
        return Ok(());
    }
    let id = draft.get_or_create_category(&path, private);
    // A link from a public category may have created it.
    if private && draft.tree.subtree_counts(id).public == 0 {
        draft.set_category_private(id, true);
    }
    let links: Vec<_> = (links.into_iter())
        .map(|link| CategoryLink {
            to: draft.get_or_create_category(&link.category, private),
            name: link.name,
        })
        .collect();
    let redirects: Vec<_> = (redirects.iter().filter(|old| !old.is_root()))
        .map(|old| Redirect {
            parent: draft.get_or_create_category(&old.parent(), private),
            name: old.name().to_owned(),
        })
        .collect();
    Ok(draft.update_category(id, |category| {
        category.in_toolbar |= in_toolbar;
        category.precision = category.precision.or(precision);
        if category.description.is_empty() {
            category.description = description;
        }
        category.attribution = category.attribution.take().or(attribution);
        if category.links.is_empty() {
            category.links = links;
        }
        if category.redirects.is_empty() {
            category.redirects = redirects;
        }
    })?)
}
