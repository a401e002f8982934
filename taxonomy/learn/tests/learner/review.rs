//! Disputed listings, and categories that are confused with each other.

use hamcod_core::{CategoryId, Provenance, TrainingLabel};
use hamcod_learn::Update;

use crate::fixture::{TestDirectory, create_chosen_label, create_imported_label};

#[test]
fn misfiled_listing_is_disputed_unless_a_person_chose_it() {
    let mut directory =
        TestDirectory::from_topics(&[("X/A", 0), ("X/B", 1), ("Y/C", 2), ("Y/D", 3)]);
    let [correct, wrong] = ["X/A", "Y/D"].map(|path| directory.ensure_category(path));
    directory.examples[0].label = create_imported_label(wrong);
    directory.examples[1].label = create_chosen_label(wrong);
    let both_listings = [correct, wrong].map(|id| (id, Provenance::Imported));
    directory.examples[2].label = TrainingLabel::Positive(both_listings.to_vec());
    let mut trainer = directory.fit_trainer();
    let snapshot = trainer.snapshot();
    let misfiled = directory.examples[0].page;
    trainer.update(&directory.tree, vec![Update::Remove(misfiled)]);

    let disputes = snapshot.audit_labels(&directory.tree).mislabels;
    let actual =
        disputes.iter().map(|dispute| (dispute.page, dispute.listed, dispute.proposed.category));
    assert_eq!(actual.collect::<Vec<_>>(), [(misfiled, wrong, correct)]);
    assert_eq!(trainer.snapshot().audit_labels(&directory.tree).mislabels, []);
}

#[test]
fn siblings_on_one_topic_are_confused_in_cross_validation() {
    let mut directory = TestDirectory::from_topics(&[("A", 0), ("B", 1), ("C", 1)]);
    let [a, b, c] = ["A", "B", "C"].map(|path| directory.ensure_category(path));
    let review = directory.fit_trainer().snapshot().audit_labels(&directory.tree);
    let confusion = &review.confusion_matrices[&CategoryId::ROOT];
    assert_eq!(confusion.classes, [a, b, c]);
    assert_eq!(confusion.cells[0], (0, 0, 40));
    assert_eq!(confusion.cells.iter().map(|cell| cell.2).sum::<u32>(), 120);
    // A model evaluated on its own training pages would have memorized them, and score above
    // chance.
    let pairs = confusion.find_confused_pairs();
    std::assert_matches!(pairs[..], [(x, y, 0.35..)] if (x, y) == (b, c));
}

#[test]
fn empty_directory_has_nothing_to_review() {
    let directory = TestDirectory::default();
    assert_eq!(
        directory.fit_trainer().snapshot().audit_labels(&directory.tree),
        Default::default()
    );
}
