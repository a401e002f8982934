//! The training label that people's decisions give a page.

use crate::{CategoryId, Provenance};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrainingLabel {
    /// People listed the page in each of these categories.
    Positive(Vec<(CategoryId, Provenance)>),
    /// People removed the page from these categories, and listed it nowhere else.
    Negative(Vec<CategoryId>),
    /// The page is outside the scope of the directory.
    OffTopic,
}
