//! A visitor with a confirmed email address, which is stored until they or an admin erase it.

use serde::{Deserialize, Serialize};

use crate::{Email, PageId, Time};

/// The number of the change that first confirmed the email address, so it reveals nothing about the
/// address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct VisitorId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerifiedVisitor {
    pub id: VisitorId,
    pub email: Email,
    /// The time of their latest suggestion or vote.
    #[serde(rename = "active")]
    pub last_active_at: Time,
    pub votes: Vec<PageId>,
}
