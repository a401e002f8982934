//! Accepts suggestions from forms and the API: admission, rate limits and deduplication.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::Arc;

use futures::TryFutureExt;
use hamcod_core::{
    Actor, Command, Document, Email, PageId, SuggestedChange, Suggestion, SuggestionId,
    SuggestionKind,
};
use hamcod_store::Transaction;

use crate::commands::Commands;
use crate::error::{Error, Result};
use crate::queries::Queries;
use crate::rate_limits::{RateLimits, get_client_key};
use crate::settings::SuggestionPolicy;
use crate::state::DirectoryState;
use crate::writer::StoreWriter;

/// An unvalidated suggestion from a form or the API.
pub struct Submission<'a> {
    pub change: SuggestedChange,
    pub note: &'a str,
    /// Empty if none was given.
    pub email: &'a str,
    pub client: IpAddr,
    pub user_agent: &'a [u8],
}

/// Accepts suggestions and votes.
pub struct SuggestionService {
    state: Arc<DirectoryState>,
    queries: Arc<Queries>,
    writer: Arc<StoreWriter>,
    commands: Arc<Commands>,
    rate_limits: Arc<RateLimits>,
    anonymous_authors: tokio::sync::Mutex<AnonymousAuthors>,
}

impl SuggestionService {
    pub(crate) fn new(
        state: Arc<DirectoryState>,
        queries: Arc<Queries>,
        writer: Arc<StoreWriter>,
        commands: Arc<Commands>,
        rate_limits: Arc<RateLimits>,
    ) -> Self {
        Self {
            state,
            queries,
            writer,
            commands,
            rate_limits,
            anonymous_authors: Default::default(),
        }
    }

    /// Whether a suggestion of `kind` by `actor` must be confirmed through a mailed link.
    pub fn needs_confirmation(&self, actor: &Actor, kind: SuggestionKind) -> bool {
        let is_required = self.state.settings.suggestions() == SuggestionPolicy::Confirmed
            || kind == SuggestionKind::Vote;
        is_required && *actor == Actor::Visitor
    }

    pub fn may_suggest(&self, actor: &Actor) -> bool {
        actor.branch().is_some() || self.state.settings.suggestions() != SuggestionPolicy::Closed
    }

    /// Fails if suggestions are closed to `actor`, or `client` has exceeded its rate limit.
    pub fn admit_suggestion(&self, actor: &Actor, client: IpAddr) -> Result<()> {
        match actor.branch() {
            Some(_) => Ok(()),
            None if self.may_suggest(actor) => self.rate_limits.consume_suggestion_quota(client),
            None => Err(Error::suggestions_closed()),
        }
    }

