//! Training and review while categories are merged and deleted.

use hamcod_core::{CategoryId, TrainingLabel, Tree};
use hamcod_learn::{Example, Trainer, Update};

use crate::fixture::{TENNIS, TestDirectory, create_example, create_imported_label, create_page};

fn remove_subtree(tree: &Tree, branch: CategoryId) -> Tree {
    let kept = tree.categories().filter(|category| !tree.is_within(category.id, branch));
    Tree::from_categories(kept.cloned().collect()).expect("still a tree")
}

#[test]
fn deleted_category_is_never_predicted_even_if_labels_refer_to_it() {
    for path in ["Sport/Tennis", "Sport", "Food/Bread"] {
        let mut directory = TestDirectory::with_food_and_sport();
        let deleted = directory.ensure_category(path);
        directory
            .examples
            .push(create_example("Squash courts", TrainingLabel::Negative(vec![deleted])));
        let original = directory.fit_trainer();
        let tree = remove_subtree(&directory.tree, deleted);
        let review = original.snapshot().audit_labels(&tree);
        assert!(
            review
                .confusion_matrices
                .values()
                .all(|confusion| !confusion.classes.contains(&deleted))
        );

        let resumed = Trainer::resume(original.model(), &tree, [&directory.examples]);
        let refitted = Trainer::fit(&tree, &directory.examples, original.model().settings());
        for mut trainer in [original, resumed, refitted] {
            trainer.update(&tree, Vec::new());
            for Example { document, .. } in &directory.examples {
                let prediction = trainer.model().classify(document, &[]);
                let mut proposals = prediction.alternatives.iter().chain([&prediction.assigned]);
                assert!(
                    proposals.all(|proposal| tree.get(proposal.category).is_some()),
                    "{prediction:?}"
                );
            }
        }
    }
}

#[test]
fn pages_of_a_merged_category_train_the_target_category() {
    let mut directory = TestDirectory::with_food_and_sport();
    let [cheese, tennis] =
        ["Food/Cheese", "Sport/Tennis"].map(|path| directory.ensure_category(path));
    let tree = remove_subtree(&directory.tree, tennis);
    let mut trainer =
        Trainer::resume(directory.fit_trainer().model(), &tree, [&directory.examples]);
    let merged = |text| create_example(text, create_imported_label(cheese));
    trainer.update(&tree, TENNIS.map(merged).map(Update::Upsert).to_vec());
    let prediction = trainer.model().classify(&create_page("tennis rackets"), &[]);
    assert_eq!(prediction.get_top_proposal().category, cheese);
}
