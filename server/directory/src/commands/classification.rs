//! The model's part in a command: placing pages, and recording whether it agrees with a person.

use std::collections::BTreeMap;

use hamcod_core::{
    Action, Audience, CategoryId, Document, ModelAgreement, Page, PageId, Proposal, Tree,
};
use hamcod_learn::{BatchProfile, CategoryPrediction, ClassifyOptions};

use super::draft::Draft;
use super::{BatchKey, Commands};
use crate::classifier::get_visible_assignment;
use crate::error::Result;
use crate::model::{DataScope, Generation};

/// The models' decision on a page that no person has placed.
pub(super) struct PlacementDecision {
    pub prediction: CategoryPrediction,
    /// The category in which the page may be listed, or the root if there is none.
    pub safe: Proposal,
    /// The proposal to show in the inbox if the page is not listed.
    pub most_likely: Proposal,
}

impl PlacementDecision {
    /// Visitors see where a public page is listed and with what confidence, so the public model
    /// decides that.
    pub(super) fn new(
        generation: &Generation,
        tree: &Tree,
        document: &Document,
        private: bool,
        options: &ClassifyOptions,
    ) -> Self {
        let scope = DataScope::from_privacy(private);

        let prediction = generation.get_model(scope).classify_with(document, options);
        let safe = get_visible_assignment(&prediction, tree, scope.audience());
        let mut likeliest = prediction.get_top_proposal();
        let has_other_model =
            generation.resolve_scope(DataScope::Complete) != generation.resolve_scope(scope);
        if likeliest.category.is_root() && has_other_model {
            // A wholly private directory has an empty public model, and still needs proposals.
            let complete = generation.get_model(DataScope::Complete);
            let proposal = complete.classify(document, options.excluded).get_top_proposal();
            if !tree.is_visible(proposal.category, Audience::Visitors) {
                likeliest = proposal;
            }
        }
        Self { prediction, safe, most_likely: likeliest }
    }
}

impl Commands {
    pub(super) async fn reclassify_pages(
        &self,
        draft: &mut Draft,
        pages: Vec<PageId>,
    ) -> Result<Action> {
        draft.load_pages(&self.state.store, pages).await?;
        self.classify_loaded_pages(draft);
        Ok(Action::Reclassify)
    }

    /// Classifies each loaded page that no person has placed, in batches by [`BatchKey`].
    pub(super) fn classify_loaded_pages(&self, draft: &mut Draft) {
        let generation = self.state.model.load_full();
        let (tree, pages) = draft.split_tree_and_pages();
        let mut batches = BTreeMap::<_, Vec<_>>::new();
        for page in pages {
            if let Some(key) = BatchKey::from_page(page, tree) {
                batches.entry(key).or_default().push(page);
            }
        }
        tokio::task::block_in_place(|| {
            for (key, mut pages) in batches {
                pages.sort_unstable_by_key(|page| page.id);
                let documents: Vec<_> = pages.iter().map(|page| &page.document).collect();
                let model = generation.get_model(DataScope::from_privacy(key.private));
                let batch = BatchProfile::fit(model, &documents);
                for page in pages {
                    self.classify_page(page, &generation, tree, &batch);
                }
            }
        });
    }

    fn classify_page(
        &self,
        page: &mut Page,
        generation: &Generation,
        tree: &Tree,
        batch: &BatchProfile,
    ) {
        let state = &mut page.state;
        let logit_offset = self.state.get_logit_offset(state.source, state.private);
        let options = ClassifyOptions {
            excluded: &state.excluded_categories,
            logit_offset,
            batch: Some(batch),
            ..ClassifyOptions::default()
        };
        let PlacementDecision { prediction, safe, most_likely } =
            PlacementDecision::new(generation, tree, &page.document, state.private, &options);
        let previous_proposal = state.model_proposal();
        let get_confidence = |category| prediction.get_branch_confidence(category, tree);
        state.apply_classification(tree, safe, most_likely, get_confidence);
        if state.model_proposal() != previous_proposal {
            state.logit_offset = logit_offset;
        }
    }

    /// Records whether the model agrees with a person who is about to move the loaded `page` to
    /// `chosen` or, if that is `None`, to remove it from its category.
    pub(super) fn record_model_agreement(
        &self,
        draft: &mut Draft,
        page: PageId,
        chosen: Option<CategoryId>,
    ) {
        let Some(page) = draft.get_page_mut(page) else { return };
        let predicted = match page.state.model_proposal() {
            // The model has trained on manual placements, so its prediction is not independent.
            None => return,
            Some(proposal) if !proposal.category.is_root() => proposal.category,
            Some(_) => {
                self.state
                    .get_model(DataScope::from_privacy(page.state.private))
                    .classify(&page.document, &page.state.excluded_categories)
                    .get_top_proposal()
                    .category
            }
        };
        if !predicted.is_root() {
            let agrees = chosen.is_some_and(|chosen| draft.tree.is_within(chosen, predicted));
            draft.agreements.push(ModelAgreement { category: chosen.unwrap_or(predicted), agrees });
        }
    }
}
