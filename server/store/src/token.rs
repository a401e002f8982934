//! The tokens of links, sessions and the API. Only the hash of a token's secret is stored.

use hamcod_core::{SuggestionId, Time, UserId, VisitorId};
use serde::{Deserialize, Serialize};

use crate::{Key, RecordKey};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TokenHash(pub String);

impl Key for TokenHash {
    fn encode(&self) -> RecordKey {
        self.0.encode()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub hash: TokenHash,
    pub purpose: TokenPurpose,
    #[serde(rename = "made")]
    pub created_at: Time,
    #[serde(rename = "expires")]
    pub expires_at: Time,
    /// A used link is kept for a while, so that a second use gets an accurate error.
    #[serde(rename = "spent")]
    pub is_used: bool,
    /// A copy of the user in `purpose`, for the index.
    user: Option<UserId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenPurpose {
    Confirm(SuggestionId),
    SignIn(UserId),
    /// Signs in the local owner, as long as no admin has an email address.
    FirstRun,
    Session(UserId),
    Api(UserId),
    /// Identifies a verified visitor in one browser.
    #[serde(rename = "reader")]
    Visitor(VisitorId),
}

impl Token {
    pub fn new(hash: TokenHash, purpose: TokenPurpose, lifetime: chrono::TimeDelta) -> Self {
        let user = match purpose {
            TokenPurpose::SignIn(user) | TokenPurpose::Session(user) | TokenPurpose::Api(user) => {
                Some(user)
            }
            TokenPurpose::Confirm(_) | TokenPurpose::FirstRun | TokenPurpose::Visitor(_) => None,
        };
        let now = chrono::Utc::now();
        Self { hash, purpose, created_at: now, expires_at: now + lifetime, is_used: false, user }
    }

    pub fn into_used(self) -> Self {
        Self { is_used: true, ..self }
    }

    /// The public id. It is a prefix of the hash, and so reveals nothing about the secret.
    pub fn id(&self) -> &str {
        self.hash.0.get(..12).unwrap_or_default()
    }

    pub fn has_expired(&self) -> bool {
        self.expires_at <= chrono::Utc::now()
    }
}
