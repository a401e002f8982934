//! Parameters of one classification.

use hamcod_core::CategoryId;

use super::BatchProfile;

#[derive(Clone, Copy)]
pub struct ClassifyOptions<'a> {
    /// Never predicted, though their descendants may be.
    pub excluded: &'a [CategoryId],
    /// The page is assumed to belong to this branch, so confidences are conditional on that.
    pub within: CategoryId,
    /// Overrides the target precision of every branch.
    pub precision: Option<f32>,
    /// The search may reach fewer categories.
    pub max_alternatives: usize,
    /// Added to the log-odds of every confidence, before it is compared with the threshold.
    pub logit_offset: f32,
    /// The pages that arrived with this one. Ignored unless `within` is the root.
    pub batch: Option<&'a BatchProfile>,
}

impl Default for ClassifyOptions<'_> {
    fn default() -> Self {
        Self {
            excluded: &[],
            within: CategoryId::ROOT,
            precision: None,
            max_alternatives: 5,
            logit_offset: 0.0,
            batch: None,
        }
    }
}
