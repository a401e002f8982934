//! A crawl's latest finds, which are the batch that its next ones are classified with.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use hamcod_core::Document;
use hamcod_learn::{BatchProfile, Model};

const MAX_PAGES: usize = 256;

#[derive(Default)]
pub struct RecentPages {
    documents: VecDeque<Document>,
    profile: BatchProfile,
    /// The model for which `profile` is valid.
    model: Weak<Model>,
    /// The number of documents added since `profile` was fitted.
    added_count: usize,
}

impl RecentPages {
    /// Adds `documents`, and returns the profile of the latest ones. It is fitted again once a
    /// third of them are new, which keeps the cost per page constant.
    pub fn update_profile(&mut self, model: &Arc<Model>, documents: &[Document]) -> &BatchProfile {
        self.documents.extend(documents.iter().cloned());
        self.documents.drain(..self.documents.len().saturating_sub(MAX_PAGES));
        self.added_count += documents.len();
        let model_pointer = Arc::downgrade(model);
        if 3 * self.added_count >= self.documents.len() || !self.model.ptr_eq(&model_pointer) {
            self.profile = BatchProfile::fit(model, self.documents.make_contiguous());
            self.model = model_pointer;
            self.added_count = 0;
        }
        &self.profile
    }
}
