//! Measures precision on an audited sample of placements, and derives a correction for each source
//! of pages.

/// The standard normal quantile of a two-sided 95% interval.
const Z_95: f64 = 1.959_964;
/// The prior variance of the logit offset that all sources share.
const POOLED_VARIANCE: f64 = 0.16;
/// The prior variance of a source's deviation from the shared offset.
const SOURCE_VARIANCE: f64 = 0.25;
const ITERATION_COUNT: usize = 40;
/// The curvature changes by less than a factor of 2 over this step, so Newton's method converges.
const MAX_NEWTON_STEP: f64 = 0.5;
/// A positive offset places pages from below the threshold, where nothing was sampled.
const MAX_OFFSET: f64 = 0.5;
/// A source needs this many observations of its own for `MAX_OFFSET`.
const MAX_OFFSET_OBSERVATION_COUNT: usize = 50;
/// Keeps the logit of a confidence of 0 or 1 finite.
const MIN_PROBABILITY: f64 = 1e-4;

/// A measured precision with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PrecisionEstimate {
    pub precision: f32,
    pub lower_bound: f32,
    pub upper_bound: f32,
}

impl PrecisionEstimate {
    /// The bounds are Wilson's. Skips may depend on the outcome, so they count as wrong for the
    /// lower bound and as right for the upper one. `None` if nothing was judged.
    pub fn from_counts(right_count: u32, wrong_count: u32, skipped_count: u32) -> Option<Self> {
        let [right, wrong, skipped] = [right_count, wrong_count, skipped_count].map(f64::from);
        let total = right + wrong + skipped;
        let compute_bound = |successes: f64, z: f64| {
            let spread = z * (successes * (total - successes) / total + z * z / 4.0).sqrt();
            ((successes + z * z / 2.0 + spread) / (total + z * z)).clamp(0.0, 1.0) as f32
        };
        (right + wrong > 0.0).then(|| Self {
            precision: (right / (right + wrong)) as f32,
            lower_bound: if right_count == 0 { 0.0 } else { compute_bound(right, -Z_95) },
            upper_bound: compute_bound(right + skipped, Z_95),
        })
    }
}

/// One placement that a person judged.
#[derive(Clone, Copy, Debug)]
pub struct AuditObservation {
    pub source_index: usize,
    /// Without `logit_offset`.
    pub raw_confidence: f32,
    /// The offset with which the page was placed.
    pub logit_offset: f32,
    pub target_precision: f32,
    pub is_correct: bool,
}

/// Adds `logit_offset` to the log-odds of `confidence`.
pub fn shift_confidence(confidence: f32, logit_offset: f32) -> f32 {
    confidence / (confidence + (1.0 - confidence) * (-logit_offset).exp())
}

/// Returns each source's value of `ClassifyOptions::logit_offset`, which replaces the one in force.
/// Every `source_index` must be less than `N`.
///
/// The offset has two parts. The first calibrates the raw confidences. Its likelihood is
/// conditional on the confidence, so sampling only above a threshold does not bias it. But
/// calibrated placements still miss the target if more of them lie near the threshold than the
/// held-out pages did. The second part subtracts that shortfall: the shift that would raise the
/// mean confidence of the placements, as they were made, to the target.
pub fn fit_logit_offsets<const N: usize>(observations: &[AuditObservation]) -> [f32; N] {
    let calibrations = fit_intercepts::<N>(observations, |observation| {
        (compute_logit(observation.raw_confidence), f64::from(observation.is_correct))
    });
    let shortfalls = fit_intercepts::<N>(observations, |observation| {
        let logit = compute_logit(observation.raw_confidence) + f64::from(observation.logit_offset);
        (logit, f64::from(observation.target_precision))
    });
    std::array::from_fn(|source| {
        let own = observations.iter().filter(|observation| observation.source_index == source);
        let support = own.take(MAX_OFFSET_OBSERVATION_COUNT).count() as f64
            / MAX_OFFSET_OBSERVATION_COUNT as f64;
        (calibrations[source] - shortfalls[source].max(0.0)).min(MAX_OFFSET * support) as f32
    })
}

/// The posterior mode of `b` in `outcome ~ sigmoid(logit + b[source])`, with the priors
/// `b[source] ~ N(pooled, SOURCE_VARIANCE)` and `pooled ~ N(0, POOLED_VARIANCE)`, by coordinate
/// ascent. `get_point` returns the logit and the outcome.
fn fit_intercepts<const N: usize>(
    observations: &[AuditObservation],
    get_point: impl Fn(&AuditObservation) -> (f64, f64),
) -> [f64; N] {
    let points: Vec<_> = observations.iter().map(get_point).collect();
    let mut intercepts = [0.0; N];
    for _ in 0..ITERATION_COUNT {
        let pooled =
            intercepts.iter().sum::<f64>() / (N as f64 + SOURCE_VARIANCE / POOLED_VARIANCE);
        let mut gradients = intercepts.map(|intercept| (pooled - intercept) / SOURCE_VARIANCE);
        let mut curvatures = [1.0 / SOURCE_VARIANCE; N];
        for (observation, (logit, outcome)) in observations.iter().zip(&points) {
            let source = observation.source_index;
            let probability = 1.0 / (1.0 + (-logit - intercepts[source]).exp());
            gradients[source] += outcome - probability;
            curvatures[source] += probability * (1.0 - probability);
        }
        intercepts = std::array::from_fn(|source| {
            let step = gradients[source] / curvatures[source];
            intercepts[source] + step.clamp(-MAX_NEWTON_STEP, MAX_NEWTON_STEP)
        });
    }
    intercepts
}

fn compute_logit(probability: f32) -> f64 {
    let probability = f64::from(probability).clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY);
    (probability / (1.0 - probability)).ln()
}
