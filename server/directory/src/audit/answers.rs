//! The audit's answers in memory, and the logit offsets that follow from them.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use hamcod_core::{AuditAnswer, AuditVerdict, PageSource, Time};
use hamcod_learn::{AuditObservation, fit_logit_offsets};

use crate::model::DataScope;

/// Older answers do not count, so that the statistics follow drift.
const MAX_ANSWER_AGE: TimeDelta = TimeDelta::days(180);
const MAX_COUNTED_ANSWERS: usize = 500;
/// Offsets are multiples of this, so that every change is worth a reclassification.
const OFFSET_STEP: f32 = 0.125;

type Offsets = [f32; PageSource::ALL.len()];

/// The offsets depend on the stored answers alone, so all servers agree on them.
#[derive(Clone, Default)]
pub(crate) struct AuditAnswers {
    by_change: BTreeMap<u64, AuditAnswer>,
    public_offsets: Offsets,
    complete_offsets: Offsets,
}

impl AuditAnswers {
    /// A copy in which each of `answers` is added, or replaces the one with its change number.
    pub fn with_answers(&self, answers: &[AuditAnswer]) -> Self {
        let mut updated = self.clone();
        updated.by_change.extend(answers.iter().map(|&answer| (answer.change, answer)));
        updated.public_offsets = updated.fit_offsets(AuditAnswer::is_public);
        updated.complete_offsets = updated.fit_offsets(|_| true);
        updated
    }

    pub fn get(&self, change: u64) -> Option<&AuditAnswer> {
        self.by_change.get(&change)
    }

    /// Newest first, including those that were undone.
    pub fn iter(&self) -> impl Iterator<Item = &AuditAnswer> {
        self.by_change.values().rev()
    }

    /// The selected answers that count at the time `now`, newest first.
    pub fn iter_recent(
        &self,
        now: Time,
        is_selected: impl Fn(&AuditAnswer) -> bool,
    ) -> impl Iterator<Item = &AuditAnswer> {
        self.iter()
            .take_while(move |answer| now - answer.created_at <= MAX_ANSWER_AGE)
            .filter(move |answer| !answer.is_undone && is_selected(answer))
            .take(MAX_COUNTED_ANSWERS)
    }

    pub fn get_logit_offset(&self, source: PageSource, scope: DataScope) -> f32 {
        match scope {
            DataScope::Public => self.public_offsets[source as usize],
            DataScope::Complete => self.complete_offsets[source as usize],
        }
    }

    /// Ages are relative to the newest answer: a correction lasts until new evidence replaces it.
    fn fit_offsets(&self, is_in_scope: fn(&AuditAnswer) -> bool) -> Offsets {
        // A placement that was imported without a confidence has 0.
        let is_selected = |answer: &AuditAnswer| {
            answer.verdict != AuditVerdict::Skipped
                && answer.raw_confidence > 0.0
                && is_in_scope(answer)
        };
        let Some(newest) = self.iter().find(|answer| !answer.is_undone && is_selected(answer))
        else {
            return Offsets::default();
        };
        let to_observation = |answer: &AuditAnswer| AuditObservation {
            source_index: answer.source as usize,
            raw_confidence: answer.raw_confidence,
            logit_offset: answer.logit_offset,
            target_precision: answer.target_precision,
            is_correct: answer.verdict == AuditVerdict::Right,
        };
        let observations: Vec<_> =
            self.iter_recent(newest.created_at, is_selected).map(to_observation).collect();
        // Adding zero turns -0.0 into 0.0.
        fit_logit_offsets(&observations)
            .map(|offset| (offset / OFFSET_STEP).round() * OFFSET_STEP + 0.0)
    }
}
