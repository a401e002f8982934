//! Benchmarks the spam classifier on labelled messages. Rows in the category `spam` are spam, and
//! all others are ham.

use anyhow::{Result, ensure};
use hamcod_core::Document;
use hamcod_learn::{LabelledDocument, SpamClassifier};
use serde_json::{Value, json};

use crate::{percent_true, summarize_samples};

const SPAM_CATEGORY: &str = "spam";
const SEED_COUNT: u64 = 20;
/// The number of listings that the server trains on.
const LISTING_COUNT: usize = 1000;
/// `(spam_count, ham_count)`: the submissions that moderators have decided.
const CASES: [(usize, usize); 7] =
    [(5, 5), (10, 0), (10, 10), (50, 50), (100, 0), (100, 10), (100, 100)];

/// `listings` are the pages of the directory that receives the messages.
pub fn measure_spam_classifier(
    train: Vec<LabelledDocument>,
    test: Vec<LabelledDocument>,
    listings: Vec<LabelledDocument>,
) -> Result<Value> {
    let [spam, ham] = partition_by_class(train);
    let test = partition_by_class(test);
    ensure!(
        !spam.is_empty() && test.iter().all(|documents| !documents.is_empty()),
        "TRAIN and TEST need rows in the category {SPAM_CATEGORY:?}, and TEST in another too"
    );
    let listings: Vec<_> = listings.into_iter().map(|row| row.document).collect();
    let measure_case = |(spam_count, ham_count): (usize, usize)| {
        let measure_sample = |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let [spam, ham, listings] =
                [(&spam, spam_count), (&ham, ham_count), (&listings, LISTING_COUNT)].map(
                    |(documents, count)| {
                        rng.choose_multiple(documents, count)
                            .into_iter()
                            .cloned()
                            .collect::<Vec<_>>()
                    },
                );
            let classifier = SpamClassifier::fit(&spam, &ham, &listings);
            test.each_ref().map(|documents| {
                percent_true(documents.iter().map(|document| classifier.is_spam(document)))
            })
        };
        let samples: Vec<_> = (0..SEED_COUNT).map(measure_sample).collect();
        let [held, false_alarms] = [0, 1].map(|class| {
            summarize_samples(&samples.iter().map(|rates| rates[class]).collect::<Vec<_>>())
        });
        json!({ "spam": spam_count, "ham": ham_count, "held": held, "false_alarms": false_alarms })
    };
    let cases = CASES
        .into_iter()
        .filter(|&(spam_count, ham_count)| spam_count <= spam.len() && ham_count <= ham.len());
    Ok(cases.map(measure_case).collect())
}

/// Returns the spam, then the ham.
fn partition_by_class(rows: Vec<LabelledDocument>) -> [Vec<Document>; 2] {
    let mut classes = [Vec::new(), Vec::new()];
    for row in rows {
        let is_spam = row.category.names().first().is_some_and(|name| name == SPAM_CATEGORY);
        classes[usize::from(!is_spam)].push(row.document);
    }
    classes
}
