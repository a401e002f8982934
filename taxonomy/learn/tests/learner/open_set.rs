//! Pages that belong to no category, alone and in batches.

use std::fmt::Debug;
use std::ops::RangeBounds;

use hamcod_core::{CategoryId, Document};
use hamcod_learn::{BatchProfile, CategoryPrediction, ClassifyOptions, Model, Update};

use crate::fixture::{
    TestDirectory, create_chosen_label, create_example, create_page, serialize_model,
};
use crate::synthetic::{generate_pages, generate_texts};

const TOPICS: [(&str, u64); 4] = [("A/One", 1), ("A/Two", 2), ("B/Three", 3), ("B/Four", 4)];

/// Pages on `topic` that also have one word of the category "A/One".
fn generate_near_pages(topic: u64, count: usize) -> Vec<Document> {
    let texts = generate_texts(topic, count, 7).into_iter().zip(generate_texts(1, count, 8));
    let combine = |(text, other): (String, String)| create_page(&format!("{text} {}", &other[..7]));
    texts.map(combine).collect()
}

fn generate_on_topic_pages(count_per_topic: usize) -> Vec<Document> {
    (1..=4).flat_map(|topic| generate_pages(topic, count_per_topic, 9)).collect()
}

#[track_caller]
fn assert_filed(predictions: &[CategoryPrediction], expected: impl RangeBounds<usize> + Debug) {
    let count = predictions.iter().filter(|page| !page.assigned.category.is_root()).count();
    assert!(
        expected.contains(&count),
        "{count} of {} filed, expected {expected:?}",
        predictions.len()
    );
}

#[test]
fn on_topic_share_of_a_batch_is_estimated() {
    let model = TestDirectory::from_topics(&TOPICS).fit_trainer().model();
    for on_topic_count in [0, 40, 100, 200] {
        let mut pages = generate_on_topic_pages(on_topic_count / 4);
        pages.extend(generate_near_pages(20, 200 - on_topic_count));
        let share = BatchProfile::fit(&model, &pages).get_on_topic_share();
        let expected = on_topic_count as f32 / 200.0;
        assert!((share - expected).abs() < 0.1, "estimated {share}, expected {expected}");

        let predictions = model.classify_all(&pages);
        let (on_topic, off_topic) = predictions.split_at(on_topic_count);
        assert_filed(on_topic, on_topic_count * 4 / 5..);
        assert_filed(off_topic, ..=5);
    }
}

#[test]
fn batch_about_one_category_is_filed() {
    let model = TestDirectory::from_topics(&TOPICS).fit_trainer().model();
    let mut pages = generate_pages(1, 300, 9);
    pages.extend(generate_pages(20, 100, 9));
    let predictions = model.classify_all(&pages);
    assert_filed(&predictions[..300], 280..);
    assert_filed(&predictions[300..], ..=2);
}

#[test]
fn single_off_topic_page_has_a_low_confidence() {
    let directory = TestDirectory::from_topics(&TOPICS);
    let model = directory.fit_trainer().model();
    let classify_singly = |pages: Vec<Document>| -> Vec<_> {
        pages.iter().map(|page| model.classify(page, &[])).collect()
    };
    assert_filed(&classify_singly(generate_on_topic_pages(25)), 95..);
    let predictions = classify_singly(generate_near_pages(20, 100));
    assert_filed(&predictions, ..=15);
    let confidences = predictions.iter().map(|page| page.get_top_proposal().confidence);
    assert!(confidences.sum::<f32>() / 100.0 < 0.3);
}

#[test]
fn new_category_takes_its_pages_from_an_off_topic_batch() {
    let mut directory = TestDirectory::from_topics(&TOPICS);
    let mut trainer = directory.fit_trainer();
    let pages: Vec<_> = (20..25).flat_map(|topic| generate_pages(topic, 40, 9)).collect();
    assert_filed(&trainer.model().classify_all(&pages), ..=5);

    let category = directory.ensure_category("New");
    let to_update =
        |text: &String| Update::Upsert(create_example(text, create_chosen_label(category)));
    trainer.update(&directory.tree, generate_texts(20, 6, 1).iter().map(to_update).collect());
    let predictions = trainer.model().classify_all(&pages);
    assert!(predictions[..40].iter().all(|page| page.get_top_proposal().category == category));
    assert_filed(&predictions[..40], 10..);
    assert_filed(&predictions[40..], ..=5);
}

#[test]
fn category_known_only_by_its_name_takes_no_off_topic_pages() {
    let mut directory = TestDirectory::from_topics(&TOPICS);
    let category = directory.ensure_category("Sourdough");
    let model = directory.fit_trainer().model();
    let named = ["Sourdough", "Sourdough starter", "Baking sourdough"].map(create_page);
    let off_topic = (20..25).flat_map(|topic| generate_pages(topic, 20, 9));
    let pages: Vec<_> =
        named.into_iter().chain(generate_on_topic_pages(10)).chain(off_topic).collect();
    let predictions = model.classify_all(&pages);
    assert!(predictions[..3].iter().all(|page| page.get_top_proposal().category == category));
    assert_filed(&predictions[3..43], 36..);
    assert_filed(&predictions[43..], ..=2);
}

#[test]
fn saved_model_classifies_a_batch_alike() {
    let model = TestDirectory::from_topics(&TOPICS).fit_trainer().model();
    let loaded = Model::read(&serialize_model(&model)[..], None).expect("a valid model");
    let pages = [generate_on_topic_pages(10), generate_near_pages(20, 60)].concat();
    assert_eq!(loaded.classify_all(&pages), model.classify_all(&pages));
}

#[test]
fn options_restrict_the_branch_and_shift_the_confidence() {
    let mut directory = TestDirectory::from_topics(&TOPICS);
    let model = directory.fit_trainer().model();
    let page = &generate_pages(1, 1, 9)[0];
    let classify = |options| model.classify_with(page, &options);
    let default = ClassifyOptions::default();
    assert_eq!(classify(default).assigned.category, directory.ensure_category("A/One"));

    let within = directory.ensure_category("B");
    let alternatives = classify(ClassifyOptions { within, ..default }).alternatives;
    assert_eq!(alternatives.len(), 2);
    assert!(alternatives.iter().all(|other| directory.tree.is_within(other.category, within)));
    let shifted = classify(ClassifyOptions { logit_offset: -20.0, ..default });
    assert_eq!(shifted.assigned.category, CategoryId::ROOT);
}
