//! Trains with the default settings and an optional embedder.

use std::sync::Arc;

use hamcod_core::Tree;
use hamcod_learn::{
    Embedder, Evaluation, Example, LabelledDocument, Settings, Trainer, evaluate_with_embedder,
};

pub struct Learner {
    pub embedder: Option<Arc<dyn Embedder>>,
}

impl Learner {
    pub fn fit(&self, tree: &Tree, examples: &[Example]) -> Trainer {
        Trainer::fit_with_embedder(tree, examples, &Settings::default(), self.embedder.clone())
    }

    pub fn evaluate(
        &self,
        train: Vec<LabelledDocument>,
        test: Vec<LabelledDocument>,
    ) -> Evaluation {
        evaluate_with_embedder(train, Vec::new(), test, &Settings::default(), self.embedder.clone())
    }
}
