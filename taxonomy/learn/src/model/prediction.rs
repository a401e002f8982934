//! The model's prediction for one page.

use hamcod_core::{CategoryId, Proposal, Tree};

#[derive(Clone, Debug, PartialEq)]
pub struct CategoryPrediction {
    /// The deepest category that meets its confidence threshold, or the root if there is none.
    pub assigned: Proposal,
    /// The most likely exact categories, best first. Empty if the page has neither a known word nor
    /// an embedding.
    pub alternatives: Vec<Proposal>,
    /// Whether the page is classified as off topic.
    pub off_topic: bool,
    /// The probability that the page is on topic.
    pub(super) on_topic_confidence: f32,
    /// The confidence for the branch of each other category that the search reached.
    pub(super) other_confidences: Vec<Proposal>,
}

impl CategoryPrediction {
    pub const NONE: Self = Self {
        assigned: Proposal::NONE,
        alternatives: Vec::new(),
        off_topic: false,
        on_topic_confidence: 0.0,
        other_confidences: Vec::new(),
    };

    /// Returns the most likely category, regardless of its confidence.
    pub fn get_top_proposal(&self) -> Proposal {
        self.alternatives.first().copied().unwrap_or(Proposal::NONE)
    }

    /// Returns the confidence that the page is in `category` or a descendant.
    pub fn get_branch_confidence(&self, category: CategoryId, tree: &Tree) -> f32 {
        if category.is_root() {
            return self.on_topic_confidence;
        }
        // `tree` may be newer than the model, with `category` as a new ancestor of a reached one.
        let within = self
            .other_confidences
            .iter()
            .chain(&self.alternatives)
            .filter(|proposal| tree.is_within(proposal.category, category));
        within.map(|proposal| proposal.confidence).fold(0.0, f32::max)
    }
}
