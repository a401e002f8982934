//! Where a change found each of its pages, and where it left them.

use std::collections::HashMap;

use hamcod_core::{
    Action, Actor, Audience, CategoryId, Change, Document, Page, PageId, PageLocation,
    PageRevision, PageState, Proposal, Resource, Tree,
};
use hamcod_learn::Model;

use super::History;
use crate::classifier::merge_terms;
use crate::error::Result;
use crate::queries::is_live;

const MAX_REASONS: usize = 8;

pub struct PageMove {
    pub page: PageDescription,
    pub from: PageLocation,
    pub to: PageLocation,
    /// For a placement or a proposal of the model: the page's words that count most towards it in
    /// the current model, the most specific first.
    pub reasons: Vec<String>,
}

pub struct PageDescription {
    pub id: PageId,
    /// `None` if the page no longer exists, or the reader may not see it.
    pub document: Option<Document>,
    /// Whether the reader can open the page now.
    pub is_available: bool,
}

/// What a change holds about one page.
#[derive(Clone, Copy)]
pub(super) enum PageRecord<'a> {
    Created(PageId, Option<&'a PageLocation>),
    Revised(&'a PageRevision),
    Deleted(&'a Page),
}

/// The model's placements are ordered by ascending confidence.
pub(super) fn list_page_records(change: &Change) -> Vec<PageRecord<'_>> {
    let mut revisions: Vec<_> = change.iter_reported_revisions().collect();
    if change.action == Action::Reclassify {
        let get_confidence = |revision: &PageRevision| {
            revision.after.model_proposal().map_or(0.0, |proposal| proposal.confidence)
        };
        revisions.sort_by(|a, b| get_confidence(a).total_cmp(&get_confidence(b)));
    }
    let created = (change.created_pages.iter().enumerate())
        .map(|(index, &id)| PageRecord::Created(id, change.created_locations.get(index)));
    created
        .chain(revisions.into_iter().map(PageRecord::Revised))
        .chain(change.deleted_pages.iter().map(PageRecord::Deleted))
        .collect()
}

impl<'a> PageRecord<'a> {
    fn get_page_id(self) -> PageId {
        match self {
            Self::Created(id, _) => id,
            Self::Revised(revision) => revision.page,
            Self::Deleted(page) => page.id,
        }
    }

    fn get_previous_state(self) -> Option<&'a PageState> {
        match self {
            Self::Created(..) => None,
            Self::Revised(revision) => Some(&revision.before),
            Self::Deleted(page) => Some(&page.state),
        }
    }

    /// The locations before and after the change, as if only what `audience` may read existed.
    pub(super) fn get_locations(self, audience: Audience, tree: &Tree) -> [PageLocation; 2] {
        let locate = |state| {
            PageLocation::from_selected_listings(state, |listing| audience.can_read(tree, listing))
        };
        let from = self.get_previous_state().map_or(PageLocation::Absent, locate);
        let to = match self {
            Self::Created(_, location) => location.cloned().unwrap_or(PageLocation::Unknown),
            Self::Revised(revision) => locate(&revision.after),
            Self::Deleted(_) => PageLocation::Absent,
        };
        [
            restrict_location(from, audience, tree).unwrap_or(PageLocation::Absent),
            restrict_location(to, audience, tree).unwrap_or(PageLocation::Removed),
        ]
    }
}

/// Drops the categories that `audience` may not read. `None` if no listing remains.
fn restrict_location(
    location: PageLocation,
    audience: Audience,
    tree: &Tree,
) -> Option<PageLocation> {
    let is_readable = |id| audience.can_read(tree, Resource::Category(id));
    match location {
        PageLocation::Listed(mut categories) => {
            categories.retain(|&id| is_readable(id));
            (!categories.is_empty()).then_some(PageLocation::Listed(categories))
        }
        PageLocation::Filed(proposal) if !is_readable(proposal.category) => None,
        PageLocation::Inbox(proposal) if !audience.moderates(tree, proposal.category) => {
            Some(PageLocation::Inbox(Proposal::NONE))
        }
        location => Some(location),
    }
}

impl PageDescription {
    /// Describes the stored `page` by its listing in `category`. `previous_state` decides who may
    /// read a page that has since been removed, or has left the reader's branch.
    pub(super) fn from_page(
        page: &Page,
        category: CategoryId,
        previous_state: Option<&PageState>,
        audience: Audience,
        tree: &Tree,
    ) -> Self {
        let current = page.clone().filter_for_audience(audience, tree);
        let is_available = current.is_some();
        let readable = current.or_else(|| {
            if audience == Audience::ADMINS {
                return Some(page.clone());
            }
            // The text of a live private page may come from a listing outside the branch.
            let state = previous_state.filter(|_| !(page.state.private && is_live(&page.state)))?;
            Page { state: state.clone(), ..page.clone() }.filter_for_audience(audience, tree)
        });
        let document = readable.map(|page| page.listing_document(category).clone());
        Self { id: page.id, document, is_available }
    }
}

impl History {
    /// `deleted_pages` supplies the text of pages that are no longer stored.
    pub(super) async fn describe_page_moves(
        &self,
        actor: &Actor,
        records: Vec<PageRecord<'_>>,
        deleted_pages: &[Page],
    ) -> Result<Vec<PageMove>> {
        let ids: Vec<_> = records.iter().map(|record| record.get_page_id()).collect();
        let pages = self.state.store.get_many::<Page>(&ids).await?;
        let pages: HashMap<_, _> = pages.iter().map(|page| (page.id, page)).collect();
        let audience = actor.audience();
        let model = self.state.get_model(self.state.get_data_scope(audience));
        let tree = self.state.tree();
        let describe_move = |record: PageRecord<'_>| {
            let id = record.get_page_id();
            let [from, to] = record.get_locations(audience, &tree);
            let mut categories = to.list_categories().into_iter().chain(from.list_categories());
            let category = categories.next().unwrap_or(CategoryId::ROOT);
            let describe_page = |page| {
                let previous_state = record.get_previous_state();
                PageDescription::from_page(page, category, previous_state, audience, &tree)
            };
            let page = match pages.get(&id) {
                Some(page) => describe_page(page),
                None => {
                    let deleted = match record {
                        PageRecord::Deleted(page) => Some(page),
                        _ => deleted_pages.iter().find(|page| page.id == id),
                    };
                    let document = deleted.and_then(|page| describe_page(page).document);
                    PageDescription { id, document, is_available: false }
                }
            };
            let reasons = (page.document.as_ref().zip(to.get_proposal()))
                .map(|(document, proposal)| list_reasons(&model, document, proposal.category));
            PageMove { page, from, to, reasons: reasons.unwrap_or_default() }
        };
        Ok(records.into_iter().map(describe_move).collect())
    }
}

fn list_reasons(model: &Model, document: &Document, category: CategoryId) -> Vec<String> {
    let levels = model.explain(document, category);
    let mut reasons = merge_terms(levels.iter().map(|level| &level.terms));
    reasons.truncate(MAX_REASONS);
    reasons
}
