//! The check that every command passes before it commits: the actor must moderate each category,
//! listing and suggestion that the transaction changes, whichever code changed it.

use std::collections::BTreeSet;

use hamcod_core::{CategoryId, CategoryRevision, Change, Page, PageId};

use super::{Draft, PageEdit};
use crate::error::{Error, Result};

/// A change outside the actor's branch that the command is entitled to make.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exemption {
    /// The page's state in this category, such as a listing that its moderator has forwarded.
    Page(PageId, CategoryId),
    /// Showing an ancestor of the branch again, by undoing the change that hid it.
    Visibility(CategoryId),
}

impl Draft {
    pub fn grant_exemption(&mut self, exemption: Exemption) {
        self.exemptions.insert(exemption);
    }

    /// Whether the categories that the change touches have to be collected. They do not for a
    /// change to the whole directory, such as an import, by someone who moderates all of it.
    fn is_scoped(&self) -> bool {
        !self.actor.is_editor() || self.scope.is_some_and(|scope| !scope.is_root())
    }

    pub(super) fn check_page_permissions(&mut self, id: PageId, edit: &PageEdit) -> Result<()> {
        if self.is_scoped() {
            for category in find_affected_categories(edit) {
                if !self.exemptions.contains(&Exemption::Page(id, category)) {
                    self.require_moderator(category)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn check_tree_permissions(&mut self, change: &Change) -> Result<()> {
        let sets_precision =
            |revision: &CategoryRevision| revision.before.precision != revision.after.precision;
        if !self.actor.is_admin() && change.updated_categories.iter().any(sets_precision) {
            return Err(Error::permission_denied(&self.actor));
        }
        if !self.is_scoped() {
            return Ok(());
        }
        for CategoryRevision { before, after } in &change.updated_categories {
            self.require_moderator(after.id)?;
            // A category's name and position belong to the moderators of its parent.
            if !before.has_same_position_as(after) {
                self.require_moderator(before.parent)?;
                self.require_moderator(after.parent)?;
            }
        }
        for &id in &change.created_categories {
            self.require_moderator(id)?;
        }
        // Hiding an ancestor follows from its counts, and discloses nothing.
        for &(id, was_private) in &change.previous_privacy {
            let is_exempt = self.exemptions.contains(&Exemption::Visibility(id));
            if was_private && !is_exempt && !self.is_moderated(id) {
                return Err(Error::Forbidden(
                    "that would make a private category above your branch public; ask its moderator to publish it",
                ));
            }
        }
        Ok(())
    }

    /// A suggestion must leave or enter the actor's queue.
    pub(super) fn check_suggestion_permissions(&mut self, change: &Change) -> Result<()> {
        for before in &change.decided_suggestions {
            let after = self.suggestions.iter().find(|after| after.id == before.id);
            let queue = match after {
                Some(after) if !self.is_moderated(before.responsible_category()) => {
                    after.responsible_category()
                }
                _ => before.responsible_category(),
            };
            self.require_moderator(queue)?;
        }
        Ok(())
    }
}

/// The categories whose moderators are responsible for some part of the edit.
fn find_affected_categories(PageEdit { before, after }: &PageEdit) -> BTreeSet<CategoryId> {
    let mut affected = BTreeSet::new();
    for (page, other) in [(before, after), (after, before)] {
        let Some(page) = page else { continue };
        let listed = page.state.listings().iter().map(|listing| listing.category);
        affected.extend(listed.filter(|&category| {
            other.as_ref().is_none_or(|other| !has_same_listing(page, other, category))
        }));
    }
    if let Some(before) = before
        && let Some(proposal) = before.state.model_proposal()
        && after
            .as_ref()
            .is_none_or(|after| after.state != before.state || after.document != before.document)
    {
        affected.insert(proposal.category);
    }
    affected
}

fn has_same_listing(page: &Page, other: &Page, category: CategoryId) -> bool {
    let [state, other_state] = [page, other].map(|page| {
        let listing = page.state.listing(category)?;
        Some((listing.placement, listing.private, listing.featured, &listing.dismissed_issue))
    });
    let [document, other_document] = [page, other].map(|page| page.listing_document(category));
    // Text can move between the document and the listing's override, which changes one of these
    // forms.
    let has_same_text = page.display_text(category) == other.display_text(category)
        || (&document.title, &document.description)
            == (&other_document.title, &other_document.description);
    state == other_state && has_same_text && document.tags == other_document.tags
}

#[cfg(test)]
mod tests {
    use hamcod_core::{
        Action, Actor, Document, Listing, ListingEdit, Placement, Provenance, Role, Tree, User,
        UserId,
    };

    use super::*;

    const FOOD: CategoryId = CategoryId(1);
    const BREAD: CategoryId = CategoryId(2);
    const SPORT: CategoryId = CategoryId(3);

    /// Commits `edit` for the moderator of Food, as a command that checks no rights would.
    fn finish_unchecked_edit(edit: impl FnOnce(&mut Draft, PageId)) -> Result<Change> {
        let mut tree = Tree::default();
        for path in ["Food/Bread", "Sport"] {
            tree.get_or_create_path(&path.parse().unwrap());
        }
        let moderator = User {
            id: UserId(1),
            email: "food@example.org".parse().unwrap(),
            role: Role::Moderator { branch: FOOD },
            last_reminder_at: None,
        };
        let mut draft = Draft::new(tree, Default::default(), Actor::User(moderator), 1);
        let document = Document { title: "Crumb".into(), ..Document::default() };
        let mut page = Page::new(document.clone(), draft.now);
        for category in [BREAD, SPORT] {
            let listing = Listing::new(category, Placement::Person(Provenance::Imported), false);
            page.add_listing(listing, &document).unwrap();
        }
        let id = page.id;
        draft.pages.insert(id, PageEdit { before: Some(page.clone()), after: Some(page) });
        edit(&mut draft, id);
        draft.finish(Action::EditListings(ListingEdit::Remove))
    }

    #[test]
    fn edits_inside_the_branch_commit() {
        let change = finish_unchecked_edit(|draft, page| {
            draft.get_page_mut(page).unwrap().state.remove_listing(BREAD).unwrap();
            draft.update_category(BREAD, |bread| bread.name = "Loaves".into()).unwrap();
            draft.get_or_create_child(FOOD, "Jam", false);
        });
        assert_eq!(change.unwrap().updated_pages.len(), 1);
    }

    #[test]
    fn edits_outside_the_branch_are_rejected_without_a_check_in_the_command() {
        let edits: [fn(&mut Draft, PageId); 9] = [
            |draft, page| draft.get_page_mut(page).unwrap().state.remove_listing(SPORT).unwrap(),
            |draft, page| draft.get_page_mut(page).unwrap().state.set_private(SPORT, true),
            |draft, page| {
                draft.get_page_mut(page).unwrap().document.title = "Changed in both".into()
            },
            |draft, page| draft.delete_page(page),
            |draft, _| {
                draft.update_category(SPORT, |sport| sport.description = "New".into()).unwrap()
            },
            |draft, _| draft.update_category(SPORT, |sport| sport.parent = FOOD).unwrap(),
            |draft, _| draft.update_category(FOOD, |food| food.name = "Eating".into()).unwrap(),
            |draft, _| draft.update_category(BREAD, |bread| bread.precision = Some(0.5)).unwrap(),
            |draft, _| _ = draft.get_or_create_child(SPORT, "Golf", false),
        ];
        for (index, edit) in edits.into_iter().enumerate() {
            let result = finish_unchecked_edit(edit);
            std::assert_matches!(result, Err(Error::Forbidden(_)), "edit {index}");
        }
    }
}
