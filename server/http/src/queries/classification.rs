//! Converts the model's classification of a page into category choices and decision steps.

use hamcod_app::CategoryChoice;
use hamcod_app::moderation::ExplainedPrediction;
use hamcod_app::pages::DecisionStep;
use hamcod_core::{CategoryId, CategoryPath, Page};
use hamcod_directory::{Classification, ScoredCategory};

use crate::extract::request_context::RequestContext;

const MAX_CHOICES: usize = 3;
const MAX_OTHER_BRANCHES: usize = 2;

pub fn get_predicted_choice(classification: &Classification) -> CategoryChoice {
    CategoryChoice {
        path: classification.category.clone(),
        confidence: Some(classification.confidence),
    }
}

pub fn list_alternatives(classification: &Classification) -> impl Iterator<Item = CategoryChoice> {
    let to_choice = |alternative: &ScoredCategory| CategoryChoice {
        path: alternative.category.clone(),
        confidence: Some(alternative.confidence),
    };
    classification.alternatives.iter().map(to_choice)
}

/// The top `MAX_CHOICES` alternatives other than `excluded`, preceded by `selected` if it is not
/// among them.
pub fn list_choices(
    classification: &Classification,
    selected: &CategoryPath,
    excluded: Option<&CategoryPath>,
) -> Vec<CategoryChoice> {
    let mut choices: Vec<_> = list_alternatives(classification)
        .filter(|choice| Some(&choice.path) != excluded)
        .take(MAX_CHOICES)
        .collect();
    if !selected.is_root() && choices.iter().all(|choice| choice.path != *selected) {
        let confidence =
            (*selected == classification.category).then_some(classification.confidence);
        choices.insert(0, CategoryChoice { path: selected.clone(), confidence });
    }
    choices
}

/// Destinations for the listing of `page` in `from`. The model has learned that listing, so its best
/// alternatives are all nearby; categories of other branches follow them.
pub fn list_destinations(
    context: &RequestContext,
    page: &Page,
    from: CategoryId,
    selected: &CategoryPath,
) -> Vec<CategoryChoice> {
    let classifier = &context.directory().classifier;
    let (document, audience) = (&page.document, context.audience());
    let classification =
        classifier.classify_page(document, &page.state.excluded_categories, audience);
    let source_path = context.directory().tree().path(from);
    let mut choices = list_choices(&classification, selected, Some(&source_path));
    for other in classifier.classify_in_other_branches(document, from, audience, MAX_OTHER_BRANCHES)
    {
        if choices.iter().all(|choice| choice.path != other.category) {
            choices
                .push(CategoryChoice { path: other.category, confidence: Some(other.confidence) });
        }
    }
    choices
}

pub fn into_steps(classification: Classification) -> Vec<DecisionStep> {
    let levels = classification.levels.into_iter();
    levels
        .map(|level| DecisionStep {
            category: level.category,
            confidence: Some(level.confidence),
            terms: level.terms,
        })
        .collect()
}

pub fn explain_prediction(
    context: &RequestContext,
    page: &Page,
    excluded: Option<&CategoryPath>,
) -> ExplainedPrediction {
    let directory = context.directory();
    let classification = directory.classifier.classify_page(
        &page.document,
        &page.state.excluded_categories,
        context.audience(),
    );
    let scope = directory.state.get_data_scope(context.audience());
    let tree = directory.tree();
    // The public model cannot offer a private category to that category's own moderator.
    let private_proposal =
        page.state.model_proposal().map(|proposal| proposal.category).filter(|&id| {
            !tree.is_visible(id, scope.audience()) && tree.is_visible(id, context.audience())
        });
    let selected = private_proposal.map(|id| tree.path(id)).filter(|path| Some(path) != excluded);
    let mut choices = list_choices(&classification, &selected.unwrap_or_default(), excluded);
    if directory.state.get_model(scope).node_count() == 0 {
        // A model without nodes has no meaningful confidence.
        choices.iter_mut().for_each(|choice| choice.confidence = None);
        return ExplainedPrediction { choices, steps: Vec::new() };
    }
    ExplainedPrediction { choices, steps: into_steps(classification) }
}
