//! Updates a node that is too large to retrain interactively.

use std::collections::BTreeSet;

use hamcod_core::{CategoryId, Tree};

use super::corpus::Corpus;
use super::dataset::{NodeDataset, select_entries};
use crate::model::{Model, Node, RecentChanges};
use crate::simd::LANES;

/// In solver steps per pass. Retraining a node of this size takes about a second.
pub const MIN_PATCH_STEPS: usize = 200_000;
/// Number of unchanged pages sampled to represent the rest.
const SAMPLE_SIZE: usize = 8000;
/// Every update retrains the patch on all recent pages, so their number is bounded.
const MAX_RECENT_PAGES: usize = 20_000;

/// Returns the node of `category` with a patch for `changes`. Returns `None` if the node is small,
/// its classes have changed, or there are too many recent pages.
pub fn patch_node(
    tree: &Tree,
    corpus: &Corpus,
    model: &Model,
    category: CategoryId,
    changes: &RecentChanges,
) -> Option<Node> {
    let node = model.classifiers.get(category)?;
    let example_count = node.example_count();
    if example_count * node.classes.len().div_ceil(LANES) < MIN_PATCH_STEPS {
        return None;
    }
    let recent = RecentChanges {
        pages: &node.recent.pages | &changes.pages,
        names: &node.recent.names | &changes.names,
    };
    if recent.pages.len() > MAX_RECENT_PAGES {
        return None;
    }
    let sample =
        corpus.category_index.iter_branch(tree, category).step_by(example_count / SAMPLE_SIZE + 1);
    let ids: BTreeSet<_> = sample.chain(recent.pages.iter().copied()).collect();
    let pages = select_entries(&corpus.pages, &ids);
    let names = select_entries(&corpus.names.0, &recent.names);
    let dataset =
        NodeDataset::build(tree, [category].into_iter(), pages.iter().copied(), names.into_iter());
    let dataset = dataset.first().filter(|dataset| dataset.has_classes_of(node))?;
    // Indices beyond `pages` belong to names and to the text vectors of corrections.
    let is_recent =
        |index: u32| pages.get(index as usize).is_none_or(|(id, _)| recent.pages.contains(id));
    let weights = dataset.build_problem(model)?.solve_patch(node.weights.as_ref()?, is_recent);
    Some(Node { classes: node.classes.clone(), weights: Some(weights), fingerprint: 0, recent })
}
