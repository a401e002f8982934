//! How well a directory of one branch accepts its own pages and rejects those of other branches.

use hamcod_core::Document;
use hamcod_learn::{LabelledDocument, build_examples};
use serde_json::{Value, json};

use crate::learner::Learner;
use crate::percent_true;

pub fn measure_off_topic(
    learner: &Learner,
    train: Vec<LabelledDocument>,
    test: Vec<LabelledDocument>,
    top_category: &str,
) -> Value {
    let partition_rows = |rows: Vec<LabelledDocument>| -> (Vec<_>, Vec<_>) {
        rows.into_iter()
            .partition(|row| row.category.names().first().is_some_and(|name| name == top_category))
    };
    let to_documents = |rows: Vec<LabelledDocument>| -> Vec<Document> {
        rows.into_iter().map(|row| row.document).collect()
    };
    let (on_topic, off_topic) = partition_rows(train);
    let (on_topic_test, off_topic_test) = partition_rows(test);
    let on_topic_test = to_documents(on_topic_test);
    let off_topic_test = to_documents(off_topic_test);
    let evaluate_with = |off_topic: Vec<Document>| {
        let (tree, examples) = build_examples(on_topic.clone(), off_topic);
        let model = learner.fit(&tree, &examples).model();
        let in_inbox = |pages| {
            model
                .classify_all(pages)
                .into_iter()
                .map(|prediction| prediction.assigned.category.is_root())
        };
        json!({ "kept": percent_true(in_inbox(&on_topic_test).map(|is_in_inbox| !is_in_inbox)), "turned_away": percent_true(in_inbox(&off_topic_test)) })
    };
    json!({ "with_outside": evaluate_with(to_documents(off_topic)), "without_outside": evaluate_with(Vec::new()) })
}
