//! A moderator's answer about a placement that the audit drew.

use hamcod_core::{
    Action, AuditAnswer, AuditDecision, AuditVerdict, CategoryId, ListingEdit, ListingKey,
};
use hamcod_learn::shift_confidence;

use super::Commands;
use super::draft::Draft;
use crate::audit::get_target_precision;
use crate::error::{Error, Result};

impl Commands {
    pub(super) async fn answer_audit(
        &self,
        draft: &mut Draft,
        key: ListingKey,
        decision: AuditDecision,
    ) -> Result<Action> {
        let ListingKey { page, category } = key;
        draft.require_moderator(category)?;
        draft.load_pages(&self.state.store, vec![page]).await?;
        draft.add_listing_subject(key);
        let sampled_branch = draft.actor.branch().unwrap_or(CategoryId::ROOT);
        // A skipped or forwarded placement still exists, and must not count twice.
        let answers = self.state.get_audit_answers();
        let is_answered = answers
            .iter_recent(draft.now, |answer| answer.sampled_branch == sampled_branch)
            .any(|answer| (answer.page, answer.category) == (page, category));
        let state = draft.require_page(page)?.state.clone();
        let confidence = state.listing(category).and_then(|listing| listing.placement.confidence());
        let Some(confidence) = confidence.filter(|_| !is_answered) else {
            return Err(Error::Conflict(
                "that page has been moved or checked since it was drawn, so nothing was changed"
                    .into(),
            ));
        };

        let verdict = match decision {
            AuditDecision::Confirm => AuditVerdict::Right,
            AuditDecision::Move(to) if draft.tree.is_within(to, category) => AuditVerdict::Right,
            AuditDecision::Skip => AuditVerdict::Skipped,
            _ => AuditVerdict::Wrong,
        };
        self.apply_audit_decision(draft, key, decision).await?;
        draft.audit_answers.push(AuditAnswer {
            change: draft.number,
            created_at: draft.now,
            author: draft.actor.user_id(),
            sampled_branch,
            page,
            category,
            source: state.source,
            raw_confidence: shift_confidence(confidence, -state.logit_offset),
            logit_offset: state.logit_offset,
            target_precision: get_target_precision(&draft.tree, &self.state.settings, category),
            verdict,
            private: state.private,
            is_hidden: false,
            is_undone: false,
        });
        Ok(Action::Audit(category, verdict))
    }

    async fn apply_audit_decision(
        &self,
        draft: &mut Draft,
        key: ListingKey,
        decision: AuditDecision,
    ) -> Result<()> {
        let edit = match decision {
            AuditDecision::Skip => return Ok(()),
            AuditDecision::Reject => {
                self.record_model_agreement(draft, key.page, None);
                let state = &mut draft.require_page(key.page)?.state;
                state.flag_listing(key.category);
                state.veto_category(key.category);
                return Ok(());
            }
            AuditDecision::Confirm => ListingEdit::Move(key.category),
            AuditDecision::Move(to) => ListingEdit::Move(to),
            AuditDecision::MarkOffTopic => ListingEdit::MarkOffTopic,
        };
        let clause = match self.edit_listings(draft, vec![key], edit).await? {
            Action::Forward(to) => {
                format!("passed it to the moderators of {}", draft.tree.path(to).to_breadcrumbs())
            }
            Action::EditListings(ListingEdit::Move(to)) if to != key.category => {
                format!("moved it to {}", draft.tree.path(to).to_breadcrumbs())
            }
            Action::EditListings(ListingEdit::MarkOffTopic) => "marked it as off topic".into(),
            _ => return Ok(()),
        };
        draft.summary_clauses.push(clause);
        Ok(())
    }

    /// Marks the audit answer of `change`, if it has one, as undone or redone.
    pub(super) fn set_audit_answer_undone(&self, draft: &mut Draft, change: u64, is_undone: bool) {
        if let Some(&answer) = self.state.get_audit_answers().get(change) {
            draft.audit_answers.push(AuditAnswer { is_undone, ..answer });
        }
    }
}
