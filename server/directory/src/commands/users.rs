//! Adding and removing users.

use hamcod_core::{Action, Change, Email, Role, User, UserId};
use hamcod_store::Token;

use super::Commands;
use super::draft::Draft;
use crate::error::{Error, Result};

impl Commands {
    pub(super) async fn add_user(
        &self,
        draft: &mut Draft,
        email: Email,
        role: Role,
    ) -> Result<Action> {
        let user = match self.state.store.find_user_by_email(&email).await? {
            Some(user) if role != Role::Admin && draft.actor.user_id() == Some(user.id) => {
                return Err(create_self_demotion_error());
            }
            Some(user) => User { role, ..user },
            // The change number is unique, so a deleted user's id is never reused.
            None => {
                let last_reminder_at = (email != Email::local_owner()).then_some(draft.now);
                User { id: UserId(draft.number), email, role, last_reminder_at }
            }
        };
        draft.omits_summary = user.is_local_owner();
        draft.transaction.put(&user);
        Ok(Action::AddUser)
    }

    pub(super) async fn remove_user(&self, draft: &mut Draft, email: &Email) -> Result<Action> {
        let user = self.queries.find_user(email).await?;
        if draft.actor.user_id() == Some(user.id) {
            return Err(create_self_demotion_error());
        }
        for token in self.state.store.find_user_tokens(user.id).await? {
            draft.transaction.delete::<Token>(&token.hash);
        }
        draft.transaction.delete::<User>(&user.id);
        Ok(Action::RemoveUser)
    }

    /// Fails if `change` deletes a moderator's branch, which would silently revoke their access.
    pub(super) async fn check_branches_remain(&self, draft: &Draft, change: &Change) -> Result<()> {
        let deleted: Vec<_> =
            change.affected_categories().filter(|&id| draft.tree.get(id).is_none()).collect();
        let users = if deleted.is_empty() {
            Vec::new()
        } else {
            self.state.store.get_all::<User>().await?
        };
        match users
            .iter()
            .filter_map(|user| user.role.branch())
            .find(|branch| deleted.contains(branch))
        {
            Some(branch) => Err(Error::Conflict(format!(
                "“{}” is a moderator's branch; an admin must first give them another, under People",
                draft.tree.path(branch)
            ))),
            None => Ok(()),
        }
    }
}

/// Prevents the last admin from removing all admin access by mistake.
fn create_self_demotion_error() -> Error {
    Error::Invalid("you cannot take away your own rights; ask another admin".into())
}
