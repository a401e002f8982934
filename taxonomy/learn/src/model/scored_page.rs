//! A page's result among the existing categories, before it is known whether it belongs in any.

use hamcod_core::{CategoryId, Proposal};

use super::{BatchProfile, CategoryPrediction, ClassifyOptions, Model};

pub struct ScoredPage {
    /// Nothing is assigned yet.
    pub prediction: CategoryPrediction,
    /// The steps of the best path at which the page may be listed, from the bottom up.
    pub candidates: Vec<Candidate>,
    /// See `OutlierScores::strength`.
    pub strength: Option<f32>,
}

pub struct Candidate {
    /// An inner category is correct for any page in its branch, so this confidence can be higher
    /// than `step_confidence`.
    pub proposal: Proposal,
    pub step_confidence: f32,
}

impl ScoredPage {
    pub fn get_best_category(&self) -> CategoryId {
        self.prediction.get_top_proposal().category
    }

    /// Whether the page resembles the off-topic examples.
    pub fn is_off_topic(&self) -> bool {
        self.prediction.off_topic
    }

    /// From the top down.
    pub fn iter_path_confidences(&self) -> impl Iterator<Item = f32> {
        self.candidates.iter().rev().map(|candidate| candidate.step_confidence)
    }

    /// Assigns the deepest category that meets the thresholds of both `model` and `batch`.
    pub fn into_prediction(
        self,
        model: &Model,
        batch: &BatchProfile,
        on_topic_probability: f32,
        options: &ClassifyOptions,
    ) -> CategoryPrediction {
        let Self { mut prediction, candidates, .. } = self;
        let odds_divisor = (-options.logit_offset).exp();
        let adjust = |confidence: f32| {
            let confidence = confidence * on_topic_probability;
            confidence / (confidence + (1.0 - confidence) * odds_divisor)
        };
        let held_out_curve = &model.calibration.precision_curve;
        let target_override = options
            .precision
            .map(|precision| (precision, held_out_curve.find_threshold(precision)));
        let is_confident = |candidate: &&Candidate| {
            let confidence = adjust(candidate.step_confidence);
            let target = target_override
                .or_else(|| model.tree_snapshot.get_target(candidate.proposal.category));
            target.is_some_and(|(precision, threshold)| {
                confidence >= threshold && confidence >= batch.find_threshold(precision)
            })
        };
        if !prediction.off_topic
            && let Some(candidate) = candidates.iter().find(is_confident)
        {
            prediction.assigned = candidate.proposal;
        }
        let proposals = prediction.alternatives.iter_mut().chain(&mut prediction.other_confidences);
        for proposal in proposals.chain([&mut prediction.assigned]) {
            proposal.confidence = adjust(proposal.confidence);
        }
        prediction.on_topic_confidence = adjust(prediction.on_topic_confidence);
        prediction
    }
}
