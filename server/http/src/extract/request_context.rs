//! The extractor that every handler starts from: the caller, the services and page rendering.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::{HeaderName, SET_COOKIE, USER_AGENT};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use axum::response::{Html, IntoResponse, Response};
use cookie::{Cookie, SameSite};
use hamcod_app::{Account, LayoutContext, Links, PageView, Viewer};
use hamcod_core::{Actor, Audience, SuggestedChange};
use hamcod_directory::settings::{Access, Settings};
use hamcod_directory::{Directory, SESSION_LIFETIME, Submission, VISITOR_LIFETIME};
use hamcod_services::Services;

use super::cookies::CookieKind;
use crate::error::{HttpError, HttpResult};
use crate::state::{AppState, RequestDurations};

#[derive(Clone)]
pub struct RequestContext {
    state: Arc<AppState>,
    pub actor: Actor,
    pub client: IpAddr,
    user_agent: Option<HeaderValue>,
}

impl RequestContext {
    pub fn new(state: Arc<AppState>, client: IpAddr, headers: &HeaderMap) -> Self {
        let user_agent = headers.get(USER_AGENT).cloned();
        Self { state, actor: Actor::Visitor, client, user_agent }
    }

    pub fn services(&self) -> &Arc<Services> {
        &self.state.services
    }

    pub fn directory(&self) -> &Arc<Directory> {
        &self.state.services.directory
    }

    pub fn settings(&self) -> &Settings {
        self.directory().settings()
    }

    pub fn links(&self) -> &Links {
        &self.state.layout.links
    }

    pub fn build_asset_url(&self, name: &str) -> String {
        format!("{}/{name}", self.state.layout.assets_url)
    }

    pub fn request_durations(&self) -> &RequestDurations {
        &self.state.request_durations
    }

    pub fn audience(&self) -> Audience {
        self.actor.audience()
    }

    pub fn build_submission<'a>(
        &'a self,
        change: SuggestedChange,
        note: &'a str,
        email: &'a str,
    ) -> Submission<'a> {
        let user_agent = self.user_agent.as_ref().map(HeaderValue::as_bytes).unwrap_or_default();
        Submission { change, note, email, client: self.client, user_agent }
    }

    /// Whether the site is public, or the caller is a signed-in user.
    pub fn can_read(&self) -> bool {
        self.settings().access == Access::Public || self.actor.role().is_some()
    }

    /// Renders `view` in the site's layout.
    pub fn render(&self, view: impl PageView) -> Response {
        let viewer = Viewer {
            account: match &self.actor {
                Actor::User(user) if user.is_local_owner() => Account::SoleOwner,
                Actor::User(user) => Account::User(user.email.to_string()),
                Actor::VerifiedVisitor(visitor) => {
                    Account::VerifiedVisitor(visitor.email.to_string())
                }
                Actor::Owner | Actor::Visitor => Account::Anonymous,
            },
            branch: self.actor.branch().map(|branch| self.directory().tree().path(branch)),
            is_admin: self.actor.is_admin(),
            has_news: self.can_read() && self.services().news.has_news(),
            can_read: self.can_read(),
            can_suggest: self.can_read() && self.directory().suggestions.may_suggest(&self.actor),
            can_vote: self.settings().sends_mail() || self.actor != Actor::Visitor,
        };
        let attributions =
            if self.can_read() { self.directory().state.attributions() } else { Vec::new() };
        Html(hamcod_app::render_page(
            &LayoutContext { viewer, attributions, ..self.state.layout.clone() },
            view,
        ))
        .into_response()
    }

    /// Builds the `Set-Cookie` header that stores `secret`, or deletes the cookie if it is `None`.
    pub fn build_cookie_header(
        &self,
        kind: CookieKind,
        secret: Option<String>,
    ) -> [(HeaderName, String); 1] {
        let settings = self.settings();
        let max_age_seconds = match (&secret, kind) {
            (None, _) => 0,
            (_, CookieKind::Session) => SESSION_LIFETIME.num_seconds(),
            (_, CookieKind::Visitor) => VISITOR_LIFETIME.num_seconds(),
        };
        let cookie = Cookie::build((kind.name(), secret.unwrap_or_default()))
            .path(
                Some(settings.base_path())
                    .filter(|path| !path.is_empty())
                    .unwrap_or("/")
                    .to_owned(),
            )
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(settings.site_url().starts_with("https:"))
            .max_age(cookie::time::Duration::seconds(max_age_seconds));
        [(SET_COOKIE, cookie.to_string())]
    }
}

impl<S: Sync> FromRequestParts<S> for RequestContext {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> HttpResult<Self> {
        parts.extensions.get().cloned().ok_or_else(|| {
            anyhow::anyhow!("no request context: the route is outside the `authenticate` layer")
                .into()
        })
    }
}
