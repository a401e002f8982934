//! The audit's precision estimate and logit offsets, on seeded synthetic placements.

use fastrand::Rng;
use hamcod_learn::{AuditObservation, PrecisionEstimate, fit_logit_offsets, shift_confidence};

const TARGET: f32 = 0.9;

fn build_observations(right_count: usize, wrong_count: usize) -> Vec<AuditObservation> {
    let build_observation = |index| AuditObservation {
        source_index: 0,
        raw_confidence: TARGET,
        logit_offset: 0.0,
        target_precision: TARGET,
        is_correct: index < right_count,
    };
    (0..right_count + wrong_count).map(build_observation).collect()
}

/// Pages whose raw confidences have roughly normal logits.
struct Source {
    confidences: Vec<f32>,
    /// The logit of the probability that a placement is correct, minus that of its confidence.
    bias: f32,
}

impl Source {
    fn generate(rng: &mut Rng, mean_logit: f32, bias: f32) -> Self {
        let mut draw_normal = || (0..12).map(|_| rng.f32()).sum::<f32>() - 6.0;
        let confidences =
            (0..4000).map(|_| shift_confidence(0.5, mean_logit + 2.0 * draw_normal())).collect();
        Self { confidences, bias }
    }

    fn list_placed(&self, threshold: f32, offset: f32) -> Vec<f32> {
        let raw_threshold = shift_confidence(threshold, -offset);
        self.confidences.iter().copied().filter(|&raw| raw >= raw_threshold).collect()
    }

    fn compute_precision(&self, threshold: f32, offset: f32) -> f32 {
        let placed = self.list_placed(threshold, offset);
        placed.iter().map(|&raw| shift_confidence(raw, self.bias)).sum::<f32>()
            / placed.len() as f32
    }

    fn find_threshold(&self) -> f32 {
        let mut thresholds = (100..200).map(|step| step as f32 / 200.0);
        thresholds
            .find(|&threshold| self.compute_precision(threshold, 0.0) >= TARGET)
            .expect("the target is reachable")
    }

    fn audit_placements(
        &self,
        rng: &mut Rng,
        threshold: f32,
        offset: f32,
        count: usize,
    ) -> Vec<AuditObservation> {
        let placed = self.list_placed(threshold, offset);
        let draw_observation = |_| {
            let raw_confidence = placed[rng.usize(..placed.len())];
            AuditObservation {
                source_index: 0,
                raw_confidence,
                logit_offset: offset,
                target_precision: TARGET,
                is_correct: rng.f32() < shift_confidence(raw_confidence, self.bias),
            }
        };
        (0..count).map(draw_observation).collect()
    }
}

/// The mean true precision over 8 seeds, before and after 12 rounds of 50 answers. Each round is
/// placed with the previous round's offset, and the latest 500 answers count.
fn simulate_audit(mean_logit: f32, bias: f32) -> (f32, f32) {
    const SEED_COUNT: u64 = 8;
    let mut sums = (0.0, 0.0);
    for seed in 0..SEED_COUNT {
        let rng = &mut Rng::with_seed(seed);
        let threshold = Source::generate(rng, 1.5, 0.0).find_threshold();
        let source = Source::generate(rng, mean_logit, bias);
        let mut observations = Vec::new();
        let mut offset = 0.0;
        for _ in 0..12 {
            observations.extend(source.audit_placements(rng, threshold, offset, 50));
            [offset, ..] =
                fit_logit_offsets::<4>(&observations[observations.len().saturating_sub(500)..]);
        }
        sums.0 += source.compute_precision(threshold, 0.0);
        sums.1 += source.compute_precision(threshold, offset);
    }
    (sums.0 / SEED_COUNT as f32, sums.1 / SEED_COUNT as f32)
}

#[test]
fn an_overconfident_source_returns_to_the_target_precision() {
    let (before, after) = simulate_audit(1.5, -1.5);
    assert!(before < 0.73 && (after - TARGET).abs() < 0.025, "{before} became {after}");
}

