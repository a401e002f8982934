//! Classification in category trees of various shapes.

use hamcod_core::{CategoryId, Document, Provenance, TrainingLabel};
use hamcod_learn::{BatchProfile, CategoryPrediction, ClassifyOptions, Model, Settings, Trainer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixture::{BREAD, CHEESE, FOOTBALL, TENNIS, TestDirectory, create_example, create_page};

#[test]
fn empty_model_files_nothing() {
    for model in [Model::default().into(), TestDirectory::default().fit_trainer().model()] {
        assert_eq!(model.classify(&create_page("bread"), &[]), CategoryPrediction::NONE);
        assert_eq!(model.node_count(), 0);
        assert!(model.needs_refit(1) && !model.needs_refit(0));
    }
}

#[test]
fn clear_pages_are_filed_and_others_stay_in_the_inbox() {
    let two_categories =
        TestDirectory::from_listings(&[("Food/Bread", &BREAD), ("Sport/Tennis", &TENNIS)]);
    for directory in [two_categories, TestDirectory::with_food_and_sport()] {
        let model = directory.fit_trainer().model();
        assert_eq!(
            directory.predict_filed_path(&model, "Baking bread with rye flour"),
            "Food/Bread"
        );
        assert_eq!(
            directory.predict_filed_path(&model, "A tennis racket for your serve"),
            "Sport/Tennis"
        );
        assert_eq!(model.classify(&create_page("zxqv wvkj the of"), &[]), CategoryPrediction::NONE);
        let unrelated_text =
            "Mortgage rates, pension funds and insurance quotes for a new home buyer";
        assert_eq!(directory.predict_filed_path(&model, unrelated_text), "");
    }
}

#[test]
fn page_ambiguous_between_children_is_filed_in_the_parent() {
    let mut directory = TestDirectory::with_food_and_sport();
    let model = directory.fit_trainer().model();
    let text = "Bread and cheese: flour, dough, milk and rennet";
    assert_eq!(directory.predict_filed_path(&model, text), "Food");
    let prediction = model.classify(&create_page(text), &[]);
    let [food, bread, sport] = ["Food", "Food/Bread", "Sport"].map(|path| {
        prediction.get_branch_confidence(directory.ensure_category(path), &directory.tree)
    });
    assert!(food > bread && bread > sport, "{food} {bread} {sport}");
}

#[test]
fn excluded_categories_are_never_predicted() {
    let mut directory = TestDirectory::with_food_and_sport();
    let model = directory.fit_trainer().model();
    let [food, bread, cheese] =
        ["Food", "Food/Bread", "Food/Cheese"].map(|path| directory.ensure_category(path));
    for excluded in
        [&[food][..], &[bread], &[food, bread], &[bread, cheese], &[food, bread, cheese]]
    {
        for text in [BREAD[0], "Bread and cheese: flour, dough, milk and rennet"] {
            let prediction = model.classify(&create_page(text), excluded);
            assert!(!prediction.alternatives.is_empty());
            for proposal in prediction.alternatives.iter().chain([&prediction.assigned]) {
                assert!(!excluded.contains(&proposal.category), "{excluded:?}: {prediction:?}");
            }
        }
    }
    assert_eq!(model.classify(&create_page(BREAD[0]), &[food]).assigned.category, bread);
}

#[test]
fn page_can_be_filed_in_an_inner_category_below_a_single_child_chain() {
    let directory =
        TestDirectory::from_listings(&[("A/B/Sport", &FOOTBALL), ("A/B/Sport/C/Tennis", &TENNIS)]);
    let model = directory.fit_trainer().model();
    assert_eq!(model.node_count(), 1);
    assert_eq!(directory.predict_filed_path(&model, "Football match goals"), "A/B/Sport");
    assert_eq!(directory.predict_filed_path(&model, "Tennis court rackets"), "A/B/Sport/C/Tennis");
}

#[test]
fn category_with_one_page_or_none_can_be_predicted() {
    let mut directory = TestDirectory::with_food_and_sport();
    directory.add_listing("Sport/Sailing", "Dinghy regattas and yacht rigging");
    let id = directory.ensure_category("Science/Astronomy");
    directory.edit_category(id, |category| {
        category.description = "Telescopes, planets and galaxies".into()
    });
    let model = directory.fit_trainer().model();
    assert_eq!(directory.predict_best_path(&model, "Rigging a dinghy"), "Sport/Sailing");
    assert_eq!(directory.predict_best_path(&model, "A telescope for planets"), "Science/Astronomy");
}

#[test]
fn small_category_is_not_dominated_by_a_large_sibling() {
    let mut directory = TestDirectory::from_listings(&[("Tennis", &TENNIS[..2])]);
    for (number, text) in FOOTBALL.iter().cycle().take(500).enumerate() {
        directory.add_listing("Football", &format!("{text}, reviewed by fan{number}"));
    }
    let model = directory.fit_trainer().model();
    assert_eq!(directory.predict_best_path(&model, "Backhand news and rackets"), "Tennis");
}

#[test]
fn long_page_is_filed_by_a_model_trained_on_short_descriptions() {
    let directory = TestDirectory::with_food_and_sport();
    let filler: String = (0..3000).map(|number| format!("filler{number} ")).collect();
    let document = Document {
        title: "Cheddar cheese".into(),
        text: format!("Milk and rennet make curds. {filler}"),
        ..Document::default()
    };
    let prediction = directory.fit_trainer().model().classify(&document, &[]);
    assert_eq!(directory.tree.name(prediction.get_top_proposal().category), "Cheese");
    assert!(!prediction.assigned.category.is_root(), "{prediction:?}");
}

#[test]
fn model_trained_only_on_corrections_files_clear_pages() {
    let mut directory = TestDirectory::with_food_and_sport();
    for example in &mut directory.examples {
        if let TrainingLabel::Positive(listings) = &mut example.label {
            listings[0].1 = Provenance::Chosen;
        }
    }
    let model = directory.fit_trainer().model();
    assert_eq!(directory.predict_filed_path(&model, "Baking bread with rye flour"), "Food/Bread");
}

#[test]
fn page_listed_twice_trains_both_categories() {
    let mut directory = TestDirectory::with_food_and_sport();
    let both = ["Food/Cheese", "Sport/Tennis"].map(|path| directory.ensure_category(path));
    let training_label =
        TrainingLabel::Positive(both.map(|id| (id, Provenance::Imported)).to_vec());
    directory.examples.push(create_example("Strawberries and cream", training_label));
    let prediction =
        directory.fit_trainer().model().classify(&create_page("strawberries, cream"), &[]);
    let best: Vec<_> =
        prediction.alternatives[..2].iter().map(|alternative| alternative.category).collect();
    assert!(both.iter().all(|id| best.contains(id)), "{prediction:?}");
}

#[test]
fn node_supports_two_thousand_children() {
    let mut directory = TestDirectory::default();
    for child in 0..2000 {
        directory.add_listing(&format!("Towns/{child}"), &format!("visit t{child}x"));
    }
    let model = directory.fit_trainer().model();
    for child in [0, 15, 16, 1999] {
        assert_eq!(
            directory.predict_best_path(&model, &format!("t{child}x")),
            format!("Towns/{child}")
        );
    }
}

#[test]
fn off_topic_examples_reject_similar_pages() {
    let mut directory = TestDirectory::from_listings(&[("Bread", &BREAD), ("Cheese", &CHEESE)]);
    let spam = "Cheap bread machines, discount coupons and casino bonuses";
    directory.examples.push(create_example(spam, TrainingLabel::OffTopic));
    directory
        .examples
        .push(create_example("Casino coupons: cheap discount offers", TrainingLabel::OffTopic));
    let model = directory.fit_trainer().model();
    let prediction = model.classify(&create_page("Discount casino coupons for cheap bread"), &[]);
    assert!(prediction.off_topic && prediction.assigned.category.is_root(), "{prediction:?}");
    assert_eq!(directory.predict_filed_path(&model, "Baking bread with rye flour"), "Bread");
}

#[test]
fn other_languages_and_scripts_are_filed() {
    let directory = TestDirectory::from_listings(&[
        ("1", &["Die Häuser und die Gärten", "東京の天気予報", "Рецепты хлеба"]),
        ("2", &["Die Züge und die Bahnhöfe", "野球の試合結果", "Новости футбола"]),
    ]);
    let model = directory.fit_trainer().model();
    for (text, category) in
        [("Das ist ein Zug", "2"), ("明日の天気", "1"), ("野球", "2"), ("рецептов", "1")]
    {
        assert_eq!(directory.predict_best_path(&model, text), category, "{text}");
    }
}

#[test]
fn stop_words_and_stem_exceptions_are_applied() {
    let directory = TestDirectory::with_food_and_sport();
    let is_recognized = |settings: &Settings, text| {
        let model = Trainer::fit(&directory.tree, &directory.examples, settings).model();
        model.classify(&create_page(text), &[]) != CategoryPrediction::NONE
    };
    let settings = Settings {
        stop_words: vec!["Rennet".into()],
        stem_exceptions: vec!["goals".into()],
        ..Settings::default()
    };
    for text in ["rennet", "goal"] {
        assert!(
            is_recognized(&Settings::default(), text) && !is_recognized(&settings, text),
            "{text}"
        );
    }
    assert!(is_recognized(&settings, "goals"));

    let model = Trainer::fit(&directory.tree, &directory.examples, &settings).model();
    let url_only = Document { url: "https://rennet.example".parse().ok(), ..create_page("") };
    assert_eq!(model.classify(&url_only, &[]), CategoryPrediction::NONE);
}

#[test]
fn page_with_only_a_url_is_classified() {
    let directory = TestDirectory::with_food_and_sport();
    let document =
        Document { url: "https://sourdoughbakers.example".parse().ok(), ..create_page("") };
    let prediction = directory.fit_trainer().model().classify(&document, &[]);
    assert_eq!(directory.tree.name(prediction.get_top_proposal().category), "Bread");
}

#[test]
fn explanation_terms_come_from_the_page() {
    let mut directory = TestDirectory::with_food_and_sport();
    let levels = ["Sport", "Sport/Tennis"].map(|path| directory.ensure_category(path));
    let model = directory.fit_trainer().model();
    let reasons = model.explain(&create_page("The RACKETS of zxqv, and a racket"), levels[1]);
    assert_eq!(reasons.iter().map(|reason| reason.category).collect::<Vec<_>>(), levels);
    assert!(reasons.iter().all(|reason| reason.terms == ["RACKETS"]), "{reasons:?}");
    assert!(model.explain(&create_page("tennis"), CategoryId(999)).is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn prediction_invariants_hold_for_any_directory(
        rows in prop::collection::vec(("[abc](/[abc]){0,3}", "([k-n]{2} ){0,6}"), 0..40),
        texts in prop::collection::vec("([k-n]{2} |\\PC){0,8}", 1..40),
    ) {
        let mut directory = TestDirectory::default();
        for (number, (path, text)) in rows.iter().enumerate() {
            directory.add_listing(path, &format!("{text} {number}"));
        }
        let model = directory.fit_trainer().model();
        let documents: Vec<_> = texts.iter().map(|text| create_page(text)).collect();
        let predictions = model.classify_all(&documents);
        directory.examples.reverse();
        prop_assert_eq!(&directory.fit_trainer().model().classify_all(&documents), &predictions);
        let batch = BatchProfile::fit(&model, &documents);
        let options = ClassifyOptions { batch: Some(&batch), ..ClassifyOptions::default() };
        for (document, prediction) in documents.iter().zip(&predictions) {
            prop_assert_eq!(&model.classify_with(document, &options), prediction);
            let alternatives = &prediction.alternatives;
            prop_assert!(alternatives.len() <= 5);
            prop_assert!(alternatives.is_sorted_by(|a, b| a.confidence >= b.confidence));
            prop_assert!(alternatives.iter().all(|alternative| !alternative.category.is_root() && alternative.confidence >= 0.0));
            prop_assert!(alternatives.iter().map(|alternative| alternative.confidence).sum::<f32>() <= 1.001);
            prop_assert!(directory.tree.is_within(prediction.get_top_proposal().category, prediction.assigned.category));
        }
    }
}
