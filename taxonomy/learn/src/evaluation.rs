//! Trains on one set of pages and computes metrics on another.

use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use hamcod_core::{CategoryId, CategoryPath, Document, PageId, Provenance, TrainingLabel, Tree};
use serde::Serialize;

use crate::{CategoryPrediction, Embedder, Example, Settings, Trainer};

#[derive(Clone, Debug, PartialEq)]
pub struct LabelledDocument {
    pub document: Document,
    pub category: CategoryPath,
}

/// Rates are percentages, from 0 to 100.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Evaluation {
    /// Pages whose most likely category is the true one.
    pub exact: f64,
    /// Pages whose most likely category is under the true top category.
    pub top_level: f64,
    /// Twice the levels shared by the true and most likely paths, over the levels of both.
    pub hierarchical_f1: f64,
    /// Seconds from text in memory to a calibrated model.
    pub train_s: f64,
    /// Seconds from text in memory to predictions.
    pub predict_s: f64,
    /// Pages classified below the root. Top levels common to all training pages count as the root.
    pub filed: f64,
    /// Of the classified pages, those in the true category or an ancestor of it.
    pub precision: f64,
    /// The total depth of those correct predictions, over the total true depth of all pages.
    pub useful_depth: f64,
    pub train_pages: usize,
    pub test_pages: usize,
    pub categories: usize,
}

/// Builds the tree of `rows`, and one imported example per row, with page ids from 0.
pub fn build_examples(
    rows: Vec<LabelledDocument>,
    off_topic: Vec<Document>,
) -> (Tree, Vec<Example>) {
    let mut tree = Tree::default();
    let mut ids = HashMap::default();
    let on_topic = rows.into_iter().map(|LabelledDocument { document, category }| {
        let id = *ids.entry(category).or_insert_with_key(|path| tree.get_or_create_path(path));
        (document, TrainingLabel::Positive(vec![(id, Provenance::Imported)]))
    });
    let all =
        on_topic.chain(off_topic.into_iter().map(|document| (document, TrainingLabel::OffTopic)));
    let example = |(id, (document, label))| Example { page: PageId(id), document, label };
    let examples = (0..).zip(all).map(example).collect();
    (tree, examples)
}

pub fn evaluate(
    train: Vec<LabelledDocument>,
    off_topic: Vec<Document>,
    test: Vec<LabelledDocument>,
    settings: &Settings,
) -> Evaluation {
    evaluate_with_embedder(train, off_topic, test, settings, None)
}

pub fn evaluate_with_embedder(
    train: Vec<LabelledDocument>,
    off_topic: Vec<Document>,
    test: Vec<LabelledDocument>,
    settings: &Settings,
    embedder: Option<Arc<dyn Embedder>>,
) -> Evaluation {
    let train_pages = train.len();
    let shared_root_depth = count_shared_root_levels(&train);
    let (documents, expected_paths): (Vec<_>, Vec<_>) =
        test.into_iter().map(|row| (row.document, row.category)).unzip();

    let start = Instant::now();
    let (tree, examples) = build_examples(train, off_topic);
    let trainer = Trainer::fit_with_embedder(&tree, &examples, settings, embedder);
    let train_s = start.elapsed().as_secs_f64();

    let start = Instant::now();
    let predictions = trainer.model().classify_all(&documents);
    let predict_s = start.elapsed().as_secs_f64();

    Evaluation {
        train_s,
        predict_s,
        train_pages,
        ..compute_metrics(&tree, shared_root_depth, &expected_paths, &predictions)
    }
}

/// Returns the number of top levels common to all rows.
fn count_shared_root_levels(rows: &[LabelledDocument]) -> usize {
    let Some(first) = rows.first() else {
        return 0;
    };
    rows.iter().map(|row| count_shared_levels(&first.category, &row.category)).min().unwrap_or(0)
}

fn count_shared_levels(a: &CategoryPath, b: &CategoryPath) -> usize {
    a.names().iter().zip(b.names()).take_while(|(a, b)| a == b).count()
}

fn compute_metrics(
    tree: &Tree,
    shared_root_depth: usize,
    expected_paths: &[CategoryPath],
    predictions: &[CategoryPrediction],
) -> Evaluation {
    let [mut exact, mut top_level, mut shared_levels, mut levels] = [0; 4];
    let [mut filed, mut correct, mut correct_depth, mut expected_depth] = [0; 4];
    for (expected, prediction) in expected_paths.iter().zip(predictions) {
        let compare = |category: CategoryId| {
            let path = tree.path(category);
            (count_shared_levels(expected, &path), path.names().len())
        };
        let (shared, depth) = compare(prediction.get_top_proposal().category);
        exact += usize::from(shared == depth && depth == expected.names().len());
        top_level += usize::from(shared > 0);
        shared_levels += 2 * shared;
        levels += depth + expected.names().len();

        let (shared, depth) = compare(prediction.assigned.category);
        expected_depth += expected.names().len().saturating_sub(shared_root_depth);
        filed += usize::from(depth > shared_root_depth);
        if depth > shared_root_depth && shared == depth {
            correct += 1;
            correct_depth += depth - shared_root_depth;
        }
    }
    let percent =
        |part: usize, total: usize| (1e4 * part as f64 / total.max(1) as f64).round() / 1e2;
    Evaluation {
        exact: percent(exact, expected_paths.len()),
        top_level: percent(top_level, expected_paths.len()),
        hierarchical_f1: percent(shared_levels, levels),
        filed: percent(filed, expected_paths.len()),
        precision: percent(correct, filed),
        useful_depth: percent(correct_depth, expected_depth),
        test_pages: expected_paths.len(),
        categories: tree.categories().count(),
        ..Evaluation::default()
    }
}
