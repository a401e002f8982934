//! Moderators' decisions on suggestions.

use std::collections::HashSet;

use chrono::TimeDelta;
use hamcod_core::{
    Action, CategoryId, Decision, Document, Listing, Page, PageSource, PageStatus, Placement,
    Proposal, Provenance, SuggestedChange, Suggestion, SuggestionId, SuggestionKind,
    SuggestionState, Verdict, format_count,
};
use hamcod_store::{EmailKind, Job};

use super::Commands;
use super::draft::{Draft, Exemption, Outcome};
use crate::error::{Error, Result};

const MAX_SUGGESTIONS_PER_DECISION: usize = 1000;

impl Commands {
    pub(super) async fn decide_suggestions(
        &self,
        draft: &mut Draft,
        decision: Decision,
    ) -> Result<Action> {
        let Decision { mut suggestions, verdict, to } = decision;
        suggestions.sort_unstable();
        suggestions.dedup();
        if !(1..=MAX_SUGGESTIONS_PER_DECISION).contains(&suggestions.len()) {
            return Err(Error::Invalid(format!(
                "choose from 1 to {MAX_SUGGESTIONS_PER_DECISION} suggestions"
            )));
        }
        let mut approved: Vec<Suggestion> = Vec::new();
        for &id in &suggestions {
            let mut suggestion = self.load_open_suggestion(draft, id).await?;
            draft.load_pages(&self.state.store, vec![suggestion.change.page()]).await?;
            if verdict == Verdict::Approve {
                suggestion.override_destination(to);
                let is_duplicate =
                    approved.iter().any(|other| other.change.is_equivalent_to(&suggestion.change));
                self.approve_suggestion(draft, &mut suggestion, is_duplicate)?;
                approved.push(suggestion.clone());
            } else {
                decline_or_requeue(draft, &mut suggestion, verdict)?;
            }
            self.record_decision(draft, suggestion);
        }
        self.close_competing_suggestions(draft, &approved).await?;

        // Pages that are approved in bulk were not reviewed individually.
        if draft
            .decided_suggestions
            .windows(2)
            .any(|pair| pair[0].change.page() != pair[1].change.page())
        {
            draft.agreements.clear();
        }
        Ok(match draft.outcomes.first() {
            Some(&(outcome @ Outcome::Forwarded(to), _))
                if draft.outcomes.iter().all(|other| other.0 == outcome) =>
            {
                Action::Forward(to)
            }
            _ => Action::Decide(verdict),
        })
    }

    /// Decides the other pending suggestions in the actor's queue that are about the same listings:
    /// those that ask for the same are approved too, and the rest are rejected.
    async fn close_competing_suggestions(
        &self,
        draft: &mut Draft,
        approved: &[Suggestion],
    ) -> Result<()> {
        let pages: HashSet<_> = approved.iter().map(|other| other.change.page()).collect();
        let is_candidate = |other: &&Suggestion| {
            other.state == SuggestionState::Pending
                && pages.contains(&other.change.page())
                && draft.is_moderated(other.responsible_category())
                && approved.iter().all(|decided| decided.id != other.id)
        };
        let candidates: Vec<_> = self
            .state
            .published
            .read()
            .open_suggestions
            .values()
            .filter(is_candidate)
            .cloned()
            .collect();
        let mut rejected_count = 0;
        for Suggestion { id, change, .. } in candidates {
            let change = change.resolve_categories(&draft.tree);
            if !approved.iter().any(|other| other.change.competes_with(&change)) {
                continue;
            }
            let mut suggestion = self.load_open_suggestion(draft, id).await?;
            let equivalent = approved.iter().find(|other| {
                other
                    .original_change
                    .iter()
                    .chain([&other.change])
                    .any(|approved_change| approved_change.is_equivalent_to(&change))
            });
            if let Some(equivalent) = equivalent {
                suggestion.override_destination(equivalent.change.to());
                self.approve_suggestion(draft, &mut suggestion, true)?;
            } else {
                suggestion.state = SuggestionState::Rejected;
                rejected_count += 1;
            }
            self.record_decision(draft, suggestion);
        }
        if rejected_count > 0 {
            let rejected =
                format_count(rejected_count, "competing suggestion", "competing suggestions");
            draft.summary_clauses.push(format!("rejected {rejected}"));
        }
        Ok(())
    }

    fn record_decision(&self, draft: &mut Draft, suggestion: Suggestion) {
        self.schedule_outcome_mail(draft, &suggestion);
        draft.suggestions.push(suggestion);
    }

    /// The mail is delayed, so that a decision that is undone or replaced meanwhile is never sent.
    pub(super) fn schedule_outcome_mail(&self, draft: &mut Draft, suggestion: &Suggestion) {
        let mut job = Job::from_email_kind(EmailKind::Outcome(suggestion.id));
        if suggestion.state.is_outcome() && suggestion.visitor.is_some() {
            job.due_at += TimeDelta::seconds(self.state.settings.outcome_mail_seconds.into());
            draft.transaction.put(&job);
        } else {
            draft.transaction.delete::<Job>(&job.task.name());
        }
    }

