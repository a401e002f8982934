//! Keeps a page's votes consistent with each visitor's list of votes when page ids change. The
//! change log stores no votes, and erasing a visitor finds their votes through that list.

use hamcod_core::{PageId, VerifiedVisitor};

use super::Commands;
use super::draft::Draft;
use crate::error::Result;

impl Commands {
    /// Restores the votes that visitors still hold for the recreated `pages`.
    pub(super) async fn restore_votes(&self, draft: &mut Draft, pages: &[PageId]) -> Result<()> {
        if pages.is_empty() {
            return Ok(());
        }
        let pages: foldhash::HashSet<PageId> = pages.iter().copied().collect();
        for visitor in self.state.store.get_all::<VerifiedVisitor>().await? {
            for &id in visitor.votes.iter().filter(|id| pages.contains(id)) {
                draft.require_page(id)?.votes.set_vote(&visitor.email, true);
            }
        }
        Ok(())
    }

    /// Records the votes of `old` as votes for `new` too.
    pub(super) async fn transfer_votes(
        &self,
        draft: &mut Draft,
        old: PageId,
        new: PageId,
    ) -> Result<()> {
        let votes = draft.require_page(old)?.votes.clone();
        if votes.count() == 0 {
            return Ok(());
        }
        draft.require_page(new)?.votes.merge(&votes);
        for mut visitor in self.state.store.get_all::<VerifiedVisitor>().await? {
            if votes.contains(&visitor.email) && !visitor.votes.contains(&new) {
                visitor.votes.push(new);
                draft.transaction.put(&visitor);
            }
        }
        Ok(())
    }
}
