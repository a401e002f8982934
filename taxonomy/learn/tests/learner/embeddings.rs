//! Training and classification with sentence embeddings.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use hamcod_learn::{Embedder, Error, Model, Settings, Trainer, Update};

use crate::fixture::{
    BREAD, CHEESE, TENNIS, TestDirectory, create_chosen_label, create_example, create_page,
    serialize_model,
};
use crate::mock_embedder::MockEmbedder;

fn fit_with_embedder(directory: &TestDirectory, embedder: Arc<dyn Embedder>) -> Trainer {
    Trainer::fit_with_embedder(
        &directory.tree,
        &directory.examples,
        &Settings::default(),
        Some(embedder),
    )
}

#[test]
fn page_with_no_known_word_is_classified_by_its_embedding() {
    let directory = TestDirectory::with_food_and_sport();
    let model = fit_with_embedder(&directory, MockEmbedder::with_name("a")).model();
    assert_eq!(
        directory.predict_best_path(&directory.fit_trainer().model(), "gouda camembert"),
        ""
    );
    assert_eq!(directory.predict_best_path(&model, "gouda camembert"), "Food/Cheese");
    assert_eq!(directory.predict_best_path(&model, "deuce tiebreak"), "Sport/Tennis");
    assert_eq!(directory.predict_best_path(&model, " … "), "");
    for unrelated_text in ["xqzt vvkpw jjhd", "mortgage loans", "zzzz"] {
        assert_eq!(directory.predict_filed_path(&model, unrelated_text), "", "{unrelated_text}");
    }
}

#[test]
fn many_pages_are_embedded_in_one_call() {
    let mut directory = TestDirectory::with_food_and_sport();
    let embedder = MockEmbedder::with_name("a");
    let model = fit_with_embedder(&directory, embedder.clone()).model();
    let pages: Vec<_> =
        (0..600).map(|index| create_page(["gouda", "brioche", "soccer"][index % 3])).collect();
    embedder.call_count.store(0, Ordering::Relaxed);
    let predictions = model.classify_all(&pages);
    let fits = model.compute_fit_scores(&pages, directory.ensure_category("Food/Cheese"));
    assert_eq!(embedder.call_count.load(Ordering::Relaxed), 2);
    assert_eq!(predictions[598].assigned.category, directory.ensure_category("Food/Bread"));
    assert!(fits[597] > 0.5 && fits[598] < 0.5 && fits[599] < 0.5, "{:?}", &fits[597..]);
}

#[test]
fn category_without_examples_is_predicted_from_its_name() {
    let mut directory = TestDirectory::with_food_and_sport();
    let mut trainer = fit_with_embedder(&directory, MockEmbedder::with_name("a"));
    let fencing = directory.ensure_category("Sport/Fencing");
    trainer.update(&directory.tree, Vec::new());
    assert_eq!(directory.predict_best_path(&trainer.model(), "sabre and foil"), "Sport/Fencing");
    assert!(trainer.model().needs_examples(fencing));

    directory.examples.clear();
    let names_only_model = fit_with_embedder(&directory, MockEmbedder::with_name("a")).model();
    assert_eq!(
        directory.predict_best_path(&names_only_model, "brioche and ciabatta"),
        "Food/Bread"
    );
}

#[test]
fn saved_model_requires_its_embedder_and_resumes_identically() {
    let mut directory = TestDirectory::with_food_and_sport();
    let mut original = fit_with_embedder(&directory, MockEmbedder::with_name("a"));
    let [with_embedder, without_embedder] =
        [original.model(), directory.fit_trainer().model()].map(|model| serialize_model(&model));
    let read = |bytes: &[u8], name| Model::read(bytes, Some(MockEmbedder::with_name(name)));
    assert_eq!(Model::read(&with_embedder[..], None).err(), Some(Error::Embedder("a".into())));
    assert_eq!(read(&with_embedder, "b").err(), Some(Error::Embedder("a".into())));
    assert!(read(&without_embedder, "a").expect("just written").embedder().is_none());

    let loaded = Arc::new(read(&with_embedder, "a").expect("just written"));
    let mut resumed = Trainer::resume(loaded, &directory.tree, [&directory.examples]);
    let label = create_chosen_label(directory.ensure_category("Food/Bread"));
    let predictions = [&mut original, &mut resumed].map(|trainer| {
        trainer.update(
            &directory.tree,
            vec![Update::Upsert(create_example("banking", label.clone()))],
        );
        trainer.model().classify(&create_page("mortgage loans"), &[])
    });
    assert_eq!(predictions[0], predictions[1]);
    assert_eq!(predictions[0].get_top_proposal().category, directory.ensure_category("Food/Bread"));
}

#[test]
fn new_category_among_large_ones_gets_pages_matching_its_description() {
    let mut directory = TestDirectory::default();
    for number in 0..600 {
        let (path, texts) = [("Bread", BREAD), ("Cheese", CHEESE), ("Tennis", TENNIS)][number % 3];
        directory.add_listing(path, &format!("{} {number}", texts[number % 5]));
    }
    let mut trainer = fit_with_embedder(&directory, MockEmbedder::with_name("a"));
    let money = directory.ensure_category("Money");
    directory.edit_category(money, |category| category.description = "Banking and loans".into());
    trainer.update(&directory.tree, Vec::new());
    let model = trainer.model();
    assert_eq!(directory.predict_best_path(&model, "Your first mortgage"), "Money");
    assert_eq!(directory.predict_best_path(&model, "Your first brioche"), "Bread");
    assert!(
        model.needs_examples(money) && !model.needs_examples(directory.ensure_category("Bread"))
    );
}
