//! Records the models' answers for the pages that a person places, before they train on them.

use hamcod_core::{
    Action, CategoryId, Document, Listing, ModelAnswer, Page, PageLocation, PageState,
    RecordedAnswer, Tree,
};
use hamcod_learn::Model;

use super::Commands;
use super::draft::Draft;
use crate::model::DataScope;

/// The answers are computed under the write lock.
const MAX_RECORDED_ANSWERS: usize = 5;

/// Ignores the page's exclusions, which would change the answer without any training.
pub(crate) fn compute_model_answer(
    model: &Model,
    document: &Document,
    category: CategoryId,
    tree: &Tree,
) -> ModelAnswer {
    let prediction = tokio::task::block_in_place(|| model.classify(document, &[]));
    ModelAnswer {
        most_likely: prediction.get_top_proposal(),
        category_confidence: prediction.get_branch_confidence(category, tree),
    }
}

impl Commands {
    pub(super) fn record_model_answers(&self, draft: &mut Draft, action: &Action) {
        let generation = self.state.model.load_full();
        let is_decision =
            matches!(action, Action::Decide(_) | Action::EditListings(_) | Action::Audit(..));
        if !is_decision || generation.get_model(DataScope::Complete).node_count() == 0 {
            return;
        }
        let record_answer = |(before, page): (Option<&Page>, &Page)| {
            let category = find_decided_category(before.map(|page| &page.state), &page.state)?;
            let document = page.listing_document(category);
            let compute_answer = |scope| {
                compute_model_answer(generation.get_model(scope), document, category, &draft.tree)
            };
            let public = compute_answer(DataScope::Public);
            let complete =
                if generation.is_shared() { public } else { compute_answer(DataScope::Complete) };
            Some(RecordedAnswer { page: page.id, category, public, complete })
        };
        let answers = draft.iter_page_versions().filter_map(record_answer);
        draft.model_answers = answers.take(MAX_RECORDED_ANSWERS).collect();
    }
}

/// The category that a person has put the page in or, failing that, taken it from. `None` if its
/// training label is unchanged.
fn find_decided_category(before: Option<&PageState>, after: &PageState) -> Option<CategoryId> {
    if before.and_then(PageState::training_label) == after.training_label() {
        return None;
    }
    let is_chosen = |listing: &&Listing| {
        let previous = before.and_then(|state| state.listing(listing.category));
        previous.is_none_or(|previous| previous.placement != listing.placement)
    };
    let chosen = after.listings().iter().find(is_chosen).map(|listing| listing.category);
    chosen.or_else(|| {
        let previous_categories = PageLocation::from_state(before?).list_categories();
        previous_categories.into_iter().find(|&category| after.listing(category).is_none())
    })
}
