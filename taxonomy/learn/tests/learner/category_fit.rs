//! Scores of how well pages fit a category.

use hamcod_core::CategoryId;
use hamcod_learn::Model;

use crate::fixture::{BREAD, CHEESE, TENNIS, TestDirectory, create_page};

#[test]
fn unrelated_page_scores_below_an_unknown_page_and_keyword_stuffing_gains_nothing() {
    let mut directory = TestDirectory::with_food_and_sport();
    let bread = directory.ensure_category("Food/Bread");
    let model = directory.fit_trainer().model();
    let documents = [BREAD[0], &BREAD.join(" "), "zxqv", CHEESE[0], TENNIS[0]].map(create_page);
    let fits = model.compute_fit_scores(&documents, bread);
    std::assert_matches!(fits[..], [1.0, 1.0, 0.5, ..0.3, ..0.3]);
    assert_eq!(model.compute_fit_scores(&documents, CategoryId(999)), [0.5; 5]);
    assert_eq!(Model::default().compute_fit_scores(&documents, bread), [0.5; 5]);
}
