//! A full refit: trains with pages held out, calibrates on those, then continues with all pages.

use std::sync::Arc;

use hamcod_core::{CategoryId, Provenance, TrainingLabel, Tree};
use rayon::prelude::*;

use super::corpus::{Corpus, TrainingPage};
use super::dataset::{NodeDataset, map_in_parallel};
use super::folds::assign_fold;
use crate::model::calibration::{Calibration, HoldoutResult};
use crate::model::{ClassifyOptions, Model, Nodes, Step, TreeSearch};
use crate::svm::Problem;

/// The fold count is chosen within these bounds to hold out about `TARGET_HOLDOUT_SIZE` pages.
const MIN_FOLDS: usize = 10;
const MAX_FOLDS: usize = 25;
const TARGET_HOLDOUT_SIZE: usize = 4000;
/// For a small corpus, further folds are evaluated until there are this many results.
const MIN_HOLDOUT_SIZE: usize = 1000;

/// `untrained` has the lexicon and vocabulary that vectorized `corpus`.
pub fn fit(tree: &Tree, corpus: &Corpus, untrained: &Model) -> (Nodes, Calibration) {
    let datasets = NodeDataset::build_all(tree, corpus);
    let pages: Vec<&TrainingPage> = corpus.pages.values().collect();
    let unbiased_count = pages.iter().filter(|page| is_unbiased_sample(tree, &page.label)).count();
    let fold_count = (unbiased_count / TARGET_HOLDOUT_SIZE).clamp(MIN_FOLDS, MAX_FOLDS);
    let page_folds: Vec<Option<usize>> = (corpus.pages.iter())
        .map(|(&id, page)| {
            is_unbiased_sample(tree, &page.label).then(|| assign_fold(id, fold_count))
        })
        .collect();

    let mut nodes = Nodes::default();
    let mut results = Vec::new();
    for fold in 0..fold_count {
        let is_held_out = |page: u32| page_folds.get(page as usize) == Some(&Some(fold));
        let mut holdout_nodes = Nodes::default();
        let solve = |dataset: &NodeDataset| {
            let node = |weights| Arc::new(dataset.build_node(weights));
            match dataset.build_problem(untrained) {
                Some(problem) if problem.rows.iter().any(|row| is_held_out(row.page)) => {
                    problem.solve_with_holdout(is_held_out).map(Some).map(node)
                }
                problem => {
                    let node = node(problem.map(Problem::solve));
                    [Arc::clone(&node), node]
                }
            }
        };
        for (category, [holdout_node, final_node]) in map_in_parallel(&datasets, solve) {
            holdout_nodes.insert(category, holdout_node);
            nodes.insert(category, final_node);
        }
        let held_out: Vec<_> = (0..).zip(&pages).filter(|&(page, _)| is_held_out(page)).collect();
        results.par_extend(held_out.into_par_iter().map_init(
            TreeSearch::default,
            |search, (_, page)| {
                search.run(&holdout_nodes, page.vector.as_input(), &ClassifyOptions::default());
                evaluate_search(tree, search, &page.label)
            },
        ));
        if results.len() >= MIN_HOLDOUT_SIZE.min(unbiased_count) {
            break;
        }
    }
    (nodes, Calibration::fit(&results))
}

/// Corrections are the model's errors and bulk acceptances its successes, so both would bias the
/// estimate. Pages of deleted categories are excluded too.
fn is_unbiased_sample(tree: &Tree, label: &TrainingLabel) -> bool {
    match label {
        TrainingLabel::Positive(listings) => listings
            .iter()
            .all(|&(id, provenance)| provenance == Provenance::Imported && tree.get(id).is_some()),
        TrainingLabel::Negative(_) => false,
        TrainingLabel::OffTopic => true,
    }
}

fn evaluate_search(tree: &Tree, search: &TreeSearch, label: &TrainingLabel) -> HoldoutResult {
    let TrainingLabel::Positive(listings) = label else {
        return HoldoutResult::from_off_topic(search);
    };
    HoldoutResult::from_on_topic(search, |step: &Step| {
        let is_terminal = step.category == search.steps[step.parent].category;
        let is_match = |expected: CategoryId| {
            if is_terminal {
                expected == step.category
            } else {
                tree.is_within(expected, step.category)
            }
        };
        listings.iter().any(|&(expected, _)| is_match(expected))
    })
}
