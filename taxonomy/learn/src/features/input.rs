//! The input of the SVMs for one page.

use super::Feature;
use crate::Embedding;

#[derive(Clone, Copy)]
pub struct ModelInput<'a> {
    pub features: &'a [Feature],
    pub embedding: Option<&'a Embedding>,
}

impl ModelInput<'_> {
    pub fn is_empty(self) -> bool {
        self.features.is_empty() && self.embedding.is_none()
    }
}
