//! Time and memory for a very large directory. Training and serving run in separate processes, so
//! that their memory is measured separately.

use std::fs::File;
use std::io::BufWriter;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use hamcod_core::{Document, Provenance, TrainingLabel, Tree};
use hamcod_learn::{Example, LabelledDocument, Model, Settings, Trainer};
use serde_json::{Value, json};

use crate::corrections::{Corrections, compute_accuracy};
use crate::{dataset, read_memory_mb};

const BATCH_SIZE: usize = 20_000;

pub fn measure_training(train_path: &str, test_path: &str, model_path: &str) -> Result<Value> {
    let mut tree = Tree::default();
    let examples = stream_examples(train_path, &mut tree)?.collect::<Result<Vec<_>>>()?;
    let examples_mb = read_memory_mb("VmRSS");
    let (trainer, train_s) =
        measure_seconds(|| Trainer::fit(&tree, examples, &Settings::default()));
    let peak_mb = read_memory_mb("VmHWM");
    let model = trainer.model();
    let file = File::create(model_path)?;
    let (write_result, save_s) = measure_seconds(|| model.write(&mut BufWriter::new(&file)));
    write_result?;
    let test = dataset::read_labelled(test_path)?;
    let documents: Vec<Document> = test.iter().map(|row| row.document.clone()).collect();
    let (_, predict_s) = measure_seconds(|| model.classify_all(&documents));
    Ok(json!({
        "categories": tree.categories().count(),
        "examples_mb": examples_mb,
        "train_s": train_s,
        "peak_mb": peak_mb,
        "save_s": save_s,
        "model_mb": file.metadata()?.len() / 1_000_000,
        "answers_a_second": (test.len() as f64 / predict_s).round(),
        "exact": compute_accuracy(&model, &tree, &test),
    }))
}

pub fn measure_serving(train_path: &str, test_path: &str, model_path: &str) -> Result<Value> {
    let file = File::open(model_path)?;
    let (model, load_s) = measure_seconds(|| Model::read(file, None));
    let model = Arc::new(model?);
    let model_mb = read_memory_mb("VmRSS");
    let mut tree = Tree::default();
    dataset::stream_labelled(train_path)?
        .try_for_each(|row| row.map(|row| _ = tree.get_or_create_path(&row.category)))?;
    let saved_tree = tree.clone();
    let before_mb = read_memory_mb("VmRSS");
    let mut trainer = {
        // `flatten` drops no error, because every row was just parsed successfully.
        let mut examples = stream_examples(train_path, &mut tree)?.flatten();
        let batches =
            std::iter::repeat_with(|| examples.by_ref().take(BATCH_SIZE).collect::<Vec<_>>());
        Trainer::resume(
            Arc::clone(&model),
            &saved_tree,
            batches.take_while(|batch| !batch.is_empty()),
        )
    };
    let corpus_mb =
        read_memory_mb("VmRSS").zip(before_mb).map(|(after, before)| after.saturating_sub(before));

    let corrections =
        Corrections::apply(&mut trainer, &mut tree, dataset::read_labelled(test_path)?)?;
    let resident_mb = read_memory_mb("VmRSS");
    let peak_mb = read_memory_mb("VmHWM");
    Ok(json!({
        "load_s": load_s,
        "model_mb": model_mb,
        "corpus_mb": corpus_mb,
        "exact_before": compute_accuracy(&model, &tree, &corrections.untouched),
        "updates": corrections.summarize(&trainer.model(), &tree),
        "resident_mb": resident_mb,
        "peak_mb": peak_mb,
    }))
}

/// Streams the examples, with the page ids that a directory would assign.
fn stream_examples(path: &str, tree: &mut Tree) -> Result<impl Iterator<Item = Result<Example>>> {
    let example = |row: Result<LabelledDocument>| {
        let LabelledDocument { document, category } = row?;
        let training_label = TrainingLabel::Positive(vec![(
            tree.get_or_create_path(&category),
            Provenance::Imported,
        )]);
        Ok(Example { page: document.id(), document, label: training_label })
    };
    Ok(dataset::stream_labelled(path)?.map(example))
}

fn measure_seconds<T>(operation: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (operation(), start.elapsed().as_millis() as f64 / 1e3)
}
