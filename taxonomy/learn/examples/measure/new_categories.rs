//! Accuracy for new categories with few or no examples, among established ones and on their own.

use hamcod_core::{CategoryId, Document};
use hamcod_learn::{CategoryPrediction, LabelledDocument, build_examples};
use serde_json::{Value, json};

use crate::few_shot::limit_per_category;
use crate::learner::Learner;
use crate::{get_category, percent_true};

/// Each fold treats a different `1 / FOLD_COUNT` of the leaf categories as new.
const FOLD_COUNT: u32 = 7;

/// New categories have `new_count` examples each, and the others `established_count`.
pub fn measure_new_categories(
    learner: &Learner,
    train: Vec<LabelledDocument>,
    test: Vec<LabelledDocument>,
    new_count: usize,
    established_count: usize,
) -> Value {
    let (mut tree, mut examples) = build_examples(train, Vec::new());
    fastrand::Rng::with_seed(1).shuffle(&mut examples);
    let (test_documents, expected): (Vec<Document>, Vec<_>) =
        test.into_iter().map(|row| (row.document, tree.get_or_create_path(&row.category))).unzip();
    let mut outcomes = Vec::new();
    for fold in 0..FOLD_COUNT {
        let is_new = |id: CategoryId| id.0 % FOLD_COUNT == fold && tree.children(id).is_empty();
        let mut accept_new = limit_per_category(new_count);
        let mut accept_established = limit_per_category(established_count);
        let mut is_kept = |id| if is_new(id) { accept_new(id) } else { accept_established(id) };
        let kept: Vec<_> =
            examples.iter().filter(|example| is_kept(get_category(example))).cloned().collect();
        let predictions = learner.fit(&tree, &kept).model().classify_all(&test_documents);
        outcomes.extend(predictions.iter().zip(&expected).map(
            |(prediction, &expected_id): (&CategoryPrediction, _)| {
                [expected_id, prediction.get_top_proposal().category, prediction.assigned.category]
                    .map(|id| (id, is_new(id)))
            },
        ));
    }
    // An outcome holds the expected, most likely and filed category. Among outcomes whose category
    // at `condition_index` is new, this is how often it equals the one at `other_index`.
    let agreement_rate = |condition_index: usize, other_index: usize| {
        percent_true(
            outcomes
                .iter()
                .filter(|outcome| outcome[condition_index].1)
                .map(|outcome| outcome[condition_index] == outcome[other_index]),
        )
    };
    let is_filed = |outcome: &&[(CategoryId, bool); 3]| !outcome[2].0.is_root();
    json!({
        "proposed": agreement_rate(0, 1),
        "proposals_right": agreement_rate(1, 0),
        "filed": agreement_rate(0, 2),
        "filings_right": agreement_rate(2, 0),
        "exact_elsewhere": percent_true(outcomes.iter().filter(|outcome| !outcome[0].1).map(|outcome| outcome[0] == outcome[1])),
        "precision_overall": percent_true(outcomes.iter().filter(is_filed).map(|outcome| tree.is_within(outcome[0].0, outcome[2].0))),
    })
}
