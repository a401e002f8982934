//! Saving the link that a person is reading.

use hamcod_core::{
    Action, Audience, CategoryId, Listing, PageSource, Placement, PlacementError, Provenance,
    SavedLink, validate_note,
};
use hamcod_store::RecentSaves;

use super::draft::Draft;
use super::{Commands, validate_name};
use crate::error::Result;

const MAX_RECENT_SAVES: usize = 100;

impl Commands {
    pub(super) async fn save_link(&self, draft: &mut Draft, link: SavedLink) -> Result<Action> {
        let document = link.document.validate()?;
        let note = validate_note(&link.note)?;
        draft.load_pages(&self.state.store, vec![document.id()]).await?;
        let mut private = link.private
            || draft
                .restore_or_insert_page(&document, link.private, PageSource::Submission)
                .state
                .private;
        let mut category = CategoryId::ROOT;
        for name in link.category.names() {
            validate_name(name)?;
            category = draft.create_child(category, name, private)?;
        }
        private |= !draft.tree.is_visible(category, Audience::Visitors);

        let page = draft.restore_or_insert_page(&document, private, PageSource::Submission);
        let id = page.id;
        page.state.merge_note(&note);
        let was_listed = !page.state.listings().is_empty();
        if was_listed || private == page.state.private {
            page.merge_duplicate(&document, private);
        } else {
            page.replace_document(&document, private);
        }
        let is_listed_elsewhere =
            page.state.model_proposal().is_none() && page.state.listing(category).is_none();
        if category.is_root() || !is_listed_elsewhere {
            page.merge_tags(category, &document.tags, private);
        }
        if !category.is_root() {
            let listing = Listing::new(category, Placement::Person(Provenance::Chosen), private);
            let text = if is_listed_elsewhere || private != page.state.private {
                document.clone()
            } else {
                page.document.clone()
            };
            match page.add_listing(listing, &text) {
                Ok(()) | Err(PlacementError::AlreadyListed) => {}
                Err(error) => return Err(error.into()),
            }
        } else if !was_listed {
            self.classify_loaded_pages(draft);
        }

        let RecentSaves(mut recent) = self.state.store.get(&()).await?.unwrap_or_default();
        recent.retain(|&other| other != id);
        recent.insert(0, id);
        recent.truncate(MAX_RECENT_SAVES);
        draft.transaction.put(&RecentSaves(recent));
        draft.add_subject(id, &document);
        let state = draft.require_page(id)?.state.clone();
        let clause = match state.listing(category).or(state.listings().first()) {
            Some(listing) if listing.placement.is_machine() => {
                format!(
                    "the model filed it in {}",
                    draft.tree.path(listing.category).to_breadcrumbs()
                )
            }
            Some(listing) => {
                format!("it is in {}", draft.tree.path(listing.category).to_breadcrumbs())
            }
            None => "it waits in the inbox".to_owned(),
        };
        draft.summary_clauses.push(clause);
        Ok(Action::SaveLink)
    }
}
