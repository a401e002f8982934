//! A change's effect on the audit's answers, and on the offsets that follow from them.

use std::collections::HashMap;

use hamcod_core::{AuditAnswer, Change, PageId, PageRevision, PageSource};
use hamcod_store::{Job, Task};

use super::Draft;
use super::training::is_hidden;
use crate::audit::AuditAnswers;
use crate::model::DataScope;

impl Draft {
    /// Writes the changed answers, and a reclassification job for each changed offset. Returns the
    /// successor of `current`, or `None` if no answer changes.
    pub(crate) fn write_audit_answers(
        &mut self,
        current: &AuditAnswers,
        change: &Change,
    ) -> Option<AuditAnswers> {
        let mut answers = std::mem::take(&mut self.audit_answers);
        let hidden_flags: HashMap<_, _> =
            change.updated_pages.iter().filter_map(get_hidden_flag).collect();
        if !hidden_flags.is_empty() {
            let is_affected = |old: &&AuditAnswer| {
                hidden_flags.contains_key(&old.page)
                    && answers.iter().all(|answer| answer.change != old.change)
            };
            let affected: Vec<_> = current.iter().filter(is_affected).copied().collect();
            answers.extend(affected);
        }
        if answers.is_empty() {
            return None;
        }
        for answer in &mut answers {
            answer.is_hidden = hidden_flags.get(&answer.page).copied().unwrap_or(answer.is_hidden);
            self.transaction.put(answer);
        }
        let updated = current.with_answers(&answers);
        for source in PageSource::ALL {
            for private in [false, true] {
                let scope = DataScope::from_privacy(private);
                if updated.get_logit_offset(source, scope)
                    != current.get_logit_offset(source, scope)
                {
                    self.transaction.put(&Job::new(Task::ReclassifySource { source, private }));
                }
            }
        }
        Some(updated)
    }
}

/// `true` if the revision hides the page, and `false` if it publishes it.
fn get_hidden_flag(
    PageRevision { page, before, after, .. }: &PageRevision,
) -> Option<(PageId, bool)> {
    match (before.private, after.private) {
        (false, true) if is_hidden(before, after) => Some((*page, true)),
        (true, false) => Some((*page, false)),
        _ => None,
    }
}
