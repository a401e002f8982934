//! Derives the records to write, and the change log entry, from a draft's edits.

use std::collections::BTreeSet;

use hamcod_core::{
    Action, Audience, CategoryEdit, CategoryId, Change, ListingCounts, ListingSummary, Page,
    PageId, PageLocation, PageRevision, TreeEditError, Votes,
};
use hamcod_store::AutoClassifiedPage;

use super::{Draft, PageEdit};
use crate::error::Result;

impl Draft {
    /// Completes the transaction but for `summary`, and returns the change log entry that it contains.
    pub fn finish(&mut self, action: Action) -> Result<Change> {
        let mut change = Change {
            number: self.number,
            action,
            created_pages: Vec::new(),
            created_locations: Vec::new(),
            updated_pages: Vec::new(),
            deleted_pages: Vec::new(),
            created_categories: self.created_categories.clone(),
            updated_categories: self.category_revisions.clone(),
            previous_privacy: Vec::new(),
            decided_suggestions: std::mem::take(&mut self.decided_suggestions),
            reviewed_feed_items: std::mem::take(&mut self.previous_review_states),
            changed_label_count: 0,
            stale_nodes: Vec::new(),
            public_training: None,
        };
        let revisions = self
            .category_revisions
            .iter()
            .filter(|revision| !revision.before.has_same_position_as(&revision.after));
        let parents: Vec<_> = revisions
            .flat_map(|revision| [revision.before.parent, revision.after.parent])
            .collect();
        let mut edits = Vec::new();
        let has_subjects = !self.subjects.is_empty() || !self.summary_clauses.is_empty();
        for (id, mut edit) in std::mem::take(&mut self.pages) {
            if edit.before != edit.after {
                edit.after.iter_mut().for_each(Page::normalize_text_overrides);
            }
            // Normalization may have cancelled the edit.
            if edit.before != edit.after {
                self.finalize_page(&mut edit, &change.action);
                self.check_page_permissions(id, &edit)?;
                self.write_page(id, &edit, &change.action)?;
                if let Some(page) = edit.after.as_ref().filter(|_| !has_subjects) {
                    self.add_subject(id, &page.document);
                }
                edits.push(edit);
            }
        }
        self.write_categories(parents)?;
        change.previous_privacy = self.list_privacy_changes();
        self.record_training_effect(&mut change, &edits);
        edits.into_iter().for_each(|edit| record_page_edit(&mut change, edit));
        self.check_tree_permissions(&change)?;
        self.check_suggestion_permissions(&change)?;
        self.transaction.insert(&change);
        self.suggestions.iter().for_each(|suggestion| self.transaction.put(suggestion));
        self.summary = self.build_summary(&change);
        Ok(change)
    }

    fn finalize_page(&mut self, PageEdit { before, after }: &mut PageEdit, action: &Action) {
        let Some(page) = after else { return };
        let old = before.as_ref().map(|page| &page.state);
        if matches!(
            action,
            Action::Decide(_)
                | Action::EditListings(_)
                | Action::MergeDuplicates
                | Action::SaveLink
                | Action::EditCategory(_, CategoryEdit::Split(_))
                | Action::Audit(..)
                | Action::Undo(_)
                | Action::Redo(_)
        ) {
            // A public listing would show the names of a private branch.
            page.state.edit_listings(|listing| {
                if old.is_none_or(|old| old.listing(listing.category).is_none()) {
                    listing.private |= !self.tree.is_visible(listing.category, Audience::Visitors);
                    self.hidden_pages.extend(listing.private.then_some(page.id));
                }
            });
            page.normalize_text_overrides();
        }
        if action.can_be_undone() && !matches!(action, Action::Undo(_) | Action::Reclassify) {
            page.state.last_manual_change = self.number;
        }
    }

    fn write_page(
        &mut self,
        id: PageId,
        PageEdit { before, after }: &PageEdit,
        action: &Action,
    ) -> Result<(), TreeEditError> {
        if before.is_some() {
            self.transaction.delete::<Page>(&id);
            self.transaction.delete::<AutoClassifiedPage>(&id);
        }
        after.iter().for_each(|page| self.transaction.insert(page));
        for summary in before.iter().flat_map(Page::listing_summaries) {
            self.transaction.delete::<ListingSummary>(&summary.listing_key());
            self.update_derived_fields(summary.category, |category| {
                category.direct_counts -= ListingCounts::from_privacy(summary.private)
            });
            self.listing_changes.entry(summary.category).or_default().insert(id, None);
        }
        for summary in after.iter().flat_map(Page::listing_summaries) {
            self.tree
                .get(summary.category)
                .ok_or_else(|| TreeEditError::Deleted(self.tree.path(summary.category)))?;
            self.transaction.insert(&summary);
            self.update_derived_fields(summary.category, |category| {
                category.direct_counts += ListingCounts::from_privacy(summary.private)
            });
            self.listing_changes.entry(summary.category).or_default().insert(id, Some(summary));
        }
        if let Some(Page { state, import, .. }) = after
            && let Some(proposal) = state.model_proposal()
        {
            self.transaction.insert(&AutoClassifiedPage {
                page: id,
                category: proposal.category,
                is_listed: !state.listings().is_empty(),
                import_change: (*action == Action::Import).then_some(self.number),
                private: Some(state.private),
                source: state.source,
                confidence: Some(proposal.confidence),
                import: *import,
            });
        }
        Ok(())
    }

    /// `parents` have gained or lost a child, and so their totals have changed too.
    fn write_categories(&mut self, parents: Vec<CategoryId>) -> Result<(), TreeEditError> {
        self.changed_category_ids.iter().try_for_each(|&id| self.tree.validate_removal(id))?;
        let affected = self.changed_category_ids.iter().copied().chain(parents);
        let ancestors: BTreeSet<_> = affected.flat_map(|id| self.tree.ancestors(id)).collect();
        for id in ancestors {
            let private = self.tree.should_be_private(id);
            if self.tree.get(id).is_some_and(|category| category.private != private) {
                self.update_derived_fields(id, |category| category.private = private);
            }
        }
        let mut transaction = std::mem::take(&mut self.transaction);
        for category in self.iter_changed_categories() {
            match self.created_categories.binary_search(&category.id) {
                Ok(_) => transaction.insert(category),
                Err(_) => transaction.put(category),
            }
        }
        self.transaction = transaction;
        Ok(())
    }
}

fn record_page_edit(change: &mut Change, PageEdit { before, after }: PageEdit) {
    match (before, after) {
        (None, None) => {}
        (None, Some(after)) => {
            change.created_pages.push(after.id);
            change.created_locations.push(PageLocation::from_state(&after.state));
        }
        // The change log must not record who voted for a page.
        (Some(before), None) => {
            change.deleted_pages.push(Page { votes: Votes::default(), ..before })
        }
        (Some(before), Some(after))
            if before.state == after.state && before.document == after.document => {}
        (Some(before), Some(after)) => change.updated_pages.push(PageRevision {
            page: after.id,
            before: before.state,
            after: after.state,
            previous_document: Some(before.document).filter(|document| *document != after.document),
        }),
    }
}
