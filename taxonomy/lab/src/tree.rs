//! Trains the production classifier and runs it on a test set.

use hamcod_core::CategoryPath;
use hamcod_learn::{LabelledDocument, Settings, Trainer, build_examples};

/// One category for each test page.
pub struct Predictions {
    pub most_likely: Vec<CategoryPath>,
    /// The deepest category that meets the precision target.
    pub filed: Vec<CategoryPath>,
}

pub fn train_and_predict(train: Vec<LabelledDocument>, test: &[LabelledDocument]) -> Predictions {
    let (tree, examples) = build_examples(train, Vec::new());
    let model = Trainer::fit(&tree, &examples, &Settings::default()).model();
    let documents: Vec<_> = test.iter().map(|page| page.document.clone()).collect();
    let (most_likely, filed) = (model.classify_all(&documents).iter())
        .map(|prediction| {
            (
                tree.path(prediction.get_top_proposal().category),
                tree.path(prediction.assigned.category),
            )
        })
        .unzip();
    Predictions { most_likely, filed }
}

pub fn collect_categories(pages: &[LabelledDocument]) -> Vec<CategoryPath> {
    pages.iter().map(|page| page.category.clone()).collect()
}
