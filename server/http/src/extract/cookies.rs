//! The authentication cookies.

use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use cookie::Cookie;
use hamcod_store::TokenPurpose;

#[derive(Clone, Copy)]
pub enum CookieKind {
    /// A signed-in user.
    Session,
    /// A visitor who has confirmed an email address.
    Visitor,
}

impl CookieKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Session => "hamcod_session",
            Self::Visitor => "hamcod_reader",
        }
    }

    /// Whether a token with `purpose` is valid in this cookie.
    pub fn accepts(self, purpose: TokenPurpose) -> bool {
        matches!(
            (self, purpose),
            (Self::Session, TokenPurpose::Session(_)) | (Self::Visitor, TokenPurpose::Visitor(_))
        )
    }

    /// Other applications on the host may have set cookies that are not ASCII, and HTTP/2 may send
    /// each cookie in a header of its own.
    pub fn get_secret(self, headers: &HeaderMap) -> Option<String> {
        let lines =
            headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.find(|cookie| cookie.name() == self.name()).map(|cookie| cookie.value().to_owned())
    }
}
