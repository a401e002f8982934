//! Signing in by one-time link, signing out, and erasing a verified visitor's address.

use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use hamcod_app::moderation::Tab;
use hamcod_app::pages::{NoticeKind, NoticePage, SignInConfirmPage, SignInRequestPage};
use hamcod_core::{Actor, Command, Email, Role};
use serde::Deserialize;

use crate::error::HttpResult;
use crate::extract::cookies::CookieKind;
use crate::extract::form::{FormData, render_form_error};
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignInForm {
    email: String,
}

pub async fn show_form(context: RequestContext) -> Response {
    context
        .render(SignInRequestPage { can_send_mail: context.settings().sends_mail(), error: None })
}

pub async fn send_sign_in_link(
    context: RequestContext,
    FormData(form, _): FormData<SignInForm>,
) -> HttpResult<Response> {
    if !context.settings().sends_mail() {
        return Ok(show_form(context).await);
    }
    let email = form.email.trim();
    let send = async {
        context.directory().auth.queue_sign_in_mail(context.client, &email.parse()?).await
    };
    match send.await {
        Ok(()) => Ok(context.render(NoticePage {
            kind: NoticeKind::Success,
            heading: "Check your mail".into(),
            message: format!("If {email} is known here, a link is on its way there."),
            next_link: ("Go to the directory".into(), context.links().build_url("/")),
        })),
        Err(error) => render_form_error(&context, error, |error| SignInRequestPage {
            can_send_mail: true,
            error,
        }),
    }
}

pub async fn show_confirmation(
    context: RequestContext,
    PathParams(token): PathParams<String>,
) -> HttpResult<Response> {
    let (_, email) = context.directory().auth.validate_sign_in_link(&token).await?;
    Ok(context.render(SignInConfirmPage {
        email: (email != Email::local_owner()).then(|| email.to_string()),
    }))
}

pub async fn sign_in(
    context: RequestContext,
    PathParams(token): PathParams<String>,
) -> HttpResult<Response> {
    let (user, session) = context.directory().auth.sign_in(&token).await?;
    let is_tree_empty = context.directory().tree().categories().next().is_none();
    let next_url = context.links().build_url(match user.role {
        Role::Admin if is_tree_empty => Tab::Organise.get_path(),
        Role::Member => "/",
        _ if user.is_local_owner() => Tab::Inbox.get_path(),
        _ => Tab::Suggestions.get_path(),
    });
    Ok((context.build_cookie_header(CookieKind::Session, Some(session)), Redirect::to(&next_url))
        .into_response())
}

pub async fn sign_out(context: RequestContext, headers: HeaderMap) -> HttpResult<Response> {
    if let Some(secret) =
        CookieKind::Session.get_secret(&headers).filter(|_| context.actor.role().is_some())
    {
        context.directory().auth.revoke_token(&secret).await?;
    }
    Ok((
        context.build_cookie_header(CookieKind::Session, None),
        Redirect::to(&context.links().build_url("/")),
    )
        .into_response())
}

pub async fn erase_visitor(mut context: RequestContext) -> HttpResult<Response> {
    let Actor::VerifiedVisitor(visitor) = &context.actor else {
        return Ok(Redirect::to(&context.links().build_url("/")).into_response());
    };
    context
        .directory()
        .commands
        .execute(&context.actor, Command::EraseVisitor(visitor.email.clone()))
        .await?;
    context.actor = Actor::Visitor;
    let notice = NoticePage {
        kind: NoticeKind::Success,
        heading: "You are forgotten".into(),
        message: "Your address is erased, along with your recommendations.".into(),
        next_link: ("Go to the directory".into(), context.links().build_url("/")),
    };
    Ok((context.build_cookie_header(CookieKind::Visitor, None), context.render(notice))
        .into_response())
}
