//! User management, and the moderators' reminder mail.

use std::sync::Arc;

use chrono::{TimeDelta, Utc};
use hamcod_core::{Actor, CategoryId, Command, Email, Role, TokenInfo, User, UserId, UserInfo};
use hamcod_store::{EmailKind, Job, Token, TokenPurpose, Transaction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Auth;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RoleName {
    Admin,
    Moderator,
    /// May read a private directory
    Member,
}

impl RoleName {
    pub fn into_role(self, branch: CategoryId) -> Result<Role> {
        match self {
            Self::Moderator => Ok(Role::Moderator { branch }),
            _ if !branch.is_root() => {
                Err(Error::Invalid("only a moderator can be held to a branch".into()))
            }
            Self::Admin => Ok(Role::Admin),
            Self::Member => Ok(Role::Member),
        }
    }
}

impl Auth {
    /// Adds a user or changes their role, and returns a link that signs them in.
    pub async fn invite_user(
        self: &Arc<Self>,
        actor: &Actor,
        email: Email,
        role: Role,
    ) -> Result<String> {
        self.commands.execute(actor, Command::AddUser { email: email.clone(), role }).await?;
        let user = self.queries.find_user(&email).await?;
        Ok(self
            .state
            .get_public_links()
            .build_sign_in_url(&self.issue_token(TokenPurpose::SignIn(user.id)).await?))
    }

    /// All users for an admin; otherwise only the actor's own record.
    pub async fn list_users(&self, actor: &Actor) -> Result<Vec<User>> {
        match actor {
            _ if actor.is_admin() => Ok(self.state.store.get_all().await?),
            Actor::User(user) => Ok(vec![user.clone()]),
            _ => Err(Error::permission_denied(actor)),
        }
    }

    /// Like [`Self::list_users`], sorted by email address and with each user's tokens.
    pub async fn list_user_infos(&self, actor: &Actor) -> Result<Vec<UserInfo>> {
        let mut infos = Vec::new();
        for user in self.list_users(actor).await? {
            let describe_token = |token: Token| {
                let kind = match token.purpose {
                    TokenPurpose::Api(_) => "API token",
                    TokenPurpose::Session(_) => "Session",
                    _ => "Sign-in link",
                };
                TokenInfo {
                    id: token.id().into(),
                    kind: kind.into(),
                    created_at: token.created_at,
                    expires_at: token.expires_at,
                }
            };
            let tokens = self.list_tokens(user.id).await?.into_iter().map(describe_token).collect();
            let branch = user
                .role
                .branch()
                .filter(|branch| !branch.is_root())
                .map(|branch| self.state.tree().path(branch));
            let role = user.role.as_str().into();
            let wants_reminders = user.last_reminder_at.is_some();
            infos.push(UserInfo { email: user.email, role, branch, wants_reminders, tokens });
        }
        infos.sort_by(|a, b| a.email.as_str().cmp(b.email.as_str()));
        Ok(infos)
    }

    pub async fn set_reminders(&self, user: UserId, is_enabled: bool) -> Result<()> {
        self.writer
            .run_write_transaction(async {
                let mut transaction = Transaction::default();
                if let Some(user) = self.state.store.get::<User>(&user).await? {
                    transaction.put(&User { last_reminder_at: is_enabled.then(Utc::now), ..user });
                }
                Ok((transaction, ()))
            })
            .await
    }

    /// Queues a reminder for each moderator whose last one is at least `reminder_seconds` old.
    pub async fn queue_reminders(&self) -> Result<()> {
        let now = Utc::now();
        let interval = TimeDelta::seconds(self.state.settings.reminder_seconds.get().into());
        self.writer
            .run_write_transaction(async {
                let mut transaction = Transaction::default();
                for user in self.state.store.get_all::<User>().await? {
                    if user.role != Role::Member
                        && user.last_reminder_at.is_some_and(|last| last + interval <= now)
                    {
                        transaction.put(&Job::from_email_kind(EmailKind::Reminder(user.id)));
                        transaction.put(&User { last_reminder_at: Some(now), ..user });
                    }
                }
                Ok((transaction, ()))
            })
            .await?;
        self.state.signals.mail.notify_one();
        Ok(())
    }
}