    /// The suggestion, if it is open and in the actor's queue.
    async fn load_open_suggestion(
        &self,
        draft: &mut Draft,
        id: SuggestionId,
    ) -> Result<Suggestion> {
        let stored = self.state.store.get::<Suggestion>(&id).await?;
        let stored = stored
            .filter(|suggestion| suggestion.state != SuggestionState::Unconfirmed)
            .ok_or_else(|| Error::NotFound(format!("there is no suggestion {id}")))?;
        let change = stored.change.clone().resolve_categories(&draft.tree);
        let suggestion = Suggestion { change, decision_change: draft.number, ..stored.clone() };
        draft.require_moderator(suggestion.responsible_category())?;
        if !suggestion.state.is_open() {
            let state =
                if suggestion.state == SuggestionState::Approved { "approved" } else { "rejected" };
            return Err(Error::Conflict(format!(
                "that suggestion has been {state} already, so nothing was changed"
            )));
        }
        let subject = self.queries.get_suggestion_page(&suggestion, &draft.actor).await?;
        let from = suggestion.change.from().unwrap_or(CategoryId::ROOT);
        draft.add_subject(subject.id, subject.listing_document(from));
        draft.decided_suggestions.push(stored);
        Ok(suggestion)
    }

    /// Applies the suggestion, or forwards it if its destination is outside the actor's branch.
    /// With `is_duplicate`, an equivalent suggestion has been applied already.
    fn approve_suggestion(
        &self,
        draft: &mut Draft,
        suggestion: &mut Suggestion,
        is_duplicate: bool,
    ) -> Result<()> {
        let page = suggestion.change.page();
        if let Some(to) = suggestion.change.to().filter(|&to| !draft.is_moderated(to)) {
            suggestion.is_forwarded = true;
            suggestion.state = SuggestionState::Pending;
            draft.outcomes.push((Outcome::Forwarded(to), page));
            return Ok(());
        }
        suggestion.state = SuggestionState::Approved;
        if is_duplicate {
            return Ok(());
        }
        if let Some(from) = suggestion.change.from().filter(|_| suggestion.is_forwarded) {
            draft.grant_exemption(Exemption::Page(page, from));
        }
        draft.outcomes.push((Outcome::Applied(suggestion.change.kind()), page));
        self.apply_suggested_change(draft, &suggestion.change).map_err(|error| match error {
            Error::Conflict(reason) => {
                Error::Conflict(format!("{}: {reason}", draft.quote_subject(page)))
            }
            error => error,
        })
    }

    fn apply_suggested_change(&self, draft: &mut Draft, change: &SuggestedChange) -> Result<()> {
        change.to().into_iter().try_for_each(|to| draft.require_moderator(to))?;
        if let SuggestedChange::Add { document, .. } = change {
            draft.restore_or_insert_page(document, false, PageSource::Submission);
        }
        if change.to().is_some() || change.kind() == SuggestionKind::Flag {
            self.record_model_agreement(draft, change.page(), change.to());
        }
        let page = draft.require_page(change.page())?;
        match *change {
            SuggestedChange::Move { from, to, .. } => {
                page.state.move_listing(from, to, Provenance::Chosen)?
            }
            SuggestedChange::Flag { from, .. } => page.state.flag_listing(from),
            SuggestedChange::Delete { from, .. } => page.state.remove_listing(from)?,
            SuggestedChange::Vote { .. } => {}
            SuggestedChange::Add { ref document, to: CategoryId::ROOT } => {
                submit_to_model(page, document)?
            }
            SuggestedChange::Add { ref document, to } => {
                let listing = Listing::new(to, Placement::Person(Provenance::Chosen), false);
                // The listing may exist already: two visitors can suggest the same site.
                let _ = page.add_listing(listing, document);
            }
        }
        Ok(())
    }
}

/// Makes an approved site a public page for the model to classify.
fn submit_to_model(page: &mut Page, document: &Document) -> Result<()> {
    match (page.state.private, page.state.model_proposal()) {
        (true, None) => {
            let reason =
                "that site has only private listings; choose a category for the public one";
            return Err(Error::Conflict(reason.into()));
        }
        (true, Some(_)) => {
            page.replace_document(document, false);
            page.state.source = PageSource::Submission;
        }
        (false, _) => page.merge_duplicate(document, false),
    }
    if std::mem::take(&mut page.state.is_held) && page.state.model_proposal().is_some() {
        // A page with no proposal is among the next to be classified.
        page.state.status = PageStatus::Inbox(Proposal::NONE);
    }
    Ok(())
}

/// Applies any verdict other than approval.
fn decline_or_requeue(
    draft: &mut Draft,
    suggestion: &mut Suggestion,
    verdict: Verdict,
) -> Result<()> {
    let id = suggestion.change.page();
    let is_new = draft.get_page_mut(id).is_none();
    let proposal = draft.get_page_mut(id).and_then(|page| {
        // A visitor's suggestion says nothing about a private bookmark of the same site.
        page.state
            .model_proposal()
            .filter(|_| !page.state.private || suggestion.change.from().is_some())
    });
    let is_auto_classified = proposal.is_some_and(|proposal| draft.is_moderated(proposal.category));
    match (verdict, &suggestion.change) {
        (Verdict::OffTopic, SuggestedChange::Add { document, .. }) => {
            let state = &mut draft.get_or_insert_page(Page::new(document.clone(), draft.now)).state;
            // The crawler may have added it to the inbox already.
            if is_new || is_auto_classified && state.listings().is_empty() {
                state.status = PageStatus::OffTopic(Provenance::Chosen);
            }
        }
        (Verdict::OffTopic, _) => {
            return Err(Error::Invalid("only a new site can be rejected as off topic".into()));
        }
        (Verdict::Reject, change) if is_auto_classified => {
            let state = &mut draft.require_page(id)?.state;
            match change.to() {
                Some(to) => state.veto_category(to),
                None if change.kind() == SuggestionKind::Add => state.hold_in_inbox(),
                None => {}
            }
        }
        (Verdict::Postpone, _) => suggestion.postponed_at = Some(draft.now),
        (Verdict::Approve | Verdict::Reject | Verdict::Spam | Verdict::Rescue, _) => {}
    }
    suggestion.state = verdict.resulting_state();
    Ok(())
}
