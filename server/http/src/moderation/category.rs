//! The category editor, the split analysis and the health charts.

use std::cmp::Reverse;

use axum::response::Response;
use hamcod_app::moderation::{CategoryEditor, CategoryRef};
use hamcod_core::{Audience, CategoryLink};
use hamcod_directory::{DataScope, Error};

use crate::actions::health_csv::download_health_csv;
use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;
use crate::queries::categories::{build_category_ref, build_current_category, load_split_analysis};
use crate::queries::health::load_health;

/// A category with more listings than this needs more than one page.
const LARGE_CATEGORY_LISTINGS: u64 = 50;
const MAX_LARGE_DESCENDANTS: usize = 6;
const MAX_UNDERTRAINED: usize = 12;

pub async fn show_editor(moderator: ModeratorContext) -> HttpResult<Response> {
    let context = &moderator.context;
    let id = moderator.category;
    let tree = context.directory().tree();
    let category = tree.get(id).ok_or_else(Error::not_found)?;
    let count_direct_listings =
        |id| tree.get(id).map_or(0, |category| category.direct_counts.sum(true));
    let mut large_descendants: Vec<_> = tree
        .subtree(id)
        .skip(1)
        .filter(|&descendant| count_direct_listings(descendant) > LARGE_CATEGORY_LISTINGS)
        .collect();
    large_descendants.sort_by_key(|&descendant| Reverse(count_direct_listings(descendant)));
    let resolve_link = |CategoryLink { to, name }: &CategoryLink| {
        let to = tree.resolve_merges(*to);
        tree.is_visible(to, context.audience()).then(|| (tree.path(to), name.clone()))
    };
    let format_percentage = |precision: f32| ((precision * 1000.0).round() / 10.0).to_string();
    let model = context.directory().state.get_model(DataScope::Complete);
    let undertrained = tree.subtree(id).filter(|&descendant| {
        tree.children(descendant).is_empty()
            && !descendant.is_root()
            && model.needs_examples(descendant)
    });
    let editor = CategoryEditor {
        undertrained: undertrained
            .take(MAX_UNDERTRAINED)
            .map(|descendant| build_category_ref(&tree, descendant))
            .collect(),
        category: build_current_category(&moderator),
        description: category.description.clone(),
        children: tree.children(id).iter().map(|&child| build_category_ref(&tree, child)).collect(),
        largest_descendants: large_descendants
            .into_iter()
            .take(MAX_LARGE_DESCENDANTS)
            .map(|descendant| CategoryRef {
                count: count_direct_listings(descendant),
                ..build_category_ref(&tree, descendant)
            })
            .collect(),
        links: category.links.iter().filter_map(resolve_link).collect(),
        precision: context
            .actor
            .is_admin()
            .then(|| category.precision.map(format_percentage).unwrap_or_default()),
        private_count: tree.subtree_counts(id).private.unsigned_abs(),
        private_inbox_count: if id.is_root() {
            category.direct_counts.private.unsigned_abs()
        } else {
            0
        },
        public_count: tree.subtree_counts(id).public.unsigned_abs(),
        is_visible: tree.is_visible(id, Audience::Visitors),
        is_empty: count_direct_listings(id) == 0 && tree.children(id).is_empty(),
    };
    drop(tree);
    moderator.render(editor).await
}

pub async fn show_split_analysis(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(load_split_analysis(&moderator).await?).await
}

pub async fn download_health(moderator: ModeratorContext) -> HttpResult<Response> {
    download_health_csv(&moderator).await
}

pub async fn show_health(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(load_health(&moderator).await?).await
}
