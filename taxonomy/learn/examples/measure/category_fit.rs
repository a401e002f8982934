//! Fit scores of pages in their own category and in a different one.

use std::collections::BTreeMap;
use std::time::Instant;

use hamcod_core::{CategoryId, Document};
use hamcod_learn::{LabelledDocument, Settings, Trainer, build_examples};
use serde_json::{Value, json};

use crate::percent_true;

pub fn measure_fit(train: Vec<LabelledDocument>, test: Vec<LabelledDocument>) -> Value {
    let (tree, examples) = build_examples(train, Vec::new());
    let model = Trainer::fit(&tree, &examples, &Settings::default()).model();
    let mut pages_by_category = BTreeMap::<CategoryId, Vec<Document>>::new();
    for row in test {
        if let Some(category) = tree.find_by_path(&row.category) {
            pages_by_category.entry(category).or_default().push(row.document);
        }
    }
    let start = Instant::now();
    let own_fits: Vec<_> = pages_by_category
        .iter()
        .flat_map(|(&id, pages)| model.compute_fit_scores(pages, id))
        .collect();
    let microseconds = start.elapsed().as_secs_f64() * 1e6 / own_fits.len() as f64;
    let mismatched = pages_by_category.values().zip(pages_by_category.keys().cycle().skip(1));
    let other_fits: Vec<_> =
        mismatched.flat_map(|(pages, &id)| model.compute_fit_scores(pages, id)).collect();
    let summarize = |fits: &[f32]| {
        json!({
            "full": percent_true(fits.iter().map(|&fit| fit == 1.0)),
            "above_half": percent_true(fits.iter().map(|&fit| fit > 0.5)),
        })
    };
    json!({ "own": summarize(&own_fits), "other": summarize(&other_fits), "microseconds": microseconds })
}
