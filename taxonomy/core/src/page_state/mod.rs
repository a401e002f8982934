//! The state of a page in the directory, and its transitions.

use serde::{Deserialize, Serialize};

use crate::{
    CategoryId, Document, Listing, PageId, PageSource, Placement, Provenance, TrainingLabel, Tree,
    is_default,
};

/// The listings of a page and the decisions about it, without its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageState {
    pub status: PageStatus,
    /// The page has no public listing, and the model may not create one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
    /// Categories that a person removed it from. Neither the model nor an import lists it there
    /// again.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "not_in")]
    pub excluded_categories: Vec<CategoryId>,
    /// A moderator has edited its text, so imports do not add to it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "is_reworded")]
    pub is_text_edited: bool,
    /// The model only proposes a category, and a person must place the page, for example because no
    /// one submitted it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_held: bool,
    /// Categories in whose subtrees the model may not place it, because a person rejected or undid
    /// that placement. Unlike `excluded_categories`, they are not training data and do not affect
    /// imports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub vetoed_categories: Vec<CategoryId>,
    /// Private titles, descriptions and tags that belong to no listing, such as those of an
    /// unclassified bookmark of a public page. Only moderators of the whole tree can read them.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "private_wordings")]
    pub private_texts: Vec<Document>,
    /// A personal note. Only moderators of the whole tree can read it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
    /// It was imported from a browser's toolbar, where a bookmarks export puts it again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_toolbar: bool,
    /// The replacement page, if this one was removed because its URL changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub successor: Option<PageId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: PageSource,
    /// The audit's correction that the confidence of the model's placement includes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub logit_offset: f32,
    /// The number of the last change that a person made to it, which must be undone before any
    /// earlier one.
    #[serde(rename = "decided_in")]
    pub last_manual_change: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PageStatus {
    /// One listing placed by the model, or one or more placed by people.
    Listed(Vec<Listing>),
    /// Waiting for a moderator, or for a more confident classification.
    Inbox(Proposal),
    /// Kept only as an off-topic training example.
    #[serde(rename = "outside")]
    OffTopic(Provenance),
    /// Kept so that the page is not added again.
    Removed,
}

/// The category that the model proposes for a page; the root if it has no proposal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub category: CategoryId,
    pub confidence: f32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlacementError {
    #[error("the page is no longer listed in that category")]
    NotListed,
    #[error("the page is listed in that category already")]
    AlreadyListed,
    #[error("a page is listed in a category, not at the top of the directory")]
    AtRoot,
}

impl Proposal {
    pub const NONE: Self = Self { category: CategoryId::ROOT, confidence: 0.0 };

    /// Whether the difference from `other` is too small to record in history.
    fn is_close_to(self, other: Self) -> bool {
        self.category == other.category && (self.confidence - other.confidence).abs() < 0.05
    }
}

impl Default for PageState {
    fn default() -> Self {
        Self {
            status: PageStatus::Inbox(Proposal::NONE),
            private: false,
            excluded_categories: Vec::new(),
            is_text_edited: false,
            is_held: false,
            vetoed_categories: Vec::new(),
            private_texts: Vec::new(),
            note: String::new(),
            in_toolbar: false,
            successor: None,
            source: PageSource::default(),
            logit_offset: 0.0,
            last_manual_change: 0,
        }
    }
}

/// The confidence gain that the model needs to move its own listing to another branch, so that near
/// ties do not move listings at each retraining.
const MIN_CONFIDENCE_GAIN: f32 = 0.15;
/// An ancestor always has the higher confidence, so a listing moves up only when the confidence in
/// its current category is below this threshold.
const MOVE_UP_THRESHOLD: f32 = 0.4;

impl PageState {
    pub fn listings(&self) -> &[Listing] {
        match &self.status {
            PageStatus::Listed(listings) => listings,
            _ => &[],
        }
    }

    pub fn listing(&self, category: CategoryId) -> Option<&Listing> {
        self.listings().iter().find(|listing| listing.category == category)
    }

    /// The model's placement or inbox proposal. `None` once a person has decided.
    pub fn model_proposal(&self) -> Option<Proposal> {
        match (&self.status, self.listings()) {
            (PageStatus::Inbox(proposal), _) => Some(*proposal),
            (_, [Listing { category, placement, .. }]) => placement
                .confidence()
                .map(|confidence| Proposal { category: *category, confidence }),
            _ => None,
        }
    }

