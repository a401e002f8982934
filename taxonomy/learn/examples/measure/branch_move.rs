//! Times the update after moving a large subtree, and an update while a training snapshot is held.

use std::time::Instant;

use anyhow::{Context, Result};
use hamcod_core::{CategoryId, Tree};
use hamcod_learn::{LabelledDocument, Settings, Trainer, build_examples};
use serde_json::{Value, json};

use crate::get_category;

const MIN_LISTINGS: usize = 10_000;

/// Moves the smallest top-level category with at least `MIN_LISTINGS` under the largest other one.
pub fn measure_branch_move(train: Vec<LabelledDocument>) -> Result<Value> {
    let (tree, examples) = build_examples(train, Vec::new());
    let mut trainer = Trainer::fit(&tree, &examples, &Settings::default());
    let count_listings =
        |top| examples.iter().filter(|example| tree.is_within(get_category(example), top)).count();
    let top_level_sizes: Vec<_> =
        tree.children(CategoryId::ROOT).iter().map(|&top| (count_listings(top), top)).collect();
    let &(listings, branch) = top_level_sizes
        .iter()
        .filter(|entry| entry.0 >= MIN_LISTINGS)
        .min()
        .with_context(|| format!("no top-level category has {MIN_LISTINGS} listings"))?;
    let &(_, parent) = top_level_sizes
        .iter()
        .filter(|entry| entry.1 != branch)
        .max()
        .context("there is only one top-level category")?;
    let mut categories: Vec<_> = tree.categories().cloned().collect();
    categories
        .iter_mut()
        .filter(|category| category.id == branch)
        .for_each(|category| category.parent = parent);
    let moved_tree = Tree::from_categories(categories)?;

    let mut update = |tree: &Tree, with_snapshot: bool| {
        let start = Instant::now();
        let _snapshot = with_snapshot.then(|| trainer.snapshot());
        let retrained = trainer.update(tree, Vec::new()).len();
        json!({ "retrained": retrained, "ms": start.elapsed().as_millis() })
    };
    Ok(json!({
        "listings": listings,
        "move": update(&moved_tree, false),
        "move_back": update(&tree, false),
        "no_change": update(&tree, false),
        "no_change_beside_a_study": update(&tree, true),
        "nodes": trainer.model().node_count(),
    }))
}
