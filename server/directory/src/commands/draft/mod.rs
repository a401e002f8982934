//! An uncommitted change. Commands edit pages and categories in a draft, which derives the listing
//! summaries, counts, change log entry and stale model nodes.

mod audit;
mod categories;
mod finish;
mod permissions;
mod summary;
mod training;

use std::collections::{BTreeMap, BTreeSet};

use chrono::Utc;
use hamcod_core::{
    Actor, AuditAnswer, CategoryId, CategoryRevision, ChangeSummary, Document, ListingSummary,
    ModelAgreement, Page, PageId, PageSource, PageStatus, RecordedAnswer, ReviewState, Suggestion,
    Time, Tree,
};
use hamcod_store::{Store, Transaction};

pub use self::permissions::Exemption;
pub use self::summary::Outcome;
use super::ChangeGroup;
use crate::error::{Error, Result};
use crate::page_aliases::PageAliases;

#[derive(Default)]
pub struct Draft {
    pub tree: Tree,
    pub actor: Actor,
    /// The number that the change will have in the change log.
    pub number: u64,
    pub now: Time,
    /// For records other than pages and categories.
    pub transaction: Transaction,
    /// The previous versions of the suggestions that it decides.
    pub decided_suggestions: Vec<Suggestion>,
    /// The new versions of the suggestions that it writes.
    pub suggestions: Vec<Suggestion>,
    /// The outcome for each approved suggestion's page.
    pub outcomes: Vec<(Outcome, PageId)>,
    /// Additional clauses for the summary, about side effects.
    pub summary_clauses: Vec<String>,
    /// For an undo, the summary of the original change.
    pub original_summary: String,
    /// For an undo, whether the original change needed an admin.
    pub requires_admin: bool,
    /// Whether the change is left out of the history that moderators read.
    pub omits_summary: bool,
    /// The history entry that the change is a part of.
    pub group: ChangeGroup,
    /// Set by `finish`: the history entry of this change alone.
    pub summary: Option<ChangeSummary>,
    /// The models' answers from before the change.
    pub model_answers: Vec<RecordedAnswer>,
    pub previous_review_states: Vec<(PageId, ReviewState)>,
    pub agreements: Vec<ModelAgreement>,
    /// The new versions of the audit answers that it writes.
    pub audit_answers: Vec<AuditAnswer>,
    /// Set by `finish`: the new summary of each changed listing, by category. `None` is a removal.
    pub listing_changes: BTreeMap<CategoryId, BTreeMap<PageId, Option<ListingSummary>>>,
    /// Applied to every page id that the draft is given.
    pub page_aliases: PageAliases,
    pages: BTreeMap<PageId, PageEdit>,
    subjects: BTreeMap<PageId, String>,
    /// The pages that gained a private listing.
    hidden_pages: BTreeSet<PageId>,
    exemptions: BTreeSet<Exemption>,
    created_categories: Vec<CategoryId>,
    category_revisions: Vec<CategoryRevision>,
    /// Every category whose record differs from the stored one.
    changed_category_ids: BTreeSet<CategoryId>,
    /// The stored `private` flag of each existing category whose flag has been written.
    stored_privacy: BTreeMap<CategoryId, bool>,
    scope: Option<CategoryId>,
}

#[derive(Default)]
struct PageEdit {
    before: Option<Page>,
    after: Option<Page>,
}

impl Draft {
    pub fn new(tree: Tree, page_aliases: PageAliases, actor: Actor, number: u64) -> Self {
        Self { tree, page_aliases, actor, number, now: Utc::now(), ..Self::default() }
    }

    pub fn is_moderated(&self, category: CategoryId) -> bool {
        self.actor.moderates(&self.tree, category)
    }

    /// Fails unless the actor moderates `category`, and widens the change's scope to include it.
    pub fn require_moderator(&mut self, category: CategoryId) -> Result<()> {
        if !self.is_moderated(category) {
            return Err(Error::outside_branch());
        }
        let category = self.tree.find_live_category(category);
        self.scope = Some(
            self.scope.map_or(category, |scope| self.tree.find_common_ancestor(scope, category)),
        );
        Ok(())
    }

    /// Loads those of `ids` that exist, so that [`Self::get_page_mut`] finds them.
    pub async fn load_pages(&mut self, store: &Store, mut ids: Vec<PageId>) -> Result<()> {
        ids.iter_mut().for_each(|id| *id = self.page_aliases.resolve(*id));
        ids.retain(|id| !self.pages.contains_key(id));
        for page in store.get_many::<Page>(&ids).await? {
            self.pages.insert(page.id, PageEdit { before: Some(page.clone()), after: Some(page) });
        }
        Ok(())
    }

    /// Loads the pages that are listed in `category`, and returns their ids.
    pub async fn load_category_pages(
        &mut self,
        store: &Store,
        category: CategoryId,
    ) -> Result<Vec<PageId>> {
        let summaries = store.get_listing_summaries(category, usize::MAX).await?;
        let pages: Vec<_> = summaries.iter().map(|summary| summary.page).collect();
        self.load_pages(store, pages.clone()).await.map(|()| pages)
    }

    pub fn get_page_mut(&mut self, id: PageId) -> Option<&mut Page> {
        self.pages.get_mut(&self.page_aliases.resolve(id))?.after.as_mut()
    }

    pub fn require_page(&mut self, id: PageId) -> Result<&mut Page> {
        self.get_page_mut(id).ok_or_else(Error::page_not_found)
    }

    /// The loaded page with the id of `new`, or else `new`, which is inserted.
    pub fn get_or_insert_page(&mut self, new: Page) -> &mut Page {
        let id = self.page_aliases.resolve(new.id);
        self.pages.entry(id).or_default().after.get_or_insert(Page { id, ..new })
    }

    /// The page for `document`, which is created if missing and reset if removed or off topic.
    pub fn restore_or_insert_page(
        &mut self,
        document: &Document,
        private: bool,
        source: PageSource,
    ) -> &mut Page {
        let new_page = Page::from_source(document.clone(), self.now, source);
        self.restore_or_insert(new_page, private)
    }

    /// The live page with the id of `new_page`, or else `new_page`.
    pub fn restore_or_insert(&mut self, mut new_page: Page, private: bool) -> &mut Page {
        new_page.state.private = private;
        let page = self.get_or_insert_page(new_page.clone());
        if matches!(page.state.status, PageStatus::Removed | PageStatus::OffTopic(_)) {
            page.document = new_page.document;
            page.state = new_page.state;
        }
        page
    }

    pub fn delete_page(&mut self, id: PageId) {
        self.pages.entry(id).or_default().after = None;
    }

    /// The stored and the edited version of each loaded page that the draft does not delete.
    pub fn iter_page_versions(&self) -> impl Iterator<Item = (Option<&Page>, &Page)> {
        self.pages.values().filter_map(|edit| Some((edit.before.as_ref(), edit.after.as_ref()?)))
    }

    /// The tree and every loaded page, borrowed together.
    pub fn split_tree_and_pages(&mut self) -> (&Tree, impl Iterator<Item = &mut Page>) {
        (&self.tree, self.pages.values_mut().filter_map(|edit| edit.after.as_mut()))
    }
}
