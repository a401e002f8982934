//! A category for its moderators: its ancestors, and how it could be split or merged.

use std::collections::HashSet;

use hamcod_app::moderation::{
    Bar, CategoryRef, CurrentCategory, MergeCandidate, SplitAnalysisPanel, SubcategoryProposal,
};
use hamcod_app::{format_percent, routes};
use hamcod_core::{CategoryId, ListingOrder, Tree};
use hamcod_directory::Result;
use hamcod_services::recommendations::SplitAnalysis;

use crate::extract::moderator_context::ModeratorContext;

const MAX_EXAMPLES: usize = 3;

const MAX_COHESION_BARS: usize = 100;

pub fn build_category_ref(tree: &Tree, id: CategoryId) -> CategoryRef {
    CategoryRef { id, path: tree.path(id), count: tree.subtree_counts(id).sum(true) }
}

pub fn build_current_category(moderator: &ModeratorContext) -> CurrentCategory {
    let tree = moderator.context.directory().tree();
    let id = moderator.category;
    let ancestors =
        tree.ancestors(id).skip(1).filter(|&id| moderator.context.actor.moderates(&tree, id));
    let mut ancestors: Vec<_> = ancestors.map(|id| build_category_ref(&tree, id)).collect();
    ancestors.reverse();
    CurrentCategory { id, path: tree.path(id), ancestors }
}

pub async fn load_split_analysis(moderator: &ModeratorContext) -> Result<SplitAnalysisPanel> {
    let services = moderator.context.services();
    let id = moderator.category;
    let audience = moderator.context.audience();
    let (analysis, review) = tokio::join!(
        services.recommendations.get_split_analysis(id, audience),
        services.recommendations.get_label_audit(audience)
    );
    let subcategories = match &analysis {
        Some(analysis) => Some(load_subcategories(moderator, analysis).await?),
        None => None,
    };
    let tree = services.directory.tree();
    let are_children =
        |&(a, b, _): &(_, _, f32)| [a, b].iter().all(|&child| tree.parent(child) == Some(id));
    let to_merge_candidate = |(a, b, confusion_rate)| {
        let mut siblings = [a, b].map(|child| build_category_ref(&tree, child));
        siblings.sort_by_key(|sibling| sibling.count);
        let [smaller, larger] = siblings;
        MergeCandidate { smaller, larger, confusion_rate }
    };
    let pairs = review.map(|review| {
        review
            .confusion_matrices
            .get(&id)
            .map(|confusion| confusion.find_confused_pairs())
            .unwrap_or_default()
    });
    let merge_candidates =
        pairs.map(|pairs| pairs.into_iter().filter(are_children).map(to_merge_candidate).collect());
    let cohesions = analysis.map(|analysis| build_cohesion_bars(moderator, &tree, &analysis));
    drop(tree);
    Ok(SplitAnalysisPanel {
        category: build_current_category(moderator),
        subcategories,
        cohesions,
        merge_candidates,
    })
}

/// The proposed subcategories, without listings that have left the category since the analysis.
async fn load_subcategories(
    moderator: &ModeratorContext,
    analysis: &SplitAnalysis,
) -> Result<Vec<SubcategoryProposal>> {
    let directory = moderator.context.directory();
    let mut subcategories = Vec::new();
    let listed_pages: HashSet<_> = directory
        .listing_cache
        .list_pages(moderator.category, ListingOrder::Best, moderator.context.audience())
        .await?
        .into_iter()
        .collect();
    for part in &analysis.parts {
        let members = part.members.iter().filter_map(|&index| analysis.pages.get(index).copied());
        let pages: Vec<_> = members.filter(|page| listed_pages.contains(page)).collect();
        let listings = directory
            .listing_cache
            .get_summaries(moderator.category, &pages[..pages.len().min(MAX_EXAMPLES)])
            .await?;
        let examples = listings.into_iter().map(|listing| listing.title).collect();
        subcategories.push(SubcategoryProposal {
            name: part.name.clone(),
            terms: part.terms.clone(),
            pages,
            examples,
            cohesion: part.cohesion,
        });
    }
    subcategories.retain(|part| !part.pages.is_empty());
    Ok(subcategories)
}

fn build_cohesion_bars(
    moderator: &ModeratorContext,
    tree: &Tree,
    analysis: &SplitAnalysis,
) -> Vec<Bar> {
    let measured = analysis
        .cohesions
        .iter()
        .filter_map(|&(id, cohesion)| tree.get(id).and(cohesion).map(|cohesion| (id, cohesion)));
    let mut measured: Vec<_> = measured.collect();
    measured.sort_by(|a, b| a.1.total_cmp(&b.1));
    let to_bar = |(id, cohesion): (CategoryId, f32)| {
        let is_child = id != moderator.category;
        Bar {
            label: if is_child { tree.name(id) } else { "Its own listings" }.to_owned(),
            link: is_child.then(|| {
                moderator.context.links().build_url(&routes::build_category_split_analysis_path(id))
            }),
            length: Some(cohesion),
            value_label: format_percent(cohesion),
        }
    };
    measured.into_iter().take(MAX_COHESION_BARS).map(to_bar).collect()
}
