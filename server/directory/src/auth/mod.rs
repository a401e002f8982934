//! Authentication: sign-in links, sessions and API tokens.

mod users;

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::anyhow;
use chrono::{TimeDelta, Utc};
use hamcod_core::{
    Actor, Command, Email, Role, Suggestion, SuggestionState, User, UserId, VerifiedVisitor,
};
use hamcod_store::{EmailKind, Job, Token, TokenPurpose, Transaction};

pub use self::users::RoleName;
use crate::commands::Commands;
use crate::error::{Error, Result};
use crate::queries::{Queries, create_unknown_link_error, hash_secret};
use crate::rate_limits::RateLimits;
use crate::state::{DirectoryState, VISITOR_LIFETIME};
use crate::writer::StoreWriter;

/// How long an expired token is still reported as expired, and an unconfirmed suggestion outlives
/// its link.
const EXPIRY_GRACE_PERIOD: TimeDelta = TimeDelta::days(4);

/// Manages users, sessions and tokens.
pub struct Auth {
    state: Arc<DirectoryState>,
    queries: Arc<Queries>,
    writer: Arc<StoreWriter>,
    commands: Arc<Commands>,
    rate_limits: Arc<RateLimits>,
}

impl Auth {
    pub(crate) fn new(
        state: Arc<DirectoryState>,
        queries: Arc<Queries>,
        writer: Arc<StoreWriter>,
        commands: Arc<Commands>,
        rate_limits: Arc<RateLimits>,
    ) -> Self {
        Self { state, queries, writer, commands, rate_limits }
    }

    /// Stores a new token's hash, and returns the secret.
    pub async fn issue_token(&self, purpose: TokenPurpose) -> Result<String> {
        let (secret, token) = self.generate_token(purpose)?;
        self.writer.write(|transaction| transaction.put(&token)).await?;
        Ok(secret)
    }

    pub async fn revoke_token(&self, secret: &str) -> Result<()> {
        self.writer.write(|transaction| transaction.delete::<Token>(&hash_secret(secret))).await
    }

    /// The valid sessions, API tokens and unused sign-in links of `user`, oldest first.
    pub async fn list_tokens(&self, user: UserId) -> Result<Vec<Token>> {
        let mut tokens = self.state.store.find_user_tokens(user).await?;
        tokens.retain(|token| !token.is_used && !token.has_expired());
        tokens.sort_by_key(|token| token.created_at);
        Ok(tokens)
    }

    /// An admin may revoke any token, and other users only their own.
    pub async fn revoke_token_by_id(&self, actor: &Actor, id: &str) -> Result<()> {
        for user in self.list_users(actor).await? {
            if let Some(token) =
                self.list_tokens(user.id).await?.into_iter().find(|token| token.id() == id)
            {
                return self
                    .writer
                    .write(|transaction| transaction.delete::<Token>(&token.hash))
                    .await;
            }
        }
        Err(Error::NotFound(format!("there is no token or session “{id}” that you could revoke")))
    }

    fn generate_token(&self, purpose: TokenPurpose) -> Result<(String, Token)> {
        let mut random_bytes = [0; 16];
        getrandom::fill(&mut random_bytes)
            .map_err(|error| anyhow!("cannot generate random bytes for a token: {error}"))?;
        let secret = hex::encode(random_bytes);
        let token =
            Token::new(hash_secret(&secret), purpose, self.state.get_token_lifetime(purpose));
        Ok((secret, token))
    }

    /// The actor that `secret` identifies, if its token has not expired and passes
    /// `accepts_purpose`.
    pub async fn authenticate(
        &self,
        secret: &str,
        accepts_purpose: impl Fn(TokenPurpose) -> bool,
    ) -> Result<Option<Actor>> {
        let token = self
            .queries
            .find_token(secret)
            .await?
            .filter(|token| !token.has_expired() && accepts_purpose(token.purpose));
        Ok(match token.map(|token| token.purpose) {
            Some(TokenPurpose::Session(user) | TokenPurpose::Api(user)) => {
                self.state.store.get(&user).await?.map(Actor::User)
            }
            Some(TokenPurpose::Visitor(visitor)) => {
                self.state.store.get(&visitor).await?.map(Actor::VerifiedVisitor)
            }
            _ => None,
        })
    }

