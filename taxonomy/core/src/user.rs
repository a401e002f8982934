//! User accounts, roles and email addresses.

use std::fmt;
use std::str::FromStr;

use email_address::{EmailAddress, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CategoryId, CategoryPath, Time};

/// Identifies a user in history, which stores no email addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UserId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    pub email: Email,
    pub role: Role,
    /// When the daily reminder was last due. `None` if reminders are disabled.
    #[serde(rename = "reminded")]
    pub last_reminder_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Admin,
    Moderator {
        branch: CategoryId,
    },
    /// May read a private directory, and moderates nothing.
    Member,
}

/// A user, as shown to an admin.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Person")]
pub struct UserInfo {
    pub email: Email,
    pub role: String,
    /// The branch of a moderator; `None` for other roles.
    pub branch: Option<CategoryPath>,
    pub wants_reminders: bool,
    pub tokens: Vec<TokenInfo>,
}

/// An unexpired session, API token or sign-in link, without its secret.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Pass")]
pub struct TokenInfo {
    pub id: String,
    pub kind: String,
    #[serde(rename = "made")]
    pub created_at: Time,
    #[serde(rename = "expires")]
    pub expires_at: Time,
}

impl User {
    pub fn is_local_owner(&self) -> bool {
        self.email == Email::local_owner()
    }
}

impl UserInfo {
    /// Such as `moderator of Arts › Film`.
    pub fn describe_role(&self) -> String {
        let branch = self.branch.as_ref().map(|branch| format!(" of {}", branch.to_breadcrumbs()));
        self.role.clone() + &branch.unwrap_or_default()
    }
}

impl Role {
    pub fn branch(self) -> Option<CategoryId> {
        match self {
            Self::Admin => Some(CategoryId::ROOT),
            Self::Moderator { branch } => Some(branch),
            Self::Member => None,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Moderator { .. } => "moderator",
            Self::Member => "member",
        }
    }
}

/// A bare address in lower case: no display name and no line break, so it is safe in a header.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Email(String);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("“{0}” is not an email address")]
pub struct EmailError(String);

impl Email {
    /// The placeholder address of an owner who runs a directory without giving an email address.
    pub fn local_owner() -> Self {
        Self("owner@localhost".into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The last two labels of its domain, so that subdomains count as one.
    pub(crate) fn provider(&self) -> &str {
        let domain = self.0.rsplit('@').next().unwrap_or_default();
        domain.rmatch_indices('.').nth(1).map_or(domain, |(dot, _)| &domain[dot + 1..])
    }

    /// The address without its `+tag` and dots, which many providers deliver to one mailbox.
    pub fn canonical_mailbox(&self) -> String {
        let (name, domain) = self.0.rsplit_once('@').unwrap_or_default();
        format!("{}@{domain}", name.split('+').next().unwrap_or_default().replace('.', ""))
    }
}

impl FromStr for Email {
    type Err = EmailError;

    fn from_str(text: &str) -> Result<Self, EmailError> {
        let address = text.trim().to_lowercase();
        let options = Options::default().without_display_text().without_domain_literal();
        let is_bare = !address.contains(|c: char| c == '"' || c.is_whitespace() || c.is_control());
        match EmailAddress::parse_with_options(&address, options) {
            Ok(_) if is_bare => Ok(Self(address)),
            _ => Err(EmailError(crate::truncate_text(text, 80))),
        }
    }
}

impl TryFrom<String> for Email {
    type Error = EmailError;

    fn try_from(text: String) -> Result<Self, EmailError> {
        text.parse()
    }
}

impl From<Email> for String {
    fn from(email: Email) -> Self {
        email.0
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_address_is_accepted() {
        assert_eq!(" Reader@Example.org ".parse::<Email>().unwrap().as_str(), "reader@example.org");
        for text in ["", "reader", "A <a@example.org>", "a@example.org\r\nBcc: b@example.org"] {
            assert!(text.parse::<Email>().is_err(), "{text}");
        }
    }

    #[test]
    fn canonical_mailbox_ignores_tags_and_dots() {
        let mailbox = |text: &str| text.parse::<Email>().unwrap().canonical_mailbox();
        assert_eq!(mailbox("a.reader+1@example.org"), mailbox("areader@example.org"));
    }
}
