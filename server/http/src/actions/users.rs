//! Actions on users, tokens and reminders.

use hamcod_core::{CategoryId, Command, Email};
use hamcod_directory::{Error, Result, RoleName};
use hamcod_store::TokenPurpose;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::extract::request_context::RequestContext;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UserVerb {
    Add,
    Remove,
    Forget,
    CreateToken,
    Revoke,
    StartReminders,
    StopReminders,
}

pub struct UserActionParams<'a> {
    pub email: &'a str,
    pub role: Option<RoleName>,
    pub branch: CategoryId,
    /// The id of a token or session.
    pub id: &'a str,
}

/// Returns the sign-in link for `Add` and the token for `CreateToken`.
pub async fn run_user_action(
    context: &RequestContext,
    verb: UserVerb,
    params: UserActionParams<'_>,
) -> Result<Option<String>> {
    let directory = context.directory();
    let actor = &context.actor;
    let parse_email = || params.email.parse::<Email>();
    let get_own_user_id = || actor.user_id().ok_or_else(|| Error::permission_denied(actor));
    let execute = async |command| directory.commands.execute(actor, command).await.map(drop);
    match verb {
        UserVerb::Add => {
            let role = params
                .role
                .ok_or_else(|| Error::Invalid("give a role: admin, moderator or member".into()))?;
            return directory
                .auth
                .invite_user(actor, parse_email()?, role.into_role(params.branch)?)
                .await
                .map(Some);
        }
        UserVerb::CreateToken => {
            return directory
                .auth
                .issue_token(TokenPurpose::Api(get_own_user_id()?))
                .await
                .map(Some);
        }
        UserVerb::Remove => execute(Command::RemoveUser(parse_email()?)).await?,
        UserVerb::Forget => execute(Command::EraseVisitor(parse_email()?)).await?,
        UserVerb::Revoke => directory.auth.revoke_token_by_id(actor, params.id).await?,
        UserVerb::StartReminders | UserVerb::StopReminders => {
            directory
                .auth
                .set_reminders(get_own_user_id()?, verb == UserVerb::StartReminders)
                .await?;
        }
    }
    Ok(None)
}
