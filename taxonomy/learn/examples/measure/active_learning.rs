//! Simulates active learning, and counts the labels needed to reach a target accuracy.

use std::time::Instant;

use anyhow::{Result, bail};
use hamcod_core::{CategoryId, Document, Provenance, TrainingLabel, Tree};
use hamcod_learn::{
    Example, LabelledDocument, QueryStrategy, Trainer, UncertaintyKind, Update, build_examples,
};
use serde_json::{Value, json};

use crate::few_shot::limit_per_category;
use crate::learner::Learner;
use crate::{get_category, percent_true};

const SEED_COUNT: u64 = 10;
const INITIAL_EXAMPLES_PER_CATEGORY: usize = 5;
const BATCH_SIZE: usize = 200;
const TARGET_ACCURACY: f64 = 70.0;

/// `strategy_name` is `random`, `best`, or `margin` with any of `+diverse`, `+covering` and
/// `+torn`.
pub fn measure_active_learning(
    learner: &Learner,
    train: Vec<LabelledDocument>,
    test: Vec<LabelledDocument>,
    strategy_name: &str,
) -> Result<Value> {
    let strategy = parse_strategy(strategy_name)?;
    let (mut tree, examples) = build_examples(train, Vec::new());
    let (test_documents, expected) =
        test.into_iter().map(|row| (row.document, tree.get_or_create_path(&row.category))).unzip();
    let mut simulation = Simulation {
        tree,
        test_documents,
        expected,
        strategy,
        slowest_ms: 0,
        torn_flags: Vec::new(),
    };
    let label_counts: Option<Vec<f64>> = (0..SEED_COUNT)
        .map(|seed| simulation.count_labels_to_target(learner, examples.clone(), seed))
        .collect();
    let Some(label_counts) = label_counts else {
        bail!("the pool was exhausted before accuracy reached {TARGET_ACCURACY}%")
    };
    Ok(json!({
        "choice": strategy_name,
        "mean_labels": (label_counts.iter().sum::<f64>() / SEED_COUNT as f64).round(),
        "labels": label_counts,
        "slowest_ms": simulation.slowest_ms,
        "torn": percent_true(simulation.torn_flags.into_iter()),
    }))
}

fn parse_strategy(strategy_name: &str) -> Result<Option<QueryStrategy>> {
    let mut strategy = QueryStrategy::MARGIN;
    for part in strategy_name.split('+') {
        match part {
            "random" => return Ok(None),
            "best" => strategy = QueryStrategy::BEST,
            "margin" => (),
            "diverse" => strategy.use_diversity = true,
            "covering" => strategy.use_coverage = true,
            "torn" => strategy.use_disagreement = true,
            _ => bail!("unknown strategy {part:?}"),
        }
    }
    Ok(Some(strategy))
}

struct Simulation {
    tree: Tree,
    test_documents: Vec<Document>,
    expected: Vec<CategoryId>,
    /// `None` samples at random.
    strategy: Option<QueryStrategy>,
    slowest_ms: u128,
    /// For each query, whether it was selected for a reason other than a small margin.
    torn_flags: Vec<bool>,
}

impl Simulation {
    /// Returns the label count at `TARGET_ACCURACY`, including the initial examples, interpolated
    /// linearly between two batches.
    fn count_labels_to_target(
        &mut self,
        learner: &Learner,
        mut examples: Vec<Example>,
        seed: u64,
    ) -> Option<f64> {
        fastrand::Rng::with_seed(seed).shuffle(&mut examples);
        let mut is_initial = limit_per_category(INITIAL_EXAMPLES_PER_CATEGORY);
        let (mut labelled, pool): (Vec<_>, Vec<_>) =
            examples.into_iter().partition(|example| is_initial(get_category(example)));
        let (mut oracle, mut pool): (Vec<_>, Vec<_>) = pool
            .into_iter()
            .map(|example| ((example.page, get_category(&example)), example.document))
            .unzip();

        let mut trainer = learner.fit(&self.tree, &labelled);
        let mut accuracy = self.compute_accuracy(&trainer);
        while accuracy < TARGET_ACCURACY {
            let mut indices = self.select_batch(&trainer, &pool);
            indices.sort_unstable();
            let take_example = |&index: &usize| {
                let (page, category) = oracle.swap_remove(index);
                let training_label = TrainingLabel::Positive(vec![(category, Provenance::Chosen)]);
                Example { page, document: pool.swap_remove(index), label: training_label }
            };
            let batch: Vec<_> = indices.iter().rev().map(take_example).collect();
            labelled.extend_from_slice(batch.first().map(|_| &batch)?);
            if trainer.model().needs_refit(batch.len()) {
                trainer = learner.fit(&self.tree, &labelled);
            } else {
                trainer.update(&self.tree, batch.into_iter().map(Update::Upsert).collect());
            }
            let previous_accuracy =
                std::mem::replace(&mut accuracy, self.compute_accuracy(&trainer));
            if accuracy >= TARGET_ACCURACY {
                let excess_labels = (accuracy - TARGET_ACCURACY) / (accuracy - previous_accuracy)
                    * indices.len() as f64;
                return Some((labelled.len() as f64 - excess_labels).round());
            }
        }
        Some(labelled.len() as f64)
    }

    fn select_batch(&mut self, trainer: &Trainer, pool: &[Document]) -> Vec<usize> {
        let Some(strategy) = self.strategy else {
            // The pool is in random order.
            return (0..pool.len()).rev().take(BATCH_SIZE).collect();
        };
        let start = Instant::now();
        let queries = trainer.snapshot().select_queries_with(strategy, pool, BATCH_SIZE);
        self.slowest_ms = self.slowest_ms.max(start.elapsed().as_millis());
        self.torn_flags
            .extend(queries.iter().map(|query| query.uncertainty != UncertaintyKind::NearMargin));
        queries.iter().map(|query| query.index).collect()
    }

    fn compute_accuracy(&self, trainer: &Trainer) -> f64 {
        let predictions = trainer.model().classify_all(&self.test_documents);
        percent_true(predictions.iter().zip(&self.expected).map(|(prediction, &expected_id)| {
            prediction.get_top_proposal().category == expected_id
        }))
    }
}
