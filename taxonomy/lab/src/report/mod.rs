//! Evaluates the tree classifier on a test set, by class and by depth.

mod chart;
mod render;

use std::cmp::Reverse;

use hamcod_core::CategoryPath;
use hamcod_learn::LabelledDocument;
use serde::Serialize;

use crate::classes::format_class;
use crate::folds::sample_pages;
use crate::metrics::{ClassMetrics, Scores, compute_class_metrics};
use crate::tree::{Predictions, collect_categories, train_and_predict};

const MAX_CONFUSION_CLASSES: usize = 20;
/// How many times the learning curve halves the training set.
const HALVING_COUNT: usize = 5;

#[derive(Debug, Serialize)]
pub struct Report {
    train_pages: usize,
    test_pages: usize,
    #[serde(flatten)]
    scores: Scores,
    /// Sorted by descending page count.
    classes: Vec<ClassResult>,
    depths: Vec<DepthResult>,
    confusion: ConfusionMatrix,
    learning_curve: Vec<LearningCurvePoint>,
}

#[derive(Debug, Serialize)]
struct ClassResult {
    category: CategoryPath,
    #[serde(flatten)]
    metrics: ClassMetrics,
}

/// Metrics of paths truncated to `depth`. A shorter path counts as an absent label or prediction.
#[derive(Debug, Serialize)]
struct DepthResult {
    depth: usize,
    #[serde(rename = "likeliest")]
    most_likely: ClassMetrics,
    filed: ClassMetrics,
}

#[derive(Debug, Serialize)]
struct ConfusionMatrix {
    classes: Vec<String>,
    /// A row for each true class, and a column for each predicted class.
    counts: Vec<Vec<usize>>,
}

#[derive(Debug, Serialize)]
struct LearningCurvePoint {
    train_pages: usize,
    #[serde(flatten)]
    scores: Scores,
}

/// Trains with the default settings. Including the learning curve, it trains on about twice as many
/// pages as `train` has.
pub fn build_report(train: &[LabelledDocument], test: &[LabelledDocument]) -> Report {
    let expected = collect_categories(test);
    let Predictions { most_likely, filed } = train_and_predict(train.to_vec(), test);
    let scores = Scores::from_predictions(&expected, &most_likely);

    let class = |(category, metrics): (&CategoryPath, _)| ClassResult {
        category: category.clone(),
        metrics,
    };
    let mut classes: Vec<_> =
        compute_class_metrics(&expected, &most_likely).into_iter().map(class).collect();
    classes.sort_by_key(|class| Reverse(class.metrics.pages));

    let max_depth = expected.iter().chain(&most_likely).map(|path| path.names().len()).max();
    let evaluate_depth = |depth| {
        let metrics = |predicted: &[CategoryPath]| {
            let pairs = expected.iter().zip(predicted);
            ClassMetrics::from_pairs(pairs.map(|(expected_class, predicted_class)| {
                (expected_class.names().get(..depth), predicted_class.names().get(..depth))
            }))
        };
        DepthResult { depth, most_likely: metrics(&most_likely), filed: metrics(&filed) }
    };

    let evaluate_sample = |train_pages| {
        let predicted = train_and_predict(sample_pages(train, train_pages, 1), test);
        LearningCurvePoint {
            train_pages,
            scores: Scores::from_predictions(&expected, &predicted.most_likely),
        }
    };
    let sizes =
        (1..=HALVING_COUNT).rev().map(|halvings| train.len() >> halvings).filter(|&size| size > 1);
    Report {
        train_pages: train.len(),
        test_pages: test.len(),
        scores,
        depths: (1..=max_depth.unwrap_or(0)).map(evaluate_depth).collect(),
        confusion: ConfusionMatrix::new(&classes, &expected, &most_likely),
        learning_curve: sizes
            .map(evaluate_sample)
            .chain([LearningCurvePoint { train_pages: train.len(), scores }])
            .collect(),
        classes,
    }
}

impl ConfusionMatrix {
    /// The largest classes each get a row and column, and the others share the last.
    fn new(classes: &[ClassResult], expected: &[CategoryPath], predicted: &[CategoryPath]) -> Self {
        let shown = &classes[..classes.len().min(MAX_CONFUSION_CLASSES)];
        let mut names: Vec<_> = shown.iter().map(|class| format_class(&class.category)).collect();
        names.extend((shown.len() < classes.len()).then(|| "(all smaller classes)".into()));
        let index_of = |path: &CategoryPath| {
            shown.iter().position(|class| class.category == *path).unwrap_or(shown.len())
        };
        let mut counts = vec![vec![0; names.len()]; names.len()];
        expected.iter().zip(predicted).for_each(|(expected_class, predicted_class)| {
            counts[index_of(expected_class)][index_of(predicted_class)] += 1
        });
        Self { classes: names, counts }
    }
}
