//! The user list, and its forms for users, tokens and reminders.

use axum::response::{IntoResponse, Redirect, Response};
use hamcod_app::moderation::{SecretPanel, Tab, UserRemovalPanel, UsersPanel};
use hamcod_directory::RoleName;
use serde::Deserialize;

use super::form_origin::FormOrigin;
use crate::actions::users::{UserActionParams, UserVerb, run_user_action};
use crate::error::HttpResult;
use crate::extract::form::{FormData, TYPED_CATEGORY_FIELD, deserialize_or_none};
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::roles::Admin;
use crate::form_error::FieldResultExt;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UserForm {
    email: String,
    #[serde(deserialize_with = "deserialize_or_none")]
    role: Option<RoleName>,
    /// The id of a token or session.
    id: String,
    #[serde(flatten)]
    origin: FormOrigin,
}

pub async fn show_users(moderator: ModeratorContext) -> HttpResult<Response> {
    let context = &moderator.context;
    let actor = &context.actor;
    let message = moderator.query.completed_action.and_then(|verb| match verb {
        UserVerb::Remove => Some("The user is removed, and their sessions and tokens have ended."),
        UserVerb::Forget => Some("The address is erased."),
        UserVerb::Revoke => Some("It is revoked."),
        UserVerb::StartReminders => Some("You will get a mail each day that something waits."),
        UserVerb::StopReminders => Some("You will get no daily mail."),
        UserVerb::Add | UserVerb::CreateToken => None,
    });
    let users = context.directory().auth.list_user_infos(actor).await?;
    let viewer_email = actor.email().cloned();
    let is_admin = actor.is_admin();
    let sends_mail = context.settings().sends_mail();
    moderator.render(UsersPanel { viewer_email, is_admin, sends_mail, users, message }).await
}

pub async fn preview_removal(
    _: Admin,
    moderator: ModeratorContext,
    FormData(form, _): FormData<UserForm>,
) -> HttpResult<Response> {
    let user = moderator.context.directory().queries.find_user(&form.email.parse()?).await?;
    moderator.render(UserRemovalPanel { email: user.email }).await
}

pub async fn run_action(
    moderator: ModeratorContext,
    PathParams((verb,)): PathParams<(UserVerb,)>,
    PathParams((segment,)): PathParams<(String,)>,
    FormData(form, raw_form): FormData<UserForm>,
) -> HttpResult<Response> {
    let context = &moderator.context;
    let branch = match raw_form.resolve_category(context) {
        Ok(branch) => branch,
        Err(choice_page) => return Ok(*choice_page),
    };
    let params = UserActionParams { email: &form.email, role: form.role, branch, id: &form.id };
    let (heading, instructions) = match verb {
        UserVerb::Add => {
            ("Their sign-in link", "Pass it on. It works once, and is not shown again.")
        }
        _ => (
            "Your API token",
            "Send it as “Authorization: Bearer”. It lasts a year, and is not shown again.",
        ),
    };
    let action = async {
        form.role.map(|role| role.into_role(branch)).transpose().in_field(TYPED_CATEGORY_FIELD)?;
        run_user_action(context, verb, params).await.in_field("email")
    };
    match action.await {
        Ok(Some(secret)) => moderator.render(SecretPanel { heading, instructions, secret }).await,
        Ok(None) => Ok(Redirect::to(
            &context.links().build_url(&format!("{}?did={segment}", Tab::Users.get_path())),
        )
        .into_response()),
        Err(error) => Ok(form.origin.build_error_response(error)),
    }
}
