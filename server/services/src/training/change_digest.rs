//! Aggregates a range of the change log, so that a training round does not hold it in memory.

use anyhow::Result;
use hamcod_core::{Action, Change, PageId};
use hamcod_directory::{ChangeCursor, DataScope};

/// All that training needs from a sequence of changes.
#[derive(Default)]
pub struct ChangeDigest {
    public_examples: ChangedExamples,
    complete_examples: ChangedExamples,
    /// The number of the last change that may invalidate either model.
    pub last_training_change: Option<u64>,
    /// The net change in the number of pages that hold private training data.
    pub private_example_delta: i64,
    /// Whether any one change altered that number, even if the net change is zero.
    pub has_example_privacy_changes: bool,
    /// Whether a public example became private.
    pub hides_examples: bool,
    pub has_category_changes: bool,
    pub has_page_changes: bool,
    /// Whether pages were changed by an action other than those that place them with the model.
    pub has_unclassified_page_changes: bool,
}

/// The changes to the examples of one [`DataScope`].
#[derive(Default)]
pub struct ChangedExamples {
    /// The sum of each change's number of added, replaced and removed examples.
    pub count: usize,
    /// All pages of the changes that affected an example, sorted and distinct.
    pub pages: Vec<PageId>,
    /// Whether one of those changes is an import.
    pub has_import: bool,
}

impl ChangeDigest {
    pub async fn from_cursor(mut cursor: ChangeCursor<'_>) -> Result<Self> {
        let mut digest = Self::default();
        while let Some(changes) = cursor.next_batch().await? {
            changes.iter().for_each(|change| digest.add_change(change));
        }
        for examples in [&mut digest.public_examples, &mut digest.complete_examples] {
            examples.pages.sort_unstable();
            examples.pages.dedup();
        }
        Ok(digest)
    }

    pub fn get_examples(&self, scope: DataScope) -> &ChangedExamples {
        match scope {
            DataScope::Public => &self.public_examples,
            DataScope::Complete => &self.complete_examples,
        }
    }

    fn add_change(&mut self, change: &Change) {
        self.public_examples.add_change(change, DataScope::Public);
        self.complete_examples.add_change(change, DataScope::Complete);
        let changes_categories =
            change.affected_categories().next().is_some() || !change.previous_privacy.is_empty();
        self.has_category_changes |= changes_categories;
        if change.changed_label_count > 0 || change.public_training.is_some() || changes_categories
        {
            self.last_training_change = Some(change.number);
        }
        if let Some(public) = &change.public_training {
            self.private_example_delta += public.private_example_delta;
            self.has_example_privacy_changes |= public.private_example_delta != 0;
            self.hides_examples |= public.hides_examples;
        }
        if change.affected_pages().next().is_some() {
            self.has_page_changes = true;
            self.has_unclassified_page_changes |= !matches!(
                change.action,
                Action::Reclassify | Action::AddCrawledPages | Action::ReviewFeedItems(_)
            );
        }
    }
}

impl ChangedExamples {
    fn add_change(&mut self, change: &Change, scope: DataScope) {
        let count = scope.count_changed_examples(change);
        if count > 0 {
            self.count += count;
            self.pages.extend(change.affected_pages());
            self.has_import |= change.action == Action::Import;
        }
    }
}
