//! Converts a training label into per-node targets.

use hamcod_core::{Audience, CategoryId, Provenance, Resource, TrainingLabel, Tree};

use crate::svm::Polarity;

/// Sample weight of a correction, relative to an imported page.
const CORRECTION_WEIGHT: f32 = 10.0;

/// A positive or negative target for `class` at `node`. For a page directly in the node's category,
/// `class` equals `node`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeTarget {
    pub node: CategoryId,
    pub class: CategoryId,
    pub polarity: Polarity,
    pub weight: f32,
}

/// Yields a positive target for each edge from `category` up to the root.
pub fn iter_path_targets(
    tree: &Tree,
    category: CategoryId,
    weight: f32,
) -> impl Iterator<Item = NodeTarget> {
    tree.ancestors(category).filter_map(move |class| {
        Some(NodeTarget { node: tree.parent(class)?, class, polarity: Polarity::Positive, weight })
    })
}

/// Fills `targets` with those of `label`, at most one per node and class.
pub fn collect_label_targets(tree: &Tree, label: &TrainingLabel, targets: &mut Vec<NodeTarget>) {
    fill_targets(tree, |node| !tree.children(node).is_empty(), label, targets);
}

fn fill_targets(
    tree: &Tree,
    has_children: impl Fn(CategoryId) -> bool,
    label: &TrainingLabel,
    targets: &mut Vec<NodeTarget>,
) {
    let terminal_target = |node: CategoryId, weight| {
        let target = NodeTarget { node, class: node, polarity: Polarity::Positive, weight };
        has_children(node).then_some(target)
    };
    targets.clear();
    match label {
        TrainingLabel::Positive(listings) => {
            for &(category, provenance) in listings.iter().filter(|(id, _)| !id.is_root()) {
                let weight = if provenance == Provenance::Chosen { CORRECTION_WEIGHT } else { 1.0 };
                targets.extend(terminal_target(category, weight));
                targets.extend(iter_path_targets(tree, category, weight));
            }
        }
        TrainingLabel::Negative(categories) => {
            // For an inner category, only its own class gets the negative, not its whole branch.
            let last_steps = categories.iter().filter(|id| !id.is_root()).filter_map(|&id| {
                terminal_target(id, CORRECTION_WEIGHT)
                    .or_else(|| iter_path_targets(tree, id, CORRECTION_WEIGHT).next())
            });
            targets.extend(
                last_steps.map(|target| NodeTarget { polarity: Polarity::Negative, ..target }),
            );
        }
        TrainingLabel::OffTopic => targets.extend(terminal_target(CategoryId::ROOT, 1.0)),
    }
    if !matches!(label, TrainingLabel::Positive(listings) if listings.len() == 1) {
        targets.sort_by(|a, b| {
            (a.node, a.class).cmp(&(b.node, b.class)).then(b.weight.total_cmp(&a.weight))
        });
        targets.dedup_by_key(|target| (target.node, target.class));
    }
}

/// Returns the nodes, in order of id, that replacing label `before` by `after` would retrain in a
/// model of the categories that `audience` may read.
pub fn list_affected_nodes(
    tree: &Tree,
    audience: Audience,
    before: Option<&TrainingLabel>,
    after: Option<&TrainingLabel>,
) -> Vec<CategoryId> {
    let list_children =
        |node| tree.children(node).iter().filter(|&&child| tree.is_visible(child, audience));
    let has_children = |node| list_children(node).next().is_some();
    let [before, after] = [before, after].map(|label| {
        let mut targets = Vec::new();
        label.inspect(|label| fill_targets(tree, has_children, label, &mut targets));
        targets
    });
    let has_choice = |target: &&NodeTarget| {
        let has_own_pages = || {
            let reads_private = audience.can_read(tree, Resource::PrivateListing(target.node));
            tree.get(target.node).is_some_and(|category| {
                !category.id.is_root() && category.direct_counts.sum(reads_private) > 0
            })
        };
        target.class == target.node
            || list_children(target.node).nth(1).is_some()
            || has_own_pages()
    };
    let changed = before
        .iter()
        .chain(&after)
        .filter(|target| before.contains(target) != after.contains(target));
    let mut nodes: Vec<_> = changed.filter(has_choice).map(|target| target.node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}
