//! A change's effect on the training data of the complete model and of the public one.

use std::collections::BTreeSet;

use hamcod_core::{Audience, CategoryId, Change, PageState, PublicTraining, Resource};
use hamcod_learn::list_affected_nodes;

use super::{Draft, PageEdit};
use crate::model::{DataScope, has_private_example};

impl Draft {
    /// Sets `changed_label_count`, `stale_nodes` and `public_training`. The categories' `private`
    /// flags must be final.
    pub(super) fn record_training_effect(&self, change: &mut Change, edits: &[PageEdit]) {
        let mut nodes = self.list_restructured_nodes(Audience::ADMINS);
        let mut public_nodes = self.list_restructured_nodes(Audience::Visitors);
        public_nodes
            .extend(change.previous_privacy.iter().filter_map(|&(id, _)| self.tree.parent(id)));
        let mut public = PublicTraining::default();
        for edit in edits {
            if let Some(stale) = self.list_stale_nodes(edit, DataScope::Complete) {
                change.changed_label_count += 1;
                nodes.extend(stale);
            }
            let before = edit.before.as_ref().map(|page| &page.state);
            let after = edit.after.as_ref().map(|page| &page.state);
            if let Some(stale) = self.list_stale_nodes(edit, DataScope::Public) {
                public.example_count += 1;
                public.hides_examples |= before.zip(after).is_some_and(|(a, b)| is_hidden(a, b));
                public_nodes.extend(stale);
            }
            public.private_example_delta += i64::from(after.is_some_and(has_private_example))
                - i64::from(before.is_some_and(has_private_example));
        }
        public_nodes.retain(|&id| Audience::Visitors.can_read(&self.tree, Resource::Category(id)));
        public.stale_nodes = public_nodes.into_iter().collect();
        change.stale_nodes = nodes.into_iter().collect();
        let implied = PublicTraining {
            example_count: change.changed_label_count,
            stale_nodes: change.stale_nodes.clone(),
            ..PublicTraining::default()
        };
        change.public_training = (public != implied).then_some(public);
    }

    /// The parents of the categories readable by `audience` that were created, renamed, moved or
    /// removed.
    fn list_restructured_nodes(&self, audience: Audience) -> BTreeSet<CategoryId> {
        let is_readable = |id| audience.can_read(&self.tree, Resource::Category(id));
        let revisions = self.category_revisions.iter().filter(|revision| {
            !revision.before.has_same_position_as(&revision.after) && is_readable(revision.after.id)
        });
        let created = self.created_categories.iter().copied().filter(|&id| is_readable(id));
        let parents =
            revisions.flat_map(|revision| [revision.before.parent, revision.after.parent]);
        parents.chain(created.filter_map(|id| self.tree.parent(id))).collect()
    }

    /// `None` if the page's example in `scope` is unchanged.
    fn list_stale_nodes(
        &self,
        PageEdit { before, after }: &PageEdit,
        scope: DataScope,
    ) -> Option<Vec<CategoryId>> {
        let [old_label, new_label] = [before, after]
            .map(|page| page.as_ref().and_then(|page| scope.get_label(&page.state, &self.tree)));
        let has_new_text =
            before.as_ref().zip(after.as_ref()).is_some_and(|(a, b)| a.document != b.document);
        let old_label = old_label.filter(|_| !has_new_text || new_label.is_none());
        (old_label != new_label).then(|| {
            list_affected_nodes(
                &self.tree,
                scope.audience(),
                old_label.as_ref(),
                new_label.as_ref(),
            )
        })
    }
}

/// Whether a listing or an unlisted page became private. Removing a public page does not count,
/// although it sets `private` if a private listing or text remains: the public model would then
/// depend on that private data.
pub(super) fn is_hidden(before: &PageState, after: &PageState) -> bool {
    let count_private = |state: &PageState| {
        let listings = state.listings();
        let unlisted_count = usize::from(listings.is_empty() && state.private);
        let listing_count = listings.iter().filter(|listing| listing.private).count();
        unlisted_count + listing_count + state.private_texts.len()
    };
    count_private(after) > count_private(before)
}
