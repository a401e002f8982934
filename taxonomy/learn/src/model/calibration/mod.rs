//! Maps margins to confidences, and a target precision to a threshold, using held-out pages.

mod logistic;
mod outlier;
mod precision_curve;
mod signals;

use logistic::LogisticRegression;
use outlier::OutlierDetector;
pub use outlier::OutlierScores;
pub use precision_curve::PrecisionCurve;
use serde::{Deserialize, Serialize};
use signals::{PRIOR, Signals, extract_signals};

use crate::model::open_set::StrengthReference;
use crate::model::search::{Step, TreeSearch};

/// Fraction of a node's probability mass reserved for children that the search did not reach.
const UNEXPLORED_FRACTION: f32 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    logistic: LogisticRegression,
    pub precision_curve: PrecisionCurve,
    pub outlier_detector: OutlierDetector,
    pub strengths: StrengthReference,
}

/// The model's result on one held-out page.
pub struct HoldoutResult {
    /// The choices on the best path, from the top down, and whether each was correct.
    choices: Vec<(Signals, bool)>,
    outlier_scores: OutlierScores,
    is_off_topic: bool,
}

impl HoldoutResult {
    pub fn from_on_topic(search: &TreeSearch, is_correct: impl Fn(&Step) -> bool) -> Self {
        let mut choices: Vec<_> = search
            .iter_best_choices()
            .map(|step| (extract_signals(search, step), is_correct(step)))
            .collect();
        choices.reverse();
        Self { choices, outlier_scores: OutlierScores::from_search(search), is_off_topic: false }
    }

    pub fn from_off_topic(search: &TreeSearch) -> Self {
        Self {
            choices: Vec::new(),
            outlier_scores: OutlierScores::from_search(search),
            is_off_topic: true,
        }
    }
}

impl Default for Calibration {
    fn default() -> Self {
        Self::fit(&[])
    }
}

impl Calibration {
    pub fn fit(results: &[HoldoutResult]) -> Self {
        let [on_topic, off_topic] = [false, true].map(|is_off_topic| {
            let group = results.iter().filter(|result| result.is_off_topic == is_off_topic);
            group.map(|result| result.outlier_scores).collect::<Vec<_>>()
        });
        let outlier_detector = OutlierDetector::fit(&on_topic, &off_topic);
        let strengths: Vec<_> = on_topic.iter().filter_map(|scores| scores.strength).collect();
        let choices: Vec<_> = results.iter().flat_map(|result| &result.choices).copied().collect();
        let logistic = PRIOR.refine(&choices);
        let mut precision_curve = PrecisionCurve::for_holdout();
        for result in
            results.iter().filter(|result| !outlier_detector.is_outlier(result.outlier_scores))
        {
            let mut confidence = 1.0f32;
            precision_curve.add(result.choices.iter().map(|(signals, is_correct)| {
                confidence = confidence.min(logistic.predict_probability(signals));
                (confidence, f32::from(*is_correct))
            }));
        }
        Self {
            logistic,
            precision_curve,
            outlier_detector,
            strengths: StrengthReference::fit(&strengths),
        }
    }

    /// Fills `confidences` with one value per search step. Steps on the best path are calibrated,
    /// and their siblings divide the remaining probability.
    pub fn compute_confidences(
        &self,
        search: &TreeSearch,
        outlier_scores: OutlierScores,
        confidences: &mut Vec<f32>,
    ) {
        confidences.clear();
        confidences.push(self.outlier_detector.get_inlier_confidence(outlier_scores));
        for siblings in search.steps[1..].chunk_by(|a, b| a.parent == b.parent) {
            let Step { parent, was_choice, .. } = siblings[0];
            let parent_confidence = confidences[parent];
            if !was_choice {
                confidences.push(parent_confidence);
                continue;
            }
            let best = siblings.iter().find(|step| step.is_best);
            let calibrated = best.map_or(0.0, |best| {
                self.logistic
                    .predict_probability(&extract_signals(search, best))
                    .min(parent_confidence)
            });
            let other_mass: f32 =
                siblings.iter().filter(|step| !step.is_best).map(|step| step.mass).sum();
            let confidence_per_mass = (parent_confidence - calibrated)
                / (other_mass + UNEXPLORED_FRACTION * search.steps[parent].mass);
            let confidence = |step: &Step| {
                if step.is_best { calibrated } else { step.mass * confidence_per_mass }
            };
            confidences.extend(siblings.iter().map(confidence));
        }
    }
}
