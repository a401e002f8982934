//! Lookups of users and tokens.

use hamcod_core::{Email, User};
use hamcod_store::{Token, TokenHash};
use sha2::{Digest, Sha256};

use super::Queries;
use crate::error::{Error, Result};

impl Queries {
    pub(crate) async fn find_token(&self, secret: &str) -> Result<Option<Token>> {
        Ok(self.state.store.get(&hash_secret(secret)).await?)
    }

    pub async fn find_user(&self, email: &Email) -> Result<User> {
        let not_found =
            || Error::NotFound(format!("there is no user {email}; `hamcod user add` makes one"));
        self.state.store.find_user_by_email(email).await?.ok_or_else(not_found)
    }
}

pub(crate) fn hash_secret(secret: &str) -> TokenHash {
    TokenHash(hex::encode(Sha256::digest(secret)))
}

pub(crate) fn create_unknown_link_error() -> Error {
    Error::NotFound(
        "this link is not one of ours, or expired long ago; check that it was copied whole".into(),
    )
}