    /// The label from people's decisions. The model never trains on its own placements.
    pub fn training_label(&self) -> Option<TrainingLabel> {
        let get_manual_placement = |listing: &Listing| match listing.placement {
            Placement::Person(provenance) => Some((listing.category, provenance)),
            Placement::Machine { .. } => None,
        };
        let placed: Vec<_> = self.listings().iter().filter_map(get_manual_placement).collect();
        match self.status {
            PageStatus::OffTopic(_) => Some(TrainingLabel::OffTopic),
            PageStatus::Removed => None,
            _ if !placed.is_empty() => Some(TrainingLabel::Positive(placed)),
            _ if !self.excluded_categories.is_empty() => {
                Some(TrainingLabel::Negative(self.excluded_categories.clone()))
            }
            _ => None,
        }
    }

    /// Checks that `add_listing` would accept `listing`.
    pub(crate) fn check_placement(&self, listing: &Listing) -> Result<(), PlacementError> {
        match self.listing(listing.category) {
            _ if listing.category.is_root() => Err(PlacementError::AtRoot),
            Some(old) if !old.placement.is_machine() && (listing.private || !old.private) => {
                Err(PlacementError::AlreadyListed)
            }
            _ => Ok(()),
        }
    }

    /// Adds a person's listing. It replaces any placement by the model, and a public listing
    /// replaces a private one in the same category.
    pub fn add_listing(&mut self, listing: Listing) -> Result<(), PlacementError> {
        self.check_placement(&listing)?;
        self.excluded_categories.retain(|&excluded| excluded != listing.category);
        self.vetoed_categories.clear();
        let mut listings = self.listings().to_vec();
        listings.retain(|old| !old.placement.is_machine());
        listings.push(listing);
        self.merge_listings(listings);
        Ok(())
    }

    /// Moves the listing in `from`, with its text override, or lists an inbox page if `from` is the
    /// root. The move also applies if the model has since moved the page out of `from`.
    pub fn move_listing(
        &mut self,
        from: CategoryId,
        to: CategoryId,
        provenance: Provenance,
    ) -> Result<(), PlacementError> {
        if to.is_root() {
            return Err(PlacementError::AtRoot);
        }
        let placement = Placement::Person(provenance);
        let listing = match self.listing(from) {
            Some(old) => Listing { category: to, placement, ..old.clone() },
            None if self.model_proposal().is_some() => Listing::new(to, placement, self.private),
            None if self.listing(to).is_some() => return Ok(()),
            None => return Err(PlacementError::NotListed),
        };
        self.flag_listing(from);
        if self.check_placement(&listing).is_ok() {
            self.add_listing(listing)?;
        } else {
            self.merge_listings([self.listings(), &[listing]].concat());
        }
        Ok(())
    }

    /// Records that the page does not belong in `from`, and removes that listing. A page with no
    /// remaining listing returns to the inbox.
    pub fn flag_listing(&mut self, from: CategoryId) {
        if !from.is_root() && !self.excluded_categories.contains(&from) {
            self.excluded_categories.push(from);
        }
        if self.listing(from).is_some() {
            let others = self.listings().iter().filter(|other| other.category != from);
            self.set_listings(others.cloned().collect());
        }
    }

    /// Records that a person excluded the page from a group that is listed in `category`.
    pub fn exclude_from(&mut self, category: CategoryId) {
        self.flag_listing(category);
        self.hold_in_inbox();
    }

    /// Keeps an inbox page in the inbox until a person places it.
    pub fn hold_in_inbox(&mut self) {
        self.is_held |= matches!(self.status, PageStatus::Inbox(_));
    }

    /// Records that a person rejected or undid a placement in `category`.
    pub fn veto_category(&mut self, category: CategoryId) {
        let is_recorded = self.vetoed_categories.contains(&category);
        if self.model_proposal().is_some() && self.listing(category).is_none() && !is_recorded {
            self.vetoed_categories.push(category);
        }
    }

    /// Changes the listings in place.
    pub fn edit_listings(&mut self, edit: impl FnMut(&mut Listing)) {
        let mut edited = self.listings().to_vec();
        if !edited.is_empty() {
            edited.iter_mut().for_each(edit);
            self.merge_listings(edited);
        }
    }

