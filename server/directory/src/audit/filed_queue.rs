//! The queue of the model's placements, the least confident first.

use std::collections::HashMap;

use hamcod_core::{Actor, PageId};

use super::Audit;
use crate::error::{Error, Result};

impl Audit {
    /// The pages that the model has listed in the branch of `actor`. With `import`, only those that
    /// this import created.
    pub async fn list_filed_pages(
        &self,
        actor: &Actor,
        import: Option<u64>,
    ) -> Result<Vec<PageId>> {
        let branch = actor.branch().ok_or_else(|| Error::permission_denied(actor))?;
        let index = self.lock_index().await?;
        let tree = self.state.tree();
        let mut memberships = HashMap::new();
        let placements = index.iter_by_confidence().filter(|placement| {
            let category = placement.category;
            (import.is_none() || placement.import == import)
                && (branch.is_root()
                    || *memberships
                        .entry(category)
                        .or_insert_with(|| tree.is_within(category, branch)))
        });
        Ok(placements.map(|placement| placement.page).collect())
    }
}
