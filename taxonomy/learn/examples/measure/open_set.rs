//! Precision and coverage in small directories, on batches that are partly about other topics.

use std::collections::BTreeMap;

use hamcod_core::{CategoryPath, Document};
use hamcod_learn::{LabelledDocument, build_examples};
use serde_json::{Value, json};

use crate::learner::Learner;
use crate::percent_true;

const EPISODE_COUNT: u64 = 20;
const TOPIC_SIZE: usize = 60;
const MAX_TRAINING_PAGES: usize = 30;
const OFF_TOPIC_COUNT: usize = 10;
const BATCH_SIZE: usize = 300;
const OFF_TOPIC_SHARES: [f32; 4] = [0.0, 0.5, 0.8, 1.0];

struct Outcome {
    is_on_topic: bool,
    is_filed: bool,
    is_correct: bool,
}

/// Each episode is a flat directory of 4 to 12 second-level categories of `rows`.
pub fn measure_open_set(learner: &Learner, rows: Vec<LabelledDocument>) -> Value {
    let mut topics = group_topics(rows);
    let mut outcomes = BTreeMap::<String, Vec<Outcome>>::new();
    for seed in 0..EPISODE_COUNT {
        let mut rng = fastrand::Rng::with_seed(seed);
        rng.shuffle(&mut topics);
        let topic_count = rng.usize(4..=12);
        let (mut train, mut on_topic, mut off_topic) = (Vec::new(), Vec::new(), Vec::new());
        for (index, pages) in topics.iter_mut().take(topic_count + OFF_TOPIC_COUNT).enumerate() {
            rng.shuffle(pages);
            if index < topic_count {
                train.extend_from_slice(&pages[..rng.usize(8..=MAX_TRAINING_PAGES)]);
            }
            let test = if index < topic_count { &mut on_topic } else { &mut off_topic };
            test.extend_from_slice(&pages[MAX_TRAINING_PAGES..]);
        }
        rng.shuffle(&mut on_topic);
        rng.shuffle(&mut off_topic);
        let (tree, examples) = build_examples(train, Vec::new());
        let model = learner.fit(&tree, &examples).model();
        for share in OFF_TOPIC_SHARES {
            let rows = mix_rows(&on_topic, &off_topic, share);
            let documents: Vec<Document> = rows.iter().map(|row| row.document.clone()).collect();
            let singly = documents.iter().map(|document| model.classify(document, &[])).collect();
            for (mode, predictions) in
                [("batch", model.classify_all(&documents)), ("singly", singly)]
            {
                let results = outcomes.entry(format!("{mode} {share}")).or_default();
                results.extend(rows.iter().zip(predictions).map(|(row, prediction)| Outcome {
                    is_on_topic: tree.resolve_path(&row.category).is_some(),
                    is_filed: !prediction.assigned.category.is_root(),
                    is_correct: tree.path(prediction.assigned.category) == row.category,
                }));
            }
        }
    }
    outcomes.into_iter().map(|(name, outcomes)| (name, summarize(&outcomes))).collect()
}

/// Returns `TOPIC_SIZE` random rows of each second-level category that has as many, under its name.
fn group_topics(rows: Vec<LabelledDocument>) -> Vec<Vec<LabelledDocument>> {
    let mut topics = BTreeMap::<String, Vec<_>>::new();
    for row in rows {
        if let Some(name) = row.category.names().get(1).map(|name| name.replace('_', " "))
            && let Ok(category) = CategoryPath::new([name.as_str()])
        {
            topics.entry(name).or_default().push(LabelledDocument { category, ..row });
        }
    }
    let mut rng = fastrand::Rng::with_seed(0);
    let large = topics.into_values().filter(|rows| rows.len() >= TOPIC_SIZE);
    large.map(|rows| rng.choose_multiple(rows, TOPIC_SIZE)).collect()
}

fn mix_rows<T: Clone>(on_topic: &[T], off_topic: &[T], off_topic_share: f32) -> Vec<T> {
    let size = (on_topic.len() as f32 / (1.0 - off_topic_share)).min(BATCH_SIZE as f32);
    let off_topic_count = (size * off_topic_share).round() as usize;
    let on_topic = on_topic.iter().take(size as usize - off_topic_count);
    on_topic.chain(off_topic.iter().take(off_topic_count)).cloned().collect()
}

fn summarize(outcomes: &[Outcome]) -> Value {
    let measure_correct = |is_selected: fn(&&Outcome) -> bool| {
        percent_true(outcomes.iter().filter(is_selected).map(|outcome| outcome.is_correct))
    };
    let off_topic = outcomes.iter().filter(|outcome| !outcome.is_on_topic);
    json!({
        "precision": measure_correct(|outcome| outcome.is_filed),
        "coverage": measure_correct(|outcome| outcome.is_on_topic),
        "off_topic_filed": percent_true(off_topic.map(|outcome| outcome.is_filed)),
    })
}