    /// Sets the visibility of the listing in `category` or, for an inbox page, of its future
    /// listing.
    pub fn set_private(&mut self, category: CategoryId, private: bool) {
        self.private = private;
        self.edit_listings(|listing| {
            if listing.category == category {
                listing.private = private;
            }
        });
    }

    /// Sets the listings, one per category: a public one if there is one, and otherwise the first.
    /// The text override of a dropped private listing is kept.
    fn merge_listings(&mut self, listings: Vec<Listing>) {
        let mut merged: Vec<Listing> = Vec::new();
        for mut listing in listings {
            let Some(kept) = merged.iter_mut().find(|kept| kept.category == listing.category)
            else {
                merged.push(listing);
                continue;
            };
            if kept.private && !listing.private {
                std::mem::swap(kept, &mut listing);
            }
            if listing.private && !kept.private {
                self.private_texts
                    .extend(listing.text_override.map(|text_override| *text_override));
            }
        }
        self.set_listings(merged);
    }

    fn set_listings(&mut self, listings: Vec<Listing>) {
        if listings.is_empty() {
            self.status = PageStatus::Inbox(Proposal::NONE);
        } else {
            self.is_held = false;
            self.private = listings.iter().all(|listing| listing.private);
            self.status = PageStatus::Listed(listings);
        }
    }

    /// Removes the listing in `from`, and the page too unless a person has listed it elsewhere.
    pub fn remove_listing(&mut self, from: CategoryId) -> Result<(), PlacementError> {
        let has_moved = self.listing(from).is_none() && !self.listings().is_empty();
        if has_moved && self.model_proposal().is_none() {
            return Err(PlacementError::NotListed);
        }
        self.flag_listing(from);
        if self.model_proposal().is_some() {
            self.status = PageStatus::Removed;
        }
        Ok(())
    }

    /// Whether the model may place the page in `category`, given people's exclusions and vetoes.
    pub fn may_be_placed_in(&self, tree: &Tree, category: CategoryId) -> bool {
        let is_excluded =
            self.excluded_categories.iter().any(|&id| tree.resolve_merges(id) == category);
        let is_vetoed = (self.vetoed_categories.iter())
            .any(|&id| tree.is_within(category, tree.resolve_merges(id)));
        !category.is_root() && !is_excluded && !is_vetoed
    }

    /// Applies a classification. `safe` is the deepest category that meets the precision target,
    /// `most_likely` the most probable one, and `confidence_in` the probability that the page is in
    /// a category's subtree. Never overrides a person's decision, and never returns a listed page
    /// to the inbox.
    pub fn apply_classification(
        &mut self,
        tree: &Tree,
        safe: Proposal,
        most_likely: Proposal,
        confidence_in: impl Fn(CategoryId) -> f32,
    ) {
        let Some(current) = self.model_proposal() else {
            return;
        };
        let may_place = self.may_be_placed_in(tree, safe.category);
        let is_better = || {
            let current_confidence = confidence_in(current.category);
            if tree.is_within(safe.category, current.category) {
                safe.category != current.category
            } else if tree.is_within(current.category, safe.category) {
                current_confidence < MOVE_UP_THRESHOLD
            } else {
                safe.confidence - current_confidence >= MIN_CONFIDENCE_GAIN
            }
        };
        match self.status {
            PageStatus::Inbox(_) if may_place && !self.is_held => self.set_machine_listing(safe),
            PageStatus::Inbox(_) if may_place && safe.is_close_to(current) => {}
            PageStatus::Inbox(_) if may_place => self.status = PageStatus::Inbox(safe),
            PageStatus::Inbox(_) if !most_likely.is_close_to(current) => {
                self.status = PageStatus::Inbox(most_likely);
            }
            _ if may_place && is_better() => self.set_machine_listing(safe),
            _ => {}
        }
    }

    /// Lists the page as the model's placement.
    pub fn set_machine_listing(&mut self, Proposal { category, confidence }: Proposal) {
        let placement = Placement::Machine { confidence };
        let dismissed_issue = self.listings().first().and_then(|old| old.dismissed_issue.clone());
        let listing =
            Listing { dismissed_issue, ..Listing::new(category, placement, self.private) };
        self.status = PageStatus::Listed(vec![listing]);
    }
}

#[cfg(test)]
mod tests;
