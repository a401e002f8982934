//! Injects random label noise, and measures how much of it the review detects.

use std::collections::HashMap;
use std::time::Instant;

use hamcod_core::{Provenance, TrainingLabel};
use hamcod_learn::{LabelledDocument, Settings, Trainer, build_examples};
use serde_json::{Value, json};

use crate::{get_category, percent_true, read_memory_mb};

const SEED_COUNT: u64 = 3;
const NOISE_RATE: f64 = 0.05;
const TOP_DISPUTE_COUNT: usize = 200;

pub fn measure_review(train: Vec<LabelledDocument>) -> Value {
    let (tree, clean_examples) = build_examples(train, Vec::new());
    let trainer = Trainer::fit(&tree, &clean_examples, &Settings::default());
    let training_peak_mb = read_memory_mb("VmHWM");
    let start = Instant::now();
    let review = trainer.snapshot().audit_labels(&tree);
    let pairs =
        review.confusion_matrices.values().flat_map(|confusion| confusion.find_confused_pairs());
    let unchanged = json!({
        "review_ms": start.elapsed().as_millis(),
        "training_peak_mb": training_peak_mb,
        "review_peak_mb": read_memory_mb("VmHWM"),
        "disputes": review.mislabels.len(),
        "confused_pairs": pairs.count(),
    });

    let mut categories: Vec<_> = clean_examples.iter().map(get_category).collect();
    categories.sort_unstable();
    categories.dedup();
    let measure_with_noise = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut examples = clean_examples.clone();
        let mut expected = HashMap::new();
        for example in &mut examples {
            let original = get_category(example);
            let other = categories[rng.usize(..categories.len())];
            if rng.f64() < NOISE_RATE && other != original {
                expected.insert(example.page, original);
                example.label = TrainingLabel::Positive(vec![(other, Provenance::Imported)]);
            }
        }
        let disputes = Trainer::fit(&tree, &examples, &Settings::default())
            .snapshot()
            .audit_labels(&tree)
            .mislabels;
        let top_disputes = || disputes.iter().take(TOP_DISPUTE_COUNT);
        json!({
            "changed": expected.len(),
            "disputes": disputes.len(),
            "changed_of_first": percent_true(top_disputes().map(|dispute| expected.contains_key(&dispute.page))),
            "restored_of_first": percent_true(top_disputes().map(|dispute| expected.get(&dispute.page) == Some(&dispute.proposed.category))),
            "changed_of_all": percent_true(disputes.iter().map(|dispute| expected.contains_key(&dispute.page))),
        })
    };
    json!({ "unchanged": unchanged, "changed": (0..SEED_COUNT).map(measure_with_noise).collect::<Vec<_>>() })
}
