//! Corrects misclassified test pages one at a time, and measures the incremental updates.

use std::time::Instant;

use anyhow::{Result, ensure};
use hamcod_core::{Document, Provenance, TrainingLabel, Tree};
use hamcod_learn::{Example, LabelledDocument, Model, Trainer, Update, build_examples};
use serde_json::{Value, json};

use crate::learner::Learner;
use crate::{percent_true, read_memory_mb};

const MAX_CORRECTIONS: usize = 200;

pub fn measure_corrections(
    learner: &Learner,
    train: Vec<LabelledDocument>,
    test: Vec<LabelledDocument>,
) -> Result<Value> {
    let (mut tree, mut examples) = build_examples(train, Vec::new());
    let mut trainer = learner.fit(&tree, &examples);
    let training_peak_mb = read_memory_mb("VmHWM");
    let corrections = Corrections::apply(&mut trainer, &mut tree, test)?;
    let updating_peak_mb = read_memory_mb("VmHWM");
    let mut saved = Vec::new();
    trainer.model().write(&mut saved)?;
    let start = Instant::now();
    let loaded = Model::read(saved.as_slice(), learner.embedder.clone())?;
    let load_ms = start.elapsed().as_millis();
    examples.extend_from_slice(&corrections.examples);
    let refitted = learner.fit(&tree, &examples).model();
    Ok(json!({
        "updates": corrections.summarize(&loaded, &tree),
        "exact_refitted": compute_accuracy(&refitted, &tree, &corrections.untouched),
        "training_peak_mb": training_peak_mb,
        "updating_peak_mb": updating_peak_mb,
        "model_mb": saved.len() / 1_000_000,
        "load_ms": load_ms,
    }))
}

#[derive(Default)]
pub struct Corrections {
    examples: Vec<Example>,
    /// The corrected pages, without their URLs.
    moved: Vec<LabelledDocument>,
    pub untouched: Vec<LabelledDocument>,
    latencies_ms: Vec<u128>,
}

impl Corrections {
    pub fn apply(
        trainer: &mut Trainer,
        tree: &mut Tree,
        mut test: Vec<LabelledDocument>,
    ) -> Result<Self> {
        fastrand::Rng::with_seed(1).shuffle(&mut test);
        let mut corrections = Self::default();
        for row in test {
            if corrections.moved.len() == MAX_CORRECTIONS
                || compute_accuracy(&trainer.model(), tree, std::slice::from_ref(&row)) > 0.0
            {
                corrections.untouched.push(row);
                continue;
            }
            let LabelledDocument { document, category } = row;
            let training_label = TrainingLabel::Positive(vec![(
                tree.get_or_create_path(&category),
                Provenance::Chosen,
            )]);
            corrections.moved.push(LabelledDocument {
                document: Document { url: None, ..document.clone() },
                category,
            });
            let example = Example { page: document.id(), document, label: training_label };
            corrections.examples.push(example.clone());
            let start = Instant::now();
            trainer.update(tree, vec![Update::Upsert(example)]);
            corrections.latencies_ms.push(start.elapsed().as_millis());
        }
        ensure!(!corrections.moved.is_empty(), "the model got no test page wrong");
        corrections.latencies_ms.sort_unstable();
        Ok(corrections)
    }

    pub fn summarize(&self, model: &Model, tree: &Tree) -> Value {
        json!({
            "moves": self.moved.len(),
            "median_ms": self.latencies_ms[self.latencies_ms.len() / 2],
            "slowest_ms": self.latencies_ms.last(),
            "ranked_first": compute_accuracy(model, tree, &self.moved),
            "exact": compute_accuracy(model, tree, &self.untouched),
        })
    }
}

pub fn compute_accuracy(model: &Model, tree: &Tree, rows: &[LabelledDocument]) -> f64 {
    let documents: Vec<_> = rows.iter().map(|row| row.document.clone()).collect();
    let predictions = model.classify_all(&documents);
    percent_true(
        predictions.iter().zip(rows).map(|(prediction, row)| {
            tree.path(prediction.get_top_proposal().category) == row.category
        }),
    )
}
