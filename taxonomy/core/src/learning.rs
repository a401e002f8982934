//! What history records about a change's effect on the model.

use serde::{Deserialize, Serialize};

use crate::{CategoryId, PageId, Proposal, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learning {
    /// The answers from before the change, for the first few pages whose label it changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answers: Vec<RecordedAnswer>,
    /// The model's history entries that followed from training on the change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reclassifications: Vec<u64>,
}

/// Both models' answers for one page, since each audience may see only one of them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedAnswer {
    pub page: PageId,
    /// The category that the person chose or, if none, the one that they took the page from.
    pub category: CategoryId,
    pub public: ModelAnswer,
    pub complete: ModelAnswer,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelAnswer {
    pub most_likely: Proposal,
    /// The confidence that the page belongs in [`RecordedAnswer::category`] or beneath it.
    pub category_confidence: f32,
}
