//! Saving and loading a model.

use hamcod_core::TrainingLabel;
use hamcod_learn::{Error, Model, Update};

use crate::fixture::{CHEESE, TestDirectory, create_example, create_page, serialize_model};

#[test]
fn loaded_model_predicts_identically_and_keeps_its_staleness() {
    let directory = TestDirectory::with_food_and_sport();
    let mut trainer = directory.fit_trainer();
    let spam = |number| {
        Update::Upsert(create_example(&format!("casino {number}"), TrainingLabel::OffTopic))
    };
    trainer.update(&directory.tree, (0..10).map(spam).collect());
    let loaded = Model::read(&serialize_model(&trainer.model())[..], None).expect("just written");
    let documents = [create_page(CHEESE[0]), create_page("casino")];
    assert_eq!(loaded.classify_all(&documents), trainer.model().classify_all(&documents));
    assert!(loaded.needs_refit(1) && !loaded.needs_refit(0));
}

#[test]
fn corrupt_bytes_are_rejected() {
    let bytes = serialize_model(&TestDirectory::with_food_and_sport().fit_trainer().model());
    for index in (0..20).chain((20..bytes.len()).step_by(997)) {
        let mut flipped = bytes.clone();
        flipped[index] ^= 1;
        assert!(
            Model::read(&flipped[..], None).is_err() && Model::read(&bytes[..index], None).is_err(),
            "{index}"
        );
    }
    let wrong_format = Model::read(&b"{\"not\": \"a model\"}"[..], None);
    assert_eq!(wrong_format.err(), Some(Error::File(hamcod_frames::Error::WrongMagic)));
}
