//! Recommendations for moderators: pages to label, and listings that are probably mislabelled.

mod active_learning;
mod audit;
mod candidate;
mod confusion;
mod coverage;
mod halves;

pub use active_learning::{LabelQuery, QueryStrategy};
pub use audit::{LabelAudit, SuspectedMislabel};
pub use confusion::ConfusionMatrix;
pub use halves::UncertaintyKind;
