//! Which pages are classified together, and so share an estimate of how many are on topic.

use hamcod_core::{CategoryId, Page, PageSource, Tree};
use hamcod_store::AutoClassifiedPage;

use crate::model::DataScope;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchKey {
    /// Private pages must not influence where public ones are listed.
    pub private: bool,
    source: PageSource,
    stage: Stage,
}

/// Listed pages are mostly on topic and those in the inbox mostly not, so neither says anything
/// about new ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Unclassified,
    Inbox,
    Listed,
}

impl BatchKey {
    /// `None` if a person has placed `page`.
    pub fn from_page(page: &Page, tree: &Tree) -> Option<Self> {
        let state = &page.state;
        let category = state.model_proposal()?.category;
        Some(Self::new(state.private, state.source, !state.listings().is_empty(), category, tree))
    }

    pub fn from_record(record: &AutoClassifiedPage, tree: &Tree) -> Self {
        let private = record.private.unwrap_or(false);
        Self::new(private, record.source, record.is_listed, record.category, tree)
    }

    fn new(
        private: bool,
        source: PageSource,
        is_listed: bool,
        category: CategoryId,
        tree: &Tree,
    ) -> Self {
        let stage = if is_listed {
            Stage::Listed
        } else if DataScope::from_privacy(private).has_proposed(category, tree) {
            Stage::Inbox
        } else {
            Stage::Unclassified
        };
        Self { private, source, stage }
    }
}