#[test]
fn a_calibrated_source_of_harder_pages_returns_to_the_target_precision() {
    let (before, after) = simulate_audit(0.0, 0.0);
    assert!(before < 0.88 && (after - TARGET).abs() < 0.015, "{before} became {after}");
}

#[test]
fn a_source_without_drift_keeps_its_precision() {
    let (before, after) = simulate_audit(1.5, 0.0);
    assert!((after - before).abs() < 0.015, "{before} became {after}");
}

#[test]
fn neither_the_threshold_nor_the_offset_in_force_biases_the_calibration() {
    let rng = &mut Rng::with_seed(1);
    let source = Source::generate(rng, 1.5, -1.0);
    for (threshold, offset_in_force) in [(0.8, 0.0), (0.95, 0.0), (0.8, -1.0), (0.8, -2.0)] {
        let observations = source.audit_placements(rng, threshold, offset_in_force, 5000);
        let [offset] = fit_logit_offsets(&observations);
        assert!((offset + 1.0).abs() < 0.2, "{offset} at {threshold} and {offset_in_force}");
    }
}

#[test]
fn the_offset_grows_with_the_evidence_and_is_shared_in_part() {
    assert_eq!(fit_logit_offsets(&[]), [0.0; 4]);
    let [few, _] = fit_logit_offsets(&build_observations(3, 2));
    let [many, other_source] = fit_logit_offsets(&build_observations(60, 40));
    assert!((-0.6..-0.1).contains(&few), "{few}");
    // The maximum likelihood estimate is logit(0.6) - logit(0.9) = -1.79.
    assert!((-1.79..-1.5).contains(&many), "{many}");
    assert!((many / 2.0..-0.3).contains(&other_source), "{other_source}");
}

#[test]
fn a_positive_offset_is_bounded_and_needs_answers_about_its_source() {
    assert_eq!(fit_logit_offsets(&build_observations(500, 0)), [0.5, 0.0]);
}

#[test]
fn offsets_are_finite_and_a_wrong_answer_never_raises_one() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let right_fraction = rng.f32();
        let mut observations = build_observations(rng.usize(1..200), 0);
        for observation in &mut observations[1..] {
            observation.source_index = rng.usize(..4);
            observation.raw_confidence = (1.2 * rng.f32() - 0.1).clamp(0.0, 1.0);
            observation.logit_offset = -3.0 * rng.f32();
            observation.is_correct = rng.f32() < right_fraction;
        }
        let before = fit_logit_offsets::<4>(&observations);
        observations[0].is_correct = false;
        let after = fit_logit_offsets::<4>(&observations);
        for (before, after) in before.into_iter().zip(after) {
            assert!(after.is_finite() && after <= before + 1e-4, "seed {seed}: {before}, {after}");
        }
    }
}

#[test]
fn the_interval_is_wilsons() {
    let get_permilles = |right, wrong| {
        let estimate = PrecisionEstimate::from_counts(right, wrong, 0).unwrap();
        [estimate.lower_bound, estimate.precision, estimate.upper_bound]
            .map(|value| (value * 1000.0).round() as u32)
    };
    assert_eq!(get_permilles(90, 10), [826, 900, 945]);
    assert_eq!(get_permilles(10, 0), [722, 1000, 1000]);
    assert_eq!(get_permilles(0, 10), [0, 0, 278]);
    assert_eq!(PrecisionEstimate::from_counts(0, 0, 3), None);
}

#[test]
fn the_interval_covers_the_precision_even_if_wrong_placements_are_skipped() {
    for skip_probability in [0.0, 0.7] {
        let is_covered = |&seed: &u64| {
            let rng = &mut Rng::with_seed(seed);
            let right = (0..200).filter(|_| rng.f32() < 0.8).count() as u32;
            let skipped = (right..200).filter(|_| rng.f32() < skip_probability).count() as u32;
            let estimate =
                PrecisionEstimate::from_counts(right, 200 - right - skipped, skipped).unwrap();
            (estimate.lower_bound..=estimate.upper_bound).contains(&0.8)
        };
        let covered_count = (0..1000).filter(is_covered).count();
        assert!(covered_count >= 930, "{covered_count} of 1000 at {skip_probability}");
    }
}