    /// Queues a sign-in link if `email` belongs to a user. The result does not reveal whether it
    /// does.
    pub async fn queue_sign_in_mail(&self, client: IpAddr, email: &Email) -> Result<()> {
        self.rate_limits.consume_mail_quota(client, email)?;
        if let Some(user) =
            self.state.store.find_user_by_email(email).await?.filter(|user| !user.is_local_owner())
        {
            self.writer
                .write(|transaction| {
                    transaction.put(&Job::from_email_kind(EmailKind::SignIn(user.id)))
                })
                .await?;
            self.state.signals.mail.notify_one();
        }
        Ok(())
    }

    /// A sign-in link for the local owner, or `None` once an admin with an email address exists.
    pub async fn create_first_run_link(&self) -> Result<Option<String>> {
        if self.has_named_admin().await? {
            return Ok(None);
        }
        Ok(Some(
            self.state
                .get_public_links()
                .build_sign_in_url(&self.issue_token(TokenPurpose::FirstRun).await?),
        ))
    }

    async fn has_named_admin(&self) -> Result<bool> {
        let users = self.state.store.get_all::<User>().await?;
        Ok(users.iter().any(|user| user.role == Role::Admin && !user.is_local_owner()))
    }

    /// Validates a sign-in link without consuming it. Returns its token and the user's email
    /// address.
    pub async fn validate_sign_in_link(&self, secret: &str) -> Result<(Token, Email)> {
        let token = self.queries.find_token(secret).await?.ok_or_else(create_unknown_link_error)?;
        let email = match token.purpose {
            TokenPurpose::SignIn(user) => {
                self.state.store.get::<User>(&user).await?.map(|user| user.email)
            }
            TokenPurpose::FirstRun if !self.has_named_admin().await? => Some(Email::local_owner()),
            _ => None,
        };
        let email = email.ok_or_else(create_unknown_link_error)?;
        if token.is_used || token.has_expired() {
            let reason = if token.is_used { "has been used already" } else { "has expired" };
            return Err(Error::Gone(format!("this sign-in link {reason}; ask for a new one")));
        }
        Ok((token, email))
    }

    /// Consumes a sign-in link. Returns the user and the secret of a new session.
    pub async fn sign_in(self: &Arc<Self>, secret: &str) -> Result<(User, String)> {
        let (link, email) = self.validate_sign_in_link(secret).await?;
        if link.purpose == TokenPurpose::FirstRun
            && self.state.store.find_user_by_email(&email).await?.is_none()
        {
            self.commands
                .execute(&Actor::Owner, Command::AddUser { email, role: Role::Admin })
                .await?;
        }
        self.writer
            .run_write_transaction(async {
                let (link, email) = self.validate_sign_in_link(secret).await?;
                let user = self.queries.find_user(&email).await?;
                let (secret, session) = self.generate_token(TokenPurpose::Session(user.id))?;
                let mut transaction = Transaction::default();
                transaction.put(&link.into_used());
                transaction.put(&session);
                Ok((transaction, (user, secret)))
            })
            .await
    }

    /// Deletes expired tokens, idle verified visitors and expired unconfirmed suggestions.
    pub async fn delete_expired_records(&self) -> Result<()> {
        self.rate_limits.evict_idle_keys();
        let cutoff = Utc::now() - EXPIRY_GRACE_PERIOD;
        let mut tokens = self.state.store.get_all::<Token>().await?;
        tokens.retain(|token| token.expires_at < cutoff);
        let mut unconfirmed =
            self.state.store.find_suggestions(SuggestionState::Unconfirmed).await?;
        unconfirmed.retain(|suggestion| {
            suggestion.created_at
                + self.state.get_token_lifetime(TokenPurpose::Confirm(suggestion.id))
                < cutoff
        });
        let mut visitors = self.state.store.get_all::<VerifiedVisitor>().await?;
        visitors.retain(|visitor| {
            visitor.votes.is_empty() && visitor.last_active_at + VISITOR_LIFETIME < cutoff
        });
        self.writer
            .write(|transaction| {
                visitors
                    .iter()
                    .for_each(|visitor| transaction.delete::<VerifiedVisitor>(&visitor.id));
                tokens.iter().for_each(|token| transaction.delete::<Token>(&token.hash));
                unconfirmed
                    .iter()
                    .for_each(|suggestion| transaction.delete::<Suggestion>(&suggestion.id));
            })
            .await
    }

    /// The verified visitor with `email`, and a new secret for their cookie.
    pub async fn issue_visitor_token(
        &self,
        email: &Email,
    ) -> Result<Option<(VerifiedVisitor, String)>> {
        match self.state.store.find_visitor_by_email(email).await? {
            Some(visitor) => self
                .issue_token(TokenPurpose::Visitor(visitor.id))
                .await
                .map(|secret| Some((visitor, secret))),
            None => Ok(None),
        }
    }
}
