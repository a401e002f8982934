//! Accuracy with a few examples of each category.

use std::collections::HashMap;
use std::hash::Hash;

use hamcod_learn::{Evaluation, LabelledDocument};
use serde_json::{Value, json};

use crate::learner::Learner;

/// The first sample takes the first rows of each category, and the others are random.
const SAMPLE_COUNT: u64 = 10;

/// Reports each metric as its mean, minimum and maximum over the samples.
pub fn measure_few_shot(
    learner: &Learner,
    mut train: Vec<LabelledDocument>,
    test: Vec<LabelledDocument>,
    examples_per_category: usize,
) -> Value {
    let evaluate = |seed| {
        let mut is_within_limit = limit_per_category(examples_per_category);
        let sample = train.iter().filter(|row| is_within_limit(row.category.clone()));
        let evaluation = learner.evaluate(sample.cloned().collect(), test.clone());
        fastrand::Rng::with_seed(seed).shuffle(&mut train);
        evaluation
    };
    let evaluations: Vec<_> = (0..SAMPLE_COUNT).map(evaluate).collect();
    let summarize = |metric: fn(&Evaluation) -> f64| {
        let values = evaluations.iter().map(metric);
        let mean = values.clone().sum::<f64>() / SAMPLE_COUNT as f64;
        [
            (mean * 100.0).round() / 100.0,
            values.clone().fold(f64::MAX, f64::min),
            values.fold(0.0, f64::max),
        ]
    };
    json!({
        "exact": summarize(|evaluation| evaluation.exact),
        "filed": summarize(|evaluation| evaluation.filed),
        "precision": summarize(|evaluation| evaluation.precision),
        "useful_depth": summarize(|evaluation| evaluation.useful_depth),
    })
}

/// Returns a filter that accepts the first `examples_per_category` occurrences of each category.
pub fn limit_per_category<C: Eq + Hash>(examples_per_category: usize) -> impl FnMut(C) -> bool {
    let mut counts = HashMap::<C, usize>::new();
    move |category| {
        *counts.entry(category).and_modify(|count| *count += 1).or_insert(1)
            <= examples_per_category
    }
}
