//! Statistics from relevance feedback: the SVM's accuracy, and the number of relevant items left.

/// Posterior probability beyond each end of the credible interval.
const TAIL_PROBABILITY: f64 = 0.025;

/// A decision, with the prediction of the item's [`RankedItem`](super::RankedItem) before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RelevanceFeedback {
    pub is_kept: bool,
    pub score: f32,
    pub is_sampled: bool,
}

/// Rates from 0 to 1, or `None` if the denominator is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FeedbackMetrics {
    pub accuracy: Option<f32>,
    /// Fraction of the predicted positives that were kept.
    pub precision: Option<f32>,
    /// Fraction of the kept items that were predicted positive.
    pub recall: Option<f32>,
}

impl FeedbackMetrics {
    pub fn from_feedback(decisions: &[RelevanceFeedback]) -> Self {
        let agreement_rate = |is_included: fn(&&RelevanceFeedback) -> bool| {
            let included = decisions.iter().filter(is_included);
            let total = included.clone().count();
            let agreed_count =
                included.filter(|feedback| feedback.is_kept == (feedback.score > 0.0)).count();
            (total > 0).then(|| agreed_count as f32 / total as f32)
        };
        Self {
            accuracy: agreement_rate(|_| true),
            precision: agreement_rate(|feedback| feedback.score > 0.0),
            recall: agreement_rate(|feedback| feedback.is_kept),
        }
    }
}

/// The number of relevant unread items: a posterior median and a 95% credible interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RemainingEstimate {
    pub lower_bound: usize,
    pub median: usize,
    pub upper_bound: usize,
    /// Number of random samples behind the estimate.
    pub sample_count: usize,
}

impl RemainingEstimate {
    /// `decisions` are those since items were last added, oldest first. Returns `None` if none was
    /// a random sample. The SVM's scores are not used.
    pub fn from_feedback(decisions: &[RelevanceFeedback], unread: usize) -> Option<Self> {
        // Jeffreys prior for a count, indexed by the number of relevant items left.
        let mut posterior: Vec<_> =
            (0..=unread).map(|remaining| (remaining as f64 + 0.5).powf(-0.5)).collect();
        let mut found_since = 0;
        let mut draws = 0;
        for (unread_count, decision) in (unread + 1..).zip(decisions.iter().rev()) {
            found_since += usize::from(decision.is_kept);
            if decision.is_sampled {
                // At that time, the relevant unread items were those left plus those found since.
                for (relevant_count, probability) in (found_since..).zip(&mut posterior) {
                    *probability *= if decision.is_kept {
                        relevant_count
                    } else {
                        unread_count - relevant_count
                    } as f64;
                }
                normalize(&mut posterior);
                draws += 1;
            }
        }
        let quantile = |fraction: f64| {
            let mut cumulative = 0.0;
            let reaches = |probability: &f64| {
                cumulative += probability;
                cumulative >= fraction
            };
            posterior.iter().position(reaches).unwrap_or(unread)
        };
        // The interval always includes the mode, which is 0 until a sample is kept.
        let mode = posterior.array_windows().take_while(|[this, next]| next > this).count();
        let [lower, median, upper] = [TAIL_PROBABILITY, 0.5, 1.0 - TAIL_PROBABILITY].map(quantile);
        (draws > 0).then_some(Self {
            lower_bound: lower.min(mode),
            median,
            upper_bound: upper,
            sample_count: draws,
        })
    }
}

fn normalize(posterior: &mut [f64]) {
    let scale = posterior.iter().sum::<f64>().recip();
    posterior.iter_mut().for_each(|probability| *probability *= scale);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeat_feedback(
        count: usize,
        is_kept: bool,
        score: f32,
        is_drawn: bool,
    ) -> Vec<RelevanceFeedback> {
        vec![RelevanceFeedback { is_kept, score, is_sampled: is_drawn }; count]
    }

    #[test]
    fn metrics_match_confusion_counts() {
        let cells = [(3, true, 0.5), (1, false, 0.5), (2, true, -0.5), (4, false, -0.5)];
        let all =
            cells.map(|(count, is_kept, score)| repeat_feedback(count, is_kept, score, false));
        let FeedbackMetrics { accuracy, precision, recall } =
            FeedbackMetrics::from_feedback(&all.concat());
        assert_eq!([accuracy, precision, recall], [0.7, 0.75, 0.6].map(Some));
        assert_eq!(FeedbackMetrics::from_feedback(&all[3]).recall, None);
    }

    #[test]
    fn samples_without_kept_items_bound_the_estimate() {
        assert_eq!(
            RemainingEstimate::from_feedback(&repeat_feedback(50, false, 0.0, false), 1000),
            None
        );
        let remaining = |draws, unread| {
            RemainingEstimate::from_feedback(&repeat_feedback(draws, false, 0.0, true), unread)
        };
        // The Jeffreys upper bound on a proportion, after 0 successes in 100, is 2.48%.
        std::assert_matches!(
            remaining(100, 10_000),
            Some(RemainingEstimate { lower_bound: 0, upper_bound: 240..256, .. })
        );
        assert_eq!(
            remaining(5, 0),
            Some(RemainingEstimate { lower_bound: 0, median: 0, upper_bound: 0, sample_count: 5 })
        );
    }

    #[test]
    fn items_kept_after_sampling_reduce_the_estimate() {
        let draws =
            [repeat_feedback(180, false, 0.0, true), repeat_feedback(20, true, 0.0, true)].concat();
        let before = RemainingEstimate::from_feedback(&draws, 1000).unwrap();
        std::assert_matches!(
            before,
            RemainingEstimate { lower_bound: 55..75, median: 90..110, upper_bound: 135..160, .. }
        );
        let after_review = [draws, repeat_feedback(60, true, 1.0, false)].concat();
        let after = RemainingEstimate::from_feedback(&after_review, 940).unwrap();
        assert!((30..45).contains(&after.median), "{after:?}");
    }
}
