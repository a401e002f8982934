//! The review lists that the model computes: active learning ("Teach"), "Probably misfiled" and
//! "Filed by the model".

use std::collections::HashMap;

use hamcod_app::CategoryChoice;
use hamcod_app::moderation::{ReviewItem, ReviewList, ReviewListKind, ReviewReason};
use hamcod_app::pages::DecisionStep;
use hamcod_core::{ListingSummary, Page, PageId, Placement, Provenance};
use hamcod_directory::Result;
use hamcod_learn::{SuspectedMislabel, UncertaintyKind};

use super::classification::explain_prediction;
use super::inbox::build_unreviewed_item;
use crate::extract::moderator_context::{ModeratorContext, REVIEW_ITEMS_PER_PAGE};
use crate::extract::request_context::RequestContext;

/// Further items appear as these are resolved.
const MAX_MISFILED_ITEMS: usize = 3 * REVIEW_ITEMS_PER_PAGE;

pub async fn load_active_learning_list(moderator: &ModeratorContext) -> Result<ReviewList> {
    let context = &moderator.context;
    let Some(candidates) = context
        .services()
        .recommendations
        .get_label_queries(moderator.category, context.audience())
        .await
    else {
        return Ok(build_loading_list(moderator, ReviewListKind::ActiveLearning));
    };
    // The cached candidates may predate the latest decisions.
    let pages = load_readable_pages(context, candidates.iter().map(|&(page, _)| page)).await?;
    let unresolved =
        candidates.iter().filter_map(|(page, uncertainty)| Some((pages.get(page)?, uncertainty)));
    let unresolved: Vec<_> =
        unresolved.filter(|(page, _)| page.state.model_proposal().is_some()).collect();
    let build_item = |&(page, uncertainty): &(&Page, &UncertaintyKind)| {
        let tree = context.directory().tree();
        let get_path = |id| tree.path(tree.find_visible_ancestor(id, context.audience()));
        let half_predictions = if let &UncertaintyKind::HalvesDisagree { top, bottom } = uncertainty
        {
            Some([top, bottom].map(get_path))
        } else {
            None
        };
        build_unreviewed_item(context, page, half_predictions)
    };
    let pagination = moderator.paginate(unresolved.len());
    let items = Some(pagination.slice_items(&unresolved).iter().filter_map(build_item).collect());
    Ok(ReviewList { kind: ReviewListKind::ActiveLearning, items, pagination })
}

pub async fn load_misfiled_list(moderator: &ModeratorContext) -> Result<ReviewList> {
    let context = &moderator.context;
    let Some(review) = context.services().recommendations.get_label_audit(context.audience()).await
    else {
        return Ok(build_loading_list(moderator, ReviewListKind::Misfiled));
    };
    let tree = context.directory().tree();
    let own_disputes =
        review.mislabels.iter().filter(|dispute| context.actor.moderates(&tree, dispute.listed));
    let disputes: Vec<_> = own_disputes.take(MAX_MISFILED_ITEMS).collect();
    drop(tree);
    let pages = load_readable_pages(context, disputes.iter().map(|dispute| dispute.page)).await?;
    let is_unresolved = |dispute: &&SuspectedMislabel| {
        let listing = pages.get(&dispute.page).and_then(|page| page.state.listing(dispute.listed));
        listing.is_some_and(|listing| listing.placement != Placement::Person(Provenance::Chosen))
    };
    let unresolved: Vec<_> = disputes.into_iter().filter(is_unresolved).collect();
    let pagination = moderator.paginate(unresolved.len());
    let build_item = |dispute: &&SuspectedMislabel| {
        Some(build_misfiled_item(context, pages.get(&dispute.page)?, dispute))
    };
    let items = Some(pagination.slice_items(&unresolved).iter().filter_map(build_item).collect());
    Ok(ReviewList { kind: ReviewListKind::Misfiled, items, pagination })
}

pub async fn load_filed_list(moderator: &ModeratorContext) -> Result<ReviewList> {
    let context = &moderator.context;
    let directory = context.directory();
    let import = match moderator.query.import {
        Some(change) => Some(directory.history.find_entry(&context.actor, change).await?.entry),
        None => None,
    };
    let page_ids = directory.audit.list_filed_pages(&context.actor, moderator.query.import).await?;
    let pagination = moderator.paginate(page_ids.len());
    let pages = (directory.queries)
        .get_readable_pages(pagination.slice_items(&page_ids), context.audience())
        .await?;
    let items = pages.iter().filter_map(|page| build_filed_item(context, page)).collect();
    let kind = ReviewListKind::Filed { page_count: page_ids.len() as u64, import };
    Ok(ReviewList { kind, items: Some(items), pagination })
}

/// `None` if the page is no longer the model's listing.
fn build_filed_item(context: &RequestContext, page: &Page) -> Option<ReviewItem> {
    let listing = page.state.listings().first().filter(|listing| listing.placement.is_machine())?;
    let path = context.directory().tree().path(listing.category);
    Some(ReviewItem {
        listing: ListingSummary::new(page, listing.category),
        prediction: Some(explain_prediction(context, page, Some(&path))),
        reason: ReviewReason::Filed(path),
    })
}

/// The current model was trained on this listing, so its confidences are omitted and only its
/// explanation is shown.
fn build_misfiled_item(
    context: &RequestContext,
    page: &Page,
    dispute: &SuspectedMislabel,
) -> ReviewItem {
    let directory = context.directory();
    let tree = directory.tree();
    let model = directory.state.get_model(directory.state.get_data_scope(context.audience()));
    let proposed = tree.find_visible_ancestor(dispute.proposed.category, context.audience());
    let listed = tree.path(dispute.listed);
    let path = tree.path(proposed);
    let mut prediction = explain_prediction(context, page, Some(&listed));
    let others = prediction.choices.into_iter().filter(|choice| choice.path != path).take(2);
    let others = others.map(|choice| CategoryChoice { confidence: None, ..choice });
    let first = (!proposed.is_root()).then(|| CategoryChoice {
        path: path.clone(),
        confidence: Some(dispute.proposed.confidence),
    });
    prediction.choices = first.into_iter().chain(others).collect();
    let reasons = model.explain(&page.document, proposed).into_iter();
    prediction.steps = reasons
        .map(|reason| DecisionStep {
            category: tree.path(reason.category),
            confidence: None,
            terms: reason.terms,
        })
        .collect();
    ReviewItem {
        listing: ListingSummary::new(page, dispute.listed),
        reason: ReviewReason::Disputed(listed),
        prediction: Some(prediction),
    }
}

/// Omits the pages and listings that the caller may not read.
async fn load_readable_pages(
    context: &RequestContext,
    ids: impl Iterator<Item = PageId>,
) -> Result<HashMap<PageId, Page>> {
    let ids: Vec<_> = ids.collect();
    let pages = context.directory().queries.get_readable_pages(&ids, context.audience()).await?;
    Ok(pages.into_iter().map(|page| (page.id, page)).collect())
}

fn build_loading_list(moderator: &ModeratorContext, kind: ReviewListKind) -> ReviewList {
    ReviewList { kind, items: None, pagination: moderator.paginate(0) }
}
