//! Where a page is at one point in history.

use serde::{Deserialize, Serialize};

use crate::{CategoryId, Listing, PageState, PageStatus, Proposal};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PageLocation {
    /// Listed by people.
    Listed(Vec<CategoryId>),
    /// Listed by the model.
    Filed(Proposal),
    Inbox(Proposal),
    OffTopic,
    Removed,
    /// The page does not exist.
    Absent,
    /// The change log does not record it.
    Unknown,
}

impl PageLocation {
    pub fn from_state(state: &PageState) -> Self {
        Self::from_selected_listings(state, |_| true)
    }

    /// `Listed` with no category if the page has listings and none is selected.
    pub fn from_selected_listings(
        state: &PageState,
        is_selected: impl Fn(&Listing) -> bool,
    ) -> Self {
        match &state.status {
            PageStatus::Listed(listings) => {
                let selected = listings.iter().filter(|listing| is_selected(listing));
                let categories: Vec<_> = selected.map(|listing| listing.category).collect();
                let proposal = state.model_proposal().filter(|_| !categories.is_empty());
                proposal.map_or(Self::Listed(categories), Self::Filed)
            }
            &PageStatus::Inbox(proposal) => Self::Inbox(proposal),
            PageStatus::OffTopic(_) => Self::OffTopic,
            PageStatus::Removed => Self::Removed,
        }
    }

    /// The model's placement, or its proposal for an inbox page.
    pub fn get_proposal(&self) -> Option<Proposal> {
        match *self {
            Self::Filed(proposal) | Self::Inbox(proposal) if !proposal.category.is_root() => {
                Some(proposal)
            }
            _ => None,
        }
    }

    /// The categories that list the page, or the one that is proposed for it.
    pub fn list_categories(&self) -> Vec<CategoryId> {
        match self {
            Self::Listed(categories) => categories.clone(),
            _ => self.get_proposal().iter().map(|proposal| proposal.category).collect(),
        }
    }
}