    /// Records a suggestion, and returns its id and whether it awaits confirmation by mail.
    /// `is_spam` classifies the text that a visitor submitted. A duplicate of the author's open
    /// suggestion returns that one's id.
    pub async fn submit_suggestion(
        self: &Arc<Self>,
        actor: &Actor,
        Submission { change, note, email, client, user_agent }: Submission<'_>,
        is_spam: impl FnOnce(&Document) -> bool,
    ) -> Result<(SuggestionId, bool)> {
        self.admit_suggestion(actor, client)?;
        // An address in the form overrides the identity of a verified visitor.
        let overrides_identity =
            matches!(actor, Actor::VerifiedVisitor(_)) && !email.trim().is_empty();
        let actor = if overrides_identity { &Actor::Visitor } else { actor };
        let email = match email.trim() {
            _ if !self.needs_confirmation(actor, change.kind()) => None,
            _ if !self.state.settings.sends_mail() => {
                return Err(Error::Invalid(
                    "this directory sends no mail, so it cannot confirm a vote".into(),
                ));
            }
            "" => {
                return Err(Error::Invalid(
                    "an email address is needed, to confirm the suggestion".into(),
                ));
            }
            email => Some(email.parse::<Email>()?),
        };
        // Forms encode line breaks as CRLF.
        let note = note.trim().replace("\r\n", "\n");
        if note.chars().count() > Suggestion::MAX_NOTE_CHARS {
            return Err(Error::Invalid(format!(
                "the note is longer than {} characters",
                Suggestion::MAX_NOTE_CHARS
            )));
        }
        if let Some(email) = &email {
            // Validate first, so that an invalid form does not consume the address's mail quota.
            self.queries.validate_suggested_change(&change, actor).await?;
            self.rate_limits.consume_mail_quota(client, email)?;
        }
        let text =
            Suggestion::extract_submitted_text(&change, &note).filter(|_| actor.role().is_none());
        let is_suspected_spam = text.is_some_and(|text| is_spam(&text));
        let needs_confirmation = email.is_some();
        let submit = |duplicate_of| {
            let command = match change.clone() {
                SuggestedChange::Vote { page, .. } if !needs_confirmation => {
                    Command::Vote { page, has_vote: true }
                }
                change => Command::Suggest { change, note, email, is_suspected_spam, duplicate_of },
            };
            self.commands.execute(actor, command).map_ok(|receipt| SuggestionId(receipt.change))
        };
        let id = if needs_confirmation {
            // Always a new number, which reveals nothing about the address's earlier suggestions.
            submit(None).await?
        } else if let Some(author) = actor.email() {
            let new_id = submit(None).await?;
            self.queries.find_open_duplicate(&change, author).await?.map_or(new_id, |open| open.id)
        } else {
            let mut authors = self.anonymous_authors.lock().await;
            let client_hash = authors.hash_client(client, user_agent);
            let new_id =
                submit(authors.find_duplicate(&self.queries, &change, client_hash)).await?;
            let id = authors.find_duplicate(&self.queries, &change, client_hash).unwrap_or(new_id);
            authors.insert(&self.state, id, client_hash);
            id
        };
        Ok((id, needs_confirmation))
    }

    pub async fn withdraw_vote(
        self: &Arc<Self>,
        actor: &Actor,
        client: IpAddr,
        page: PageId,
    ) -> Result<()> {
        self.admit_suggestion(actor, client)?;
        self.commands.execute(actor, Command::Vote { page, has_vote: false }).await.map(drop)
    }

    /// Records that the visitor has been notified of the decision in `change`.
    pub async fn record_outcome_mail(&self, id: SuggestionId, change: u64) -> Result<()> {
        self.writer
            .run_write_transaction(async {
                let mut transaction = Transaction::default();
                if let Some(suggestion) = self.state.store.get::<Suggestion>(&id).await? {
                    transaction.put(&Suggestion { mailed_decision: Some(change), ..suggestion });
                }
                Ok((transaction, ()))
            })
            .await
    }
}

/// The client behind each open anonymous suggestion, as a keyed hash that is never stored.
#[derive(Default)]
struct AnonymousAuthors {
    hasher: RandomState,
    client_hashes: HashMap<SuggestionId, u64>,
}

impl AnonymousAuthors {
    /// The user agent distinguishes people who share an IP address.
    pub fn hash_client(&self, address: IpAddr, user_agent: &[u8]) -> u64 {
        self.hasher.hash_one((get_client_key(address), user_agent))
    }

    pub fn find_duplicate(
        &self,
        queries: &Queries,
        change: &SuggestedChange,
        client_hash: u64,
    ) -> Option<SuggestionId> {
        let mut ids = queries.list_open_suggestions(change).into_iter().map(|open| open.id);
        ids.find(|id| self.client_hashes.get(id) == Some(&client_hash))
    }

    /// Also evicts decided suggestions, once they outnumber the open ones.
    pub fn insert(&mut self, state: &DirectoryState, id: SuggestionId, client_hash: u64) {
        let open = &state.published.read().open_suggestions;
        if self.client_hashes.len() > 2 * open.len() {
            self.client_hashes.retain(|id, _| open.contains_key(id));
        }
        self.client_hashes.insert(id, client_hash);
    }
}
