//! Incremental updates: which nodes are retrained, and how predictions change.

use std::sync::Arc;

use hamcod_core::{Audience, CategoryId, Document, TrainingLabel};
use hamcod_learn::{Example, Model, Trainer, Update, list_affected_nodes};

use crate::fixture::{
    BREAD, TENNIS, TestDirectory, create_chosen_label, create_example, create_page,
};

const ROOT: CategoryId = CategoryId::ROOT;

#[test]
fn move_retrains_its_path_and_changes_the_prediction() {
    let mut directory = TestDirectory::with_food_and_sport();
    let [food, cheese] = ["Food", "Food/Cheese"].map(|path| directory.ensure_category(path));
    let mut trainer = directory.fit_trainer();
    let before = trainer.model();
    let moved = Update::Upsert(create_example(BREAD[1], create_chosen_label(cheese)));
    assert_eq!(trainer.update(&directory.tree, vec![moved.clone()]), [ROOT, food]);
    let labels = (Some(&directory.examples[1].label), Some(&create_chosen_label(cheese)));
    assert_eq!(
        list_affected_nodes(&directory.tree, Audience::ADMINS, labels.0, labels.1),
        [ROOT, food]
    );
    assert_eq!(directory.predict_best_path(&trainer.model(), BREAD[1]), "Food/Cheese");
    assert_eq!(directory.predict_best_path(&before, BREAD[1]), "Food/Bread");
    assert!(!trainer.model().needs_refit(1));

    let no_op_updates = vec![moved, Update::Remove(create_page("never learned").id())];
    assert_eq!(trainer.update(&directory.tree, no_op_updates), []);
}

#[test]
fn correction_of_a_long_page_holds_without_its_url() {
    let mut directory = TestDirectory::with_food_and_sport();
    directory.add_town_listings("Towns/", 40, 400);
    let mut trainer = directory.fit_trainer();
    let text: String = (0..900).map(|number| format!("w{number}x ")).collect();
    let without_url = Document { text: format!("county3 {text}"), ..Document::default() };
    let document = Document {
        url: "https://a-telling-address.example/town/hall".parse().ok(),
        ..without_url.clone()
    };
    let town = directory.ensure_category("Towns/25");
    let correction = Example { page: document.id(), document, label: create_chosen_label(town) };
    trainer.update(&directory.tree, vec![Update::Upsert(correction)]);
    assert_eq!(trainer.model().classify(&without_url, &[]).get_top_proposal().category, town);
}

#[test]
fn new_words_and_categories_apply_immediately_and_can_be_unlearned() {
    let mut directory = TestDirectory::with_food_and_sport();
    let mut trainer = directory.fit_trainer();
    let [sport, fencing] = ["Sport", "Sport/Fencing"].map(|path| directory.ensure_category(path));
    assert_eq!(trainer.update(&directory.tree, Vec::new()), [ROOT, sport]);
    assert_eq!(directory.predict_best_path(&trainer.model(), "fencing"), "Sport/Fencing");

    let added = create_example("Épée, sabre and foil", create_chosen_label(fencing));
    let before = trainer.model().classify(&create_page("tennis foil"), &[]);
    trainer.update(&directory.tree, vec![Update::Upsert(added.clone())]);
    assert_eq!(directory.predict_best_path(&trainer.model(), "sabres"), "Sport/Fencing");
    trainer.update(&directory.tree, vec![Update::Remove(added.page)]);
    assert_eq!(trainer.model().classify(&create_page("tennis foil"), &[]), before);
}

#[test]
fn negative_label_lowers_only_its_category() {
    let mut directory = TestDirectory::with_food_and_sport();
    let [sport, tennis] = ["Sport", "Sport/Tennis"].map(|path| directory.ensure_category(path));
    let mut trainer = directory.fit_trainer();
    let text = "Squash rackets and courts";
    let get_confidence = |model: Arc<Model>| {
        model.classify(&create_page(text), &[]).get_branch_confidence(tennis, &directory.tree)
    };
    let before = get_confidence(trainer.model());
    let negative_update =
        Update::Upsert(create_example(text, TrainingLabel::Negative(vec![tennis])));
    assert_eq!(trainer.update(&directory.tree, vec![negative_update]), [sport]);
    assert!(get_confidence(trainer.model()) < before - 0.2);
}

#[test]
fn negative_label_on_an_inner_category_does_not_affect_its_descendants() {
    let mut directory = TestDirectory::with_food_and_sport();
    directory.add_listing("Sport", "Sports equipment shop: rackets, balls and shoes");
    let [sport, tennis] = ["Sport", "Sport/Tennis"].map(|path| directory.ensure_category(path));
    let mut trainer = directory.fit_trainer();
    let text = "Tennis equipment shop: rackets, balls and shoes";
    assert_eq!(directory.predict_best_path(&trainer.model(), text), "Sport");
    let negative_update =
        Update::Upsert(create_example(text, TrainingLabel::Negative(vec![sport])));
    assert_eq!(trainer.update(&directory.tree, vec![negative_update]), [sport]);
    assert_eq!(
        trainer.model().classify(&create_page(text), &[]).get_top_proposal().category,
        tennis
    );
}

#[test]
fn moved_category_keeps_its_pages() {
    let mut directory = TestDirectory::with_food_and_sport();
    let [food, tennis] = ["Food", "Sport/Tennis"].map(|path| directory.ensure_category(path));
    let mut trainer = directory.fit_trainer();
    directory.edit_category(tennis, |category| category.parent = food);
    assert_eq!(trainer.update(&directory.tree, Vec::new()), [ROOT, food]);
    assert_eq!(directory.predict_best_path(&trainer.model(), TENNIS[0]), "Food/Tennis");
}

#[test]
fn resumed_trainer_matches_the_original() {
    let mut directory = TestDirectory::with_food_and_sport();
    let mut original = directory.fit_trainer();
    let mut resumed = Trainer::resume(original.model(), &directory.tree, [&directory.examples]);
    assert_eq!(resumed.update(&directory.tree, Vec::new()), []);

    let jam = directory.ensure_category("Food/Jam");
    let mut resumed = Trainer::resume(original.model(), &directory.tree, [&directory.examples]);
    let updates = vec![Update::Upsert(create_example("Marmalade", create_chosen_label(jam)))];
    assert_eq!(
        resumed.update(&directory.tree, updates.clone()),
        original.update(&directory.tree, updates)
    );
    let document = create_page("jam and marmalade on bread");
    assert_eq!(resumed.model().classify(&document, &[]), original.model().classify(&document, &[]));
}

#[test]
fn warm_started_large_node_learns_and_unlearns() {
    let mut directory = TestDirectory::default();
    directory.add_town_listings("Town ", 60, 3000);
    let mut trainer = directory.fit_trainer();
    let town = directory.ensure_category("Town 25");
    let examples = ["A fair in county3", "A market in county4", "A castle in county5"]
        .map(|text| create_example(text, create_chosen_label(town)));
    for example in &examples {
        trainer.update(&directory.tree, vec![Update::Upsert(example.clone())]);
    }
    trainer.update(&directory.tree, vec![Update::Remove(examples[1].page)]);
    let texts =
        ["A fair in county3", "A market in county4", "A castle in county5", "Visit county5"];
    assert_eq!(
        texts.map(|text| directory.predict_best_path(&trainer.model(), text)),
        ["Town 25", "Town 4", "Town 25", "Town 5"]
    );
}
