//! The problems that a link check reports.

use serde::{Deserialize, Serialize};

use crate::{CategoryId, PageUrl, Time};

/// The variants are in descending order of urgency.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkIssue {
    Parked,
    ChangedTopic(CategoryId),
    Dead,
    /// Not yet dead. Holds the time of the first failure, so that a dismissal covers one outage.
    Failing(Time),
    Moved(PageUrl),
    Blocked,
}

impl LinkIssue {
    pub const NAMES: [&str; 6] = ["Parked", "Changed topic", "Dead", "Failing", "Moved", "Blocked"];

    pub fn rank(&self) -> usize {
        match self {
            Self::Parked => 0,
            Self::ChangedTopic(_) => 1,
            Self::Dead => 2,
            Self::Failing(_) => 3,
            Self::Moved(_) => 4,
            Self::Blocked => 5,
        }
    }

    pub fn name(&self) -> &'static str {
        Self::NAMES[self.rank()]
    }
}
